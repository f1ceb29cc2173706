"""A stream that nobody watches is read in batches, and nothing else about it differs."""

import asyncio
import gzip
import ssl
from math import inf

import pytest
import trustme
from aiohttp import web

from groupchat.models import Completion, Models, Provider, Usage, transport
from tests.groupchat.models.calls import request
from tests.support.scripted_model import DONE, Raw, Reply, event

WORDS = [f" {number}" for number in range(100)]
EVENTS = [*(event({"content": word}) for word in WORDS), event(finish="stop"), DONE]


@pytest.fixture(params=[0, inf], ids=["slow", "fast"])
def speed(request, monkeypatch):
    """Every stream counts as a slow one, or as a fast one."""
    monkeypatch.setattr(transport, "SHORT_GAP_SECONDS", request.param)


@pytest.mark.usefixtures("speed")
@pytest.mark.parametrize("gap", [0, 0.001])
@pytest.mark.parametrize("then", ["end", "drop", "hang"])
async def test_a_stream_is_read_whole_however_it_ends(model, then, gap):
    model.script(Raw(EVENTS, gap=gap, then=then))
    deltas = []
    answer = await model.models().complete(request(watched=False), deltas.append)
    assert answer.text == "".join(deltas) == "".join(WORDS)


@pytest.mark.usefixtures("speed")
async def test_cancelling_closes_the_request_and_what_had_come_was_handed_over(model):
    deltas = []
    model.script(Raw(EVENTS[: len(WORDS)], gap=0.001, then="hang"))
    call = asyncio.create_task(model.models().complete(request(watched=False), deltas.append))
    await model.until(lambda: "".join(deltas) == "".join(WORDS))
    call.cancel()
    await model.until(lambda: model.calls[0].closed_early)
    assert call.cancelled()


async def test_usage_is_read_however_fast_the_stream(model):
    model.script(Reply("One two three four", gap=0.001, usage=(10, 4)))
    assert await model.models().complete(request(watched=False)) == Completion("One two three four", Usage(10, 4))


@pytest.fixture(params=["http", "https"])
async def serve(request, tmp_path, monkeypatch):
    """Starts a server with one handler, and gives a client of it."""
    context = None
    if request.param == "https":
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    runners = []

    async def start(handler):
        runners.append(runner := web.ServerRunner(web.Server(handler, access_log=None)))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
        return Models("m", Provider(base_url=f"{request.param}://127.0.0.1:{runner.addresses[0][1]}"))

    yield start
    await runners[0].cleanup()


async def test_a_fast_stream_is_left_in_the_socket_between_looks_and_its_connection_is_used_again(serve, monkeypatch):
    monkeypatch.setattr(transport, "SHORT_GAP_SECONDS", inf)
    monkeypatch.setattr(transport, "_PAUSE_SHARE", inf)
    monkeypatch.setattr(transport, "LONGEST_PAUSE_SECONDS", 0.2)
    clients, reads = set(), []
    read_ready = asyncio.selector_events._SelectorSocketTransport._read_ready
    monkeypatch.setattr(
        asyncio.selector_events._SelectorSocketTransport, "_read_ready", lambda self: reads.append(read_ready(self))
    )

    async def stream(call):
        clients.add(call.transport.get_extra_info("peername"))
        response = web.StreamResponse()
        await response.prepare(call)
        for piece in EVENTS:
            await response.write(piece.encode())
            for _ in range(5):
                await asyncio.sleep(0)
        return response

    async with await serve(stream) as models:
        for _ in range(2):
            assert (await models.complete(request(watched=False))).text == "".join(WORDS)
    assert len(reads) < len(EVENTS)
    assert len(clients) == 1


async def test_a_body_that_is_compressed_unasked_is_read(serve):
    async def compressed(_):
        return web.Response(body=gzip.compress("".join(EVENTS).encode()), headers={"Content-Encoding": "gzip"})

    async with await serve(compressed) as models:
        assert (await models.complete(request(watched=False))).text == "".join(WORDS)
