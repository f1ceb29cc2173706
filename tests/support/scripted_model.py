"""An OpenAI-compatible server on loopback that says what a test tells it to, and nothing else."""

import asyncio
import inspect
import itertools
import json
import re
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from aiohttp import web

from groupchat.models import Models, Price, Provider


@dataclass(frozen=True)
class Reply:
    text: str = ""
    chunks: Sequence[str] | None = None
    """The pieces to stream in place of `text`, which goes a word at a time."""
    hold: asyncio.Event | None = None
    """The first chunk is sent, and the rest wait for this."""
    delay: float = 0
    """Seconds before the first chunk."""
    finish: str | None = "stop"
    """None breaks off after the text."""
    usage: tuple[int, int] | Literal[False] | None = None
    """Tokens in and out. False reports none; the default is a token for every four characters."""
    cached: int = 0
    """How many of the tokens in were read from the cache."""
    gap: float = 0
    """Seconds between chunks."""
    calls: Sequence[tuple[str, Mapping[str, Any] | str]] = ()
    """Tools to call after the text, with their arguments. A string is sent as it is."""


@dataclass(frozen=True)
class Failure:
    status: int
    body: Any = None
    """Text is sent as it is, and anything else as JSON."""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    body: str | bytes | Iterable[str | bytes]
    """An iterable is written piece by piece, and may be endless."""
    content_type: str = "text/event-stream"
    status: int = 200
    gap: float = 0
    then: Literal["end", "hang", "drop"] = "end"


Scripted = str | Reply | Failure | Raw


@dataclass
class Call:
    body: dict[str, Any]
    headers: Mapping[str, str]
    started: float = field(default_factory=time.monotonic)
    finished: float | None = None
    closed_early: bool = False
    path: str = "/v1/chat/completions"

    @property
    def model(self) -> str:
        return str(self.body["model"])

    @property
    def system(self) -> str:
        return "\n\n".join(self._texts("system"))

    @property
    def user(self) -> str:
        return self._texts("user")[-1]

    @property
    def prompt(self) -> str:
        return "\n\n".join(self._texts())

    @property
    def pictures(self) -> list[str]:
        parts = (part for m in self._items if isinstance(m.get("content"), list) for part in m["content"])
        return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]

    @property
    def schema(self) -> str | None:
        match self.body:
            case {"response_format": {"json_schema": {"schema": {"title": str(title)}}}}:
                return title
            case {"text": {"format": {"schema": {"title": str(title)}}}}:
                return title
            case {"output_config": {"format": {"schema": {"title": str(title)}}}}:
                return title
        return None

    @property
    def asks_for(self) -> str | None:
        """The kind of structured answer. A long prompt is sent with no schema, so its task's keys must tell."""
        task = self.user.rpartition("<task>")[2]
        keys = {"cells": "table", "choice": "ballot", "reasons": "write_up", "options": "options"}
        keys["passages"] = "passages"
        return self.schema or next((kind for key, kind in keys.items() if f'"{key}":' in task), None)

    @property
    def tools(self) -> list[str]:
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", ())]

    @property
    def results(self) -> list[str]:
        results = (m for m in self._items if m.get("role") == "tool" or m.get("type") == "function_call_output")
        return [m["output"] if "output" in m else m["content"] for m in results]

    @property
    def _items(self) -> list[dict[str, Any]]:
        return list(self.body["input" if "input" in self.body else "messages"])

    def _texts(self, role: str | None = None) -> list[str]:
        contents = (m.get("content") or m.get("output") for m in self._items if role in (None, m.get("role")))
        return [c if isinstance(c, str) else "".join(part.get("text", "") for part in c) for c in contents if c]


def event(delta: Mapping[str, Any] | None = None, finish: str | None = None, **fields: Any) -> str:
    """One server-sent event of a completion, for building a `Raw` body."""
    choices = [{"index": 0, "delta": delta or {}, "finish_reason": finish}]
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    return f"data: {json.dumps({**head, 'choices': choices, **fields})}\n\n"


def personas(*names: str, **fields: Any) -> str:
    """The answer to the call that writes a cast."""
    agents = [
        {"name": name, "description": f"stake {n}", "instructions": f"You press {n}."} for n, name in enumerate(names)
    ]
    return json.dumps({"agents": agents, **fields})


def response_event(kind: str, **fields: Any) -> str:
    """One server-sent event of the Responses API, for building a `Raw` body."""
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


_SMALL = ("framing", "steering")
_serial = itertools.count(1)
DONE = "data: [DONE]\n\n"
_BEFORE_TEXT, _AFTER_TEXT = event({"content": "TEXT"}).split('"TEXT"')


