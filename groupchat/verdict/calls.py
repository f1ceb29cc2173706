"""The model calls that close a run: a summary, findings, and a verdict's options, ballots and explanation."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from groupchat import names
from groupchat.answers.structured import read_structured
from groupchat.answers.values import BULLET, lines_of
from groupchat.events import Ballot, Verdict
from groupchat.markdown.fences import Block, sole_block
from groupchat.markdown.plain import one_line
from groupchat.panel import Panel, Voice
from groupchat.prompting.rules import LANGUAGE, NAMES, TEXT, TEXTS, Structured, as_voice, schema_of
from groupchat.speech.options import LETTERS, lettered
from groupchat.state import Run
from groupchat.tools.results import cut_middle

SEVERITIES = ("high", "medium", "low")
_MOST_FINDINGS = _MOST_CLAIMS = _MOST_ASKED = 40
_BLANK = re.compile(r"[\W_]*+(?:none|null|nothing|n/?a|not applicable)?[\W_]*", re.IGNORECASE)
_ANNOUNCES_A_DRAFT = re.compile(r"\A(?=[^\n]*\bdraft\b)[^\n]{0,100}:\s*\n", re.IGNORECASE)
_LONGEST_REPEATED = 2000


def read_options(text: str) -> tuple[str, ...]:
    """The chair's own, word for word."""
    listed = read_structured(text).listed("options") or BULLET.findall(text)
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


def read_draft(text: str) -> Block:
    """The text to copy, out of the fence that its writer may have put around it."""
    return sole_block(_ANNOUNCES_A_DRAFT.sub("", text)) or Block("", text)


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


def summary(panel: Panel) -> str:
    length = "" if panel.style else ", in under 200 words"
    return as_voice(
        panel.moderator,
        f"Close the discussion for someone who skipped it{length}. Unless told otherwise above: "
        "the answer so far, where the panel still disagrees, and the next step. "
        "Report no agreement that was not reached.",
    )


def output(panel: Panel, schema: Mapping[str, Any], earlier: str, problem: str) -> str:
    """Without the moderator's instructions too. `problem` is what was wrong with the `earlier` answer."""
    task = (
        f"You are {panel.moderator.name}. Give the outcome of the discussion to a program. Follow the closing if there "
        "is one, and add no fact that is not above. Answer with JSON alone, which must fit this schema:\n"
        f"{json.dumps(schema, ensure_ascii=False)}"
    )
    if problem:
        task += (
            f"\nYour last answer was:\n{cut_middle(earlier, _LONGEST_REPEATED)}\nIt did not fit ({problem}). Mend it."
        )
    return task


def findings(panel: Panel) -> Structured:
    task = (
        "List the findings that survived the discussion, at most eight. Merge duplicates, drop what was refuted, and "
        "add none of your own. Write in the asker's language. severity: high if it must not go ahead like this, "
        "medium if it should be fixed, low if it is minor. quote: a few words from one line of the material, copied "
        "exactly, where the fault is or where what is missing belongs. "
        'Answer in JSON: {"findings": [{"quote": "...", "problem": "one sentence", "fix": "one sentence", '
        f'"severity": "high"}}], "overall": "one sentence on whether it is ready", {LANGUAGE}}}'
    )
    flaw = schema_of(None, quote=TEXT, problem=TEXT, fix=TEXT, severity={"type": "string", "enum": list(SEVERITIES)})
    listed = {"type": "array", "items": flaw, "maxItems": 8}
    return as_voice(panel.moderator, task), schema_of("findings", findings=listed, overall=TEXT, language=TEXT)


def options(panel: Panel, known: Sequence[str]) -> Structured:
    """`known` are on the ballot whatever the answer."""
    others = (
        "List the other distinct courses of action that emerged, at most four, and only those that rule out every one "
        "of the above. Make each one short, neutral sentence that stands alone, with any condition on it, and credit "
        "it to nobody. Invent none. Asking these people for a fact is not one. "
    )
    if known:
        listed = "".join(f"\n- {option}" for option in known)
        task = f'These options are on the ballot:{listed}\n{others}Answer in JSON: {{"options": []}}'
        return as_voice(panel.moderator, task), schema_of("options", options=TEXTS)
    task = (
        "asked: if the asker named alternatives to choose between, copy each from the topic, word for word, with any "
        f"condition on it. Otherwise [].\noptions: {others}"
        'Answer in JSON: {"asked": [], "options": ["...", "..."]}'
    )
    return as_voice(panel.moderator, task), schema_of("options", asked=NAMES, options=TEXTS)


def ballot(run: Run, voter: Voice, order: tuple[str, ...]) -> Structured:
    """A judge's names neither the voter nor a persona."""
    letters = list(LETTERS[: len(order)])
    listed = "\n".join(f"{letter}. {option}" for letter, option in zip(letters, order, strict=True))
    is_judge = run.panel.voters == "judges"
    stance = "You represent no side" if is_judge else "Judge by what you answer for"
    afresh = "Judge afresh, with all that has come since the earlier verdict. " if run.opened.updates else ""
    task = (
        f"This is a private ballot. {stance}, and it does not matter how many argued for what. {afresh}"
        f"On the evidence, which option is best for the people asking?\n{listed}\n"
        'Answer in JSON: {"reason": "one sentence", "choice": "LETTER"}'
    )
    schema = schema_of("ballot", reason=TEXT, choice={"type": "string", "enum": letters})
    return task if is_judge else as_voice(voter, task), schema


def write_up(run: Run, verdict: Verdict) -> Structured:
    count = "\n".join(f"- {verdict.votes(option)} for: {option}" for option in verdict.options)
    given = "".join(f"\n- {ballot.reason}" for ballot in verdict.ballots if ballot.reason)
    decided = len(verdict.leaders) == 1
    assumed = (
        "Among the assumptions, give those made for want of people's answers. " if run.questions.unanswered else ""
    )
    lines = {
        "objection": "the strongest case against",
        "would_change": f"the fact that would {'reverse this' if decided else 'break the tie'}",
        "next_step": "one concrete action",
    }
    if run.opened.updates:
        lines["changed"] = "what is new since the earlier verdict, and how it bears on this one"
    task = (
        f"The vote is counted and final:\n{count}\nThe voters' reasons:{given or ' none'}\n"
        f"Explain {'the winning option' if decided else 'why nothing won'} to someone who skipped the talk. "
        "Give at most three reasons, the weightiest first. quote: up to 15 words that bear the reason out, copied "
        "exactly from a source, a person's message or a tool's result, never from a panelist. If there are none, "
        f'leave it "". {assumed}Recommend nothing else. Answer in JSON, in the asker\'s language, with one short '
        'sentence per string, or "" if there is nothing to say: '
        '{"reasons": [{"reason": "...", "quote": "...", "source": "..."}], "assumptions": ["..."], '
        f"{json.dumps(lines)[1:-1]}, {LANGUAGE}}}"
    )
    reasons = {"type": "array", "items": schema_of(None, reason=TEXT, quote=TEXT, source=TEXT), "maxItems": 3}
    schema = schema_of("write_up", reasons=reasons, assumptions=TEXTS, **dict.fromkeys(lines, TEXT), language=TEXT)
    return as_voice(run.panel.moderator, task), schema
