"""The panels that can be called by name: the built-in ones, and over them the operator's files."""

import os
from pathlib import Path

from bot.errors import SetupError
from bot.setup.config import Config
from bot.setup.settings import Settings
from groupchat import FileError, Panel, load_panel
from groupchat.catalog import PanelSet, builtin_panels, load_folder
from groupchat.names import canonical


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
    return PanelSet(panels, broken, _required(config.default_panel, panels, broken), framing=framing)


def by_name(panel_set: PanelSet, config: Config, name: str | None) -> tuple[Panel, list[Panel]]:
    """Finds a panel by name, never by path. With `auto`, it also lists the panels that framing may pick instead."""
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
