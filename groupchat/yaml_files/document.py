"""YAML text to a tree of typed text with line numbers.

The tree is built from the parser's events, so that no tag is ever acted on, no scalar is converted, and
the limits hold before an alias is expanded.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import Scanner

from groupchat.yaml_files.problems import FileError, NotAMapping, Problem, shorten

MAX_DEPTH = 32
MAX_VALUES = 20_000
MAX_CHARACTERS = 2_000_000

_NULLS = {"", "~", "null", "Null", "NULL"}
_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "map", "seq")}
_ASSIGNMENT = re.compile(r"\s*(?:- +)*([\w-][\w -]{0,40}): +(\S.*)")
_TOO_DEEP = f"values are nested deeper than the limit of {MAX_DEPTH} levels"


@dataclass(slots=True)
class Node:
    line: int
    value: "str | list[Node] | dict[str, MappingEntry] | None"
    plain: bool = False
    """Whether this is a scalar with no quotes and no tag."""
    values: int = 1
    characters: int = 0
    depth: int = 0
    """`values`, `characters` and `depth` measure the node with its aliases written out."""


@dataclass(frozen=True, slots=True)
class MappingEntry:
    line: int
    node: Node
    merged: bool = False


class _TooDeep(Exception):
    """Its argument is the line."""


class _ShallowScanner(Scanner):
    """The scanner reads far ahead of the events, and goes through all the open brackets at each step."""

    def fetch_flow_collection_start(self, *args: Any, **kwargs: Any) -> None:
        if self.flow_level > MAX_DEPTH:
            raise _TooDeep(self.reader.line + 1)
        super().fetch_flow_collection_start(*args, **kwargs)


def read_document(text: str, source: str) -> Node:
    """The one mapping that `text` holds. Raises FileError."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = _ShallowScanner
    builder = _Builder(source, yaml.parse(text))
    try:
        return builder.document()
    except FileError:
        raise
    except _TooDeep as error:
        line, cause = error.args[0], _TOO_DEEP
    except MarkedYAMLError as error:
        line, cause = _syntax_fault(error, text.rstrip("\n").split("\n"))
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        cause = f"there is an invisible character (U+{ord(text[error.position]):04X}) here; delete it"
    except (YAMLError, ValueError, OverflowError, AssertionError):
        # The parser lets these out for an escape beyond Unicode and for an unknown %YAML version.
        line, cause = (
            builder.line,
            "this is not valid YAML; check the backslashes and any line starting with %",
        )
    raise FileError(Problem(source, line, (), cause))


