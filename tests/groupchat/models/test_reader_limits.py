"""Reading is linear. Where work cannot be counted, the size is one at which a quadratic reader takes minutes."""

import json

import pytest

from groupchat.models import answer
from groupchat.models.chat_completions import answer as chat_answer
from groupchat.models.chat_completions.answer import ChatAnswerReader, ChatCalls
from groupchat.models.faults import FaultMessage, ProviderError


def sizes_given(monkeypatch, module, name):
    sizes, parse = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda text: sizes.append(len(text)) or parse(text))
    return sizes


def test_data_lines_that_never_end_an_event(monkeypatch):
    parsed = sizes_given(monkeypatch, answer, "_parse_json")
    reader, body = ChatAnswerReader(100), b"data: [\n" + b"data: 1,\n" * 7000
    reader.feed(body)
    with pytest.raises(ProviderError):
        reader.end()
    assert 0 < sum(parsed) < len(body)


def test_an_endless_line_in_tiny_chunks():
    reader = ChatAnswerReader(100)
    with pytest.raises(ProviderError) as caught:
        while True:
            reader.feed(b"x" * 32)
    assert caught.value.fault_message is FaultMessage.ENDLESS


def test_thousands_of_calls_and_of_fragments():
    calls = ChatCalls(None)
    calls.read({"tool_calls": [{"index": index, "function": {"name": "look"}} for index in range(10_000)]})
    for _ in range(5):
        calls.read({"tool_calls": [{"index": 0, "id": "a", "function": {"arguments": " "}}] * 10_000})
    first, *rest = calls.finish()[0]
    assert (len(first.arguments), len(rest)) == (50_000, 9999)


def test_arguments_that_seem_to_start_anew_in_every_fragment(monkeypatch):
    parsed = sizes_given(monkeypatch, chat_answer, "as_object")
    calls = ChatCalls(None)
    for arguments in ('{"a": "', *["{}"] * 3000, '"}'):
        calls.read({"tool_calls": [{"index": 0, "function": {"name": "look", "arguments": arguments}}]})
    [call] = calls.finish()[0]
    assert json.loads(call.arguments) == {"a": "{}" * 3000}
    assert 0 < sum(parsed) < len(call.arguments)


def test_one_event_with_more_fragments_than_any_answer_has():
    with pytest.raises(ProviderError) as caught:
        ChatCalls(None).read({"tool_calls": [{}] * 100_000})
    assert caught.value.fault_message is FaultMessage.ENDLESS
