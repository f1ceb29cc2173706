"""What a model's answer means. JSON is understood, and so is the plain text of a model with no JSON mode.

The readers are lenient about form and strict about meaning: what is unclear is never a vote or an approval.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any

from markdown_it import MarkdownIt

from groupchat import names
from groupchat.events import Ballot
from groupchat.models import ToolCall
from groupchat.models.rounds import as_text, new_id, whole
from groupchat.text.cleaning import printable
from groupchat.text.commands import has_question_mark
from groupchat.text.fences import Block, sole_block
from groupchat.text.languages import code_of
from groupchat.text.structured import read_structured

PASS = "PASS"
AGREED = "AGREED"
OVER = "(over)"
LETTERS = ascii_uppercase
SEVERITIES = ("high", "medium", "low")
_BULLET = re.compile(r"^[ \t]*+(?:[-*•]|\d++[.)]|[A-H][.)])[ \t]++(.+)", re.MULTILINE)
_MARKDOWN = MarkdownIt()
_ENDINGS = ("over", "end", "done", "finish", "finished", "terminate")
_LONGEST_PASS = 100
_SAYS_PASS = re.compile(r"\A\W*PASS\b|\bPASS\W*\Z")
_NOTHING = re.compile(
    r"\b(?:nothing|anything|no (?:further|more|new|other|additional)|covered|nichts|rien|nada|niente|nulla|niets"
    r"|нечего|ничего)\b|没有|ありません|なし|없",
    re.IGNORECASE,
)
_SOMETHING = re.compile(r"\b(?:but|except|however|though|unless|only)\b|[\d?？`]", re.IGNORECASE)
_ANNOUNCES_A_DRAFT = re.compile(r"\A(?=[^\n]*\bdraft\b)[^\n]{0,100}:\s*\n", re.IGNORECASE)
_STATEMENT = re.compile(r"\w\(|^\w+ = .+\n\s*\S|^import ", re.MULTILINE)
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def is_pass(text: str) -> bool:
    """The word alone, or with a line that says there is nothing to add. Beside anything else it is part of a turn."""
    if len(text) > _LONGEST_PASS:
        return False
    if names.canonical(text) == "pass":
        return True
    return bool(_SAYS_PASS.search(text) and _NOTHING.search(text) and not _SOMETHING.search(text))


def closing_line(text: str) -> str:
    """In one spelling, but with its question mark: "Agreed?" agrees to nothing."""
    line = text.rstrip().rpartition("\n")[2]
    if has_question_mark(line):
        return names.canonical(line) + "?"
    return names.canonical(line)


def _line(value: object, limit: int = 600) -> str:
    """One line, so that a model's words cannot forge a part of the card that code writes."""
    text = " ".join(printable(value).split()) if isinstance(value, str) else ""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _lines(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(_line, value if isinstance(value, list) else [value])))


def breaks_off(text: str) -> bool:
    """Whether it is JSON that stops short, which a provider does not always report."""
    answer = read_structured(text)
    return answer.value is not None and not answer.exact


def read_pick(text: str, agents: tuple[str, ...]) -> str | None:
    """An agent's name, or OVER, or None if the answer is neither."""
    if answer := read_structured(text).fields:
        text = _line(answer.get("next", next(iter(answer.values()))))
    if text.strip() == OVER:
        return OVER
    if name := names.find(text, agents):
        return name
    if names.canonical(text) in _ENDINGS:
        return OVER
    mentioned = set(names.named(text, agents))
    return mentioned.pop() if len(mentioned) == 1 else None


def read_options(text: str) -> tuple[str, ...]:
    """Word for word, each once."""
    listed = read_structured(text).listed("options") or _BULLET.findall(text)
    options = _lines([_in_words(option) for option in listed])
    return tuple({option.casefold().rstrip("."): option for option in options}.values())[: len(LETTERS)]


def _in_words(option: object) -> object:
    """A model with no schema may give each option as an object."""
    if isinstance(option, dict):
        return ": ".join(_lines(list(option.values())))
    return option


def read_ballot(text: str, voter: str, options: tuple[str, ...]) -> Ballot:
    """`options` are in the order that this voter saw them."""
    if answer := read_structured(text).fields:
        choice, reason = _line(answer.get("choice") or answer.get("vote")), _line(answer.get("reason"))
    else:
        choice, _, reason = text.strip().partition("\n")
    letter = re.fullmatch(
        r"\W*(?i:(?:my )?(?:choice|vote|answer)(?: is)?\W+|i (?:vote for|vote|choose) )?(?i:option )?\W*"
        r"([A-Za-z])(?:\W*|[*_]*(?:[.):]| [-–—]| because)\s*(.*))",
        choice[:1000],
    )
    lettered = dict(zip(LETTERS, options, strict=False))
    option = lettered.get(choice) or (choice if choice in options else names.find(choice, options))
    if option is None and letter:
        option = lettered.get(letter[1].upper())
        reason = reason or letter[2] or ""
    return Ballot(voter=voter, option=option, reason=_line(reason) if option else "")


def read_language(text: str) -> str:
    """The code of the language that any structured answer names, if we have words in it."""
    return code_of(_line(read_structured(text).fields.get("language")))


@dataclass(frozen=True)
class Framing:
    """All is empty if the answer cannot be read."""

    short: bool = False
    panel: str = ""
    why: str = ""
    options: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    who: str = ""


