"""The operator's optional YAML file, named by ROUNDTABLE_CONFIG."""

from typing import Annotated

from pydantic import Field

from bot.settings import Settings
from groupchat.catalog import DEFAULT_PANEL
from groupchat.files import Seconds, load_yaml
from groupchat.models import Price, Provider
from groupchat.panel import Definition, Name


class Config(Definition):
    providers: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Provider] = {}
    prices: dict[str, Price] = {}
    default_panel: Name = DEFAULT_PANEL
    retention: Annotated[Seconds, Field(ge=60, le=3650 * 86_400)] = 30 * 86_400


def load_config(settings: Settings) -> Config:
    if settings.config is None:
        return Config()
    return load_yaml(settings.config, Config, {"folder": settings.config.parent})
