"""Reads an answer from Chat Completions."""

from typing import Any

from groupchat.models.answer import AnswerReader, cache_writes, count, objects_in
from groupchat.models.chat_completions.tool_calls import ChatCalls
from groupchat.models.datatypes import Completion, Usage
from groupchat.models.faults import FaultMessage, ProviderError, ReportedError

_CUT_SHORT = ("length", "model_length", "max_tokens")
_UNSTATED = "unstated"
_FAILED_FINISHES = {
    "content_filter": FaultMessage.REFUSED,
    "refusal": FaultMessage.REFUSED,
    "error": FaultMessage.BROKE_OFF,
    "abort": FaultMessage.BROKE_OFF,
    "insufficient_system_resource": FaultMessage.OVERLOADED,
}


class ChatAnswerReader(AnswerReader):
    def __init__(self, max_tokens: int, calls: ChatCalls | None = None) -> None:
        """Without `calls`, tool calls are not looked for."""
        super().__init__(max_tokens)
        self._calls = calls

    def _completed(self) -> Completion:
        calls, carry = self._calls.finish() if self._calls else ((), "")
        text = "".join(self._pieces)
        cut_short = self.finish_reason in _CUT_SHORT
        if self.finish_reason in (None, _UNSTATED) or not (text or calls):
            cut_short = cut_short or self._used_the_cap()
        return Completion(text, self._usage, cut_short, calls, carry)

    def _read_document(self, document: Any) -> None:
        if not isinstance(document, dict):
            return
        if document.get("error") or document.get("object") == "error":
            raise ReportedError(200, document, billed=self._begun)
        if usage := document.get("usage"):
            self._usage = _usage(usage) or self._usage
        choices = document.get("choices")
        if choices and isinstance(choices, list) and isinstance(choices[0], dict):
            self._begun = True
            self._read_choice(choices[0])

    def _read_choice(self, choice: dict[str, Any]) -> None:
        if choice.get("error"):
            raise ReportedError(200, choice, billed=True)
        reason = choice.get("finish_reason")
        said = choice.get("delta")
        if said is None and isinstance(said := choice.get("message"), dict):
            reason = reason or _UNSTATED  # A document that parses has arrived whole.
        if isinstance(said, dict):
            if said.get("refusal"):
                raise ProviderError(FaultMessage.REFUSED, billed=True)
            if content := said.get("content"):
                self._add(content if isinstance(content, str) else _text_parts(content))
            if self._calls is not None:
                self._characters_left -= self._calls.read(said)
        if reason and isinstance(reason, str):
            if reason in _FAILED_FINISHES:
                raise ProviderError(_FAILED_FINISHES[reason], billed=True)
            self.finish_reason = reason


def _text_parts(content: Any) -> str:
    """Mistral's reasoning models send a list, with their thinking in parts of another type."""
    texts = (part.get("text") for part in objects_in(content) if part.get("type") == "text")
    return "".join(text for text in texts if isinstance(text, str))


def _usage(reported: Any) -> Usage | None:
    read = count(reported, "prompt_tokens")
    if not read:
        return None  # Servers that do not count send zeros, which would make every call free.
    # Gemini counts its thinking in the total alone, and charges for it as output.
    written = max(count(reported, "completion_tokens"), count(reported, "total_tokens") - read)
    details = reported.get("prompt_tokens_details")
    cached = count(details, "cached_tokens") or count(reported, "prompt_cache_hit_tokens")
    return Usage(read, written, min(read, cached), cache_writes(details))
