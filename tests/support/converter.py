"""Converts text files and PNG pictures in the test's own process, with the converter's own code.

The converter's process takes a quarter of a second to start, and most tests that attach a file are about what
happens next. The tests of each reader, in `tests/groupchat/documents`, convert every kind in this way. Elsewhere,
any other kind of file still gets the process, as does every file in `test_documents.py`, which tests that process.
"""

import json

import pytest

from groupchat.sources.documents import Space, extraction

SIMPLE_SUFFIXES = ("", ".txt", ".md", ".csv", ".py", ".log", ".png")

_convert_in_a_process = extraction._convert


async def read(name, data, *, characters=10**6, pictures=60, files=50):
    return await extraction.extract(name, data, Space(characters, pictures, files))


async def _convert_if_simple(data, suffix, *limits):
    convert = _convert if suffix in SIMPLE_SUFFIXES else _convert_in_a_process
    return await convert(data, suffix, *limits)


async def _convert(data, suffix, *limits):
    from groupchat.sources.documents.converter.__main__ import _outcome

    return json.dumps(_outcome(data, suffix, *map(int, limits[:3]))).encode()


@pytest.fixture(autouse=True)
def simple_files_are_converted_in_process(request):
    # With the `monkeypatch` fixture here, every test's own patches would outlast its other fixtures.
    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name == "documents":
            patch.setattr(extraction, "_convert", _convert)
        elif request.path.name != "test_documents.py":
            patch.setattr(extraction, "_convert", _convert_if_simple)
        yield
