"""A call is charged for all that its provider reports, and a model with no price is capped."""

import pytest

from groupchat import Models, Price, Provider
from groupchat import events as e
from groupchat.budget.reserving import at_most
from groupchat.models import ModelError, Usage
from groupchat.models.faults import ProviderError
from groupchat.models.lenient import read_usage
from groupchat.models.messages.answer import MessagesAnswerReader
from groupchat.models.responses.answer import ResponsesAnswerReader
from tests.groupchat.models.calls import request
from tests.groupchat.table import Table
from tests.support.documents import prose
from tests.support.scripted_model import DONE, Raw, Reply, event, response_event

PRICES = {"scripted": Price(input=2, output=10)}
COUNTS = {"prompt_tokens": 1000, "completion_tokens": 100}


def describe(name, url="http://127.0.0.1:1/v1", prices=None, **settings):
    return Models(name, Provider(base_url=url, **settings), prices=prices or {}).describe()


def logged(table, kind):
    return [each for each in map(e.parse_event, table.log) if isinstance(each, kind)]


@pytest.mark.parametrize(
    ("extra", "millionths"),
    [
        ({}, 3000),
        ({"prompt_tokens_details": {"cache_write_tokens": 800}}, 3400),
        ({"prompt_tokens_details": {"cache_creation_tokens": 800}, "cache_creation_input_tokens": 800}, 3400),
        ({"cache_creation_input_tokens": 2000}, 8000),
        ({"cache_creation_input_tokens": 800, "total_tokens": 1900}, 5000),
        ({"cache_creation": {"ephemeral_5m_input_tokens": 200, "ephemeral_1h_input_tokens": 600}}, 4300),
        ({"completion_tokens_details": {"reasoning_tokens": 60}}, 3000),
        ({"completion_tokens_details": {"reasoning_tokens": 400}}, 7000),
        ({"reasoning_tokens": 400, "total_tokens": 1500}, 7000),
        ({"cost": 0.5, "cost_details": {"upstream_inference_cost": 0.5}}, 500_000),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, 210_000),
        ({"cost": -1}, 3000),
        ({"cost": float("nan"), "cache_write_tokens": "many"}, 3000),
    ],
)
def test_each_form_of_usage_is_priced(extra, millionths):
    cost = describe("scripted", prices=PRICES).cost(read_usage(COUNTS | extra))
    assert cost == pytest.approx(millionths / 1e6)


@pytest.mark.parametrize(("profile", "name"), [("azure", "gpt-6-luna"), ("openrouter", "openai/gpt-6-luna")])
async def test_cache_writes_are_reserved_and_charged_at_other_hosts_too(model, profile, name):
    def respond(call):
        read = len(call.prompt.encode())
        usage = {"prompt_tokens": read, "completion_tokens": call.body.get("max_tokens", 4096)}
        counted.append(usage)
        return Raw(
            event({"content": "Yes."}, "stop", usage=usage | {"prompt_tokens_details": {"cache_write_tokens": read}})
        )

    counted, model.respond, models = [], respond, model.models(name, profile=profile)
    table = await Table(model, models=models, max_turns=1).play()
    [started], [ended], [usage] = logged(table, e.CallStarted), logged(table, e.CallEnded), counted
    price = models.describe().price
    bill = (usage["prompt_tokens"] * price.input * 1.25 + usage["completion_tokens"] * price.output) / 1e6
    assert ended.usd == pytest.approx(bill) and bill <= at_most(started, models.describe())[1]


def test_writes_for_an_hour_are_reserved_when_the_operator_asks_for_them():
    info = describe("scripted", prices=PRICES, extra_body={"cache_control": {"type": "ephemeral", "ttl": "1h"}})
    assert info.price_at(1000).of(Usage(1000)) == pytest.approx(0.004)


def test_a_long_prompt_is_charged_at_its_dearer_rate():
    info = describe("gpt-6-luna", profile="azure")
    assert info.cost(Usage(272_001)) == pytest.approx(2 * info.cost(Usage(272_000)), rel=1e-4)


