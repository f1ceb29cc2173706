"""Whether a call that failed is made again, and when.

An outage costs nothing to try through, so it is limited by time. Any other fault may have been billed, so it is limited
by count. A retry is a new call like any other: it passes the budget, and cannot follow a stop.
"""

import random
from collections.abc import Sequence
from dataclasses import replace

from groupchat import events as e
from groupchat.models import Fault
from groupchat.state import Run
from groupchat.state.steps import Ask, Steps, fail
from groupchat.wording import duration

OUTAGE_SECONDS = 300
"""How long an outage is waited out, from a call's first fault of that kind."""
_BILLED_TRIES = 3
_FIRST_DELAY = 0.5
_LONGEST_DELAY = 10

Faults = Sequence[e.CallEnded]
"""The failed tries of one call so far, oldest first. There is at least one."""
_TROUBLES = {
    Fault.BUSY: "the provider is busy",
    Fault.UNREACHABLE: "the provider cannot be reached",
    Fault.TIMEOUT: "the model did not answer in time",
    Fault.BROKEN: "the model's answer was unusable",
    Fault.TOO_LONG: "the prompt was too long for the model",
}


def final_failure(faults: Faults) -> str | None:
    """What to tell people, if there is to be no further try."""
    last = faults[-1]
    assert last.fault
    if last.fault is Fault.REJECTED:
        # If it is a higher cap that was rejected, the cause is the reasoning that needed it.
        return next((one.message for one in reversed(faults) if one.used_up), last.message)
    if not (last.fault.transient or last.fault is Fault.TOO_LONG):
        return last.message
    if not last.outage and len(_like_the_last(faults)) >= _BILLED_TRIES:
        return last.message
    waited = last.at - _waiting_since(faults)
    tried = f"{last.message} I tried for {duration(waited)}."
    if waited >= OUTAGE_SECONDS:
        return tried
    if waited + last.retry_after > OUTAGE_SECONDS:
        too_long = f"It asks for a wait of {duration(last.retry_after)}, and I wait {duration(OUTAGE_SECONDS)} in all."
        if waited >= 1:
            return f"{tried} {too_long}"
        return f"{last.message} {too_long}"
    return None


def next_try(faults: Faults, seed: int) -> float:
    """The time to try again. The jitter keeps discussions that failed together from coming back together."""
    last = faults[-1]
    delay = min(_LONGEST_DELAY, _FIRST_DELAY * 2.0 ** (len(_like_the_last(faults)) - 1))
    jitter = random.Random(f"{seed}/{last.call}").uniform(0.5, 1)
    return min(last.at + last.retry_after + delay * jitter, _waiting_since(faults) + OUTAGE_SECONDS)


def _like_the_last(faults: Faults) -> Faults:
    return [one for one in faults if one.outage == faults[-1].outage]


def _waiting_since(faults: Faults) -> float:
    if faults[-1].outage:
        return _like_the_last(faults)[0].at
    return faults[-1].at


def with_retries(run: Run, steps: Steps) -> Steps:
    """`steps`, with the calls that have failed put off until their next try. If one has none, the run fails.

    They go again together, so that each gets its share of the budget as it did at first.
    """
    failed = {step.key for step in steps if isinstance(step, Ask)} & run.work.faults.keys()
    if not failed:
        return steps
    for key in sorted(failed):
        if (message := final_failure(run.work.faults[key])) is not None:
            return fail(message)
    when = max(next_try(run.work.faults[key], run.opened.seed) for key in failed)
    return tuple(replace(one, not_before=when) if isinstance(one, Ask) and one.key in failed else one for one in steps)


def trying_again(run: Run) -> str:
    """What to tell people while an outage is waited out, or a call is being made again. Otherwise empty."""
    if run.ended or run.audience.paused:
        return ""
    in_flight = {call.key for call in run.calls.unsettled.values()}
    for key, faults in run.work.faults.items():
        if (faults[-1].outage or key in in_flight) and final_failure(faults) is None:
            return _why_again(faults[-1])
    return ""


def outage_seconds(run: Run) -> float:
    """How long the outage that is being waited out has lasted, with the wait that the provider last asked for."""
    if not trying_again(run):
        return 0
    outages = (faults for faults in run.work.faults.values() if faults[-1].outage)
    return max((faults[-1].at - _waiting_since(faults) + faults[-1].retry_after for faults in outages), default=0)


def _why_again(failed: e.CallEnded) -> str:
    assert failed.fault
    if failed.used_up:
        return "Trying again: the model needs more room to reason…"
    if failed.retry_after >= 10:
        return f"Trying again: the provider asked for a wait of {duration(failed.retry_after)}…"
    return f"Trying again: {_TROUBLES[failed.fault]}…"
