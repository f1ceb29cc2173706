"""The model that answers when no provider is configured: open weights on a private Ollama.

Each model has a folder of its own under `models/`, and is ready once `model.json` is there. That file is
written last and under a lock, so an interrupted set-up is simply done again, and a start that finds it
needs neither the lock nor the network.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from bot.embedded.data_folder import locked, write_whole, writing_to
from bot.embedded.ollama import Ollama, OllamaError, chat_format, drop_unused_blobs, find_ollama, serving
from bot.embedded.progress import Progress, Report, unreported
from bot.embedded.weights import WeightsUnavailable, download, on_disk
from bot.errors import SetupError

DEFAULT_WEIGHTS = "ibm-granite/granite-3.3-2b-instruct-GGUF"
FALLBACK_WEIGHTS = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_WILL_DOWNLOAD = (
    "This first start downloads an open model into {folder}: {default} (about 1.5 GB), or {fallback} (3.4 GB) if "
    "that cannot be had. It also downloads Ollama to run it, unless that is installed. "
    "To use a hosted model instead, press Ctrl-C and set OPENAI_API_KEY or ANTHROPIC_API_KEY."
)

_CONTEXT_TOKENS = 8192
_OUTPUT_TOKENS = 512
# A tiny model rambles up to any cap, and gains nothing from a long prompt but a long wait.
_TINY_PARAMETERS = 1_000_000_000
_TINY_CONTEXT_TOKENS = 4096
_TINY_OUTPUT_TOKENS = 128

_SLOW_TOKENS_A_SECOND = 100
"""A model that reads a prompt more slowly than this takes over ten seconds just to frame a question."""

_REPO_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class LocalModel:
    """A model that is running on this machine."""

    base_url: str
    """An OpenAI-compatible endpoint on loopback. It ends in /v1 and takes any key."""
    model: str
    label: str
    context_tokens: int
    max_output_tokens: int
    is_slow: bool
    caveat: str | None
    """What to tell people before they judge the product by this model's answers."""


@dataclass(frozen=True)
class _Imported:
    """The content of `model.json`."""

    fingerprint: str
    context_tokens: int
    max_output_tokens: int
    tiny: bool
    knows_chat_format: bool
    converted: bool = False
    """Whether Ollama made the model from safetensors."""


