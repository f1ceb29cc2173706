"""The operator's optional YAML file, named by ROUNDTABLE_CONFIG."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field

from bot.errors import SetupError
from bot.settings import Settings
from groupchat.catalog import DEFAULT_PANEL
from groupchat.files import Mistake, Seconds, load_yaml
from groupchat.functions import Function
from groupchat.models import Price, Provider
from groupchat.panel import Definition, Name, Positive
from groupchat.tools import McpServer, Sandbox, Toolbox


def _slack_ids(kind: str, initials: str) -> BeforeValidator:
    def checked(given: object) -> object:
        ids = given if isinstance(given, list | tuple) else [given]
        for index, id_ in enumerate(ids):
            if not re.fullmatch(rf"[{initials}][A-Z0-9]+", str(id_)):
                raise Mistake(f'expected a {kind}\'s Slack ID, such as {initials[0]}012AB3CD, got "{id_}"', index)
        return ids

    return BeforeValidator(checked)


Key = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
UserIds = Annotated[tuple[str, ...], _slack_ids("person", "UW")]


class Config(Definition):
    providers: dict[Key, Provider] = {}
    prices: dict[str, Price] = {}
    mcp_servers: dict[Key, McpServer] = {}
    tools: tuple[Function, ...] = ()
    sandbox: Sandbox = Sandbox()
    admins: UserIds = ()
    default_panel: Name = DEFAULT_PANEL
    max_running: Positive = 500
    retention: Annotated[Seconds, Field(ge=60, le=3650 * 86_400)] = 30 * 86_400

    def toolbox(self) -> Toolbox:
        try:
            return Toolbox(self.tools, mcp_servers=self.mcp_servers, sandbox=self.sandbox)
        except LookupError as error:
            raise SetupError(str(error)) from None


def load_config(settings: Settings) -> Config:
    if settings.config is None:
        return Config()
    return load_yaml(settings.config, Config, {"folder": settings.config.parent})
