"""A verdict's card. The recommendation, the vote and the dissent come from the count, never from the chair.

What is needed to act on it comes first, as far as a phone's screen holds it. The rest follows a horizontal rule.
"""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

from groupchat.cards.citations import Point, Quote
from groupchat.languages import card_words, in_words
from groupchat.markdown.text import one_line, paragraphs, section
from groupchat.values import ModelsWords, SeatName, Value


class Ballot(Value):
    """One voter's choice, with their reason."""

    voter: SeatName
    option: ModelsWords | None
    """None is an abstention."""
    reason: ModelsWords = ""


class Verdict(Value):
    """The options and every ballot. The reasons for the result are on the card."""

    options: tuple[ModelsWords, ...]
    ballots: tuple[Ballot, ...]
    voters: Literal["panel", "judges"] = "judges"
    assumptions: tuple[ModelsWords, ...] = ()
    would_change: ModelsWords = ""

    def votes(self, option: str) -> int:
        return sum(ballot.option == option for ballot in self.ballots)

    @property
    def leaders(self) -> tuple[str, ...]:
        """The options with the most votes: one is a recommendation, more are a tie, none means no vote."""
        most = max(map(self.votes, self.options))
        return tuple(option for option in self.options if most and self.votes(option) == most)

    @property
    def winner(self) -> str | None:
        """The recommended option. None after a tie, or if nobody voted."""
        return self.leaders[0] if len(self.leaders) == 1 else None


DETAILS = "---"
_COLUMNS, _ROWS = 36, 25
"""The size of a message on a screen of 390 by 844 points."""
_LONGEST_ON_THE_SCREEN = 240
"""Quotes with more characters than this go in the details."""


class _Line(NamedTuple):
    title: str
    text: str
    rank: int | None = None
    """The lowest have the first claim to the screen. A line with no rank is a detail."""
    points: tuple[Point, ...] = ()
    """What follows the text."""
    is_reason: bool = False
    quotes_are_below: bool = False

    @property
    def quotes(self) -> list[Quote]:
        return [quote for point in self.points for quote in point.quotes if quote.text]

    def markdown(self, language: str) -> str:
        parts = [self.text]
        for point in self.points:
            parts += [point.text, point.evidence(language, is_reason=self.is_reason, is_below=self.quotes_are_below)]
        return " ".join(filter(None, parts))


