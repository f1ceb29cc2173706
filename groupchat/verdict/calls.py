"""The model calls that close a run: a summary, findings, and a verdict's options, ballots and explanation."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema, model_validator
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
    as_lines,
    as_list,
    at_most,
    labelled,
    list_in,
)
from groupchat.cards import Ballot, Verdict
from groupchat.cards.findings import SEVERITIES, Severity
from groupchat.markdown.fences import Block, sole_block
from groupchat.markdown.text import one_line
from groupchat.panel import Panel, Voice
from groupchat.prompting.calls import Structured, as_voice
from groupchat.speech.options import lettered
from groupchat.state import Run
from groupchat.tools.results import cut_middle

NONE = "none"
"""The choice of a voter who cannot recommend any option."""
_MOST_ITEMS = 40
"""A list with more items comes from a model that has run on."""
_LETTER = re.compile(
    r"\W*(?i:(?:my )?(?:choice|vote|answer)(?: is)?\W+|i (?:vote for|vote|choose) )?(?i:option )?\W*"
    r"([A-Za-z])(?:\W*|[*_]*(?:[.):]| [-–—]| because)\s*(.*))"
)
_CHOOSES_NONE = re.compile(r"\W*(?:none|neither)(?: of (?:them|these|the \w+))?\W*", re.IGNORECASE)
_BLANK = re.compile(r"[\W_]*+(?:none|null|nothing|n/?a|not applicable)?[\W_]*", re.IGNORECASE)
_ANNOUNCES_A_DRAFT = re.compile(r"\A(?=[^\n]*\bdraft\b)[^\n]{0,100}:\s*\n", re.IGNORECASE)
_LONGEST_REPEATED = 2000
_WHERE = "source: its file's name, and its page or heading. "


def read_draft(text: str) -> Block:
    """Takes the text to copy out of the fence that its writer may have put around it."""
    return sole_block(_ANNOUNCES_A_DRAFT.sub("", text)) or Block("", text)


def summary(run: Run) -> str:
    panel = run.panel
    unanswered = (
        " Name any of the panel's questions that people's reply left unanswered." if run.questions.in_doubt else ""
    )
    length = "" if panel.style else ", in under 200 words"
    return as_voice(
        panel.moderator,
        f"Close the discussion for someone who skipped it{length}. Unless told otherwise above: "
        "the answer so far, where the panel still disagrees, and the next step. "
        f"Report no agreement that was not reached.{unanswered}",
    )


def output(panel: Panel, schema: Mapping[str, Any], earlier: str, problem: str) -> str:
    """Asks for a program's output, without the moderator's instructions. `problem` is the `earlier` answer's fault."""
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


_Severity = Annotated[Severity, BeforeValidator(lambda said: names.find(one_line(said), SEVERITIES) or "medium")]


class Flaw(Part):
    quote: Line = ""
    source: Line = ""
    problem: Line = ""
    fix: Line = ""
    severity: _Severity = "medium"


class Findings(Answer):
    """The flaws that a review found, and its overall judgement."""

    title = "findings"
    bare_list = "findings"
    findings: Annotated[tuple[Flaw, ...], LISTED] = ()
    overall: Line = ""
    language: Language = ""

    @property
    def flaws(self) -> list[Flaw]:
        return list(dict.fromkeys(flaw for flaw in self.findings if flaw.problem))

    @property
    def is_readable(self) -> bool:
        """An answer that cannot be read is not the same as one with no flaws."""
        if self.findings:
            return bool(self.flaws)
        return self.is_whole and "findings" in self.model_fields_set


def findings(panel: Panel) -> Structured:
    task = (
        "List every finding that survived the discussion, worst first. Merge duplicates, drop what was refuted, and "
        "add none of your own. Write in the asker's language. severity: high if it must not go ahead like this, "
        "medium if it should be fixed, low if it is minor. quote: a few words from one line of the material, copied "
        f"exactly, where the fault is or where what is missing belongs. {_WHERE}"
        'Answer in JSON: {"findings": [{"quote": "...", "source": "...", "problem": "one sentence", '
        '"fix": "one sentence", "severity": "high"}], "overall": "one sentence on whether it is ready", '
        f"{ASK_FOR_LANGUAGE}}}"
    )
    return as_voice(panel.moderator, task), Findings.json_schema()


_Options = Annotated[tuple[str, ...], BeforeValidator(lambda given: as_lines((list_in(given) or [])[:_MOST_ITEMS]))]
"""Only a list will do, because a lone string such as "none" or "A or B" is not an option."""


class Options(Answer):
    """What goes on the ballot: the options that the chair copied from the asker, and those from the talk."""

    title = "options"
    bare_list = "options"
    asked: Annotated[_Options, at_most(10)] = ()
    options: Annotated[_Options, at_most(5)] = ()

    @classmethod
    def from_text(cls, text: str) -> Mapping[str, object]:
        return {"options": BULLET.findall(text)}


