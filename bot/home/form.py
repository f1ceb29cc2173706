"""A panel as the fields of a form, and back. Every key without a field of its own is in the YAML field."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from bot.home import words
from bot.slack.forms import MAX_INPUT, Mistakes, Values
from groupchat import FileError, Panel, parse_panel
from groupchat.names import find
from groupchat.panel import MAX_AGENTS
from groupchat.yaml_files import Document, Problem, dump_yaml, normalise, shorten, snake_case

MORE = "more"
_OWN_FIELDS = ("name", "description", "selection", "opening", "closing", "max_turns")
_AGENT_FIELDS = ("name", "instructions")


def agent_block(row: int, key: str) -> str:
    return f"agent_{row}_{key}"


def rows_in(values: Values) -> list[int]:
    return [row for row in range(1, MAX_AGENTS + 1) if agent_block(row, "name") in values]


def values_of(panel: Panel) -> Values:
    values = {key: str(getattr(panel, key)) for key in _OWN_FIELDS}
    for row, agent in enumerate(panel.agents, 1):
        values |= {agent_block(row, key): getattr(agent, key) for key in _AGENT_FIELDS}
    return values | {MORE: _other_keys(panel)}


def _other_keys(panel: Panel) -> str:
    keys = panel.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude=set(_OWN_FIELDS))
    if (panel.pattern or panel.weights) and not panel.allow_repeat:
        keys["allow_repeat"] = False
    agents = ({key: value for key, value in agent.items() if key != "instructions"} for agent in keys.pop("agents"))
    if detailed := [agent for agent in agents if len(agent) > 1]:
        keys["agents"] = detailed
    text = dump_yaml(keys).removesuffix("\n") if keys else ""
    # Block style can outgrow the field that the same keys were typed into.
    if len(text) <= MAX_INPUT:
        return text
    return json.dumps(keys, ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True)
class Form:
    """The values that were submitted in the panel form."""

    values: Values

    @property
    def _rows(self) -> list[int]:
        """The numbers of the rows in which an agent was filled in."""
        return [row for row in rows_in(self.values) if any(self._agent(row).values())]

    def _agent(self, row: int) -> dict[str, Any]:
        return {key: self.values.get(agent_block(row, key), "") for key in _AGENT_FIELDS}

    def panel(self) -> Panel:
        """Builds the panel that the form describes, or raises `Mistakes`."""
        if not self._rows:
            raise Mistakes({agent_block(1, "name"): words.NO_AGENTS})
        if unnamed := [row for row in self._rows if not self._agent(row)["name"]]:
            raise Mistakes({agent_block(row, "name"): words.UNNAMED for row in unnamed})
        keys: dict[str, Any] = {key: self.values[key] for key in _OWN_FIELDS if self.values.get(key)}
        if keys.get("selection") == "auto":
            # Left out, it gives way to what a pattern or weights imply.
            del keys["selection"]
        others = self._others()
        agents = _with_details([self._agent(row) for row in self._rows], others.pop("agents", None) or [])
        try:
            panel = parse_panel(dump_yaml(keys | others | {"agents": agents}))
        except FileError as error:
            raise self.mistakes(error.problems) from None
        if len(_other_keys(panel)) > MAX_INPUT:
            raise Mistakes({MORE: words.TOO_MANY_KEYS})
        return panel

    def _others(self) -> dict[str, Any]:
        text = normalise(self.values.get(MORE, ""))
        if all(line.strip()[:1] in ("", "#") for line in text.splitlines()):
            return {}
        try:
            document = Document(text, "")
        except FileError as error:
            raise Mistakes({MORE: str(error)}) from None
        if document.tree.values > MAX_INPUT or document.tree.characters > MAX_INPUT:
            raise Mistakes({MORE: words.TOO_MANY_KEYS})
        return _keys(document.data, respelled="agents", refused=_OWN_FIELDS)

    def mistakes(self, problems: Iterable[Problem]) -> Mistakes:
        found: dict[str, list[str]] = {}
        for problem in problems:
            block, text = self._at_field(problem)
            found.setdefault(block, []).append(text)
        return Mistakes({block: "; ".join(texts) for block, texts in found.items()})

    def _at_field(self, problem: Problem) -> tuple[str, str]:
        """Returns the field for a problem, and its text, without the line numbers of a file that nobody saw."""
        match problem.path:
            case (str(key), *_) if key in _OWN_FIELDS:
                return key, problem.message
            case ("agents",):
                return agent_block(self._rows[0], "name"), problem.message
            case ("agents", int(index)):
                return agent_block(self._rows[index], "instructions"), problem.message
            case ("agents", int(index), str(key)) if key in _AGENT_FIELDS:
                return agent_block(self._rows[index], key), problem.message
            case ("agents", int(index), *rest):
                name = self._agent(self._rows[index])["name"]
                return MORE, str(Problem(name, None, tuple(rest), problem.message))
            case _:
                return MORE, str(replace(problem, source="", line=None))


def _keys(typed: dict[str, Any], *, respelled: str, refused: Iterable[str]) -> dict[str, Any]:
    """Gives the key `respelled` its usual spelling, and rejects the keys `refused`, which have their own fields."""
    keys = {}
    for key, value in typed.items():
        if snake_case(key) in refused:
            raise Mistakes({MORE: words.has_a_field(key)})
        name = respelled if snake_case(key) == respelled else key
        if name in keys:
            raise Mistakes({MORE: words.listed_twice(name)})
        keys[name] = value
    return keys


def _with_details(agents: list[dict[str, Any]], details: object) -> list[dict[str, Any]]:
    if not isinstance(details, list) or not all(isinstance(each, dict) for each in details):
        raise Mistakes({MORE: words.AGENTS_SHAPE})
    by_name: dict[str, dict[str, Any]] = {}
    for each in details:
        keys = _keys(each, respelled="name", refused=("instructions",))
        if not isinstance(typed := keys.pop("name", None), str):
            raise Mistakes({MORE: words.AGENTS_SHAPE})
        name = find(typed, (agent["name"] for agent in agents))
        if name is None or name in by_name:
            raise Mistakes({MORE: (words.listed_twice if name else words.no_such_agent)(shorten(typed))})
        by_name[name] = keys
    return [agent | by_name.get(agent["name"], {}) for agent in agents]
