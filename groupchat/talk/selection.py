"""Who speaks next. Always the same pipeline: who is eligible, a person's choice, the rules, the method."""

import random
from collections.abc import Callable

from groupchat import events as e
from groupchat import names
from groupchat.events import Reason
from groupchat.panel import Edge
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Consult, Steps, answer_to, fail, record
from groupchat.talk import calls, conditions
from groupchat.talk.termination import end_now, end_talk
from groupchat.talk.waits import wait_for

Eligible = tuple[str, ...]


def choose(state: State, run: Run) -> Steps:
    panel = run.panel
    last = run.moves_after_openings[-1].speaker if run.moves_after_openings else None
    edges = [edge for edge in panel.edges if edge.source == last]
    if steps := conditions.consult(run, [edge.when for edge in edges]):
        return steps
    allowed = _allowed(run, last, edges)
    if not allowed:
        return end_talk(state, run, Reason.DEAD_END if run.speakers else Reason.CONVERGED)
    if asked := next((name for name in run.audience.asked if name in allowed), None):
        return _chosen(asked, "asked by a person")
    if panel.first and not last:
        return _chosen(panel.first, "first", _slot(run, (panel.first,)))
    eligible = _fresh(run, allowed)
    if not eligible:
        return end_talk(state, run, Reason.CONVERGED)
    rules = [rule for rule in panel.rules if rule.speaker in eligible]
    if steps := conditions.consult(run, [rule.when for rule in rules]):
        return steps
    if rule := next((rule for rule in rules if conditions.met(run, rule.when)), None):
        return _chosen(rule.speaker, "rule")
    if panel.chooser:
        return _by_function(state, run, eligible)
    if panel.selection == "auto" and not panel.graph and not (eligible := _not_done(run, eligible)):
        return end_talk(state, run, Reason.CONVERGED)
    if len(eligible) == 1 and panel.selection == "manual":
        eligible = tuple(name for name in allowed if name not in run.talk.passed)  # The choice is still people's.
    if len(eligible) == 1 and not panel.pattern:
        return _chosen(eligible[0], "only one eligible")
    return _METHODS[panel.selection](state, run, eligible)


def _allowed(run: Run, last: str | None, edges: list[Edge]) -> Eligible:
    """Returns who may follow `last`, by the panel's graph."""
    panel = run.panel
    allowed = tuple(name for name in panel.names if name in run.speakers or name in run.audience.asked)
    if panel.drafts and run.audience.unheard and not (last == allowed[0] and allowed[1] in run.audience.asked):
        return allowed[:1]  # The draft that would be checked is one that has not taken in the reply.
    if panel.edges and last:
        opened = {name for edge in edges if not edge.when or conditions.met(run, edge.when) for name in edge.to}
        allowed = tuple(name for name in allowed if name in opened)
    elif panel.edges:
        allowed = (panel.first or allowed[0],)
    if run.ending.reopened:
        # It was reopened to answer a person, and the closing must not wait for one again.
        return tuple(name for name in allowed if panel.agent(name).seat != "person")
    return allowed


def _fresh(run: Run, allowed: Eligible) -> Eligible:
    """Leaves out those who have passed, or would follow their own turn though another could have spoken."""
    barred = set(run.talk.passed)
    # A pass posts nothing, so it does not part two turns of one speaker, unless a person has come between.
    moves = (move for move in reversed(run.talk.moves) if move.text is not None or not run.audience.turns_without)
    has_company = len(allowed) > 1 or (run.talk.ruled_out and not run.audience.unheard)
    if not run.panel.allow_repeat and has_company and (last := next(moves, None)):
        barred.add(last.speaker)
    return tuple(name for name in allowed if name not in barred)


def _not_done(run: Run, eligible: Eligible) -> Eligible:
    """Leaves out those who have passed, unless a person has written or a panelist has named them since."""
    if run.talk.extra_turns or run.audience.unheard or run.ending.reopened:
        return eligible
    done: set[str] = set()
    for move in run.informed_moves:
        if move.text is None:
            done.add(move.speaker)
        elif done:
            done -= {move.speaker, *names.named(move.text, run.panel.names)}
    return tuple(name for name in eligible if name not in done)


def _chosen(speaker: str, why: str, slot: int | None = None) -> Steps:
    return record(e.Chosen(speaker=speaker, why=why, slot=slot))


