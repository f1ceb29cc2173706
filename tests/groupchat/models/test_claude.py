"""Claude through its own API, with the real SDK against a server on loopback."""

import asyncio
import json
import logging
import sys
from dataclasses import replace

import pytest

from groupchat import Agent, Discussion, Panel, Reason, builtin_panel
from groupchat.models import Fault, Models, Round, ToolCall, ToolSpec, Usage
from tests.groupchat.models.calls import BALLOT, failure_of, request
from tests.support.documents import prose
from tests.support.scripted_claude import blocks_of, marked, signature_after
from tests.support.scripted_model import Failure, Raw, Reply, event, response_event

pytestmark = pytest.mark.xdist_group("claude")  # So that only one worker imports the SDK.

SEARCH = ToolSpec("search", "Finds things.", {"type": "object", "properties": {"q": {"type": "string"}}})


def refusal(status, kind, message, **headers):
    return Failure(status, {"type": "error", "error": {"type": kind, "message": message}}, headers)


async def test_an_answer_streams_without_its_thinking(claude):
    claude.script(Reply("Ship it today.", gap=0.01))
    pieces = []
    answer = await claude.models("claude-haiku-4-5").complete(request(temperature=0.5), pieces.append)
    assert answer.text == "".join(pieces) == "Ship it today." and len(pieces) > 1
    [call] = claude.calls
    assert (call.path, call.model, call.body["max_tokens"]) == ("/v1/messages", "claude-haiku-4-5", 200)
    assert call.body["temperature"] == 0.5 and "anthropic-version" in call.headers


async def test_the_rules_the_sources_and_the_talk_are_marked_and_the_task_is_not(claude):
    claude.script("Yes", "Yes")
    await claude.models().complete(request(transcript=("A.pdf", "B.pdf", "Ann: one", "Bob: two"), sources=2))
    await claude.models().complete(request(transcript=()))
    assert [marked(call.body) for call in claude.calls] == [["Rules.", "B.pdf", "Bob: two"], []]


async def test_each_kind_of_input_is_charged_at_its_own_rate_and_reserved_at_the_dearest(claude):
    price = claude.models().describe().price
    assert price.cached_input < price.input < price.cache_write
    million = 1_000_000
    mixed = Usage(6 * million, 0, cached_tokens=3 * million, cache_write_tokens=2 * million)
    assert price.of(mixed) == pytest.approx(price.input + 2 * price.cache_write + 3 * price.cached_input)
    assert price.of(Usage(million)) == pytest.approx(price.cache_write)


async def test_a_debate_writes_its_source_to_the_cache_once_and_is_charged_what_was_counted(claude, tmp_path):
    (tmp_path / "plan.txt").write_text(prose("Plan", 60_000))
    answers = {"List the other": {"options": ["Go", "Wait"]}, "private ballot": {"reason": "Best.", "choice": "A"}}

    def respond(call):
        answer = next((answer for words, answer in answers.items() if words in call.user), None)
        return json.dumps(answer) if answer else f"Point {len(claude.calls)} is {'new ' * len(claude.calls)}."

    claude.respond, models = respond, claude.models()
    done = await Discussion(builtin_panel("debate"), models).run("Do we go?", documents=[tmp_path / "plan.txt"])
    assert len(done.closing.verdict.ballots) == 3 and done.sources.sources[0].read == "whole"
    first, *later = claude.usages
    assert first["cache_creation_input_tokens"] > 15_000 and len(later) >= 8
    assert all(usage["cache_read_input_tokens"] > 15_000 for usage in later)
    price = models.describe().price
    rates = (price.input, price.cached_input, price.cache_write, price.output)
    billed = sum(count * rate for usage in claude.usages for count, rate in zip(usage.values(), rates, strict=True))
    assert done.usd == pytest.approx(billed / 1_000_000)


async def test_a_tool_is_called_and_the_thinking_goes_back_with_its_result(claude):
    def stock(item: str) -> int:
        """How many there are."""
        return 12

    claude.script(Reply("Let me look.", calls=[("stock", {"item": "paper"})]), "We have 12.")
    panel = Panel(name="shop", agents=[Agent(name="Buyer", instructions="Buy.", tools=[stock])], max_turns=1)
    done = await Discussion(panel.model_copy(update={"closing": "none"}), claude.models()).run("Enough paper?")
    assert done.entries[-1].text == "We have 12."
    first, second = (call.body for call in claude.calls)
    assert first["tools"][0]["input_schema"]["required"] == ["item"]
    said, [result] = (message["content"] for message in second["messages"][1:])
    assert said == [
        {"type": "thinking", "thinking": "Hm.", "signature": signature_after(first, first["messages"])},
        {"type": "text", "text": "Let me look."},
        {"type": "tool_use", "id": result["tool_use_id"], "name": "stock", "input": {"item": "paper"}},
    ]
    assert result["content"] == "12" and marked(second)[-1] == "tool_result"


