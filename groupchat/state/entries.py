"""The transcript: what has been said, in all of a discussion's runs."""

from dataclasses import dataclass, field
from typing import Literal

from groupchat import events as e
from groupchat.models import estimate_tokens
from groupchat.state.run import Run
from groupchat.tools.results import cut_middle

LONG_MESSAGE = 1000
"""A message of more tokens is material rather than talk."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One thing that was said, as everyone can see it."""

    kind: Literal["person", "agent", "quoted", "closing", "tool"]
    speaker: str
    text: str
    id: str = ""
    seat: str | None = None
    """The seat that a person spoke from."""
    by: e.Person | None = field(default=None, repr=False, compare=False)
    """The person who said it."""
    tool: e.ToolEnded | None = field(default=None, repr=False, compare=False)
    """The call that it reports, with its outcome and result: an agent's tool call, or an executor's run."""
    tokens: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "tokens", estimate_tokens(self.text))


def entries_after(entries: tuple[Entry, ...], event: e.Event, run: Run | None) -> tuple[Entry, ...]:
    match event:
        case e.Opened(source="", resumes=False) if event.text:
            entry = Entry("person", e.author(event), event.text, event.id, by=event.by)
        case e.Said(kind="quoted") if event.text:
            entry = Entry("quoted", e.author(event), event.text, event.id)
        case e.Said() if event.text:
            entry = Entry("person", e.author(event), event.text, event.id, event.seat, event.by)
        case e.Turn():
            entry = Entry("agent", event.speaker, event.text, tool=_executed(event, run))
        case e.Closing() if run:
            entry = Entry("closing", event.speaker, event.text, f"closing:{run.number}")
        case e.ToolEnded() if run and run.panel.agent(event.speaker).seat == "model":
            report = f"{event.call.name}({cut_middle(event.call.arguments, 1000)}) → {event.outcome}\n{event.text}"
            entry = Entry("tool", event.speaker, report, f"tool:{event.use}", tool=event)
        case e.Ended(withheld=True):
            last = max(index for index, entry in enumerate(entries) if entry.kind in ("agent", "closing"))
            return entries[:last] + entries[last + 1 :]
        case _:
            return entries
    return (*entries, entry)


def is_long(entry: Entry, run: Run) -> bool:
    """The topic has a place of its own in a prompt."""
    return entry.tokens > LONG_MESSAGE and entry.kind in ("person", "quoted") and entry.text != run.opened.text


def _executed(turn: e.Turn, run: Run | None) -> e.ToolEnded | None:
    if run is None or run.panel.agent(turn.speaker).seat != "executor":
        return None
    return next((use.ended for use in run.work.tool_uses if use.speaker == turn.speaker), None)
