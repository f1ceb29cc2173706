"""The panels that one channel can call: the operator's, the workspace's own, and the channel's settings."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bot.services import Services
from bot.setup.panels import PanelSet
from bot.store import team
from bot.store.team import ChannelSettings, StoredChannel, StoredPanel
from groupchat import FileError, Panel
from groupchat.host import Place, Problem, Voice, shorten

WORKSPACE = "workspace panel"
"""The source of a problem in a stored panel, where one in a file has its path."""


async def panel_set_for(services: Services, channel: str | None) -> PanelSet:
    if channel is None:
        return with_workspace(services, await team.stored_panels(services.db))
    panels, stored = await asyncio.gather(team.stored_panels(services.db), team.stored_channel(services.db, channel))
    return in_channel(services, with_workspace(services, panels), channel, stored)


def is_reserved(services: Services, key: str) -> bool:
    """A broken file keeps its name too, so that nobody in Slack can stand in for it."""
    return key in services.panel_set.panels or key in services.panel_set.broken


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
    return replace(services.panel_set, panels=panels, broken=broken)


def in_channel(services: Services, panel_set: PanelSet, channel: str, stored: StoredChannel) -> PanelSet:
    """What was set in Slack comes first, then the config file, then the global default."""
    chosen = stored.settings or ChannelSettings()
    configured = services.config.channels.get(channel)
    names = (chosen.panel, configured.panel if configured else None)
    default = next((panel for name in names if name and (panel := panel_set.get(name))), panel_set.default)
    return replace(panel_set, default=default, brief=chosen.brief or (configured.brief if configured else ""))


def allowed_models(services: Services) -> list[str]:
    return [name for name in dict.fromkeys((services.models.default, *services.config.workspace_panels.models)) if name]


def forbidden(services: Services, panel: Panel) -> Iterator[Problem]:
    """Each use of a model or a tool that the operator does not allow in the workspace's own panels."""
    models, tools = allowed_models(services), services.config.workspace_panels.tools

    def refusal(place: Place, kind: str, name: str, choices: Iterable[str]) -> Problem:
        message = f'the operator does not allow the {kind} "{shorten(name)}" (allowed: {", ".join(choices) or "none"})'
        return Problem(WORKSPACE, None, place, message)

    voices: list[tuple[Place, Voice]] = [(("agents", index), agent) for index, agent in enumerate(panel.agents)]
    for place, voice in (*voices, (("moderator",), panel.moderator)):
        if voice.model and voice.model not in models:
            yield refusal((*place, "model"), "model", voice.model, models)
    for index, agent in enumerate(panel.agents):
        key, grants = ("seat", ["python"]) if agent.seat == "executor" else ("tools", list(map(str, agent.tools)))
        for grant in grants:
            if not any(_covers(each, grant) for each in tools):
                yield refusal(("agents", index, key), "tool", grant, tools)


def _covers(allowed: str, grant: str) -> bool:
    return grant == allowed or (allowed.endswith(".*") and grant.startswith(allowed.removesuffix("*")))
