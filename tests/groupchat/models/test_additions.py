"""What the operator can say about a provider and an agent, and what a server says about itself."""

import asyncio
import json

import pytest

from bot.setup.config import Config
from groupchat import Agent, Discussion, FileError, Panel, Reason, parse_panel
from groupchat.models import Fault, Price, Provider, ToolSpec
from groupchat.yaml_files import parse_yaml
from tests.groupchat.models.calls import failure_of, request
from tests.support.documents import prose
from tests.support.scripted_model import Failure, Raw

SOLO = Panel(name="solo", agents=[Agent(name="Ann", instructions="Answer.")], max_turns=1, closing="none")


def rejected(message):
    return Failure(400, {"error": {"message": message}})


def listing(*models):
    return Raw(json.dumps({"object": "list", "data": models}), "application/json")


async def test_headers_and_fields_from_the_config_file_go_with_each_call(model, monkeypatch):
    monkeypatch.setenv("TEAM", "blue\n")
    text = f"""
providers:
  gate:
    base_url: {model.url}
    api_key: unused
    headers:
      X-Team: ${{TEAM}}
      X-Number: 42
      authorization: Basic abc
    extra_body:
      temperature: 1
      stream_options: {{continuous_usage_stats: true}}
      chat_template_kwargs: {{enable_thinking: false}}
      tags: ["team-${{TEAM}}", "7", 7]
"""
    model.script("Yes")
    models = model.models(providers=parse_yaml(text, Config, "config.yml").providers)
    await models.complete(request(model="gate:big", temperature=0.2))
    headers, body = model.calls[0].headers, model.calls[0].body
    assert (headers["X-Team"], headers["X-Number"], headers.getall("Authorization")) == ("blue", "42", ["Basic abc"])
    assert body["stream_options"] == {"continuous_usage_stats": True, "include_usage": True}
    assert (body["chat_template_kwargs"], body["tags"]) == ({"enable_thinking": False}, ["team-blue\n", "7", 7])
    assert body["temperature"] == 0.2


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('headers: "X-Team: hunter22"', "expected keys and values"),
        ('headers: ["X-Team: hunter22"]', "expected keys and values"),
        ("headers: {X-Team: [hunter22]}", "expected text"),
        ("headers: {X-Team hunter22: x}", "no space or colon"),
        ("headers: {X-Team:hunter22}", "line 3: a space is missing after a colon"),
        ("extra_body: {top_p: 1, top_k:5}", "a space is missing after a colon"),
        ("{api_key:hunter22}", "a space is missing after a colon"),
        ("headers: {X-Team: !hunter22 }", "put it in quotes"),
        ("headers: {X-Team: *hunter22 }", "put it in quotes"),
        ("headers: {Content-Length: 5}", "Content-Length is set for each call"),
        ("extra_body: {max_tokens: 99999}", "max_tokens is set for each call"),
        ("extra_body: {n: 5}", "n is set for each call"),
    ],
)
def test_a_mistake_in_them_is_explained_without_a_headers_value(keys, words):
    with pytest.raises(FileError, match=words) as caught:
        parse_yaml(f"providers:\n  gate:\n    {keys}\n", Config, "config.yml")
    assert "hunter22" not in str(caught.value)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"headers": {"X-Team": "${NO_SUCH_TEAM}"}}, "NO_SUCH_TEAM is not set"),
        ({"extra_body": {"user": {"id": "${NO_SUCH_TEAM}"}}}, "NO_SUCH_TEAM is not set"),
        ({"headers": {"X-Team": "hunter22\r\nX-Admin: yes"}}, "header x-team"),
        ({"headers": {"X-Team": "“hunter22”"}}, "header x-team"),
    ],
)
async def test_one_that_cannot_be_sent_is_named_and_nothing_goes_out(model, settings, named):
    error = await failure_of(model.models(**settings))
    assert named in str(error) and "hunter22" not in str(error) and error.fault is Fault.KEY


async def test_a_value_that_the_provider_repeats_reaches_no_log(model, monkeypatch, caplog):
    monkeypatch.setenv("TENANT", "north-wing")
    model.script(rejected("No route for Blue Heron, plum or NORTH-WING in eu."))
    headers = {"X-Team": "Blue Heron", "X-Auth": "Token plum", "X-Zone": "eu"}
    models = model.models(headers=headers, extra_body={"tenant": "${TENANT}"})
    await failure_of(models)
    assert "No route for [redacted], [redacted] or [redacted] in [redacted]." in caplog.text
    assert "Heron" not in repr(models.describe().provider)


async def test_a_field_that_is_refused_is_named(model):
    model.script(rejected("Unrecognized request argument supplied: top_k"))
    assert "the field top_k" in str(await failure_of(model.models(extra_body={"top_k": 5})))


async def test_an_agents_reasoning_effort_goes_with_its_turns_and_its_ballot_alone(model):
    text = (
        "name: p\nagents:\n- {name: Ann, instructions: A., reasoning_effort: High}\n- {name: Bob, instructions: B.}\n"
    )
    model.script("One.", "Two.", '{"options": ["Go", "Wait"]}', "{}", "{}", "{}")
    await Discussion(parse_panel(f"{text}max_turns: 2\nclosing: verdict"), model.models()).run("What now?")
    sent = [(call.body.get("reasoning_effort", "unsent"), "You are Ann." in call.user) for call in model.calls]
    assert sorted(sent) == [("high", True)] * 2 + [("unsent", False)] * 4


