import json
import tracemalloc

import pytest

from groupchat.models import Fault, ToolSpec
from tests.groupchat.models.calls import BALLOT, failure_of, request
from tests.support.scripted_model import Failure, Raw


def complaint(message, status=400):
    return Failure(status, {"error": {"message": message, "type": "invalid_request_error"}})


async def test_an_unknown_endpoint_gets_the_plainest_request(model):
    model.script("Yes")
    await model.models().complete(request())
    assert model.calls[0].body == {
        "model": "scripted",
        "messages": [
            {"role": "system", "content": "Rules."},
            {"role": "user", "content": "Ann: one\n\nBob: two\n\nSpeak."},
        ],
        "stream": True,
        "stream_options": {"include_usage": True},
        "max_tokens": 200,
    }


@pytest.mark.parametrize("profile", ["plain", "openai"])
async def test_a_call_holds_one_copy_of_its_prompt_while_it_is_answered(model, profile):
    model.script("Yes")
    source, held = "word " * 200_000, []

    def measure(_):
        ours = tracemalloc.Filter(True, "*/groupchat/models/*"), tracemalloc.Filter(False, "*/tests/*")
        held.append(sum(trace.size for trace in tracemalloc.take_snapshot().filter_traces(ours).traces))

    models = model.models(profile=profile)
    await models.probe()
    tracemalloc.start()
    try:
        await models.complete(request(transcript=(source,)), measure)
    finally:
        tracemalloc.stop()
    assert round(held[0] / len(source)) == 1