def _silence(run: Run, name: str) -> float:
    """Counts the moves since `name` had the floor. Whoever has never had it comes before anyone who has."""
    since = (count for count, move in enumerate(reversed(run.talk.moves)) if move.speaker == name)
    return next(since, len(run.talk.moves) + 0.5)


def _auto(state: State, run: Run, eligible: Eligible) -> Steps:
    longest = max(eligible, key=lambda name: _silence(run, name))
    locked_out = _silence(run, longest) > len(run.panel.agents)
    last_text = run.talk.moves[-1].text if run.talk.moves else None
    if last_text and not locked_out:
        for name in reversed(names.addressed(last_text, run.panel.names)):
            if name in eligible and name != run.talk.moves[-1].speaker:
                return _chosen(name, "addressed by the last speaker")
    return _chosen(longest, "silent longest")


def _round_robin(state: State, run: Run, eligible: Eligible) -> Steps:
    seats = run.panel.names
    after = seats.index(run.talk.moves[-1].speaker) + 1 if run.talk.moves else 0
    return _chosen(next(name for name in seats[after:] + seats[:after] if name in eligible), "round robin")


def _slot(run: Run, eligible: Eligible) -> int | None:
    pattern = run.panel.pattern
    ahead = ((run.talk.pattern_slot + step) % len(pattern) for step in range(1, len(pattern) + 1))
    return next((slot for slot in ahead if pattern[slot] in eligible), None)


def _pattern(state: State, run: Run, eligible: Eligible) -> Steps:
    slot = _slot(run, eligible)
    if slot is not None:
        return _chosen(run.panel.pattern[slot], "pattern", slot)
    if run.panel.graph:
        return _auto(state, run, eligible)
    return end_talk(state, run, Reason.CONVERGED)


def _random(state: State, run: Run, eligible: Eligible) -> Steps:
    dice = random.Random(f"{run.opened.seed}/{len(run.talk.moves)}")
    odds = [run.panel.weights.get(name, 1) for name in eligible]
    return _chosen(dice.choices(eligible, odds)[0], "random")


def _weighted(state: State, run: Run, eligible: Eligible) -> Steps:
    """Picks whoever is furthest behind their share, which spreads each agent's turns evenly."""

    def progress(name: str) -> float:
        return (sum(move.speaker == name for move in run.talk.moves) + 0.5) / run.panel.weights.get(name, 1)

    return _chosen(min(eligible, key=progress), "weights")


def _manual(state: State, run: Run, eligible: Eligible) -> Steps:
    """A pick comes back as a person's choice, earlier in the pipeline, so only a time-out gets past this."""
    return wait_for(state, run, "pick", eligible) or end_now(run, Reason.TIMED_OUT)


def _moderator(state: State, run: Run, eligible: Eligible) -> Steps:
    may_end = run.talk.turns > 0 and not run.audience.unheard
    for attempt in (1, 2):
        key = run.key(f"pick:{attempt}")
        if (text := answer_to(run, key)) is None:
            task, schema = calls.pick(run.panel, eligible, may_end=may_end, again=attempt > 1)
            return (Ask(key, "pick", run.panel.moderator, task, schema),)
        pick = calls.Pick.read(text).speaker(run.panel.names)
        if pick in eligible:
            return _chosen(pick, "moderator")
        if pick == calls.OVER and may_end:
            return end_talk(state, run, Reason.MODERATOR)
    return _auto(state, run, eligible)


def _by_function(state: State, run: Run, eligible: Eligible) -> Steps:
    assert run.panel.chooser
    key = run.key("chooser")
    answer = run.work.answers.get(key)
    if not isinstance(answer, e.Consulted):
        return (Consult(key, run.panel.chooser, eligible),)
    if answer.error:
        return fail(answer.error)
    if answer.value is None:
        return end_talk(state, run, Reason.CHOOSER)
    name = names.find(str(answer.value), run.panel.names)
    if name in eligible:
        return _chosen(name, "function")
    if name in run.talk.passed:
        return end_talk(state, run, Reason.CONVERGED)
    return fail(f"The selection function chose {answer.value!r}, but only {', '.join(eligible)} may speak now.")


_METHODS: dict[str, Callable[[State, Run, Eligible], Steps]] = {
    "auto": _auto,
    "round_robin": _round_robin,
    "maker_checker": _round_robin,
    "pattern": _pattern,
    "random": _random,
    "weighted": _weighted,
    "manual": _manual,
    "moderator": _moderator,
}
