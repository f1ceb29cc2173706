"""The commands that the engine leaves to its host. Each has a row in the engine's table, and a handler here."""

from collections.abc import Awaitable, Callable, Sequence

from bot.discussions import export, previous
from bot.discussions.thread_input import ThreadInput
from bot.services import Services
from bot.slack import files, words
from bot.slack.api import SlackError
from bot.store import team, threads
from bot.store.incoming import Incoming
from bot.store.lease import Lease
from bot.workspace import info
from groupchat import Person
from groupchat.host import State, acts, closing_id, interpret
from groupchat.host import events as e
from groupchat.host import words as engine_words

Handler = Callable[[ThreadInput, acts.HostCommand], Awaitable[list[e.Event]]]
HANDLERS: dict[str, Handler] = {}


class Forgotten(Exception):
    """The thread's keys are gone, and the lease with them."""


async def carry_out(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    return await HANDLERS[command.name](given, command)


def _handles(name: str) -> Callable[[Handler], Handler]:
    return lambda handler: HANDLERS.setdefault(name, handler)


@_handles("help")
async def _help(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    return given.note(await info.help_text(given.services, given.lease.thread.channel))


@_handles("panels")
async def _panels(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    return given.note(await info.panel_list(given.services, given.lease.thread.channel))


@_handles("usage")
async def _usage(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    return given.whisper(await info.usage(given.services, given.incoming.user, given.lease.thread.channel))


@_handles("share")
async def _share(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    if given.state.run is None:
        return given.whisper(words.NOTHING_STORED)
    number = command.run or given.state.last_verdict
    card = next((entry for entry in reversed(given.state.entries) if entry.id == closing_id(number)), None)
    if card is None:
        return given.whisper(words.NO_VERDICT)
    if (id_ := f"share:{number}") in given.state.inputs:
        return given.whisper(words.ALREADY_SHARED)
    by, question = await given.person(), _question_of(given.state, number)
    note = words.shared(by.name, e.author(question), question.text, card.text)
    return [e.Noted(id=id_, note=note, broadcast=True)]


def _question_of(state: State, run_number: int) -> e.Opened:
    """The opening that first put this run's question, which is an earlier one if someone only said `continue`."""
    opened = state.openings[run_number - 1]
    return next((first for first in state.openings if opened.source and first.id == opened.source), opened)


@_handles("export")
async def _export(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    services, thread = given.services, given.lease.thread
    if given.state.run is None:
        return given.whisper(words.NOTHING_STORED)
    if not services.slack.me.can("files:write"):
        return given.note(words.EXPORT_NEEDS_SCOPE)
    text = export.as_markdown(await threads.read_log(services.db, thread))

    async def upload() -> None:
        try:
            await files.upload(services.slack, thread, f"roundtable-{thread.ts}.md", text)
        except SlackError as error:
            given.whisper(words.export_failed(error.code))

    given.view.meanwhile(upload())
    return given.note("")


@_handles("forget")
async def _forget(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    state = given.state
    last_opened = state.run.opened.sent if state.run else 0
    if refusal := refusal_to_forget(given.services, given.incoming, state.starters, last_opened):
        return given.whisper(refusal)
    if state.live:
        # First the run is stopped and its thread left tidy. What ends a run is read once more after that.
        stopped = interpret(given.context(await given.person()), acts.Pressed("stop"))
        assert isinstance(stopped, list)
        return stopped
    await erase(given.services, given.lease, given.incoming, state.starters)
    given.whisper(words.FORGOTTEN if state.starters else words.NOTHING_STORED)
    raise Forgotten


def refusal_to_forget(
    services: Services, incoming: Incoming, starters: Sequence[Person], last_opened: float
) -> str | None:
    """Erasing cannot be undone, so the word alone is not enough: it must be addressed to the bot."""
    if not incoming.mentioned:
        return words.how_to_forget(services.slack.me.name)
    if starters and incoming.user not in (starters[0].id, *services.config.admins):
        return engine_words.only_for(starters[0], "have it forgotten")
    if incoming.sent < last_opened:
        return words.FORGET_CAME_LATE
    return None


async def erase(services: Services, lease: Lease, incoming: Incoming, starters: Sequence[Person]) -> None:
    await previous.withdraw(services, lease.thread)
    await team.unremember(lease.db, {starter.id for starter in starters}, lease.thread)
    await lease.erase(incoming.sent)