class ScriptedModel:
    def __init__(self, *, key: str | None = None) -> None:
        self.key = key
        self.url = ""
        self.respond: Callable[[Call], Scripted | Awaitable[Scripted | None] | None] | None = None
        """Answers when the script has run out. None from it means that the call was not expected."""
        self.listing: Sequence[str] | Failure | Raw = ("scripted",)
        """The answer to `GET /v1/models`."""
        self.capabilities = ["completion", "vision"]
        """The answer to Ollama's `POST /api/show`."""
        self.calls: list[Call] = []
        self.small_calls: list[Call] = []
        """Framing and steering calls. They race with turns, so they are kept apart from `calls` and the script."""
        self.understand: Callable[[Call], Scripted | Mapping[str, Any] | None] = lambda call: None
        """Answers them, with a mapping as JSON. None is an answer that cannot be read."""
        self.unexpected: list[Call] = []
        self._script: deque[Scripted] = deque()
        self._clients: list[Models] = []
        self._errors: list[Exception] = []

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=64 * 2**20)
        self._add_routes(app.router)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    def _add_routes(self, router: web.UrlDispatcher) -> None:
        router.add_post("/v1/chat/completions", self._complete)
        router.add_post("/v1/responses", self._complete)
        router.add_get("/v1/models", self._list)
        router.add_post("/api/show", self._show)

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        for client in self._clients:
            await client.aclose()
        await self._runner.cleanup()
        if self._errors:
            raise self._errors[0]
        if self.unexpected and kind is None:
            first = self.unexpected[0].prompt[-500:]
            raise AssertionError(f"{len(self.unexpected)} unexpected model call(s). The first ended:\n{first}")

    def models(
        self,
        default: str | None = "scripted",
        *,
        providers: Mapping[str, Provider] = {},
        prices: Mapping[str, Price] = {},
        **settings: Any,
    ) -> Models:
        """A client of this server, closed with it. `settings` are those of a `Provider`."""
        provider = Provider(**{"base_url": self.url, "api_key": self.key, **settings})
        self._clients.append(Models(default, provider, providers=providers, prices=prices))
        return self._clients[-1]

    @property
    def steering_calls(self) -> list[Call]:
        return [call for call in self.small_calls if call.schema == "steering"]

    def script(self, *replies: Scripted) -> None:
        self._script.extend(replies)

    async def until(self, predicate: Callable[[], object], timeout: float = 20) -> None:
        deadline = time.monotonic() + timeout
        while not predicate():
            if time.monotonic() > deadline:
                raise AssertionError(f"Still not so after {timeout} s and {len(self.calls)} model call(s).")
            await asyncio.sleep(0.005)

    async def _show(self, request: web.Request) -> web.StreamResponse:
        return web.json_response({"capabilities": self.capabilities})

    async def _list(self, request: web.Request) -> web.StreamResponse:
        listing = self._key_refusal(request) or self.listing
        if isinstance(listing, Failure):
            return _fail(listing)
        if isinstance(listing, Raw):
            return await _send_raw(request, listing)
        return web.json_response({"object": "list", "data": [{"id": n, "object": "model"} for n in listing]})

    async def _complete(self, request: web.Request) -> web.StreamResponse:
        call = Call(json.loads(await request.read()), request.headers, path=request.path)
        (self.small_calls if call.schema in _SMALL else self.calls).append(call)
        try:
            reply = self._key_refusal(request) or await self._choose(call)
            if isinstance(reply, Failure):
                return _fail(reply)
            if isinstance(reply, Raw):
                return await _send_raw(request, reply)
            return await self._send(request, call, Reply(reply) if isinstance(reply, str) else reply)
        except (asyncio.CancelledError, ConnectionError):
            call.closed_early = True
            raise asyncio.CancelledError from None
        finally:
            call.finished = time.monotonic()

    async def _send(self, request: web.Request, call: Call, reply: Reply) -> web.StreamResponse:
        return await (_send_response if call.path == "/v1/responses" else _send_reply)(request, call, reply)

    def _key_refusal(self, request: web.Request) -> Failure | None:
        given = request.headers.get("Authorization")
        if self.key is None or given == f"Bearer {self.key}":
            return None
        # Real providers echo the key too, which lets a test check that it goes no further.
        return Failure(401, {"error": {"message": f"Incorrect API key: {given}", "code": "invalid_api_key"}})

    async def _choose(self, call: Call) -> Scripted:
        if call.schema in _SMALL:
            found = self.understand(call) or "Hm."
            return json.dumps(found) if isinstance(found, Mapping) else found
        if self._script:
            return self._script.popleft()
        try:
            answer = self.respond(call) if self.respond else None
            reply = await answer if inspect.isawaitable(answer) else answer
        except Exception as error:
            self._errors.append(error)
            reply = None
        if reply is None:
            self.unexpected.append(call)
            return Failure(400, {"error": {"message": "No reply was scripted for this call."}})
        return reply


