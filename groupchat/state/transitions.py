"""What each event does to a run. Nothing here weighs a limit or a rule: the event says what was decided."""

from dataclasses import is_dataclass, replace
from typing import Any

from pydantic import BaseModel

from groupchat import events as e
from groupchat.cost import Spent
from groupchat.panel import Panel
from groupchat.speech.typed import is_thanks
from groupchat.state import people
from groupchat.state.calls import USUAL_DENSITY, SideCalls, ToolUse
from groupchat.state.poll import Poll
from groupchat.state.run import (
    Audience,
    Move,
    Run,
    Tables,
    Talk,
    Work,
)


def opened(event: e.Opened, before: Run | None, last_full_run: Run | None, start: int) -> Run:
    number = before.number + 1 if before else 1
    failed = before if event.setup.is_follow_up else last_full_run
    if failed and event.resumes:
        run = _taken_up(failed, event, number)
    else:
        talk = _to_open(Talk(just_said=(event.text,)), event.setup.panel)
        run = Run(
            event, event.setup, number, number, start, event.at, talk, people.asking_for(Audience(), event.setup.to)
        )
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
        failed = people.heard_after_a_failure(failed, unread.cause)
    answers = {key: answer for key, answer in failed.work.answers.items() if isinstance(answer, e.CallEnded)}
    return replace(
        failed,
        opened=event,
        setup=event.setup,
        number=number,
        clock=event.at,
        work=replace(failed.work, answers=answers, faults={}),
        calls=replace(failed.calls, settled=Spent(), last_output=0, density=USUAL_DENSITY),
        ending=replace(failed.ending, closing=None, ended=None),
        side_calls=SideCalls(),
    )


def run_after(run: Run, event: e.Event) -> Run:
    if isinstance(event, e.CallEnded):
        return _call_ended(run, event)  # A call that the ending cut off is still to be paid for.
    if isinstance(event, e.Refused) and e.CALL_KINDS[event.purpose].is_side_call:
        return replace(run, side_calls=run.side_calls.answered(event.keys[0], event))
    if isinstance(event, e.SideCallDone):
        return people.side_call_done(run, event)
    if run.ended:
        return people.after_the_end(run, event)
    if poll := run.open_poll:
        run = replace(run, poll=poll.after(event))
    if run.tables.latest and _outdates_the_table(run, event):
        run = replace(run, tables=replace(run.tables, is_stale=True))
    match event:
        case e.Said(kind="reply"):
            return people.replied(_moved(run, Move(event.seat, event.text)) if event.seat else run, event, run)
        case e.Edited(redo=True):
            return people.redone(run)
        case e.Commanded():
            return people.commanded(run, event)
        case e.Extended():
            return people.extended(run, event)
        case e.Seated():
            return _seated(run, event.setup)
        case e.Waiting():
            if event.kind == "question":
                run = replace(run, questions=replace(run.questions, are_put=True))
            return replace(run, audience=replace(run.audience, waits={**run.audience.waits, event.key: event}))
        case e.Answered():
            return people.wait_answered(run, event)
        case e.Reading():
            return replace(run, reading=replace(run.reading, now=event))
        case e.Allotted():
            return replace(run, reading=replace(run.reading, allotted=event, selected=None, is_settled=False))
        case e.Selected():
            return replace(run, reading=replace(run.reading, selected=event.emptied()))
        case e.Sources():
            reading = replace(run.reading, now=None, done=event, is_settled=True, is_cached=False)
            return replace(run, reading=replace(reading, prompt_limit=run.calls.prompt_limit))
        case e.CallStarted() if e.CALL_KINDS[event.purpose].outlives_redo:
            return replace(run, calls=run.calls.after_start(event))
        case e.CallStarted():
            return replace(run, calls=run.calls.after_start(event), work=replace(run.work, drafting=True))
        case e.Refused():
            return people.with_answer(run, event, *event.keys)
        case e.Consulted():
            return people.with_answer(run, event, event.key)
        case e.ToolsProposed():
            return _tools_proposed(run, event)
        case e.ToolVetted() | e.ToolStarted() | e.ToolEnded():
            uses = tuple(use.after(event) if use.id == event.use else use for use in run.work.tool_uses)
            return replace(run, work=replace(run.work, tool_uses=uses))
        case e.Framed():
            run = _convened(replace(run, setup=event.setup))
            return replace(run, audience=people.asking_for(run.audience, event.setup.to))
        case e.PollOpened():
            return replace(run, setup=replace(run.setup, poll=None), poll=Poll(event))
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
            return people.talk_reopened(run, event)
        case e.Closing():
            return replace(run, ending=replace(run.ending, closing=event))
        case e.Ended():
            return _ended(run, event)
    return run


# Calls and tools.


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
    return people.with_answer(run, event, started.key)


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
    return people.without_waits(
        replace(run, talk=talk, audience=replace(audience, missed=()), work=work.restarted()), "seat"
    )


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
        run = people.resumed(run, event)
    run = people.after_questions(run)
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


def _ended(run: Run, event: e.Ended) -> Run:
    talk, ending = run.talk, replace(run.ending, ended=event)
    if event.withheld and ending.closing:
        ending = replace(ending, closing=None)
    elif event.withheld:
        talk = replace(talk, turns=talk.turns - 1)
    audience, side_calls = replace(run.audience, waits={}, paused=False), replace(run.side_calls, open=())
    return replace(run, talk=talk, ending=ending, audience=audience, side_calls=side_calls)
