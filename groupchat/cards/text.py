"""A card that an earlier release stored already laid out."""

from typing import Literal

from groupchat.cards.citations import Point
from groupchat.cards.verdict import Verdict
from groupchat.values import AboutSeats, ModelsWords, Value


class TextCard(Value):
    kind: Literal["text"] = "text"
    text: ModelsWords = ""
    laid_out: AboutSeats = ""
    """In place of `text`, a verdict's card. It names the voters."""
    verdict: Verdict | None = None
    draft: ModelsWords | None = None

    @property
    def points(self) -> tuple[Point, ...]:
        return ()

    def markdown(self, language: str, above: str) -> str:
        return self.text or self.laid_out
