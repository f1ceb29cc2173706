"""From format 1 to format 7. Format 1 left it to the fold to decide what an input did, and to a host to word a wait."""

from collections.abc import Sequence
from typing import Any

from groupchat import events as e
from groupchat.state import Run, State
from groupchat.talk.words import worded

_CUT = "\n\n_(cut off at the length limit)_"
"""The one mark that a model's answer could have. It was kept in the text."""


def from_format_1(record: dict[str, Any], state: State, log: Sequence[e.Event]) -> None:
    if "panel" in record:
        record["panel"]["voters"] = "judges"  # Every ballot was cast without a persona.
    match record:
        case {"type": "opened"}:
            record["origin"] = record["panel"]["name"].removesuffix(", your cast")
        case {"type": "call_ended", "text": str(text)} if text.endswith(_CUT):
            record.update(text=text.removesuffix(_CUT), marks=[e.Mark.LENGTH])
        case {"type": "turn", "text": str(text)} if text.endswith(_CUT):
            record.update(note=_CUT, cut=True)
    if state.live:
        _decide(record, state.live)


def _decide(record: dict[str, Any], run: Run) -> None:
    match record:
        case {"type": "said", "kind": "reply"} if seat := run.audience.wait_of("seat"):
            record["seat"] = seat.speaker
        case {"type": "said", "kind": "reply"} | {"type": "edited", "redo": True}:
            record["redo"] = _was_redone(run)
        case {"type": "commanded"}:
            record.update(_effect_of(record["command"], record.get("to"), run))
        case {"type": "waiting"}:
            record.update(worded(e.Waiting.model_validate(record)))
        case {"type": "talk_ended"}:
            record["final"] = run.ending.reopened is not None
        case {"type": "reopened"} if run.panel.drafts:
            record["turns"] = 2


def _was_redone(run: Run) -> bool:
    if run.ending.talk_ended and run.ending.reopened:
        return False
    if run.talk.openers and run.talk.moves:
        return False
    return not run.work.drafting or run.work.redos < 2


def _effect_of(command: str, to: str | None, run: Run) -> dict[str, Any]:
    wait, chosen = run.audience.wait_of("feedback", "ending"), run.work.chosen
    match command:
        case "pause":
            return {}
        case "continue" if wait and not run.audience.paused:
            return {"type": "answered", "wait": wait.id, "choice": "continue"}
        case "wrap_up" if not run.ending.talk_ended:
            return {"type": "talk_ended", "reason": e.Reason.WRAPPED_UP, "final": True}
        case "next" if not (chosen and chosen.speaker == to):
            return {"redo": _was_redone(run)}
    return {"command": "continue", "to": None}
