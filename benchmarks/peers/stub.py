"""The model that every contender talks to, and the witness of what each one really asked of it.

Posting a trial to `/trials` gives it a base URL of its own, and getting that URL gives what was seen there.
"""

import asyncio
import json
import re
import socket
from collections import Counter
from dataclasses import asdict
from functools import cache
from typing import Any

from aiohttp import web

from benchmarks.peers import scenario
from benchmarks.peers.caching import flatten, uncached
from benchmarks.peers.trial import Trial
from benchmarks.peers.witness import Seen

_CASE = re.compile(r"Case (\d+): ")
_ASKS_FOR_A_NAME = "Only return the role"
_ENVELOPE = {"id": "chatcmpl-stub", "created": 1_700_000_000, "model": scenario.MODEL}

_speech = cache(scenario.speech)


class _Sitting:
    """One contender's trial."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._turns: Counter[int] = Counter()
        self._first_discussion: list[dict[str, Any]] = []
        self._together = asyncio.Barrier(trial.at_once)
        self._seen = Seen()

    async def answer(self, request: web.Request) -> web.StreamResponse:
        body = await request.json()
        prompt = flatten(body)
        if not (named := _CASE.search(prompt)):
            raise web.HTTPBadRequest(text="The prompt lacks the topic.")
        case = int(named[1])
        turn = self._turns[case]
        self._seen.calls += 1
        if case == 0 and self._trial.turns <= scenario.TURNS:
            self._first_discussion.append(body)
        if "response_format" in body or _ASKS_FOR_A_NAME in prompt:
            return await self._send(request, body, _pick(body, scenario.speaker(turn)), len(prompt))
        self._turns[case] += 1
        self._seen.unstreamed += not body.get("stream")
        self._seen.abridged += not all(_speech(earlier) in prompt for earlier in range(turn))
        self._seen.abridged += bool(self._trial.document) and scenario.document() not in prompt
        if case == 0:
            self._seen.prompt_sizes.append(len(prompt))
        # Nobody gets a first or a last turn until every discussion has a request open for it.
        if turn in (0, self._trial.turns - 1):
            await self._together.wait()
        return await self._send(request, body, _speech(turn), len(prompt))

    async def _send(self, request: web.Request, body: dict[str, Any], text: str, read: int) -> web.StreamResponse:
        tokens = {"prompt_tokens": read // 4, "completion_tokens": len(text) // 4}
        usage = {**tokens, "total_tokens": sum(tokens.values())}
        if not body.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            return web.json_response({**_ENVELOPE, "object": "chat.completion", "choices": [choice], "usage": usage})
        events = [*_events(text, self._trial.words_per_chunk), _event([], usage=usage) + b"data: [DONE]\n\n"]
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        if self._trial.gap:
            while len(events) > 1:
                await response.write(events.pop(0))
                await asyncio.sleep(self._trial.gap)
        await response.write_eof(b"".join(events))
        return response

    def seen(self) -> Seen:
        self._seen.turns = list(self._turns.values())
        self._seen.uncached = uncached([flatten(body) for body in self._first_discussion])
        self._seen.uncached_with_schema = uncached([flatten(b, schema_first=True) for b in self._first_discussion])
        return self._seen


def _pick(body: dict[str, Any], name: str) -> str:
    """In whichever form was asked for."""
    if "response_format" not in body:
        return name
    fields = body["response_format"]["json_schema"]["schema"]["properties"]
    answer = {"next": name, "next_speaker": name, "terminate": False, "reason": "Was asked.", "final_message": None}
    return json.dumps({field: answer[field] for field in fields})


def _event(choices: list[dict[str, Any]], **more: Any) -> bytes:
    chunk = {**_ENVELOPE, "object": "chat.completion.chunk", "choices": choices, **more}
    return f"data: {json.dumps(chunk)}\n\n".encode()


@cache
def _events(text: str, words_per_chunk: int) -> tuple[bytes, ...]:
    words = re.findall(r"\s*\S+", text)
    pieces = ("".join(words[at : at + words_per_chunk]) for at in range(0, len(words), words_per_chunk))
    deltas = [{"role": "assistant", "content": ""}, *({"content": piece} for piece in pieces), {}]
    return tuple(_event([{"index": 0, "delta": delta, "finish_reason": None if delta else "stop"}]) for delta in deltas)


def application() -> web.Application:
    sittings: list[_Sitting] = []

    async def begin(request: web.Request) -> web.Response:
        sittings.append(_Sitting(Trial(**await request.json())))
        return web.json_response(f"{request.url}/{len(sittings) - 1}")

    async def complete(request: web.Request) -> web.StreamResponse:
        return await sittings[int(request.match_info["number"])].answer(request)

    async def report(request: web.Request) -> web.Response:
        return web.json_response(asdict(sittings[int(request.match_info["number"])].seen()))

    app = web.Application()
    app.router.add_post("/trials", begin)
    app.router.add_post("/trials/{number}/chat/completions", complete)
    app.router.add_get("/trials/{number}", report)
    return app


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    web.run_app(application(), sock=listener, backlog=2048, print=None, access_log=None, shutdown_timeout=1)
