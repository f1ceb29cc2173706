"""What a host supplies to the engine, and a read-only view of a discussion. It may change between releases.

A host keeps a log and an inbox. It asks a `Snapshot` what each act means, logs the events that come back, and has the
engine's `Runner` carry out the rest. See docs/architecture.md.
"""

from groupchat import acts
from groupchat.budget.reserving import NotYet, OverBudget, Shortfall, at_most
from groupchat.erasure import after_edits
from groupchat.host.snapshot import RunSnapshot, Snapshot
from groupchat.host.supplied import Display, Journal, Overtaken
from groupchat.migrations import upgrade
from groupchat.migrations.format_7 import sections_in
from groupchat.poll.plan import reminder_time
from groupchat.state import Phase, Poll, Tally
from groupchat.state.poll import fields_of
from groupchat.steering.commands import (
    COMMANDS,
    command_help,
    command_in,
    is_a_stop,
    is_stop,
    read_command,
    tries_to_steer,
)
from groupchat.steering.words import write_it_there

__all__ = [
    "COMMANDS",
    "Display",
    "Journal",
    "NotYet",
    "OverBudget",
    "Overtaken",
    "Phase",
    "Poll",
    "RunSnapshot",
    "Shortfall",
    "Snapshot",
    "Tally",
    "acts",
    "after_edits",
    "at_most",
    "command_help",
    "command_in",
    "fields_of",
    "is_a_stop",
    "is_stop",
    "read_command",
    "reminder_time",
    "sections_in",
    "tries_to_steer",
    "upgrade",
    "write_it_there",
]
