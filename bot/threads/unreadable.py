"""A thread that this release cannot read is left as it is for one that can. Only `forget` cannot wait for that."""

from bot.services import Services
from bot.slack.reading import readable, typed
from bot.slack.replies import tell_once
from bot.store import threads
from bot.store.database import Thread
from bot.store.incoming import Incoming
from bot.store.lease import Lease, acquire
from bot.threads import commands, words
from groupchat import clock
from groupchat.host import is_stop, read_command

LOOK_AGAIN_SECONDS = 60


async def attend(services: Services, thread: Thread, fence: str, silence: float) -> float | None:
    """Tells people why nothing happens, or erases the thread. Returns when it next needs a worker."""
    outline = await threads.read_outline(services.db, thread)
    for incoming in outline.unread:
        if _says_forget(incoming):
            starters = await commands.starters_of(services, thread, outline.starters)
            refusal = commands.refusal_to_forget(services, incoming, starters, outline.last_opened)
            if refusal is None:
                return await _forget(services, thread, fence, silence, incoming, outline)
            await _tell(services, thread, incoming, refusal)
        elif _expects_an_answer(incoming):
            await _tell(services, thread, incoming, words.left_for_a_newer_version(services.slack.me.name))
    return clock.now() + LOOK_AGAIN_SECONDS


def _says_forget(incoming: Incoming) -> bool:
    if incoming.kind != "message" or incoming.workflow:
        return False
    order = read_command(readable(incoming.text, {}))
    return order is not None and order.command.name == "forget"


def _expects_an_answer(incoming: Incoming) -> bool:
    if incoming.kind == "message":
        return not incoming.workflow and (incoming.mentioned or is_stop(typed(incoming)))
    return incoming.kind in ("click", "stop") and bool(incoming.user)


async def _forget(
    services: Services, thread: Thread, fence: str, silence: float, incoming: Incoming, outline: threads.Outline
) -> float | None:
    lease = await acquire(services.db, thread, fence, silence, any_format=True)
    if not isinstance(lease, Lease):
        return lease  # A worker that can read the thread has it, and will do this itself.
    await lease.erase_unknown_keys()
    await commands.erase(services, lease, incoming, outline.starters)
    await _tell(services, thread, incoming, words.FORGOTTEN)
    return clock.now()


async def _tell(services: Services, thread: Thread, incoming: Incoming, text: str) -> None:
    await tell_once(services.slack, services.db, thread, incoming, text, within=services.db.retention)
