import asyncio
import itertools
import json
from collections.abc import Iterator

import pytest
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter

from groupchat.models import Fault, Round, ToolCall, ToolSpec, Usage
from tests.groupchat.models.calls import BALLOT, failure_of, request
from tests.support.scripted_model import Failure, Raw, Reply, event, response_event

TOOLS = (ToolSpec("python", "Runs code.", {"type": "object"}),)
both_apis = pytest.mark.parametrize("profile", ["plain", "openai"])


def answered(completion):
    results = tuple(f"result {n}" for n, _ in enumerate(completion.tool_calls))
    return (Round(completion.text, completion.tool_calls, results, completion.carry),)


def piece(arguments, name=None, **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


def stream(*deltas):
    return Raw([*map(event, deltas), event(finish="stop")])


def complaint(message, status=400):
    return Failure(status, {"error": {"message": message}})


@pytest.mark.parametrize("profile", ["plain", "mistral", "openai", "azure"])
async def test_calls_come_as_written_and_go_back_valid_with_their_results(model, profile):
    model.script(Reply("Let me see.", calls=[("python", {"code": "1"}), ("no such", "raw { text")]), "Two.", "Hi.")
    models = model.models(profile=profile)
    first = await models.complete(request(tools=TOOLS))
    assert [(c.name, c.arguments) for c in first.tool_calls] == [("python", '{"code": "1"}'), ("no such", "raw { text")]
    assert (await models.complete(request(tools=TOOLS, rounds=answered(first)))).text == "Two."
    await models.complete(request())
    _, second, toolless = model.calls
    assert second.path == ("/v1/responses" if profile in ("openai", "azure") else "/v1/chat/completions")
    assert (second.tools, second.results, second.system) == (["python"], ["result 0", "result 1"], "Rules.")
    assert second.prompt == "Rules.\n\nAnn: one\n\nBob: two\n\nSpeak.\n\nLet me see.\n\nresult 0\n\nresult 1"
    assert "raw {" not in json.dumps(second.body)
    assert "no such" not in json.dumps(second.body)
    assert toolless.path == "/v1/chat/completions"


@pytest.mark.parametrize(
    "deltas",
    [
        [piece("{", "a", index=0, id="x"), piece("{", "b", index=1, id="y"), piece("}", index=0), piece("}", index=1)],
        [piece("{", "a", id="x"), piece("{", "b", id="y"), piece("}", id="x"), piece("}", id="y")],
        [piece("{", "a"), piece("}"), piece("{}", "b")],
        [piece({}, "a", index=0, id="x"), piece({}, "b", index=0, id="x")],
        [piece("{", "a", index=0), piece("}", "a", index=0), piece("{}", "b", index=1, id="")],
    ],
)
async def test_parallel_calls_are_told_apart_however_they_are_labelled(model, deltas):
    model.script(stream(*deltas))
    calls = (await model.models().complete(request(tools=TOOLS))).tool_calls
    assert [(call.name, call.arguments) for call in calls] == [("a", "{}"), ("b", "{}")]
    assert len({call.id for call in calls if call.id}) == 2


CALLED = {"type": "function_call", "call_id": "x", "name": "a", "arguments": "{}"}
COUNTS = {"input_tokens": 9, "output_tokens": 2, "input_tokens_details": {"cached_tokens": 4}}


@pytest.mark.parametrize(
    ("profile", "body", "usage"),
    [
        ("plain", {"choices": [{"message": piece("{}", "a", id="x")}]}, None),
        ("openai", {"object": "response", "status": "completed", "output": [CALLED], "usage": COUNTS}, Usage(9, 2, 4)),
    ],
)
async def test_an_unstreamed_body_is_read_too(model, profile, body, usage):
    model.script(Raw(json.dumps(body), "application/json"))
    completion = await model.models(profile=profile).complete(request(tools=TOOLS))
    assert (completion.tool_calls, completion.usage) == ((ToolCall("x", "a", "{}"),), usage)


@pytest.mark.parametrize(
    ("profile", "echo"),
    [
        ("deepseek", '"reasoning_content": "ponder on"'),
        ("gemini", '"extra_content": {"google": "ponder"}'),
        ("openrouter", '"reasoning_details": [{"type": "reasoning.text", "text": "ponder on", "signature": "s"}]'),
    ],
)
async def test_reasoning_goes_back_only_to_the_provider_that_wants_it(model, profile, echo):
    thoughts = [
        {"reasoning_content": text, "reasoning_details": [{"type": "reasoning.text", "text": text, **signed}]}
        for text, signed in (("ponder", {}), (" on", {"signature": "s"}))
    ]
    model.script(stream(*thoughts, piece("{}", "python", extra_content={"google": "ponder"})), "Yes", "Yes", "Yes")
    rounds = answered(await model.models(profile=profile).complete(request(tools=TOOLS)))
    for receiver in (profile, "mistral", "openai"):
        await model.models(profile=receiver).complete(request(tools=TOOLS, rounds=rounds))
    _, own, *others = (json.dumps(call.body) for call in model.calls)
    assert echo in own
    assert not any("ponder" in body for body in others)


def consumed(validated):
    """Pydantic checks an `Iterable` only as it is read."""
    if isinstance(validated, dict):
        return {key: consumed(value) for key, value in validated.items()}
    return [consumed(item) for item in validated] if isinstance(validated, list | Iterator) else validated


async def test_a_responses_request_fits_the_types_of_the_sdk(model):
    model.script(Reply("Let me see.", calls=[("python", {})]), "{}")
    models = model.models(profile="openai")
    first = await models.complete(request(tools=TOOLS))
    rounds = (*answered(first), Round("Again.", (ToolCall("x", "python", ""),), ("ok",), "not json"))
    await models.complete(request(tools=TOOLS, rounds=rounds, may_call=False, schema=BALLOT, max_tokens=1))
    body = model.calls[1].body
    adapter = TypeAdapter(ResponseCreateParamsStreaming)
    assert consumed(adapter.validate_python(body)) == body
    assert [item.get("type") for item in body["input"][2:5]] == ["reasoning", "message", "function_call"]
    assert body["input"][2]["encrypted_content"].startswith("sealed")
    assert (body["store"], body["max_output_tokens"], body["tool_choice"]) == (False, 16, "none")
    assert model.calls[1].schema == "Ballot"


async def test_reasoning_that_cannot_be_decrypted_is_left_out_of_that_request_alone(model):
    model.script(Reply(calls=[("python", {})]), complaint("invalid_encrypted_content"), "Yes", "Yes")
    models = model.models(profile="azure")
    asked = request(tools=TOOLS, rounds=answered(await models.complete(request(tools=TOOLS))))
    await models.complete(asked)
    await models.complete(asked)
    assert ["sealed" in json.dumps(call.body) for call in model.calls[1:]] == [True, False, True]


@pytest.mark.parametrize(
    ("profile", "refused", "words"),
    [
        ("plain", "tool_choice", "tool_choice is not supported"),
        ("deepseek", "response_format", "json mode cannot be combined with tool/function calling"),
        ("openai", "temperature", "Unsupported parameter: 'temperature'"),
        ("openai", "include", "Encrypted content is not supported with this model."),
    ],
)
async def test_what_is_refused_beside_tools_is_dropped_only_there(model, profile, refused, words):
    model.respond = lambda call: complaint(words) if call.tools and refused in call.body else "Yes"
    models = model.models(profile=profile)
    for tools in (TOOLS, TOOLS, ()):
        await models.complete(request(tools=tools, may_call=False, schema=BALLOT, temperature=0))
    assert [refused in call.body for call in model.calls[:-1]] == [True, False, False]
    assert "response_format" in model.calls[-1].body


@pytest.mark.parametrize(
    "refusal",
    [
        complaint("registry.ollama.ai/library/gemma does not support tools"),
        complaint("No endpoints found that support tool use.", 404),
        complaint("tools param requires --jinja flag", 500),
        complaint('"auto" tool choice requires --enable-auto-tool-choice'),
    ],
)
async def test_a_model_without_tools_is_named_as_such(model, refusal):
    model.script(refusal)
    error = await failure_of(model.models(), tools=TOOLS)
    assert error.fault is Fault.MODEL
    assert "does not support tools" in str(error)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (Reply("Half", finish=None), Fault.BROKEN),
        (Reply("Half", finish="content_filter"), Fault.REFUSED),
        (Raw(response_event("response.refusal.delta", delta="secret")), Fault.REFUSED),
        (Raw(response_event("error", code="insufficient_quota", message="secret")), Fault.QUOTA),
        (Raw(response_event("response.failed", response={"error": {"code": "rate_limit_exceeded"}})), Fault.BUSY),
        (
            Raw(itertools.repeat(response_event("response.function_call_arguments.delta", delta="x" * 999))),
            Fault.BROKEN,
        ),
    ],
)
async def test_a_response_that_goes_wrong_is_a_fault_in_our_words(model, reply, fault):
    model.script(reply)
    error = await failure_of(model.models(profile="openai"), tools=TOOLS)
    assert error.fault is fault
    assert "secret" not in str(error)


@both_apis
async def test_an_answer_that_reaches_its_cap_is_cut_short(model, profile):
    model.script(Reply("So far", finish="length", usage=(7, 3)))
    completion = await model.models(profile=profile).complete(request(tools=TOOLS))
    assert (completion.text, completion.cut_short, completion.usage) == ("So far", True, Usage(7, 3))


@both_apis
async def test_cancelling_closes_the_request(model, profile):
    model.script(Reply("One two", hold=asyncio.Event()))
    heard = []
    task = asyncio.create_task(model.models(profile=profile).complete(request(tools=TOOLS), heard.append))
    await model.until(lambda: heard)
    task.cancel()
    await model.until(lambda: model.calls[0].closed_early)
    assert heard == ["One"]
