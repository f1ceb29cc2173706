"""Reads the body of a successful Chat Completions response: bytes in, text out, no I/O.

The body is judged by what it holds, since servers label streams as JSON and JSON as streams.
"""

import json
from typing import Any

from groupchat.models.exchange import Completion, Usage
from groupchat.models.faults import Complaint, Failed, Problem

_MOST_BYTES = 64 * 2**20
_MOST_UNPARSED_BYTES = 4 * 2**20
_CUT_SHORT = ("length", "model_length", "max_tokens")
_FAILED_FINISHES = {
    "content_filter": Problem.REFUSED,
    "refusal": Problem.REFUSED,
    "error": Problem.BROKE_OFF,
    "abort": Problem.BROKE_OFF,
    "insufficient_system_resource": Problem.OVERLOADED,
}
_parse = json.JSONDecoder(strict=False).raw_decode


class Answer:
    def __init__(self, max_tokens: int) -> None:
        self.finish_reason: str | None = None
        self.closed = False
        """The stream said that nothing more will come."""
        # Far more than `max_tokens` can spell, so only a server that ignores the cap gets here.
        self._characters_left = 64_000 + 16 * max_tokens
        self._bytes_left = _MOST_BYTES
        self._line = b""
        self._event = b""
        self._other = bytearray()
        self._half_pair = ""
        self._pieces: list[str] = []
        self._usage: Usage | None = None
        self._begun = False

    def feed(self, data: bytes) -> str:
        """Returns the text that `data` adds."""
        known = len(self._pieces)
        *lines, self._line = (self._line + data).split(b"\n")
        for line in lines:
            if not self.closed and (line or self._event):
                self._read_line(line)
        self._bytes_left -= len(data)
        unparsed = len(self._line) + len(self._event) + len(self._other)
        if self._bytes_left < 0 or self._characters_left < 0 or unparsed > _MOST_UNPARSED_BYTES:
            raise Failed(Problem.ENDLESS, billed=True)
        return "".join(self._pieces[known:])

    def end(self) -> str:
        """The body is over. Returns the text that was waiting for that, as an unstreamed answer's does."""
        known = len(self._pieces)
        self.feed(b"\n")
        if self.finish_reason is None and (document := _document(self._other)) is not None:
            self._read_document(document[0] if document and isinstance(document, list) else document)
        if self._characters_left < 0:
            raise Failed(Problem.ENDLESS, billed=True)
        return "".join(self._pieces[known:])

    def completion(self) -> Completion:
        if self.finish_reason is not None:
            return Completion("".join(self._pieces), self._usage, self.finish_reason in _CUT_SHORT)
        if not self._begun and self._other and not self._half_a_document():
            raise Failed(Problem.GARBLED)
        raise Failed(Problem.BROKE_OFF, billed=True)

    def _half_a_document(self) -> bool:
        return self._other.lstrip().startswith(b"{") and _document(self._other) is None

    def _read_line(self, line: bytes) -> None:
        line = line.removeprefix(b"\xef\xbb\xbf")
        if line.startswith(b"data:"):
            self._read_data(line[5:].strip())
        elif not line.strip():
            if self._event:
                # Skipping an event that cannot be read would leave a hole in the text.
                raise Failed(Problem.GARBLED, billed=True)
        elif line.startswith(b"error:"):
            raise Complaint(200, {"error": _document(line[6:])}, billed=self._begun)
        elif not line.startswith((b":", b"event:", b"id:", b"retry:")):
            self._other += line

    def _read_data(self, data: bytes) -> None:
        if data == b"[DONE]":
            self.closed = True
            return
        # One event's JSON may span several lines.
        self._event += data
        if (document := _document(self._event)) is not None:
            self._event = b""
            self._read_document(document)

    def _read_document(self, document: Any) -> None:
        if not isinstance(document, dict):
            return
        if document.get("error") or document.get("object") == "error":
            raise Complaint(200, document, billed=self._begun)
        if usage := document.get("usage"):
            self._usage = _usage(usage) or self._usage
        choices = document.get("choices")
        if choices and isinstance(choices, list) and isinstance(choices[0], dict):
            self._begun = True
            self._read_choice(choices[0])

    def _read_choice(self, choice: dict[str, Any]) -> None:
        if choice.get("error"):
            raise Complaint(200, choice, billed=True)
        reason = choice.get("finish_reason")
        said = choice.get("delta")
        if said is None and isinstance(said := choice.get("message"), dict):
            reason = reason or "stop"  # A document that parses has arrived whole.
        if isinstance(said, dict):
            if said.get("refusal"):
                raise Failed(Problem.REFUSED, billed=True)
            if content := said.get("content"):
                self._add(content if isinstance(content, str) else _text_parts(content))
        if reason and isinstance(reason, str):
            if reason in _FAILED_FINISHES:
                raise Failed(_FAILED_FINISHES[reason], billed=True)
            self.finish_reason = reason

    def _add(self, text: str) -> None:
        if self._half_pair or not text.isascii():
            # JSON escapes can split a surrogate pair across events, or leave half of one.
            text, self._half_pair = self._half_pair + text, ""
            if "\ud800" <= text[-1] <= "\udbff":
                text, self._half_pair = text[:-1], text[-1]
            text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        self._characters_left -= len(text)
        self._pieces.append(text)


def _document(data: bytes | bytearray) -> Any:
    text = data.decode(errors="replace").strip()
    try:
        document, end = _parse(text)
    except (ValueError, RecursionError):
        return None
    return document if end == len(text) else None


def _text_parts(content: Any) -> str:
    """Mistral's reasoning models send a list, with their thinking in parts of another type."""
    parts = content if isinstance(content, list) else []
    texts = (part.get("text") for part in parts if isinstance(part, dict) and part.get("type") == "text")
    return "".join(text for text in texts if isinstance(text, str))


def _usage(reported: Any) -> Usage | None:
    def count(holder: Any, field: str) -> int:
        value = holder.get(field) if isinstance(holder, dict) else None
        return int(value) if isinstance(value, int | float) and 0 < value < 2**31 else 0

    read = count(reported, "prompt_tokens")
    if not read:
        return None  # Servers that do not count send zeros, which would make every call free.
    # Gemini counts its thinking in the total alone, and charges for it as output.
    written = max(count(reported, "completion_tokens"), count(reported, "total_tokens") - read)
    cached = count(reported.get("prompt_tokens_details"), "cached_tokens")
    return Usage(read, written, min(read, cached or count(reported, "prompt_cache_hit_tokens")))
