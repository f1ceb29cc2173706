"""What a failure to get an answer means depends on how far the request had got."""

import asyncio
import os
import re
import socket
from contextlib import asynccontextmanager

import pytest

from groupchat.models import Fault, Models, Provider, transport
from tests.groupchat.models.calls import failure_of, request
from tests.support.scripted_model import DONE, event

STREAM = (event({"content": "Yes"}, "stop") + DONE).encode()
ANSWER = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(STREAM), STREAM)


@asynccontextmanager
async def server(*replies):
    """Gives each request the next reply, and hangs up after any that is not a whole answer."""
    script, heads = list(replies), []

    async def talk(reader, writer):
        reply = ANSWER
        while reply == ANSWER and (head := await reader.read(2**16)):
            if head.startswith(b"POST"):
                heads.append((writer.get_extra_info("peername"), head))
                length = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
                await reader.readexactly(length - len(head.partition(b"\r\n\r\n")[2]))
                writer.write(reply := script.pop(0))
        writer.close()

    async with await asyncio.start_server(talk, "127.0.0.1", 0) as listening:
        yield f"http://127.0.0.1:{listening.sockets[0].getsockname()[1]}", heads


async def test_a_pooled_connection_that_the_server_had_closed_is_replaced_by_a_new_one(monkeypatch):
    monkeypatch.setattr(transport, "STALE_SECONDS", 3600)
    replies = ANSWER, ANSWER, ANSWER, b"", ANSWER
    async with server(*replies) as (url, heads), Models("m", Provider(base_url=url)) as models:
        await models.complete(request())  # The SDK's first call waits for a thread, so the next two would not overlap.
        await asyncio.gather(models.complete(request()), models.complete(request()))
        assert (await models.complete(request())).text == "Yes"
    assert len({client for client, _ in heads}) == 3


@pytest.mark.parametrize(
    ("replies", "stale_seconds"),
    [
        pytest.param([b""], 3600, id="a new connection"),
        pytest.param([ANSWER, b"HTTP/1.1 200 OK\r\nCont"], 3600, id="part of a response came"),
        pytest.param([ANSWER, b""], 0, id="the server had held the request"),
        pytest.param([ANSWER, b"", b""], 3600, id="the new connection fails too"),
    ],
)
async def test_a_request_that_may_have_been_taken_is_not_sent_again(replies, stale_seconds, monkeypatch):
    monkeypatch.setattr(transport, "STALE_SECONDS", stale_seconds)
    async with server(*replies) as (url, heads), Models("m", Provider(base_url=url)) as models:
        if replies[0] == ANSWER:
            await models.complete(request())
        error = await failure_of(models)
    assert (error.fault, error.billed, error.outage) == (Fault.BROKEN, True, False)
    assert len(heads) == len(replies)


async def test_a_deadline_that_passes_while_connecting_is_not_billed():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"https://127.0.0.1:{silent.getsockname()[1]}"
        async with Models("m", Provider(base_url=url, timeout_seconds=0.1)) as models:
            error = await failure_of(models)
    assert (error.fault, error.billed, error.outage) == (Fault.UNREACHABLE, False, True)


@pytest.mark.parametrize(("code", "outage"), [(socket.EAI_NONAME, False), (socket.EAI_AGAIN, True)])
async def test_a_name_that_no_host_has_is_not_an_outage(code, outage, monkeypatch):
    def look_up(*_, **__):
        raise socket.gaierror(code, "No address")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    async with Models("m", Provider(base_url="http://model.localhost")) as models:
        error = await failure_of(models)
    assert (error.fault, error.billed, error.outage) == (Fault.UNREACHABLE, False, outage)


async def test_requests_go_through_the_proxy_and_a_missing_proxy_is_not_an_outage(monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "all_proxy", "ALL_PROXY", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    provider = Provider(base_url="http://model.invalid/v1")
    async with server(ANSWER) as (url, heads):
        monkeypatch.setenv("http_proxy", url.replace("//", "//me:pw@"))
        async with Models("m", provider) as models:
            await models.complete(request())
    assert heads[0][1].startswith(b"POST http://model.invalid/v1/chat/completions ")
    assert b"Proxy-Authorization: Basic bWU6cHc=" in heads[0][1]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        async with Models("m", provider) as models:
            error = await failure_of(models)
    assert (error.fault, error.billed, error.outage) == (Fault.UNREACHABLE, False, False)
    assert "HTTPS_PROXY" in str(error)


@pytest.mark.parametrize(
    ("address", "no_proxy", "is_direct"),
    [
        ("https://llm.example.com/v1", "", False),
        ("https://llm.example.com/v1", "other.test, .example.com", True),
        ("http://10.1.2.3:8000/v1", "10.0.0.0/8", True),
        ("http://11.1.2.3:8000/v1", "10.0.0.0/8", False),
        ("http://localhost:8000/v1", "", True),
    ],
)
def test_no_proxy_takes_names_and_networks(address, no_proxy, is_direct, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALL_PROXY", "proxy.example.com:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert str(transport._proxy_for(address)) == ("None" if is_direct else "http://proxy.example.com:3128")


async def test_certificates_are_loaded_only_where_tls_may_be_used(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    async with server(ANSWER) as (url, _):
        async with Models("m", Provider(base_url=url)) as plain:
            assert (await plain.complete(request())).text == "Yes"
        async with Models("m", Provider(base_url=url.replace("http:", "https:"))) as secure:
            assert "SSL_CERT_FILE" in str(await failure_of(secure))
