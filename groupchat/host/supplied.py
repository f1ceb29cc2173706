"""What a host supplies to the runner: a log with an inbox, a display, and ways to get a source and a panel."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from groupchat import events as e
from groupchat.cost import Spent
from groupchat.host.snapshot import Snapshot
from groupchat.panel import Panel
from groupchat.poll.words import ONLY_IN_SLACK
from groupchat.sources.documents import Document, Space

PanelFinder = Callable[[str | None], Awaitable[Panel | None]]
"""How a host gets the panel of this name, or its default, if that may run here now."""
Fetcher = Callable[[e.Shown, Space], Awaitable[Document]]
"""How a host gets a source. It raises `Unread` for one that it cannot."""
Inviter = Callable[[e.Person | None, e.PollRequest], Awaitable[Sequence[e.Event]]]
"""How a host opens a poll for whoever asked. The first event is `PollOpened`, or else an `Ended` that says why not."""


async def no_polls(asker: e.Person | None, request: e.PollRequest) -> Sequence[e.Event]:
    return [e.Ended(reason=e.Reason.NOT_POLLED, detail=ONLY_IN_SLACK)]


class Journal(Protocol):
    """Where a discussion's log and its unread input are kept."""

    async def take(self, snapshot: Snapshot) -> Sequence[e.Event] | None:
        """Moves the next unread input to the log and returns the events that it became. None if there is none."""

    async def append(self, events: Sequence[e.Event], *, unless_unread: bool) -> bool:
        """Adds to the log. False if it refused because of unread input.

        It may raise `OverBudget` for a call or a fetch, and `Shortfall` or `NotYet` for a call.
        """

    async def left(self) -> Spent | None:
        """What the live run may still spend under the host's own caps. None if there are none."""


class Display(Protocol):
    """Where a discussion is shown."""

    @property
    def on_delta(self) -> Callable[["Delta"], None] | None:
        """Gets each piece of a draft. None if nobody watches drafts."""

    async def due(self, snapshot: Snapshot, event: e.Turn | e.Closing) -> float:
        """The earliest time at which this may be released."""

    async def show(self, events: Sequence[e.Event], snapshot: Snapshot) -> None:
        """Gets every event, in order. They are the last of the log that `snapshot` stands for."""


class Overtaken(Exception):
    """A display breaks off for unread input. Once that is logged, it gets the same events again, and those after."""


class Delta(e.Value):
    """A piece of a draft. It is not logged, and the draft may yet be redone."""

    type: str = "delta"
    speaker: str
    text: str
    replaces: bool = False
    """What came before turned out not to be part of the turn; the draft starts again with this."""
