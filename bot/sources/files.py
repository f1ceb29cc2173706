"""Reads the files, canvases, clips and emails that people attach. Only Slack's hosts are contacted."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

import aiohttp
from yarl import URL

from bot.slack.api import Json, WebApi, is_slack_address
from bot.slack.reading import CANVAS, EMAIL, as_attachment, transcribed
from bot.sources import emails, words
from bot.store.incoming import Attachment
from groupchat.sources import documents
from groupchat.sources.documents import Document, Space, Unread

_MOST_REDIRECTS = 3
_DOWNLOAD_SECONDS = 60
_TRANSCRIPT_WAITS = (1, 2, 4, 8)
"""Seconds between looks at a clip that Slack is still transcribing."""
_CUE = re.compile(r"-->.*\n?((?:.+\n?)*)")


async def read(slack: WebApi, file: Attachment, space: Space) -> Document:
    """Reads an attachment as a document, or raises `Unread` with the reason."""
    if file.url or file.mimetype in (CANVAS, EMAIL):
        return await _read(slack, file, space)
    file = as_attachment(await _info(slack, file))  # In a Slack Connect channel, an event gives only a file's id.
    try:
        return replace(await _read(slack, file, space), name=file.name)
    except Unread as why:
        raise Unread(str(why), name=file.name) from None


async def _read(slack: WebApi, file: Attachment, space: Space) -> Document:
    if file.mimetype == CANVAS:
        return await _canvas(slack, file)
    if file.mimetype == EMAIL:  # An event may have only a part of it.
        return await emails.read(await _info(slack, file), partial(download, slack), space)
    if file.mimetype.startswith(("audio/", "video/")) and not file.name.endswith((".ts", ".mts")):
        return await _transcript(slack, file)
    documents.check_size(file.size)
    return await documents.extract(file.name, await download(slack, file.url, is_html="html" in file.mimetype), space)


def _require(slack: WebApi, scope: str) -> None:
    if not slack.me.can(scope):
        raise Unread(words.needs_scope(scope))


async def _info(slack: WebApi, file: Attachment) -> Json:
    _require(slack, "files:read")
    answer = await slack.attempt("files.info", file=file.id)
    if not answer or not answer.get("file"):
        raise Unread(words.FILE_NOT_GIVEN)
    return dict(answer["file"])


async def _canvas(slack: WebApi, file: Attachment) -> Document:
    _require(slack, "canvases:read")
    if (answer := await slack.attempt("canvases.getContent", canvas_id=file.id)) is None:
        raise Unread(words.CANVAS_NOT_GIVEN)
    return Document.of(str(answer.get("content") or ""))


async def _transcript(slack: WebApi, file: Attachment) -> Document:
    for seconds in (0, *_TRANSCRIPT_WAITS):
        await asyncio.sleep(seconds)
        info = await _info(slack, file)
        if (info.get("transcription") or {}).get("status") != "processing":
            break
    start, has_more = transcribed(info)
    if (has_more or not start) and info.get("vtt"):
        with suppress(Unread):
            captions = (await download(slack, info["vtt"])).decode(errors="replace").replace("\r\n", "\n")
            start, has_more = "".join(_CUE.findall(captions)), False
    if not start:
        raise Unread(words.NO_TRANSCRIPT)
    return Document.of(start, gaps=(words.PART_OF_A_TRANSCRIPT,) if has_more else (), remark=words.AS_TRANSCRIBED)


async def download(slack: WebApi, address: str, is_html: bool = False) -> bytes:
    """Fetches a file with the bot's token, or raises `Unread`. Each redirect must lead to Slack too."""
    _require(slack, "files:read")
    client, timeout = slack.client, aiohttp.ClientTimeout(total=_DOWNLOAD_SECONDS, sock_connect=5)
    assert client.session
    get = partial(client.session.get, allow_redirects=False, proxy=client.proxy, timeout=timeout)
    with suppress(aiohttp.ClientError, TimeoutError, ValueError):
        for _ in range(1 + _MOST_REDIRECTS):
            if not is_slack_address(slack, address):
                raise Unread(words.FILE_ELSEWHERE if address else words.FILE_NOT_GIVEN)
            async with get(address, headers={"Authorization": f"Bearer {client.token}"}) as answer:
                if 300 <= answer.status < 400 and "Location" in answer.headers:
                    address = str(answer.url.join(URL(answer.headers["Location"])))
                    continue
                # Slack answers a token that it does not accept with its sign-in page.
                if answer.status != 200 or (answer.content_type == "text/html" and not is_html):
                    break
                return await documents.downloaded(answer.content.iter_any())
    raise Unread(words.FILE_NOT_GIVEN)
