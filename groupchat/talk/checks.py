"""A checker's turn: it judges the latest draft against the panel's criteria. What is unclear is never an approval."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import BeforeValidator, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from groupchat import names
from groupchat.answers.base import ASK_FOR_LANGUAGE, BULLET, LISTED, Answer, Language, Line, Part, as_lines
from groupchat.markdown.sections import paragraphs
from groupchat.panel import Agent, Panel
from groupchat.prompting.rules import Structured, as_voice
from groupchat.speech.typed import has_question_mark
from groupchat.state import Run

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_SIGNS = {True: "✅", False: "❌", None: "❔"}

_Truth = Annotated[
    bool | None,
    BeforeValidator(lambda value: _TRUTHS.get(str(value).strip().lower())),
    WithJsonSchema({"type": "boolean"}),
]


class Judged(Part):
    """One criterion, as the checker judged it. `met` is None if it gave no clear verdict."""

    criterion: Line = ""
    note: Line = ""
    met: _Truth = None

    @property
    def line(self) -> str:
        return ": ".join(filter(None, (self.criterion, self.note)))


class CheckAnswer(Answer):
    title = "check"
    bare_list = "criteria"
    criteria: Annotated[tuple[Judged, ...], LISTED] = ()
    language: Language = ""
    approved: SkipJsonSchema[_Truth] = None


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
        """This review, but not approved, whatever the checker found."""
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
