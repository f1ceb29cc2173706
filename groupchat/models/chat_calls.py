"""Assembles the tool calls of a Chat Completions answer, and what must go back with them, from their fragments."""

from dataclasses import dataclass, field
from typing import Any

from groupchat.models.exchange import ToolCall
from groupchat.models.profiles import Echo
from groupchat.models.rounds import as_object, as_text, new_id, pack, whole

CHARACTERS_PER_CALL = 64
"""What a call counts for against the limit on an answer's length, so that empty ones cannot go on for ever."""
_STREAMED_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}


@dataclass
class _Draft:
    index: Any
    id: Any = None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra_content: Any = None


class ChatCalls:
    def __init__(self, echo: Echo | None) -> None:
        self._echo = echo
        self._drafts: list[_Draft] = []
        self._reasoning: list[str] = []
        self._details: list[dict[str, Any]] = []

    def read(self, said: dict[str, Any]) -> int:
        """Takes a delta or a whole message. Returns how many characters of calls it held."""
        if self._echo and (reasoning := said.get(self._echo)):
            if isinstance(reasoning, str):
                self._reasoning.append(reasoning)
            elif isinstance(reasoning, list):
                self._add_details(reasoning)
        fragments = said.get("tool_calls")
        if not isinstance(fragments, list):
            return 0
        return sum(self._add(fragment) for fragment in fragments if isinstance(fragment, dict))

    def finish(self) -> tuple[tuple[ToolCall, ...], str]:
        """The calls and their carry."""
        calls: dict[str, ToolCall] = {}
        extras = {}
        for draft in self._drafts:
            if draft.name or draft.arguments:
                key = new_id(draft.id, calls)
                calls[key] = ToolCall(key, whole(draft.name), whole("".join(draft.arguments)))
                if draft.extra_content:
                    extras[key] = draft.extra_content
        if not calls or not self._echo:
            return tuple(calls.values()), ""
        if self._echo == "extra_content":
            return tuple(calls.values()), pack({self._echo: extras})
        reasoning = self._details or "".join(self._reasoning)
        return tuple(calls.values()), pack({self._echo: reasoning})

    def _add(self, fragment: dict[str, Any]) -> int:
        function = fragment.get("function")
        function = function if isinstance(function, dict) else {}
        name, arguments = as_text(function.get("name")), as_text(function.get("arguments"))
        size = len(arguments)
        draft = self._continued(fragment.get("index"), fragment.get("id"), name, arguments)
        if draft is None:
            draft = _Draft(fragment.get("index"))
            self._drafts.append(draft)
            size += CHARACTERS_PER_CALL
        draft.id = draft.id or fragment.get("id")
        draft.extra_content = draft.extra_content or fragment.get("extra_content")
        if name != draft.name:  # Some servers repeat the name in every fragment, and some spell it out.
            draft.name += name
            size += len(name)
        if arguments:
            draft.arguments.append(arguments)
        return size

    def _continued(self, index: Any, given_id: Any, name: str, arguments: str) -> _Draft | None:
        """The call that a fragment belongs to. Servers leave out the index or the id, or give all calls the same."""
        candidates = [draft for draft in self._drafts if index is None or draft.index == index]
        if not candidates:
            return None
        draft = next((d for d in reversed(candidates) if given_id and d.id == given_id), candidates[-1])
        if not (name and draft.name):
            return draft
        if given_id and draft.id and given_id != draft.id:
            return None
        if index is None and not given_id:
            return None
        starts_anew = arguments.startswith("{") or name != draft.name
        if starts_anew and as_object("".join(draft.arguments)) is not None:
            return None
        return draft

    def _add_details(self, details: list[Any]) -> None:
        """A block of reasoning arrives in pieces, and its signature holds only for the whole."""
        for detail in details:
            if not isinstance(detail, dict):
                continue
            last = self._details[-1] if self._details else {}
            text = _STREAMED_DETAILS.get(str(detail.get("type")))
            if text and not last.get("signature") and all(last.get(k) == detail.get(k) for k in ("type", "index")):
                joined = as_text(last.get(text)) + as_text(detail.get(text))
                last.update({key: value for key, value in detail.items() if value}, **{text: joined})
            else:
                self._details.append(detail)
