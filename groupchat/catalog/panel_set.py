"""The panels that people can call by name."""

from dataclasses import dataclass

from groupchat.names import canonical
from groupchat.panel import Panel
from groupchat.yaml_files import FileError


@dataclass(frozen=True)
class PanelSet:
    """The panels on offer in one place, with the default one and the files that could not be read."""

    panels: dict[str, Panel]
    """The usable panels, by canonical name."""
    broken: dict[str, FileError]
    """The error of each broken file, by the canonical stem of its name."""
    default: Panel
    brief: str = ""
    """What every discussion in the channel is told."""
    unusable_default: str = ""
    """The name of the panel that is meant to be the default, if it cannot run. No other takes its place."""
    framing: bool = False
    """Nobody has chosen a default, so a small call picks the panel for each question."""

    @property
    def default_name(self) -> str | None:
        """The name of the default panel, or None if framing picks one for each question."""
        if self.framing:
            return None
        return self.unusable_default or self.default.name

    def get(self, name: str) -> Panel | None:
        return self.panels.get(canonical(name))
