"""Panels as files: reading them, writing them, and the built-in ones."""

from groupchat.catalog.files import (
    DEFAULT_PANEL,
    as_file,
    builtin_panel,
    builtin_panels,
    load_folder,
    load_panel,
    parse_panel,
)
from groupchat.catalog.panel_set import PanelSet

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
