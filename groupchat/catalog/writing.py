"""A panel as a file."""

from groupchat.panel import Panel
from groupchat.yaml_files import dump_yaml


def as_file(panel: Panel) -> str:
    """A panel file that loads as this same panel."""
    keys = panel.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    # These would be implied otherwise, and so cannot be left to their defaults.
    if panel.pattern or panel.weights or panel.chooser:
        keys |= {"selection": panel.selection, "allow_repeat": panel.allow_repeat}
    return dump_yaml(keys)
