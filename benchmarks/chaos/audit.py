"""The money: each call's charge against the model's own record, and the day's ledger against the logs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from benchmarks.chaos.evidence import Call, Evidence, Outcome
from benchmarks.chaos.violations import Findings, Kind, Violation
from groupchat import events as e
from groupchat.models import Fault, Price, Usage

PRICE = Price(input=0.3, output=1.1)
_ROUNDING = 1e-9
"""Less than a token, or what one costs in dollars, and more than floats lose."""


def charges(case: Evidence) -> Findings:
    started = {event.call: event for event in case.stored.log if isinstance(event, e.CallStarted)}
    settled = Counter(ended.call for ended in _endings(case))
    for call in started.keys() | settled.keys():
        if settled[call] != 1 or call not in started:
            yield Kind.UNSETTLED, f"call {call} was started {int(call in started)} and settled {settled[call]} times"
    for ended in _endings(case):
        if not _same(ended.usd or 0, PRICE.of(_usage(ended))):
            yield Kind.MISCHARGED, f"call {ended.call} cost ${ended.usd} for {_usage(ended)}"
        if ended.text is not None:
            reported = [call.usage for call in case.calls if _answers(call, ended)]
            if reported != [_usage(ended)]:
                yield Kind.MISCHARGED, f"call {ended.call} was charged {_usage(ended)} and reported {reported}"
    yield from _cut_off_charges(case, started)


def _cut_off_charges(case: Evidence, started: Mapping[int, e.CallStarted]) -> Findings:
    """A call with no answer in the log costs at most its estimated prompt and what the model can have written."""
    cut_off, served = _cut_off(case), _served_in_vain(case)
    for ended in cut_off:
        is_as_reported = any(call.usage == _usage(ended) for call in served)
        if ended.call in started and ended.input_tokens > started[ended.call].estimate and not is_as_reported:
            yield Kind.MISCHARGED, f"call {ended.call} was cut off and charged {ended.input_tokens} tokens of prompt"
    charged, written = sum(ended.output_tokens for ended in cut_off), sum(call.usage.output_tokens for call in served)
    # The bot's count of what it had received errs high, and is rounded up.
    if charged > 1.5 * written + len(cut_off):
        yield Kind.MISCHARGED, f"calls that were cut off were charged {charged} tokens of output, of {written} written"
    # A call that was dropped, orphaned or timed out cannot know whether it was refused. Any other that failed does.
    failed = [ended.call for ended in cut_off if ended.fault not in (None, Fault.TIMEOUT)]
    if len(failed) > (broken := sum(call.outcome is Outcome.BROKEN for call in served)):
        yield Kind.MISCHARGED, f"calls {failed} failed and were charged, and only {broken} were not refused"


def ledger(spent: Iterable[Mapping[str, str]], cases: Iterable[Evidence]) -> list[Violation]:
    """`spent` has the hash of each day."""
    booked: dict[str, float] = defaultdict(float)
    found = []
    for name, value in (pair for day in spent for pair in day.items()):
        if name.startswith("held:"):
            found.append(f"{name} is still reserved, at {value}")
        elif name.startswith(("tokens:", "usd:")):
            booked[name] += float(value)
    used: dict[str, float] = defaultdict(float)
    for account, ended in (pair for case in cases for pair in _accounts(case)):
        used[f"tokens:{account}"] += _usage(ended).tokens
        used[f"usd:{account}"] += ended.usd or 0
    for name in sorted(booked.keys() | used.keys()):
        if not _same(booked[name], used[name]):
            found.append(f"{name} is {booked[name]:.9g}, and the logs come to {used[name]:.9g}")
    return [Violation(Kind.LEDGER, "Redis", detail) for detail in found]


def tally(case: Evidence) -> Counter[str]:
    cut_off, served = _cut_off(case), _served_in_vain(case)
    answered = (ended for ended in _endings(case) if ended.text is not None)
    return Counter(
        {
            "tokens charged for answers": sum(_usage(ended).tokens for ended in answered),
            "tokens charged for calls cut off or orphaned": sum(_usage(ended).tokens for ended in cut_off),
            "tokens that the model would have charged for those": sum(call.usage.tokens for call in served),
            "calls cut off or orphaned, and charged": len(cut_off),
            "calls charged beyond those that the model served": max(0, len(cut_off) - len(served)),
        }
    )


def _accounts(case: Evidence) -> Iterator[tuple[str, e.CallEnded]]:
    """A call is charged to whoever opened the run that started it, to its channel and to the workspace."""
    opener, payers = "", {}
    for event in case.stored.log:
        match event:
            case e.Opened(by=person) if person:
                opener = person.id
            case e.CallStarted():
                payers[event.call] = opener
            case e.CallEnded():
                channel = case.thread.partition(":")[0]
                for account in (f"person:{payers.get(event.call)}", f"channel:{channel}", "workspace"):
                    yield account, event


def _endings(case: Evidence) -> list[e.CallEnded]:
    return [event for event in case.stored.log if isinstance(event, e.CallEnded)]


def _cut_off(case: Evidence) -> list[e.CallEnded]:
    return [ended for ended in _endings(case) if ended.text is None and _usage(ended).tokens]


def _served_in_vain(case: Evidence) -> list[Call]:
    """The requests that the model took on, and whose answers the log lacks."""
    endings, served = _endings(case), (call for call in case.calls if call.outcome is not Outcome.REFUSED)
    return [call for call in served if not any(_answers(call, ended) for ended in endings)]


def _answers(call: Call, ended: e.CallEnded) -> bool:
    return call.outcome is Outcome.ANSWERED and call.answer in (ended.text or "")


def _usage(ended: e.CallEnded) -> Usage:
    return Usage(ended.input_tokens, ended.output_tokens)


def _same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=0, abs_tol=_ROUNDING)
