"""Converts text files and PNG pictures in the test's own process, with the converter's own code.

The converter's process takes a quarter of a second to start, and most tests that attach a file are about what
happens next. Every other kind of file still gets the process, as does every file in the converter's own tests.
"""

import json

import pytest

from groupchat.sources.documents import extraction

SIMPLE_SUFFIXES = ("", ".txt", ".md", ".csv", ".py", ".log", ".png")

_convert_in_a_process = extraction._convert


async def _convert(data, suffix, characters, pictures, *limits):
    if suffix not in SIMPLE_SUFFIXES:
        return await _convert_in_a_process(data, suffix, characters, pictures, *limits)
    from groupchat.sources.documents.converter.__main__ import _outcome

    return json.dumps(_outcome(data, suffix, int(characters), int(pictures))).encode()


@pytest.fixture(autouse=True)
def simple_files_are_converted_in_process(request):
    # With the `monkeypatch` fixture here, every test's own patches would outlast its other fixtures.
    with pytest.MonkeyPatch.context() as patch:
        if request.path.name != "test_documents.py":
            patch.setattr(extraction, "_convert", _convert)
        yield
