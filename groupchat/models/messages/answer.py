"""Reads an answer from Claude's Messages API."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from groupchat.models.answer import CHARACTERS_PER_CALL, AnswerReader, add_call
from groupchat.models.datatypes import ToolCall, Usage
from groupchat.models.faults import FaultMessage, ReportedError
from groupchat.models.lenient import as_text, fields_of, objects_in, token_count, valid_unicode

_STREAMED = ("text", "thinking", "signature", "partial_json")
_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")


@dataclass
class _Block:
    start: dict[str, Any]
    pieces: dict[str, list[str]] = field(default_factory=dict)

    def joined(self, name: str) -> str:
        return valid_unicode("".join(self.pieces.get(name, ())))


class MessagesAnswerReader(AnswerReader):
    _CUT_SHORT = ("max_tokens", "model_context_window_exceeded")
    _FAILURES = {"refusal": FaultMessage.REFUSED, "schema_enforcement_failed": FaultMessage.BROKE_OFF}

    def __init__(self, max_tokens: int) -> None:
        super().__init__(max_tokens)
        self._blocks: list[_Block] = []
        self._counts = dict.fromkeys(_COUNTS, 0)

    def _read_event(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "message_start":
                self._begun = True
                self._count(fields_of(event.get("message")).get("usage"))
            case "content_block_start":
                self._begin_block(fields_of(event.get("content_block")))
            case "content_block_delta" if self._blocks:
                self._extend(fields_of(event.get("delta")))
            case "message_delta":
                self._stop(fields_of(event.get("delta")).get("stop_reason"), event.get("usage"))
            case "message_stop":
                self.closed = True
            case "message":
                for block in objects_in(event.get("content")):
                    self._begin_block(block)
                self._stop(event.get("stop_reason") or "end_turn", event.get("usage"))
            case _ if event.get("error"):
                raise ReportedError(200, event, billed=self._begun)

    def _begin_block(self, start: dict[str, Any]) -> None:
        self._characters_left -= CHARACTERS_PER_CALL
        self._blocks.append(_Block(start))
        if self._pieces and start.get("type") == "text":
            self._add("\n\n")
        self._extend(start)

    def _extend(self, delta: dict[str, Any]) -> None:
        for name in _STREAMED:
            if piece := as_text(delta.get(name)):
                self._blocks[-1].pieces.setdefault(name, []).append(piece)
                if name == "text":
                    self._add(piece)
                elif name == "partial_json":
                    self._characters_left -= len(piece)

    def _count(self, reported: Any) -> None:
        """Updates the token counts. Each one that Claude reports is a total so far."""
        self._counts = {name: token_count(reported, name) or before for name, before in self._counts.items()}

    def _stop(self, reason: Any, usage: Any) -> None:
        self._count(usage)
        if not (reason and isinstance(reason, str)):
            return
        self._finish(reason)
        # Claude's `input_tokens` is only what came after the last cache mark.
        uncached, cached, written, output = self._counts.values()
        if read := uncached + cached + written:
            self._usage = Usage(read, output, cached, written)

    def _tool_calls(self) -> tuple[Iterable[ToolCall], dict[str, Any]]:
        calls: dict[str, ToolCall] = {}
        content = []
        for block in self._blocks:
            match kind := block.start.get("type"):
                case "tool_use":
                    arguments = block.joined("partial_json") or block.start.get("input")
                    call_id = add_call(calls, block.start.get("id"), block.start.get("name"), arguments)
                    content.append({"type": kind, "id": call_id})
                case "text":
                    content.append({"type": kind, "text": block.joined("text")})
                case "thinking":
                    content.append({"type": kind, **{name: block.joined(name) for name in ("thinking", "signature")}})
                case "redacted_thinking":
                    content.append({"type": kind, "data": as_text(block.start.get("data"))})
        return calls.values(), {"content": content}
