"""What a program sees of a run while it goes on."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Literal

from groupchat import events as e
from groupchat.host import Snapshot
from groupchat.host.supplied import Delta
from groupchat.panel import Panel
from groupchat.state import Phase


class Started(e.Value):
    """A speaker has begun a draft. If it comes again before their turn does, the draft is being redone."""

    type: Literal["started"] = "started"
    speaker: str


class Convened(e.Value):
    """Framing has picked the panel, or its seats have changed."""

    type: Literal["convened"] = "convened"
    panel: Panel
    why: str = ""


Update = (
    Convened
    | e.Noted
    | Started
    | Delta
    | e.Turn
    | e.Passed
    | e.ToolEnded
    | e.Waiting
    | e.Reading
    | e.Sources
    | e.Tabulated
    | e.Closing
    | e.Ended
)


class Feed:
    """The library's display. The run waits for its reader, so what the reader does about an update comes first."""

    def __init__(self, snapshot: Snapshot, *, watched: bool) -> None:
        self._paused, self._trouble = bool(snapshot.live and snapshot.live.paused), ""
        self.updates: asyncio.Queue[Update | None] = asyncio.Queue()
        self.on_delta: Callable[[Delta], None] | None = self.updates.put_nowait if watched else None
        self._repeat_waits(snapshot)

    async def due(self, snapshot: Snapshot, event: e.Turn | e.Closing) -> float:
        await self.updates.join()
        return 0

    def _repeat_waits(self, snapshot: Snapshot) -> None:
        for waiting in snapshot.waits:
            self.updates.put_nowait(waiting)

    async def show(self, events: Sequence[e.Event], snapshot: Snapshot) -> None:
        if (run := snapshot.run) is None:
            return  # Only what was said before the first question.
        # All at once, so that a speaker's start comes before the first piece of their draft.
        for event in events:
            if isinstance(event, e.CallStarted) and e.CALL_KINDS[event.purpose].streams:
                self.updates.put_nowait(Started(speaker=event.speaker))
            elif isinstance(event, e.Framed | e.Cast | e.Seated):
                is_news = event.setup.panel != run.opened.setup.panel or run.opened.setup.awaits_a_panel
                if is_news and run.phase is not Phase.CASTING and not run.setup.is_follow_up:
                    self.updates.put_nowait(Convened(panel=event.setup.panel, why=run.setup.why))
            elif isinstance(event, Update) and not (isinstance(event, e.Tabulated) and not event.is_news):
                self.updates.put_nowait(event)
        told, self._trouble = self._trouble, run.trouble
        if self._trouble not in ("", told):
            self.updates.put_nowait(e.Noted(note=self._trouble))
        was_paused, self._paused = self._paused, run.paused
        if was_paused and not self._paused:
            self._repeat_waits(snapshot)  # The pause came between a question and its answer.
        if any(isinstance(event, Update) for event in events):
            await self.updates.join()