async def test_on_openai_each_call_can_read_what_the_last_one_cached(model):
    model.script("Yes", "Yes", "Yes")
    models = model.models(profile="openai")
    await models.complete(request())
    await models.complete(request(transcript=("Ann: one", "Bob: two", "Cy: three"), task="Now you."))
    await models.complete(request(system="Other rules."))
    first, second, other = (call.body for call in model.calls)
    *shared, task = first["messages"][1]["content"]
    assert model.calls[0].user == "Ann: one\n\nBob: two\n\nSpeak."
    assert shared[-1]["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert "prompt_cache_breakpoint" not in task
    assert second["messages"][1]["content"][:2] == shared
    assert first["prompt_cache_key"] == second["prompt_cache_key"] != other["prompt_cache_key"]
    assert first["max_completion_tokens"] == 200
    assert "max_tokens" not in first


@pytest.mark.parametrize(("profile", "mode"), [("plain", "json_schema"), ("deepseek", "json_object")])
async def test_a_schema_goes_in_the_form_that_the_provider_has(model, profile, mode):
    model.script("{}")
    await model.models(profile=profile).complete(request(schema=BALLOT))
    assert model.calls[0].body.get("response_format", {}).get("type") == mode
    assert model.calls[0].schema == ("Ballot" if mode == "json_schema" else None)


@pytest.mark.parametrize(
    ("profile", "name", "is_marked"),
    [
        ("openai", "gpt-5.6-sol", True),
        ("openai", "gpt-5.5", False),
        ("openai", "o3", False),
        ("azure", "gpt-6-luna", True),
        ("azure", "unknown-deployment", True),
        ("azure", "old-deployment", False),
        ("openrouter", "openai/gpt-5.6-terra", True),
        ("openrouter", "openai/gpt-6.1-sol", True),
        ("openrouter", "openai/gpt-5-mini", False),
        ("openrouter", "openai/gpt-oss-120b", False),
        ("openrouter", "google/gemini-3-pro", False),
    ],
)
async def test_the_sources_are_marked_for_the_cache_of_gpt_5_6_and_later_at_each_host(model, profile, name, is_marked):
    model.script("Yes")
    models = model.models(name, profile=profile, deployments={"old-deployment": "gpt-4.1"})
    await models.complete(request(transcript=("A.pdf", "Ann: one"), sources=1))
    body = model.calls[0].body
    assert json.dumps(body).count("prompt_cache_breakpoint") == (3 if is_marked else 0)
    assert ("prompt_cache_options" in body) is is_marked


@pytest.mark.parametrize(
    ("name", "effort", "is_sent"),
    [("gpt-6-luna", None, False), ("gpt-6-luna", "none", True), ("o3", None, False), ("gpt-4.1", None, True)],
)
async def test_a_model_that_is_known_to_refuse_a_temperature_is_sent_none(model, name, effort, is_sent):
    model.script("Yes")
    await model.models(name, profile="openai").complete(request(temperature=0, reasoning_effort=effort))
    assert ("temperature" in model.calls[0].body) is is_sent


async def test_an_error_that_names_only_what_was_not_sent_is_final(model):
    model.script(complaint("Check temperature, tool_choice, cache_control and response_format."))
    assert (await failure_of(model.models())).fault is Fault.REJECTED and len(model.calls) == 1


MISTRAL_422 = {
    "object": "error",
    "message": {"detail": [{"loc": ["body", "max_completion_tokens"], "input": "context length"}]},
}


@pytest.mark.parametrize(
    ("profile", "refused", "refusal"),
    [
        ("plain", "temperature", complaint("Unsupported value: 'temperature' does not support 0.2.")),
        ("plain", "temperature", Raw('{"error": {"code": 400, "message": "bad temperature"}}')),
        ("plain", '"max_tokens', complaint("'max_tokens' is not supported. Use 'max_completion_tokens'.")),
        ("openai", "max_completion_tokens", Failure(422, MISTRAL_422)),
        ("plain", "stream_options", Failure(400, "unknown field stream_options")),
        ("plain", "json_schema", complaint("'response_format' of type 'json_schema' is not supported")),
        ("openai", "prompt_cache_key", Failure(400, [{"error": {"message": 'Unknown "prompt_cache_key"'}}])),
        ("openai", "prompt_cache_breakpoint", complaint("prompt_cache_options is not supported here")),
        ("plain", '"system"', complaint("System role not supported")),
        ("openai", '"system"', complaint("'messages[0].role' does not support 'system' with this model.")),
    ],
)
async def test_a_refused_parameter_is_given_up_and_remembered(model, profile, refused, refusal):
    model.respond = lambda call: refusal if refused in json.dumps(call.body) else "Yes"
    models = model.models(profile=profile)
    asked = request(temperature=0.2, schema=BALLOT)
    assert [(await models.complete(asked)).text for _ in range(2)] == ["Yes", "Yes"]
    _, retry, later = model.calls
    assert retry.body == later.body
    assert retry.prompt == "Rules.\n\nAnn: one\n\nBob: two\n\nSpeak."
    assert 200 in (retry.body.get("max_tokens"), retry.body.get("max_completion_tokens"))


async def test_json_modes_are_given_up_one_at_a_time(model):
    model.respond = lambda call: complaint("no response_format") if "response_format" in call.body else "{}"
    await model.models().complete(request(schema=BALLOT))
    modes = [call.body.get("response_format", {}).get("type") for call in model.calls]
    assert modes == ["json_schema", "json_object", None]


async def test_what_one_model_refused_is_still_sent_to_another(model):
    model.script(complaint("temperature is not supported"), "Yes", "Yes")
    models = model.models()
    await models.complete(request(temperature=0))
    await models.complete(request(model="other", temperature=0))
    assert model.calls[-1].body["temperature"] == 0


async def test_a_concession_that_did_not_help_is_forgotten(model):
    model.script(*[complaint("bad max_tokens or max_completion_tokens")] * 2, "Yes")
    models = model.models()
    assert (await failure_of(models)).fault is Fault.REJECTED
    await models.complete(request())
    assert model.calls[-1].body == model.calls[0].body


async def test_a_cap_that_is_too_high_is_not_mistaken_for_an_unknown_field(model):
    model.script(complaint("max_tokens is too large: 200. This model supports at most 100."))
    assert "max_output_tokens" in str(await failure_of(model.models()))


@pytest.mark.parametrize("tools", [(), (ToolSpec("look", "Looks.", {}),)], ids=["chat", "responses"])
async def test_a_model_that_may_not_be_streamed_is_asked_unstreamed_from_then_on(model, tools):
    refusal = {"message": "Your organization must be verified to stream this model.", "param": "stream"}
    message = {"type": "message", "content": [{"type": "output_text", "text": "Yes"}]}
    response = {"object": "response", "status": "completed", "error": None, "output": [message]}
    whole = Raw(json.dumps(response, indent=2), "application/json") if tools else "Yes"
    model.script(Failure(400, {"error": refusal}), whole, whole)
    models, deltas = model.models(profile="openai"), []
    for _ in range(2):
        assert (await models.complete(request(tools=tools), deltas.append)).text == "Yes"
    assert deltas == ["Yes", "Yes"]
    assert [call.body["stream"] for call in model.calls] == [True, False, False]
    assert "stream_options" not in model.calls[-1].body
