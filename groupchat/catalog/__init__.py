"""Panels as files: reading them, writing them, and the built-in ones."""

from groupchat.catalog.loading import DEFAULT_PANEL, builtin_panel, builtin_panels, load_folder, load_panel, parse_panel
from groupchat.catalog.panel_set import PanelSet
from groupchat.catalog.writing import as_file

__all__ = [
    "DEFAULT_PANEL",
    "PanelSet",
    "as_file",
    "builtin_panel",
    "builtin_panels",
    "load_folder",
    "load_panel",
    "parse_panel",
]
