"""What each command that steers a run does, whether a button, the table or a small call found it."""

from dataclasses import replace

from groupchat import events as e
from groupchat import wording
from groupchat.acts import Asked, InputContext, Meaning, Notice
from groupchat.framing import starting
from groupchat.framing.casting import obstacle_to_a_seat, stock_agent
from groupchat.names import find
from groupchat.panel.derive import with_seat
from groupchat.state import Phase, Run
from groupchat.steering import replies, words
from groupchat.steering.orders import Order, nothing_running
from groupchat.talk import words as talk_words

_MOST_TURNS_AT_ONCE = 50
_TURNS_FOR_A_NEWCOMER = 2


def _confirmed(order: Order, meaning: Meaning, line: str) -> Meaning:
    if order.in_other_words and isinstance(meaning, list):
        return [*meaning, e.Noted(note=line)]
    return meaning


def _as_talk(context: InputContext, order: Order) -> list[e.Event]:
    """For a request that the agents should hear too. One that a small call found is in the talk already."""
    return replies.reply(context, order.text, aside=True) if order.text else []


def stop(context: InputContext, order: Order) -> Meaning:
    return [context.signed(e.Ended(reason=e.Reason.STOPPED, detail=_interrupted_calls(context.run)))]


def _interrupted_calls(run: Run) -> str:
    """What people must know of the tools that a stop cuts off. The sandbox counts only if it had to be approved."""
    running = (use for use in run.work.tool_uses if use.running)
    return words.may_have_taken_effect(use.call for use in running if use.approval or use.call.name != "python")


def pause(context: InputContext, order: Order) -> Meaning:
    return _confirmed(order, [context.signed(e.Commanded(command="pause"))], talk_words.PAUSED)


def hold(context: InputContext, order: Order) -> Meaning:
    """A pause that only `continue` ends stays one."""
    if context.run.audience.paused and not context.run.audience.held_by:
        return Notice(words.ALREADY_PAUSED)
    return [
        context.signed(e.Commanded(command="hold")),
        *_as_talk(context, order),
        e.Noted(note=words.on_hold(context.by)),
    ]


def go_on(context: InputContext, order: Order) -> Meaning:
    for wait in context.run.audience.waits.values():
        if "continue" in wait.choices:
            return _confirmed(order, replies.answer(context, wait, "continue"), words.GOING_ON)
    return _confirmed(order, replies.resume(context), words.GOING_ON)


def run_again(context: InputContext, order: Order) -> Meaning:
    """The run that failed goes on from where it broke. Otherwise the last full one is run again."""
    run = context.state.run
    if run is None:
        return nothing_running(context, order)
    if run.failed:
        return starting.again(context, run, resumes=True)
    if run.setup.kind == "short_answer":
        return starting.before_a_panel(context, run.opened)
    if run.awaits_material:
        return starting.again(context, run)
    return starting.again(context, context.state.last_full_run or run)


def wrap_up(context: InputContext, order: Order) -> Meaning:
    """During the closing there is nothing to end, unless the reply that asks for this would reopen the talk."""
    run = context.run
    would_reopen = run.audience.unheard and not (run.ending.closing or run.ending.reopened)
    if run.phase is Phase.CLOSING and not would_reopen:
        return _confirmed(order, replies.resume(context), words.WRAPPING_UP)
    return _confirmed(order, [context.signed(e.TalkEnded(reason=e.Reason.WRAPPED_UP, final=True))], words.WRAPPING_UP)


def call_on(context: InputContext, order: Order) -> list[e.Event]:
    chosen = context.run.work.chosen
    if chosen and chosen.speaker == order.agent:
        return replies.resume(context)
    # Openings are written together, so that agent speaks first after them.
    redo = context.run.phase is not Phase.OPENING and replies.earns_redo(context.run)
    return [context.signed(e.Commanded(command="next", to=order.agent, redo=redo))]


def ask_agent(context: InputContext, order: Order) -> Meaning:
    return starting.start(context, Asked(order.text), order.agent)


def _obstacle_to_more_turns(run: Run) -> str | None:
    """People can raise the cap on turns, and no other."""
    ending = run.ending
    if ending.closing and ending.reopened:
        return words.ALREADY_CLOSED
    if ending.talk_ended and ending.talk_ended.reason in (e.Reason.BUDGET, e.Reason.TIME_LIMIT):
        return words.cannot_go_on(ending.talk_ended.reason)
    return None


def more_turns(context: InputContext, order: Order) -> Meaning:
    run, turns = context.run, max(1, min(order.number, _MOST_TURNS_AT_ONCE))
    if obstacle := _obstacle_to_more_turns(run):
        return Notice(obstacle, public=True)
    return [context.signed(e.Extended(turns=turns)), e.Noted(note=words.extended(turns))]


def more_rounds(context: InputContext, order: Order) -> Meaning:
    return more_turns(context, order._replace(number=order.number * len(context.run.panel.agents)))


def sum_up(context: InputContext, order: Order) -> Meaning:
    run = context.run
    if not run.talk.turns:
        return Notice(words.NOTHING_TO_SUM_UP, public=True)
    if any(isinstance(side_call.cause, e.Commanded) for side_call in run.side_calls.open):
        return Notice(words.SUMMARY_COMING)
    return [context.signed(e.Commanded(command="summary"))]


def add_seat(context: InputContext, order: Order) -> Meaning:
    run = context.run
    assert order.agent, "a seat is for a role"
    if run.phase is Phase.CASTING:
        return replies.reply(context, order.text, listens=context.listens)  # It is read once there is a panel.
    if name := find(order.agent, run.panel.names):
        return [*call_on(context, order._replace(agent=name)), e.Noted(note=words.is_seated(name))]
    agent = stock_agent(order.agent)
    if obstacle := obstacle_to_a_seat(run.panel, agent.name) or _obstacle_to_more_turns(run):
        return Notice(obstacle, public=True)
    return [
        *_as_talk(context, order),
        e.Seated(setup=replace(run.setup, panel=with_seat(run.panel, agent), reseated=True), by=context.by),
        e.Extended(turns=_TURNS_FOR_A_NEWCOMER, by=context.by, sent=context.sent),
        *call_on(context, order._replace(agent=agent.name)),
        e.Noted(note=words.joins(agent.name)),
    ]


def end_the_answer(context: InputContext, order: Order) -> Meaning:
    """The button under an answer can be pressed just before its run has ended. The press is read again after that."""
    run = context.run
    is_answered = run.talk.turns >= run.last_turn and run.panel.closing == "none"
    if is_answered and run.setup.kind != "discussion" and order.run:
        return [e.Ended(reason=e.Reason.MAX_TURNS)]
    return Notice(wording.ALREADY_RUNNING)


def update_the_verdict(context: InputContext, order: Order) -> Meaning:
    poll = context.state.poll
    return starting.update(context, poll) if poll else Notice(words.NO_VERDICT_TO_UPDATE)


def ask_a_panel(context: InputContext, order: Order) -> Meaning:
    openings = context.state.openings
    number = order.run or len(openings)
    if not 0 < number <= len(openings):
        return Notice(words.OUT_OF_DATE)
    return starting.before_a_panel(context, openings[number - 1])
