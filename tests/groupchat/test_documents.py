"""Each kind of file gives its text, or the reason why not. The converter runs as it does for real, in a process."""

import asyncio
import base64
import io
import os
import sys
from pathlib import Path

import pptx
import pytest
from PIL import Image

from groupchat.sources.documents import Space, Unread, extract, extraction
from tests.support.documents import image, open_document, pdf, saved, workbook

SPACE = Space(characters=10**6, pictures=60, files=50)


async def read(name, data, space=SPACE):
    return await extract(name, data, space)


def opened(picture):
    return Image.open(io.BytesIO(base64.b64decode(picture.jpeg)))


def slides():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = "Plan", "Launch in May"
    return saved(deck)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("plan.pptx", slides),
        ("plan.odt", lambda: open_document("text", "<text:p>Launch in May</text:p>")),
        ("plan.rtf", lambda: rb"{\rtf1\ansi Launch in May\par}"),
        ("really a pdf.txt", lambda: pdf("Launch in May")),
    ],
)
async def test_other_kinds_are_told_by_their_content(name, make):
    assert "Launch in May" in (await read(name, make())).text


async def test_an_image_is_made_small_and_opaque_and_a_tall_one_is_sliced():
    [clear] = (await read("a.png", image((3600, 1800), colour=(0, 0, 0, 0)))).pictures
    assert (opened(clear).size, opened(clear).getpixel((900, 500))) == ((1800, 900), (255, 255, 255))
    tall = await read("page.jpg", image((800, 6000), "JPEG"), Space(0, pictures=3, files=1))
    assert [opened(picture).size for picture in tall.pictures] == [(800, 1800)] * 3
    assert "more pictures" in tall.gaps[0]


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("a.pdf", lambda: pdf("Secret", password="x"), "protected by a password"),
        ("a.pdf", lambda: pdf("Whole")[:300], "it is damaged"),
        ("a.pdf", lambda: pdf(""), "it is empty"),
        ("a.txt", lambda: b" \n", "it is empty"),
        ("a.pdf", lambda: b"<html>Sign in</html>", "not the .pdf file that its name says"),
        ("a.xlsx", lambda: saved(workbook(A=[[1]]))[:900], "it is damaged"),
        ("a.png", lambda: image()[:200], "it is damaged"),
        ("a.bin", lambda: bytes(range(256)) * 9, "not a kind of file"),
        ("a.txt", lambda: b"x" * (SPACE.characters + 1), "more text than"),
        ("a.txt", lambda: bytes(extraction.MAX_FILE_BYTES + 1), "over 20 MB"),
    ],
)
async def test_a_file_that_cannot_be_read_says_why(name, make, reason):
    with pytest.raises(Unread, match=reason):
        await read(name, make())


async def test_a_file_that_needs_too_much_memory_is_unread(monkeypatch):
    data = image((5000, 5000))
    monkeypatch.setattr(extraction, "MAX_MEMORY", 100 * 2**20)
    with pytest.raises(Unread, match="too much memory"):
        await read("a.png", data)


@pytest.fixture
def endless(monkeypatch, tmp_path):
    """A converter that never ends. It writes its process id and its environment to the file that this gives."""
    script, report = tmp_path / "endless.py", tmp_path / "report"
    script.write_text(
        f"import os, time\nprint(os.getpid(), os.environ, file=open({str(report)!r}, 'w'), flush=True)\ntime.sleep(60)"
    )
    monkeypatch.setattr(extraction, "CONVERTER", (sys.executable, script))
    return report


def converter_that_first(code):
    """The real one, which runs a line of code once its limits are set."""
    script = f"""
import time
from converter import __main__ as converter
convert = converter._convert
def delayed(*arguments):
    {code}
    return convert(*arguments)
converter._convert = delayed
converter.main()
"""
    return (sys.executable, "-c", script)


@pytest.mark.slow
async def test_a_file_that_takes_too_much_work_is_unread(monkeypatch):
    monkeypatch.setattr(extraction, "CONVERTER", converter_that_first("while True: pass"))
    monkeypatch.setattr(extraction, "MAX_SECONDS", 1)
    with pytest.raises(Unread, match="took over 1 s to open; attach the part"):
        await read("a.txt", b"a")


@pytest.mark.slow
async def test_time_without_a_processor_is_not_held_against_a_file(monkeypatch):
    monkeypatch.setattr(extraction, "CONVERTER", converter_that_first("time.sleep(6)"))
    monkeypatch.setattr(extraction, "MAX_SECONDS", 5)
    assert (await read("a.txt", b"Up 4%")).text == "Up 4%"


async def test_a_file_that_waits_too_long_is_not_blamed_for_it(endless, monkeypatch):
    monkeypatch.setattr(extraction, "MAX_WAIT_SECONDS", 0.2)
    with pytest.raises(Unread, match=r"too busy.*attach it again"):
        await read("a.txt", b"a")


async def test_cancelling_kills_the_process_which_had_no_key(endless: Path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    reading = asyncio.create_task(read("a.txt", b"a"))
    while not (endless.exists() and endless.read_text()):  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    reading.cancel()
    await asyncio.wait([reading])
    assert "sk-secret" not in endless.read_text()
    with pytest.raises(ProcessLookupError):
        os.kill(int(endless.read_text().split()[0]), 0)
