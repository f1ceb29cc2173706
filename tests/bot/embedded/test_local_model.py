import asyncio
import hashlib
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.embedded import ollama
from bot.embedded.local_model import DEFAULT_WEIGHTS, FALLBACK_WEIGHTS, LocalModel, local_model
from bot.embedded.progress import Progress
from bot.errors import SetupError
from tests.support.local_model import TEST_WEIGHTS

pytestmark = [
    pytest.mark.slow,
    pytest.mark.local_model,
    pytest.mark.xdist_group("local_model"),
    pytest.mark.timeout(600),
]

MESSAGES = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello!"}]
CHATML_PROMPT = "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nHello!<|im_end|>\n<|im_start|>assistant\n"


@dataclass
class Hub:
    """A stand-in for Hugging Face. Each repository holds one GGUF; any other is forbidden."""

    repos: dict[str, Path] = field(default_factory=dict)
    requests: list[str] = field(default_factory=list)

    async def answer(self, request: web.Request) -> web.StreamResponse:
        self.requests.append(f"{request.method} {request.path}")
        for repo, file in self.repos.items():
            if request.path == f"/api/models/{repo}":
                return web.json_response({"id": repo, "siblings": [{"rfilename": "m-Q4_K_M.gguf"}]})
            if request.path == f"/{repo}/resolve/main/m-Q4_K_M.gguf":
                etag = hashlib.sha256(repo.encode()).hexdigest()
                return web.FileResponse(file, headers={"X-Repo-Commit": "0" * 40, "X-Linked-Etag": etag})
        return web.Response(status=403)


@pytest.fixture
async def hub(monkeypatch: pytest.MonkeyPatch) -> AsyncIterator[Hub]:
    hub = Hub()
    app = web.Application()
    app.router.add_get("/{path:.*}", hub.answer)
    async with TestServer(app) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.port}")
        yield hub


@pytest.fixture
def gguf(local_model_dir: Path) -> Path:
    """The GGUF that Ollama made of the test model."""
    return max(local_model_dir.glob("models/smollm2-135m*/store/blobs/*"), key=lambda blob: blob.stat().st_size)


@pytest.fixture
def data_dir(tmp_path: Path, local_model_dir: Path) -> Path:
    """A data folder with Ollama and no model."""
    folder = tmp_path / "my data"
    folder.mkdir()
    if (local_model_dir / "programs").exists():
        (folder / "programs").symlink_to(local_model_dir / "programs")
    return folder


async def post(model: LocalModel, path: str, **body: object) -> Any:
    url = model.base_url.removesuffix("/v1") + path
    async with aiohttp.request("POST", url, json={"model": model.model, "stream": False, **body}) as response:
        assert response.ok, await response.text()
        return await response.json()


async def chat(model: LocalModel, question: str, **options: object) -> Any:
    messages = [MESSAGES[0], {"role": "user", "content": question}]
    return await post(model, "/v1/chat/completions", messages=messages, temperature=0, **options)


async def prompt_seen_by(model: LocalModel) -> str:
    answer = await post(model, "/api/chat", messages=MESSAGES, _debug_render_only=True)
    return str(answer["_debug_info"]["rendered_template"])


