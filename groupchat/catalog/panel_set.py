"""The panels that people can call by name."""

from dataclasses import dataclass

from groupchat.names import canonical
from groupchat.panel import Panel
from groupchat.yaml_files import FileError


@dataclass(frozen=True)
class PanelSet:
    panels: dict[str, Panel]
    """By canonical name."""
    broken: dict[str, FileError]
    """By the canonical stem of the file's name."""
    default: Panel
    brief: str = ""
    """What every discussion in the channel is told."""
    unusable_default: str = ""
    """The name of the panel that is meant to be the default, if it cannot run. No other takes its place."""
    framing: bool = False
    """Nobody has chosen a default, so a small call picks the panel for each question."""

    @property
    def default_name(self) -> str | None:
        """None if framing picks."""
        if self.framing:
            return None
        return self.unusable_default or self.default.name

    def get(self, name: str) -> Panel | None:
        return self.panels.get(canonical(name))
