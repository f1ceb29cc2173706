"""A verdict and its card. The headline, the dissent and the table's figures come from code, never from the chair."""

from collections.abc import Iterator
from typing import Literal

from groupchat.cards import table_text
from groupchat.cards.citations import Point, marked
from groupchat.cards.screen import Line, laid_out
from groupchat.cards.table import Table, cells_of
from groupchat.languages import card_words, in_words
from groupchat.markdown.text import escaped, one_line, paragraphs, section
from groupchat.values import ModelsWords, SeatName, Value

Doubt = Literal["none_left", "too_little_known", "no_ballot", "tied", "split", "narrow", "outscored", "not_all_known"]


class Ballot(Value):
    """One voter's choice, with their reason."""

    voter: SeatName
    option: ModelsWords | None
    """None if the voter `chose_none`, or else an abstention."""
    reason: ModelsWords = ""
    chose_none: bool = False
    missing: ModelsWords = ""
    """What the voter would need to know."""


class Verdict(Value):
    """The options, every ballot and the table. The reasons for the result are on the card."""

    options: tuple[ModelsWords, ...]
    """Those on the ballot. One that the table rules out is not among them, unless it rules out all."""
    ballots: tuple[Ballot, ...]
    voters: Literal["panel", "judges"] = "judges"
    assumptions: tuple[ModelsWords, ...] = ()
    would_change: ModelsWords = ""
    firmness: Literal["clear", "close", "not_yet"] | None = None
    """None in a verdict that an earlier release stored."""
    doubts: tuple[Doubt, ...] = ()
    """Why it is not clear."""
    missing: tuple[ModelsWords, ...] = ()
    """What the table lacks, and what the voters would need to know."""
    table: Table | None = None

    def votes(self, option: str) -> int:
        return sum(ballot.option == option for ballot in self.ballots)

    @property
    def leaders(self) -> tuple[str, ...]:
        """The options with the most votes. More than one is a tie, and none means that no option got a vote."""
        most = max(map(self.votes, self.options))
        return tuple(option for option in self.options if most and self.votes(option) == most)

    @property
    def winner(self) -> str | None:
        """The recommended option. None if the verdict is "not yet", as after a tie."""
        return self.leaders[0] if len(self.leaders) == 1 and self.firmness != "not_yet" else None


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
    missing: tuple[Point, ...] = ()
    unchecked: tuple[ModelsWords, ...] = ()
    """The figures in the options that are not in the material."""
    earlier: Verdict | None = None
    """The verdict that this one updates."""
    changes: tuple[Point, ...] = ()
    """What is new since the earlier verdict."""
    earlier_table: Table | None = None
    """The table that people saw last, if this verdict's was made after it."""
    lacks_its_table: bool = False
    one_model: bool = False
    """Every ballot came from the same model."""
    read_all: bool = True

    @property
    def points(self) -> tuple[Point, ...]:
        """All that the chair wrote, the table's cells included."""
        written = self.reasons + self.objections + self.would_change + self.next_steps + self.assumptions + self.changes
        return written + (self.verdict.table.cells if self.verdict.table else ())

    def markdown(self, language: str, above: str) -> str:
        lines = [*self._findings(language), *self._argument(language), *self._workings(language)]
        return paragraphs(laid_out(above, self._head(language), lines, language), self._count(language))

    def _head(self, language: str) -> str:
        say, verdict = card_words(language), self.verdict
        doubts = (say[doubt] if doubt != "narrow" else self._flip(language) or say[doubt] for doubt in verdict.doubts)
        firmness = " ".join((f"**{say[verdict.firmness or 'not_yet']}**", *doubts))
        if verdict.winner:
            recommended = section(say["recommendation"], marked(verdict.winner, self.unchecked, language))
            firmness = paragraphs(recommended, firmness if verdict.firmness else "")
        warnings = [say["no_table"]] if self.lacks_its_table else []
        if verdict.table:
            warnings += map(escaped, table_text.remarks(verdict.table, language))
        if not self.read_all:
            warnings.append(say["partly_read"])
        missing = [point.markdown(language) for point in self.missing]
        return paragraphs(
            firmness,
            section(say["missing"], missing[0] if len(missing) == 1 else missing),
            table_text.grid(verdict.table, language) if verdict.table else "",
            *(f"⚠️ {warning}" for warning in warnings),
        )

    def _flip(self, language: str) -> str:
        """A flip on one figure alone says nothing of a winner that is behind on that figure."""
        table = self.verdict.table
        if table and table.flip and (table.scores or table.flip.leader == self.verdict.winner):
            return escaped(table_text.flip(table, language))
        return ""

    def _findings(self, language: str) -> Iterator[Line]:
        """Yields what has changed, and what is ruled out."""
        say, table = card_words(language), self.verdict.table
        if self.earlier:
            yield Line(say["what_changed"], self._since(self.earlier, language), 0, self.changes)
        if table and self.earlier_table:
            for _, change in table_text.changes(table, self.earlier_table, language):
                yield Line(say["what_changed"], escaped(change), 0)
        for cell in table.cells if table else ():
            if cell.rules_out:
                quoted = Point(text="", quotes=cell.quotes)
                yield Line(say["ruled_out"], escaped(table_text.label(cell)), 0, (quoted,))

    def _argument(self, language: str) -> Iterator[Line]:
        say, verdict = card_words(language), self.verdict
        for number, point in enumerate(self.reasons):
            yield Line(say["why"], "", 5 if number else 1, (point,), is_reason=True)
        for number, (title, who, point) in enumerate(self._against(language)):
            yield Line(title, who, None if number else 3, (point,))
        would_change = say["would_break_tie" if len(verdict.leaders) > 1 else "would_change"]
        if "narrow" not in verdict.doubts and (flip := self._flip(language)):
            yield Line(would_change, flip, 4)
        yield from (Line(would_change, "", 6, (point,)) for point in self.would_change)
        yield from (Line(say["next_step"], "", 7 if verdict.winner else 1, (point,)) for point in self.next_steps)
        yield from (Line(say["assumptions"], "", None, (point,)) for point in self.assumptions)

    def _against(self, language: str) -> list[tuple[str, str, Point]]:
        """Only a ballot is dissent. The chair's objection is named for what it is."""
        say, verdict, dissent = card_words(language), self.verdict, []
        favourite = verdict.leaders[0] if len(verdict.leaders) == 1 else None
        for ballot, reason in zip(verdict.ballots, self.ballot_reasons, strict=True):
            if reason.text and ballot.option != favourite:
                voter = say["a_judge"] if verdict.voters == "judges" else ballot.voter
                option = one_line(ballot.option, 60).rstrip(".") or say["no_option"]
                voted = say["voted_for"].format(voter=voter, option=marked(option, self.unchecked, language))
                dissent.append((f"{voted}:", reason))
        objections = [("", point) for point in self.objections]
        if not verdict.winner:
            return [(say["differ"], *each) for each in (*dissent, *objections)]
        against = say["also_against" if dissent else "against"]
        return [(say["dissent"], *each) for each in dissent] + [(against, *each) for each in objections]

    def _since(self, earlier: Verdict, language: str) -> str:
        say = card_words(language)
        if not earlier.winner:
            return say["was_undecided"]
        return say["stands" if earlier.winner == self.verdict.winner else "was"].format(
            option=earlier.winner.rstrip(".")
        )

    def _workings(self, language: str) -> Iterator[Line]:
        say, table = card_words(language), self.verdict.table
        if table is None:
            return
        for criterion in table.criteria:
            for cell in cells_of(table, criterion):
                if not cell.rules_out and (grounds := table_text.grounds(cell, criterion, language)):
                    yield Line(say["workings"], grounds)
        if table.scores:
            yield Line(say["workings"], say["scale"])

    def _count(self, language: str) -> str:
        say, verdict = card_words(language), self.verdict
        if not verdict.ballots:
            return ""
        by_judges, ballots = verdict.voters == "judges", verdict.ballots
        choices = {
            marked(option, self.unchecked, language): [one.voter for one in ballots if one.option == option]
            for option in verdict.options
        }
        for title, chose_none in (("chose_none", True), ("abstained", False)):
            if voters := [one.voter for one in ballots if one.option is None and one.chose_none is chose_none]:
                choices[say[title]] = voters
        items = []
        for choice, voters in choices.items():
            named = f" ({', '.join(voters)})" if voters and not by_judges else ""
            items.append(f"{choice} — {len(voters)}{named}")
        who = say["by_judges" if by_judges else "by_personas"]
        if self.one_model:
            who += " " + say["one_model"].format(count=in_words(len(ballots), language))
        return paragraphs(section(say["judges_count" if by_judges else "personas_count"], items), f"_{who}_")
