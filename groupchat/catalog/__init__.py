"""Panels as files: reading and writing them, the built-in ones beside this module, and the set that is on offer."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from groupchat.names import canonical
from groupchat.panel import Panel
from groupchat.yaml_files import Example, FileError, Problem, dump_yaml, load_yaml, parse_yaml

DEFAULT_PANEL = "debate"

_EXAMPLE = Example(
    "a panel file",
    """\
name: launch
agents:
  - name: Sales
    instructions: You answer for revenue.
  - name: Engineer
    instructions: You answer for uptime.
""",
)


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
    reads_questions: bool = False
    """That call reads a question for its roles and options even if its panel was chosen."""

    @property
    def default_name(self) -> str | None:
        """The name of the default panel, or None if framing picks one for each question."""
        if self.framing:
            return None
        return self.unusable_default or self.default.name

    def get(self, name: str) -> Panel | None:
        return self.panels.get(canonical(name))


def load_panel(path: str | Path) -> Panel:
    """Reads a panel file. It may name Python functions, which are imported, so it must be one you trust."""
    return load_yaml(Path(path), Panel, {"folder": Path(path).parent}, _EXAMPLE)


def parse_panel(text: str, source: str = "panel") -> Panel:
    """Reads YAML from anyone. It can name no Python."""
    return parse_yaml(text, Panel, source, {"folder": None}, _EXAMPLE)


def load_folder(folder: Path) -> tuple[list[Panel], list[FileError]]:
    """Reads every panel file in a folder. A broken one does not take the others down."""
    panels: dict[str, tuple[Path, Panel]] = {}
    errors = []
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() not in (".yml", ".yaml") or path.name.startswith((".", "~")):
            continue
        try:
            panel = load_panel(path)
        except FileError as error:
            errors.append(error)
            continue
        first, _ = panels.setdefault(canonical(panel.name), (path, panel))
        if first != path:
            message = f'{first.name} already has a panel named "{panel.name}"'
            errors.append(FileError(Problem(str(path), None, ("name",), message)))
    return [panel for _, panel in panels.values()], errors


@cache
def builtin_panels() -> tuple[Panel, ...]:
    """Reads the panels that ship with the library. They are read as UTF-8, since detecting that takes 25 MB."""
    paths = sorted(Path(__file__).parent.glob("*.yml"))
    return tuple(parse_panel(path.read_text(encoding="utf-8"), path.name) for path in paths)


def builtin_panel(name: str = DEFAULT_PANEL) -> Panel:
    """Gives one of the panels that ship with the library. The default is `debate`."""
    for panel in builtin_panels():
        if panel.name == canonical(name):
            return panel
    known = ", ".join(panel.name for panel in builtin_panels())
    raise LookupError(f'There is no built-in panel "{name}". There are: {known}.')


def as_file(panel: Panel) -> str:
    """Writes a panel file that loads as this same panel."""
    keys = panel.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    # These would be implied otherwise, and so cannot be left to their defaults.
    if panel.pattern or panel.weights or panel.chooser:
        keys |= {"selection": panel.selection, "allow_repeat": panel.allow_repeat}
    return dump_yaml(keys)
