"""Parses and writes YAML text. Parsing keeps within limits, and words syntax errors plainly.

No value is constructed, so no tag is ever acted on. The limits hold before any alias is expanded.
"""

import io
import re
from typing import Any

from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML, AliasEvent, Node, ScalarEvent
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.representer import SafeRepresenter
from ruamel.yaml.scanner import Scanner

from groupchat.yaml_files.problems import shorten

MAX_DEPTH = 32
MAX_VALUES = 20_000
MAX_CHARACTERS = 2_000_000
TOO_DEEP = f"values are nested deeper than the limit of {MAX_DEPTH} levels"

_SAFE_TAGS = {"!!str", "!!int", "!!float", "!!bool", "!!map", "!!seq"}
_ASSIGNMENT = re.compile(r"\s*(?:- +)*([\w-][\w -]{0,40}): +(\S.*)")
# Older YAML readers take these for booleans and base-60 numbers.
_MISREAD = re.compile(r"y|n|yes|no|on|off|[-+]?\d[\d_:.]*", re.IGNORECASE)


class Malformed(Exception):
    """A text cannot be read as YAML. The arguments are the line and the cause."""


def line_of(node_or_event: Any) -> int:
    return int(node_or_event.start_mark.line) + 1


def tag_of(node_or_event: Any) -> str:
    """The tag in its short form. A node with none written has the one that YAML implies, such as `!!null` for `~`."""
    return str(node_or_event.tag).replace("tag:yaml.org,2002:", "!!")


class _ShallowScanner(Scanner):
    """Stops early at deep brackets. The scanner reads far ahead, and goes through all open brackets at each step."""

    def fetch_flow_collection_start(self, *args: Any, **kwargs: Any) -> None:
        if self.flow_level > MAX_DEPTH:
            raise Malformed(self.reader.line + 1, TOO_DEEP)
        super().fetch_flow_collection_start(*args, **kwargs)


class Tree(Composer):
    """The nodes of one YAML document, from `root` down. Building it raises Malformed.

    `values` and `characters` measure the document with its aliases written out.
    """

    def __init__(self, text: str) -> None:
        yaml = YAML(typ="safe", pure=True)
        yaml.Scanner = _ShallowScanner
        super().__init__(yaml)
        self.warn_double_anchors = False
        self.values = self.characters = 0
        self._sizes: dict[Node, tuple[int, int]] = {}
        try:
            yaml.get_constructor_parser(text)  # Points the parser at the text.
            self.root = self._only_document()
        except MarkedYAMLError as error:
            raise Malformed(*_syntax_fault(error, text.rstrip("\n").split("\n"))) from None
        except ReaderError as error:
            cause = f"there is an invisible character (U+{ord(text[error.position]):04X}) here; delete it"
            raise Malformed(text.count("\n", 0, error.position) + 1, cause) from None
        except (YAMLError, ValueError, OverflowError, AssertionError):
            # The parser lets these out for an escape beyond Unicode and for an unknown %YAML version.
            cause = "this is not valid YAML; check the backslashes and any line starting with %"
            raise Malformed(yaml.reader.line + 1, cause) from None

    def _only_document(self) -> Node:
        documents: list[Node] = []
        while self.check_node():
            line = line_of(self.parser.peek_event())
            if tag_of(node := self.get_node()) != "!!null":
                documents.append(node)
            if len(documents) > 1:
                raise Malformed(line, "a second document starts here; a file holds only one")
        if not documents:
            raise Malformed(1, "the file is empty; expected lines like `key: value`")
        return documents[0]

    def compose_node(self, parent: Any, index: Any) -> Any:
        """The library calls this for each key and each value."""
        event = self.parser.peek_event()
        if cause := self._refusal(event):
            raise Malformed(line_of(event), cause)
        values, characters = self.values, self.characters
        node = super().compose_node(parent, index)
        if isinstance(event, AliasEvent):
            self.values += self._sizes[node][0]
            self.characters += self._sizes[node][1]
        else:
            self.values += 1
            self.characters += len(event.value) if isinstance(event, ScalarEvent) else 0
            self._sizes[node] = (self.values - values, self.characters - characters)
        for count, limit, unit in (self.values, MAX_VALUES, "values"), (self.characters, MAX_CHARACTERS, "characters"):
            if count > limit:
                cause = f"with aliases written out, the file is over the limit of {limit:,} {unit}"
                raise Malformed(line_of(event), cause)
        return node

    def _refusal(self, event: Any) -> str | None:
        """Why the node that `event` starts is refused. A name that may be a password without quotes is left out."""
        if self.depth > MAX_DEPTH:
            return TOO_DEEP
        if isinstance(event, AliasEvent):
            if event.anchor not in self.anchors:
                return "what follows the * refers to no earlier anchor; if this is text, put it in quotes"
            if self.anchors[event.anchor] not in self._sizes:
                return f"the alias *{shorten(event.anchor)} is used inside its own value"
        elif event.tag is not None and (tag := tag_of(event)) not in _SAFE_TAGS:
            named = f"the tag {shorten(tag)}" if tag.startswith("!!python") else "a tag, which starts with !,"
            return f"{named} is not supported; if this is text, put it in quotes"
        return None


def _syntax_fault(error: MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    """Rewords the parser's error as the line to look at, and what to do there."""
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


class _Representer(SafeRepresenter):
    def text(self, text: str) -> Any:
        style = None
        if not re.sub(r"[\n\u200c\u200d\u00a0\u3000]", "", text).isprintable() or _MISREAD.fullmatch(text):
            style = '"'
        elif "\n" in text:
            # A literal block needs fragile extra marks for space at its start or blank lines at its end.
            style = "|" if text.removesuffix("\n") == text.strip() != "" else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Representer.add_representer(str, _Representer.text)


def dump_yaml(data: object) -> str:
    """Writes block-style YAML with the keys in their order. It takes whatever pydantic can write as JSON."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.width = 2**30
    yaml.indent(mapping=2, sequence=4, offset=2)
    output = io.StringIO()
    yaml.dump(to_jsonable_python(data), output)
    return output.getvalue()
