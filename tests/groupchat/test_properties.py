"""What holds for any panel, and any order of replies, commands, answers, time-outs and failures."""

from itertools import accumulate, pairwise
from typing import get_args

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from groupchat import events as e
from groupchat.acts import Chose, InputContext, Notice, Opening, Typed
from groupchat.catalog import PanelSet
from groupchat.engine.plan import next_steps
from groupchat.state import Phase, State, apply, fold
from groupchat.state.steps import Wait
from groupchat.steering.inputs import interpret
from tests.groupchat.simulation import DANA, Simulation
from tests.groupchat.table import agent, panel

SIDE_CALLS = ("summary", "steering")
NAMES = ("Ann", "Bob", "Cy", "Di")
seeded = settings(
    max_examples=100, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
one_of = st.sampled_from
conditions = one_of(
    [None, None, "consensus", {"phrase": "DONE"}, {"says": "bug"}, {"all": [{"turns": 3}, {"speaker": "Ann"}]}]
)


@st.composite
def panels(draw):
    method = draw(
        one_of(["auto", "round_robin", "random", "pattern", "weighted", "moderator", "manual", "maker_checker"])
    )
    drafts = method == "maker_checker"
    names = NAMES[: 2 if drafts else draw(one_of([3, 2, 4, 1]))]
    name = one_of(names)
    seats = [{}, {}, {"model": "dear"}, {"model": "unpriced"}, {"human_input": "always"}, {"checks": True}]
    seats.append({"tools": ["look", "pay"]})
    cast = [agent(one, **draw(one_of(seats + [{"seat": "person"}] * (one != "Ann")))) for one in names]
    keys = {
        "selection": method,
        "max_turns": draw(one_of([6, 1, 2, 3, 9])),
        "allow_repeat": draw(st.booleans()),
        "budget": draw(one_of([None, None, {"tokens": 1500}, {"tokens": 6000}, {"usd": 0.01}, {"usd": 0.08}])),
        "stop_when": draw(conditions),
        "time_limit": draw(one_of([None, None, 120])),
        "human_input": draw(one_of(["never", "never", "terminate", "always"])),
        "max_questions": draw(one_of([0, 1, 2])),
        "check_in_after": draw(one_of([None, None, 2])),
        "rules": [{"when": when, "speaker": draw(name)} for when in [draw(conditions)] if when],
        "pattern": draw(st.lists(name, min_size=1, max_size=4)) if method == "pattern" else None,
        "weights": {draw(name): 3} if method == "weighted" else None,
    }
    if not drafts:
        keys |= {
            "opening": draw(one_of(["none", "blind"])),
            "closing": draw(one_of(["summary", "verdict", "none", "findings", "verdict"])),
            "table": draw(one_of([True, False])),
        }
        if draw(st.booleans()):
            links = [*pairwise(names), *draw(st.lists(st.tuples(name, name), max_size=4))]
            keys["graph"] = [{"from": a, "to": b, "when": draw(st.none() | conditions)} for a, b in links]
    return panel(*cast, **keys)


@st.composite
def simulations(draw):
    chosen = draw(panels())
    inputs = [
        *[Chose(wait=0, choice="any")] * 4,
        *(Typed(f"{to}, mind the bug.") for to in ("Please", "All", *chosen.names)),
        Typed("log " * 3000),
        Typed("Aside: lunch?"),
        300,
        40_000,
        *map(Typed, ("pause", "continue", "continue", "wrap up", f"next {chosen.names[-1]}", "stop")),
        *map(Typed, ("hold on", "one more turn", "summarize so far", "get a lawyer in here")),
    ]
    timed = draw(st.lists(st.tuples(st.integers(0, 9), one_of(inputs)), min_size=draw(one_of([6, 0])), max_size=14))
    seed = draw(st.integers(0, 999))
    framing = {
        "frames": draw(one_of(["", "chosen", "question", "follow_up"])),
        "offers": (e.Offer(name="any", about=""),),
    }
    framing["kind"] = "follow_up" if framing["frames"] == "follow_up" else "discussion"
    opened = e.Opened(text="When do we launch: May or June?", setup=e.Setup(panel=chosen, **framing), seed=seed, at=1e9)
    return Simulation([opened], timed, seed, failures=draw(one_of([0, 0, 0.1, 0.5])))


def history(log):
    """Each event after the first, with the run as it stood before it."""
    return [(state.run, event) for state, event in zip(accumulate(log, apply, initial=State()), log, strict=False)][1:]


def assert_it_ended_within_its_caps(simulation):
    run, log = simulation.state.run, simulation.log
    reopenings = sum(isinstance(event, e.Reopened) for event in log)
    reopened_for = sum(event.turns for event in log if isinstance(event, e.Reopened))
    asked_for = sum(event.turns for event in log if isinstance(event, e.Extended))
    assert run.ended
    assert reopenings <= 1
    assert sum(isinstance(event, e.Closing) for event in log) <= 1 + bool(reopenings or asked_for)
    assert run.talk.turns <= run.panel.max_turns + asked_for + reopened_for
    assert reopened_for <= len(run.panel.agents)
    assert run.questions.waits <= run.panel.max_questions
    for before, _ in [*history(log), (run, None)]:
        assert before.spent.tokens <= run.panel.budget.tokens
        assert before.spent.usd <= run.panel.budget.usd + 1e-9
    assert sum(usage.tokens for usage, _ in simulation.billed) <= run.spent.tokens
    assert sum(price.of(usage) for usage, price in simulation.billed if price) <= run.spent.usd + 1e-9


@seeded
@given(simulations())
def test_every_run_ends_within_its_caps_and_starts_nothing_after_a_stop(simulation):
    assert_it_ended_within_its_caps(simulation.play())
    assert simulation.state.run.calls.unsettled == {}
    if simulation.stop_stored_at is not None:
        assert all(
            isinstance(event, e.Input | e.CallEnded | e.ToolEnded | e.Extracted)
            for event in simulation.log[simulation.stop_stored_at :]
        )
        assert all(event.by for event in simulation.log[simulation.stop_stored_at :] if isinstance(event, e.TalkEnded))


@pytest.mark.slow
@seeded
@given(simulations())
def test_a_tool_starts_once_and_only_with_the_approval_that_it_needs(simulation):
    for run, event in history(simulation.play().log):
        if isinstance(event, e.ToolStarted):
            [use] = (use for use in run.work.tool_uses if use.id == event.use)
            assert not use.started and (use.call.name == "look" or use.approval.choice == "approve")


@pytest.mark.slow
@seeded
@given(simulations())
def test_the_floor_follows_the_graph_and_people_are_heard(simulation):
    for run, event in history(simulation.play().log):
        redraft = run.panel.drafts and run.audience.unheard
        if isinstance(event, e.Chosen) and redraft:
            assert event.speaker == "Ann" or event.speaker in run.audience.asked
        elif isinstance(event, e.Chosen) and run.panel.edges:
            edges = [
                edge
                for edge in run.panel.edges
                if run.moves_after_openings and edge.source == run.moves_after_openings[-1].speaker
            ]
            assert event.speaker in (
                [name for edge in edges for name in edge.to] if run.moves_after_openings else ["Ann"]
            )
        if isinstance(event, e.Turn):
            assert event.speaker in (run.talk.openers or [run.work.chosen.speaker])
            assert not run.audience.missed or run.work.redos >= 2 or run.talk.openers
        if isinstance(event, e.Turn | e.CallStarted | e.Closing) and getattr(event, "purpose", "") not in SIDE_CALLS:
            assert not run.audience.paused


@pytest.mark.slow
@seeded
@given(simulations())
def test_a_run_that_waits_offers_only_what_it_is_waiting_for(simulation):
    for state in accumulate(simulation.play().log, apply, initial=State()):
        steps = next_steps(state)
        assert bool(steps) == bool(state.live)
        if steps and isinstance(steps[0], Wait) and not state.run.audience.paused:
            # Blind openings can each wait for an approval.
            waited_for = {step.then.wait for step in steps if isinstance(step, Wait)}
            assert {wait.id for wait in state.run.audience.waits.values()} == waited_for


@pytest.mark.slow
@seeded
@given(simulations(), st.integers(0, 999))
def test_any_prefix_of_the_stored_log_resumes_with_the_same_next_step(simulation, place):
    log = simulation.play().log
    stored = [e.parse_event(e.as_record(event)) for event in log]
    states = (accumulate(events, apply, initial=State()) for events in (log, stored))
    for live, resumed in zip(*states, strict=True):
        assert next_steps(resumed) == next_steps(live)
    seed = 2 * place + log[0].seed % 2  # An odd seed counts tokens another way, and a provider does not change its way.
    assert_it_ended_within_its_caps(Simulation(stored[: 1 + place % len(log)], [], seed, failures=0).play())


BARE_COMMANDS = (
    *("stop", "cancel", "abort", "pause", "wait", "hold on", "continue", "wrap up", "finish", "summary"),
    *("two more rounds", "get a lawyer in here", "update the verdict"),
)


def outlook(state):
    """What people would come to see of a run: the plan, the turns that are left, who is to speak, and a pause."""
    run = state.run
    steps = [step.key if hasattr(step, "key") else step for step in next_steps(state)]
    return steps, run.last_turn, run.audience.asked, run.audience.paused, run.audience.held_by, run.phase


def assert_each_command_has_an_effect_or_a_reason(state):
    context = InputContext(DANA, PanelSet({}, {}, state.run.panel), 0, listens=True, state=state)
    first = state.run.panel.names[0]
    for line in (*BARE_COMMANDS, f"next {first}"):
        meaning = interpret(context, Typed(line, addressed=True))
        if isinstance(meaning, Notice | Opening):
            continue
        gives_a_reason = any(isinstance(event, e.Noted) and event.note for event in meaning)
        after = fold(meaning, state)
        has_an_effect = outlook(after) != outlook(state)
        if line.startswith("next"):
            has_an_effect = after.run.audience.asked[:1] == (first,)
        assert gives_a_reason or has_an_effect, (line, state.run.phase, meaning)


@pytest.mark.slow
def test_in_every_phase_each_bare_command_has_an_effect_or_gives_a_reason():
    seen = set()

    @settings(seeded, max_examples=150, phases=["generate"])
    @given(simulations())
    def check(simulation):
        earlier = None
        for state in list(accumulate(simulation.play().log, apply, initial=State()))[1:]:
            if (situation := (state.run.phase, state.run.awaited, state.run.work.drafting)) != earlier:
                assert_each_command_has_an_effect_or_a_reason(state)
                seen.update((state.run.phase, *state.run.awaited))
            earlier = situation

    check()
    assert seen >= {*Phase, *get_args(e.Awaited)}
