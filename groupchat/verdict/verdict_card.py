"""A verdict's card. The recommendation, the vote and the dissent come from the count, never from the chair.

What is needed to act on it comes first, as far as a phone's screen holds it. The rest follows a rule.
"""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple
from unicodedata import east_asian_width

from groupchat.events import Ballot, Verdict
from groupchat.languages import card_words, in_words
from groupchat.markdown.plain import one_line
from groupchat.markdown.sections import paragraphs, section
from groupchat.speech import phrases as speech
from groupchat.verdict.calls import Claim, WriteUp
from groupchat.verdict.cards import cited
from groupchat.verdict.evidence import Checked

DETAILS = "---"
_COLUMNS, _ROWS = 36, 25
"""Of a message on a screen of 390 by 844 points."""
_LONGEST_QUESTION = 200


def stated(question: str, limit: int = _LONGEST_QUESTION) -> str:
    """On one line. Of a long topic it gives the part that asks, and shows that there is more."""
    if len(question) > limit and (asks := speech.questions_in(question).strip()):
        question = f"{'' if question.startswith(asks) else '… '}{asks}{'' if question.endswith(asks) else ' …'}"
    return one_line(question, limit)


def with_question_as(card: str, question: str) -> str:
    """For a card that starts with one."""
    first, _, rest = card.partition("\n\n")
    return paragraphs(f"{first.partition(':**')[0]}:** {stated(question)}".rstrip(), rest)


class _Line(NamedTuple):
    title: str
    text: str
    rank: int | None = None
    """The lowest have the first claim to the screen. One with none is a detail."""