@dataclass(frozen=True)
class _Weights:
    """Weights as the operator named them: a repository, or else `files` on disk. They are set up in `data_dir`."""

    data_dir: Path
    name: str
    files: tuple[Path, ...] = ()

    @classmethod
    def parse(cls, data_dir: Path, weights: str) -> "_Weights":
        path = Path(weights).expanduser()
        if _REPO_ID.fullmatch(weights) and not weights.endswith(".gguf") and not path.exists():
            return cls(data_dir, weights)
        return cls(data_dir, str(path.absolute()), tuple(on_disk(path.absolute())))

    @property
    def label(self) -> str:
        return re.sub(r"(?i)[-.]gguf$", "", Path(self.name).name)

    @property
    def model(self) -> str:
        return "-".join(re.findall(r"[a-z0-9]+", self.label.lower()))[:60] or "local"

    @property
    def fingerprint(self) -> str:
        """A text that changes when the files on disk do."""
        return " ".join(f"{file.stat().st_size}@{file.stat().st_mtime_ns}" for file in self.files)

    @property
    def folder(self) -> Path:
        return self.data_dir / "models" / f"{self.model}-{hashlib.sha256(self.name.encode()).hexdigest()[:8]}"

    def imported(self) -> _Imported | None:
        """Read what an earlier set-up recorded. Gives None if the weights have yet to be set up, or have changed."""
        try:
            imported = _Imported(**json.loads((self.folder / "model.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        return imported if imported.fingerprint == self.fingerprint else None


@asynccontextmanager
async def local_model(
    data_dir: Path, weights: str | None = None, report: Report = unreported
) -> AsyncIterator[LocalModel]:
    """Run a model, set up first if need be. `weights` is a Hugging Face repository, a folder or a GGUF."""
    data_dir = data_dir.absolute()
    source = _Weights.parse(data_dir, weights) if weights else None
    if not (source or any(_Weights(data_dir, name).imported() for name in (DEFAULT_WEIGHTS, FALLBACK_WEIGHTS))):
        notice = _WILL_DOWNLOAD.format(folder=data_dir, default=DEFAULT_WEIGHTS, fallback=FALLBACK_WEIGHTS)
        report(Progress("Setting up a local model", notice=notice))
    program = await find_ollama(data_dir, report)
    why_not_default = None
    if source:
        imported = await _set_up(source, program, report)
    else:
        source, imported, why_not_default = await _default_or_fallback(data_dir, program, report)

    report(Progress(f"Loading {source.label}"))
    home, store = data_dir / "ollama", source.folder / "store"
    async with serving(program, home, store, imported.context_tokens, converted=imported.converted) as ollama:
        try:
            speed = await ollama.reading_speed(source.model)
        except OllamaError as reason:
            raise SetupError(
                f"Ollama could not load {source.label}: {reason}\nFree some memory, delete {source.folder} to set "
                "it up again, or name another model in ROUNDTABLE_LOCAL_MODEL."
            ) from None
        yield LocalModel(
            base_url=f"{ollama.url}/v1",
            model=source.model,
            label=source.label,
            context_tokens=imported.context_tokens,
            max_output_tokens=imported.max_output_tokens,
            is_slow=speed < _SLOW_TOKENS_A_SECOND and not imported.tiny,
            caveat=_caveat(source, imported, why_not_default),
        )


async def _default_or_fallback(data_dir: Path, program: Path, report: Report) -> tuple[_Weights, _Imported, str | None]:
    """Set up the default weights, or else the fallback, which comes with the reason why the default failed.

    A fallback is remembered, so that no later start waits on the network for a model that it lacks.
    """
    default, fallback = _Weights(data_dir, DEFAULT_WEIGHTS), _Weights(data_dir, FALLBACK_WEIGHTS)
    note = fallback.folder / "why-not-default.txt"
    if not default.imported() and note.exists() and (imported := fallback.imported()):
        return fallback, imported, note.read_text(encoding="utf-8")
    try:
        return default, await _set_up(default, program, report), None
    except WeightsUnavailable as fault:
        reason = fault.reason
    try:
        imported = await _set_up(fallback, program, report)
    except WeightsUnavailable as fault:
        raise SetupError(
            f"Could not download a local model: {fault.reason}. Check the network and try again, set "
            "ROUNDTABLE_LOCAL_MODEL to a .gguf file, or set OPENAI_API_KEY to use a hosted model."
        ) from fault
    async with locked(fallback.folder / "lock"):
        write_whole(note, reason)
    return fallback, imported, reason


async def _set_up(source: _Weights, program: Path, report: Report) -> _Imported:
    """Download the weights and import them into a store of their own, unless that has been done."""
    if imported := source.imported():
        return imported
    folder = source.folder
    store, downloads, record = folder / "store", folder / "download", folder / "model.json"
    waiting = Progress(f"Waiting for another command to set up {source.label}")
    async with locked(folder / "lock", on_wait=lambda: report(waiting)):
        if imported := source.imported():
            return imported
        with writing_to(downloads):
            record.unlink(missing_ok=True)
            shutil.rmtree(store, ignore_errors=True)
        # Files that are already downloaded survive an interruption.
        files = list(source.files) or await download(source.name, downloads, report)
        try:
            async with serving(program, source.data_dir / "ollama", store, _CONTEXT_TOKENS) as ollama:
                imported = await _import(ollama, source, files, report)
        except (OllamaError, OSError) as reason:
            shutil.rmtree(store, ignore_errors=True)
            shutil.rmtree(downloads, ignore_errors=True)
            raise SetupError(
                f"Ollama could not import {source.name}: {reason}\nSet ROUNDTABLE_LOCAL_MODEL to a chat "
                "model in GGUF form; Ollama converts only some architectures from safetensors."
            ) from None
        shutil.rmtree(downloads)
        drop_unused_blobs(store)
        write_whole(record, json.dumps(asdict(imported)))
    return imported


async def _import(ollama: Ollama, source: _Weights, files: list[Path], report: Report) -> _Imported:
    await ollama.create(source.model, files, source.label, report)
    shown = await ollama.call("show", source.model)
    facts = shown.get("model_info", {})
    tiny = facts.get("general.parameter_count", _TINY_PARAMETERS) < _TINY_PARAMETERS
    trained_context = facts.get(f"{facts.get('general.architecture')}.context_length", _CONTEXT_TOKENS)
    context_tokens = min(trained_context, _TINY_CONTEXT_TOKENS if tiny else _CONTEXT_TOKENS)
    output_tokens = _TINY_OUTPUT_TOKENS if tiny else _OUTPUT_TOKENS

    chat = chat_format(files)
    # num_predict caps a request that sets no `max_tokens`, the only cap that Ollama reads.
    parameters: dict[str, object] = {"num_ctx": context_tokens, "num_predict": output_tokens}
    if tiny and (os.cpu_count() or 1) <= 2:
        # Ollama's threads spin while they wait for one another, so with one on every core, any other busy process
        # slows it several times over. A tiny model is quick enough on one thread. A larger one needs both.
        parameters["num_thread"] = 1
    changes = {"from": source.model, "parameters": parameters}
    if chat is not None:
        parameters["stop"] = [chat.end_turn, chat.open_role]
        changes["template"] = chat.template
    await ollama.call("create", source.model, **changes)
    has_template = shown.get("template", "") not in ("", "{{ .Prompt }}")
    has_renderer = "\nRENDERER " in shown.get("modelfile", "")
    knows_chat_format = chat is not None or has_template or has_renderer
    converted = any(file.suffix == ".safetensors" for file in files)
    return _Imported(source.fingerprint, context_tokens, output_tokens, tiny, knows_chat_format, converted)


def _caveat(source: _Weights, imported: _Imported, why_not_default: str | None) -> str | None:
    sentences = []
    if imported.tiny:
        sentences.append(f"{source.label} is a tiny model: it only shows the mechanics, not a real discussion.")
    if why_not_default is not None:
        sentences.append(
            f"{source.label} is a small model, so do not rely on its advice. It is in use because the default model "
            f"could not be downloaded ({why_not_default}). To try again, set ROUNDTABLE_LOCAL_MODEL={DEFAULT_WEIGHTS}."
        )
    if not imported.knows_chat_format:
        sentences.append(f"The chat format of {source.label} is unknown, so its answers may make no sense.")
    return " ".join(sentences) or None
