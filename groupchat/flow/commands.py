"""Every command that can be given in a thread. To add one, write its handler and give it a row in `COMMANDS`.

The table is what typed lines and buttons are matched against, and what the help is made from.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from groupchat import events as e
from groupchat.flow import starting, steering
from groupchat.flow.acts import Asked, HostCommand, InputContext, Meaning, Notice
from groupchat.state import Phase, State
from groupchat.text import words
from groupchat.text.commands import command_words, which_of

Handler = Callable[[InputContext, "Order"], Meaning]


def _never(state: State) -> bool:
    return False


def _always(state: State) -> bool:
    return True


def _during_a_run(state: State) -> bool:
    return state.live is not None


def _during_a_run_or_after_a_failure(state: State) -> bool:
    return state.live is not None or _has_failed(state)


def _has_failed(state: State) -> bool:
    return bool(state.run and state.run.ended and state.run.ended.reason is e.Reason.FAILED)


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
    return [context.signed(e.Ended(reason=e.Reason.STOPPED))]


def _pause(context: InputContext, order: Order) -> Meaning:
    return [context.signed(e.Commanded(command="pause"))]


def _continue(context: InputContext, order: Order) -> Meaning:
    for wait in context.run.audience.waits.values():
        if "continue" in wait.choices:
            return steering.answer(context, wait, "continue")
    return steering.resume(context)


def _run_again(context: InputContext, order: Order) -> Meaning:
    """The run that failed, or else the last full one."""
    state = context.state
    if state.run is None:
        return _nothing_running(context, order)
    if _has_failed(state):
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
    redo = steering.earns_redo(context.run)
    return [context.signed(e.Commanded(command="next", to=order.agent, redo=redo))]


def _ask_agent(context: InputContext, order: Order) -> Meaning:
    return starting.start(context, Asked(order.text), order.agent)


COMMANDS = (
    Command("stop", ("stop", "stop it"), "ends it at once, with no closing", _stop),
    Command("pause", ("pause",), "has it wait", _pause),
    Command(
        "continue",
        ("continue", "resume"),
        "goes on",
        _continue,
        between=_run_again,
        without_mention=_during_a_run_or_after_a_failure,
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


def is_stop(text: str) -> bool:
    return command_words(text) in BY_NAME["stop"].phrases


def command_help(*, steers: bool, mention: str = "") -> str:
    """A Markdown list of the commands that steer a run, or of those that the host carries out."""
    return "\n".join(f"- `{mention}{each.usage}` {each.help}" for each in COMMANDS if each.steers == steers)
