"""What a command is, and what each one that steers a run does. `commands` has the table of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from groupchat import events as e
from groupchat import wording
from groupchat.acts import Asked, HostCommand, InputContext, Meaning, Notice, Typed
from groupchat.framing import starting
from groupchat.framing.casting import obstacle_to_a_seat, stock_agent
from groupchat.names import find
from groupchat.panel.copies import with_seat
from groupchat.poll import words as poll_words
from groupchat.state import Phase, Run
from groupchat.steering import replies, words

_MOST_TURNS_AT_ONCE = 50
_TURNS_FOR_A_NEWCOMER = 2

Handler = Callable[[InputContext, "GivenCommand"], Meaning]
When = Callable[[Run | None], bool]
"""A test of the discussion's latest run."""


def never(run: Run | None) -> bool:
    return False


def always(run: Run | None) -> bool:
    return True


def during_a_run(run: Run | None) -> bool:
    return run is not None and not run.ended


def nothing_running(context: InputContext, given: "GivenCommand") -> Meaning:
    return Notice(wording.NOTHING_RUNNING)


@dataclass(frozen=True)
class Command:
    """A row of the table of commands."""

    name: str
    """What its button, a host's handler and the files in `languages` call it."""
    phrases: tuple[str, ...]
    """Its own words, as `command_words` gives them. The help shows the first."""
    help: str
    """Without any, the help leaves it out."""
    during: Handler | None = None
    """What it does to a live run. Without one, the host carries it out, whether a run is live or not."""
    between: Handler = nothing_running
    without_mention: When = during_a_run
    """When it counts though it was not addressed to the bot."""
    in_other_words: When = always
    """When ordinary speech can give it. At other times that is a reply or a topic."""
    example: str = ""
    """What the help shows in place of its own words."""
    takes_agent: bool = False
    takes_words: Callable[[str], str | None] | None = None
    """Reads the rest of a message that starts with its word. It returns what to act on, or None for mere talk."""
    button: str = ""
    """Its label, if it could also answer a question, as "that's enough" answers "is 5k enough?". It is then offered."""

    def offered_to(self, person: e.Person) -> e.Noted:
        button = e.Button(label=self.button, command=self.name)
        return e.Noted(note=words.TAKEN_AS_A_REPLY, only_for=person, button=button)

    @property
    def steers(self) -> bool:
        return self.during is not None

    @property
    def opens_a_run(self) -> bool:
        """Whether its button is for after the run that it belongs to."""
        return self.during in (end_the_answer, end_to_read_it_all)

    @property
    def usage(self) -> str:
        return self.example or (f"{self.phrases[0]} NAME" if self.takes_agent else self.phrases[0])


class GivenCommand(NamedTuple):
    """A command as someone gave it."""

    command: Command
    text: str = ""
    agent: str | None = None
    """The agent that it names, or the role that is to get a seat."""
    run: int | None = None
    """The run whose button was pressed, if one was."""
    number: int = 1
    in_other_words: bool = False
    """It was paraphrased, so people are told what was understood."""
    words: str = ""

    @property
    def could_be_talk(self) -> bool:
        """Whether colleagues might say this to one another."""
        return self.in_other_words or self.command.takes_words is not None

    def carry_out(self, context: InputContext) -> Meaning:
        if self.command.during is None:
            return HostCommand(self.command.name, self.run, self.words, self.in_other_words)
        if context.state.live is None:
            return self.command.between(context, self)
        if context.run.open_poll and self.command.during not in (stop, close_the_poll):
            return Notice(poll_words.STILL_OPEN)
        return self.command.during(context, self)


def _confirmed(given: GivenCommand, meaning: Meaning, line: str) -> Meaning:
    if given.in_other_words and isinstance(meaning, list):
        return [*meaning, e.Noted(note=line)]
    return meaning


def _as_talk(context: InputContext, given: GivenCommand) -> list[e.Event]:
    """Lets the agents hear the request too. One that a small call found is in the talk already."""
    return replies.reply(context, Typed(given.text, aside=True)) if given.text else []


def stop(context: InputContext, given: GivenCommand) -> Meaning:
    return [context.signed(e.Ended(reason=e.Reason.STOPPED, detail=_interrupted_calls(context.run)))]


def _interrupted_calls(run: Run) -> str:
    """Tells people of the tools that a stop cuts off. The sandbox counts only if it had to be approved."""
    running = (use for use in run.work.tool_uses if use.running)
    return words.may_have_taken_effect(use.call for use in running if use.approval or use.call.name != "python")