@dataclass(slots=True)
class _Builder:
    source: str
    stream: Iterator[Any]
    anchors: dict[str, Node | None] = field(default_factory=dict)
    """An anchor maps to None while its value is still being read."""
    line: int = 1

    def refuse(self, cause: str, line: int | None = None) -> NoReturn:
        raise FileError(Problem(self.source, line or self.line, (), cause))

    def until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), end):
            self.line = event.start_mark.line + 1
            yield event

    def document(self) -> Node:
        root = None
        for event in self.until(events.StreamEndEvent):
            if not isinstance(event, events.DocumentStartEvent):
                continue
            start = self.line
            for first in self.until(events.DocumentEndEvent):
                node = self.node(first, 0)
                if node.value is None:
                    continue
                if root is not None:
                    self.refuse("a second document starts here; a file holds only one", start)
                root = node
        if root is None:
            self.refuse("the file is empty; expected lines like `key: value`", 1)
        if not isinstance(root.value, dict):
            found = "a list" if isinstance(root.value, list) else "plain text"
            cause = f"expected lines like `key: value` at the top level, got {found}"
            raise NotAMapping(Problem(self.source, root.line, (), cause))
        return root

    def node(self, event: Any, depth: int) -> Node:
        if depth > MAX_DEPTH:
            self.refuse(_TOO_DEEP)
        if isinstance(event, events.AliasEvent):
            return self.alias(event.anchor)
        if event.tag is not None and event.tag not in _TAGS:
            tag = shorten(event.tag.replace("tag:yaml.org,2002:", "!!"))
            # Here and for an alias, the name is left out if it may well be a password that lacks its quotes.
            named = f"the tag {tag}" if tag.startswith("!!python") else "a tag, which starts with !,"
            self.refuse(f"{named} is not supported; if this is text, put it in quotes")
        if event.anchor:
            self.anchors[event.anchor] = None
        if isinstance(event, events.ScalarEvent):
            node = self.scalar(event)
        elif isinstance(event, events.SequenceStartEvent):
            node = self.sequence(depth)
        else:
            node = self.mapping(depth, in_braces=bool(event.flow_style))
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def alias(self, name: str) -> Node:
        if name not in self.anchors:
            self.refuse("what follows the * refers to no earlier anchor; if this is text, put it in quotes")
        return self.anchors[name] or self.refuse(f"the alias *{shorten(name)} is used inside its own value")

    def scalar(self, event: Any) -> Node:
        plain = event.style is None and event.tag is None
        # JSON writes an emoji as two escapes, which the parser leaves as two halves.
        text = event.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if event.style == ">":
            text = text.replace("\a", "")
        return Node(self.line, None if plain and text in _NULLS else text, plain, characters=len(text))

    def child(self, parent: Node, event: Any, depth: int) -> Node:
        node = self.node(event, depth + 1)
        parent.values += node.values
        parent.characters += node.characters
        parent.depth = max(parent.depth, node.depth + 1)
        if depth + parent.depth > MAX_DEPTH:
            self.refuse(_TOO_DEEP)
        if parent.values > MAX_VALUES:
            self.refuse(f"with aliases written out, the file is over the limit of {MAX_VALUES:,} values")
        if parent.characters > MAX_CHARACTERS:
            self.refuse(f"with aliases written out, the file is over the limit of {MAX_CHARACTERS:,} characters")
        return node

    def sequence(self, depth: int) -> Node:
        node = Node(self.line, None)
        node.value = [self.child(node, event, depth) for event in self.until(events.SequenceEndEvent)]
        return node

    def mapping(self, depth: int, *, in_braces: bool) -> Node:
        node = Node(self.line, None)
        own: dict[str, MappingEntry] = {}
        merged: dict[str, MappingEntry] = {}
        for event in self.until(events.MappingEndEvent):
            line = self.line
            key = self.child(node, event, depth)
            name = key.value if key.value is not None else getattr(event, "value", "")
            if not isinstance(name, str):
                self.refuse("a key must be plain text; put a value that starts with { or [ in quotes", line)
            value = self.child(node, next(self.until(events.MappingEndEvent)), depth)
            if in_braces and key.plain and ":" in name and value.value is None:
                self.refuse("a space is missing after a colon; if this is text, put it in quotes", line)
            if name == "<<" and key.plain:
                merged = self.merge(value, line) | merged
            elif name in own:
                self.refuse(f'"{shorten(name)}" is given twice (first on line {own[name].line})', line)
            else:
                own[name] = MappingEntry(line, value)
        node.value = merged | own
        return node

    def merge(self, node: Node, line: int) -> dict[str, MappingEntry]:
        entries: dict[str, MappingEntry] = {}
        parts = node.value if isinstance(node.value, list) else [node]
        for part in parts:
            if not isinstance(part.value, dict):
                self.refuse("<< takes an alias of keys and values, like `<<: *defaults`", line)
            for name, entry in part.value.items():
                entries.setdefault(name, MappingEntry(entry.line, entry.node, merged=True))
        return entries


def _syntax_fault(error: MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    """The line to look at, and what to do there."""
    problem, context = error.problem or "", error.context or ""
    at = min(error.problem_mark.line + 1, len(lines)) if error.problem_mark else 1
    opened = min(error.context_mark.line + 1, len(lines)) if error.context_mark else at
    text = lines[at - 1]
    if "'\\t'" in problem or re.match(r" *\t", text):
        return at, "there is a tab here; YAML needs spaces instead"
    if fence := next((number for number in (opened, at) if lines[number - 1].startswith("```")), None):
        return fence, "this is a Markdown code fence; keep only the lines between the fences"
    for number in (at - 1, opened, at):
        if number and re.match(r"[ -]*+(?:[\w-]+:)?[\u00a0\u202f\u3000]", lines[number - 1]):
            return number, "there is a no-break space here, as in text copied from a web page; type a plain one"
    if "escape" in problem:
        return at, "a backslash inside double quotes starts an escape; use single quotes, or write \\\\"
    if "quoted scalar" in context:
        return opened, "the quote that opens here is never closed"
    if "flow" in context:
        return opened, "a [ or { here is not closed, or a comma is missing; if this is text, put it in quotes"
    if "simple key" in context:
        return opened, "expected `key: value`, with a space after the colon; indent text that runs on"
    column = error.problem_mark.column if error.problem_mark else 0
    if (assignment := _ASSIGNMENT.match(text)) and column >= assignment.start(2):
        key, value = assignment[1], assignment[2].rstrip()
        example = value if re.fullmatch(r":[\w+:-]{1,60}:", value) else "…"
        cause = "a colon" if "mapping values" in problem else "punctuation"
        return at, f'the value has {cause} that YAML takes as its own; put it in quotes: {key}: "{example}"'
    if "mapping values" in problem:
        return at, (
            "a key cannot start here; check the indentation and that the line above has `key: value`, "
            "or put text with a colon in quotes"
        )
    if "block" in context or "document start" in problem:
        return at, "this line does not line up with those above it; check its indentation and quotes"
    return at, f"this is not valid YAML ({shorten(problem, 100)}); if this is text, put it in quotes"
