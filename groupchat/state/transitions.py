"""What each event does to a run. Nothing here weighs a limit or a rule: the event says what was decided."""

from collections.abc import Sequence
from dataclasses import is_dataclass, replace
from typing import Any

from pydantic import BaseModel

from groupchat import events as e
from groupchat.cost import Spent
from groupchat.panel import Panel
from groupchat.speech.typed import is_thanks
from groupchat.state.calls import SideCall, SideCalls, ToolUse
from groupchat.state.run import (
    Answer,
    Audience,
    Ending,
    Move,
    ReadingProgress,
    Reopening,
    Run,
    Tables,
    Talk,
    Work,
)

_REPLIES_KEPT = 20


def opened(event: e.Opened, before: Run | None, last_full_run: Run | None, start: int) -> Run:
    number = before.number + 1 if before else 1
    failed = before if event.setup.is_follow_up else last_full_run
    if failed and event.resumes:
        run = _taken_up(failed, event, number)
    else:
        talk = _to_open(Talk(just_said=(event.text,)), event.setup.panel)
        run = Run(event, event.setup, number, number, start, event.at, talk, _asking_for(Audience(), event.setup.to))
    # A reply to a failure may still be being read. The new run drops that call, and settles it.
    in_flight = before.calls.unsettled if before else {}
    readings = {number: call for number, call in in_flight.items() if call.purpose == "steering"}
    return replace(run, calls=replace(run.calls, unsettled=readings))


def _to_open(talk: Talk, panel: Panel) -> Talk:
    """Says who is to give a blind opening."""
    openers: tuple[str, ...] = ()
    if panel.opening == "blind":
        openers = tuple(agent.name for agent in panel.personas)[: panel.max_turns]
    return replace(talk, openers=openers, openings=len(openers))


def _taken_up(failed: Run, event: e.Opened, number: int) -> Run:
    """All that was said and every answer that was paid for is kept. The faults, the budget and the clock are new."""
    for unread in failed.side_calls.open:
        failed = _heard_after_a_failure(failed, unread.cause)
    answers = {key: answer for key, answer in failed.work.answers.items() if isinstance(answer, e.CallEnded)}
    return replace(
        failed,
        opened=event,
        setup=event.setup,
        number=number,
        clock=event.at,
        work=replace(failed.work, answers=answers, faults={}),
        calls=replace(failed.calls, settled=Spent(), last_output=0, scale=1),
        ending=replace(failed.ending, closing=None, ended=None),
        side_calls=SideCalls(),
    )


def run_after(run: Run, event: e.Event) -> Run:
    if isinstance(event, e.CallEnded):
        return _call_ended(run, event)  # A call that the ending cut off is still to be paid for.
    if isinstance(event, e.Refused) and e.CALL_KINDS[event.purpose].is_side_call:
        return replace(run, side_calls=run.side_calls.answered(event.keys[0], event))
    if isinstance(event, e.SideCallDone):
        return _side_call_done(run, event)
    if run.ended:
        return _after_the_end(run, event)
    if run.tables.latest and _outdates_the_table(run, event):
        run = replace(run, tables=replace(run.tables, is_stale=True))
    match event:
        case e.Said(kind="reply"):
            return _replied(run, event)
        case e.Edited(redo=True):
            return _redone(run)
        case e.Commanded():
            return _commanded(run, event)
        case e.Extended():
            return _extended(run, event)
        case e.Seated():
            return _seated(run, event.setup)
        case e.Waiting(outlasts_run=False):
            if event.kind == "question":
                run = replace(run, questions=replace(run.questions, are_put=True))
            return replace(run, audience=replace(run.audience, waits={**run.audience.waits, event.key: event}))
        case e.Answered():
            return _answered(run, event)
        case e.Reading():
            return replace(run, reading=replace(run.reading, now=event))
        case e.Allotted():
            return replace(run, reading=replace(run.reading, allotted=event))
        case e.Sources():
            allotted = run.reading.allotted
            assert allotted, "the room is shared out first"
            return replace(run, reading=ReadingProgress(None, allotted, event, allotted.basis, run.calls.prompt_limit))
        case e.CallStarted() if e.CALL_KINDS[event.purpose].outlives_redo:
            return replace(run, calls=run.calls.after_start(event))
        case e.CallStarted():
            return replace(run, calls=run.calls.after_start(event), work=replace(run.work, drafting=True))
        case e.Refused():
            return _with_answer(run, event, *event.keys)
        case e.Consulted():
            return _with_answer(run, event, event.key)
        case e.ToolsProposed():
            return _tools_proposed(run, event)
        case e.ToolVetted() | e.ToolStarted() | e.ToolEnded():
            uses = tuple(use.after(event) if use.id == event.use else use for use in run.work.tool_uses)
            return replace(run, work=replace(run.work, tool_uses=uses))
        case e.Framed():
            run = _convened(replace(run, setup=event.setup))
            return replace(run, audience=_asking_for(run.audience, event.setup.to))
        case e.Language():
            return replace(run, setup=replace(run.setup, language=event.code))
        case e.Cast():
            return _convened(replace(run, setup=event.setup))
        case e.Tabulated():
            return _tabulated(run, event)
        case e.Chosen():
            return replace(run, work=replace(run.work, chosen=event), audience=replace(run.audience, waits={}))
        case e.Turn():
            return _turn(run, event)
        case e.Passed():
            return _moved(run, Move(event.speaker, None))
        case e.TalkEnded():
            return _talk_ended(run, event)
        case e.Reopened():
            return _reopened(run, event)
        case e.Closing():
            return replace(run, ending=replace(run.ending, closing=event))
        case e.Ended():
            return _ended(run, event)
    return run


