"""Reads an answer from Claude's Messages API."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from groupchat.models.answer import CHARACTERS_PER_CALL, AnswerReader, add_call
from groupchat.models.datatypes import ToolCall
from groupchat.models.faults import FaultMessage, ReportedError
from groupchat.models.lenient import as_text, fields_of, objects_in, read_usage, valid_unicode

_STREAMED = ("text", "thinking", "signature", "partial_json")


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
        self._counts: dict[str, Any] = {}

    def _read_event(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "message_start":
                self._begun = True
                self._count(fields_of(fields_of(event.get("message")).get("usage")) | {"output_tokens": 0})
            case "content_block_start":
                self._begin_block(fields_of(event.get("content_block")))
            case "content_block_delta" if self._blocks:
                self._extend(fields_of(event.get("delta")))
            case "message_delta":
                self._count(event.get("usage"))
                self._finish(fields_of(event.get("delta")).get("stop_reason"))
            case "message_stop":
                self.closed = True
            case "message":
                for block in objects_in(event.get("content")):
                    self._begin_block(block)
                self._count(event.get("usage"))
                self._finish(event.get("stop_reason") or "end_turn")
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
        self._counts = {name: value for name, value in (*self._counts.items(), *fields_of(reported).items()) if value}
        self.usage = read_usage({"cache_creation_input_tokens": 0, **self._counts}, cache_apart=True)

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