def close_the_poll(context: InputContext, given: GivenCommand) -> Meaning:
    run = context.state.live
    if not (run and run.open_poll):
        return Notice(poll_words.NO_POLL)
    if run.opened.by and not context.may_act_for(run.opened.by):
        return Notice(wording.only_for(run.opened.by, "close the poll"))
    return [context.signed(e.PollClosed())]


def pause(context: InputContext, given: GivenCommand) -> Meaning:
    """A second pause is logged too, so that it overrules a `continue` that was sent before it and comes after."""
    audience, paused = context.run.audience, context.signed(e.Commanded(command="pause"))
    return [paused, context.tell(words.ALREADY_PAUSED)] if audience.paused and not audience.held_by else [paused]


def hold(context: InputContext, given: GivenCommand) -> Meaning:
    """Pauses until this person's next reply, as "hold on" asks. A pause that only `continue` ends stays one."""
    audience = context.run.audience
    if audience.paused and audience.held_by in (None, context.by):
        return Notice(words.ALREADY_PAUSED)
    return [context.signed(e.Commanded(command="hold")), *_as_talk(context, given)]


def go_on(context: InputContext, given: GivenCommand) -> Meaning:
    """Ends a pause, or else a wait that offers to continue. It never approves anything."""
    audience = context.run.audience
    wait = next((wait for wait in audience.waits.values() if "continue" in wait.choices), None)
    if wait and not audience.paused:
        return _confirmed(given, replies.answer(context, wait, "continue"), words.GOING_ON)
    resumed = replies.resume(context)
    if reminder := replies.reminder(context.after(resumed)):
        return [*resumed, *reminder]
    return _confirmed(given, resumed, words.GOING_ON) if audience.paused else [*resumed, context.tell(words.NOT_PAUSED)]


def run_again(context: InputContext, given: GivenCommand) -> Meaning:
    """The run that failed goes on from where it broke, even after a follow-up. Otherwise the last is run again."""
    run, full_run = context.state.run, context.state.last_full_run
    if run is None:
        return nothing_running(context, given)
    if failed := next((one for one in (run, full_run) if one and one.failed), None):
        return starting.again(context, failed, resumes=True)
    if run.setup.kind == "short_answer":
        return starting.before_a_panel(context, run.opened)
    if run.awaits_material:
        return starting.again(context, run)
    return starting.again(context, full_run or run)


def wrap_up(context: InputContext, given: GivenCommand) -> Meaning:
    """During the closing there is nothing to end, unless the reply that asks for this would reopen the talk."""
    run = context.run
    would_reopen = run.audience.unheard and not (run.ending.closing or run.ending.reopened)
    if run.phase is Phase.CLOSING and not would_reopen:
        return [*replies.resume(context), context.tell(words.ALREADY_CLOSING)]
    return _confirmed(given, [context.signed(e.TalkEnded(reason=e.Reason.WRAPPED_UP, final=True))], words.WRAPPING_UP)


def _when_to_speak(run: Run, name: str) -> str:
    """Says when an agent that is called on gets the floor."""
    chosen = run.work.chosen
    if chosen and chosen.speaker == name:
        return words.IS_SPEAKING
    if run.talk.openers:
        return words.SPEAKS_AFTER_THE_OPENINGS
    if run.panel.edges or run.panel.drafts:
        return words.SPEAKS_IN_ORDER
    return words.speaks_after(chosen.speaker) if chosen and run.work.tool_uses else words.SPEAKS_NEXT


def _give_the_floor(context: InputContext, name: str) -> list[e.Event]:
    """However often replies have had the turn under way redone, it now gives way. Openings are written together."""
    if _when_to_speak(context.run, name) == words.IS_SPEAKING:
        return replies.resume(context)
    return [context.signed(e.Commanded(command="next", to=name, redo=context.run.phase is not Phase.OPENING))]


def call_on(context: InputContext, given: GivenCommand) -> Meaning:
    run, name = context.run, given.agent
    assert name, "someone is called on"
    if run.phase is Phase.CASTING and run.setup.frames not in ("chosen", "follow_up"):
        return Notice(words.NOT_SEATED_YET)
    if run.phase is Phase.CLOSING and run.ending.reopened:
        return Notice(words.ALREADY_CLOSED)
    if obstacle := _obstacle_to_more_turns(run):
        return Notice(obstacle, public=True)
    events, when = _give_the_floor(context, name), _when_to_speak(run, name)
    if given.in_other_words:
        return [*events, e.Noted(note=words.is_seated(name, when))]
    return events if when == words.SPEAKS_NEXT else [*events, context.tell(f"{name} {when}.")]


