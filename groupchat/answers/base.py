"""The base class of structured answers, and the lenient types of their fields.

A structured call declares its answer once, as a subclass of `Answer`. The schema that the provider gets and the reading
of the reply both come from that class. Reading is lenient about form and never raises: a field that is missing or of
the wrong type is empty, and the caller decides what an empty field means.
"""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator
from pydantic.json_schema import SkipJsonSchema

from groupchat.answers.structured import read_structured, with_lower_keys
from groupchat.languages import code_of
from groupchat.markdown.text import one_line

BULLET = re.compile(r"^[ \t]*+(?:[-*•]|\d++[.)]|[A-H][.)])[ \t]++(.+)", re.MULTILINE)


class Part(BaseModel):
    """An object in an answer. Every field has a default."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _leniently(cls, given: object) -> object:
        if not isinstance(given, Mapping):
            given = cls.from_text(given if isinstance(given, str) else "")
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def from_text(cls, text: str) -> Mapping[str, object]:
        """Finds the fields in plain text, which a model with no JSON mode may write. By default there are none."""
        return {}


class Answer(Part):
    """A whole answer. A field marked `SkipJsonSchema` is understood when a model gives it, but is not asked for."""

    title: ClassVar[str]
    """The schema's name."""
    bare_list: ClassVar[str] = ""
    """The field that a list stands for, if a model gives only the list."""

    is_whole: SkipJsonSchema[bool] = False
    """It was JSON that reached its end. Only such an answer may approve or command anything."""

    @classmethod
    def json_schema(cls, *, without: Collection[str] = (), **choices: Sequence[str]) -> dict[str, Any]:
        """Builds the strict schema. `without` leaves fields out, and `choices` limits a field to the values given."""
        fields = {name: schema for name, schema in _field_schemas(cls).items() if name not in without}
        for name, values in choices.items():
            fields[name] = {"type": "string", "enum": list(values)}
        return {"title": cls.title, **_object(fields)}

    @classmethod
    def read(cls, text: str) -> Self:
        answer = _read(cls, text)
        assert isinstance(answer, cls)
        return answer

    @classmethod
    def read_if_whole(cls, text: str) -> Self:
        """Like `read`, but an answer that breaks off says nothing."""
        answer = cls.read(text)
        return answer if answer.is_whole else cls()


@lru_cache(maxsize=64)
def _read(model: type[Answer], text: str) -> Answer:
    """The plan reads an answer again at each step, hence the cache."""
    found = read_structured(text)
    if isinstance(found.value, dict) and found.value:
        fields = with_lower_keys(found.value)
    elif isinstance(found.value, list) and model.bare_list:
        fields = {model.bare_list: with_lower_keys(found.value)}
    else:
        fields = model.from_text(text)
    return model.model_validate({**fields, "is_whole": found.exact})


@cache
def _field_schemas(model: type[Answer]) -> dict[str, Any]:
    schema = model.model_json_schema()
    return {name: _strict(field, schema.get("$defs", {})) for name, field in schema["properties"].items()}


def _strict(schema: Mapping[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    """Keeps only what every provider's strict mode takes: no references, titles or defaults, and no optional key."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    if "properties" in schema:
        return _object({name: _strict(field, definitions) for name, field in schema["properties"].items()})
    kept = {key: schema[key] for key in ("type", "enum", "items", "maxItems") if key in schema}
    if "items" in kept:
        kept["items"] = _strict(kept["items"], definitions)
    return kept


def _object(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def labelled(text: str, labels: Collection[str]) -> dict[str, str]:
    """Reads text such as "Reason: it is safer. Choice: A". What comes before the first label is under "".

    A label that comes twice with different values is unclear, so it has no value.
    """
    spelt = "|".join(label.replace("_", "[ _]") for label in labels)
    label = rf"(?im)(?:^|(?<=[.,;|]) )[^\w\n]{{0,8}}+_{{0,2}}(?:my |final )?({spelt})[*_]{{0,2}}[:：][*_]{{0,2}}"
    before, *rest = re.split(label, text)
    found = {"": before.strip()}
    for name, written in zip(rest[::2], rest[1::2], strict=True):
        key, value = name.lower().replace(" ", "_"), written.strip().partition("\n\n")[0].strip(" ,;|")
        if found.setdefault(key, value) != value:
            found[key] = ""
    return found


def list_in(value: object) -> list[Any] | None:
    """Returns the list that `value` is, or that it spells as a string of JSON or of bullets. None if there is none."""
    if isinstance(value, list):
        return value
    if not isinstance(value, str):
        return None
    with suppress(ValueError, RecursionError):
        if json.loads(value) == []:
            return []
    if value.lstrip().startswith(("[", "{", "```")) and (found := read_structured(value)).value is not None:
        if not found.exact:
            return None
        inside = with_lower_keys(found.value)
        return inside if isinstance(inside, list) else [inside]
    if BULLET.match(value) and ("\n" in value or value.startswith("- ")):
        return BULLET.findall(value)
    return None


def as_list(value: object) -> list[Any]:
    """Like `list_in`, but any other value is a list of one. JSON that breaks off is never taken for words."""
    if listed := list_in(value):
        return listed
    if value in ([], "[]") or (isinstance(value, str) and value.lstrip().startswith(('["', "[{", '{"'))):
        return []
    return [value]


def as_lines(value: object) -> tuple[str, ...]:
    """Reads a list of short texts. A model with no schema may give each as an object, whose values are then joined."""

    def line(item: object) -> str:
        if isinstance(item, dict):
            item = ": ".join(filter(None, map(one_line, item.values())))
        return one_line(item)

    return tuple(filter(None, map(line, as_list(value))))


def at_most(count: int) -> Any:
    """Asks for a list of at most this length. A longer one is still read."""
    return Field(json_schema_extra={"maxItems": count})


def cut_to(limit: int) -> BeforeValidator:
    """Reads a string as one line of at most this many characters."""
    return BeforeValidator(partial(one_line, limit=limit))


LISTED = BeforeValidator(as_list)
Line = Annotated[str, cut_to(600)]
Lines = Annotated[tuple[str, ...], BeforeValidator(as_lines)]
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
Truth = Annotated[
    bool | None,
    BeforeValidator(lambda value: _TRUTHS.get(str(value).strip().lower())),
    WithJsonSchema({"type": "boolean"}),
]
Language = Annotated[str, BeforeValidator(lambda name: code_of(one_line(name)))]
"""The code of the asker's language, or empty if we have no words in it."""
ASK_FOR_LANGUAGE = '"language": "the two-letter code of the language that the asker wrote in"'
