"""The operator's YAML files: the optional one named by ROUNDTABLE_CONFIG, and panels to go over the built-in ones."""

import logging
import math
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from bot.errors import SetupError
from bot.setup.settings import Settings
from groupchat import FileError, McpServer, Panel, Price, Provider, Sandbox, Toolbox, load_panel
from groupchat.catalog import DEFAULT_PANEL, PanelSet, builtin_panels, load_folder
from groupchat.functions import Function
from groupchat.names import canonical
from groupchat.panel.definition import Definition, Lines, Name, Positive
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
    max_source_mb: Positive = 500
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


def _required(name: str, panels: dict[str, Panel], broken: dict[str, FileError]) -> Panel:
    if panel := panels.get(canonical(name)):
        return panel
    known = ", ".join(panel.name for panel in panels.values())
    raise broken.get(canonical(name)) or SetupError(f'There is no panel named "{name}". There are: {known}.')


def _named_or_default(panel_set: PanelSet, name: str | None) -> Panel:
    return _required(name, panel_set.panels, panel_set.broken) if name else panel_set.default


def load_panel_set(settings: Settings, config: Config) -> PanelSet:
    if settings.panels and not settings.panels.is_dir():
        raise SetupError(f"ROUNDTABLE_PANELS must be a folder of panel files, and {settings.panels} is not a folder.")
    own, errors = load_folder(settings.panels) if settings.panels else ([], [])
    broken = {canonical(Path(error.problems[0].source).stem): error for error in errors}
    # A broken file that is meant to replace a built-in panel must not quietly give way to it.
    stock = [panel for panel in builtin_panels() if panel.name not in broken]
    panels = {canonical(panel.name): panel for panel in (*stock, *own)}
    framing = config.framing and "default_panel" not in config.model_fields_set
    default = _required(config.default_panel, panels, broken)
    return PanelSet(panels, broken, default, framing=framing, reads_questions=config.framing)


def choose_panel(panel_set: PanelSet, config: Config, name: str | None) -> tuple[Panel, list[Panel]]:
    """Finds the panel to start with, by name and never by path, and those that framing may pick instead.

    With no name, a question is framed wherever Slack would frame it. `auto` also overrides a default panel.
    """
    if not name and panel_set.framing:
        return panel_set.default, list(panel_set.panels.values())
    if name == "auto" and name not in {*panel_set.panels, *panel_set.broken}:
        return panel_set.default, list(panel_set.panels.values()) if config.framing else []
    return _named_or_default(panel_set, name), []


def find_panel(settings: Settings, config: Config, name: str | None) -> Panel:
    """Finds a panel by its name or its file's path. With no name, it gives the default one."""
    if name and (Path(name).suffix.lower() in (".yml", ".yaml") or os.sep in name):
        return load_panel(name)
    panel_set = load_panel_set(settings, config)
    if name and not panel_set.get(name) and Path(name).is_file():
        return load_panel(name)
    return _named_or_default(panel_set, name)
