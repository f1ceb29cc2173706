"""Opening a run: which panel, on what, and with what from the thread."""

import secrets
from typing import Any

from bot.discussions import history
from bot.discussions.occasion import InputContext
from bot.setup.panels import PanelSet
from bot.slack import files, words
from bot.slack.requests import follow_up, split_panel
from bot.store import team
from bot.workspace.panels import panel_set_for
from groupchat import Panel
from groupchat.host import MAX_TOPIC, addressee, can_be_recast, canonical, roles_in
from groupchat.host import events as e


async def start(now: InputContext, text: str, to: str | None = None) -> list[e.Event]:
    panel_set, basis = await panel_set_for(now.services, now.lease.thread.channel), now.state.basis
    name, topic = split_panel(text, {*panel_set.panels, *panel_set.broken})
    if len(topic) > MAX_TOPIC:
        return _refusal(now, words.topic_too_long(len(topic)))
    panel = panel_set.panels.get(name) if name else panel_set.default
    if panel is None:
        return _refusal(now, words.broken_panel(panel_set.broken[name or ""]))
    cast = roles_in(topic) if can_be_recast(panel) else ()
    if name is None and basis and not cast:
        to = to or addressee(topic, (*(agent.name for agent in basis.panel.personas), basis.panel.moderator.name))
        return await _open(now, panel_set, _draft(follow_up(basis.panel, to), topic, to=to, follow_up=True))
    if not topic and basis and not now.incoming.about:
        return await _open(now, panel_set, _draft(panel, basis.text, source=basis.source or basis.id))
    return await _open(now, panel_set, _draft(panel, topic, source="" if topic else now.incoming.about, cast=cast))


async def again(now: InputContext, before: e.Opened) -> list[e.Event]:
    """With the panel as it is defined now, in case it was mended."""
    panel_set = await panel_set_for(now.services, now.lease.thread.channel)
    if not before.follow_up and (error := panel_set.broken.get(canonical(before.panel.name))):
        return now.note(words.broken_panel(error))
    panel = (None if before.follow_up else panel_set.get(before.panel.name)) or before.panel
    return await _open(now, panel_set, before.model_copy(update={"panel": panel, "source": before.source or before.id}))


def _refusal(now: InputContext, why: str) -> list[e.Event]:
    """Under an id of its own, so that a later run still reads the question from the thread."""
    id_ = f"refused:{now.incoming.id}"
    return [] if id_ in now.state.inputs else [e.Noted(id=id_, note=why)]


def _draft(panel: Panel, text: str, **fields: Any) -> e.Opened:
    return e.Opened(panel=panel, text=text, seed=0, **fields)


async def _open(now: InputContext, panel_set: PanelSet, draft: e.Opened) -> list[e.Event]:
    services, incoming, thread = now.services, now.incoming, now.lease.thread
    messages = await history.read(services, thread)
    said, attached = await history.before(services, thread, messages or [], incoming, now.state)
    attached += [(incoming.id, file) for file in incoming.files]
    known = {entry.id: entry.text for entry in now.state.entries} | {event.id: event.text for event in said}
    topic = draft.text or known.get(draft.source, "")
    if not topic and not known and not attached:
        return now.note(words.ask_for_topic(now.bot_name, draft.panel))
    await history.catch_up(services, thread, messages or [], incoming.sent, again=True)
    by = await now.by()
    await team.remember(services.db, by.id, thread, draft.panel.name)
    opening = {
        "id": incoming.id,
        "sent": incoming.sent,
        "by": by,
        "text": topic or words.THREAD_AS_TOPIC,
        "source": draft.source if topic else "",
        "about": incoming.about or draft.about,
        "brief": panel_set.brief,
        "seed": secrets.randbits(32),
    }
    unread = [e.Noted(note=words.COULD_NOT_READ)] if messages is None and thread.ts != incoming.id else []
    return [*said, *await files.read(services.slack, attached), draft.model_copy(update=opening), *unread]
