"""What a command is, and what each one that steers a run does. `commands` has the table of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from groupchat import events as e
from groupchat import wording
from groupchat.acts import Asked, HostCommand, InputContext, Meaning, Notice
from groupchat.framing import starting
from groupchat.framing.casting import obstacle_to_a_seat, stock_agent
from groupchat.names import find
from groupchat.panel.copies import with_seat
from groupchat.state import Phase, Run
from groupchat.steering import replies, words
from groupchat.talk.words import PAUSED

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
    fits_a_role: bool = False
    """Someone who is playing a part might say it, so from them only the bare word is the command."""
    could_be_an_answer: bool = False
    """In other words it could answer a question, as "that's enough" answers "is 5k enough?"."""

    @property
    def steers(self) -> bool:
        return self.during is not None

    @property
    def opens_a_run(self) -> bool:
        """Whether its button is for after the run that it belongs to."""
        return self.during is end_the_answer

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
            return HostCommand(self.command.name, self.run, self.words)
        if context.state.live:
            return self.command.during(context, self)
        return self.command.between(context, self)


def _confirmed(given: GivenCommand, meaning: Meaning, line: str) -> Meaning:
    if given.in_other_words and isinstance(meaning, list):
        return [*meaning, e.Noted(note=line)]
    return meaning


def _as_talk(context: InputContext, given: GivenCommand) -> list[e.Event]:
    """Lets the agents hear the request too. One that a small call found is in the talk already."""
    return replies.reply(context, given.text, aside=True) if given.text else []


def stop(context: InputContext, given: GivenCommand) -> Meaning:
    return [context.signed(e.Ended(reason=e.Reason.STOPPED, detail=_interrupted_calls(context.run)))]


def _interrupted_calls(run: Run) -> str:
    """Tells people of the tools that a stop cuts off. The sandbox counts only if it had to be approved."""
    running = (use for use in run.work.tool_uses if use.running)
    return words.may_have_taken_effect(use.call for use in running if use.approval or use.call.name != "python")


def pause(context: InputContext, given: GivenCommand) -> Meaning:
    return _confirmed(given, [context.signed(e.Commanded(command="pause"))], PAUSED)


def hold(context: InputContext, given: GivenCommand) -> Meaning:
    """Pauses until this person's next reply, as "hold on" asks. A pause that only `continue` ends stays one."""
    if context.run.audience.paused and not context.run.audience.held_by:
        return Notice(words.ALREADY_PAUSED)
    return [
        context.signed(e.Commanded(command="hold")),
        *_as_talk(context, given),
        e.Noted(note=words.on_hold(context.by)),
    ]


def go_on(context: InputContext, given: GivenCommand) -> Meaning:
    for wait in context.run.audience.waits.values():
        if "continue" in wait.choices:
            return _confirmed(given, replies.answer(context, wait, "continue"), words.GOING_ON)
    return _confirmed(given, replies.resume(context), words.GOING_ON)


def run_again(context: InputContext, given: GivenCommand) -> Meaning:
    """The run that failed goes on from where it broke. Otherwise the last full one is run again."""
    run = context.state.run
    if run is None:
        return nothing_running(context, given)
    if run.failed:
        return starting.again(context, run, resumes=True)
    if run.setup.kind == "short_answer":
        return starting.before_a_panel(context, run.opened)
    if run.awaits_material:
        return starting.again(context, run)
    return starting.again(context, context.state.last_full_run or run)


def wrap_up(context: InputContext, given: GivenCommand) -> Meaning:
    """During the closing there is nothing to end, unless the reply that asks for this would reopen the talk."""
    run = context.run
    would_reopen = run.audience.unheard and not (run.ending.closing or run.ending.reopened)
    if run.phase is Phase.CLOSING and not would_reopen:
        return _confirmed(given, replies.resume(context), words.WRAPPING_UP)
    return _confirmed(given, [context.signed(e.TalkEnded(reason=e.Reason.WRAPPED_UP, final=True))], words.WRAPPING_UP)


def call_on(context: InputContext, given: GivenCommand) -> list[e.Event]:
    chosen = context.run.work.chosen
    if chosen and chosen.speaker == given.agent:
        return replies.resume(context)
    # Openings are written together, so that agent speaks first after them.
    redo = context.run.phase is not Phase.OPENING and replies.earns_redo(context.run)
    return [context.signed(e.Commanded(command="next", to=given.agent, redo=redo))]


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
    if run.phase is Phase.CASTING:
        return replies.reply(context, given.text, listens=context.listens)  # It is read once there is a panel.
    if name := find(given.agent, run.panel.names):
        return [*call_on(context, given._replace(agent=name)), e.Noted(note=words.is_seated(name))]
    agent = stock_agent(given.agent)
    if obstacle := obstacle_to_a_seat(context.state, run.panel, agent.name) or _obstacle_to_more_turns(run):
        return Notice(obstacle, public=True)
    return [
        *_as_talk(context, given),
        e.Seated(setup=replace(run.setup, panel=with_seat(run.panel, agent), reseated=True), by=context.by),
        e.Extended(turns=_TURNS_FOR_A_NEWCOMER, by=context.by, sent=context.sent),
        *call_on(context, given._replace(agent=agent.name)),
        e.Noted(note=words.joins(agent.name)),
    ]


def end_the_answer(context: InputContext, given: GivenCommand) -> Meaning:
    """The button under an answer can be pressed just before its run has ended. The press is read again after that."""
    run = context.run
    is_answered = run.talk.turns >= run.last_turn and run.panel.closing == "none"
    if is_answered and run.setup.kind != "discussion" and given.run:
        return [e.Ended(reason=e.Reason.MAX_TURNS)]
    return Notice(wording.ALREADY_RUNNING)


def update_the_verdict(context: InputContext, given: GivenCommand) -> Meaning:
    poll = context.state.poll
    return starting.update(context, poll) if poll else Notice(words.NO_VERDICT_TO_UPDATE)


def ask_a_panel(context: InputContext, given: GivenCommand) -> Meaning:
    openings = context.state.openings
    number = given.run or len(openings)
    if not 0 < number <= len(openings):
        return Notice(words.OUT_OF_DATE)
    return starting.before_a_panel(context, openings[number - 1])
