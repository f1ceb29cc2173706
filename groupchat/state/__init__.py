"""A discussion's state, as a fold over its log."""

from groupchat.state.fold import Entry, Move, Run, Spent, State, apply, fold

__all__ = ["Entry", "Move", "Run", "Spent", "State", "apply", "fold"]
