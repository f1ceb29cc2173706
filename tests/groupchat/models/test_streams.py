import asyncio
import json
from itertools import chain, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groupchat.models import Completion, Fault, ToolSpec, Usage
from groupchat.models.chat_completions.answer import ChatAnswerReader
from tests.groupchat.models.calls import failure_of, request
from tests.support.scripted_model import DONE, Failure, Raw, Reply, event, response_event

HELLO = event({"content": "Hello"})
STOP = event(finish="stop")
USAGE = event(choices=[], usage={"prompt_tokens": 100, "completion_tokens": 10})
WHOLE = {"choices": [{"message": {"content": "Hello", "reasoning_content": "hm"}, "finish_reason": "stop"}]}


async def test_text_is_passed_on_before_the_answer_ends(model):
    hold, deltas = asyncio.Event(), []
    model.script(Reply("One two three", hold=hold, usage=(10, 3)))
    call = asyncio.create_task(model.models().complete(request(), deltas.append))
    await model.until(lambda: deltas == ["One"])
    hold.set()
    assert await call == Completion("One two three", Usage(10, 3))
    assert "".join(deltas) == "One two three"
    assert not model.calls[0].closed_early


@pytest.mark.parametrize("reply", [Reply("One two", hold=asyncio.Event()), Reply("One", delay=600)])
async def test_cancelling_closes_the_request(model, reply):
    deltas = []
    model.script(reply, "Next")
    models = model.models()
    call = asyncio.create_task(models.complete(request(), deltas.append))
    await model.until(lambda: deltas if reply.hold else model.calls)
    call.cancel()
    await model.until(lambda: model.calls[0].closed_early)
    await asyncio.wait([call])
    assert call.cancelled()
    assert (await models.complete(request())).text == "Next"


async def test_an_error_in_the_listener_is_the_callers_own(model):
    def listener(_):
        raise TimeoutError("mine")

    model.script(Reply("One two", hold=asyncio.Event()))
    with pytest.raises(TimeoutError, match="mine"):
        await model.models().complete(request(), listener)
    await model.until(lambda: model.calls[0].closed_early)


async def test_calls_do_not_queue_for_connections(model):
    hold = asyncio.Event()
    model.respond = lambda call: Reply(f"Re {call.user}", hold=hold)
    models = model.models()
    calls = asyncio.gather(*(models.complete(request(transcript=(), task=str(n))) for n in range(150)))
    await model.until(lambda: len(model.calls) == 150)
    hold.set()
    assert [answer.text for answer in await calls] == [f"Re {n}" for n in range(150)]


async def test_an_answer_that_ran_into_the_cap_says_so(model):
    model.script(Reply("One two", finish="length", usage=False))
    assert await model.models().complete(request()) == Completion("One two", None, cut_short=True)


@pytest.mark.parametrize(("cap", "cut_short"), [(10, True), (11, False)])
async def test_with_no_finish_reason_the_usage_tells_whether_the_cap_was_hit(model, cap, cut_short):
    model.script(Raw([HELLO, USAGE, DONE]))
    assert await model.models().complete(request(max_tokens=cap)) == Completion("Hello", Usage(100, 10), cut_short)


def reasoned(status):
    usage = {"input_tokens": 100, "output_tokens": 10}
    return {"object": "response", "status": status, "output": [{"type": "reasoning"}], "usage": usage}


ONLY_REASONING = {
    "length": ("plain", [event({"reasoning_content": "hm"}), event(finish="length"), USAGE, DONE]),
    "stop": ("plain", [STOP, USAGE, DONE]),
    "no choices": ("plain", [USAGE, DONE]),
    "incomplete": ("openai", response_event("response.incomplete", response=reasoned("incomplete"))),
    "completed": ("openai", response_event("response.completed", response=reasoned("completed"))),
    "not streamed": ("openai", json.dumps(reasoned("incomplete"))),
}


@pytest.mark.parametrize(("profile", "body"), ONLY_REASONING.values(), ids=ONLY_REASONING)
async def test_reasoning_that_uses_up_the_cap_is_an_empty_answer_that_was_cut_short(model, profile, body):
    model.script(Raw(body))
    asked = request(max_tokens=10, tools=(ToolSpec("look", "Looks.", {}),))
    assert await model.models(profile=profile).complete(asked) == Completion("", Usage(100, 10), cut_short=True)


async def test_a_cap_that_was_used_up_may_be_reported_as_an_error(model):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    model.script(Failure(400, {"error": {"message": said}}))
    answer = await model.models().complete(request(max_tokens=10))
    assert (answer.text, answer.cut_short, answer.usage.output_tokens) == ("", True, 10)


ODD_BUT_WHOLE = {
    "keep-alives": Raw([": ping\n\n", HELLO, ": ping\n\n", "event: ping\ndata:\n\n", STOP, DONE]),
    "crlf and a bom": Raw("\ufeff" + (HELLO + STOP + DONE).replace("\n", "\r\n")),
    "no done": Raw([HELLO, STOP.rstrip()]),
    "dropped after the finish": Raw([HELLO, STOP], then="drop"),
    "left open after done": Raw([HELLO, STOP, DONE], then="hang"),
    "left open after the finish": Raw([HELLO, STOP], then="hang"),
    "an event on two lines": Raw([HELLO.replace(' "choices"', '\ndata: "choices"'), STOP]),
    "an event on two lines at the end": Raw([HELLO, STOP.replace(' "choices"', '\ndata: "choices"').rstrip()]),
    "usage and done with no finish reason": Raw([HELLO, USAGE, DONE]),
    "a first chunk with no choices": Raw([event(choices=[]), HELLO, STOP]),
    "a mislabelled stream": Raw([HELLO, STOP], "application/json"),
    "not streamed": Raw(json.dumps(WHOLE, indent=2), "application/json"),
    "reasoning fields": Raw([event({"reasoning_content": "a", "reasoning": "b"}), HELLO, STOP]),
    "thinking parts": Raw(
        event({"content": [{"type": "thinking", "text": "a"}, {"type": "text", "text": "Hello"}]}, "stop")
    ),
}