def options(panel: Panel, known: Sequence[str]) -> Structured:
    """Asks for the options. Those that are `known` go on the ballot whatever the answer."""
    others = (
        "List the other distinct courses of action that emerged, at most four, and only those that rule out every one "
        "of the above. Make each one short, neutral sentence that stands alone, with any condition on it, and credit "
        "it to nobody. Invent none. Asking these people for a fact is not one. "
    )
    if known:
        listed = "".join(f"\n- {option}" for option in known)
        task = f'These options are on the ballot:{listed}\n{others}Answer in JSON: {{"options": []}}'
        return as_voice(panel.moderator, task), Options.json_schema(without=["asked"])
    task = (
        "asked: if the asker named alternatives to choose between, copy each from the topic, word for word, with any "
        f"condition on it. Otherwise [].\noptions: {others}"
        'Answer in JSON: {"asked": [], "options": ["...", "..."]}'
    )
    return as_voice(panel.moderator, task), Options.json_schema()


def _unless_blank(text: str) -> str:
    return "" if _BLANK.fullmatch(text) else text


class Vote(Answer):
    """One voter's answer to a ballot."""

    title = "ballot"
    reason: Line = ""
    missing: Annotated[str, BeforeValidator(lambda given: _unless_blank(one_line("; ".join(as_lines(given)))))] = ""
    choice: Line = ""
    vote: SkipJsonSchema[Line] = ""

    @classmethod
    def from_text(cls, text: str) -> Mapping[str, object]:
        """With no label on it, the choice is the first line."""
        found = labelled(text, ("reason", "reasoning", "why", "missing", "choice", "vote", "answer"))
        chosen = next(found[label] for label in ("choice", "vote", "answer", "") if label in found)
        choice, _, after = chosen.partition("\n")
        reasons = [found.get(label) for label in ("reason", "reasoning", "why")]
        before = "" if chosen == found[""] else found[""]
        reason = next(filter(None, (*reasons, after, before)), "")
        return {"choice": choice, "reason": reason, "missing": found.get("missing")}

    def counted(self, voter: str, order: tuple[str, ...]) -> Ballot:
        """`order` has the options as this voter saw them. A choice that is unclear is an abstention."""
        choice, by_letter, reason = self.choice or self.vote, lettered(order), self.reason
        for letter, listed in by_letter.items():
            reason = reason.replace(f"{letter}. {listed}", listed)  # Each voter's letters are its own.
        if option := by_letter.get(choice) or (choice if choice in order else names.find(choice, order)):
            return Ballot(voter=voter, option=option, reason=reason, missing=self.missing)
        if _CHOOSES_NONE.fullmatch(choice):
            return Ballot(voter=voter, option=None, chose_none=True, reason=reason, missing=self.missing)
        if (named := _LETTER.fullmatch(choice)) and (option := by_letter.get(named[1].upper())):
            return Ballot(voter=voter, option=option, reason=reason or named[2] or "", missing=self.missing)
        return Ballot(voter=voter, option=None)


def ballot(run: Run, voter: Voice, order: tuple[str, ...]) -> Structured:
    """Builds one voter's ballot. A judge's ballot gives its lens, and names neither the voter nor a persona."""
    listed = "\n".join(f"{letter}. {option}" for letter, option in lettered(order).items())
    is_judge = run.panel.voters == "judges"
    stance = "You represent no side" if is_judge else "Judge by what you answer for"
    lens = f"Look hardest at {voter.instructions}, and then weigh the whole. " if is_judge else ""
    afresh = "Judge afresh, with all that has come since the earlier verdict. " if run.setup.kind == "update" else ""
    task = (
        f"This is a private ballot. {stance}, and it does not matter how many argued for what. {lens}{afresh}"
        f"On the evidence, which option is best for the people asking?\n{listed}\n"
        f'Choose "{NONE}" if it is too close to call on what is known, or if none will do. missing: in a few words and '
        'in the asker\'s language, the unknown fact that could well change your choice, or else "".\n'
        "reason: one full sentence on why it is best. "
        f'Answer in JSON: {{"reason": "...", "missing": "", "choice": "LETTER or {NONE}"}}'
    )
    schema = Vote.json_schema(choice=[*lettered(order), NONE])
    return task if is_judge else as_voice(voter, task), schema


