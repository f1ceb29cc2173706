"""Sets the converter's limits, picks a reader for the file, and prints what it finds."""

import json
import resource
import sys
from contextlib import suppress
from dataclasses import asdict

import anydoc
from PIL.Image import DecompressionBombError

from . import images, office, text, words
from .found import Found, Problem


def _convert(data: bytes, suffix: str, found: Found) -> None:
    """Reads a file by what it holds. Its name only decides what to say of one that cannot be read."""
    if not data.strip():
        raise Problem(words.EMPTY)
    kind = anydoc.format_from_bytes(data)
    if kind == "pdf":
        from . import pdf  # It takes as long to import as a small file takes to read.

        pdf.read(data, found)
    elif kind or data.startswith(office.COMPOUND_FILE):
        office.read(data, kind, found)
    elif image := images.try_open(data):
        images.read(image, found)
    elif suffix in images.SUFFIXES or (anydoc.format_from_extension(suffix) and suffix not in text.TABLES):
        raise Problem(words.MISNAMED.format(suffix=suffix))
    else:
        text.read(data, suffix, found)


def _outcome(data: bytes, suffix: str, most_characters: int, most_pictures: int) -> dict[str, object] | str:
    """Returns the fields of the file's `Document`, or the reason why it cannot be read."""
    try:
        _convert(data, suffix, found := Found(most_pictures))
    except Problem as problem:
        return str(problem)
    except (MemoryError, DecompressionBombError):
        return words.TOO_COMPLEX
    except Exception:
        return words.DAMAGED
    if sum(len(section.text) for section in found.sections) > most_characters:
        return words.TOO_MUCH_TEXT
    if not found.sections:
        return words.NO_ROOM_FOR_PICTURES if words.TOO_MANY_PICTURES in found.gaps else words.EMPTY
    found.gaps = list(dict.fromkeys(found.gaps))
    return asdict(found)


def main() -> None:
    suffix, (characters, pictures, memory, seconds) = sys.argv[1], map(int, sys.argv[2:])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, 2 * seconds))  # The first ends it with SIGXCPU.
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    outcome = _outcome(sys.stdin.buffer.read(), suffix, characters, pictures)
    sys.stdout.buffer.write(json.dumps(outcome, ensure_ascii=False).encode())


if __name__ == "__main__":
    main()