@pytest.mark.parametrize("raw", ODD_BUT_WHOLE.values(), ids=ODD_BUT_WHOLE)
async def test_a_whole_answer_is_accepted_in_any_wrapping(model, raw, monkeypatch):
    monkeypatch.setattr("groupchat.models.body.USAGE_SECONDS", 0.05)
    deltas = []
    model.script(raw)
    assert (await model.models().complete(request(), deltas.append)).text == "Hello"
    assert deltas == ["Hello"]


NOT_WHOLE = {
    "no finish reason": (Reply("Half a", finish=None), Fault.BROKEN, True),
    "done with no finish reason": (Raw([HELLO, DONE], then="hang"), Fault.BROKEN, True),
    "usage with no done": (Raw([HELLO, USAGE], then="drop"), Fault.BROKEN, True),
    "half an event before done": (Raw([HELLO, USAGE, "data: {\n", DONE]), Fault.BROKEN, True),
    "dropped": (Raw([HELLO, STOP[:30]], then="drop"), Fault.BROKEN, True),
    "empty": (Raw(""), Fault.BROKEN, True),
    "half a document": (Raw(json.dumps(WHOLE)[:40], "application/json"), Fault.BROKEN, True),
    "an unreadable event": (Raw([HELLO, "data: {oops\n\n", STOP]), Fault.BROKEN, True),
    "html": (Raw("<html>\n<h1>Sign in</h1></html>", "text/html"), Fault.BROKEN, False),
    "other json": (Raw('{"choices": null}', "application/json"), Fault.BROKEN, False),
    "an error object": (Raw('{"error": {"code": 402, "message": "x"}}'), Fault.QUOTA, False),
    "an error list": (Raw('[{"error": {"code": 503, "message": "x"}}]'), Fault.BUSY, False),
    "an error event": (Raw([HELLO, 'data: {"error": {"code": 429}}\n\n']), Fault.BUSY, True),
    "an error line": (Raw('error: {"message": "exceeds the context size"}\n\n'), Fault.TOO_LONG, False),
    "an error finish": (Raw([HELLO, event(finish="error"), DONE]), Fault.BROKEN, True),
    "a refusal": (Raw([event({"refusal": "No."}), STOP]), Fault.REFUSED, True),
    "filtered": (Reply("So", finish="content_filter"), Fault.REFUSED, True),
}


@pytest.mark.parametrize(("reply", "fault", "billed"), NOT_WHOLE.values(), ids=NOT_WHOLE)
async def test_half_an_answer_is_never_passed_off_as_whole(model, reply, fault, billed):
    model.script(reply)
    error = await failure_of(model.models())
    assert (error.fault, error.billed) == (fault, billed)


@pytest.mark.parametrize("piece", [event({"content": "la " * 1000}), "x" * 2**16, "x" * 2**16 + "\n"], ids=len)
async def test_an_endless_stream_is_cut_off(model, piece):
    model.script(Raw(repeat(piece)))
    assert (await failure_of(model.models())).fault is Fault.BROKEN
    await model.until(lambda: model.calls[0].closed_early)


async def test_keep_alives_do_not_put_off_the_deadline(model):
    model.script(Raw(chain([HELLO], repeat(": ping\n\n")), gap=0.01))
    error = await failure_of(model.models(timeout_seconds=0.3))
    assert (error.fault, error.billed) == (Fault.TIMEOUT, True)
    assert "timeout_seconds" in str(error)


async def test_think_tags_are_left_for_the_engine(model):
    model.script(Reply(chunks=["<thi", "nk>hm</think>", "Yes"]))
    assert (await model.models().complete(request())).text == "<think>hm</think>Yes"


async def test_text_is_valid_unicode_both_ways(model):
    deltas = []
    model.script(Reply(chunks=["a\ud83d", "\ude00", "b\udc00", "\ud83d", "c"], gap=0.001))
    answer = await model.models().complete(request(transcript=(), task="x\ud83d 法务"), deltas.append)
    assert answer.text == "".join(deltas) == "a😀b\ufffd\ufffdc"
    assert model.calls[0].user == "x? 法务"


@pytest.mark.parametrize(
    ("extra", "usage"),
    [
        ({"prompt_tokens_details": {"cached_tokens": 64}}, Usage(100, 10, 64)),
        ({"prompt_cache_hit_tokens": 64, "prompt_tokens_details": None}, Usage(100, 10, 64)),
        ({"total_tokens": 150}, Usage(100, 50)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
        ({"prompt_tokens": "many"}, None),
    ],
)
async def test_usage_is_read_in_each_providers_form(model, extra, usage):
    reported = {"prompt_tokens": 100, "completion_tokens": 10, **extra}
    model.script(Raw([HELLO, STOP, event(choices=[], usage=reported), DONE]))
    assert (await model.models().complete(request())).usage == usage


@given(st.lists(st.text()), st.integers(1, 50))
def test_the_text_does_not_depend_on_where_the_bytes_are_cut(pieces, size):
    events = (json.dumps({"choices": [{"delta": {"content": p}}]}, ensure_ascii=False) for p in pieces)
    body = ("".join(f"data: {e}\n\n" for e in events) + STOP + DONE).encode()
    answer = ChatAnswerReader(100)
    streamed = "".join(answer.feed(body[at : at + size]) for at in range(0, len(body), size)) + answer.end()
    assert streamed == answer.completion().text == "".join(pieces)