@pytest.mark.parametrize("words", [2, 3000], ids=["short results", "long results"])
async def test_the_start_of_the_prompt_stays_the_same_through_a_tool_loop_and_notes_come_last(claude, words):
    def stock(item: str) -> str:
        """How many there are."""
        return " ".join(f"{item}{number}" for number in range(words))

    looks = [Reply(calls=[("stock", {"item": item})]) for item in ("paper", "ink")]
    claude.script(*looks, '<tool_call>{"name": "stock", "arguments": {}}</tool_call>', "We have enough.")
    buyer = Agent(name="Buyer", instructions="Buy.", tools=[stock])
    panel = Panel(name="shop", agents=[buyer], max_turns=1, max_tool_calls=2, closing="none")
    done = await Discussion(panel, claude.models()).run("Enough paper?")
    assert done.entries[-1].text == "We have enough."
    assert [len(call.body["messages"]) for call in claude.calls] == [1, 3, 5, 5]  # So none was refused.
    second, last_round, again = (blocks_of(call.body)[-1]["content"] for call in claude.calls[1:])
    assert "<task>" not in second
    assert last_round.endswith("<task>\nYou have no tool calls left. Answer with what you have.\n</task>")
    assert "<task>\nYour last answer could not be used." in again
    assert sum(block["type"] == "thinking" for block in blocks_of(claude.calls[-1].body)) == 2


@pytest.mark.parametrize("combiner", ["anyOf", "oneOf", "allOf"])
async def test_a_tool_with_alternatives_at_the_top_of_its_schema_is_offered_with_all_their_arguments(claude, combiner):
    by_name = {"properties": {"name": {"type": "string"}, "id": {"type": "string"}}, "required": ["name"]}
    by_id = {"properties": {"id": {"type": "integer"}}, "anyOf": [{"$ref": "#/$defs/ById"}]}
    schema = {"$defs": {"ById": by_id}, combiner: [by_name, {"$ref": "#/$defs/ById"}]}
    claude.script("Yes")
    await claude.models().complete(request(tools=(ToolSpec("find", "Finds one.", schema),)))
    [offered] = claude.calls[0].body["tools"]
    either = {"anyOf": [{"type": "string"}, {"type": "integer"}]}
    assert offered["input_schema"]["properties"] == {"name": {"type": "string"}, "id": either}
    assert offered["description"].endswith(json.dumps({combiner: schema[combiner]}))


@pytest.mark.parametrize("carry", ["", '{"reasoning_content":"from another provider"}'])
async def test_a_round_that_claude_did_not_write_is_sent_in_a_form_that_it_takes(claude, carry):
    claude.script("Done.")
    earlier = Round(" ", (ToolCall("functions.search:0", "search", "{broken"),), ("Bad arguments.",), carry)
    await claude.models().complete(request(tools=(SEARCH,), rounds=(earlier,), may_call=False, sources=1))
    assert claude.calls[0].body["tool_choice"] == {"type": "none"}


async def test_thinking_that_is_no_longer_accepted_is_left_out(claude):
    models = claude.models()
    stale = refusal(400, "invalid_request_error", "messages.1.content.0: Invalid `signature` in `thinking` block")
    claude.script(Reply(calls=[("search", {"q": "x"})]), stale, "Found.")
    first = await models.complete(request(tools=(SEARCH,)))
    earlier = Round("", first.tool_calls, ("one hit",), first.carry)
    assert (await models.complete(request(tools=(SEARCH,), rounds=(earlier,)))).text == "Found."
    assert [block["type"] for block in claude.calls[-1].body["messages"][1]["content"]] == ["tool_use"]


async def test_a_picture_goes_just_before_the_task(claude):
    claude.script("A chart.")
    await claude.models().complete(request(transcript=(), picture="QUJD"))
    _, picture, task = blocks_of(claude.calls[0].body)
    assert picture["source"] == {"type": "base64", "media_type": "image/jpeg", "data": "QUJD"}
    assert task["text"] == "Speak."


async def test_a_schema_is_sent_unless_it_would_cost_a_large_cache_or_empty_an_object(claude):
    claude.respond, models = lambda call: "{}", claude.models()
    capped = {**BALLOT, "properties": {"names": {"type": "array", "items": {"type": "string"}, "maxItems": 5}}}
    free = {**BALLOT, "properties": {"scores": {"type": "object", "additionalProperties": {"type": "integer"}}}}
    await models.complete(request(schema=capped))
    await models.complete(request(schema=capped, transcript=("x" * 30_000,)))
    await models.complete(request(schema=free, strict=False))
    assert [call.schema for call in claude.calls] == ["Ballot", None, None]