# What people do.


def _replied(run: Run, said: e.Said) -> Run:
    before = run
    if said.seat:
        run = _moved(run, Move(said.seat, said.text))
    else:
        run = _interrupted(run, said)
        just_said = (*run.talk.just_said[-_REPLIES_KEPT:], said.text)
        run = replace(run, talk=replace(run.talk, just_said=just_said, uninformed=len(run.talk.moves)))
    if said.resumes:
        run = _resumed(run, said)
    run = _heard_from(_without_waits(run, "feedback", "ending"), said)
    run = replace(run, audience=_asking_for(run.audience, said.to), side_calls=run.side_calls.overtaken(said.by))
    if said.may_steer:
        return _with_side_call(run, said, before)
    return _after_questions(run, answered=run.questions.open) if said.answers else run


def _with_side_call(run: Run, cause: e.Said | e.Commanded, before: Run) -> Run:
    """Adds a side call. `before` is the run as the person found it."""
    count = run.side_calls.count
    side_call = SideCall(f"side/{run.number}.{count}", cause, before.awaited, before.questions.open)
    return replace(run, side_calls=SideCalls((*run.side_calls.open, side_call), count + 1))


def _side_call_done(run: Run, done: e.SideCallDone) -> Run:
    side_call = next((one for one in run.side_calls.open if one.key == done.key), None)
    run = replace(run, side_calls=run.side_calls.without(done.key))
    if side_call is None or not isinstance(side_call.cause, e.Said):
        return run
    if run.ended:
        return _heard_after_a_failure(run, side_call.cause) if done.answers else run
    if done.answers and side_call.questions:
        run = _after_questions(run, answered=side_call.questions)
    if done.redo:
        run = _redone(run)
    return replace(run, audience=_asking_for(run.audience, done.to))


def _seated(run: Run, setup: e.Setup) -> Run:
    """A seat has been added or renamed. One that was renamed keeps its place in the talk."""
    names = {old.name: new.name for old, new in zip(run.setup.seats, setup.seats, strict=False) if old != new}
    talk, work, asked, waits = renamed((run.talk, run.work, run.audience.asked, run.audience.waits), names)
    return replace(run, setup=setup, talk=talk, work=work, audience=replace(run.audience, asked=asked, waits=waits))


def renamed(value: Any, names: dict[str, str]) -> Any:
    """Copies a value, with each seat's new name wherever it has the old one."""
    match value:
        case str():
            return names.get(value, value)
        case tuple():
            return tuple(renamed(item, names) for item in value)
        case dict():
            return {renamed(key, names): renamed(item, names) for key, item in value.items()}
        case BaseModel() if not isinstance(value, e.Person):
            return value.model_copy(update=renamed(vars(value), names))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: renamed(getattr(value, name), names) for name in value.__dataclass_fields__})
    return value


