"""Tool calls that a model wrote as text, and not through its provider's API."""

from groupchat.answers.structured import read_structured
from groupchat.models import ToolCall
from groupchat.models.rounds import as_text, unique_id, valid_unicode


def read_calls(written: tuple[str, ...]) -> tuple[ToolCall, ...]:
    """Tool calls that were written as text. None at all, unless every one is whole."""
    calls: list[ToolCall] = []
    for answer in map(read_structured, written):
        for call in answer.value if isinstance(answer.value, list) else [answer.value]:
            if not (answer.exact and isinstance(call, dict) and isinstance(call.get("name"), str)):
                return ()
            given = {key: value for key, value in call.items() if key not in ("name", "id", "type")}
            if given.keys() - {"arguments", "parameters"} or len(given) > 1:
                return ()
            arguments = as_text(next(iter(given.values()), None))
            calls.append(ToolCall(unique_id(None, ()), valid_unicode(call["name"]), valid_unicode(arguments)))
    return tuple(calls)
