"""The audit trail: one line of JSON for each thing that a person has the bot do. No line holds what anyone wrote."""

import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from groupchat import clock
from groupchat import events as e
from groupchat.host import RunSnapshot

log = logging.getLogger(__name__)

Action = Literal["start", "stop", "approval", "export", "forget", "decision", "panel", "setting"]
_ANSWERS = {"approve": "approved", "deny": "denied", None: "timed_out"}


def record(action: Action, user: str | None, **about: object) -> None:
    time = datetime.fromtimestamp(clock.now(), UTC).isoformat(timespec="milliseconds")
    log.info("%s", json.dumps({"time": time, "event": "audit", "action": action, "user": user, **about}))


def in_thread(action: Action, user: str | None, team: str, thread: tuple[str, str], **about: object) -> None:
    record(action, user, team=team, channel=thread[0], thread=":".join(thread), **about)


def of_events(events: Sequence[e.Event], run: RunSnapshot | None, team: str, thread: tuple[str, str]) -> None:
    """Records the starts, stops and approvals among the events. `run` is as it was before they were logged."""
    number = run.number if run else 0
    for event in events:
        user = event.by.id if isinstance(event, e.Input) and event.by else None
        match event:
            case e.Opened():
                panel = None if event.setup.awaits_a_panel else event.setup.origin
                in_thread("start", user, team, thread, run=number + 1, panel=panel)
            case e.Ended(reason=e.Reason.STOPPED):
                in_thread("stop", user, team, thread, run=number)
            case e.Answered() if run:
                for call in (wait.call for wait in run.waits if wait.id == event.wait and wait.call):
                    answer = "withdrawn" if event.by_replying else _ANSWERS[event.choice]
                    in_thread("approval", user, team, thread, run=number, tool=call.name, answer=answer)