class VerdictCard(Value):
    kind: Literal["verdict"] = "verdict"
    verdict: Verdict
    ballot_reasons: tuple[Point, ...]
    """One for each ballot, in order."""
    reasons: tuple[Point, ...] = ()
    objections: tuple[Point, ...] = ()
    would_change: tuple[Point, ...] = ()
    next_steps: tuple[Point, ...] = ()
    assumptions: tuple[Point, ...] = ()
    earlier: Verdict | None = None
    """The verdict that this one updates."""
    changes: tuple[Point, ...] = ()
    """What is new since the earlier verdict."""
    one_model: bool = False
    """Every ballot came from the same model."""
    read_all: bool = True

    @property
    def points(self) -> tuple[Point, ...]:
        """All that the chair wrote."""
        return self.reasons + self.objections + self.would_change + self.next_steps + self.assumptions + self.changes

    def markdown(self, language: str, above: str) -> str:
        """`above` is whatever comes before the card, and so takes up some of the screen."""
        head, lines = self._head(language), list(self._lines(language))
        say, first = card_words(language), _on_the_screen(paragraphs(above, head), lines, language)
        below = (quote for line in first.values() if line.quotes_are_below for quote in line.quotes)
        details = [_Line(say["quotes"], quote.markdown(language)) for quote in dict.fromkeys(below)]
        begun = {line.title: say["continued"].format(title=line.title) for line in first.values()}
        for number, line in enumerate(lines):
            if number not in first:
                details.append(line._replace(title=begun.get(line.title, line.title)))
        return paragraphs(head, _sections(first.values(), language), DETAILS, _sections(details, language))

    def _head(self, language: str) -> str:
        say, verdict = card_words(language), self.verdict
        if verdict.winner:
            outcome = section(say["recommendation"], verdict.winner)
        else:
            outcome = f"**{say['tied' if verdict.leaders else 'no_ballot']}**"
        vote, who = say["vote"], say["by_personas"]
        if verdict.voters == "judges":
            vote, who = say["judges"], say["by_judges"]
        if self.one_model:
            who += " " + say["one_model"].format(count=in_words(len(verdict.ballots), language))
        warning = "" if self.read_all else f"⚠️ {say['partly_read']}"
        return paragraphs(outcome, f"**{vote} {_score(verdict)}** · _{who}_", warning)

    def _lines(self, language: str) -> Iterator[_Line]:
        say = card_words(language)
        if self.earlier:
            yield _Line(say["what_changed"], self._since(self.earlier, language), 0, self.changes)
        for number, point in enumerate(self.reasons):
            yield _Line(say["why"], "", 3 if number else 1, (point,), is_reason=True)
        for number, (title, who, point) in enumerate(self._against(language)):
            yield _Line(title, who, None if number else 2, (point,))
        for title, points, rank in (
            ("would_change" if self.verdict.winner else "would_break_tie", self.would_change, 4),
            ("next_step", self.next_steps, 5),
            ("assumptions", self.assumptions, None),
        ):
            yield from (_Line(say[title], "", rank, (point,)) for point in points)
        yield from self._count(language)

    def _against(self, language: str) -> list[tuple[str, str, Point]]:
        """Only a ballot is dissent. The chair's objection is named for what it is."""
        say, verdict, dissent = card_words(language), self.verdict, []
        for ballot, reason in zip(verdict.ballots, self.ballot_reasons, strict=True):
            if reason.text and ballot.option != verdict.winner:
                voter = say["a_judge"] if verdict.voters == "judges" else ballot.voter
                voted = say["voted_for"].format(voter=voter, option=one_line(ballot.option, 60).rstrip("."))
                dissent.append((f"{voted}:", reason))
        objections = [("", point) for point in self.objections]
        if not verdict.winner:
            return [(say["differ"], *each) for each in (*dissent, *objections)]
        against = say["also_against" if dissent else "against"]
        return [(say["dissent"], *each) for each in dissent] + [(against, *each) for each in objections]

    def _since(self, earlier: Verdict, language: str) -> str:
        say = card_words(language)
        if not earlier.winner:
            return say["was_undecided"].format(score=_score(earlier))
        wording = say["stands" if earlier.winner == self.verdict.winner else "was"]
        return wording.format(option=earlier.winner.rstrip("."), score=_score(earlier))

    def _count(self, language: str) -> Iterator[_Line]:
        say, by_judges = card_words(language), self.verdict.voters == "judges"
        title = say["judges_count" if by_judges else "personas_count"]
        for option in (*self.verdict.options, None):
            voters = [ballot.voter for ballot in self.verdict.ballots if ballot.option == option]
            named = f" ({', '.join(voters)})" if voters and not by_judges else ""
            if option or voters:
                yield _Line(title, f"{option or say['abstained']} — {len(voters)}{named}")


def _score(verdict: Verdict) -> str:
    counts = sorted(map(verdict.votes, verdict.options), reverse=True)
    return "–".join(map(str, counts[:2] + [count for count in counts[2:] if count]))


def _sections(lines: Iterable[_Line], language: str) -> str:
    sections = []
    for title, group in groupby(lines, lambda line: line.title):
        texts = [line.markdown(language) for line in group]
        sections.append(section(title, texts[0] if len(texts) == 1 else texts))
    return paragraphs(*sections)


def _on_the_screen(head: str, lines: list[_Line], language: str) -> dict[int, _Line]:
    """Picks the lines that fit, by their number. Once a section's line does not fit, nor do its later ones.

    A line whose quotes are long, or do not fit, is shown with only their places.
    """
    chosen: dict[int, _Line] = {}
    full: set[str] = set()
    for _, number in sorted((line.rank, number) for number, line in enumerate(lines) if line.rank is not None):
        line = lines[number]
        forms = [line._replace(quotes_are_below=True)]
        if sum(len(quote.text + quote.columns) for quote in line.quotes) <= _LONGEST_ON_THE_SCREEN:
            forms.insert(0, line)
        for form in forms:
            more = dict(sorted({**chosen, number: form}.items()))
            if line.title not in full and _rows(paragraphs(head, _sections(more.values(), language))) <= _ROWS:
                chosen = more
                break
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