def read_framing(text: str) -> Framing:
    found = read_structured(text)
    answer = found.fields if found.exact else {}
    return Framing(
        short=names.canonical(_line(answer.get("kind"))) == "answer",
        panel=_line(answer.get("panel")),
        why=_line(answer.get("why"), 120),
        options=distinct(_lines(answer.get("options"))),
        roles=distinct(_lines(answer.get("roles"))),
        who=_line(answer.get("who")),
    )


def distinct(items: Iterable[str]) -> tuple[str, ...]:
    firsts: dict[str, str] = {}
    for item in items:
        firsts.setdefault(names.canonical(item), item)
    return tuple(firsts.values())


@dataclass(frozen=True)
class Wish:
    action: str
    role: str
    rounds: int


def read_wish(text: str) -> Wish:
    """An answer that breaks off asks for nothing."""
    found = read_structured(text)
    answer = found.fields if found.exact else {}
    rounds = str(answer.get("rounds"))[:3]
    action = names.canonical(_line(answer.get("action"))).replace(" ", "_")
    return Wish(action, _line(answer.get("role"), 60), max(1, int(rounds)) if rounds.isdecimal() else 1)


@dataclass(frozen=True)
class Flaw:
    severity: str
    quote: str
    problem: str
    fix: str


def read_findings(text: str) -> tuple[str, tuple[Flaw, ...]] | None:
    """The overall judgement and the flaws. None if the answer cannot be read, which is not the same as no flaws."""
    answer = read_structured(text)
    listed = answer.listed("findings")
    if listed is None:
        return None
    flaws = []
    for item in listed:
        if isinstance(item, dict) and (problem := _line(item.get("problem"))):
            severity = names.find(_line(item.get("severity")), SEVERITIES) or "medium"
            flaws.append(Flaw(severity, _line(item.get("quote")), problem, _line(item.get("fix"))))
    if not flaws and (listed or not answer.exact):
        return None
    return _line(answer.fields.get("overall")), tuple(flaws)


def read_personas(text: str) -> tuple[dict[str, Any], ...] | None:
    """Each with a name, a description and instructions, and no other key. None if the answer cannot be read."""
    listed = read_structured(text).listed("agents")
    if listed is None or not all(isinstance(item, dict) for item in listed):
        return None
    limits = {"name": 60, "description": 120, "instructions": 1000}
    return tuple({key: _line(item.get(key), limit) or None for key, limit in limits.items()} for item in listed)


def read_code(text: str) -> str:
    """The fenced Python in a turn, its blocks joined in order.

    With none so marked, blocks with no language count, unless they look like a sample of output.
    """
    blocks = [token for token in _MARKDOWN.parse(text) if token.type == "fence"]
    if marked := [block.content for block in blocks if block.info.strip().lower().startswith("py")]:
        return "\n".join(marked)
    return "\n".join(block.content for block in blocks if not block.info.strip() and _STATEMENT.search(block.content))


def read_draft(text: str) -> Block:
    """The text to copy, out of the fence that its writer may have put around it."""
    return sole_block(_ANNOUNCES_A_DRAFT.sub("", text)) or Block("", text)


def read_calls(written: tuple[str, ...]) -> tuple[ToolCall, ...]:
    """Tool calls that were written as text. None at all, unless every one is whole."""
    calls: list[ToolCall] = []
    for answer in map(read_structured, written):
        for call in answer.value if isinstance(answer.value, list) else [answer.value]:
            if not (answer.exact and isinstance(call, dict) and isinstance(call.get("name"), str)):
                return ()
            given = {key: value for key, value in call.items() if key not in ("name", "id", "type")}
            if given.keys() - {"arguments", "parameters"} or len(given) > 1:
                return ()
            arguments = as_text(next(iter(given.values()), None))
            calls.append(ToolCall(new_id(None, ()), whole(call["name"]), whole(arguments)))
    return tuple(calls)


@dataclass(frozen=True)
class WriteUp:
    reasons: tuple[str, ...] = ()
    objection: str = ""
    assumptions: tuple[str, ...] = ()
    would_change: str = ""
    next_step: str = ""


def read_write_up(text: str) -> WriteUp:
    answer = read_structured(text).fields or {
        names.canonical(key).replace(" ", "_"): value.strip("*_ ")
        for key, value in re.findall(r"^[^\w\n]*+([\w ]{1,40}?)[*_]*+:(.+)", text, re.MULTILINE)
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

    def refused(self, why: str) -> "Review":
        """Not approved, whatever the checker found."""
        return replace(self, approved=False, findings=(*self.findings, Finding(why, False)))

    @property
    def open_points(self) -> tuple[str, ...]:
        if self.approved:
            return ()
        unmet = (": ".join(filter(None, (f.criterion, f.note))) for f in self.findings if not f.met)
        return (*unmet, *_lines(_BULLET.findall(self.remarks) or self.remarks))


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
    claimed = [names.find(_line(item.get("criterion")), criteria) for item in verdicts]
    findings, used = [], set()
    for place, criterion in enumerate(criteria):
        if criterion in claimed:
            place = claimed.index(criterion)
        elif place >= len(verdicts) or claimed[place]:
            findings.append(Finding(criterion, None))
            continue
        used.add(place)
        findings.append(Finding(criterion, _truth(verdicts[place].get("met")), _line(verdicts[place].get("note"))))
    for place, item in enumerate(verdicts):
        if place not in used and _truth(item.get("met")) is False:
            findings.append(Finding(_line(item.get("criterion")), False, _line(item.get("note"))))
    return tuple(findings)
