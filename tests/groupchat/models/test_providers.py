import subprocess
import sys
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from groupchat.models import Fault, ModelError, Models, Provider
from tests.groupchat.models.calls import failure_of, request
from tests.support.scripted_model import ScriptedModel


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ROUNDTABLE_MODEL"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("url", "profile"),
    [
        ("https://eu.api.openai.com/v1", "openai"),
        ("https://acme.openai.azure.com/openai/v1/", "azure"),
        ("http://localhost:11434/v1", "ollama"),
        ("http://vllm:8000/v1", "vllm"),
        ("https://api.deepseek.com", "deepseek"),
        ("https://api.mistral.ai/v1", "mistral"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini"),
        ("https://api.anthropic.com/v1/", "anthropic"),
        ("https://openrouter.ai/api/v1", "openrouter"),
        ("https://api.openai.com.example/v1", "plain"),
        ("http://[::1]:8000/v1", "plain"),
    ],
)
def test_the_profile_follows_from_the_url(url, profile):
    assert Provider(base_url=url).profile == profile


@pytest.mark.parametrize(
    ("settings", "url"),
    [
        ({"profile": "mistral"}, "https://api.mistral.ai/v1"),
        ({"base_url": "https://acme.openai.azure.com/"}, "https://acme.openai.azure.com/openai/v1"),
        ({"base_url": "http://localhost:8000/v1/chat/completions"}, "http://localhost:8000/v1"),
    ],
)
def test_the_url_is_completed(settings, url):
    assert Provider(**settings).base_url == url


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"base_url": "localhost:8000"}, "http or https URL"),
        ({"base_url": "http://localhost:port"}, "http or https URL"),
        ({"base_url": "http://me:sk-secret@localhost"}, "no password"),
        ({"profile": "azure"}, "needs a base_url"),
        ({"profile": "olama"}, "'ollama'"),
        ({"api_key": "sk-secret", "api_key_env": "KEY"}, "only one"),
        ({"api_key_env": "sk-secret"}, "api_key_env"),
        ({"entra_id": True}, "Azure"),
        ({"apikey": "sk-secret"}, "Extra inputs"),
        ({"timeout_seconds": 0}, "greater than 0"),
    ],
)
def test_a_mistake_in_a_provider_is_explained_without_its_key(settings, words):
    with pytest.raises(ValidationError, match=words) as caught:
        Provider(**settings)
    assert "sk-secret" not in str(caught.value)


async def test_each_provider_gets_its_own_key_and_nothing_from_the_environment(model, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Team: ambient")
    monkeypatch.setenv("OTHER_KEY", "other-key\n")
    model.respond = lambda call: "Yes"
    providers = {
        "other": Provider(base_url=model.url, api_key_env="OTHER_KEY"),
        "open": Provider(base_url=model.url),
    }
    models = model.models(api_key="main-key", providers=providers)
    for name in (None, "llama3:8b", "other:llama3:8b", "open:small"):
        await models.complete(request(model=name))
    assert [(call.model, call.headers.get("Authorization")) for call in model.calls] == [
        ("scripted", "Bearer main-key"),
        ("llama3:8b", "Bearer main-key"),
        ("llama3:8b", "Bearer other-key"),
        ("small", None),
    ]
    assert not any("ambient" in value for call in model.calls for value in call.headers.values())


@pytest.mark.parametrize(
    ("settings", "named"),
    [({"api_key_env": "NO_SUCH_KEY"}, "NO_SUCH_KEY"), ({"api_key": "“sk-1”"}, "OPENAI_API_KEY")],
)
async def test_a_missing_or_mangled_key_names_its_setting(model, settings, named):
    error = await failure_of(model.models(**settings))
    assert error.fault is Fault.KEY
    assert named in str(error)


async def test_the_environment_sets_up_the_default_provider(monkeypatch):
    async with ScriptedModel(key="k") as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("OPENAI_API_KEY", "k")
        assert "ROUNDTABLE_MODEL" in str(await failure_of(Models.from_env()))
        monkeypatch.setenv("ROUNDTABLE_MODEL", "mine")
        model.script("Yes")
        async with Models.from_env() as models:
            await models.complete(request())
    assert model.calls[0].model == "mine"


BOTH_KEYS = {"OPENAI_API_KEY": "k", "ANTHROPIC_API_KEY": "a"}


@pytest.mark.parametrize(
    ("variables", "name", "address"),
    [
        ({"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": ""}, "gpt-6-luna", "https://api.openai.com/v1"),
        ({"ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": " "}, "claude-haiku-5-5", "https://api.anthropic.com/v1"),
        ({"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": "https://api.anthropic.com/v1/"}, "claude-haiku-5-5", "anthropic"),
        (BOTH_KEYS, "gpt-6-luna", "https://api.openai.com/v1"),
        (BOTH_KEYS | {"ROUNDTABLE_MODEL": "claude-opus-5"}, "claude-opus-5", "https://api.anthropic.com/v1"),
        (
            BOTH_KEYS | {"ROUNDTABLE_MODEL": "claude-x", "OPENAI_BASE_URL": "http://localhost:1"},
            "claude-x",
            "localhost",
        ),
    ],
)
def test_a_key_alone_picks_a_provider_and_a_model(monkeypatch, variables, name, address):
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    described = Models.from_env().describe()
    assert described.name == name and address in described.provider.base_url


@pytest.mark.parametrize("name", [None, "some-model"])
def test_with_nothing_set_up_the_error_says_what_to_set(name):
    with pytest.raises(ModelError, match="OPENAI_API_KEY"):
        Models.from_env().describe(name)


@pytest.mark.parametrize("maker", ["OPENAI", "ANTHROPIC"])
def test_a_bad_url_in_the_environment_names_its_variable(monkeypatch, maker):
    monkeypatch.setenv(f"{maker}_API_KEY", "k")
    monkeypatch.setenv(f"{maker}_BASE_URL", "localhost:8000")
    with pytest.raises(ModelError, match=f"{maker}_BASE_URL"):
        Models.from_env()


async def test_entra_id_signs_each_call_with_a_current_token(model, monkeypatch):
    tokens, closed = ["first", "second"], []

    async def token():
        return tokens.pop(0)

    async def close():
        closed.append(True)

    azure = SimpleNamespace(
        DefaultAzureCredential=lambda: SimpleNamespace(close=close),
        get_bearer_token_provider=lambda credential, scope: token,
    )
    monkeypatch.setitem(sys.modules, "azure.identity.aio", azure)
    model.script("Yes", "Yes")
    async with model.models(profile="azure", entra_id=True) as models:
        await models.complete(request())
        await models.complete(request())
        assert "az login" in str(await failure_of(models))
    assert [call.headers["Authorization"] for call in model.calls] == ["Bearer first", "Bearer second"]
    assert closed


async def test_entra_id_without_its_extra_says_what_to_install(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "azure.identity.aio", None)
    assert "roundtable[azure]" in str(await failure_of(model.models(profile="azure", entra_id=True)))


@pytest.mark.slow
def test_the_slow_imports_wait_until_they_are_needed():
    code = """
import sys
from groupchat.models import Models, Provider
models = Models("gpt-6-luna", Provider(base_url="http://127.0.0.1:1/v1", profile="openai"))
slow = {"openai", "genai_prices", "aiohttp"}
assert slow.isdisjoint(sys.modules)
models.warm()
assert slow.issubset(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
