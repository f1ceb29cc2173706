"""The model calls of the talk: an agent's turn, the moderator's pick of who speaks next, and a checker's review."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import model_validator
from pydantic.json_schema import SkipJsonSchema

from groupchat import names
from groupchat.answers.base import (
    ASK_FOR_LANGUAGE,
    BULLET,
    LISTED,
    Answer,
    Language,
    Line,
    Part,
    Truth,
    as_lines,
    cut_to,
)
from groupchat.markdown.text import paragraphs
from groupchat.panel import Agent, Panel
from groupchat.panel.definition import runs_code
from groupchat.prompting.calls import Structured, as_voice, duty
from groupchat.prompting.rules import NO_LINKS, has_tools
from groupchat.speech.typed import has_question_mark
from groupchat.state import Run

TOO_MANY_CALLS = "Not run: this turn has used all its tool calls. Answer with what you have."
DENIED = "Not run: a person denied this call. Do not try it again."
NOT_APPROVED_IN_TIME = "Not run: nobody approved this call in time. Do not try it again."
WITHDRAWN = (
    "Not run: a person replied in place of approving. Take in what they said, and call again if it is still needed."
)
INTERRUPTED = "The call was interrupted, and its outcome is unknown: it may have taken effect. Do not repeat it."
NO_CALLS_LEFT = "You have no tool calls left. Answer with what you have."
ANSWER_AGAIN = "Your last answer could not be used. Answer in plain words, with no pass and no tool call in the text."
OVER = "(over)"
DISPUTE = "✋"
_FROM_THE_TABLE = (
    " People have the table, so do not repeat it. Take your figures from it, and do no sums. "
    f"If a cell is wrong, say which and why in a line that starts with {DISPUTE}."
)
_AFTER_A_POLL = (
    " Colleagues have answered a sealed poll. Start from where their answers differ and from what only one of them "
    "knew, and name them. Weigh their reasons, not their number or their rank."
)
_ENDINGS = ("over", "end", "done", "finish", "finished", "terminate")
_SIGNS = {True: "✅", False: "❌", None: "❔"}


def no_such_tool(name: str, known: Iterable[str]) -> str:
    return f"You have no tool named {name[:80]!r}. You have: {', '.join(known) or 'none'}."


def turn(run: Run, agent: Agent) -> str:
    if run.talk.openers:
        task = "Give your opening position on the topic and your main reason. You have not seen the others'."
        if agent.opening_instructions:
            task = "This is your opening. You have not seen the others'."
    elif run.panel.drafts:
        wanted = "".join(f"\n- {criterion}" for criterion in run.panel.criteria)
        task = "Write the complete draft and nothing else, at the length it needs, fixing every point raised."
        if wanted:
            task += f" It must meet:{wanted}"
    elif run.audience.unheard or agent.name in run.audience.asked or (run.setup.is_follow_up and not run.talk.moves):
        task = "Your turn. Respond to what the people last said."
    else:
        task = "Your turn."
    if not run.setup.is_follow_up and all(move.speaker != agent.name for move in run.talk.moves):
        task = f"{agent.opening_instructions}\n{task}".lstrip()
        task += _AFTER_A_POLL if run.poll and run.poll.answers else ""
    if run.tables.posted and not run.setup.is_follow_up:
        task += _FROM_THE_TABLE
    if run.talk.openers and run.audience.unheard:
        task += " Take in what the people last said."
    if runs_code(run.panel) and run.result_is_outdated:
        task += " People have written since the last result, so it must be computed again."
    if agent.name in run.audience.asked and not run.panel.edges:
        task += " This is put to you, so you may not pass."
        if len(run.audience.asked) > 1:
            task += " Leave what is put to someone else to them."
    if run.questions.unanswered:
        task += " People left the panel's questions unanswered: say what you assume, and go on."
    if run.panel.max_questions and not run.may_ask:
        task += " You can ask people no more."
    if has_tools(run.panel) and not agent.tools:
        task += NO_LINKS  # The rules are for those who have tools too.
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
        """Returns an agent's name, or OVER, or None if the answer is neither."""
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