def bytes_under(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


async def test_the_model_answers_and_stops_by_itself(local_model: LocalModel) -> None:
    (choice,) = (await chat(local_model, "What is the capital of France?"))["choices"]
    assert "Paris" in choice["message"]["content"]
    assert choice["finish_reason"] == "stop"
    assert await prompt_seen_by(local_model) == CHATML_PROMPT
    assert "only shows the mechanics" in str(local_model.caveat)


async def test_converted_weights_split_text_as_their_own_tokenizer_does(local_model: LocalModel) -> None:
    answer = await post(local_model, "/api/generate", prompt="today's", raw=True, options={"num_predict": 1})
    assert answer["prompt_eval_count"] == len(["today", "'s"])


@pytest.mark.parametrize(("limit", "is_slow"), [(0.001, False), (1e9, True)])
async def test_a_model_is_timed_when_it_starts(data_dir: Path, gguf: Path, monkeypatch, limit, is_slow) -> None:
    monkeypatch.setattr("bot.embedded.local_model._TINY_PARAMETERS", 0)
    monkeypatch.setattr("bot.embedded.local_model._SLOW_TOKENS_A_SECOND", limit)
    (data_dir / "m.gguf").symlink_to(gguf)
    async with local_model(data_dir, str(data_dir / "m.gguf")) as model:
        assert model.is_slow is is_slow


async def test_the_model_keeps_to_a_json_schema(local_model: LocalModel) -> None:
    schema = {"type": "object", "properties": {"vote": {"enum": ["yes", "no"]}}, "required": ["vote"]}
    shape = {"type": "json_schema", "json_schema": {"name": "ballot", "schema": schema}}
    answer = await chat(local_model, "Vote, in JSON.", response_format=shape)
    assert json.loads(answer["choices"][0]["message"]["content"])["vote"] in ("yes", "no")


async def test_the_default_models_template_matches_its_makers(data_dir: Path, gguf: Path) -> None:
    (data_dir / "m.gguf").symlink_to(gguf)
    async with local_model(data_dir, str(data_dir / "m.gguf")) as model:
        assert await prompt_seen_by(model) == CHATML_PROMPT
        await post(model, "/api/create", template=ollama.GRANITE.template, **{"from": model.model})
        assert await prompt_seen_by(model) == (
            "<|start_of_role|>system<|end_of_role|>Be brief.<|end_of_text|>\n"
            "<|start_of_role|>user<|end_of_role|>Hello!<|end_of_text|>\n"
            "<|start_of_role|>assistant<|end_of_role|>"
        )


async def test_converted_weights_are_kept_once(local_model_dir: Path, gguf: Path) -> None:
    assert bytes_under(gguf.parents[2]) < 1.01 * gguf.stat().st_size


async def test_two_commands_at_once_share_one_download(data_dir: Path, hub: Hub, gguf: Path) -> None:
    hub.repos[DEFAULT_WEIGHTS] = gguf
    seen: list[Progress] = []
    both_running = asyncio.Barrier(2)

    async def command() -> LocalModel:
        async with local_model(data_dir, report=seen.append) as model:
            await both_running.wait()
            assert (await chat(model, "Hello!", max_tokens=2))["choices"][0]["message"]["content"]
        with pytest.raises(aiohttp.ClientConnectionError):
            await chat(model, "Still there?")
        return model

    first, second = await asyncio.gather(command(), command())
    assert first.label == second.label == "granite-3.3-2b-instruct"
    assert len([line for line in hub.requests if line.startswith(f"GET /{DEFAULT_WEIGHTS}")]) == 1
    size = gguf.stat().st_size
    for step in ("Downloading", "Importing"):
        counts = [each.done_bytes for each in seen if each.what.startswith(step) and each.total_bytes == size]
        assert (counts[0], counts[-1]) == (0, size) and len(set(counts)) > 2
    assert bytes_under(data_dir / "models") < 1.01 * size


async def test_a_fallback_says_why_and_then_needs_no_network(data_dir: Path, hub: Hub, gguf: Path) -> None:
    hub.repos[FALLBACK_WEIGHTS] = gguf
    notices = []

    def report(progress: Progress) -> None:
        if progress.notice:
            notices.append((progress.notice, len(hub.requests)))

    async with local_model(data_dir, report=report) as first:
        assert first.label == "SmolLM2-1.7B-Instruct" and "answered 403" in str(first.caveat)
    hub.requests.clear()
    async with local_model(data_dir, report=report) as second:
        assert second.caveat == first.caveat
    assert hub.requests == []
    [(notice, requests_before)] = notices
    assert requests_before == 0
    assert all(str(named) in notice for named in (DEFAULT_WEIGHTS, FALLBACK_WEIGHTS, "3.4 GB", data_dir))


async def test_weights_that_were_asked_for_have_no_fallback(data_dir: Path, hub: Hub, gguf: Path) -> None:
    hub.repos[TEST_WEIGHTS] = gguf
    with pytest.raises(SetupError, match=r"Could not download acme/private: .*403.*ROUNDTABLE_LOCAL_MODEL"):
        async with local_model(data_dir, "acme/private"):
            pass


@pytest.mark.usefixtures("hub")
async def test_with_no_model_to_be_had_the_other_ways_are_named(data_dir: Path) -> None:
    with pytest.raises(SetupError, match=r"ROUNDTABLE_LOCAL_MODEL.*OPENAI_API_KEY"):
        async with local_model(data_dir):
            pass


async def test_a_damaged_file_is_refused_and_no_copy_is_kept(data_dir: Path) -> None:
    (data_dir / "damaged.gguf").write_text("not weights")
    with pytest.raises(SetupError, match=r"could not import .*damaged\.gguf"):
        async with local_model(data_dir, str(data_dir / "damaged.gguf")):
            pass
    assert bytes_under(data_dir / "models") == 0
