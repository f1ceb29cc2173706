"""Reading logs that earlier releases wrote. To add a format, raise `events.FORMAT` and give `_STEPS` a row.

Stored records are never rewritten, so a log can hold several formats. Each record becomes exactly one event, because
calls, waits and Slack's posts are known by their place in the log.

A step spells out the rules of the release that wrote the record, and shares no code with `flow`: when today's rules
change, old logs must go on meaning what they meant.
"""

from collections.abc import Callable, Iterable

from groupchat import events as e
from groupchat.state import Run, State, apply
from groupchat.talk import words as talk_words


def upgrade(stored: Iterable[e.Event]) -> list[e.Event]:
    """A whole log, in the current format."""
    events, state = list(stored), State()
    if all(event.v == e.FORMAT for event in events):
        return events
    for place, event in enumerate(events):
        for version in range(event.v, e.FORMAT):
            event = _STEPS[version](event, state).model_copy(update={"v": version + 1})
        events[place] = event
        state = apply(state, event)
    return events


def _from_format_1(event: e.Event, state: State) -> e.Event:
    """Format 1 left it to the fold to decide what an input did, and to each host to word a wait."""
    if isinstance(event, e.Opened):
        return _with(event, origin=event.panel.name.removesuffix(", your cast"))
    if (run := state.live) is None:
        return event
    match event:
        case e.Said(kind="reply") if seat := run.audience.wait_of("seat"):
            return _with(event, seat=seat.speaker)
        case e.Said(kind="reply") | e.Edited(redo=True):
            return _with(event, redo=_redone_in_format_1(run))
        case e.Commanded():
            return _command_in_format_1(event, run)
        case e.Waiting():
            return talk_words.worded(event)
        case e.TalkEnded():
            return _with(event, final=run.ending.reopened is not None)
        case e.Reopened() if run.panel.drafts:
            return _with(event, turns=2)
    return event


def _redone_in_format_1(run: Run) -> bool:
    if run.ending.talk_ended and run.ending.reopened:
        return False
    if run.talk.openers and run.talk.moves:
        return False
    return not run.work.drafting or run.work.redos < 2


def _command_in_format_1(event: e.Commanded, run: Run) -> e.Event:
    same = {"at": event.at, "id": event.id, "sent": event.sent, "by": event.by}
    wait, chosen = run.audience.wait_of("feedback", "ending"), run.work.chosen
    match event.command:
        case "pause":
            return event
        case "continue" if wait and not run.audience.paused:
            return _with(e.Answered(wait=wait.id, choice="continue"), **same)
        case "wrap_up" if not run.ending.talk_ended:
            return _with(e.TalkEnded(reason=e.Reason.WRAPPED_UP, final=True), **same)
        case "next" if not (chosen and chosen.speaker == event.to):
            return _with(event, redo=_redone_in_format_1(run))
    return _with(event, command="continue", to=None)


_CUT_IN_FORMAT_2 = "\n\n_(cut off at the length limit)_"


def _from_format_2(event: e.Event, state: State) -> e.Event:
    """Format 2 had one mark, and kept it in the text alone."""
    match event:
        case e.CallEnded(text=str(text)) if text.endswith(_CUT_IN_FORMAT_2):
            return _with(event, text=text.removesuffix(_CUT_IN_FORMAT_2), marks=(e.Mark.LENGTH,))
        case e.Turn() if event.text.endswith(_CUT_IN_FORMAT_2):
            return _with(event, note=_CUT_IN_FORMAT_2, cut=True)
    return event


def _from_format_3(event: e.Event, state: State) -> e.Event:
    """Format 3 had a file's text as a quoted message. It stays one, and is a source if it is long."""
    return event


def _unchanged(event: e.Event, state: State) -> e.Event:
    """The next format only adds events, fields or panel keys."""
    return event


def _from_format_5(event: e.Event, state: State) -> e.Event:
    """Up to format 5, every ballot was cast without a persona."""
    if isinstance(event, e.Opened | e.Framed | e.Cast | e.Seated):
        return _with(event, panel=event.panel.model_copy(update={"voters": "judges"}))
    return event


def _with(event: e.Event, **fields: object) -> e.Event:
    return event.model_copy(update=fields)


_STEPS: dict[int, Callable[[e.Event, State], e.Event]] = {
    1: _from_format_1,
    2: _from_format_2,
    3: _from_format_3,
    4: _unchanged,
    5: _from_format_5,
    6: _unchanged,
}
"""From each format to the next. A step gets the state that the log had reached before its event."""