@dataclass(frozen=True)
class Card:
    verdict: Verdict
    write_up: WriteUp
    checked: Mapping[Claim, Checked]
    language: str
    one_model: bool
    before: Verdict | None
    """The one that it updates."""

    @property
    def _say(self) -> Mapping[str, str]:
        return card_words(self.language)

    @property
    def _winner(self) -> str | None:
        return self.verdict.leaders[0] if len(self.verdict.leaders) == 1 else None

    def text(self, question: str, *, read_all: bool) -> str:
        head = paragraphs(section(self._say["question"], stated(question)), self._recommendation(), self._vote())
        if not read_all:
            head += f"\n\n⚠️ {self._say['partly_read']}"
        lines = list(self._lines())
        first = _on_the_screen(head, lines)
        begun = {line.title: self._say["continued"].format(title=line.title) for line in first}
        details = [line._replace(title=begun.get(line.title, line.title)) for line in lines if line not in first]
        return paragraphs(head, _sections(first), DETAILS, _sections(details))

    def _recommendation(self) -> str:
        if self._winner:
            return section(self._say["recommendation"], self._winner)
        return f"**{self._say['tied' if self.verdict.leaders else 'no_ballot']}**"

    def _vote(self) -> str:
        say, verdict = self._say, self.verdict
        by_judges = verdict.voters == "judges"
        who = say["by_judges" if by_judges else "by_personas"]
        if self.one_model:
            who += " " + say["one_model"].format(count=in_words(len(verdict.ballots), self.language))
        return f"**{say['judges' if by_judges else 'vote']} {_score(verdict)}** · _{who}_"

    def _lines(self) -> Iterator[_Line]:
        say, write_up, winner = self._say, self.write_up, self._winner
        if self.before:
            yield _Line(say["what_changed"], " ".join((self._change(self.before), *self._all(write_up.changed))), 0)
        for number, claim in enumerate(write_up.reasons):
            yield _Line(say["why"], self._line(claim, is_reason=True), 3 if number else 1)
        yield from self._against()
        for text in self._all(write_up.would_change):
            yield _Line(say["would_change" if winner else "would_break_tie"], text, 4)
        yield from (_Line(say["next_step"], text, 5) for text in self._all(write_up.next_step))
        yield from (_Line(say["assumptions"], text) for text in self._all(write_up.assumptions))
        yield from self._count()

    def _against(self) -> Iterator[_Line]:
        """Only a ballot is dissent. The chair's objection is named for what it is."""
        say, winner = self._say, self._winner
        dissent = [self._dissent(one) for one in self.verdict.ballots if one.reason and one.option != winner]
        objections = self._all(self.write_up.objection)
        if not winner:
            lines = [(say["differ"], text) for text in (*dissent, *objections)]
        else:
            lines = [(say["dissent"], text) for text in dissent]
            lines += [(say["also_against" if dissent else "against"], text) for text in objections]
        for number, (title, text) in enumerate(lines):
            yield _Line(title, text, None if number else 2)

    def _change(self, before: Verdict) -> str:
        if len(before.leaders) != 1:
            return self._say["was_undecided"].format(score=_score(before))
        wording = self._say["stands" if before.leaders[0] == self._winner else "was"]
        return wording.format(option=before.leaders[0].rstrip("."), score=_score(before))

    def _dissent(self, ballot: Ballot) -> str:
        voter = self._say["a_judge"] if self.verdict.voters == "judges" else ballot.voter
        return (
            f"{self._say['voted_for'].format(voter=voter, option=one_line(ballot.option, 60).rstrip('.'))}: "
            f"{self._line(Claim(reason=ballot.reason))}"
        )

    def _count(self) -> Iterator[_Line]:
        by_judges = self.verdict.voters == "judges"
        for option in (*self.verdict.options, None):
            voters = [ballot.voter for ballot in self.verdict.ballots if ballot.option == option]
            count = f"{len(voters)} ({', '.join(voters)})" if voters and not by_judges else len(voters)
            if option or voters:
                title = self._say["judges_count" if by_judges else "personas_count"]
                yield _Line(title, f"{option or self._say['abstained']} — {count}")

    def _all(self, claims: tuple[Claim, ...]) -> list[str]:
        return list(map(self._line, claims))

    def _line(self, claim: Claim, *, is_reason: bool = False) -> str:
        checked = self.checked[claim]
        parts = [checked.text]
        for quote, place in checked.found:
            if quote == claim.quote:
                parts.append(f"“{quote}”")
            # A document's readers know its pages, but not the lines of the text that was taken from it.
            parts.append(cited(place if place.unit == "page" else place._replace(number=0), self.language))
        marks = [self._say["own_judgement"]] if is_reason and not checked.found else []
        if checked.missed:
            marks.append(self._say["not_found"])
        return " ".join([*parts, f"_({'; '.join(marks)})_"] if marks else parts)


def _score(verdict: Verdict) -> str:
    counts = sorted(map(verdict.votes, verdict.options), reverse=True)
    return "–".join(map(str, counts[:2] + [count for count in counts[2:] if count]))


def _sections(lines: list[_Line]) -> str:
    groups = ((title, [line.text for line in group]) for title, group in groupby(lines, lambda line: line.title))
    return paragraphs(*(section(title, texts[0] if len(texts) == 1 else texts) for title, texts in groups))


def _on_the_screen(head: str, lines: list[_Line]) -> list[_Line]:
    """In their own order. Once a section's line does not fit, its later ones do not go before it."""
    chosen: list[_Line] = []
    full: set[str] = set()
    for line in sorted((line for line in lines if line.rank is not None), key=lambda line: line.rank or 0):
        more = [each for each in lines if each in chosen or each == line]
        if line.title not in full and _rows(paragraphs(head, _sections(more))) <= _ROWS:
            chosen = more
        else:
            full.add(line.title)
    return chosen


def _rows(markdown: str) -> float:
    """A paragraph's gap is about half a row, and a Chinese character two columns."""
    shown = "".join(char * (1 + (east_asian_width(char) in "WF")) for char in markdown if char not in "*_")
    indented = (
        textwrap.wrap(line, _COLUMNS, subsequent_indent="   " * line.startswith("- ")) for line in shown.split("\n")
    )
    return sum(len(rows) or 0.5 for rows in indented)
