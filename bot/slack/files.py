"""Reading the text files that people attach, and uploading ours. Both talk only to Slack's own file host."""

import asyncio
import json
from collections.abc import Sequence

import aiohttp
from yarl import URL

from bot.slack import words
from bot.slack.api import Json, Slack, SlackError
from bot.store.database import Thread
from bot.store.incoming import Attachment, Incoming
from groupchat.host import decode
from groupchat.host import events as e

MAX_BYTES = 500_000
MAX_FILES = 10
"""In one message, or in the thread that a mention reads."""

_HOSTS = ("files.slack.com", "files.slack-gov.com")
_TEXT_TYPES = ("json", "xml", "yaml", "toml", "javascript", "sql", "x-sh", "csv", "octet-stream")


class _Unread(Exception):
    """Its message says why, to people."""


def attachments(message: Json) -> tuple[Attachment, ...]:
    return tuple(
        Attachment(
            id=str(file.get("id")),
            name=" ".join(str(file.get("name") or file.get("title") or "a file").split())[:100],
            mimetype=file.get("mimetype") or "",
            size=file.get("size") or 0,
            url=file.get("url_private_download") or file.get("url_private") or "",
        )
        for file in message.get("files") or ()
        if file.get("mode") != "tombstone"
    )


def attached_to(incoming: Incoming) -> list[tuple[str, Attachment]]:
    """Each of a message's files, with the message's id."""
    return [(incoming.id, file) for file in incoming.files]


def text_id(message: str, file: Attachment) -> str:
    return f"{message}:file:{file.id}"


def is_text_of_a_file(id_: str, message: str) -> bool:
    return id_.startswith(f"{message}:file:")


def _is_slacks(slack: Slack, address: str) -> bool:
    """The token goes with the request, so the address must be Slack's, whatever the event says."""
    try:
        url = URL(address)
        return (url.scheme == "https" and url.host in _HOSTS) or url.origin() == URL(slack.client.base_url).origin()
    except ValueError:
        return False


def _obstacle(slack: Slack, file: Attachment) -> str | None:
    if not slack.me.can("files:read"):
        return words.FILE_NEEDS_SCOPE
    if not _is_slacks(slack, file.url):
        return words.FILE_ELSEWHERE if file.url else words.FILE_NOT_GIVEN
    if not file.mimetype.startswith("text/") and not file.mimetype.endswith(_TEXT_TYPES):
        return words.FILE_NOT_TEXT
    return words.file_too_big(MAX_BYTES) if file.size > MAX_BYTES else None


async def _described(slack: Slack, file: Attachment) -> Attachment:
    """In a Slack Connect channel, an event gives only a file's id."""
    answer = None if file.url else await slack.attempt("files.info", attempts=1, file=file.id)
    if answer:
        return next(iter(attachments({"files": [answer["file"]]})), file)
    return file


async def _download(slack: Slack, file: Attachment) -> str:
    client, data = slack.client, bytearray()
    assert client.session
    headers = {"Authorization": f"Bearer {client.token}"}
    try:
        async with client.session.get(file.url, headers=headers, allow_redirects=False, proxy=client.proxy) as answer:
            # Slack answers a token that it does not accept with its sign-in page.
            if answer.status != 200 or (answer.content_type == "text/html" and "html" not in file.mimetype):
                raise _Unread(words.FILE_NOT_GIVEN)
            async for chunk in answer.content.iter_any():
                data += chunk
                if len(data) > MAX_BYTES:
                    raise _Unread(words.file_too_big(MAX_BYTES))
        return decode(bytes(data))
    except (aiohttp.ClientError, TimeoutError):
        raise _Unread(words.FILE_NOT_GIVEN) from None
    except ValueError:
        raise _Unread(words.FILE_NOT_TEXT) from None


async def read(slack: Slack, files: Sequence[tuple[str, Attachment]]) -> list[e.Event]:
    """Takes each file with its message's id. Both the panel and the people are told what could not be read."""
    unread: list[tuple[str, str]] = []

    files = [(message, await _described(slack, file)) for message, file in files]
    wanted = [file for _, file in files if not _obstacle(slack, file)][-MAX_FILES:]

    async def one(message: str, file: Attachment) -> e.Event:
        try:
            if file not in wanted:
                raise _Unread(_obstacle(slack, file) or words.too_many_files(MAX_FILES))
            text = await _download(slack, file)
        except _Unread as why:
            unread.append((file.name, str(why)))
            text = words.file_unread(str(why))
        by = e.Person(id="", name=f"File {file.name}")
        return e.Said(id=text_id(message, file), by=by, text=text.strip() or words.FILE_EMPTY, kind="quoted")

    events = await asyncio.gather(*(one(*pair) for pair in files))
    if unread:
        events.append(e.Noted(note=words.could_not_read(sorted(unread))))
    return events


async def upload(slack: Slack, thread: Thread, name: str, text: str) -> None:
    client, data = slack.client, text.encode()
    assert client.session
    ticket = await slack.call("files.getUploadURLExternal", attempts=3, patience=10, filename=name, length=len(data))
    if not _is_slacks(slack, ticket["upload_url"]):
        raise SlackError("unexpected_upload_host")
    try:
        async with client.session.post(
            ticket["upload_url"], data=data, allow_redirects=False, proxy=client.proxy
        ) as sent:
            sent.raise_for_status()
    except (aiohttp.ClientError, TimeoutError):
        raise SlackError("no_answer") from None
    files = json.dumps([{"id": ticket["file_id"], "title": name}])
    await slack.call(
        "files.completeUploadExternal",
        attempts=3,
        patience=10,
        files=files,
        channel_id=thread.channel,
        thread_ts=thread.ts,
    )
