"""Runs the `converter` on a file under limits of time and memory, so that no file can stall or crash its caller."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Self

from pydantic import TypeAdapter, ValidationError

from groupchat import events as e
from groupchat.events.sources import Picture
from groupchat.models import estimate_tokens
from groupchat.sections import Section, written_out
from groupchat.sources.documents.converter import words
from groupchat.sources.documents.converter.members import MAX_FILE_BYTES
from groupchat.state.steps import Space
from groupchat.yaml_files import FileError, read_start

MAX_SECONDS = 30
"""The limit counts processor time, so that a file is not refused because the machine has other work."""
MAX_WAIT_SECONDS = 180
MAX_MEMORY = 2**30
MAX_FILE_PICTURES = 30

CONVERTER = (sys.executable, "-m", "converter")
FOLDER = Path(__file__).parent
_CHUNK = 2**18
_INHERITED = ("HOME", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")


class Unread(Exception):
    """A source cannot be read. The message gives people the reason and the remedy."""

    def __init__(self, why: str, *, name: str = "") -> None:
        super().__init__(why)
        self.name = name
        """The source's real name, if that was not known when it was shown."""


@dataclass(frozen=True)
class Document:
    """The text and pictures of a source, and what people should know of how it was read."""

    sections: tuple[Section, ...] = ()
    pictures: tuple[Picture, ...] = ()
    gaps: tuple[str, ...] = ()
    """What was left out, in words for people."""
    remark: str = ""
    """What else they should know of how it was read."""
    is_table: bool = False
    files: int = 1
    name: str = ""
    """Its real name, if that was not known when it was shown."""

    @classmethod
    def of(cls, text: str, *, gaps: tuple[str, ...] = (), remark: str = "") -> Self:
        """Makes a document of prose that has no pages or lines to cite, such as a message or a transcript."""
        return cls((Section(text),) if text.strip() else (), gaps=gaps, remark=remark)

    @property
    def text(self) -> str:
        """Its own words as a model gets them, before any picture has been described."""
        return written_out(section for section in self.sections if section.text)


_PRINTED: TypeAdapter[Document | str] = TypeAdapter(Document | str)
"""What the converter prints: a document, or the reason why there is none."""


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Unread(words.TOO_BIG.format(megabytes=MAX_FILE_BYTES // 2**20))


async def downloaded(chunks: AsyncIterable[bytes]) -> bytes:
    """Joins a download's chunks, and raises `Unread` as soon as they pass the limit for a file."""
    data = bytearray()
    async for chunk in chunks:
        data += chunk
        check_size(len(data))
    return bytes(data)


def check_count(files_inside: int, space: Space) -> None:
    if 1 + files_inside > space.files:
        raise Unread(words.TOO_MANY_FILES.format(files=space.files - 1))


async def read_file(path: str, space: Space) -> Document:
    try:
        data = await asyncio.to_thread(read_start, path, MAX_FILE_BYTES + 1)
    except FileError as error:
        raise Unread(error.problems[0].message) from None
    return await extract(path, data, space)


async def extract(name: str, data: bytes, space: Space) -> Document:
    """Converts a file's bytes, or raises `Unread`. Cancelling kills the process."""
    check_size(len(data))
    suffix = PurePath(name).suffix.lower()
    if not suffix[1:].isalnum():
        suffix = ""
    limits = (space.characters, min(space.pictures, MAX_FILE_PICTURES), space.files, MAX_MEMORY, MAX_SECONDS)
    try:
        found = _PRINTED.validate_json(await _convert(data, suffix, *map(str, limits)))
    except TimeoutError:
        raise Unread(words.TOO_BUSY.format(seconds=MAX_WAIT_SECONDS)) from None
    except (ValidationError, OSError):
        raise Unread(words.CRASHED) from None
    if isinstance(found, str):
        raise Unread(found)
    return found


async def _convert(data: bytes, *arguments: str) -> bytearray:
    """Runs the converter, with none of our keys in its environment, and returns what it prints."""
    process = await asyncio.create_subprocess_exec(
        *CONVERTER,
        *arguments,
        cwd=FOLDER,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
    )
    try:
        async with asyncio.timeout(MAX_WAIT_SECONDS):
            printed = await _exchange(process, data)
    finally:
        if process.returncode is None:
            process.kill()
            await process.communicate()
    if process.returncode == -signal.SIGXCPU:
        raise Unread(words.TOO_SLOW.format(seconds=MAX_SECONDS))
    return printed


async def _exchange(process: asyncio.subprocess.Process, data: bytes) -> bytearray:
    """Does what `communicate` does, without its three copies of the file. The converter reads all before it prints."""
    assert process.stdin and process.stdout
    with suppress(ConnectionError):
        for start in range(0, len(data), _CHUNK):
            process.stdin.write(data[start : start + _CHUNK])
            await process.stdin.drain()
    process.stdin.close()
    printed = bytearray()
    while chunk := await process.stdout.read(_CHUNK):
        printed += chunk
    await process.wait()
    return printed


def extracted(source: str, document: Document, space: Space | None = None) -> e.Extracted:
    """Builds the event that records a document, or why it cannot be used."""
    texts = (*(section.text for section in document.sections), *(picture.jpeg for picture in document.pictures))
    memory = sum(map(sys.getsizeof, texts))
    found = e.Extracted(source=source, tokens=estimate_tokens(document.text), memory=memory, **vars(document))
    if space and found.characters > space.characters:
        return e.Extracted(source=source, problem=words.TOO_MUCH_TEXT)
    if not found.sections:
        return e.Extracted(source=source, problem=words.EMPTY)
    return found
