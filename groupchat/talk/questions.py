"""Putting agents' questions to people. Those of one round go out together, as one wait."""

from groupchat.panel import Panel
from groupchat.state import Run, State
from groupchat.state.steps import Steps
from groupchat.talk import words
from groupchat.talk.waits import wait_for

_PATIENCE = 600
"""Seconds, on a panel that sets no `wait_timeout`. It can go on without an answer, so a day would be too long."""


def put(state: State, run: Run) -> Steps:
    """Not while a reply is unheard, since that may hold the answer."""
    if not run.questions.open or run.audience.unheard:
        return ()
    seconds = run.panel.wait_timeout
    if seconds == Panel.model_fields["wait_timeout"].default:
        seconds = _PATIENCE
    prompt = words.questions(run.questions.open, seconds)
    return wait_for(state, run, "question", ("continue",), prompt=prompt, seconds=seconds)


def after_a_round(state: State, run: Run) -> Steps:
    """In a graph there are no rounds: each turn builds on the one before."""
    round_is_over = len(run.moves_after_openings) % len(run.panel.agents) == 0
    if round_is_over or run.panel.edges or run.audience.wait_of("question"):
        return put(state, run)
    return ()
