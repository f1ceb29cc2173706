"""Putting agents' questions to people. Those of one round go out together, as one wait."""

from groupchat.state import Run, State
from groupchat.state.steps import Steps
from groupchat.talk import words
from groupchat.talk.waits import patience, wait_for


def put(state: State, run: Run) -> Steps:
    """Not while a reply is unheard, since that may hold the answer."""
    if not run.questions.open or run.audience.unheard:
        return ()
    prompt = words.questions(run.questions.open, patience(run.panel, "question"))
    return wait_for(state, run, "question", ("continue",), prompt=prompt)


def after_a_round(state: State, run: Run) -> Steps:
    """In a graph there are no rounds: each turn builds on the one before."""
    round_is_over = len(run.moves_after_openings) % len(run.panel.agents) == 0
    if round_is_over or run.panel.edges or run.audience.wait_of("question"):
        return put(state, run)
    return ()
