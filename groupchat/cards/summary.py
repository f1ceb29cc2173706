"""The card that is the chair's summary."""

from typing import Literal

from groupchat.cards.citations import Point
from groupchat.values import Value


class SummaryCard(Value):
    kind: Literal["summary"] = "summary"
    points: tuple[Point, ...]
    """Each is a line of the summary, or all of a table or of a block of code."""

    def markdown(self, language: str, above: str) -> str:
        return "\n".join(point.markdown(language) for point in self.points)