def _after_questions(run: Run, *, answered: Sequence[tuple[str, str]] = ()) -> Run:
    """Closes the questions that were `answered`. With none, the run goes on without an answer to any."""
    questions, texts = run.questions, tuple(dict.fromkeys(text for _, text in answered))
    questions = replace(
        questions,
        open=tuple(question for question in questions.open if question not in answered),
        # The run may have gone on without the answer while that was being read.
        unanswered=tuple(text for text in questions.unanswered if text not in texts),
        in_doubt=(*questions.in_doubt, *(texts if len(texts) > 1 else ())),
    )
    if answered and questions.open:
        return replace(run, questions=questions)
    unanswered = (*questions.unanswered, *(text for _, text in questions.open))
    waits = questions.waits + questions.are_put
    questions = replace(questions, open=(), are_put=False, waits=waits, unanswered=unanswered)
    return _without_waits(replace(run, questions=questions), "question")


def _after_the_end(run: Run, event: e.Event) -> Run:
    match event:
        case e.Said(may_steer=True):
            return _with_side_call(run, event, run)
        case e.Said(kind="background") if run.failed:
            return _heard_after_a_failure(run, event)
        case e.CallStarted():
            return replace(run, calls=run.calls.after_start(event))
    return run


def _heard_after_a_failure(run: Run, said: e.Input) -> Run:
    """A run that is taken up after a failure must not go on as if people had said nothing meanwhile."""
    run = replace(run, work=run.work.restarted(), talk=replace(run.talk, uninformed=len(run.talk.moves)))
    return _heard_from(replace(run, tables=replace(run.tables, is_stale=True)), said)


def _commanded(run: Run, event: e.Commanded) -> Run:
    if event.command == "summary":
        return _with_side_call(run, event, run)
    if event.command in ("pause", "hold"):
        held_by = event.by if event.command == "hold" else None
        if held_by != run.audience.held_by:
            run = _without_waits(run, "pause")  # Its message says whose reply ends it.
        audience = replace(run.audience, paused=True, held_by=held_by, steered_at=event.sent)
        # The time of a pause is not time spent in trying.
        work = replace(run.work.without_outages(), redos=0)
        return replace(run, audience=audience, work=work, side_calls=run.side_calls.after_a_pause())
    run = _resumed(run, event)
    if event.command == "next" and event.to:
        run = _without_waits(_interrupted(run, event), "pick", "ending", "seat")
        asked = (event.to, *(name for name in run.audience.asked if name != event.to))
        unheard = (*run.audience.unheard, e.author(event))
        return replace(run, audience=replace(run.audience, asked=asked, unheard=unheard))
    return run


def _extended(run: Run, event: e.Extended) -> Run:
    run = _without_waits(_resumed(run, event), "ending")
    if run.ending.talk_ended:
        return _reopened(run, event)
    if reopened := run.ending.reopened:
        later = replace(reopened, last_turn=reopened.last_turn + event.turns)
        return replace(run, ending=replace(run.ending, reopened=later))
    return replace(run, talk=replace(run.talk, extra_turns=run.talk.extra_turns + event.turns, passed=()))


def _answered(run: Run, event: e.Answered) -> Run:
    wait = next((wait for wait in run.audience.waits.values() if wait.id == event.wait), None)
    if wait is None:
        return run
    if wait.kind == "question":
        return _after_questions(run)
    waits = {key: other for key, other in run.audience.waits.items() if other is not wait}
    run = replace(run, audience=replace(run.audience, waits=waits))
    if event.choice == "continue":
        run = replace(run, audience=replace(run.audience, steered_at=event.sent))
    match wait.kind, event.choice:
        case "approval", _:
            uses = tuple(replace(use, approval=event) if use.key == wait.key else use for use in run.work.tool_uses)
            return replace(run, work=replace(run.work, tool_uses=uses))
        case "pick", str(name):
            return replace(run, audience=replace(_asking_for(run.audience, name), turns_without=0))
        case "feedback", "continue":
            return replace(run, audience=replace(run.audience, turns_without=0))
        case "ending", "continue":
            return _heard_from(replace(run, work=run.work.restarted(redos=run.work.redos)), event)
    return _with_answer(run, event, wait.key)


