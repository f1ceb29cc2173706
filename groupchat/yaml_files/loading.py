"""Loads a file as text, whichever editor saved it, then as plain data with the line of each value, then as a model."""

import json
import os
import re
import stat
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import MappingNode, Node, ScalarNode, SequenceNode

from groupchat.yaml_files.problems import Example, FileError, Place, Problem, explain, shorten, summarise
from groupchat.yaml_files.scalars import snake_case
from groupchat.yaml_files.shapes import keys, shape_at
from groupchat.yaml_files.syntax import MAX_DEPTH, TOO_DEEP, Malformed, Tree, line_of, tag_of

M = TypeVar("M", bound=BaseModel)

MAX_BYTES = 256 * 1024
TOO_LARGE = f"the file is larger than the limit of {MAX_BYTES // 1024} KB"

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
"""A file of settings is mostly ASCII, which is too little to tell one code page from another by."""

_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?(e[+-]?[0-9]{1,2})?")


def load_yaml(
    path: str | os.PathLike[str], model: type[M], context: dict[str, Any] | None = None, example: Example | None = None
) -> M:
    """Reads the file at `path` as `parse_yaml` reads a text."""
    return _parse(read_text(path), model, os.fspath(path), context, example)


def parse_yaml(
    text: str, model: type[M], source: str, context: dict[str, Any] | None = None, example: Example | None = None
) -> M:
    """Reads `text` as a `model`. Raises FileError, whose problems name `source`. Validators get `context`.

    With an `example`, many problems are summarised, and a text that is nothing like it is shown the example.
    """
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise FileError(Problem(source, None, (), TOO_LARGE))
    return _parse(normalise(text), model, source, context, example)


def _parse(text: str, model: type[M], source: str, context: dict[str, Any] | None, example: Example | None) -> M:
    document = Document(text, source, model, example)
    try:
        return model.model_validate(document.data, context=context)
    except ValidationError as error:
        problems = [replace(each, source=source, line=document.line(each.path)) for each in explain(error, model)]
    refusal = FileError(*sorted(problems, key=lambda problem: problem.line or 0))
    if example:
        refusal.summary = summarise(refusal.problems, document.data, model, example)
    raise refusal


def read_text(path: str | os.PathLike[str]) -> str:
    """Reads a text file of at most `MAX_BYTES`, and normalises it. Raises FileError."""
    import chardet

    data = read_start(path, MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FileError(Problem(os.fspath(path), None, (), TOO_LARGE))
    # chardet names no encoding for a text that starts as a binary format does, such as `BM_KEY=1`.
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)["encoding"] or "utf-8"
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := data.decode(encoding)):
            return normalise(text)
    raise FileError(Problem(os.fspath(path), None, (), "this is not a text file; save it as plain text in UTF-8"))


def normalise(text: str) -> str:
    """Gives `text` LF line ends and no byte-order mark."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_start(path: str | os.PathLike[str], most: int) -> bytes:
    """Reads up to `most` bytes of a file. Raises FileError."""
    try:
        mode = Path(path).stat().st_mode
        # Opening a pipe that nobody writes to would hang.
        if stat.S_ISREG(mode):
            with Path(path).open("rb") as file:
                return file.read(most)
        cause = "this is a folder, not a file" if stat.S_ISDIR(mode) else "this is a pipe or a device, not a file"
    except (FileNotFoundError, NotADirectoryError, ValueError):  # ValueError is for a path with a null in it.
        cause = "there is no such file"
    except OSError as error:
        cause = f"the file cannot be read ({(error.strerror or 'unknown cause').lower()})"
    raise FileError(Problem(os.fspath(path), None, (), cause))


class Document:
    """The one mapping that a YAML text holds, as `data`. Reading it raises FileError.

    With a `model`, `Max-Turns` is read as its key `max_turns`, and a key with no value counts as not given.
    """

    def __init__(self, text: str, source: str, model: type | None = None, example: Example | None = None) -> None:
        try:
            self.tree = Tree(text)
            root = self.tree.root
            if not isinstance(root, MappingNode):
                found = "a list" if isinstance(root, SequenceNode) else "plain text"
                cause = f"expected lines like `key: value` at the top level, got {found}"
                refusal = FileError(Problem(source, line_of(root), (), cause))
                if example:
                    refusal.summary = f"{refusal}\n{example}"
                raise refusal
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
