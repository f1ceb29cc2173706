"""The life of one tool call: proposed, vetted, perhaps approved, started, ended."""

from dataclasses import dataclass, replace

from groupchat import events as e
from groupchat.models import ToolCall
from groupchat.tools import Outcome


@dataclass(frozen=True, slots=True)
class ToolUse:
    id: str
    speaker: str
    call: ToolCall
    answer: e.CallEnded | None
    """The model's answer that asked for it. None for an executor's run."""
    vetted: e.ToolVetted | None = None
    approval: e.Answered | None = None
    started: bool = False
    ended: e.ToolEnded | None = None

    @property
    def key(self) -> str:
        return f"tool:{self.id}"

    @property
    def running(self) -> bool:
        return self.started and self.ended is None

    def after_answer(self, wait: e.Waiting, answer: e.Answered) -> "ToolUse":
        return replace(self, approval=answer) if wait.key == self.key else self

    def end(self, outcome: Outcome, text: str) -> e.ToolEnded:
        return e.ToolEnded(use=self.id, speaker=self.speaker, call=self.call, outcome=outcome, text=text)


def advance(uses: tuple[ToolUse, ...], event: e.ToolVetted | e.ToolStarted | e.ToolEnded) -> tuple[ToolUse, ...]:
    def advanced(use: ToolUse) -> ToolUse:
        if isinstance(event, e.ToolVetted):
            return replace(use, vetted=event)
        if isinstance(event, e.ToolStarted):
            return replace(use, started=True)
        return replace(use, ended=event)

    return tuple(advanced(use) if use.id == event.use else use for use in uses)
