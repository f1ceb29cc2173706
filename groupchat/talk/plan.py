"""What happens next while the panel has the floor: the blind openings, and then the talk."""

from dataclasses import replace

from groupchat import events as e
from groupchat.events import Reason
from groupchat.state import Run, State
from groupchat.state.steps import Record, Step, Steps
from groupchat.talk import selection, termination, turns
from groupchat.talk.waits import questions_after_a_round, wait_for

_FOR_EARLIER_SEATS = 0.5
"""Seconds that an opening waits for those before it, so that openings that come together keep the panel's order."""


def opening(state: State, run: Run) -> Steps:
    """Has all blind openings written at once, and releases each when it is done. No prompt has another opening."""
    release: Record | None = None
    unfinished: list[Step] = []
    for name in run.talk.openers:
        steps = turns.take(state, run, run.panel.agent(name))
        first = steps[0]
        if not isinstance(first, Record):
            unfinished += steps
        elif not isinstance(first.events[0], e.Turn | e.Passed):
            unfinished.insert(0, first)
        elif release is None and unfinished:
            release = replace(first, not_before=run.clock + _FOR_EARLIER_SEATS)
        elif release is None:
            release = first
    return (*unfinished, release) if release else tuple(unfinished)


def talk(state: State, run: Run) -> Steps:
    if run.setup.kind == "update" and not run.ending.reopened:
        return termination.end_now(run, Reason.UPDATED)
    if run.work.chosen:
        return turns.take(state, run, run.panel.agent(run.work.chosen.speaker))
    return (
        questions_after_a_round(state, run)
        or _check_in(state, run)
        or termination.concluded(state, run)
        or termination.capped(state, run)
        or selection.choose(state, run)
    )


def _check_in(state: State, run: Run) -> Steps:
    panel, unattended = run.panel, run.audience.turns_without
    if not unattended:
        return ()
    speaker = next(move.speaker for move in reversed(run.talk.moves) if move.text is not None)
    always = (panel.agent(speaker).human_input or panel.human_input) == "always"
    overdue = (
        panel.check_in_after
        and panel.check_in_after <= unattended
        and run.talk.turns < panel.max_turns + run.talk.extra_turns
    )
    if not always and not overdue:
        return ()
    waiting = wait_for(state, run, "feedback", ("continue",), speaker=speaker)
    return waiting or termination.end_now(run, Reason.TIMED_OUT)
