"""A checker's turn: it judges the latest draft against the panel's criteria."""

import re
from dataclasses import dataclass, replace
from typing import Any

from groupchat import names
from groupchat.answers.structured import read_structured
from groupchat.answers.values import BULLET, lines_of
from groupchat.markdown.plain import one_line
from groupchat.markdown.sections import paragraphs
from groupchat.panel import Agent, Panel
from groupchat.prompting.rules import LANGUAGE, TEXT, Structured, as_voice, schema_of
from groupchat.speech.typed import has_question_mark
from groupchat.state import Run

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Finding:
    criterion: str
    met: bool | None
    """None if the checker gave no verdict on it."""
    note: str = ""


@dataclass(frozen=True)
class Review:
    approved: bool
    findings: tuple[Finding, ...] = ()
    remarks: str = ""
    readable: bool = True

    def refused(self, why: str) -> "Review":
        """Not approved, whatever the checker found."""
        return replace(self, approved=False, findings=(*self.findings, Finding(why, False)))

    @property
    def open_points(self) -> tuple[str, ...]:
        if self.approved:
            return ()
        unmet = (": ".join(filter(None, (f.criterion, f.note))) for f in self.findings if not f.met)
        return (*unmet, *lines_of(BULLET.findall(self.remarks) or self.remarks))


def read_review(text: str, criteria: tuple[str, ...], *, cut_short: bool = False) -> Review:
    """A check that breaks off approves nothing: the fault may have been in the part that is missing."""
    first, _, rest = text.strip().partition("\n")
    if refusal := re.match(r"[\W_]*(?:revision needed|not approved)[ *_.:!—–-]*", text, re.IGNORECASE):
        return Review(False, remarks=text[refusal.end() :].strip())
    answer = read_structured(text)
    verdicts = [item for item in answer.listed("criteria") or () if isinstance(item, dict)]
    if verdicts:
        findings = _findings(verdicts, criteria)
        approved = all(finding.met for finding in findings) and _truth(answer.fields.get("approved")) is not False
        review, whole_answer = Review(approved, findings), answer.exact
    elif names.canonical(first.lstrip("# ")) == "approved" and not has_question_mark(first):
        review, whole_answer = Review(True, remarks=rest.strip()), True
    else:
        return Review(False, remarks=text.strip(), readable=False)
    if review.approved and (cut_short or not whole_answer):
        return replace(review, approved=False, readable=False)
    return review


def _truth(value: object) -> bool | None:
    return _TRUTH.get(str(value).strip().lower())


def _findings(verdicts: list[dict[str, Any]], criteria: tuple[str, ...]) -> tuple[Finding, ...]:
    """A verdict belongs to the criterion that it names, and only failing that to the one in its place."""
    claimed = [names.find(one_line(item.get("criterion")), criteria) for item in verdicts]
    findings, used = [], set()
    for place, criterion in enumerate(criteria):
        if criterion in claimed:
            place = claimed.index(criterion)
        elif place >= len(verdicts) or claimed[place]:
            findings.append(Finding(criterion, None))
            continue
        used.add(place)
        findings.append(Finding(criterion, _truth(verdicts[place].get("met")), one_line(verdicts[place].get("note"))))
    for place, item in enumerate(verdicts):
        if place not in used and _truth(item.get("met")) is False:
            findings.append(Finding(one_line(item.get("criterion")), False, one_line(item.get("note"))))
    return tuple(findings)


def review(found: Review) -> str:
    heading = "**Approved**" if found.approved else "**Revision needed**"
    if not found.readable:
        heading = "**Not approved:** the check gave no clear verdict."
    marks = {True: "✅", False: "❌", None: "❔"}
    lines = (
        f"- {marks[finding.met]} " + ": ".join(filter(None, (finding.criterion, finding.note)))
        for finding in found.findings
    )
    return paragraphs(heading, "\n".join(lines), found.remarks)


def criteria(panel: Panel) -> tuple[str, ...]:
    return panel.criteria or ("It is correct and does what was asked",)


def check(run: Run, agent: Agent) -> Structured:
    listed = "\n".join(f"{number}. {text}" for number, text in enumerate(criteria(run.panel), 1))
    task = (
        f"Check the latest draft against each criterion, and against what people asked for:\n{listed}\n"
        'Answer in JSON, one item per criterion: {"criteria": [{"criterion": "...", '
        f'"note": "what to fix, or why it is met", "met": true or false}}], {LANGUAGE}}}'
    )
    item = schema_of(None, criterion=TEXT, note=TEXT, met={"type": "boolean"})
    return as_voice(agent, task), schema_of("check", criteria={"type": "array", "items": item}, language=TEXT)
