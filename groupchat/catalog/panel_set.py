"""The panels that people can call by name."""

from dataclasses import dataclass

from groupchat.files import FileError
from groupchat.names import canonical
from groupchat.panel import Panel


@dataclass(frozen=True)
class PanelSet:
    panels: dict[str, Panel]
    """By canonical name."""
    broken: dict[str, FileError]
    """By the canonical stem of the file's name."""
    default: Panel
    brief: str = ""
    """What every discussion in the channel is told."""

    def get(self, name: str) -> Panel | None:
        return self.panels.get(canonical(name))
