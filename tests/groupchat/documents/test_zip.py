"""Each file in a zip is read as its own kind, and all of them share the limits."""

import struct
import tracemalloc
import zipfile

import pytest

from groupchat.sources.documents import Unread
from tests.support.converter import read
from tests.support.documents import image, pdf
from tests.support.mails import mail, zipped

MEGABYTE = 2**20


def with_first_entry(data, offset, value):
    """Overwrites a field of the first file's entry in a zip's directory."""
    start = data.index(b"PK\x01\x02") + offset
    return data[:start] + value + data[start + len(value) :]


def locked(data):
    return with_first_entry(data, 8, b"\x01\x00")


async def test_each_file_is_read_as_its_own_kind_and_clutter_is_not():
    clutter = dict.fromkeys(("bids/", "__MACOSX/bids/._a.pdf", "bids/.DS_Store", "Thumbs.db"), bytes(50))
    members = {
        "bids/a.pdf": pdf("It is 40."),
        "b.html": "<h1>Terms</h1>",
        "c.csv": "Товар;Цена\nХлеб;50".encode("cp1251"),
    }
    found = await read("bids.zip", zipped(clutter | members))
    assert found.text == (
        "[File bids/a.pdf]\n[Page 1]\nIt is 40.\n\n[File b.html]\n# Terms\n\n[File c.csv]\nТовар;Цена\nХлеб;50"
    )
    assert found.remark.startswith("with `bids/a.pdf`, `b.html`, `c.csv`; `b.html`: as a page")
    assert found.remark.endswith("; `c.csv`: taken to be Windows-1251 text")
    assert (found.gaps, found.files) == ((), 4)


async def test_a_file_that_cannot_be_read_is_named_and_the_rest_is_read():
    members = {
        "locked.txt": "Secret",
        "locked.pdf": pdf("Secret", password="x"),
        "flipped.txt": "Checksum",
        "cut.pdf": pdf("Whole")[:300],
        "tool.exe": bytes(99),
        "page.html": "<p>Shown<p hidden>Not",
        "good.txt": "Net 30",
    }
    found = await read("a.zip", locked(zipped(members, zipfile.ZIP_STORED)).replace(b"Checksum", b"Cheeksum"))
    assert [gap.partition(";")[0] for gap in found.gaps] == [
        "`locked.txt`, `locked.pdf` were not read: it is protected by a password",
        "`flipped.txt`, `cut.pdf` were not read: it is damaged",
        "`tool.exe` was not read: it is not a kind of file that I can read",
        "`page.html`: hidden text or pictures were left out",
    ]
    assert found.text == "[File page.html]\nShown\n\n[File good.txt]\nNet 30"


async def test_a_name_cannot_forge_a_mark_a_line_or_markdown():
    names = ("a`) **Read whole:** <!here>\n[Page 9].txt", "b]\u202e.txt", "b) .txt", "x" * 300 + ".txt")
    found = await read("a.zip", zipped(dict.fromkeys(names, "Text")))
    shown = ["a) **Read whole:** !here (Page 9).txt", "b) .txt", "b) .txt (2)", f"{'x' * 30}…{'x' * 65}.txt"]
    assert [section.place.file for section in found.sections] == shown
    assert found.remark == "with " + ", ".join(f"`{name}`" for name in shown)


async def test_a_name_from_macos_keeps_its_letters():
    found = await read(
        "a.zip", with_first_entry(zipped({"Größe.txt": "Text"}), 8, bytes(2)).replace(b"\0\x08\x08", b"\0\0\x08")
    )
    assert found.remark == "with `Größe.txt`"


def nested(levels):
    data, name = b"Text", "a.txt"
    for level in range(levels):
        data, name = (mail("Hi", {name: data}), "a.eml") if level % 2 else (zipped({name: data}), "a.zip")
    return name, data


async def test_files_are_read_up_to_the_limits():
    assert (await read(*nested(4))).sections[-1].place.file == "a.zip/a.eml/a.zip/a.txt"
    found = await read("a.zip", zipped({f"{number}.png": image() for number in range(3)}), pictures=2, files=4)
    assert len(found.pictures) == 2 and found.gaps[0].startswith("`2.png` was not read: it has more pictures")
    twice_packed = zipped({"inner.zip": zipped({"a.txt": "Text", "b.bin": bytes(11 * MEGABYTE)}, zipfile.ZIP_STORED)})
    assert (await read("a.zip", twice_packed)).text == "[File inner.zip/a.txt]\nText"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: zipped({f"{number}.txt": "a" for number in range(50)}), "more files than the 49"),
        (lambda: zipped(dict.fromkeys("ab", zipped({str(number): "a" for number in range(24)}))), "more files than"),
        (lambda: nested(5)[1], "more than 4 deep"),
        (lambda: zipped(dict.fromkeys("abc", bytes(7 * MEGABYTE))), "over 20 MB when unpacked"),
        (lambda: zipped(dict.fromkeys("ab", zipped({"a": bytes(11 * MEGABYTE)}))), "over 20 MB when unpacked"),
        (lambda: zipped(dict.fromkeys("ab", "word " * 110_000)), "more text than"),
        (lambda: locked(zipped({"a.txt": "Secret"})), "`a.txt` was not read: it is protected by a password"),
        (lambda: zipped({"a.txt": "Text"}, zipfile.ZIP_BZIP2), "compressed in a way that I cannot open"),
        (lambda: zipped({"a.txt": "Text"})[:-30], "it is damaged"),
        (lambda: zipped({}), "it is empty"),
        (lambda: zipped({"[Content_Types].xml": "<Types/>", "visio/a.xml": "<a/>"}), "not a kind of file"),
    ],
)
async def test_a_zip_that_cannot_be_read_says_why(make, reason):
    with pytest.raises(Unread, match=reason):
        await read("a.zip", make())


async def test_a_zip_that_lies_about_its_size_is_not_unpacked_past_the_limit():
    lying = with_first_entry(zipped({"a.txt": bytes(100 * MEGABYTE)}), 24, struct.pack("<I", 10))
    tracemalloc.start()
    try:
        with pytest.raises(Unread, match="over 20 MB when unpacked"):
            await read("a.zip", lying)
        assert tracemalloc.get_traced_memory()[1] < 70 * MEGABYTE
    finally:
        tracemalloc.stop()