def _interrupted(run: Run, event: e.Said | e.Commanded) -> Run:
    if event.redo:
        return _redone(run)
    return replace(run, audience=replace(run.audience, missed=(*run.audience.missed, e.author(event))))


def _redone(run: Run) -> Run:
    redos = run.work.redos
    if run.work.drafting:
        redos += 1
    return replace(run, work=run.work.restarted(redos=redos), audience=replace(run.audience, missed=()))


def _resumed(run: Run, event: e.Input) -> Run:
    run = _without_waits(run, "pause", "feedback")
    audience = replace(run.audience, paused=False, held_by=None, steered_at=event.sent, turns_without=0)
    return replace(run, audience=audience, side_calls=run.side_calls.overtaken())


def _heard_from(run: Run, event: e.Input) -> Run:
    """A person is owed a turn, which even those who had passed may take."""
    audience = replace(run.audience, unheard=(*run.audience.unheard, e.author(event)), turns_without=0)
    return replace(run, audience=audience, talk=replace(run.talk, passed=()))


def _asking_for(audience: Audience, name: str | None) -> Audience:
    if name is None or name in audience.asked:
        return audience
    return replace(audience, asked=(*audience.asked, name))


def _without_waits(run: Run, *kinds: e.WaitKind) -> Run:
    """Closes these waits. Their answers go too, so that one that has just timed out does not settle the next."""
    if not (run.audience.waits or run.work.answers):
        return run  # As after most turns. Copying a run is most of what the fold costs.
    waits = {key: wait for key, wait in run.audience.waits.items() if wait.kind not in kinds}
    answers = {key: answer for key, answer in run.work.answers.items() if key not in kinds}
    return replace(run, audience=replace(run.audience, waits=waits), work=replace(run.work, answers=answers))


# Calls and tools.


def _with_answer(run: Run, answer: Answer, *keys: str) -> Run:
    return replace(run, work=replace(run.work, answers={**run.work.answers, **dict.fromkeys(keys, answer)}))


def _call_ended(run: Run, event: e.CallEnded) -> Run:
    started = run.calls.unsettled.get(event.call)
    if started is None:
        return run
    run = replace(run, calls=run.calls.after_end(event))
    if e.CALL_KINDS[started.purpose].is_side_call and (event.fault or event.text is not None):
        return replace(run, side_calls=run.side_calls.answered(started.key, event))
    if event.fault:
        faults = {**run.work.faults, started.key: (*run.work.faults.get(started.key, ()), event)}
        return replace(run, work=replace(run.work, faults=faults))
    if event.text is None:
        return run
    if started.key in run.work.faults:
        faults = {key: others for key, others in run.work.faults.items() if key != started.key}
        run = replace(run, work=replace(run.work, faults=faults))
    if event.source:
        return run
    if run.reading.done and not run.reading.is_cached and e.CALL_KINDS[started.purpose].sees == "talk":
        run = replace(run, reading=replace(run.reading, is_cached=True))
    return _with_answer(run, event, started.key)


def _tools_proposed(run: Run, event: e.ToolsProposed) -> Run:
    answer = run.work.answers.get(event.key)
    if not isinstance(answer, e.CallEnded):
        answer = None
    new = (ToolUse(f"{event.id}.{place}", event.speaker, call, answer) for place, call in enumerate(event.calls))
    return replace(run, work=replace(run.work, tool_uses=(*run.work.tool_uses, *new)))


# The course of the run.


def _convened(run: Run) -> Run:
    """The panel has changed before anyone has spoken."""
    # A follow-up gives a seat to whoever is asked.
    asked = tuple(name for name in run.audience.asked if name in run.panel.names or run.setup.is_follow_up)
    audience = replace(run.audience, asked=asked, missed=())
    return replace(run, talk=_to_open(run.talk, run.panel), audience=audience, work=run.work.restarted())


def _outdates_the_table(run: Run, event: e.Event) -> bool:
    """In the closing, only what has the vote taken again counts. The card says that the rest came too late."""
    is_in_time = run.ending.talk_ended is None
    match event:
        case e.Said(kind="reply"):
            return (is_in_time or not run.ending.reopened) and not is_thanks(event.text)
        case e.Edited(keeps_its_name=False):
            return is_in_time or event.redo
        case e.Shown():
            return is_in_time
    return isinstance(event, e.Turn) and event.disputes


