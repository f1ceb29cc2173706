"""What a program sees of a run while it goes on."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Literal

from groupchat import events as e
from groupchat.engine.calls import Delta
from groupchat.panel import Panel
from groupchat.retries import trying_again
from groupchat.state import Phase, State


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
    | e.Closing
    | e.Ended
)


def _is_paused(state: State) -> bool:
    return state.live is not None and state.live.audience.paused


class Feed:
    """The run keeps step with its reader, so that what the reader does about an update comes before the next."""

    def __init__(self, state: State, *, watched: bool) -> None:
        self._paused, self._trouble = _is_paused(state), ""
        self.updates: asyncio.Queue[Update | None] = asyncio.Queue()
        self.on_delta: Callable[[Delta], None] | None = self.updates.put_nowait if watched else None
        self._repeat_waits(state)

    async def due(self, state: State, event: e.Turn | e.Closing) -> float:
        await self.updates.join()
        return 0

    def _repeat_waits(self, state: State) -> None:
        if state.live:
            for waiting in state.live.audience.waits.values():
                self.updates.put_nowait(waiting)

    async def show(self, events: Sequence[e.Event], state: State) -> None:
        # All at once, so that a speaker's start comes before the first piece of their draft.
        for event in events:
            if isinstance(event, e.CallStarted) and event.purpose in ("turn", "closing"):
                self.updates.put_nowait(Started(speaker=event.speaker))
            elif isinstance(event, e.Framed | e.Cast | e.Seated) and (run := state.run):
                if run.phase is not Phase.CASTING and not run.opened.follow_up:
                    self.updates.put_nowait(Convened(panel=event.panel, why=run.opened.why))
            elif isinstance(event, Update):
                self.updates.put_nowait(event)
        told, self._trouble = self._trouble, trying_again(state.run) if state.run else ""
        if self._trouble not in ("", told):
            self.updates.put_nowait(e.Noted(note=self._trouble))
        was_paused, self._paused = self._paused, _is_paused(state)
        if was_paused and not self._paused:
            self._repeat_waits(state)  # The pause came between a question and its answer.
        if any(isinstance(event, Update) for event in events):
            await self.updates.join()
