"""Fetches a web page or a file that a person linked, as a stranger would: with no cookie, key or proxy."""

import asyncio
import codecs
import mimetypes
import re
import socket
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from yarl import URL

from groupchat import clock
from groupchat.sources.documents.addresses import LinkRule, is_public
from groupchat.sources.documents.converter import words as converter_words
from groupchat.sources.documents.extraction import Document, Unread, check_size, downloaded, extract
from groupchat.state.steps import Space

if TYPE_CHECKING:
    import aiohttp

MOST_REDIRECTS = 5
DOWNLOAD_SECONDS = 30

_REMEDY = "paste its text, or save it as a PDF and attach that"
NEEDS_A_SIGN_IN = f"it needs a sign-in, and I have none; {_REMEDY}"
TURNED_AWAY = f"it needs a sign-in, or the site turns programs away; {_REMEDY}"
NOT_THERE = f"the site has no such page, or shows it only after a sign-in; check the link, or {_REMEDY}"
NOT_PUBLIC = f"it is not at a public address; {_REMEDY}"
NOT_ALLOWED = f"it leads to an address that I may not fetch; {_REMEDY}"
NO_ANSWER = f"the site could not be reached; check the link, or {_REMEDY}"
TOO_SLOW = f"the site did not send it in {DOWNLOAD_SECONDS} s; {_REMEDY}"
GOES_ROUND = f"it redirects more than {MOST_REDIRECTS} times; {_REMEDY}"
ONLY_SCRIPTS = f"it shows its text only in a browser, or after a sign-in; {_REMEDY}"

_HEADERS = {"User-Agent": "Roundtable (a chat bot that reads a link for the person who gave it)"}
_REFUSALS = {401: NEEDS_A_SIGN_IN, 403: TURNED_AWAY, 404: NOT_THERE, 407: NEEDS_A_SIGN_IN, 410: NOT_THERE}
_SIGN_IN = re.compile(r"(?i)(?<![\w-])(?:(?:service)?log[-_]?[io]n|sign[-_]?in|sso|saml2?|o?auth2?|authorize)(?![\w-])")
_PASSWORD_FIELD = re.compile(rb"(?i)<input\b[^<>]{0,1000}\btype\s*=\s*[\"']?password")
_ASKS_FOR_SCRIPTS = re.compile(r"(?i)(?:enable|turn on|requires?|needs?) javascript|\Aloading\W*\Z")
_LITTLE_TEXT = 1500
"""A page with more characters than this has something to say besides its form or its plea for scripts."""
_PAGES = ("text/html", "application/xhtml+xml")


async def read_link(link: str, rule: LinkRule, space: Space) -> Document:
    """Reads what a link leads to, or raises `Unread` with the reason."""
    import aiohttp  # It is slow to import, and most discussions have no link.

    refused: list[str] = []

    def public_socket(address: tuple[int, int, int, str, tuple[Any, ...]]) -> socket.socket:
        """Checks the address that is about to be connected to, so that no name can resolve to another later."""
        if rule.hosts is None and not is_public(address[4][0]):
            refused.append(address[4][0])
            raise OSError("not a public address")
        return socket.socket(*address[:3])

    connector = aiohttp.TCPConnector(socket_factory=public_socket)
    try:
        async with (
            asyncio.timeout(DOWNLOAD_SECONDS),
            aiohttp.ClientSession(
                connector=connector, cookie_jar=aiohttp.DummyCookieJar(), headers=_HEADERS
            ) as session,
        ):
            url, suffix, data = await _download(session, link, rule)
    except TimeoutError:
        raise Unread(TOO_SLOW) from None
    except (aiohttp.ClientError, OSError, ValueError):
        raise Unread(NOT_PUBLIC if refused else NO_ANSWER) from None
    document = await (_page(data, space) if suffix == ".html" else extract(f"page{suffix}", data, space))
    moved = f", from {url.host}" if url.host != URL(link).host else ""
    fetched = f"fetched on {datetime.fromtimestamp(clock.now(), UTC).date()}{moved}"
    own = document.remark.replace(converter_words.AS_A_PAGE, "").strip("; ")
    return replace(document, remark="; ".join(filter(None, (fetched, own))))


async def _download(session: "aiohttp.ClientSession", link: str, rule: LinkRule) -> tuple[URL, str, bytes]:
    """Returns the address that answered, the suffix for what it sent, and that. Each redirect must pass the rule."""
    for _ in range(1 + MOST_REDIRECTS):
        if not rule.allows(link):
            raise Unread(NOT_ALLOWED)
        async with session.get(link, allow_redirects=False) as answer:
            if 300 <= answer.status < 400 and "Location" in answer.headers:
                target = answer.url.join(URL(answer.headers["Location"]))
                if _is_a_sign_in(target) and not _is_a_sign_in(answer.url):
                    raise Unread(NEEDS_A_SIGN_IN)
                link = str(target)
                continue
            if answer.status != 200:
                raise Unread(_REFUSALS.get(answer.status) or f"the site answered with HTTP {answer.status}; {_REMEDY}")
            check_size(answer.content_length or 0)
            data = await downloaded(answer.content.iter_chunked(2**16))
            return answer.url, _suffix(answer.url, answer.content_type), _as_declared(data, answer)
    raise Unread(GOES_ROUND)


def _is_a_sign_in(url: URL) -> bool:
    return bool(_SIGN_IN.search(f"{(url.host or '').partition('.')[0]} {url.path}"))


def _suffix(url: URL, kind: str) -> str:
    """Servers send many kinds of file as plain text or as bytes, and then only the name tells which."""
    if kind in _PAGES:
        return ".html"
    named = PurePosixPath(url.path).suffix
    if kind in ("text/plain", "application/octet-stream"):
        return named
    return mimetypes.guess_extension(kind) or named


def _as_declared(data: bytes, answer: "aiohttp.ClientResponse") -> bytes:
    """Recodes text as UTF-8 with a byte order mark, since a server's word on the encoding outranks the page's."""
    import webencodings

    is_text = answer.content_type.startswith("text/") and not data.startswith((b"%PDF", b"PK\3\4"))
    if is_text and (encoding := webencodings.lookup(answer.charset or "")):
        with suppress(UnicodeError):
            return codecs.BOM_UTF8 + str(webencodings.decode(data, encoding, "strict")[0]).encode()
    return data


async def _page(data: bytes, space: Space) -> Document:
    """A form for a password, or a shell that scripts would fill, is not the page that the person saw."""
    try:
        document = await extract("page.html", data, space)
    except Unread as why:
        if str(why) != converter_words.ONLY_MARKUP:
            raise
        document = Document()
    if len(text := document.text) < _LITTLE_TEXT:
        if _PASSWORD_FIELD.search(data):
            raise Unread(NEEDS_A_SIGN_IN)
        if not text or _ASKS_FOR_SCRIPTS.search(text):
            raise Unread(ONLY_SCRIPTS)
    return document
