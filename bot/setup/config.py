"""The operator's optional YAML file, named by ROUNDTABLE_CONFIG."""

import logging
import math
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from bot.errors import SetupError
from bot.setup.settings import Settings
from groupchat import McpServer, Panel, Price, Provider, Sandbox, Toolbox
from groupchat.catalog import DEFAULT_PANEL
from groupchat.functions import Function
from groupchat.panel import Definition, Lines, Name, Positive
from groupchat.yaml_files import Choice, Dollars, Mistake, Seconds, load_yaml

log = logging.getLogger(__name__)


def _slack_ids(kind: str, initials: str) -> BeforeValidator:
    def checked(given: object) -> object:
        ids = given if isinstance(given, list | tuple) else [given]
        for index, id_ in enumerate(ids):
            if not re.fullmatch(rf"[{initials}][A-Z0-9]+", str(id_)):
                raise Mistake(f'expected a {kind}\'s Slack ID, such as {initials[0]}012AB3CD, got "{id_}"', index)
        return ids

    return BeforeValidator(checked)


_Key = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
UserIds = Annotated[tuple[str, ...], _slack_ids("person", "UW")]
ChannelIds = Annotated[tuple[str, ...], _slack_ids("channel", "CG")]


class AccessRules(Definition):
    """Says who may use the bot, and where. With no channels or no people listed, any will do."""

    channels: ChannelIds = ()
    people: UserIds = ()
    outsiders: bool = False
    direct_messages: bool = True
    workflows: Lines = ()


class PersonCap(Definition):
    tokens: Positive = 5_000_000
    usd: Annotated[Dollars, Field(gt=0)] = 2


class ChannelCap(PersonCap):
    tokens: Positive = 20_000_000
    usd: Annotated[Dollars, Field(gt=0)] = 10


class WorkspaceCap(PersonCap):
    tokens: Positive = 50_000_000
    usd: Annotated[Dollars, Field(gt=0)] = 25


class DailyCaps(Definition):
    person: PersonCap = PersonCap()
    channel: ChannelCap = ChannelCap()
    workspace: WorkspaceCap = WorkspaceCap()


class WorkspacePanels(Definition):
    models: Lines = ()
    tools: Lines = ("python",)
    editors: Annotated[Literal["everyone", "admins"], Choice] = "everyone"


class ChannelDefaults(Definition):
    panel: Name | None = None
    brief: Annotated[str, Field(max_length=3000)] = ""


class Config(Definition):
    """The keys of the config file, as docs/config-file.md describes them."""

    providers: dict[_Key, Provider] = {}
    prices: dict[str, Price] = {}
    mcp_servers: dict[_Key, McpServer] = {}
    tools: tuple[Function, ...] = ()
    sandbox: Sandbox = Sandbox()
    admins: UserIds = ()
    access: AccessRules = AccessRules()
    daily_caps: DailyCaps = DailyCaps()
    workspace_panels: WorkspacePanels = WorkspacePanels()
    channels: dict[str, ChannelDefaults] = {}
    default_panel: Name = DEFAULT_PANEL
    framing: bool = True
    steering: bool = True
    max_running: Positive = 500
    max_running_per_person: Positive | None = None
    max_running_per_channel: Positive | None = None
    retention: Annotated[Seconds, Field(ge=60, le=3650 * 86_400)] = 30 * 86_400

    @field_validator("channels")
    @classmethod
    def _by_id(cls, channels: dict[str, ChannelDefaults]) -> dict[str, ChannelDefaults]:
        for key in channels:
            if not re.fullmatch("[CGD][A-Z0-9]+", key):
                raise Mistake("expected a channel's Slack ID, such as C012AB3CD", key)
        return channels

    @property
    def running_limits(self) -> tuple[int, int, int]:
        """The most runs at once for one person, one channel and everyone. Only a flood meets the default shares."""
        person = self.max_running_per_person or math.ceil(self.max_running / 2)
        channel = self.max_running_per_channel or math.ceil(self.max_running * 3 / 4)
        return person, channel, self.max_running

    def toolbox(self) -> Toolbox:
        try:
            return Toolbox(self.tools, mcp_servers=self.mcp_servers, sandbox=self.sandbox)
        except LookupError as error:
            raise SetupError(str(error)) from None

    @asynccontextmanager
    async def open_toolbox(self, only_for: Panel | None = None) -> AsyncIterator[Toolbox]:
        """Connects the MCP servers and warns of any that is down, unless the one panel that will run has no tools."""
        if only_for and not any(agent.tools for agent in only_for.agents):
            yield self.toolbox()
            return
        async with self.toolbox() as toolbox:
            for name, failure in toolbox.failures.items():
                log.warning("MCP server %s: %s", name, failure)
            yield toolbox


def load_config(settings: Settings) -> Config:
    if settings.config is None:
        return Config()
    return load_yaml(settings.config, Config, {"folder": settings.config.parent})
