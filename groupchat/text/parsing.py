"""Reading what a model answered. JSON is understood, and so is the plain text of a model with no JSON mode.

The readers are lenient about form and strict about meaning: what is unclear is never a vote or an approval.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from markdown_it import MarkdownIt

from groupchat import names
from groupchat.events import Ballot
from groupchat.text.cleaning import printable
from groupchat.text.commands import has_question_mark

PASS = "PASS"
AGREED = "AGREED"
OVER = "(over)"
LETTERS = "ABCDE"
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)]|[A-E][.)])\s+(.+)", re.MULTILINE)
_MARKDOWN = MarkdownIt()
_ENDINGS = ("over", "end", "done", "finish", "finished", "terminate")


def is_pass(text: str) -> bool:
    return len(text) < 20 and names.canonical(text) == "pass"


def closing_line(text: str) -> str:
    """In one spelling, but with its question mark: "Agreed?" agrees to nothing."""
    line = text.rstrip().rpartition("\n")[2]
    if has_question_mark(line):
        return names.canonical(line) + "?"
    return names.canonical(line)


def _json(text: str) -> dict[str, Any]:
    """The first JSON object in `text`, with its keys in lower case."""
    for start in [match.start() for match in re.finditer(r'\{\s*"', text)][:1]:
        try:
            found = json.JSONDecoder(strict=False).raw_decode(re.sub(r",(\s*[}\]])", r"\1", text[start:]))[0]
        except (ValueError, RecursionError):
            break
        return {key.lower(): value for key, value in found.items()}
    return {}


def _line(value: object, limit: int = 600) -> str:
    """One line, so that a model's words cannot forge a part of the card that code writes."""
    text = " ".join(printable(value).split()) if isinstance(value, str) else ""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _lines(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(_line, value if isinstance(value, list) else [value])))[:5]


def read_pick(text: str, agents: tuple[str, ...]) -> str | None:
    """An agent's name, or OVER, or None if the answer is neither."""
    if answer := _json(text):
        text = _line(answer.get("next", next(iter(answer.values()))))
    if text.strip() == OVER:
        return OVER
    if name := names.find(text, agents):
        return name
    if names.canonical(text) in _ENDINGS:
        return OVER
    mentioned = set(names.named(text, agents))
    return mentioned.pop() if len(mentioned) == 1 else None


def read_options(text: str, agents: tuple[str, ...]) -> tuple[str, ...]:
    listed = _json(text).get("options") or _BULLET.findall(text)
    name = names.any_of(agents)
    credit = re.compile(rf"^(?:{name})\s*:\s*|\s*\([^()]*(?:{name})[^()]*\)")
    options = (credit.sub("", option).strip() for option in _lines(listed))
    return tuple({names.canonical(option): option for option in options if option}.values())


def read_ballot(text: str, voter: str, options: tuple[str, ...]) -> Ballot:
    """`options` are in the order that this voter saw them."""
    if answer := _json(text):
        choice, reason = _line(answer.get("choice") or answer.get("vote")), _line(answer.get("reason"))
    else:
        choice, _, reason = text.strip().partition("\n")
    letter = re.fullmatch(
        r"\W*(?i:(?:my )?(?:choice|vote|answer)(?: is)?\W+|i (?:vote for|vote|choose) )?(?i:option )?\W*"
        r"([A-Ea-e])(?:\W*|[*_]*(?:[.):]| [-–—]| because)\s*(.*))",
        choice,
    )
    option = names.find(choice, options)
    if option is None and letter:
        option = dict(zip(LETTERS, options, strict=False)).get(letter[1].upper())
        reason = reason or letter[2] or ""
    return Ballot(voter=voter, option=option, reason=_line(reason) if option else "")


def read_personas(text: str) -> tuple[dict[str, Any], ...] | None:
    """Each with a name, a description and instructions, and no other key. None if the answer cannot be read."""
    listed = _json(text).get("agents")
    if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
        return None
    limits = {"name": 60, "description": 120, "instructions": 1000}
    return tuple({key: _line(item.get(key), limit) or None for key, limit in limits.items()} for item in listed)


def read_code(text: str) -> str:
    """The fenced Python in a turn, its blocks joined in order."""
    blocks = [token for token in _MARKDOWN.parse(text) if token.type == "fence"]
    return "\n".join(block.content for block in blocks if block.info.strip().lower() in ("python", "python3", "py"))


@dataclass(frozen=True)
class WriteUp:
    reasons: tuple[str, ...] = ()
    objection: str = ""
    assumptions: tuple[str, ...] = ()
    would_change: str = ""
    next_step: str = ""


def read_write_up(text: str) -> WriteUp:
    answer = _json(text) or {
        names.canonical(key).replace(" ", "_"): value.strip("*_ ")
        for key, value in re.findall(r"^\W*([\w ]+?)[*_]*:(.+)", text, re.MULTILINE)
    }
    return WriteUp(
        _lines(answer.get("reasons")),
        _line(answer.get("objection")),
        _lines(answer.get("assumptions")),
        _line(answer.get("would_change")),
        _line(answer.get("next_step")),
    )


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

    @property
    def open_points(self) -> tuple[str, ...]:
        if self.approved:
            return ()
        unmet = (": ".join(filter(None, (f.criterion, f.note))) for f in self.findings if not f.met)
        return (*unmet, *_lines(_BULLET.findall(self.remarks) or self.remarks))


def read_review(text: str, criteria: tuple[str, ...]) -> Review:
    first, _, rest = text.strip().partition("\n")
    if names.canonical(first.lstrip("# ")) == "approved" and "?" not in first:
        return Review(True, remarks=rest.strip())
    if refusal := re.match(r"[\W_]*(?:revision needed|not approved)[ *_.:!—–-]*", text, re.IGNORECASE):
        return Review(False, remarks=text[refusal.end() :].strip())
    answer = _json(text)
    listed = answer.get("criteria")
    verdicts = [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []
    if not verdicts:
        return Review(False, remarks="" if answer else text.strip(), readable=False)
    # A verdict belongs to the criterion that it names, and only failing that to the one in its place.
    claimed = [names.find(_line(item.get("criterion")), criteria) for item in verdicts]
    findings = []
    for place, criterion in enumerate(criteria):
        if criterion in claimed:
            item = verdicts[claimed.index(criterion)]
        elif place < len(verdicts) and claimed[place] is None:
            item = verdicts[place]
        else:
            item = {}
        met = item.get("met")
        findings.append(Finding(criterion, met if isinstance(met, bool) else None, _line(item.get("note"))))
    judged = {finding.criterion for finding in findings if finding.met is False}
    for place, item in enumerate(verdicts):
        if item.get("met") is False and (claimed[place] or place >= len(criteria)) and claimed[place] not in judged:
            findings.append(Finding(_line(item.get("criterion")), False, _line(item.get("note"))))
    approved = all(finding.met for finding in findings) and answer.get("approved") is not False
    return Review(approved, tuple(findings))
