"""The panels that one channel can call: the operator's, the workspace's own, and the channel's settings."""

import asyncio
import logging
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from bot.services import Services
from bot.slack.people import channels_of
from bot.store import team
from bot.store.team import ChannelSettings, StoredChannel, StoredPanel
from bot.workspace.rules import WORKSPACE, forbidden, is_reserved
from groupchat import FileError
from groupchat.catalog import PanelSet, as_file, builtin_panels
from groupchat.names import canonical
from groupchat.panel.copies import derive
from groupchat.yaml_files import Problem

log = logging.getLogger(__name__)

_RENAMED = (
    'The team\'s panel "%s" is now "%s", because a built-in panel has its old name. Channels that chose it in Slack '
    "follow it if its creator is in them. If the config file names it, change the name there."
)


async def panel_set_for(services: Services, channel: str | None) -> PanelSet:
    """Gives the panels as they are now, with the channel's default and brief if a channel is given."""
    if channel is None:
        return with_workspace(services, await team.stored_panels(services.db))
    panels, stored = await asyncio.gather(team.stored_panels(services.db), team.stored_channel(services.db, channel))
    return in_channel(services, with_workspace(services, panels), channel, stored)


def with_workspace(services: Services, stored: Iterable[StoredPanel]) -> PanelSet:
    """Adds the team's panels to the operator's. One that cannot be read, or breaks the rules, is listed as broken."""
    panels, broken = dict(services.panel_set.panels), dict(services.panel_set.broken)
    for each in stored:
        if is_reserved(services, each.key):
            continue
        if each.panel is None:
            broken[each.key] = FileError(Problem(WORKSPACE, None, (), "this version of the bot cannot read it"))
        elif problems := list(forbidden(services, each.panel)):
            broken[each.key] = FileError(*problems)
        else:
            panels[each.key] = each.panel
        if each.key in broken:
            panels.pop(each.key, None)
    panel_set = replace(services.panel_set, panels=panels, broken=broken)
    return _with_default(panel_set, panel_set.default.name)


def _with_default(panel_set: PanelSet, name: str) -> PanelSet:
    if default := panel_set.get(name):
        return replace(panel_set, default=default, unusable_default="")
    return replace(panel_set, unusable_default=name)


def in_channel(services: Services, panel_set: PanelSet, channel: str, stored: StoredChannel) -> PanelSet:
    """Applies a channel's default panel and brief. What was set in Slack comes before the config file."""
    chosen = stored.settings or ChannelSettings()
    configured = services.config.channels.get(channel)
    panel_set = replace(panel_set, brief=chosen.brief or (configured.brief if configured else ""))
    if chosen.deleted_panel and not is_reserved(services, canonical(chosen.deleted_panel)):
        return replace(panel_set, unusable_default=chosen.deleted_panel, framing=False)
    name = chosen.panel or chosen.deleted_panel or (configured.panel if configured else None)
    return _with_default(replace(panel_set, framing=False), name) if name else panel_set


async def rename_clashing_panels(services: Services, loaded: PanelSet) -> None:
    """Renames each of the team's panels whose name a built-in panel has taken since: `review` becomes `team-review`.

    Workers that start together all choose the same name, and only one of them can replace the record. Channels are
    changed first, so that the next start finishes the job if this one is cut short.
    """
    db = services.db
    stored_panels = await team.stored_panels(db)
    taken = {*loaded.panels, *loaded.broken, *(stored.key for stored in stored_panels)}
    for stored in stored_panels:
        if stored.panel is None or loaded.panels.get(stored.key) not in builtin_panels():
            continue
        name, numbers = f"team-{stored.name}", count(2)
        while canonical(name) in taken:
            name = f"team-{stored.name}-{next(numbers)}"
        joined = await channels_of(services.slack, stored.creator or "", archived_too=True)
        await team.repoint_channels(db, stored.key, name, joined or ())
        file = as_file(derive(stored.panel, name=name))
        if await team.save_panel(db, name, file, stored.creator or "", replaces=stored) is None:
            log.warning(_RENAMED, stored.name, name)
