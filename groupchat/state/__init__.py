"""A discussion's state, as a fold over its log, and the steps that can be taken from it."""

from groupchat.state.entries import Entry
from groupchat.state.fold import State, apply, fold
from groupchat.state.poll import Poll
from groupchat.state.run import Move, Phase, Run

__all__ = ["Entry", "Move", "Phase", "Poll", "Run", "State", "apply", "fold"]
