"""Reads the body of a successful response: bytes in, text out, no I/O.

The body is judged by what it holds, since servers label streams as JSON and JSON as streams.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic_core import from_json

from groupchat.models.datatypes import Completion, ToolCall, Usage
from groupchat.models.faults import FaultMessage, ProviderError, ReportedError
from groupchat.models.lenient import as_text, fields_of, unique_id, valid_unicode

UNSTATED = "unstated"
"""The finish reason of an answer that arrived complete, but gave no reason."""
_MOST_BYTES = 64 * 2**20
_MOST_UNPARSED_BYTES = 4 * 2**20
_lenient_decode = json.JSONDecoder(strict=False).raw_decode
CHARACTERS_PER_CALL = 64
"""What a call counts for against the limit on an answer's length, so that empty ones cannot go on for ever."""


class AnswerReader(ABC):
    """Splits a body into events and enforces the limits. Each API's subclass knows what the events mean."""

    _CUT_SHORT: tuple[str, ...]
    """The finish reasons of an answer that ran into a limit."""
    _FAILURES: Mapping[str, FaultMessage] = {"refusal": FaultMessage.REFUSED}
    """The finish reasons of an answer that failed."""

    def __init__(self, max_tokens: int) -> None:
        self.finish_reason: str | None = None
        self.closed = False
        """The stream said that nothing more will come."""
        # Far more than `max_tokens` can spell, so only a server that ignores the cap gets here.
        self._characters_left = 64_000 + 16 * max_tokens
        self._bytes_left = _MOST_BYTES
        self._max_tokens = max_tokens
        self._line = bytearray()
        self._event = bytearray()
        self._unframed = bytearray()
        """The lines that belong to no event, as in an answer that is not streamed."""
        self._half_surrogate = ""
        self._pieces: list[str] = []
        self.usage: Usage | None = None
        self._failure: FaultMessage | None = None
        self._begun = False

    def feed(self, data: bytes) -> str:
        """Takes the next bytes of the body, and returns the text that they add."""
        known = len(self._pieces)
        *lines, rest = data.split(b"\n")
        if lines and self._line:
            lines[0] = bytes(self._line) + lines[0]
            self._line.clear()
        self._line += rest
        for line in lines:
            if not self.closed and (line or self._event):
                self._read_line(line)
        self._bytes_left -= len(data)
        unparsed = len(self._line) + len(self._event) + len(self._unframed)
        if self._bytes_left < 0 or self._characters_left < 0 or unparsed > _MOST_UNPARSED_BYTES:
            raise ProviderError(FaultMessage.ENDLESS, billed=True)
        return "".join(self._pieces[known:])

    def end(self) -> str:
        """Ends the body, and returns any text that was waiting for that, such as an unstreamed answer's."""
        known = len(self._pieces)
        self.feed(b"\n")
        self._end_event()
        if self.finish_reason is None and (document := _parse_json(self._unframed)) is not None:
            self._read_event(fields_of(document[0] if document and isinstance(document, list) else document))
        if self._characters_left < 0:
            raise ProviderError(FaultMessage.ENDLESS, billed=True)
        return "".join(self._pieces[known:])

    def completion(self) -> Completion:
        """Returns the answer, or raises `ProviderError` if only part of one arrived."""
        if self._failure:
            raise ProviderError(self._failure, billed=True)
        # Some servers give no finish reason. A gateway closes a stream that broke off too, but has no usage for it.
        if self.finish_reason is None and not (self.closed and self.usage and self.usage.output_tokens):
            is_truncated_json = self._unframed.lstrip().startswith(b"{") and _parse_json(self._unframed) is None
            if not self._begun and self._unframed and not is_truncated_json:
                raise ProviderError(FaultMessage.GARBLED)
            raise ProviderError(FaultMessage.BROKE_OFF, billed=True)
        found, fields = self._tool_calls()
        text, calls = "".join(self._pieces), tuple(found)
        wanted_back = {name: value for name, value in fields.items() if value}
        carry = json.dumps(wanted_back, separators=(",", ":")) if calls and wanted_back else ""
        cut_short = self.finish_reason in self._CUT_SHORT
        # Not every server reports the cap, least of all when reasoning has used it up.
        if self.usage and (self.finish_reason in (None, UNSTATED) or not (text or calls)):
            cut_short = cut_short or self.usage.output_tokens >= self._max_tokens
        return Completion(text, self.usage, cut_short, calls, carry)

    @abstractmethod
    def _read_event(self, event: dict[str, Any]) -> None:
        """Takes one event of a stream, or the body of an answer that was not streamed."""

    @abstractmethod
    def _tool_calls(self) -> tuple[Iterable[ToolCall], dict[str, Any]]:
        """Returns the finished answer's calls, and the fields that the provider wants back with their results."""

    def _finish(self, reason: object) -> None:
        """Ends the answer, if a reason is given. A failure is raised only later, since its usage may still come."""
        if reason and isinstance(reason, str):
            self.finish_reason, self._failure = reason, self._failure or self._FAILURES.get(reason)

    def _read_line(self, line: bytes) -> None:
        line = line.removeprefix(b"\xef\xbb\xbf")
        if line.startswith(b"data:"):
            self._read_data(line[5:].strip())
        elif not line.strip():
            self._require_event()
        elif line.startswith(b"error:"):
            raise ReportedError(200, {"error": _parse_json(line[6:])}, billed=self._begun)
        elif not line.startswith((b":", b"event:", b"id:", b"retry:")):
            self._unframed += line

    def _read_data(self, data: bytes) -> None:
        """An event on several lines is parsed only at its end, since trying after each line would be quadratic."""
        if data == b"[DONE]":
            self._require_event()
            self.closed = True
        elif not self._event and (document := _parse_json(data)) is not None:
            if isinstance(document, dict):
                self._read_event(document)
        else:
            self._event += data

    def _end_event(self) -> None:
        if self._event and (document := _parse_json(self._event)) is not None:
            self._event.clear()
            self._read_event(fields_of(document))

    def _require_event(self) -> None:
        self._end_event()
        if self._event:
            # Skipping an event that cannot be read would leave a hole in the text.
            raise ProviderError(FaultMessage.GARBLED, billed=True)

    def _add(self, text: str) -> None:
        if self._half_surrogate or not text.isascii():
            # JSON escapes can split a surrogate pair across events, or leave half of one.
            text, self._half_surrogate = self._half_surrogate + text, ""
            if "\ud800" <= text[-1] <= "\udbff":
                text, self._half_surrogate = text[:-1], text[-1]
            text = valid_unicode(text)
        self._characters_left -= len(text)
        self._pieces.append(text)


def _parse_json(data: bytes | bytearray) -> Any:
    try:
        return from_json(data)
    except ValueError:
        pass  # The slower parser also takes broken UTF-8, and half of a surrogate pair.
    text = data.decode(errors="replace").strip()
    try:
        document, end = _lenient_decode(text)
    except (ValueError, RecursionError):
        return None
    return document if end == len(text) else None


def add_call(calls: dict[str, ToolCall], given_id: Any, name: Any, arguments: Any) -> str:
    """Adds a call, as a provider sent it, to those of an answer. Returns the id that it is kept under."""
    call_id = unique_id(given_id, calls)
    calls[call_id] = ToolCall(call_id, valid_unicode(as_text(name)), valid_unicode(as_text(arguments)))
    return call_id
