"""The commands that the engine leaves to its host. Each has a row in the engine's table, and a handler here."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from bot import audit
from bot.decisions import changes, outcomes, typed
from bot.decisions import search as decisions
from bot.decisions import store as stored_decisions
from bot.poll import asking, tally_words
from bot.poll import words as poll_words
from bot.services import Services
from bot.slack import words as slack_words
from bot.slack.api import SlackError, upload
from bot.store import copies, team, threads
from bot.store.database import Thread
from bot.store.incoming import Incoming
from bot.store.lease import Lease
from bot.thread_input import ThreadInput
from bot.threads import edits, export, start, words
from bot.workspace import info
from bot.workspace.panels import panel_set_for
from groupchat import Person, wording
from groupchat import events as e
from groupchat.host import acts

Handler = Callable[[ThreadInput, acts.HostCommand], Awaitable[list[e.Event]]]
HANDLERS: dict[str, Handler] = {}


class Forgotten(Exception):
    """The thread's keys are gone, and the lease with them."""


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
        return given.whisper(slack_words.NOTHING_STORED)
    if (tally := given.state.tally) is None:
        return given.whisper(words.NO_VERDICT)
    if command.run not in (None, tally.run):
        return given.whisper(tally_words.SUPERSEDED)
    if (id_ := f"share:{tally.run}") in given.state.inputs:
        return given.whisper(words.ALREADY_SHARED)
    return [e.Shared(id=id_, by=await given.person(), run=tally.run)]


@_handles("poll")
async def _poll(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    services, thread = given.services, given.lease.thread
    if (order := await asking.read_order(services.people, given.incoming.text)) is None:
        return edits.refusal(given, poll_words.how_to_poll(given.bot_name))
    asker, panels = await given.person(), await panel_set_for(services, thread.channel)
    opening = given.interpret(acts.Asked(order.question, is_polled=True), asker, panels)
    if isinstance(opening, acts.Notice):
        return edits.refusal(given, opening.text)
    assert isinstance(opening, acts.Opening)
    first, *told = await asking.invite(services, thread, asker, order.request)
    if isinstance(first, e.Ended):
        notes = (event.note for event in told if isinstance(event, e.Noted))
        return edits.refusal(given, " ".join((first.detail, *notes)))
    events = await start.with_thread(given, opening)
    return [*events, first, *told] if any(isinstance(event, e.Opened) for event in events) else events


@_handles("decided")
async def _decided(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    return await typed.decided(given, command.words)


@_handles("outcome")
async def _outcome(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    return await outcomes.typed(given, command.words)


@_handles("decisions")
async def _decisions(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    await decisions.post_listing(given, command.words, or_nearest=command.in_other_words)
    return given.note("")


@_handles("export")
async def _export(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    services, thread = given.services, given.lease.thread
    decided = await stored_decisions.load_many(services.db, [thread])
    if given.state.run is None and not decided:
        return given.whisper(slack_words.NOTHING_STORED)
    if not services.slack.me.can("files:write"):
        return given.note(words.EXPORT_NEEDS_SCOPE)
    log = await threads.read_log(services.db, thread)
    text, workbook = (
        await asyncio.to_thread(export.as_markdown, log, decided),
        await asyncio.to_thread(export.workbook, log),
    )

    async def send() -> None:
        try:
            await upload(services.slack, thread, f"roundtable-{thread.ts}.md", text.encode())
            if workbook:
                await upload(services.slack, thread, f"roundtable-{thread.ts}.xlsx", workbook)
        except SlackError as error:
            given.whisper(words.export_failed(error.code))

    given.audit("export")  # Before the upload, whose outcome may be unclear.
    given.replies.meanwhile(send())
    return given.note("")


@_handles("forget")
async def _forget(given: ThreadInput, command: acts.HostCommand) -> list[e.Event]:
    state = given.state
    last_opened = state.run.opened.sent if state.run else 0
    starters = await starters_of(given.services, given.lease.thread, state.starters)
    if refusal := refusal_to_forget(given.services, given.incoming, starters, last_opened):
        return given.whisper(refusal)
    if state.live:
        # First the run is stopped and its thread left tidy. What ends a run is read once more after that.
        stopped = given.interpret(acts.Pressed("stop"), await given.person())
        assert isinstance(stopped, list)
        return stopped
    await erase(given.services, given.lease, given.incoming, state.starters)
    given.whisper(words.FORGOTTEN if starters else slack_words.NOTHING_STORED)
    raise Forgotten


async def starters_of(services: Services, thread: Thread, logged: Sequence[Person]) -> list[Person]:
    """Returns who started the thread's runs. A decision outlasts the log, and still knows whose thread it was."""
    return list(filter(None, (await stored_decisions.starter_of(services.db, thread), *logged)))


def refusal_to_forget(
    services: Services, incoming: Incoming, starters: Sequence[Person], last_opened: float
) -> str | None:
    """Returns why the thread may not be erased, if so. It cannot be undone, so the bot must be addressed."""
    if not incoming.mentioned:
        return words.how_to_forget(services.slack.me.name)
    if starters and incoming.user not in (starters[0].id, *services.config.admins):
        return wording.only_for(starters[0], "have it forgotten")
    if incoming.sent < last_opened:
        return words.FORGET_CAME_LATE
    return None


async def erase(services: Services, lease: Lease, incoming: Incoming, starters: Sequence[Person]) -> None:
    await services.withdraw_copies(lease.thread, copies.ALL)
    await changes.erase(services, lease.thread)
    await team.unremember(lease.db, {starter.id for starter in starters}, lease.thread)
    await lease.erase(incoming.sent)
    audit.in_thread("forget", incoming.user, lease.db.team, lease.thread)
