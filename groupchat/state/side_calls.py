"""Side calls run beside the talk because of people's words: to read a reply for a request, or to sum up so far."""

from dataclasses import dataclass, replace

from groupchat import events as e


@dataclass(frozen=True, slots=True)
class SideCall:
    key: str
    cause: e.Said | e.Commanded
    """The reply to read, or the request for a summary."""
    answer: e.CallEnded | e.Refused | None = None
    overtaken: bool = False
    """Its author has written again since, or someone has told the run to go on."""


@dataclass(frozen=True, slots=True)
class SideCalls:
    open: tuple[SideCall, ...] = ()
    count: int = 0
    """How many the run has had in all."""

    def plus(self, cause: e.Said | e.Commanded, run_number: int) -> "SideCalls":
        return SideCalls((*self.open, SideCall(f"side/{run_number}.{self.count}", cause)), self.count + 1)

    def answered(self, key: str, answer: e.CallEnded | e.Refused) -> "SideCalls":
        return replace(self, open=tuple(replace(one, answer=answer) if one.key == key else one for one in self.open))

    def without(self, key: str) -> "SideCalls":
        return replace(self, open=tuple(one for one in self.open if one.key != key))

    def overtaken(self, author: e.Person | None = None) -> "SideCalls":
        """Marks this author's calls as overtaken, or with no author all of them."""
        marked = (replace(one, overtaken=True) if author in (None, one.cause.by) else one for one in self.open)
        return replace(self, open=tuple(marked))
