import socket
from itertools import repeat

import pytest

from groupchat.models import Fault, ModelError, Models, Provider, endpoint
from tests.groupchat.models.calls import failure_of
from tests.support.scripted_model import Failure, Raw, ScriptedModel


def said(status, message, code=None):
    return Failure(status, {"error": {"message": f"{message} PRIVATE", "code": code}})


@pytest.fixture
def closed_url():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


@pytest.mark.parametrize(
    ("reply", "fault", "advice"),
    [
        (said(401, "No"), Fault.KEY, "OPENAI_API_KEY"),
        (said(400, "API key not valid. Please pass a valid API key."), Fault.KEY, "OPENAI_API_KEY"),
        (said(403, "Not in your region"), Fault.KEY, "permissions"),
        (said(403, "Project has no access", "model_not_found"), Fault.MODEL, "ROUNDTABLE_MODEL"),
        (said(404, "model 'scripted' not found"), Fault.MODEL, "no model named scripted"),
        (said(400, "Model Not Exist"), Fault.MODEL, "no model named scripted"),
        (said(404, "No", "DeploymentNotFound"), Fault.MODEL, "no model named scripted"),
        (Failure(404, "404 page not found PRIVATE"), Fault.MODEL, "OPENAI_BASE_URL"),
        (said(429, "You exceeded your current quota", "insufficient_quota"), Fault.QUOTA, "credit"),
        (said(402, "Pay"), Fault.QUOTA, "credit"),
        (said(400, "Your credit balance is too low"), Fault.QUOTA, "credit"),
        (said(400, "You have reached your specified API usage limits."), Fault.QUOTA, "credit"),
        (said(429, "Your project has exceeded its monthly spending cap."), Fault.QUOTA, "credit"),
        (said(403, "Key limit exceeded (total limit)"), Fault.QUOTA, "credit"),
        (said(400, "Budget has been exceeded! Current cost: 9"), Fault.QUOTA, "credit"),
        (said(429, "Over the usage limit of 60 requests per minute"), Fault.BUSY, "again"),
        (said(501, "Unsupported method"), Fault.REJECTED, "profile"),
        (said(400, "No", "context_length_exceeded"), Fault.TOO_LONG, "context_tokens"),
        (said(400, "max_tokens is too large. The maximum context length is 9"), Fault.TOO_LONG, "too long"),
        (said(400, "prompt is too long: 9 tokens > 8 maximum"), Fault.TOO_LONG, "context_tokens"),
        (Failure(413, "<html>PRIVATE</html>"), Fault.TOO_LONG, "context_tokens"),
        (said(400, "No", "content_filter"), Fault.REFUSED, "rewording"),
        (said(400, "Something else"), Fault.REJECTED, "profile"),
        (said(400, "temperature, which was not sent"), Fault.REJECTED, "profile"),
        (Failure(307, "PRIVATE", {"Location": "/v1/chat/completions"}), Fault.REJECTED, "OPENAI_BASE_URL"),
        (said(429, "Slow down"), Fault.BUSY, "again"),
        (said(500, "Oops"), Fault.BUSY, "again"),
        (Failure(502, "<html>content policy PRIVATE</html>"), Fault.BUSY, "again"),
        (Raw(repeat("PRIVATE " * 1000), status=503), Fault.BUSY, "again"),
    ],
)
async def test_a_failure_is_named_in_our_words_and_not_retried(model, reply, fault, advice):
    model.script(reply)
    error = await failure_of(model.models())
    assert (error.fault, error.billed) == (fault, False)
    assert error.outage == (fault is Fault.BUSY)
    assert advice in str(error)
    assert "private" not in str(error).lower()
    assert len(model.calls) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "2", "Retry-After-Ms": "1500"}, 1.5),
        ({"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, 3600),
        ({"Retry-After": "Sat, 01 Jan 2000 00:00:00 GMT"}, 0),
        ({"Retry-After": "nan"}, 0),
        ({"Retry-After": "soon"}, 0),
    ],
)
async def test_retry_after_is_passed_on(model, headers, seconds):
    model.script(Failure(429, headers=headers))
    assert (await failure_of(model.models())).retry_after == seconds


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ([{"error": {"message": "Quota", "details": [{"@type": "google.rpc.RetryInfo", "retryDelay": "34s"}]}}], 34),
        ({"error": {"metadata": {"raw": '{"details": [{"retryDelay": "7.5s"}]}'}}}, 7.5),
        ({"error": {"message": "Please retry in 2.25s."}}, 2.25),
        ({"error": {"message": "Please try again in 1m30s. Visit us."}}, 90),
        ({"error": {"message": "Please try again in 250ms."}}, 0.25),
        ({"error": {"message": "Please retry after 6 seconds."}}, 6),
        ({"error": {"message": "Try again in 9h."}}, 3600),
        ({"error": {"message": "Try again in a moment, or in 1.2.3 ways."}}, 0),
    ],
)
async def test_a_delay_in_the_body_is_passed_on(model, body, seconds):
    model.script(Failure(429, body))
    assert (await failure_of(model.models())).retry_after == seconds


