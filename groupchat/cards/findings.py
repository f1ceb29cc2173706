"""The card of a review. Code ranks the findings, and shows a quote only where it found one."""

from typing import Literal, get_args

from groupchat.cards.citations import Location, as_code, cited
from groupchat.languages import card_words
from groupchat.markdown.text import paragraphs, section
from groupchat.values import ModelsWords, Value

Severity = Literal["high", "medium", "low"]
SEVERITIES = get_args(Severity)


class Finding(Value):
    severity: Severity
    problem: ModelsWords
    fix: ModelsWords
    quote: ModelsWords
    location: Location | None
    """Where the quote is, or None if code did not find it."""


class FindingsCard(Value):
    kind: Literal["findings"] = "findings"
    overall: ModelsWords
    findings: tuple[Finding, ...]

    def markdown(self, language: str, above: str) -> str:
        say = card_words(language)
        ranked = sorted(self.findings, key=lambda one: (SEVERITIES.index(one.severity), one.location is None))
        items = []
        for number, one in enumerate(ranked, 1):
            where = f"_({say['no_place']})_"
            if one.location:
                where = f"{as_code(one.quote)} {cited(one.location, language)}"
            lines = (f"**{number}. {say[one.severity]}:** {one.problem}", where, section(say["fix"], one.fix))
            items.append("\n".join(filter(None, lines)))
        return paragraphs(f"**{say['findings']}**", self.overall, *items or [say["no_findings"]])