class Claim(Part):
    """A line for a card, with the words that the model says it rests on."""

    reason: Annotated[Line, AfterValidator(_unless_blank)] = ""
    quote: Annotated[Line, AfterValidator(lambda quote: _unless_blank(quote.strip(' "“”„«»「」')))] = ""
    source: Line = ""

    @classmethod
    def from_text(cls, text: str) -> Mapping[str, object]:
        return {"reason": text}

    @model_validator(mode="before")
    @classmethod
    def _under_any_key(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        texts = as_lines([value for key, value in given.items() if key not in ("quote", "source")])
        return {**given, "reason": next(iter(texts), "")}


_Claims = Annotated[
    tuple[Claim, ...],
    BeforeValidator(lambda given: as_list(given)[:_MOST_ITEMS]),
    AfterValidator(lambda claims: tuple(dict.fromkeys(claim for claim in claims if claim.reason))),
]
_Sentence = Annotated[_Claims, WithJsonSchema({"type": "string"})]
"""One string is asked for, but a list of them is understood."""


class WriteUp(Answer):
    """The chair's explanation of a vote that has been counted."""

    title = "write_up"
    bare_list = "reasons"
    reasons: Annotated[_Claims, at_most(3)] = ()
    assumptions: Annotated[_Claims, WithJsonSchema({"type": "array", "items": {"type": "string"}, "maxItems": 5})] = ()
    objection: _Sentence = ()
    would_change: _Sentence = ()
    next_step: _Sentence = ()
    changed: _Sentence = ()
    unanswered: Annotated[tuple[str, ...], BeforeValidator(lambda given: list(map(str, as_list(given))))] = ()
    """The numbers of the questions that people's reply left unanswered."""
    language: Language = ""

    @classmethod
    def from_text(cls, text: str) -> Mapping[str, object]:
        return labelled(text, cls.model_fields)

    def without_copies(self, verdict: Verdict) -> "WriteUp":
        """Drops each line that only copies an earlier one, or the reason of someone who voted for another option.

        A small model fills a card that way, and so gives the case against an option as a reason for it.
        """
        losing = (ballot for ballot in verdict.ballots if verdict.winner and ballot.option != verdict.winner)
        said = [ballot.reason for ballot in losing]
        kept: dict[str, list[Claim]] = {}
        for key in ("reasons", "objection", "would_change", "next_step", "assumptions"):
            kept[key] = [claim for claim in getattr(self, key) if not any(claim.reason in text for text in said)]
            said += (claim.reason for claim in kept[key])
        return self.model_copy(update={key: tuple(claims) for key, claims in kept.items()})


def _lines_of_a_write_up(run: Run, *, is_decided: bool) -> dict[str, str]:
    """Says what each of a write-up's single sentences is to hold, by its key."""
    lines = {
        "objection": "the strongest case against" if is_decided else "where the panel disagrees",
        "would_change": f"the fact that would {'reverse this' if is_decided else 'settle it'}",
        "next_step": "one concrete action",
    }
    if run.setup.kind == "update":
        lines["changed"] = "what is new since the earlier verdict, and how it bears on this one"
    return lines


def write_up(run: Run, verdict: Verdict) -> Structured:
    count = "\n".join(f"- {verdict.votes(option)} for: {option}" for option in verdict.options)
    if declined := sum(ballot.chose_none for ballot in verdict.ballots):
        count += f"\n- {declined} for none of them"
    given = "".join(f"\n- {ballot.reason}" for ballot in verdict.ballots if ballot.reason)
    missing = f"The card already lists as missing: {'; '.join(verdict.missing)}\n" if verdict.missing else ""
    sums = "The card shows the table, so do not repeat it. " if verdict.table else ""
    decided = verdict.winner is not None
    assumed = (
        "Among the assumptions, give those made for want of people's answers. " if run.questions.unanswered else ""
    )
    asked = "".join(f"\n{number}. {question}" for number, question in enumerate(run.questions.in_doubt, 1))
    if asked:
        asked = f"unanswered: the numbers of those of the panel's questions that no person has answered:{asked}\n"
    lines = _lines_of_a_write_up(run, is_decided=decided)
    described = "".join(f"{key}: {meaning}. " for key, meaning in lines.items())
    # The meanings stay out of the example, because small models copy it as their answer.
    example: dict[str, object] = dict.fromkeys(lines, "...")
    if asked:
        example["unanswered"] = []
    task = (
        f"The vote is counted and final:\n{count}\nThe voters' reasons:{given or ' none'}\n{missing}{asked}"
        f"Explain {'the winning option' if decided else 'why no option can be recommended yet'} to someone who skipped "
        f"the talk. {sums}Do no sums, and do not give the count. "
        "Give at most three reasons, the weightiest first. quote: up to 15 words that bear the reason out, copied "
        "exactly from a source, a person's message or a tool's result, never from a panelist. If there are none, "
        f'leave it "". {_WHERE}{assumed}{described}Recommend nothing else. '
        "Answer in JSON, in the asker's language, with one short sentence per string, "
        'or "" if there is nothing to say: '
        '{"reasons": [{"reason": "...", "quote": "...", "source": "..."}], "assumptions": ["..."], '
        f"{json.dumps(example)[1:-1]}, {ASK_FOR_LANGUAGE}}}"
    )
    schema = WriteUp.json_schema(without={"changed", "unanswered"} - example.keys())
    return as_voice(run.panel.moderator, task), schema
