"""What people's replies, commands and answers do to a run. It is part of the fold, so it decides nothing."""

from collections.abc import Sequence
from dataclasses import replace

from groupchat import events as e
from groupchat.state.calls import SideCall, SideCalls
from groupchat.state.run import Answer, Audience, Ending, Reopening, Run

_REPLIES_KEPT = 20


def replied(run: Run, said: e.Said, before: Run) -> Run:
    """Takes in a reply. If it is a seat's turn, `run` has that move already, and `before` does not."""
    if not said.seat:
        run = _interrupted(run, said)
        just_said = (*run.talk.just_said[-_REPLIES_KEPT:], said.text)
        run = replace(run, talk=replace(run.talk, just_said=just_said, uninformed=len(run.talk.moves)))
    if said.resumes:
        run = resumed(run, said)
    run = _heard_from(without_waits(run, "feedback", "ending"), said)
    run = replace(run, audience=asking_for(run.audience, said.to), side_calls=run.side_calls.overtaken(said.by))
    if said.may_steer:
        return _with_side_call(run, said, before)
    return after_questions(run, answered=run.questions.open) if said.answers else run


def _with_side_call(run: Run, cause: e.Said | e.Commanded, before: Run) -> Run:
    """Adds a side call. `before` is the run as the person found it."""
    count = run.side_calls.count
    side_call = SideCall(f"side/{run.number}.{count}", cause, before.awaited, before.questions.open)
    return replace(run, side_calls=SideCalls((*run.side_calls.open, side_call), count + 1))


def side_call_done(run: Run, done: e.SideCallDone) -> Run:
    side_call = next((one for one in run.side_calls.open if one.key == done.key), None)
    run = replace(run, side_calls=run.side_calls.without(done.key))
    if side_call is None or not isinstance(side_call.cause, e.Said):
        return run
    if run.ended:
        return heard_after_a_failure(run, side_call.cause) if done.answers else run
    if done.answers and side_call.questions:
        run = after_questions(run, answered=side_call.questions)
    if done.redo:
        run = redone(run)
    return replace(run, audience=asking_for(run.audience, done.to))


def after_questions(run: Run, *, answered: Sequence[tuple[str, str]] = ()) -> Run:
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
    return without_waits(replace(run, questions=questions), "question")


def after_the_end(run: Run, event: e.Event) -> Run:
    match event:
        case e.Said(may_steer=True):
            return _with_side_call(run, event, run)
        case e.Said(kind="background") if run.failed:
            return heard_after_a_failure(run, event)
        case e.CallStarted():
            return replace(run, calls=run.calls.after_start(event))
    return run


def heard_after_a_failure(run: Run, said: e.Input) -> Run:
    """A run that is taken up after a failure must not go on as if people had said nothing meanwhile."""
    run = replace(run, work=run.work.restarted(), talk=replace(run.talk, uninformed=len(run.talk.moves)))
    return _heard_from(replace(run, tables=replace(run.tables, is_stale=True)), said)


def commanded(run: Run, event: e.Commanded) -> Run:
    if event.command == "summary":
        return _with_side_call(run, event, run)
    if event.command in ("pause", "hold"):
        held_by = event.by if event.command == "hold" else None
        if held_by != run.audience.held_by:
            run = without_waits(run, "pause")  # Its message says whose reply ends it.
        audience = replace(run.audience, paused=True, held_by=held_by, steered_at=event.sent)
        # The time of a pause is not time spent in trying.
        work = replace(run.work.without_outages(), redos=0)
        return replace(run, audience=audience, work=work, side_calls=run.side_calls.after_a_pause())
    run = resumed(run, event)
    if event.command == "next" and event.to:
        run = without_waits(_interrupted(run, event), "pick", "ending", "seat")
        asked = (event.to, *(name for name in run.audience.asked if name != event.to))
        unheard = (*run.audience.unheard, e.author(event))
        return replace(run, audience=replace(run.audience, asked=asked, unheard=unheard))
    return run


