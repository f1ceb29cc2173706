"""Every command that can be given in a thread. To add one, write its handler and give it a row in `COMMANDS`.

The table is what typed lines and buttons are matched against, and what the help is made from.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from groupchat import events as e
from groupchat.flow import starting, steering
from groupchat.flow.acts import Asked, HostCommand, InputContext, Meaning, Notice, Typed
from groupchat.state import Phase, Run, State
from groupchat.text import words
from groupchat.text.commands import bare_words, command_words, which_of

Handler = Callable[[InputContext, "Order"], Meaning]


def _never(state: State) -> bool:
    return False


def _always(state: State) -> bool:
    return True


def _during_a_run(state: State) -> bool:
    return state.live is not None


def _until_a_run_has_had_its_say(state: State) -> bool:
    return state.live is not None or _has_failed(state) or starting.awaits_material(state)


def _has_failed(state: State) -> bool:
    return state.run is not None and state.run.failed


def _nothing_running(context: InputContext, order: "Order") -> Meaning:
    return Notice(words.NOTHING_RUNNING)


@dataclass(frozen=True)
class Command:
    name: str
    """What its button and a host's handler call it."""
    phrases: tuple[str, ...]
    """The ways to type it, as `command_words` gives them. The help shows the first."""
    help: str
    during: Handler | None = None
    """What it does to a live run. Without one, the host carries it out, whether a run is live or not."""
    between: Handler = _nothing_running
    without_mention: Callable[[State], bool] = _during_a_run
    """When it counts though it was not addressed to the bot."""
    takes_agent: bool = False
    fits_a_role: bool = False
    """Someone who is playing a part might say it, so from them only the bare word is the command."""

    @property
    def steers(self) -> bool:
        return self.during is not None

    @property
    def usage(self) -> str:
        return f"{self.phrases[0]} NAME" if self.takes_agent else self.phrases[0]


class Order(NamedTuple):
    """A command as someone gave it."""

    command: Command
    text: str = ""
    agent: str | None = None
    run: int | None = None
    """The run whose button was pressed, if one was."""

    def carry_out(self, context: InputContext) -> Meaning:
        if self.command.during is None:
            return HostCommand(self.command.name, self.run)
        if context.state.live:
            return self.command.during(context, self)
        return self.command.between(context, self)


def _stop(context: InputContext, order: Order) -> Meaning:
    return [context.signed(e.Ended(reason=e.Reason.STOPPED, detail=_interrupted_calls(context.run)))]


def _interrupted_calls(run: Run) -> str:
    """What people must know of the tools that a stop cuts off. The sandbox counts only if it had to be approved."""
    running = (use for use in run.work.tool_uses if use.running)
    return words.may_have_taken_effect(use.call for use in running if use.approval or use.call.name != "python")


def _pause(context: InputContext, order: Order) -> Meaning:
    return [context.signed(e.Commanded(command="pause"))]


def _continue(context: InputContext, order: Order) -> Meaning:
    for wait in context.run.audience.waits.values():
        if "continue" in wait.choices:
            return steering.answer(context, wait, "continue")
    return steering.resume(context)


def _run_again(context: InputContext, order: Order) -> Meaning:
    """The run that failed goes on from where it broke. Otherwise the last full one is run again."""
    state = context.state
    if state.run is None:
        return _nothing_running(context, order)
    if _has_failed(state):
        return starting.again(context, state.run.opened, resumes=True)
    if starting.awaits_material(state):
        return starting.again(context, state.run.opened)
    return starting.again(context, state.basis or state.run.opened)


def _wrap_up(context: InputContext, order: Order) -> Meaning:
    if context.run.phase is Phase.CLOSING:
        return steering.resume(context)
    return [context.signed(e.TalkEnded(reason=e.Reason.WRAPPED_UP, final=True))]


def _next(context: InputContext, order: Order) -> Meaning:
    chosen = context.run.work.chosen
    if chosen and chosen.speaker == order.agent:
        return steering.resume(context)
    # Openings are written together, so that agent speaks first after them.
    redo = context.run.phase is not Phase.OPENING and steering.earns_redo(context.run)
    return [context.signed(e.Commanded(command="next", to=order.agent, redo=redo))]


def _ask_agent(context: InputContext, order: Order) -> Meaning:
    return starting.start(context, Asked(order.text), order.agent)


COMMANDS = (
    Command("stop", ("stop", "stop it"), "ends it at once, with no closing", _stop, fits_a_role=True),
    Command("pause", ("pause",), "has it wait", _pause, fits_a_role=True),
    Command(
        "continue",
        ("continue", "resume"),
        "goes on",
        _continue,
        between=_run_again,
        without_mention=_until_a_run_has_had_its_say,
        fits_a_role=True,
    ),
    Command("wrap_up", ("wrap up", "wrapup", "wrap it up"), "goes straight to the closing", _wrap_up),
    Command("next", ("next",), "has that agent speak next", _next, between=_ask_agent, takes_agent=True),
    Command("help", ("help",), "shows this", without_mention=_never),
    Command("panels", ("panels",), "lists the panels", without_mention=_never),
    Command("usage", ("usage",), "shows what was spent today", without_mention=_never),
    Command("share", ("share", "share to channel"), "posts the verdict in the channel", without_mention=_never),
    Command("export", ("export",), "uploads the transcript"),
    Command("forget", ("forget",), "erases what is stored of the thread", without_mention=_always),
)
BY_NAME = {command.name: command for command in COMMANDS}


def read_command(text: str, agents: tuple[str, ...] = ()) -> Order | None:
    """A message is a command only if it is nothing else."""
    said = command_words(text)
    for command in COMMANDS:
        if not command.takes_agent and said in command.phrases:
            return Order(command, text)
        if command.takes_agent and (agent := _agent_after(command.phrases, text, agents)):
            return Order(command, text, agent)
    return None


def _agent_after(phrases: tuple[str, ...], text: str, agents: tuple[str, ...]) -> str | None:
    return next(filter(None, (which_of(text, agents, after=phrase) for phrase in phrases)), None)


def command_in(line: Typed, run: Run | None) -> Order | None:
    """Like `read_command`, for a line in a discussion whose latest run this is."""
    order = read_command(line.text, run.panel.names if run else ())
    has_the_floor = run is not None and run.audience.wait_of("seat") is not None and not run.audience.paused
    if order and order.command.fits_a_role and has_the_floor and not line.names_the_bot:
        return order if bare_words(line.text) == order.command.phrases[0] else None
    return order


def is_stop(text: str) -> bool:
    return command_words(text) in BY_NAME["stop"].phrases


def tries_to_steer(text: str) -> bool:
    """For when the run is not at hand: a command, or what would be one with the right agent or the right wait."""
    said = command_words(text)
    first, _, name = said.partition(" ")
    calls_on_someone = first in BY_NAME["next"].phrases and 0 < len(name.split()) <= 2
    return calls_on_someone or said in words.CHOICES or read_command(text) is not None


def command_help(*, steers: bool, mention: str = "") -> str:
    """A Markdown list of the commands that steer a run, or of those that the host carries out."""
    return "\n".join(f"- `{mention}{each.usage}` {each.help}" for each in COMMANDS if each.steers == steers)
