"""What a model's answer means. JSON is understood, and so is the plain text of a model with no JSON mode.

The readers are lenient about form and strict about meaning: what is unclear is never a vote or an approval.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from string import ascii_uppercase
from typing import Any

from markdown_it import MarkdownIt

from groupchat import names
from groupchat.answers.cleaning import printable
from groupchat.answers.structured import read_structured
from groupchat.events import Ballot
from groupchat.markdown.fences import Block, sole_block
from groupchat.markdown.rules import linear_blocks
from groupchat.models import ToolCall
from groupchat.models.rounds import as_text, new_id, whole
from groupchat.speech.typed import has_question_mark

PASS = "PASS"
AGREED = "AGREED"
OVER = "(over)"
LETTERS = ascii_uppercase
SEVERITIES = ("high", "medium", "low")
_BULLET = re.compile(r"^[ \t]*+(?:[-*•]|\d++[.)]|[A-H][.)])[ \t]++(.+)", re.MULTILINE)
_MARKDOWN = MarkdownIt().use(linear_blocks).disable(["inline", "reference"])
_ENDINGS = ("over", "end", "done", "finish", "finished", "terminate")
_LONGEST_PASS = 100
_MOST_FINDINGS = _MOST_CLAIMS = _MOST_ASKED = 40
_BLANK = re.compile(r"[\W_]*+(?:none|null|nothing|n/?a|not applicable)?[\W_]*", re.IGNORECASE)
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


def one_line(value: object, limit: int = 600) -> str:
    """One line, so that a model's words cannot forge a part of the card that code writes."""
    text = " ".join(printable(value).split()) if isinstance(value, str) else ""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def lines_of(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(one_line, value if isinstance(value, list) else [value])))


def breaks_off(text: str) -> bool:
    """Whether it is JSON that stops short, which a provider does not always report."""
    answer = read_structured(text)
    return answer.value is not None and not answer.exact


def read_pick(text: str, agents: tuple[str, ...]) -> str | None:
    """An agent's name, or OVER, or None if the answer is neither."""
    if answer := read_structured(text).fields:
        text = one_line(answer.get("next", next(iter(answer.values()))))
    if text.strip() == OVER:
        return OVER
    if name := names.find(text, agents):
        return name
    if names.canonical(text) in _ENDINGS:
        return OVER
    mentioned = set(names.named(text, agents))
    return mentioned.pop() if len(mentioned) == 1 else None


def read_options(text: str) -> tuple[str, ...]:
    """The chair's own, word for word."""
    listed = read_structured(text).listed("options") or _BULLET.findall(text)
    return lines_of([_in_words(option) for option in listed])


def read_asked(text: str) -> tuple[str, ...]:
    """The options that the chair copied from the asker."""
    listed = read_structured(text).fields.get("asked")
    return lines_of([_in_words(option) for option in listed[:_MOST_ASKED]]) if isinstance(listed, list) else ()


def _in_words(option: object) -> object:
    """A model with no schema may give each option as an object."""
    if isinstance(option, dict):
        return ": ".join(lines_of(list(option.values())))
    return option


def lettered(options: Sequence[str]) -> dict[str, str]:
    """By the letter that each has on a ballot or in a tally."""
    return dict(zip(LETTERS, options, strict=False))


def read_ballot(text: str, voter: str, options: tuple[str, ...]) -> Ballot:
    """`options` are in the order that this voter saw them."""
    if answer := read_structured(text).fields:
        choice, reason = one_line(answer.get("choice") or answer.get("vote")), one_line(answer.get("reason"))
    else:
        choice, _, reason = text.strip().partition("\n")
    letter = re.fullmatch(
        r"\W*(?i:(?:my )?(?:choice|vote|answer)(?: is)?\W+|i (?:vote for|vote|choose) )?(?i:option )?\W*"
        r"([A-Za-z])(?:\W*|[*_]*(?:[.):]| [-–—]| because)\s*(.*))",
        choice[:1000],
    )
    by_letter = lettered(options)
    option = by_letter.get(choice) or (choice if choice in options else names.find(choice, options))
    if option is None and letter:
        option = by_letter.get(letter[1].upper())
        reason = reason or letter[2] or ""
    return Ballot(voter=voter, option=option, reason=one_line(reason) if option else "")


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
    if listed is None or len(listed) > _MOST_FINDINGS:
        return None
    flaws = []
    for item in listed:
        if isinstance(item, dict) and (problem := one_line(item.get("problem"))):
            severity = names.find(one_line(item.get("severity")), SEVERITIES) or "medium"
            flaws.append(Flaw(severity, one_line(item.get("quote")), problem, one_line(item.get("fix"))))
    if not flaws and (listed or not answer.exact):
        return None
    return one_line(answer.fields.get("overall")), tuple(flaws)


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
class Claim:
    """A line for a card, with the words that the model says it rests on."""

    text: str
    quote: str = ""
    source: str = ""


@dataclass(frozen=True)
class WriteUp:
    """Each part is empty, or has a claim for each line."""

    reasons: tuple[Claim, ...]
    objection: tuple[Claim, ...]
    assumptions: tuple[Claim, ...]
    would_change: tuple[Claim, ...]
    next_step: tuple[Claim, ...]
    changed: tuple[Claim, ...]


def read_write_up(text: str) -> WriteUp:
    answer = read_structured(text).fields or {
        names.canonical(key).replace(" ", "_"): value.strip("*_ ")
        for key, value in re.findall(r"^[^\w\n]*+([\w ]{1,40}?)[*_]*+:(.+)", text, re.MULTILINE)
    }
    return WriteUp(*(_claims(answer.get(part.name)) for part in fields(WriteUp)))


def _claims(value: object) -> tuple[Claim, ...]:
    claims = dict.fromkeys(map(_claim, value[:_MOST_CLAIMS] if isinstance(value, list) else [value]))
    return tuple(claim for claim in claims if not _BLANK.fullmatch(claim.text))


def _claim(item: object) -> Claim:
    if not isinstance(item, dict):
        return Claim(one_line(item))
    texts = lines_of([value for key, value in item.items() if key not in ("quote", "source")])
    quote = one_line(item.get("quote")).strip(' "“”„«»「」')
    return Claim(next(iter(texts), ""), "" if _BLANK.fullmatch(quote) else quote, one_line(item.get("source")))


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
        return (*unmet, *lines_of(_BULLET.findall(self.remarks) or self.remarks))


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