def extended(run: Run, event: e.Extended) -> Run:
    run = without_waits(resumed(run, event), "ending")
    if run.ending.talk_ended:
        return talk_reopened(run, event)
    if reopened := run.ending.reopened:
        later = replace(reopened, last_turn=reopened.last_turn + event.turns)
        return replace(run, ending=replace(run.ending, reopened=later))
    return replace(run, talk=replace(run.talk, extra_turns=run.talk.extra_turns + event.turns, passed=()))


def wait_answered(run: Run, event: e.Answered) -> Run:
    wait = next((wait for wait in run.audience.waits.values() if wait.id == event.wait), None)
    if wait is None:
        return run
    if wait.kind == "question":
        return after_questions(run)
    waits = {key: other for key, other in run.audience.waits.items() if other is not wait}
    run = replace(run, audience=replace(run.audience, waits=waits))
    if event.choice == "continue":
        run = replace(run, audience=replace(run.audience, steered_at=event.sent))
    match wait.kind, event.choice:
        case "approval", _:
            uses = tuple(replace(use, approval=event) if use.key == wait.key else use for use in run.work.tool_uses)
            return replace(run, work=replace(run.work, tool_uses=uses))
        case "pick", str(name):
            return replace(run, audience=replace(asking_for(run.audience, name), turns_without=0))
        case "feedback", "continue":
            return replace(run, audience=replace(run.audience, turns_without=0))
        case "ending", "continue":
            return _heard_from(replace(run, work=run.work.restarted(redos=run.work.redos)), event)
    return with_answer(run, event, wait.key)


def _interrupted(run: Run, event: e.Said | e.Commanded) -> Run:
    if event.redo:
        return redone(run)
    return replace(run, audience=replace(run.audience, missed=(*run.audience.missed, e.author(event))))


def redone(run: Run) -> Run:
    redos = run.work.redos
    if run.work.drafting:
        redos += 1
    return replace(run, work=run.work.restarted(redos=redos), audience=replace(run.audience, missed=()))


def resumed(run: Run, event: e.Input) -> Run:
    run = without_waits(run, "pause", "feedback")
    audience = replace(run.audience, paused=False, held_by=None, steered_at=event.sent, turns_without=0)
    return replace(run, audience=audience, side_calls=run.side_calls.overtaken())


def _heard_from(run: Run, event: e.Input) -> Run:
    """A person is owed a turn, which even those who had passed may take."""
    audience = replace(run.audience, unheard=(*run.audience.unheard, e.author(event)), turns_without=0)
    return replace(run, audience=audience, talk=replace(run.talk, passed=()))


def asking_for(audience: Audience, name: str | None) -> Audience:
    if name is None or name in audience.asked:
        return audience
    return replace(audience, asked=(*audience.asked, name))


def without_waits(run: Run, *kinds: e.WaitKind) -> Run:
    """Closes these waits. Their answers go too, so that one that has just timed out does not settle the next."""
    if not (run.audience.waits or run.work.answers):
        return run  # As after most turns. Copying a run is most of what the fold costs.
    waits = {key: wait for key, wait in run.audience.waits.items() if wait.kind not in kinds}
    answers = {key: answer for key, answer in run.work.answers.items() if key not in kinds}
    return replace(run, audience=replace(run.audience, waits=waits), work=replace(run.work, answers=answers))


def with_answer(run: Run, answer: Answer, *keys: str) -> Run:
    return replace(run, work=replace(run.work, answers={**run.work.answers, **dict.fromkeys(keys, answer)}))


def talk_reopened(run: Run, event: e.Reopened | e.Extended) -> Run:
    assert run.ending.talk_ended, "only a talk that has ended is reopened"
    return replace(
        run,
        talk=replace(run.talk, passed=()),
        work=run.work.restarted(),
        audience=replace(run.audience, missed=()),
        ending=Ending(reopened=Reopening(run.talk.turns + event.turns, run.ending.talk_ended)),
    )
