"""A discussion's state, as a fold over its log, and the steps that can be taken from it."""

from groupchat.state.calls import Counted, SideCall, ToolUse
from groupchat.state.fold import LONG_RESULT, Entry, State, apply, fold, is_long
from groupchat.state.poll import Poll
from groupchat.state.run import Move, Phase, Run
from groupchat.state.tally import Tally
