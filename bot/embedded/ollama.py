"""A private Ollama server, and what setting up a model on it takes: a few calls of its API, and a chat template."""

import asyncio
import hashlib
import json
import mmap
import os
import re
import shutil
import struct
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp

from bot.embedded.child import Child, free_port, supervised
from bot.embedded.data_folder import fetch, writing_to
from bot.embedded.progress import Progress, Report
from bot.errors import SetupError

_OLDEST = (0, 6)  # Imports from uploaded files, and answers to a JSON schema.
_START_SECONDS = 60
_CALL_SECONDS = 900
_CHUNK_BYTES = 8 * 2**20
_TIMED_PROMPT = "one two three four " * 8

# The server gets what it needs to find its libraries and a GPU: none of our keys, and none of the
# OLLAMA_* settings that are meant for the person's own Ollama.
_INHERITED = re.compile(r"PATH|TMPDIR|(DY)?LD_LIBRARY_PATH|(CUDA|HIP|HSA|ROCR|GGML)_\w+")


class OllamaError(Exception):
    """Ollama could not do what it was asked. The message is its reason."""


@dataclass(frozen=True)
class Ollama:
    """A client of the native API of one running server."""

    url: str
    _http: aiohttp.ClientSession
    _child: Child

    async def create(self, model: str, files: Sequence[Path], what: str, report: Report) -> None:
        """Copy `files` into the server's store, and make a model of them."""
        total = sum(file.stat().st_size for file in files)
        done = 0

        async def chunks(file: Path) -> AsyncIterator[bytes]:
            nonlocal done
            with file.open("rb") as opened:
                while chunk := await asyncio.to_thread(opened.read, _CHUNK_BYTES):
                    yield chunk
                    done += len(chunk)
                    report(Progress(f"Importing {what}", done, total))

        report(Progress(f"Importing {what}", 0, total))
        digests = {file.name: await asyncio.to_thread(_digest, file) for file in files}
        # Given a digest that it has, the server hangs up without reading the rest.
        for digest, file in {digests[file.name]: file for file in files}.items():
            await self._post(f"blobs/{digest}", data=chunks(file))
        report(Progress(f"Preparing {what}"))
        request: dict[str, object] = {"files": digests}
        if any(file.suffix == ".safetensors" for file in files):
            request["quantize"] = "q8_0"  # Half the memory, and so faster, for next to no loss.
        await self.call("create", model, **request)

    async def call(self, path: str, model: str, **fields: object) -> dict[str, Any]:
        """Make one call about `model`, and wait for its whole answer. Raises OllamaError."""
        return await self._post(path, json={"model": model, "stream": False, **fields})

    async def reading_speed(self, model: str) -> float:
        """Load a model, and time it on a short prompt. Gives the tokens that it reads in a second."""
        for prompt in ("Hello", _TIMED_PROMPT):  # The first answer also pays for warming up.
            answer = await self.call("generate", model, prompt=prompt, raw=True, options={"num_predict": 1})
        return float(answer.get("prompt_eval_count", 0) / max(answer.get("prompt_eval_duration", 0), 1) * 1e9)

    async def version(self) -> str | None:
        """Ask the server for its version. Gives None while it does not answer."""
        try:
            async with asyncio.timeout(2), self._http.get(f"{self.url}/api/version") as response:
                return str((await response.json())["version"])
        except (aiohttp.ClientError, TimeoutError):
            return None

    async def _post(self, path: str, **body: Any) -> dict[str, Any]:
        try:
            async with self._http.post(f"{self.url}/api/{path}", **body) as response:
                text = await response.text()
        except (aiohttp.ClientError, TimeoutError):
            raise OllamaError(f"it stopped answering. {self._child.last_words()}") from None
        answer: dict[str, Any] = json.loads(text) if text.startswith("{") else {}
        if not response.ok or "error" in answer:
            raise OllamaError(str(answer.get("error", f"status {response.status}")).partition("\n")[0])
        return answer


async def find_ollama(data_dir: Path, report: Report) -> Path:
    """Find Ollama on PATH, or else fetch it. An installed one comes first, as it may have a GPU to use."""
    if installed := shutil.which("ollama"):
        return Path(installed).absolute()
    otherwise = "install Ollama (https://ollama.com/download), or set OPENAI_API_KEY to use a hosted model"
    return await fetch(data_dir, "ollama", "ollama * cpu*", report, otherwise=otherwise)


