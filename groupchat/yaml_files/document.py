"""Turns YAML into plain data, under a model's own spelling of each key, and notes the line of each value."""

import json
import re
from typing import Any

from ruamel.yaml import MappingNode, Node, ScalarNode, SequenceNode

from groupchat.yaml_files.problems import FileError, NotAMapping, Place, Problem, shorten
from groupchat.yaml_files.scalars import snake_case
from groupchat.yaml_files.shapes import keys, shape_at
from groupchat.yaml_files.syntax import MAX_DEPTH, TOO_DEEP, Malformed, Tree, line_of, tag_of

_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?(e[+-]?[0-9]{1,2})?")


class Document:
    """The one mapping that a YAML text holds, as `data`. Reading it raises FileError.

    With a `model`, `Max-Turns` is read as its key `max_turns`, and a key with no value counts as not given.
    """

    def __init__(self, text: str, source: str, model: type | None = None) -> None:
        try:
            self.tree = Tree(text)
            root = self.tree.root
            if not isinstance(root, MappingNode):
                found = "a list" if isinstance(root, SequenceNode) else "plain text"
                cause = f"expected lines like `key: value` at the top level, got {found}"
                raise NotAMapping(Problem(source, line_of(root), (), cause))
            self._lines: dict[Place, int] = {(): line_of(root)}
            self.data = self._mapping(root, model, ())
        except Malformed as error:
            line, cause = error.args
            raise FileError(Problem(source, line, (), cause)) from None

    def line(self, place: Place) -> int:
        """The line of a place or, if the file does not have it, of its nearest parent."""
        while place not in self._lines:
            place = place[:-1]
        return self._lines[place]

    def _value(self, node: Node, expected: Any, place: Place, line: int) -> object:
        if len(place) > MAX_DEPTH:
            raise Malformed(line, TOO_DEEP)
        self._lines[place] = line
        if isinstance(node, MappingNode):
            return self._mapping(node, expected, place)
        if isinstance(node, SequenceNode):
            return [
                self._value(item, shape_at(expected, index), (*place, index), line_of(item))
                for index, item in enumerate(node.value)
            ]
        # A field of any type has nothing to decide with, so there the quotes decide, as in JSON.
        if expected is Any and tag_of(node) != "!!str" and _JSON_SCALAR.fullmatch(node.value.lower()):
            return json.loads(node.value.lower())
        return None if tag_of(node) == "!!null" else _text(node)

    def _mapping(self, node: MappingNode, expected: Any, place: Place) -> dict[str, Any]:
        data = {}
        spellings = {_loose(key): key for key in keys(expected)}
        for key, (line, child) in _entries(node, spellings).items():
            inner = shape_at(expected, key)
            value = self._value(child, inner, (*place, key), line)
            # An unknown key is worth reporting even if it has no value.
            if value is not None or inner is None:
                data[key] = value
        return data


def _entries(mapping: MappingNode, spellings: dict[str, str]) -> dict[str, tuple[int, Node]]:
    """Each key of a mapping, with its line and its value. Its own keys win over those that `<<` merges in."""
    own: dict[str, tuple[int, Node]] = {}
    merged: dict[str, tuple[int, Node]] = {}
    for key, value in mapping.value:
        line = line_of(key)
        if not isinstance(key, ScalarNode):
            raise Malformed(line, "a key must be plain text; put a value that starts with { or [ in quotes")
        typed = _text(key)
        if mapping.flow_style and not key.style and ":" in typed and tag_of(value) == "!!null":
            raise Malformed(line, "a space is missing after a colon; if this is text, put it in quotes")
        name = spellings.get(_loose(typed), typed)
        if name in own:
            raise Malformed(line, f'"{shorten(typed)}" is given twice (first on line {own[name][0]})')
        if tag_of(key) != "!!merge":
            own[name] = (line, value)
            continue
        for part in value.value if isinstance(value, SequenceNode) else [value]:
            if not isinstance(part, MappingNode):
                raise Malformed(line, "<< takes an alias of keys and values, like `<<: *defaults`")
            merged = _entries(part, spellings) | merged
    return merged | own


def _text(scalar: Node) -> str:
    # JSON writes an emoji as two escapes, which the parser leaves as two halves.
    return str(scalar.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _loose(key: str) -> str:
    return snake_case(key).replace("_", "")