def _fail(failure: Failure) -> web.Response:
    if isinstance(failure.body, str):
        return web.Response(status=failure.status, text=failure.body, headers=failure.headers)
    body = {"error": {"message": "Scripted failure."}} if failure.body is None else failure.body
    return web.json_response(body, status=failure.status, headers=failure.headers)


async def _send_raw(request: web.Request, raw: Raw) -> web.StreamResponse:
    response = web.StreamResponse(status=raw.status, headers={"Content-Type": raw.content_type})
    await response.prepare(request)
    for piece in [raw.body] if isinstance(raw.body, str | bytes) else raw.body:
        await response.write(piece.encode() if isinstance(piece, str) else piece)
        await asyncio.sleep(raw.gap)
    if raw.then == "hang":
        await asyncio.Event().wait()
    if raw.then == "drop" and request.transport:
        request.transport.close()
    return response


def chunks_of(reply: Reply) -> Sequence[str]:
    return re.findall(r"\s*\S+|\s+", reply.text) if reply.chunks is None else reply.chunks


def functions_of(reply: Reply) -> dict[str, dict[str, str]]:
    """The reply's calls by their ids."""
    return {
        f"call_{next(_serial)}": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)}
        for name, given in reply.calls
    }


def _tokens(call: Call, reply: Reply, text: str) -> tuple[int, int]:
    written = len(text) + sum(len(str(arguments)) for _, arguments in reply.calls)
    return reply.usage or (len(call.prompt) // 4 or 1, written // 4 or 1)


async def _send_reply(request: web.Request, call: Call, reply: Reply) -> web.StreamResponse:
    chunks = chunks_of(reply)
    text = "".join(chunks)
    calls = [{"id": key, "type": "function", "function": function} for key, function in functions_of(reply).items()]
    finish = "tool_calls" if calls and reply.finish == "stop" else reply.finish
    read, written = _tokens(call, reply, text)
    counts = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    if reply.cached:
        counts["prompt_tokens_details"] = {"cached_tokens": reply.cached}
    usage = None if reply.usage is False else counts
    if reply.delay:
        await asyncio.sleep(reply.delay)
    if not call.body.get("stream"):
        if reply.hold:
            await reply.hold.wait()
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text, **({"tool_calls": calls} if calls else {})},
            "finish_reason": finish,
        }
        head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": call.model}
        return web.json_response({**head, "choices": [choice], "usage": usage})

    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    first, *rest = chunks or [""]
    await response.write(event({"role": "assistant", "content": first}).encode())
    if reply.hold:
        await reply.hold.wait()
    unsent = ""
    for chunk in rest:
        unsent += _BEFORE_TEXT + json.dumps(chunk) + _AFTER_TEXT
        if reply.gap:
            await asyncio.sleep(reply.gap)
            await response.write(unsent.encode())
            unsent = ""
    for index, made in enumerate(calls):
        unsent += event({"tool_calls": [{"index": index, **made}]})
    if finish:
        unsent += event(finish=finish)
        if usage and call.body.get("stream_options", {}).get("include_usage"):
            unsent += event(choices=[], usage=usage)
        unsent += DONE
    await response.write_eof(unsent.encode())
    return response


async def _send_response(request: web.Request, call: Call, reply: Reply) -> web.StreamResponse:
    """Streams as a reasoning model does on the Responses API."""
    chunks, serial = chunks_of(reply), next(_serial)
    text = "".join(chunks)
    await asyncio.sleep(reply.delay)
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)

    async def send(kind: str, **fields: Any) -> None:
        await response.write(response_event(f"response.{kind}", **fields).encode())

    output: list[dict[str, Any]] = [
        {"type": "reasoning", "id": f"rs_{serial}", "summary": [], "encrypted_content": f"sealed-{serial}"}
    ]
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output.append({"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content})
    for key, function in functions_of(reply).items():
        output.append({"type": "function_call", "id": f"fc_{key}", "call_id": key, **function})
    await send("created", response={"object": "response", "status": "in_progress", "error": None, "output": []})
    for position, chunk in enumerate(chunks or [""]):
        await send("output_text.delta", item_id=f"msg_{serial}", delta=chunk)
        if reply.hold and not position:
            await reply.hold.wait()
        await asyncio.sleep(reply.gap)
    for index, item in enumerate(output):
        await send("output_item.done", output_index=index, item=item)
    if reply.finish:
        read, written = _tokens(call, reply, text)
        usage = None if reply.usage is False else {"input_tokens": read, "output_tokens": written}
        reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(reply.finish)
        status, details = ("incomplete", {"reason": reason}) if reason else ("completed", None)
        await send(status, response={"status": status, "output": output, "usage": usage, "incomplete_details": details})
    return response