def ask_agent(context: InputContext, given: GivenCommand) -> Meaning:
    return starting.start(context, Asked(given.text), given.agent)


def _obstacle_to_more_turns(run: Run) -> str | None:
    """People can raise the cap on turns, and no other."""
    ending = run.ending
    if ending.closing and ending.reopened:
        return words.ALREADY_CLOSED
    if ending.talk_ended and ending.talk_ended.reason in (e.Reason.BUDGET, e.Reason.TIME_LIMIT):
        return words.cannot_go_on(ending.talk_ended.reason)
    return None


def more_turns(context: InputContext, given: GivenCommand) -> Meaning:
    run, turns = context.run, max(1, min(given.number, _MOST_TURNS_AT_ONCE))
    if obstacle := _obstacle_to_more_turns(run):
        return Notice(obstacle, public=True)
    return [context.signed(e.Extended(turns=turns)), e.Noted(note=words.extended(turns))]


def more_rounds(context: InputContext, given: GivenCommand) -> Meaning:
    return more_turns(context, given._replace(number=given.number * len(context.run.panel.agents)))


def sum_up(context: InputContext, given: GivenCommand) -> Meaning:
    run = context.run
    if not run.talk.turns:
        return Notice(words.NOTHING_TO_SUM_UP, public=True)
    if any(isinstance(side_call.cause, e.Commanded) for side_call in run.side_calls.open):
        return Notice(words.SUMMARY_COMING)
    return [context.signed(e.Commanded(command="summary"))]


def add_seat(context: InputContext, given: GivenCommand) -> Meaning:
    run = context.run
    assert given.agent, "a seat is for a role"
    if run.phase is Phase.CASTING and context.listens:
        return replies.reply(context, Typed(given.text), is_read=True)  # It is acted on once there is a panel.
    if run.phase is Phase.CASTING:
        return Notice(words.NOT_SEATED_YET)
    if name := find(given.agent, run.panel.names):
        return call_on(context, given._replace(agent=name))
    agent = stock_agent(given.agent)
    if obstacle := obstacle_to_a_seat(context.state, run.panel, agent.name) or _obstacle_to_more_turns(run):
        return Notice(obstacle, public=True)
    return [
        *_as_talk(context, given),
        e.Seated(setup=replace(run.setup, panel=with_seat(run.panel, agent), reseated=True), by=context.by),
        e.Extended(turns=_TURNS_FOR_A_NEWCOMER, by=context.by, sent=context.sent),
        *_give_the_floor(context, agent.name),
        e.Noted(note=words.joins(agent.name, _when_to_speak(run, agent.name))),
    ]


def end_the_answer(context: InputContext, given: GivenCommand) -> Meaning:
    """The button under an answer can be pressed just before its run has ended. The press is read again after that."""
    run = context.run
    is_answered = run.talk.turns >= run.last_turn and run.panel.closing == "none"
    if is_answered and run.setup.kind != "discussion" and given.run:
        return [e.Ended(reason=e.Reason.MAX_TURNS)]
    return Notice(wording.ALREADY_RUNNING)


def end_to_read_it_all(context: InputContext, given: GivenCommand) -> Meaning:
    """The turns so far were taken without the rest, so the button ends the run. The press is read again after that."""
    run = context.run
    if given.run != run.number or not run.reading.offer:
        return Notice(words.READ_IT_ALL_LATER)
    detail = f"{words.STARTS_AGAIN_TO_READ} {_interrupted_calls(run)}".rstrip()
    return [context.signed(e.Ended(reason=e.Reason.STOPPED, detail=detail))]


def read_it_all(context: InputContext, given: GivenCommand) -> Meaning:
    """Puts the question again, with the budget that the offer named."""
    for run in (context.state.run, context.state.last_full_run):
        if run and run.reading.offer and given.run in (None, run.number):
            return starting.again(context, run, reads_all=run.reading.offer)
    return Notice(words.OUT_OF_DATE)


def update_the_verdict(context: InputContext, given: GivenCommand) -> Meaning:
    tally = context.state.tally
    return starting.update(context, tally) if tally else Notice(words.NO_VERDICT_TO_UPDATE)


def ask_a_panel(context: InputContext, given: GivenCommand) -> Meaning:
    openings = context.state.openings
    number = given.run or len(openings)
    if not 0 < number <= len(openings):
        return Notice(words.OUT_OF_DATE)
    return starting.before_a_panel(context, openings[number - 1])
