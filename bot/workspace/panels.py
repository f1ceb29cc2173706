"""The panels that one channel can call: the operator's, the workspace's own, and the channel's settings."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from bot.services import Services
from bot.store import team
from bot.store.team import ChannelSettings, StoredChannel, StoredPanel
from bot.workspace.rules import WORKSPACE, forbidden, is_reserved
from groupchat import FileError
from groupchat.catalog import PanelSet
from groupchat.yaml_files import Problem


async def panel_set_for(services: Services, channel: str | None) -> PanelSet:
    if channel is None:
        return with_workspace(services, await team.stored_panels(services.db))
    panels, stored = await asyncio.gather(team.stored_panels(services.db), team.stored_channel(services.db, channel))
    return in_channel(services, with_workspace(services, panels), channel, stored)


def with_workspace(services: Services, stored: Iterable[StoredPanel]) -> PanelSet:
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
    """What was set in Slack comes first, then the config file, then the global default."""
    chosen = stored.settings or ChannelSettings()
    configured = services.config.channels.get(channel)
    panel_set = replace(panel_set, brief=chosen.brief or (configured.brief if configured else ""))
    if chosen.deleted_panel:
        return replace(panel_set, unusable_default=chosen.deleted_panel, framing=False)
    name = chosen.panel or (configured.panel if configured else None)
    return _with_default(replace(panel_set, framing=False), name) if name else panel_set
