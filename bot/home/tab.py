"""The Home tab as one person sees it.

Slack allows 100 blocks. A workspace's panel takes at most two, and each other list is packed into a few sections.
"""

import asyncio
from collections.abc import Iterator, Sequence

from bot.home import decisions, recent, words
from bot.home.rights import Rights
from bot.slack.api import Json
from bot.slack.forms import button, header
from bot.slack.markup import line, mrkdwn
from bot.slack.messages import actions, context, section
from bot.store import team
from bot.store.team import MAX_PANELS, StoredChannel, StoredPanel
from bot.workspace.membership import channels_of, unarchived
from bot.workspace.panels import in_channel, with_workspace
from bot.workspace.rules import is_reserved
from groupchat import Panel
from groupchat.catalog import PanelSet

_SECTION = 3000
_SECTIONS_A_LIST = 6


def closed_tab(why: str) -> Json:
    return {"type": "home", "blocks": [section(mrkdwn(why))]}


async def tab(rights: Rights) -> Json:
    services, db = rights.services, rights.services.db
    panels, channels, discussions, joined = await asyncio.gather(
        team.stored_panels(db),
        team.stored_channels(db),
        team.recent(db, rights.user),
        channels_of(services.slack, rights.user),
    )
    panel_set = with_workspace(services, panels)
    default = None if panel_set.framing else mrkdwn(panel_set.default.name)
    blocks = [
        header(words.START),
        section(words.how_to_start(mrkdwn(services.slack.me.name), default)),
        header(words.RECENT),
        *(_packed(await recent.entries(services, discussions, joined or ())) or [context(words.NO_RECENT)]),
        header(words.DECISIONS),
        *await decisions.latest(rights, joined),
        header(words.OWN_PANELS),
        context(words.panels_used(len(panels)) if panels else words.NO_PANELS),
        *(block for stored in panels[:MAX_PANELS] for block in _own_panel(rights, panel_set, stored)),
        *_for_editors(rights, button(words.NEW, "new", style="primary")),
        header(words.CHANNELS),
        *_channels(rights, panel_set, channels, joined),
        *_for_editors(rights, button(words.SET_CHANNEL, "channel")),
        header(words.STOCK_PANELS),
        *_packed([_summary(panel) for panel in services.panel_set.panels.values()]),
    ]
    return {"type": "home", "blocks": blocks}


def _for_editors(rights: Rights, offer: Json) -> list[Json]:
    return actions(offer) if rights.may_edit else []


def _summary(panel: Panel) -> str:
    heading = f"*{mrkdwn(panel.name)}* · {line(', '.join(panel.names), 300)}"
    return f"{heading}\n{line(panel.description, 500)}".rstrip()


def _own_panel(rights: Rights, panel_set: PanelSet, stored: StoredPanel) -> Iterator[Json]:
    lines = [_summary(stored.panel) if stored.panel else f"*{line(stored.key, 300)}*"]
    if is_reserved(rights.services, stored.key):
        lines.append(f":warning: {words.SHADOWED}")
    elif error := panel_set.broken.get(stored.key):
        lines.append(f":warning: {line(words.unusable(error.problems[0].message), 500)}")
    yield section("\n".join(lines))
    offers = (
        (rights.owns(stored) and stored.panel, button(words.EDIT, "edit", stored.key)),
        (stored.panel, button(words.EXPORT, "export", stored.key)),
        (rights.owns(stored), button(words.DELETE, "delete", stored.key, "danger")),
    )
    yield from actions(*(each for offered, each in offers if offered))


def _channels(
    rights: Rights, panel_set: PanelSet, stored: dict[str, StoredChannel], joined: dict[str, Json] | None
) -> list[Json]:
    set_up = {*stored, *rights.services.config.channels}
    if set_up and joined is None:
        return [context(words.CHANNELS_UNKNOWN)]
    lines = []
    for channel in sorted(set_up & unarchived(joined)):
        there = in_channel(rights.services, panel_set, channel, stored.get(channel, StoredChannel()))
        name = there.default_name or words.FRAMED
        default = mrkdwn(words.cannot_run(there.unusable_default) if there.unusable_default else name)
        lines.append(words.channel_line(f"<#{channel}>", default, line(there.brief, 200)))
    return _packed(lines) or [context(words.NO_CHANNELS)]


def _packed(entries: Sequence[str]) -> list[Json]:
    """Joins entries into as few sections as hold them, and says how many were left out."""
    texts: list[str] = []
    for index, entry in enumerate(entries):
        if texts and len(f"{texts[-1]}\n\n{entry}") <= _SECTION:
            texts[-1] += f"\n\n{entry}"
        elif len(texts) < _SECTIONS_A_LIST:
            texts.append(entry)
        else:
            return [*map(section, texts), context(words.left_out(len(entries) - index))]
    return [*map(section, texts)]
