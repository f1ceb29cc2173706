"""What people can do about the record of a thread: change their words in it, export it, or have it erased."""

from bot.discussions import export as exports
from bot.discussions.occasion import InputContext
from bot.slack import files, words
from bot.slack.api import SlackError
from bot.slack.requests import split_panel
from bot.store import team, threads
from bot.workspace.panels import panel_set_for
from groupchat.host import events as e


class Forgotten(Exception):
    """The thread's keys are gone, and the lease with them."""


def edits_of(inputs: frozenset[str], message: str) -> list[float]:
    """When the logged edits of a message were made. A deletion is the last there can be."""
    prefix = f"edit:{message}@"
    return [float(id_.removeprefix(prefix)) for id_ in inputs if id_.startswith(prefix)]


async def edit(now: InputContext) -> list[e.Event]:
    """An edit may overtake its message, so during a run it is kept even for one that the log does not have yet."""
    incoming, state, run = now.incoming, now.state, now.state.live
    target, made = incoming.about, float(incoming.id.rpartition("@")[2])
    earlier = edits_of(state.inputs, target)
    if any(other > made for other in earlier) or not (run or earlier or target in state.inputs):
        return []
    text = await now.services.people.plain(incoming.text)
    if incoming.mentioned:
        panel_set = await panel_set_for(now.services, now.lease.thread.channel)
        text = split_panel(text, set(panel_set.panels))[1] or text
    attached = {files.text_id(target, file) for file in incoming.files}
    removed = sorted(id_ for id_ in state.inputs - attached if id_.startswith(f"{target}:file:"))
    seen = any(entry.id == target or entry.id in removed for entry in state.entries)
    events: list[e.Event] = [e.Edited(id=incoming.id, sent=incoming.sent, target=target, text=text, redo=seen)]
    events += (e.Edited(target=id_, redo=False) for id_ in removed)
    if run and made == float("inf") and target in (now.lease.thread.ts, run.opened.source or run.opened.id):
        events.append(now.ended(e.Reason.ABANDONED))
    return events


async def export(now: InputContext) -> list[e.Event]:
    services, thread = now.services, now.lease.thread
    if now.state.run is None:
        return now.whisper(words.NOTHING_STORED)
    if not services.slack.me.can("files:write"):
        return now.note(words.EXPORT_NEEDS_SCOPE)
    text = exports.as_markdown(await threads.read_log(services.db, thread))

    async def upload() -> None:
        try:
            await files.upload(services.slack, thread, f"roundtable-{thread.ts}.md", text)
        except SlackError as error:
            now.whisper(words.export_failed(error.code))

    now.view.meanwhile(upload())
    return now.note("")


async def forget(now: InputContext) -> list[e.Event]:
    services, thread, starters = now.services, now.lease.thread, now.state.starters
    if starters and not now.is_in_charge(starters[0]):
        return now.whisper(words.only_for(starters[0], "have it forgotten"))
    if now.state.run and now.incoming.sent < now.state.run.opened.sent:
        return now.whisper(words.FORGET_CAME_LATE)
    if now.state.live:
        # First the run is stopped and its thread left tidy. What ends a run is read once more after that.
        return [now.ended(e.Reason.STOPPED, by=await now.by())]
    await team.unremember(services.db, {starter.id for starter in starters}, thread)
    await now.lease.erase(now.incoming.sent)
    now.whisper(words.FORGOTTEN if starters else words.NOTHING_STORED)
    raise Forgotten
