"""Reads an answer from the Responses API."""

from collections.abc import Iterable
from typing import Any

from groupchat.models.answer import CHARACTERS_PER_CALL, AnswerReader, add_call
from groupchat.models.datatypes import ToolCall
from groupchat.models.faults import FaultMessage, ProviderError, ReportedError
from groupchat.models.lenient import as_text, fields_of, objects_in, read_usage

_GAP = "\n\n"


class ResponsesAnswerReader(AnswerReader):
    _CUT_SHORT = ("incomplete",)

    def __init__(self, max_tokens: int) -> None:
        super().__init__(max_tokens)
        self._items: list[dict[str, Any]] = []

    def _read_event(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "response.output_text.delta":
                self._begun = True
                if text := as_text(event.get("delta")):
                    self._add(text)
            case "response.function_call_arguments.delta":
                self._characters_left -= len(as_text(event.get("delta")))
            case "response.output_item.added":
                self._begun = True
                self._characters_left -= CHARACTERS_PER_CALL
                if self._pieces and fields_of(event.get("item")).get("type") == "message":
                    self._add(_GAP)
            case "response.output_item.done":
                self._begun = True
                self._characters_left -= CHARACTERS_PER_CALL
                self._items.append(fields_of(event.get("item")))
            case "response.refusal.delta" | "response.refusal.done":
                self._finish("refusal")
            case "response.completed" | "response.incomplete" | "response.failed" as kind:
                self._read_response(fields_of(event.get("response")), kind.removeprefix("response."))
            case _ if event.get("object") == "response":
                self._read_response(event, event.get("status"))
            case kind if kind == "error" or event.get("error"):
                raise ReportedError(200, event, billed=self._begun)

    def _read_response(self, response: dict[str, Any], status: Any) -> None:
        self.usage = read_usage(response.get("usage"))
        if status == "failed" or response.get("error"):
            billed = bool(self._begun or self.usage or response.get("output"))
            raise ReportedError(200, {"error": response.get("error")}, billed=billed)
        reason = fields_of(response.get("incomplete_details")).get("reason")
        self._items = self._items or objects_in(response.get("output"))
        messages = [item for item in self._items if item.get("type") == "message"]
        parts = (part for message in messages for part in objects_in(message.get("content")))
        if reason == "content_filter" or any(part.get("type") == "refusal" for part in parts):
            raise ProviderError(FaultMessage.REFUSED, billed=True)
        if status not in ("completed", "incomplete"):
            raise ProviderError(FaultMessage.BROKE_OFF, billed=True)
        if not self._pieces and (text := _GAP.join(filter(None, map(_text, messages)))):
            self._add(text)
        self.finish_reason = status
        self.closed = True

    def _tool_calls(self) -> tuple[Iterable[ToolCall], dict[str, Any]]:
        calls: dict[str, ToolCall] = {}
        output = []
        for item in self._items:
            match item.get("type"):
                case "function_call":
                    call_id = add_call(calls, item.get("call_id"), item.get("name"), item.get("arguments"))
                    output.append({**_only(item, "type", "id"), "call_id": call_id})
                case "reasoning":
                    output.append({"summary": [], **_only(item, "type", "id", "summary", "encrypted_content")})
                case "message":
                    content = [{"type": "output_text", "text": _text(item), "annotations": []}]
                    message = {"role": "assistant", "status": "completed", "content": content}
                    output.append({**message, **_only(item, "type", "id", "status", "phase")})
        return calls.values(), {"output": output}


def _only(item: dict[str, Any], *fields: str) -> dict[str, Any]:
    return {field: item[field] for field in fields if item.get(field)}


def _text(message: dict[str, Any]) -> str:
    return "".join(as_text(part.get("text")) for part in objects_in(message.get("content")))
