"""Converts plain text files in the test's own process, with the converter's own code.

The converter's process takes a quarter of a second to start, and most tests that attach a text file are about what
happens next. Every other kind of file still gets the process, as does every file in the converter's own tests.
"""

import json

import pytest

from groupchat.sources.documents import extraction

TEXT_SUFFIXES = (".txt", ".md", ".csv", ".py", ".log")

_convert_in_a_process = extraction._convert


async def _convert(data, suffix, characters, pictures, *limits):
    if suffix not in TEXT_SUFFIXES:
        return await _convert_in_a_process(data, suffix, characters, pictures, *limits)
    from groupchat.sources.documents.converter.__main__ import _outcome

    return json.dumps(_outcome(data, suffix, int(characters), int(pictures))).encode()


@pytest.fixture(autouse=True)
def text_is_converted_in_process(request):
    # With the `monkeypatch` fixture here, every test's own patches would outlast its other fixtures.
    with pytest.MonkeyPatch.context() as patch:
        if request.path.name != "test_documents.py":
            patch.setattr(extraction, "_convert", _convert)
        yield
