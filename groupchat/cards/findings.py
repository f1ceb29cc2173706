"""The card of a review. Code ranks the findings, and shows a quote only where it found one."""

from typing import Literal, get_args

from groupchat.cards.citations import Point
from groupchat.languages import card_words
from groupchat.markdown.text import paragraphs, section
from groupchat.values import Value

Severity = Literal["high", "medium", "low"]
SEVERITIES = get_args(Severity)


class Finding(Value):
    severity: Severity
    problem: Point
    fix: Point


class FindingsCard(Value):
    kind: Literal["findings"] = "findings"
    overall: Point
    findings: tuple[Finding, ...]
    more: int = 0
    """How many findings the card has no room for."""

    @property
    def points(self) -> tuple[Point, ...]:
        return (self.overall, *(point for one in self.findings for point in (one.problem, one.fix)))

    def markdown(self, language: str, above: str) -> str:
        say = card_words(language)
        ranked = sorted(self.findings, key=lambda one: (SEVERITIES.index(one.severity), not one.problem.quotes))
        items = []
        for number, one in enumerate(ranked, 1):
            problem = Point(text=one.problem.text, unchecked=one.problem.unchecked).markdown(language)
            where = " ".join(quote.markdown(language) for quote in one.problem.quotes) or f"_({say['no_place']})_"
            if one.problem.quotes and one.problem.missed:
                where += f" _({say['not_found']})_"
            unsaid = tuple(quote for quote in one.fix.quotes if quote not in one.problem.quotes)
            fix = Point(text=one.fix.text, quotes=unsaid, unchecked=one.fix.unchecked).markdown(language)
            lines = (f"**{number}. {say[one.severity]}:** {problem}", where, section(say["fix"], fix))
            items.append("\n".join(filter(None, lines)))
        if self.more:
            items.append(say["more_findings"].format(count=self.more))
        return paragraphs(f"**{say['findings']}**", self.overall.markdown(language), *items or [say["no_findings"]])
