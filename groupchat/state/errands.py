"""What people's words have left to be done beside the talk: finding out what a reply asks, or a summary so far."""

from dataclasses import dataclass, replace

from groupchat import events as e

ERRAND = "errand/"
"""Begins the key of an errand's call. It holds no epoch, so a redo leaves the call alone."""


@dataclass(frozen=True, slots=True)
class Errand:
    key: str
    cause: e.Said | e.Commanded
    """The reply to read, or the request for a summary."""
    answer: e.CallEnded | e.Refused | None = None
    overtaken: bool = False
    """Its author has written again since, or someone has told the run to go on."""


@dataclass(frozen=True, slots=True)
class Errands:
    open: tuple[Errand, ...] = ()
    count: int = 0
    """Of all that the run has had."""

    def plus(self, cause: e.Said | e.Commanded, run_number: int) -> "Errands":
        return Errands((*self.open, Errand(f"{ERRAND}{run_number}.{self.count}", cause)), self.count + 1)

    def answered(self, key: str, answer: e.CallEnded | e.Refused) -> "Errands":
        return replace(self, open=tuple(replace(one, answer=answer) if one.key == key else one for one in self.open))

    def without(self, key: str) -> "Errands":
        return replace(self, open=tuple(one for one in self.open if one.key != key))

    def overtaken(self, author: e.Person | None = None) -> "Errands":
        """Those of this author, or all of them."""
        marked = (replace(one, overtaken=True) if author in (None, one.cause.by) else one for one in self.open)
        return replace(self, open=tuple(marked))
