"""Reads an answer from Chat Completions, and assembles its tool calls and its reasoning from their fragments."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from groupchat.models.answer import CHARACTERS_PER_CALL, UNSTATED, AnswerReader, add_call
from groupchat.models.datatypes import ToolCall
from groupchat.models.dialect import ReasoningField
from groupchat.models.faults import FaultMessage, ProviderError, ReportedError
from groupchat.models.lenient import as_object, as_text, fields_of, objects_in, read_usage

_MOST_PARTS = 10_000
"""The most fragments in one event. An event is read in full before the limit on length is checked."""
_LONGEST_NAME = 1000
_MOST_PARSES = 32
"""How often one call's arguments are parsed to see whether they are complete."""
_STREAMED_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}


@dataclass
class _PartialCall:
    index: str
    id: Any = None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra_content: Any = None
    parses: int = 0

    def is_complete(self) -> bool:
        ending = "".join(piece[-80:] for piece in self.arguments[-8:])
        if self.parses >= _MOST_PARSES or not ending.rstrip().endswith("}"):
            return False
        self.parses += 1
        return as_object("".join(self.arguments)) is not None


@dataclass
class _ReasoningBlock:
    """A block of reasoning. It arrives in pieces, and its signature holds only for the whole."""

    fields: dict[str, Any]
    pieces: list[str] = field(default_factory=list)

    def is_continued_by(self, detail: dict[str, Any]) -> bool:
        return not self.fields.get("signature") and all(self.fields.get(k) == detail.get(k) for k in ("type", "index"))

    def joined(self) -> dict[str, Any]:
        if len(self.pieces) < 2:
            return self.fields
        return {**self.fields, _STREAMED_DETAILS[self.fields["type"]]: "".join(self.pieces)}


class ChatCalls:
    def __init__(self, reasoning_field: ReasoningField | None) -> None:
        self._reasoning_field = reasoning_field
        self._drafts: list[_PartialCall] = []
        self._latest: dict[tuple[str, str], _PartialCall] = {}
        """The latest call for each index and id. An empty index or id stands for any."""
        self._reasoning: list[str] = []
        self._details: list[_ReasoningBlock] = []

    def read(self, message: dict[str, Any]) -> int:
        """Takes a delta or a whole message. Returns how much it counts for against the limit on length."""
        blocks = len(self._details)
        if self._reasoning_field and (reasoning := message.get(self._reasoning_field)):
            if isinstance(reasoning, str):
                self._reasoning.append(reasoning)
            for detail in _parts(reasoning):
                self._add_detail(detail)
        return len(self._details) - blocks + sum(map(self._add, _parts(message.get("tool_calls"))))

    def finish(self) -> tuple[Iterable[ToolCall], dict[str, Any]]:
        """Returns the calls, and the reasoning that the provider wants back with their results."""
        calls: dict[str, ToolCall] = {}
        extras = {}
        for draft in self._drafts:
            if draft.name or draft.arguments:
                call_id = add_call(calls, draft.id, draft.name, "".join(draft.arguments))
                if draft.extra_content:
                    extras[call_id] = draft.extra_content
        if self._reasoning_field == "extra_content":
            return calls.values(), {self._reasoning_field: extras}
        reasoning = [detail.joined() for detail in self._details] or "".join(self._reasoning)
        return calls.values(), {self._reasoning_field: reasoning} if self._reasoning_field else {}

    def _add(self, fragment: dict[str, Any]) -> int:
        function = fields_of(fragment.get("function"))
        name, arguments = as_text(function.get("name")), as_text(function.get("arguments"))
        index, given_id = as_text(fragment.get("index")), fragment.get("id")
        size = len(arguments)
        draft = self._continued(index, given_id, name, arguments)
        if draft is None:
            draft = _PartialCall(index)
            self._drafts.append(draft)
            self._latest[index, ""] = self._latest["", ""] = draft
            size += CHARACTERS_PER_CALL
        if given_id and not draft.id:
            draft.id, spelled = given_id, as_text(given_id)
            self._latest[draft.index, spelled] = self._latest["", spelled] = draft
        draft.extra_content = draft.extra_content or fragment.get("extra_content")
        # Some servers repeat the name in every fragment, and some spell it out.
        if name != draft.name and len(draft.name) < _LONGEST_NAME:
            draft.name += name
            size += len(name)
        if arguments:
            draft.arguments.append(arguments)
        return size

    def _continued(self, index: str, given_id: Any, name: str, arguments: str) -> _PartialCall | None:
        """Finds the call that a fragment continues. Servers leave out the index or id, or give all calls the same."""
        draft = self._latest.get((index, as_text(given_id))) or self._latest.get((index, ""))
        if draft is None or not (name and draft.name):
            return draft
        if given_id and draft.id and given_id != draft.id:
            return None
        if not index and not given_id:
            return None
        starts_anew = arguments.startswith("{") or name != draft.name
        if starts_anew and draft.is_complete():
            return None
        return draft

    def _add_detail(self, detail: dict[str, Any]) -> None:
        text = _STREAMED_DETAILS.get(str(detail.get("type")))
        if text and self._details and self._details[-1].is_continued_by(detail):
            self._details[-1].fields.update({key: value for key, value in detail.items() if value})
        else:
            self._details.append(_ReasoningBlock(detail))
        if text:
            self._details[-1].pieces.append(as_text(detail.get(text)))


def _parts(given: Any) -> list[dict[str, Any]]:
    if isinstance(given, list) and len(given) > _MOST_PARTS:
        raise ProviderError(FaultMessage.ENDLESS, billed=True)
    return objects_in(given)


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
            self.usage = read_usage(usage) or self.usage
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
                reason = "refusal"
            if content := message.get("content"):
                self._add(content if isinstance(content, str) else _text_parts(content))
            if self._calls is not None:
                self._characters_left -= self._calls.read(message)
        self._finish(reason)


def _text_parts(content: Any) -> str:
    """Joins the text parts of a list. Mistral's reasoning models send one, with their thinking in other parts."""
    texts = (part.get("text") for part in objects_in(content) if part.get("type") == "text")
    return "".join(text for text in texts if isinstance(text, str))
