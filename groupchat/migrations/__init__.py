"""Reading logs that earlier releases wrote. To add a format, raise `events.FORMAT` and give `_STEPS` a row.

A log can hold records of several formats. Each record becomes exactly one event, because calls, waits and Slack's posts
are known by their place in the log.

A step spells out the rules of the release that wrote the record, and shares no code with the plans: when today's rules
change, old logs must go on meaning what they meant.
"""

from collections.abc import Iterable

from pydantic_core import from_json

from groupchat import events as e
from groupchat.migrations.format_1 import from_format_1
from groupchat.migrations.format_7 import from_format_7
from groupchat.state import State, fold

_STEPS = {1: from_format_1, 7: from_format_7}
"""From each released format to the next. A step changes the record, and gets the log and the state before it."""


def upgrade(records: Iterable[str | bytes]) -> list[e.Event]:
    """Reads a whole log, in the current format. Raises `UnreadableRecord` for what no release up to this one wrote."""
    log: list[e.Event] = []
    state = State()
    for written in records:
        try:
            record = from_json(written)
            if record["v"] < e.FORMAT:
                state = fold(log[state.length :], state)
                for step in (step for version, step in _STEPS.items() if record["v"] <= version):
                    step(record, state, log)
                record["v"] = e.FORMAT
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise e.UnreadableRecord.because(str(error)) from None
        log.append(e.parse_event(record))
    return log
