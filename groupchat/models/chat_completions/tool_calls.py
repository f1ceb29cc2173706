"""Assembles the tool calls of a Chat Completions answer, and what must go back with them, from their fragments."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from groupchat.models.answer import CHARACTERS_PER_CALL, fields_of, objects_in
from groupchat.models.datatypes import ToolCall
from groupchat.models.faults import FaultMessage, ProviderError
from groupchat.models.profiles import ReasoningField
from groupchat.models.rounds import add_call, as_object, as_text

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