@pytest.mark.parametrize(("status", "billed"), [(408, False), (504, False), (524, True)])
async def test_a_time_out_on_the_way_is_an_outage_unless_the_model_had_the_request(model, status, billed):
    model.script(Failure(status))
    error = await failure_of(model.models())
    assert (error.billed, error.outage) == (billed, not billed)


async def probe_failure(models, name=None):
    with pytest.raises(ModelError) as caught:
        await models.probe(name)
    return caught.value


async def test_a_server_that_is_down_is_unreachable(closed_url):
    async with Models("m", Provider(base_url=closed_url)) as models:
        for error in (await failure_of(models), await probe_failure(models)):
            assert (error.fault, error.billed, error.outage) == (Fault.UNREACHABLE, False, True)
            assert "OPENAI_BASE_URL" in str(error)


async def test_https_to_a_plain_port_is_unreachable(model):
    error = await failure_of(model.models(base_url=model.url.replace("http", "https")))
    assert (error.fault, error.outage) == (Fault.UNREACHABLE, False)
    assert "secure connection" in str(error)


async def test_a_loopback_endpoint_bypasses_the_proxy(model, closed_url, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        for spelling in (name, name.upper()):
            monkeypatch.setenv(spelling, "" if name == "no_proxy" else closed_url)
    await model.models().probe()


async def test_a_refused_key_is_found_at_start_up_and_never_shown():
    async with ScriptedModel(key="right") as model:
        await model.models().probe()
        error = await probe_failure(model.models(api_key="sk-wrong"))
    assert error.fault is Fault.KEY
    assert "sk-wrong" not in str(error)
    assert model.calls == []


@pytest.mark.parametrize(
    ("profile", "listing"),
    [("openai", ["other"]), ("vllm", []), ("ollama", Raw('{"object": "list", "data": null}'))],
)
async def test_the_probe_finds_a_model_that_the_provider_lacks(model, profile, listing):
    model.listing = listing
    assert (await probe_failure(model.models(profile=profile))).fault is Fault.MODEL


@pytest.mark.parametrize(
    ("profile", "listing"),
    [
        ("openai", ["scripted"]),
        ("ollama", ["Scripted:latest"]),
        ("plain", ["other"]),
        ("azure", ["a base model, not a deployment"]),
        ("openai", Failure(404)),
        ("openai", Failure(429)),
        ("openai", Raw("<html>", "text/html")),
        ("openai", said(403, "Forbidden")),
        ("openai", said(401, "Missing scopes: api.model.read")),
    ],
)
async def test_the_probe_passes_what_may_work(model, profile, listing):
    model.listing = listing
    await model.models(profile=profile).probe()
    assert model.calls == []


async def test_the_probe_does_not_wait_for_a_server_that_hangs(model, monkeypatch):
    monkeypatch.setattr(endpoint, "PROBE_SECONDS", 0.1)
    model.listing = Raw("", then="hang")
    assert (await probe_failure(model.models())).fault is Fault.UNREACHABLE
