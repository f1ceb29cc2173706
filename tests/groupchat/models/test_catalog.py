import pytest

from groupchat.models import ModelInfo, Models, Price, Provider, Usage


def describe(name, prices=None, **settings):
    provider = Provider(base_url="http://127.0.0.1:1/v1", **settings)
    return Models(name, provider, providers={"other": provider}, prices=prices or {}).describe()


def test_cached_input_is_charged_at_its_own_rate():
    usage = Usage(input_tokens=1_000_000, output_tokens=500_000, cached_tokens=250_000)
    assert Price(input=2, output=8, cached_input=1).of(usage) == 5.75
    assert Price(input=2, output=8).of(usage) == 6


def test_the_default_model_has_a_price_and_a_window():
    info = describe(None, profile="openai")
    assert info.name == "gpt-6-luna"
    assert 0 < info.price.cached_input < info.price.input < info.price.output
    assert info.context_tokens > 100_000


@pytest.mark.parametrize(
    ("profile", "name"),
    [
        ("azure", "gpt-4o"),
        ("anthropic", "claude-sonnet-4-5"),
        ("gemini", "models/gemini-2.5-flash"),
        ("deepseek", "deepseek-chat"),
        ("mistral", "mistral-large-latest"),
        ("openrouter", "openai/gpt-4o"),
        ("plain", "gpt-4o"),
    ],
)
def test_a_hosted_model_is_priced(profile, name):
    assert describe(name, profile=profile).price.output > 0


@pytest.mark.parametrize(
    ("profile", "name"),
    [("ollama", "deepseek-r1"), ("vllm", "gpt-4o"), ("plain", "mistral-small"), ("plain", "gpt-oss-20b")],
)
def test_a_model_that_may_be_self_hosted_does_not_borrow_a_price(profile, name):
    assert describe(name, profile=profile).price is None


def test_an_unknown_model_gets_cautious_limits_and_no_price():
    assert describe("new", profile="openai") == ModelInfo("new", None, 32_000, 4096)
    assert describe("new", profile="ollama") == ModelInfo("new", None, 4096, 1024, self_hosted=True)


def test_a_price_that_rises_with_the_prompt_is_known_to_hold_only_so_far():
    assert list(describe("gpt-6-luna", profile="openai").tiers) == [0, 272_000]


@pytest.mark.parametrize("key", ["gpt-4o", "other:gpt-4o"])
def test_the_operators_figures_come_first(key):
    free = Price(input=0, output=0)
    info = describe("other:gpt-4o", {key: free}, profile="openai", context_tokens=900, max_output_tokens=50)
    assert info == ModelInfo("other:gpt-4o", free, 900, 50)