async def test_the_responses_api_gets_it_under_its_own_name(model):
    model.script("Yes")
    await model.models(profile="openai").complete(request(reasoning_effort="low", tools=(ToolSpec("look", "", {}),)))
    assert model.calls[0].body["reasoning"] == {"effort": "low"} and "reasoning_effort" not in model.calls[0].body


@pytest.mark.parametrize(
    ("wanted", "taken", "sent"),
    [
        ("none", {"minimal", "low", "high"}, "minimal"),
        ("none", {"low", "medium", "high"}, "low"),
        ("max", {"low", "medium", "high"}, "high"),
        ("none", set(), None),
    ],
)
async def test_an_effort_that_a_model_refuses_gives_way_to_the_nearest(model, wanted, taken, sent):
    refusal = rejected("Unsupported value: 'reasoning_effort' does not support that")
    model.respond = lambda call: "Yes" if call.body.get("reasoning_effort") in (*taken, None) else refusal
    await model.models().complete(request(reasoning_effort=wanted))
    assert model.calls[-1].body.get("reasoning_effort") == sent


async def test_an_effort_that_a_model_refuses_is_remembered_and_logged_but_another_is_still_sent(model, caplog):
    model.script(rejected("Unsupported value: 'reasoning_effort' does not support 'none'"), "Yes", "Yes", "Yes")
    models = model.models()
    for effort in ("none", "none", "high"):
        await models.complete(request(reasoning_effort=effort))
    assert [call.body.get("reasoning_effort") for call in model.calls] == ["none", "minimal", "minimal", "high"]
    assert caplog.text.count("does not take reasoning_effort: none") == 1


async def test_a_deployment_has_its_models_price_and_window_and_is_called_by_its_own_name(model):
    model.script("Yes")
    models = model.models("prod", profile="azure", deployments={"prod": "gpt-6-luna"})
    real, deployed = models.describe("gpt-6-luna"), models.describe()
    assert (deployed.price, deployed.context_tokens) == (real.price, real.context_tokens) and real.price
    assert models.describe("staging").price is None
    await models.complete(request())
    assert model.calls[0].model == "prod"
    own = Price(input=1, output=2)
    assert model.models("prod", deployments={"prod": "new"}, prices={"new": own}).describe().price == own


@pytest.mark.parametrize(
    ("listed", "settings", "window"),
    [
        ([{"id": "model.gguf", "meta": {"n_ctx": 8192, "n_ctx_train": 131_072}}], {}, 8192),
        ([{"id": "other", "max_model_len": 4096}, {"id": "Scripted", "max_model_len": 65_536}], {}, 65_536),
        ([{"id": "scripted", "context_length": 200_000}], {"profile": "openrouter"}, 200_000),
        ([{"id": "scripted", "max_model_len": 8192}], {"context_tokens": 5000}, 5000),
        ([{"id": "a", "max_model_len": 4096}, {"id": "b", "max_model_len": 4096}], {}, 32_000),
        ([{"id": "scripted", "meta": {"n_ctx_train": 131_072}, "max_model_len": "lots"}], {}, 32_000),
    ],
)
async def test_an_advertised_window_is_believed_unless_the_operator_set_one(model, listed, settings, window):
    model.listing, models = listing(*listed), model.models(**settings)
    model.script("Yes")
    await Discussion(SOLO, models).run("What now?")
    assert models.describe().context_tokens == window
    assert model.calls[0].body["max_tokens"] == min(4096, window // 4)


async def test_a_source_that_fits_the_advertised_window_goes_in_whole(model, tmp_path):
    (tmp_path / "plan.txt").write_text(prose("Plan", 150_000))
    model.listing = listing({"id": "scripted", "max_model_len": 262_144})
    model.script("Read it.")
    roomy = parse_panel(
        "name: p\nagents: [{name: A, instructions: B.}]\nmax_turns: 1\nclosing: none\nbudget: {tokens: 1m}"
    )
    done = await Discussion(roomy, model.models()).run("Is it sound?", documents=[tmp_path / "plan.txt"])
    assert done.sources.sources[0].read == "whole"


@pytest.mark.parametrize(("status", "window"), [(503, 8192), (404, 32_000)])
async def test_a_server_that_was_down_is_asked_again_and_one_with_no_listing_is_not(model, monkeypatch, status, window):
    monkeypatch.setattr("groupchat.models.endpoint._RELIST_SECONDS", 0.2)
    model.respond, models = lambda call: "Yes", model.models()
    for answer in (Failure(status), listing({"id": "scripted", "max_model_len": 8192})):
        model.listing = answer
        assert (await Discussion(SOLO, models).run("What now?")).reason is Reason.MAX_TURNS
        await asyncio.sleep(0.2)
    assert models.describe().context_tokens == window


def test_a_provider_can_still_be_a_key():
    assert len({Provider(headers={"X-Team": "blue"}), Provider(headers={"X-Team": "blue"}), Provider()}) == 2


async def test_no_stop_waits_for_a_listing(model, monkeypatch):
    monkeypatch.setattr("groupchat.models.endpoint.PROBE_SECONDS", 1000)
    model.listing = Raw("{", then="hang")
    discussion = Discussion(SOLO, model.models())
    running = asyncio.create_task(discussion.run("What now?"))
    await model.until(lambda: any('"chosen"' in line for line in discussion.log))
    discussion.stop()
    assert (await running).reason is Reason.STOPPED