@asynccontextmanager
async def serving(
    program: Path, home: Path, store: Path, context_tokens: int, *, converted: bool = False
) -> AsyncIterator[Ollama]:
    """Serve the models in `store` on a port of our own. Several servers can read one store.

    Weights that Ollama has `converted` run on its own engine. Its other one splits their text wrongly, such as "team's"
    into three tokens, and the model then garbles the words that it repeats.
    """
    address = f"127.0.0.1:{free_port()}"
    env = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)} | {
        "HOME": str(home),
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(store),
        "OLLAMA_CONTEXT_LENGTH": str(context_tokens),
        "OLLAMA_KEEP_ALIVE": "1h",
        "OLLAMA_FLASH_ATTENTION": "0",  # On a CPU it makes reading a prompt slower.
        "OLLAMA_NEW_ENGINE": str(int(converted)),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",
    }
    remedy = "Fix that, or set OPENAI_API_KEY to use a hosted model."
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_CALL_SECONDS)) as http:
        with writing_to(home):
            child = Child([program, "serve"], home / "server.log", env=env)
        ollama = Ollama(f"http://{address}", http, child)
        async with supervised(child, f"Ollama ({program})", ollama.version, patience=_START_SECONDS, remedy=remedy):
            version = await ollama.version() or ""
            release = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
            # A build from source calls itself 0.0.0.
            if (0, 0) < release < _OLDEST:
                raise SetupError(
                    f"{program} is Ollama {version}, which is too old. "
                    "Update it, or take it off PATH and Roundtable will download its own."
                )
            yield ollama


def drop_unused_blobs(store: Path) -> None:
    """Delete what no model refers to: after a conversion, that is a whole copy of the weights."""
    manifests = "".join(file.read_text() for file in (store / "manifests").rglob("*") if file.is_file())
    for blob in (store / "blobs").glob("sha256-*"):
        if blob.name.removeprefix("sha256-") not in manifests:
            blob.unlink()


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return f"sha256:{hashlib.file_digest(opened, 'sha256').hexdigest()}"


@dataclass(frozen=True)
class ChatFormat:
    """The markers that a family of models puts around the role and the text of each message.

    Weights carry a Jinja template, which Ollama does not run. It guesses an equivalent from a short list, and
    with no match it sends the bare prompt, to which a chat model answers nonsense and does not stop.
    """

    open_role: str
    close_role: str
    end_turn: str

    @property
    def template(self) -> str:
        turn = self.open_role + "{{ .Role }}" + self.close_role + "{{ .Content }}" + self.end_turn + "\n"
        return "{{ range .Messages }}" + turn + "{{ end }}" + self.open_role + "assistant" + self.close_role


GRANITE = ChatFormat("<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>")
CHATML_WITH_SEPARATOR = ChatFormat("<|im_start|>", "<|im_sep|>", "<|im_end|>")
CHATML = ChatFormat("<|im_start|>", "\n", "<|im_end|>")
LLAMA_3 = ChatFormat("<|start_header_id|>", "<|end_header_id|>\n\n", "<|eot_id|>")

# The more specific of two look-alikes comes first.
_KNOWN = (GRANITE, CHATML_WITH_SEPARATOR, CHATML, LLAMA_3)

_GGUF_STRING = 8
_GGUF_KEY = b"tokenizer.chat_template" + struct.pack("<I", _GGUF_STRING)
_GGUF_HEADER_BYTES = 64 * 2**20


def chat_format(files: Sequence[Path]) -> ChatFormat | None:
    """Find the format whose markers the model's own template uses."""
    jinja = "".join(_own_template(file) for file in files)
    for known in _KNOWN:
        if all(marker.strip() in jinja for marker in (known.open_role, known.close_role, known.end_turn)):
            return known
    return None


def _own_template(file: Path) -> str:
    try:
        if file.name == "chat_template.jinja":
            return file.read_text(encoding="utf-8")
        if file.name == "tokenizer_config.json":
            return str(json.loads(file.read_bytes()).get("chat_template", ""))
        if file.suffix.lower() == ".gguf":
            return _gguf_template(file)
    except (ValueError, struct.error):
        pass  # The import reports a damaged file.
    return ""


def _gguf_template(file: Path) -> str:
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
        key = data.find(_GGUF_KEY, 0, _GGUF_HEADER_BYTES)
        if key < 0:
            return ""
        (length,) = struct.unpack_from("<Q", data, key + len(_GGUF_KEY))
        start = key + len(_GGUF_KEY) + 8
        return data[start : start + min(length, 2**20)].decode(errors="replace")
