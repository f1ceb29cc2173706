"""The model calls of the talk: an agent's turn, and the moderator's pick of who speaks next."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import model_validator

from groupchat import names
from groupchat.answers.base import (
    Answer,
    cut_to,
)
from groupchat.panel import Agent, Panel
from groupchat.panel.definition import runs_code
from groupchat.prompting.rules import NO_LINKS, Structured, as_voice, duty, has_tools
from groupchat.state import Run

OVER = "(over)"
_ENDINGS = ("over", "end", "done", "finish", "finished", "terminate")
TOO_MANY_CALLS = "Not run: this turn has used all its tool calls. Answer with what you have."
DENIED = "Not run: a person denied this call. Do not try it again."
NOT_APPROVED_IN_TIME = "Not run: nobody approved this call in time. Do not try it again."
INTERRUPTED = "The call was interrupted, and its outcome is unknown: it may have taken effect. Do not repeat it."


def no_such_tool(name: str, known: Iterable[str]) -> str:
    return f"You have no tool named {name[:80]!r}. You have: {', '.join(known) or 'none'}."


def turn(run: Run, agent: Agent, *, again: bool) -> str:
    if run.talk.openers:
        task = "Give your opening position on the topic and your main reason. You have not seen the others'."
    elif run.panel.drafts:
        wanted = "".join(f"\n- {criterion}" for criterion in run.panel.criteria)
        task = "Write the complete draft and nothing else, at the length it needs, fixing every point raised."
        if wanted:
            task += f" It must meet:{wanted}"
    elif run.audience.unheard or agent.name in run.audience.asked or (run.setup.is_follow_up and not run.talk.moves):
        task = "Your turn. Respond to what the people last said."
    else:
        task = "Your turn."
    if run.talk.openers and run.audience.unheard:
        task += " Take in what the people last said."
    if runs_code(run.panel) and run.result_is_outdated:
        task += " People have written since the last result, so it must be computed again."
    if agent.name in run.audience.asked and not run.panel.edges:
        task += " This is put to you, so you may not pass."
    if run.questions.unanswered:
        task += " People left the panel's questions unanswered: say what you assume, and go on."
    if run.panel.max_questions and not run.may_ask:
        task += " You can ask people no more."
    if has_tools(run.panel) and not agent.tools:
        task += NO_LINKS  # The rules are for those who have tools too.
    if again:
        task += (
            "\nYour last answer could not be used. Answer in plain words, with no pass and no tool call in the text."
        )
    return as_voice(agent, task)


class Pick(Answer):
    """The moderator's choice of who speaks next."""

    title = "pick"
    next: Annotated[str, cut_to(5000)] = ""

    @classmethod
    def from_text(cls, text: str) -> Mapping[str, object]:
        return {"next": text}

    @model_validator(mode="before")
    @classmethod
    def _under_any_key(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"next": next(iter(given.values())), **given}

    def speaker(self, agents: tuple[str, ...]) -> str | None:
        """An agent's name, or OVER, or None if the answer is neither."""
        if self.next == OVER:
            return OVER
        if name := names.find(self.next, agents):
            return name
        if names.canonical(self.next) in _ENDINGS:
            return OVER
        mentioned = set(names.named(self.next, agents))
        return mentioned.pop() if len(mentioned) == 1 else None


def pick(panel: Panel, eligible: tuple[str, ...], *, may_end: bool, again: bool) -> Structured:
    listed = "\n".join(f"- {name}: {duty(panel.agent(name))}" for name in eligible)
    task = f'Pick who speaks next:\n{listed}\nAnswer in JSON: {{"next": "NAME"}}'
    if may_end:
        task += f', or "{OVER}" if the topic is settled.'
    if again:
        task += "\nYour last answer was not one of these."
    # Some providers put the schema first in their cache's prefix, so only a retry narrows it to this turn.
    choices = list(eligible if again else panel.names)
    if may_end or not again:
        choices.append(OVER)
    return as_voice(panel.moderator, task), Pick.json_schema(next=choices)