class Judged(Part):
    """One criterion, as the checker judged it. `met` is None if it gave no clear verdict."""

    criterion: Line = ""
    note: Line = ""
    met: Truth = None

    @property
    def line(self) -> str:
        return ": ".join(filter(None, (self.criterion, self.note)))


class CheckAnswer(Answer):
    """A checker's judgement of the latest draft. What is unclear is never an approval."""

    title = "check"
    bare_list = "criteria"
    criteria: Annotated[tuple[Judged, ...], LISTED] = ()
    language: Language = ""
    approved: SkipJsonSchema[Truth] = None


def criteria(panel: Panel) -> tuple[str, ...]:
    return panel.criteria or ("It is correct and does what was asked",)


def check(run: Run, agent: Agent) -> Structured:
    listed = "\n".join(f"{number}. {text}" for number, text in enumerate(criteria(run.panel), 1))
    task = (
        f"Check the latest draft against each criterion, and against what people asked for:\n{listed}\n"
        'Answer in JSON, one item per criterion: {"criteria": [{"criterion": "...", '
        f'"note": "what to fix, or why it is met", "met": true or false}}], {ASK_FOR_LANGUAGE}}}'
    )
    return as_voice(agent, task), CheckAnswer.json_schema()


@dataclass(frozen=True)
class Review:
    """What a check comes to, once its answer has been matched with the panel's criteria."""

    approved: bool
    judged: tuple[Judged, ...] = ()
    remarks: str = ""
    readable: bool = True

    def refused(self, why: str) -> "Review":
        """Withdraws the approval, whatever the checker found."""
        return replace(self, approved=False, judged=(*self.judged, Judged(criterion=why, met=False)))

    @property
    def open_points(self) -> tuple[str, ...]:
        if self.approved:
            return ()
        unmet = (one.line for one in self.judged if not one.met)
        return (*unmet, *as_lines(BULLET.findall(self.remarks) or [self.remarks]))

    @property
    def markdown(self) -> str:
        heading = "**Approved**" if self.approved else "**Revision needed**"
        if not self.readable:
            heading = "**Not approved:** the check gave no clear verdict."
        return paragraphs(heading, "\n".join(f"- {_SIGNS[one.met]} {one.line}" for one in self.judged), self.remarks)


def read_review(text: str, criteria: tuple[str, ...], *, cut_short: bool = False) -> Review:
    """A check that breaks off approves nothing, because the fault may have been in the part that is missing."""
    first, _, rest = text.strip().partition("\n")
    if refusal := re.match(r"[\W_]*(?:revision needed|not approved)[ *_.:!—–-]*", text, re.IGNORECASE):
        return Review(False, remarks=text[refusal.end() :].strip())
    answer = CheckAnswer.read(text)
    if given := [one for one in answer.criteria if one.model_fields_set]:
        judged = _by_criterion(given, criteria)
        approved = all(one.met for one in judged) and answer.approved is not False
        review, is_whole = Review(approved, judged), answer.is_whole
    elif names.canonical(first.lstrip("# ")) == "approved" and not has_question_mark(first):
        review, is_whole = Review(True, remarks=rest.strip()), True
    else:
        return Review(False, remarks=text.strip(), readable=False)
    if review.approved and (cut_short or not is_whole):
        return replace(review, approved=False, readable=False)
    return review


def _by_criterion(given: Sequence[Judged], criteria: tuple[str, ...]) -> tuple[Judged, ...]:
    """A verdict belongs to the criterion that it names, and only failing that to the one in its place."""
    claimed = [names.find(one.criterion, criteria) for one in given]
    judged, used = [], set()
    for place, criterion in enumerate(criteria):
        if criterion in claimed:
            place = claimed.index(criterion)
        elif place >= len(given) or claimed[place]:
            judged.append(Judged(criterion=criterion))
            continue
        used.add(place)
        judged.append(Judged(criterion=criterion, note=given[place].note, met=given[place].met))
    return (*judged, *(one for place, one in enumerate(given) if place not in used and one.met is False))
