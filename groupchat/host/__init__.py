"""What a host supplies to the engine, and what it may read of a discussion."""

from groupchat import acts
from groupchat.budget.allowance import NotYet, Shortfall, at_most
from groupchat.budget.reserving import OverBudget
from groupchat.engine.runner import Overtaken
from groupchat.erasure import without_roles
from groupchat.migrations import upgrade
from groupchat.retries import trying_again
from groupchat.state import Phase, Poll, Run, State, apply, fold
from groupchat.state.entries import closing_id
from groupchat.steering.commands import (
    COMMANDS,
    command_help,
    command_in,
    is_a_stop,
    is_stop,
    read_command,
    tries_to_steer,
)
from groupchat.steering.inputs import interpret
from groupchat.verdict import verdict_card

__all__ = [
    "COMMANDS",
    "NotYet",
    "OverBudget",
    "Overtaken",
    "Phase",
    "Poll",
    "Run",
    "Shortfall",
    "State",
    "acts",
    "apply",
    "at_most",
    "closing_id",
    "command_help",
    "command_in",
    "fold",
    "interpret",
    "is_a_stop",
    "is_stop",
    "read_command",
    "tries_to_steer",
    "trying_again",
    "upgrade",
    "verdict_card",
    "without_roles",
]
