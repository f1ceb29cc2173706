"""Reads an answer from the Responses API."""

from typing import Any

from groupchat.models.answer import CHARACTERS_PER_CALL, AnswerReader, cache_writes, count, fields_of, objects_in
from groupchat.models.datatypes import Completion, ToolCall, Usage
from groupchat.models.faults import FaultMessage, ProviderError, ReportedError
from groupchat.models.rounds import as_text, pack, unique_id, valid_unicode

_GAP = "\n\n"


class ResponsesAnswerReader(AnswerReader):
    def __init__(self, max_tokens: int) -> None:
        super().__init__(max_tokens)
        self._items: list[dict[str, Any]] = []

    def _read_document(self, document: Any) -> None:
        if not isinstance(document, dict):
            return
        match document.get("type"):
            case "response.output_text.delta":
                self._begun = True
                if text := as_text(document.get("delta")):
                    self._add(text)
            case "response.function_call_arguments.delta":
                self._characters_left -= len(as_text(document.get("delta")))
            case "response.output_item.added":
                self._begun = True
                self._characters_left -= CHARACTERS_PER_CALL
                if self._pieces and fields_of(document.get("item")).get("type") == "message":
                    self._add(_GAP)
            case "response.output_item.done":
                self._begun = True
                self._characters_left -= CHARACTERS_PER_CALL
                self._items.append(fields_of(document.get("item")))
            case "response.refusal.delta" | "response.refusal.done":
                raise ProviderError(FaultMessage.REFUSED, billed=True)
            case "response.completed" | "response.incomplete" | "response.failed" as kind:
                self._finish(fields_of(document.get("response")), kind.removeprefix("response."))
            case "error":
                raise ReportedError(200, document, billed=self._begun)
            case _ if document.get("object") == "response":
                self._finish(document, document.get("status"))
            case _ if document.get("error"):
                raise ReportedError(200, document, billed=self._begun)

    def _finish(self, response: dict[str, Any], status: Any) -> None:
        if status == "failed" or response.get("error"):
            raise ReportedError(
                200, {"error": response.get("error")}, billed=self._begun or bool(response.get("output"))
            )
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
        self._usage = _usage(response.get("usage"))
        self.finish_reason = status
        self.closed = True

    def _completed(self) -> Completion:
        calls: dict[str, ToolCall] = {}
        output = []
        for item in self._items:
            match item.get("type"):
                case "function_call":
                    key = unique_id(item.get("call_id"), calls)
                    calls[key] = ToolCall(
                        key, valid_unicode(as_text(item.get("name"))), valid_unicode(as_text(item.get("arguments")))
                    )
                    output.append({**_only(item, "type", "id"), "call_id": key})
                case "reasoning":
                    output.append({"summary": [], **_only(item, "type", "id", "summary", "encrypted_content")})
                case "message":
                    content = [{"type": "output_text", "text": _text(item), "annotations": []}]
                    message = {"role": "assistant", "status": "completed", "content": content}
                    output.append({**message, **_only(item, "type", "id", "status", "phase")})
        carry = pack({"output": output}) if calls else ""
        text = "".join(self._pieces)
        cut_short = self.finish_reason == "incomplete" or (not (text or calls) and self._used_the_cap())
        return Completion(text, self._usage, cut_short, tuple(calls.values()), carry)


def _only(item: dict[str, Any], *fields: str) -> dict[str, Any]:
    return {field: item[field] for field in fields if item.get(field)}


def _text(message: dict[str, Any]) -> str:
    return "".join(as_text(part.get("text")) for part in objects_in(message.get("content")))


def _usage(reported: Any) -> Usage | None:
    read = count(reported, "input_tokens")
    if not read:
        return None
    details = reported.get("input_tokens_details")
    cached = min(read, count(details, "cached_tokens"))
    return Usage(read, count(reported, "output_tokens"), cached, cache_writes(details))
