"""What a panel is. These models are the panel file's keys and the Python API at once."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from groupchat.functions import Function
from groupchat.names import canonical
from groupchat.yaml_files import Choice, Count, Dollars, Mistake, Seconds

MAX_AGENTS = 20
MAX_TOPIC = 12_000


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _grant(value: object, info: ValidationInfo) -> str | Function:
    if isinstance(value, str) and ":" not in value:
        return value.strip()
    return Function.read(value, info.context)


Grant = Annotated[
    str | Function,
    PlainValidator(_grant),
    PlainSerializer(lambda grant: grant if isinstance(grant, str) else grant.reference),
]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60), AfterValidator(_one_line)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed)]
Lines = Annotated[tuple[Line, ...], BeforeValidator(_listed)]
Positive = Annotated[Count, Field(ge=1)]
Duration = Annotated[Seconds, Field(gt=0)]
HumanInput = Annotated[Literal["never", "terminate", "always"], Choice]
Effort = Annotated[Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"], Choice]
Method = Literal["auto", "round_robin", "random", "pattern", "weighted", "moderator", "manual", "maker_checker"]


class Definition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", validate_by_name=True, allow_inf_nan=False)


class Voice(Definition):
    """Whoever a model speaks as."""

    name: Name
    instructions: Text = ""
    icon: str | None = None
    model: Line | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Positive | None = None
    reasoning_effort: Effort | None = None

    @field_validator("icon")
    @classmethod
    def _icon(cls, icon: str | None) -> str | None:
        if icon is None or re.fullmatch(r"https://\S+", icon):
            return icon
        if re.fullmatch(r":?[a-z0-9_+'-]+:?", icon):
            return f":{icon.strip(':')}:"
        raise ValueError('expected an emoji\'s name such as ":moneybag:", or an https URL')


class Moderator(Voice):
    """Picks speakers when asked to, and writes the closing."""

    name: Name = "Chair"


class Agent(Voice):
    """One seat at the table, played by a model, a person or the executor of code."""

    description: Line | None = None
    opening_instructions: Text = ""
    """Added to its instructions for its first turn only."""
    seat: Annotated[Literal["model", "person", "executor"], Choice] = "model"
    tools: Annotated[tuple[Grant, ...], BeforeValidator(_listed)] = ()
    checks: bool = False
    per_option: bool = False
    """It stands for one advocate of each option that the asker names."""
    human_input: HumanInput | None = None

    @model_validator(mode="after")
    def _instructed(self) -> Self:
        if self.seat == "model" and not self.instructions:
            raise Mistake(f"{self.name} needs instructions: say what this agent answers for")
        for key in ("tools", "checks", "per_option", "opening_instructions"):
            if self.seat != "model" and getattr(self, key):
                raise Mistake("only an agent played by a model takes this key", key)
        return self


_SHORTHANDS: dict[str, dict[str, object]] = {
    "consensus": {"consensus": True},
    "convergence": {"convergence": True},
    "approved": {"check": "approved"},
    "not approved": {"check": "not_approved"},
    "succeeded": {"tool": "succeeded"},
    "failed": {"tool": "failed"},
}


class Condition(Definition):
    """A test of the discussion so far, for rules, edges and endings. Every key that is given must be met."""

    says: Lines = ()
    phrase: Line | None = None
    speaker: Names = ()
    check: Annotated[Literal["approved", "not_approved"], Choice] | None = None
    tool: Annotated[Literal["succeeded", "failed"], Choice] | None = None
    consensus: bool = False
    convergence: bool = False
    turns: Positive | None = None
    seconds: Duration | None = None
    python: Function | None = None
    any: tuple["Condition", ...] = ()
    all: tuple["Condition", ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, value: object) -> object:
        if isinstance(value, str):
            if canonical(value) not in _SHORTHANDS:
                words = ", ".join(word.replace(" ", "_") for word in _SHORTHANDS)
                raise ValueError(f"expected one of {words}; for text, write {{says: ...}} or {{phrase: ...}}")
            return _SHORTHANDS[canonical(value)]
        if isinstance(value, list | tuple):
            return {"any": value}
        return {"python": value} if callable(value) else value

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if not any(value for _, value in self):
            raise ValueError("this condition is empty")
        return self

    def walk(self) -> Iterator["Condition"]:
        yield self
        for part in (*self.any, *self.all):
            yield from part.walk()


class Rule(Definition):
    """Gives `speaker` the floor when the condition is met."""

    when: Condition
    speaker: Name


class Edge(Definition):
    """In a graph, who may speak after `source`, which a panel file writes as `from`."""

    source: Name = Field(alias="from")
    to: Annotated[Names, Field(min_length=1)]
    when: Condition | None = None


class Budget(Definition):
    """The most that one run may spend."""

    tokens: Positive = 100_000
    usd: Annotated[Dollars, Field(gt=0)] = 0.50
    unpriced_tokens: Positive | None = None
    """The cap on tokens for a run on a model that has no price and is not on this machine. None means 100,000."""


class PanelKeys(Definition):
    """A panel's keys, each valid alone. `Panel` adds the rules on how they go together."""

    name: Name
    description: Text = ""
    style: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)] = ""
    """It replaces the rules on length and manner."""
    agents: Annotated[tuple[Agent, ...], Field(min_length=1, max_length=MAX_AGENTS)]
    selection: Annotated[Method, Choice] = "auto"
    chooser: Function | None = None
    pattern: Names = ()
    weights: dict[Name, Annotated[float, Field(gt=0)]] = {}
    rules: tuple[Rule, ...] = ()
    graph: tuple[Edge, ...] = ()
    first: Name | None = None
    allow_repeat: bool = False
    moderator: Moderator = Moderator()
    criteria: Lines = ()
    opening: Annotated[Literal["none", "blind"], Choice] = "none"
    closing: Annotated[Literal["none", "summary", "verdict", "findings"], Choice] = "summary"
    voters: Annotated[Literal["panel", "judges"], Choice] = "panel"
    ballot: Annotated[Literal["open", "asked"], Choice] = "open"
    """Whether the chair may add options that came up in the talk, or only the asker's own are put to the vote."""
    table: bool = False
    """A verdict on options that the asker names starts with a table of them."""
    max_turns: Annotated[Positive, Field(le=1000)] = 8
    max_tool_calls: Annotated[Positive, Field(le=50)] = 5
    max_questions: Annotated[Count, Field(ge=0, le=20)] = 0
    budget: Budget = Budget()
    time_limit: Duration | None = None
    stop_when: Condition | None = None
    convergence: bool = True
    human_input: HumanInput = "never"
    check_in_after: Positive | None = None
    wait_timeout: Annotated[Duration, Field(le=7 * 86_400)] | None = None
    """How long any wait lasts. Unset, an agent's question waits ten minutes, and anything else a day."""
    pace: Annotated[Seconds, Field(ge=0, le=600)] | None = None
    """Least seconds between turns in Slack. None, written `auto`, follows reading time."""

    @model_validator(mode="before")
    @classmethod
    def _implied(cls, keys: Any, info: ValidationInfo) -> Any:
        """A pattern, weights or a function spell out who speaks, repeats included."""
        if not isinstance(keys, dict):
            return keys
        keys = dict(keys)
        selection = keys.get("selection")
        if callable(selection) or (isinstance(selection, str) and ":" in selection):
            try:
                keys["chooser"] = Function.read(keys.pop("selection"), info.context)
            except ValueError as error:
                raise Mistake(str(error), "selection") from error
        for key, method in (("pattern", "pattern"), ("weights", "weighted"), ("chooser", "auto")):
            if keys.get(key):
                keys = {"selection": method, "allow_repeat": True} | keys
        return keys

    @field_validator("pace", mode="before")
    @classmethod
    def _auto_pace(cls, pace: object) -> object:
        if isinstance(pace, str) and canonical(pace) == "auto":
            return None
        return pace

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(agent.name for agent in self.agents)

    @property
    def personas(self) -> tuple[Agent, ...]:
        """The seats that a model plays."""
        return tuple(agent for agent in self.agents if agent.seat == "model")

    @property
    def drafts(self) -> bool:
        return self.selection == "maker_checker"

    @property
    def edges(self) -> tuple[Edge, ...]:
        if self.drafts:
            maker, checker = self.names
            return (Edge(source=maker, to=(checker,)), Edge(source=checker, to=(maker,)))
        return self.graph

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """Every condition in the panel, nested ones included, in a fixed order."""
        roots = (self.stop_when, *(rule.when for rule in self.rules), *(edge.when for edge in self.graph))
        return tuple(part for root in roots if root for part in root.walk())

    def agent(self, name: str) -> Agent:
        return next(agent for agent in self.agents if agent.name == name)

    def is_checker(self, name: str) -> bool:
        return self.agent(name).checks or (self.drafts and name == self.agents[1].name)


def runs_code(panel: PanelKeys) -> bool:
    return any(agent.seat == "executor" for agent in panel.agents)


def has_sandbox(panel: PanelKeys) -> bool:
    return runs_code(panel) or any("python" in agent.tools for agent in panel.agents)


def advocate_of(panel: PanelKeys) -> Agent | None:
    """Returns the seat that is yet to become one for each option."""
    return next((agent for agent in panel.agents if agent.per_option), None)


def has_stages(panel: PanelKeys) -> bool:
    """Whether a turn is worth nothing until the others have checked it or run it."""
    return panel.drafts or runs_code(panel)


def check_topic(topic: str) -> None:
    if not topic.strip():
        raise ValueError("The topic is empty. Give a question to discuss.")
    if len(topic) > MAX_TOPIC:
        raise ValueError(f"The topic has {len(topic):,} characters; the limit is {MAX_TOPIC:,}.")


def purpose(panel: PanelKeys) -> str:
    return " ".join(panel.description.split())[:200] or ", ".join(panel.names)[:200]