def _tabulated(run: Run, event: e.Tabulated) -> Run:
    if run.ending.talk_ended:
        return replace(run, tables=Tables(event, run.tables.posted))
    openers = tuple(name for name in run.talk.openers if name not in event.ruled_out)
    talk = replace(run.talk, openers=openers, openings=len(openers), ruled_out=event.ruled_out)
    tables = Tables(event, event.table, is_stale=bool(run.audience.missed))
    return replace(run, talk=talk, tables=tables, audience=replace(run.audience, missed=()), work=run.work.restarted())


def _turn(run: Run, turn: e.Turn) -> Run:
    run = replace(run, talk=replace(run.talk, last_turn=turn))
    if turn.questions:
        asked = (*run.questions.open, *((turn.speaker, question) for question in turn.questions))
        run = replace(run, questions=replace(run.questions, open=asked))
    return _moved(run, Move(turn.speaker, turn.said, turn.check, turn.succeeded, turn.cut))


def _moved(run: Run, move: Move) -> Run:
    audience = run.audience
    informed = not run.talk.openers and not audience.missed
    talk = _talk_after(run.talk, move, run.work.chosen, informed=informed)
    asked, unheard = audience.asked, audience.unheard
    if informed:
        asked = tuple(name for name in asked if name != move.speaker)
    is_executor = run.panel.agent(move.speaker).seat == "executor"
    if is_executor and all(earlier.check for earlier in run.informed_moves):
        talk = replace(talk, uninformed=len(talk.moves))  # It ran code that was written before the latest reply.
    # An executor reads no reply, and an opening answers none that is for a particular agent.
    if not is_executor and not (run.talk.openers and asked):
        unheard = audience.missed
    turns_without = audience.turns_without + talk.turns - run.talk.turns
    audience = replace(audience, asked=asked, unheard=unheard, turns_without=turns_without)
    work = replace(run.work, tool_uses=tuple(use for use in run.work.tool_uses if use.speaker != move.speaker))
    if talk.openers:
        # The other openings are being written at the same time, in the same epoch.
        return replace(run, talk=talk, audience=audience, work=work)
    return _without_waits(replace(run, talk=talk, audience=replace(audience, missed=()), work=work.restarted()), "seat")


def _talk_after(talk: Talk, move: Move, chosen: e.Chosen | None, *, informed: bool) -> Talk:
    openers = tuple(name for name in talk.openers if name != move.speaker)
    talk = replace(talk, moves=(*talk.moves, move), openers=openers)
    if not informed:
        talk = replace(talk, uninformed=len(talk.moves))
    if chosen and chosen.slot is not None:
        talk = replace(talk, pattern_slot=chosen.slot)
    if move.text is None:
        return replace(talk, passed=(*talk.passed, move.speaker))
    return replace(talk, turns=talk.turns + 1, passed=(), just_said=(move.text,))


def _talk_ended(run: Run, event: e.TalkEnded) -> Run:
    if event.by:
        run = _resumed(run, event)
    run = _after_questions(run)
    audience = replace(run.audience, waits={}, missed=())
    if event.final:
        audience = replace(audience, unheard=(), asked=())
    return replace(
        run,
        talk=replace(run.talk, openers=()),
        work=Work(run.work.epoch + 1),
        audience=audience,
        ending=replace(run.ending, talk_ended=event),
    )


def _reopened(run: Run, event: e.Reopened | e.Extended) -> Run:
    assert run.ending.talk_ended, "only a talk that has ended is reopened"
    return replace(
        run,
        talk=replace(run.talk, passed=()),
        work=run.work.restarted(),
        audience=replace(run.audience, missed=()),
        ending=Ending(reopened=Reopening(run.talk.turns + event.turns, run.ending.talk_ended)),
    )


def _ended(run: Run, event: e.Ended) -> Run:
    talk, ending = run.talk, replace(run.ending, ended=event)
    if event.withheld and ending.closing:
        ending = replace(ending, closing=None)
    elif event.withheld:
        talk = replace(talk, turns=talk.turns - 1)
    audience, side_calls = replace(run.audience, waits={}, paused=False), replace(run.side_calls, open=())
    return replace(run, talk=talk, ending=ending, audience=audience, side_calls=side_calls)
