"""Reads an answer from Chat Completions."""

from collections.abc import Iterable
from typing import Any

from groupchat.models.answer import UNSTATED, AnswerReader, objects_in, openai_usage
from groupchat.models.chat_completions.tool_calls import ChatCalls
from groupchat.models.datatypes import ToolCall
from groupchat.models.faults import FaultMessage, ProviderError, ReportedError


class ChatAnswerReader(AnswerReader):
    _CUT_SHORT = ("length", "model_length", "max_tokens")
    _FAILURES = {
        "content_filter": FaultMessage.REFUSED,
        "refusal": FaultMessage.REFUSED,
        "error": FaultMessage.BROKE_OFF,
        "abort": FaultMessage.BROKE_OFF,
        "insufficient_system_resource": FaultMessage.OVERLOADED,
    }

    def __init__(self, max_tokens: int, calls: ChatCalls | None = None) -> None:
        """Without `calls`, tool calls are not looked for."""
        super().__init__(max_tokens)
        self._calls = calls

    def _tool_calls(self) -> tuple[Iterable[ToolCall], dict[str, Any]]:
        return self._calls.finish() if self._calls else ((), {})

    def _read_event(self, event: dict[str, Any]) -> None:
        if event.get("error") or event.get("object") == "error":
            raise ReportedError(200, event, billed=self._begun)
        if usage := event.get("usage"):
            self._usage = openai_usage(usage, "prompt_tokens", "completion_tokens") or self._usage
        choices = event.get("choices")
        if choices and isinstance(choices, list) and isinstance(choices[0], dict):
            self._begun = True
            self._read_choice(choices[0])

    def _read_choice(self, choice: dict[str, Any]) -> None:
        if choice.get("error"):
            raise ReportedError(200, choice, billed=True)
        reason = choice.get("finish_reason")
        message = choice.get("delta")
        if message is None and isinstance(message := choice.get("message"), dict):
            reason = reason or UNSTATED  # A document that parses has arrived whole.
        if isinstance(message, dict):
            if message.get("refusal"):
                raise ProviderError(FaultMessage.REFUSED, billed=True)
            if content := message.get("content"):
                self._add(content if isinstance(content, str) else _text_parts(content))
            if self._calls is not None:
                self._characters_left -= self._calls.read(message)
        if reason and isinstance(reason, str):
            self._finish(reason)


def _text_parts(content: Any) -> str:
    """Joins the text parts of a list. Mistral's reasoning models send one, with their thinking in other parts."""
    texts = (part.get("text") for part in objects_in(content) if part.get("type") == "text")
    return "".join(text for text in texts if isinstance(text, str))
