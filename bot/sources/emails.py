"""Puts an email that was sent to a channel together again, so that it is read as a saved one is.

Slack keeps its headers in the file's description, its body as the file, and each attachment at an address of its own.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace
from email.utils import encode_rfc2231

from bot.slack.api import Json
from bot.sources import words
from groupchat.sources import documents
from groupchat.sources.documents import Document, Space, Unread

_SECONDS_FOR_ATTACHMENTS = 120

Download = Callable[[str, bool], Awaitable[bytes]]
"""Fetches an address from Slack, given whether a web page is expected there."""


async def read(email: Json, download: Download, space: Space) -> Document:
    """Reads the email that `files.info` describes. An attachment that cannot be had is named in a gap."""
    attachments, gaps = email.get("attachments") or [], []
    documents.check_count(len(attachments), space)
    try:
        page = await download(email.get("url_private_download") or email.get("url_private") or "", True)
        body = _entity({"Content-Type": "text/html; charset=utf-8"}, page)
    except Unread:
        if not email.get("plain_text"):
            raise
        body = _entity({"Content-Type": "text/plain; charset=utf-8"}, email["plain_text"].encode(errors="replace"))
        gaps.append(words.ONLY_PLAIN_TEXT)
    parts, size, deadline = [body], len(body), asyncio.get_running_loop().time() + _SECONDS_FOR_ATTACHMENTS
    for attachment in attachments:
        name, kind = attachment.get("filename") or "attachment", attachment.get("mimetype") or ""
        documents.check_size(size + (attachment.get("size") or 0))
        try:
            async with asyncio.timeout_at(deadline):
                data = await download(attachment.get("url") or "", "html" in kind)
        except (Unread, TimeoutError) as why:
            gaps.append(documents.not_read([documents.plain_name(name)], str(why) or words.FILE_NOT_GIVEN))
            continue
        headers = {
            "Content-Type": kind if kind.startswith(("image/", "message/rfc822")) else "application/octet-stream",
            "Content-Disposition": f"attachment; filename*={encode_rfc2231(name, 'utf-8')}",
            "Content-Location": attachment["url"],
        }
        parts.append(_entity(headers, data))
        size += len(data)
    if (email.get("original_attachment_count") or 0) > len(attachments) + (email.get("inline_attachment_count") or 0):
        gaps.append(words.ATTACHMENTS_NOT_KEPT)
    document = await documents.extract("email.eml", _whole(email, parts), space)
    return replace(document, gaps=(*gaps, *document.gaps))


def _whole(email: Json, parts: list[bytes]) -> bytes:
    boundary = secrets.token_hex()
    headers = {name: ", ".join(map(_person, email.get(name) or ())) for name in ("from", "to", "cc")}
    headers |= {
        "Date": (email.get("headers") or {}).get("date") or "",
        "Subject": email.get("subject") or "",
        "Content-Type": f"multipart/mixed; boundary={boundary}",
    }
    divider = f"\r\n--{boundary}".encode()
    return _entity(headers, b"".join(divider + b"\r\n" + part for part in parts) + divider + b"--\r\n")


def _person(person: Json) -> str:
    name, address = person.get("name") or "", person.get("address")
    return f"{name} <{address}>" if address else person.get("original") or name


def _entity(headers: dict[str, str], content: bytes) -> bytes:
    """Writes a mail or a part of one. The email package would encode its content, and so add a third to its size."""
    lines = "".join(f"{name}: {' '.join(value.split())}\r\n" for name, value in headers.items())
    return lines.encode(errors="replace") + b"\r\n" + content
