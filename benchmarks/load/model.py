"""An OpenAI-compatible stub that streams every turn at a set speed, and notes when each request ended."""

import asyncio
import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import web

WORDS = 150
_SENTENCE = "The **pilot** should cover new customers first, because their contracts let us measure churn early."
_TOPIC = re.compile(rb"case-(\d+)")
_TURN = re.compile(rb"Point \d+-(\d+)\.")


@dataclass
class Request:
    """Times are by `time.time()`."""

    started: float
    last_token: float | None = None
    closed: float | None = None
    """When the bot hung up before the end."""

    @property
    def state(self) -> str:
        if self.closed:
            return "closed"
        return "answered" if self.last_token else "open"


@dataclass
class Calls:
    """What one discussion has asked of the model."""

    requests: list[Request] = field(default_factory=list)
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    gate: asyncio.Event | None = None
    """Until it is set, an answer stops short of its last words."""


def topic(discussion: int) -> str:
    return f"should we move case-{discussion} to usage-based pricing?"


def opening_words(discussion: int, turn: int) -> str:
    return f"Point {discussion}-{turn}."


def _event(**fields: object) -> bytes:
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "stub"}
    return f"data: {json.dumps(head | fields)}\n\n".encode()


def _delta(text: str, finish: str | None = None) -> bytes:
    return _event(choices=[{"index": 0, "delta": {"content": text}, "finish_reason": finish}])


class Model:
    """Each word is an event of its own. They are written `words_per_write` at a time, evenly over `seconds`.

    An answer is numbered after the last one in its prompt. That after the first `turns` never finishes, so even a slow
    stop has a request to close.
    """

    def __init__(self, seconds: float, words_per_write: int, turns: int) -> None:
        self._turns = turns
        self.calls: dict[int, Calls] = defaultdict(Calls)
        words = (_SENTENCE.split() * WORDS)[: WORDS - 2]
        events = [_delta(("\n\n" if at and at % 45 == 0 else " ") + word) for at, word in enumerate(words)]
        self._writes = [b"".join(events[at : at + words_per_write]) for at in range(0, len(events), words_per_write)]
        self._gap = seconds / len(self._writes)

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/v1/models", self._list), web.post("/v1/chat/completions", self._complete)]

    async def _list(self, _: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [{"id": "stub", "object": "model"}]})

    async def _complete(self, http: web.Request) -> web.StreamResponse:
        prompt = await http.read()
        named = _TOPIC.search(prompt)
        assert named, "Every prompt holds its topic."
        discussion, request = int(named[1]), Request(time.time())
        calls = self.calls[discussion]
        calls.requests.append(request)
        calls.changed.set()
        turn = 1 + max(map(int, _TURN.findall(prompt)), default=0)
        usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": WORDS * 4 // 3}
        ending = _delta("", "stop") + _event(choices=[], usage=usage) + b"data: [DONE]\n\n"
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        try:
            await response.prepare(http)
            await response.write(_delta(opening_words(discussion, turn)))
            for number, piece in enumerate(self._writes, 1):
                await asyncio.sleep(request.started + number * self._gap - time.time())
                if number < len(self._writes):
                    await response.write(piece)
            if turn > self._turns:
                await asyncio.Event().wait()
            if calls.gate:
                await calls.gate.wait()
            request.last_token = time.time()
            await response.write_eof(self._writes[-1] + ending)
        except (asyncio.CancelledError, ConnectionError):
            request.closed = time.time()
            raise asyncio.CancelledError from None
        finally:
            calls.changed.set()
        return response
