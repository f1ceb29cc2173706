"""The card of a maker and a checker: the final draft, and whether it was approved."""

from typing import Literal

from groupchat.cards.citations import Point
from groupchat.languages import card_words
from groupchat.markdown.fences import fenced
from groupchat.markdown.text import paragraphs, section
from groupchat.values import ModelsWords, Value


class Check(Value):
    """What a checker made of a draft."""

    approved: bool
    open_points: tuple[ModelsWords, ...] = ()


class DraftCard(Value):
    kind: Literal["draft"] = "draft"
    draft: ModelsWords
    syntax: ModelsWords = ""
    """The language of the code block that its writer put it in."""
    cut: bool = False
    is_approved: bool = False
    points: tuple[Point, ...] = ()
    """What the latest check left open. That check is of an earlier draft unless `is_checked`."""
    is_checked: bool = False

    def markdown(self, language: str, above: str) -> str:
        say, block = card_words(language), fenced(self.draft, self.syntax.replace("`", ""))
        if self.is_approved:
            return paragraphs(f"**{say['approved']}**", block)
        heading, title = f"**{say['not_approved']}**", say["open_points"]
        if self.cut:
            heading += " (it breaks off before its end)"
        if not self.is_checked:
            heading += " (this version was not checked)"
            title += " at the last check"
        return paragraphs(heading, block, section(title, (point.markdown(language) for point in self.points)))