@pytest.mark.parametrize(
    ("effort", "sent"),
    [
        ("high", {"output_config": {"effort": "high"}}),
        ("minimal", {"output_config": {"effort": "low"}}),
        ("none", {"thinking": {"type": "disabled"}}),
    ],
)
async def test_reasoning_effort_is_put_in_claudes_terms(claude, effort, sent):
    claude.script("Yes")
    await claude.models().complete(request(reasoning_effort=effort))
    assert {key: value for key, value in claude.calls[0].body.items() if key in ("output_config", "thinking")} == sent


@pytest.mark.parametrize(
    ("name", "refusals"), [("claude-opus-5-5", 0), ("claude-fable-5-2", 0), ("claude-yet-unknown", 1)]
)
async def test_a_model_whose_thinking_cannot_be_turned_off_gets_the_lowest_effort(claude, name, refusals):
    always_thinks = refusal(400, "invalid_request_error", '"thinking.type.disabled" is not supported for this model.')
    claude.respond = lambda call: always_thinks if "thinking" in call.body else "Yes"
    await claude.models(name).complete(request(reasoning_effort="none"))
    assert len(claude.calls) == refusals + 1 and claude.calls[-1].body["output_config"] == {"effort": "low"}


@pytest.mark.parametrize(
    ("reply", "fault", "billed"),
    [
        (refusal(401, "authentication_error", "invalid x-api-key"), Fault.KEY, False),
        (refusal(400, "invalid_request_error", "Your credit balance is too low"), Fault.QUOTA, False),
        (refusal(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"), Fault.TOO_LONG, False),
        (refusal(404, "not_found_error", "model: claude-nine"), Fault.MODEL, False),
        (refusal(529, "overloaded_error", "Overloaded"), Fault.BUSY, False),
        (Reply("I will not", finish="refusal"), Fault.REFUSED, True),
        (Reply("Half an", finish=None), Fault.BROKEN, True),
        (Raw(response_event("message_start", message={}), then="drop"), Fault.BROKEN, True),
        (Raw([response_event("message_start"), response_event("error", error="Overloaded")]), Fault.BUSY, True),
        (Raw("<html>Sign in</html>", "text/html"), Fault.BROKEN, False),
    ],
)
async def test_a_failure_is_named_and_the_sdk_does_not_try_again(claude, reply, fault, billed):
    claude.script(reply)
    error = await failure_of(claude.models())
    assert (error.fault, error.billed, len(claude.calls)) == (fault, billed, 1)


async def test_a_rate_limit_keeps_its_delay(claude):
    claude.script(refusal(429, "rate_limit_error", "Slow down", **{"retry-after": "7"}))
    error = await failure_of(claude.models())
    assert (error.outage, error.retry_after) == (True, 7)


async def test_an_answer_at_its_cap_is_cut_short_and_one_that_may_not_stream_comes_whole(claude):
    claude.script(Reply("So far", finish="length"), refusal(400, "x", "streaming is not supported"), "Whole.")
    models = claude.models()
    assert (await models.complete(request())).cut_short
    assert (await models.complete(request())).text == "Whole."


async def test_a_stop_closes_the_request(claude):
    claude.script(Reply("Never finished.", hold=asyncio.Event()))
    discussion = Discussion(builtin_panel("brainstorm"), claude.models())
    running = asyncio.create_task(discussion.run("What now?"))
    await claude.until(lambda: claude.usages)
    discussion.stop()
    assert (await running).reason is Reason.STOPPED
    await claude.until(lambda: claude.calls[0].closed_early)


async def test_the_key_comes_from_its_usual_variable_and_a_missing_one_is_named(claude, monkeypatch):
    error = await failure_of(claude.models(api_key=None))
    assert error.fault is Fault.KEY and "Set ANTHROPIC_API_KEY" in str(error)
    monkeypatch.setenv("ANTHROPIC_API_KEY", claude.key)
    claude.script("Yes")
    assert (await claude.models(api_key=None).complete(request())).text == "Yes"


async def test_a_probe_finds_a_refused_key_and_learns_a_window(claude):
    claude.listing = Raw(json.dumps({"data": [{"id": "claude-new", "max_input_tokens": 500_000}]}), "application/json")
    await (models := claude.models("claude-new")).probe()
    assert models.describe().context_tokens == 500_000
    with pytest.raises(Exception, match="did not accept our credentials"):
        await claude.models(api_key="wrong").probe()


async def test_bedrock_gets_a_signed_request_and_its_binary_stream_is_read(claude, monkeypatch):
    name, claude.key = "us.anthropic.claude-sonnet-4-5-20250929-v1:0", None
    settings = {"profile": "bedrock", "base_url": claude.url.removesuffix("/v1")}
    assert "Set AWS_REGION" in str(await failure_of(claude.models(name, **settings)))
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    assert "AWS credentials" in str(await failure_of(claude.models(name, **settings)))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIATEST")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    monkeypatch.setenv("AWS_REGION", "eu-west-2")  # The SDK keeps a session for each region.
    claude.script(Reply("Let me look.", calls=[("search", {"q": "paper"})]), Raw(b"not a frame" * 9))
    models = claude.models(name, **settings)
    await models.probe()
    answer = await models.complete(request(tools=(SEARCH,)))
    assert (answer.text, answer.tool_calls[0].arguments) == ("Let me look.", '{"q": "paper"}')
    assert claude.calls[0].path == f"/model/{name}/invoke-with-response-stream"
    assert "/eu-west-2/bedrock/aws4_request" in claude.calls[0].headers["Authorization"]
    assert answer.usage.cache_write_tokens and models.describe().price.cache_write
    assert (await failure_of(models)).fault is Fault.BROKEN


@pytest.mark.parametrize(
    "said",
    [
        "The provided model identifier is invalid.",
        "Invocation of model ID anthropic.claude-sonnet-5 with on-demand throughput isn’t supported.",
    ],
)
async def test_a_wrong_id_on_bedrock_is_named_with_an_example_whose_price_is_known(claude, monkeypatch, said):
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    claude.key, settings = None, {"profile": "bedrock", "base_url": claude.url.removesuffix("/v1"), "api_key": "k"}
    claude.script(Failure(400, {"message": said}))
    error = await failure_of(claude.models(**settings))
    assert error.fault is Fault.MODEL and "has no model named claude-sonnet-5." in str(error)
    example = str(error).partition("An id there looks like ")[2].removesuffix(".")
    assert example.startswith("global.anthropic.") and claude.models(example, **settings).describe().price


async def test_vertex_gets_the_project_and_the_region_in_its_path(claude, monkeypatch):
    assert "Set CLOUD_ML_REGION" in str(await failure_of(claude.models(profile="vertex")))
    monkeypatch.setenv("CLOUD_ML_REGION", "us-east5")
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "acme")
    assert "gcloud auth" in str(await failure_of(claude.models(profile="vertex", api_key=None)))
    claude.script("Yes")
    assert (await claude.models(profile="vertex").complete(request())).text == "Yes"
    where = "/v1/projects/acme/locations/us-east5/publishers/anthropic/models/claude-sonnet-5:streamRawPredict"
    assert claude.calls[0].path == where


async def test_headers_and_fields_reach_claude_and_no_log(claude, caplog):
    caplog.set_level(logging.DEBUG)
    claude.script("Yes", refusal(403, "permission_error", "Team blue-heron may not."))
    models = claude.models(headers={"X-Team": "blue-heron"}, extra_body={"metadata": {"user_id": "bot"}})
    await models.complete(request())
    await failure_of(models)
    assert (claude.calls[0].headers["X-Team"], claude.calls[0].body["metadata"]) == ("blue-heron", {"user_id": "bot"})
    assert "may not" in caplog.text and "blue-heron" not in caplog.text


async def test_without_its_extra_it_says_what_to_install(claude, monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    monkeypatch.delitem(sys.modules, "groupchat.models.messages.connection", raising=False)
    (models := claude.models()).warm()
    assert 'pip install ".[anthropic]"' in str(await failure_of(models, schema=BALLOT))


async def test_an_anthropic_key_alone_reaches_claudes_own_api_with_caching(claude, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ROUNDTABLE_MODEL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ANTHROPIC_API_KEY", claude.key)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", claude.url.removesuffix("/v1"))
    claude.script("Yes")
    async with Models.from_env() as models:
        await models.complete(request())
        assert models.describe().price and models.describe().window_is_known
    assert claude.calls[0].path == "/v1/messages" and marked(claude.calls[0].body)


async def test_openrouter_gets_marks_for_claude_alone_and_its_counts_are_believed(model):
    counts = {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30}}
    model.script(Raw(event({"content": "Yes"}, "stop", usage=counts)), "Yes")
    models, asked = model.models("anthropic/claude-sonnet-4.5", profile="openrouter"), request(sources=1)
    assert (await models.complete(asked)).usage == Usage(100, 0, 60, 30)
    await models.complete(replace(asked, model="openai/gpt-4o"))
    parts = [part for message in model.calls[0].body["messages"] for part in message["content"]]
    assert ["cache_control" in part for part in parts] == [True, True, True, False]
    assert "cache_control" not in json.dumps(model.calls[1].body)
    assert models.describe().price.cache_write > models.describe().price.input
