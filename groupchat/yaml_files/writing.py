"""Writes YAML that people can edit, and that reads back as the same data."""

import io
import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

# Older YAML readers take these for booleans and base-60 numbers.
_MISREAD = re.compile(r"y|n|yes|no|on|off|[-+]?\d[\d_:.]*", re.IGNORECASE)


class _Representer(SafeRepresenter):
    def text(self, text: str) -> Any:
        style = None
        if not re.sub(r"[\n\u200c\u200d\u00a0\u3000]", "", text).isprintable() or _MISREAD.fullmatch(text):
            style = '"'
        elif "\n" in text:
            # A literal block needs fragile extra marks for space at its start or blank lines at its end.
            style = "|" if text.removesuffix("\n") == text.strip() != "" else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)

    def mapping(self, mapping: Mapping[str, object]) -> Any:
        # Given pairs instead of a mapping, the library keeps their order.
        return self.represent_mapping("tag:yaml.org,2002:map", list(mapping.items()))


_Representer.add_representer(str, _Representer.text)
_Representer.add_representer(dict, _Representer.mapping)


def dump_yaml(data: object) -> str:
    """Writes block-style YAML with the keys in their order. It takes whatever pydantic can write as JSON."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style = False
    yaml.width = 2**30
    yaml.indent(mapping=2, sequence=4, offset=2)
    output = io.StringIO()
    yaml.dump(to_jsonable_python(data), output)
    return output.getvalue()
