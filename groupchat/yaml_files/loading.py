"""Fits a YAML document to a model, and gives each problem its line."""

import json
import os
import re
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from groupchat.yaml_files.document import MappingEntry, Node, read_document
from groupchat.yaml_files.encoding import MAX_BYTES, TOO_LARGE, normalise, read_text
from groupchat.yaml_files.problems import FileError, NotAMapping, Place, Problem, shorten
from groupchat.yaml_files.scalars import snake_case
from groupchat.yaml_files.shapes import below, keys, shapes
from groupchat.yaml_files.summary import Example, summarise
from groupchat.yaml_files.wording import explain

M = TypeVar("M", bound=BaseModel)

_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?(e[+-]?[0-9]{1,2})?")


def load_yaml(
    path: str | os.PathLike[str], model: type[M], context: dict[str, Any] | None = None, example: Example | None = None
) -> M:
    """The file at `path` as a `model`. Raises FileError."""
    return _parse(read_text(path), model, os.fspath(path), context, example)


def parse_yaml(
    text: str, model: type[M], source: str, context: dict[str, Any] | None = None, example: Example | None = None
) -> M:
    """`text` as a `model`. Raises FileError, whose problems name `source`. Validators get `context`.

    With an `example`, many problems are summarised, and a text that is nothing like it is shown the example.
    """
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise FileError(Problem(source, None, (), TOO_LARGE))
    return _parse(normalise(text), model, source, context, example)


def _parse(text: str, model: type[M], source: str, context: dict[str, Any] | None, example: Example | None) -> M:
    try:
        root = read_document(text, source)
    except NotAMapping as error:
        if example:
            error.summary = f"{error}\n{example}"
        raise
    fitting = _Fitting(source, {(): root.line})
    data = fitting.value(root, [model], ())
    try:
        return model.model_validate(data, context=context)
    except ValidationError as error:
        problems = [
            replace(problem, source=source, line=fitting.line(problem.path)) for problem in explain(error, model)
        ]
    refusal = FileError(*sorted(problems, key=lambda problem: problem.line or 0))
    if example:
        refusal.summary = summarise(refusal.problems, data, model, example)
    raise refusal


@dataclass(slots=True)
class _Fitting:
    """Turns nodes into plain data under the model's own spelling of each key, noting the lines."""

    source: str
    lines: dict[Place, int] = field(default_factory=dict)

    def line(self, place: Place) -> int:
        """The line of a place or, if the file does not have it, of its nearest parent."""
        while place not in self.lines:
            place = place[:-1]
        return self.lines[place]

    def value(self, node: Node, expected: list[Any], place: Place) -> object:
        if isinstance(node.value, dict):
            return self.mapping(node.value, expected, place)
        if isinstance(node.value, list):
            self.lines.update({(*place, index): item.line for index, item in enumerate(node.value)})
            return [
                self.value(item, _inside(expected, index), (*place, index)) for index, item in enumerate(node.value)
            ]
        # A field of any type has nothing to decide with, so there the quotes decide, as in JSON.
        if node.value and node.plain and Any in expected and _JSON_SCALAR.fullmatch(node.value.lower()):
            return json.loads(node.value.lower())
        return node.value

    def mapping(self, entries: dict[str, MappingEntry], expected: list[Any], place: Place) -> dict[str, object]:
        known = [key for shape in expected for key in keys(shape)]
        spellings = {_loose(key): key for key in known}
        chosen: dict[str, MappingEntry] = {}
        for typed, entry in entries.items():
            key = typed if typed in known else spellings.get(_loose(typed), typed)
            earlier = chosen.get(key)
            if earlier and not earlier.merged and not entry.merged:
                cause = f'"{shorten(typed)}" is given twice (first on line {earlier.line})'
                raise FileError(Problem(self.source, entry.line, place, cause))
            if earlier is None or not entry.merged:
                chosen[key] = entry
        self.lines.update({(*place, key): entry.line for key, entry in chosen.items()})
        return {
            key: self.value(entry.node, _inside(expected, key), (*place, key))
            for key, entry in chosen.items()
            # An empty value is a key not given, but a mistyped key is still worth reporting.
            if entry.node.value is not None or (known and key not in known)
        }


def _loose(key: str) -> str:
    return snake_case(key).replace("_", "")


def _inside(expected: list[Any], step: str | int) -> list[Any]:
    annotations = [below(shape, step) for shape in expected]
    return [shape for annotation in annotations if annotation is not None for shape in shapes(annotation)]
