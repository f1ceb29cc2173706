"""Describes a tool in a form that every provider takes."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from groupchat.models.datatypes import ToolSpec
from groupchat.models.lenient import fields_of, objects_in

_COMBINERS = ("anyOf", "oneOf", "allOf")
_REFUSED_AT_THE_TOP = (*_COMBINERS, "not", "enum")


def tool_definition(tool: ToolSpec) -> dict[str, Any]:
    """Returns a tool's name, description and parameters.

    Claude and OpenAI refuse a whole request if one schema has alternatives at its top. So the arguments of all the
    alternatives are listed together, and the rule moves to the description. A call is checked against the original.
    """
    # OpenAI refuses an object schema with no `properties`, which is how many tools say that they take nothing.
    parameters = {"type": "object", "properties": {}, **tool.parameters}
    description = tool.description
    if rule := {key: parameters.pop(key) for key in _REFUSED_AT_THE_TOP if key in parameters}:
        parameters["properties"] = {**_offered(rule, tool.parameters), **fields_of(parameters["properties"])}
        description += f"\nThe arguments must also fit this schema: {json.dumps(rule, ensure_ascii=False)}"
    return {"name": tool.name, "description": description, "parameters": parameters}


def _offered(rule: dict[str, Any], root: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the schema of each argument that any alternative names."""
    forms: dict[str, dict[str, Any]] = {}
    for alternative in _alternatives(rule, root):
        for name, form in fields_of(alternative.get("properties")).items():
            forms.setdefault(name, {})[json.dumps(form)] = form
    offered = {}
    for name, distinct in forms.items():
        first, *others = distinct.values()
        offered[name] = {"anyOf": [first, *others]} if others else first
    return offered


def _alternatives(rule: dict[str, Any], root: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields the alternatives at any depth, and the definitions that they refer to, each once."""
    unread = {
        f"#/{key}/{name}": fields_of(definition)
        for key in ("$defs", "definitions")
        for name, definition in fields_of(root.get(key)).items()
    }
    schemas = [rule]
    for schema in schemas:
        yield schema
        schemas += (each for key in _COMBINERS for each in objects_in(schema.get(key)))
        if referred := unread.pop(str(schema.get("$ref")), None):
            schemas.append(referred)