async def test_a_prompt_that_may_reach_a_dearer_rate_keeps_to_the_budget(model, tmp_path):
    (tmp_path / "plan.txt").write_text(prose("A", 400_000))
    model.respond = lambda call: Reply("Yes.", usage=(len(call.prompt.encode()), 10))
    table = Table(
        model, models=model.models("gpt-5.6-terra", profile="azure"), max_turns=1, budget={"usd": 1.2, "tokens": "5m"}
    )
    await table.play(documents=[tmp_path / "plan.txt"])
    assert table.turns and table.transcript.usd <= 1.2


@pytest.mark.parametrize(
    "answer",
    [
        [event(finish="content_filter"), event(choices=[], usage=COUNTS), DONE],
        [event({"refusal": "No."}), event(finish="stop"), event(choices=[], usage=COUNTS), DONE],
        [event({"content": "Ye"}), event(error={"code": 400, "message": "flagged"}, usage=COUNTS)],
        [event({"content": "Ye"}, usage=COUNTS), event(error={"code": 400, "message": "flagged"})],
    ],
)
async def test_a_call_that_fails_is_charged_what_was_reported(model, answer):
    model.respond = lambda call: Raw(answer)
    table = await Table(model, models=model.models(prices=PRICES), max_turns=1).play()
    ended = logged(table, e.CallEnded)[0]
    assert ended.fault and (ended.input_tokens, ended.output_tokens, ended.usd) == (1000, 100, 0.003)


async def test_an_error_status_can_carry_usage(model):
    model.script(Raw(b'{"error": {"message": "Upstream failed"}, "usage": {"prompt_tokens": 70}}', status=502))
    with pytest.raises(ModelError) as caught:
        await model.models().complete(request())
    assert caught.value.usage == Usage(70) and caught.value.billed


@pytest.mark.parametrize(
    ("reader", "events"),
    [
        (
            ResponsesAnswerReader,
            [response_event("response.failed", response={"usage": {"input_tokens": 9, "output_tokens": 4}})],
        ),
        (
            MessagesAnswerReader,
            [
                response_event("message_start", message={"usage": {"input_tokens": 9, "output_tokens": 1}}),
                response_event("message_delta", delta={"stop_reason": "refusal"}, usage={"output_tokens": 4}),
            ],
        ),
    ],
)
def test_the_other_apis_keep_the_usage_of_a_failure(reader, events):
    answer = reader(100)
    with pytest.raises(ProviderError):
        answer.feed("".join(events).encode())
        answer.completion()
    assert (answer.usage.input_tokens, answer.usage.output_tokens) == (9, 4)


@pytest.mark.parametrize(
    ("url", "profile", "name", "is_here"),
    [
        ("http://127.0.0.1:8000/v1", "vllm", "qwen3", True),
        ("http://[::1]:8080/v1", "plain", "qwen3", True),
        ("http://localhost:11434", None, "qwen3:8b", True),
        ("https://gateway.invalid/v1", "vllm", "qwen3", False),
        ("http://vllm.invalid:8000", None, "qwen3", False),
        ("http://localhost.invalid:11434", None, "qwen3:8b", False),
        ("http://localhost:11434", None, "gpt-oss:120b-cloud", False),
        ("http://localhost:11434", "plain", "gemma4:cloud", False),
        ("http://localhost:4000/v1", "plain", "claude-new", False),
        ("http://localhost:4000/v1", "azure", "prod-chat", False),
    ],
)
def test_which_models_are_on_this_machine(url, profile, name, is_here):
    assert describe(name, url, profile=profile).is_on_this_machine is is_here


@pytest.mark.parametrize(
    ("name", "prices", "turns"),
    [("big:cloud", {}, 1), ("big:cloud", {"big:cloud": Price(input=0, output=0)}, 4), ("big", {}, 4)],
)
async def test_any_panel_is_capped_on_a_model_that_has_no_price_and_is_elsewhere(model, name, prices, turns):
    model.respond = lambda call: Reply(f"Point {'new ' * len(model.calls)}.", usage=(1000, 49_000))
    models = model.models(name, prices=prices, profile="ollama", context_tokens=200_000, max_output_tokens=49_000)
    table = await Table(model, models=models, max_turns=4, budget={"tokens": "5m"}).play()
    assert len(table.turns) == turns
    assert ("0 for your own server" in table.transcript.detail) == (turns < 4)
