"""A card that is only text: the chair's summary, or a card that an earlier release stored already laid out."""

from typing import Literal

from groupchat.cards.verdict import Verdict
from groupchat.values import AboutSeats, ModelsWords, Value


class TextCard(Value):
    kind: Literal["text"] = "text"
    text: ModelsWords = ""
    laid_out: AboutSeats = ""
    """In place of `text`, a verdict's card from an earlier release. It names the voters."""
    verdict: Verdict | None = None
    draft: ModelsWords | None = None

    def markdown(self, language: str, above: str) -> str:
        return self.text or self.laid_out
