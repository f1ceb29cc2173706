"""Measures the converter on PDFs, and prints the results as Markdown.

It makes documents of prose and of tables at several lengths. Paths of other PDFs may be given as arguments.
"""

import argparse
import io
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import pypdfium2
from pydantic import TypeAdapter
from reportlab.pdfgen.canvas import Canvas

from benchmarks.peers.scenario import document
from groupchat.sources.documents import Document, extraction

PAGES = (1, 50, 500)
LINES = 45
REPEATS = 3
COLUMNS = (30, 100, 260, 350, 420, 490, 565)

_MEASURED = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
    "print([used.ru_utime + used.ru_stime, used.ru_maxrss], file=sys.stderr)"
)


def _prose(lines: list[str], canvas: Canvas, page: int) -> None:
    for row in range(LINES):
        canvas.drawString(30, 800 - 16 * row, lines[(page * LINES + row) % len(lines)])


def _table(canvas: Canvas, page: int, *, ruled: bool) -> None:
    if ruled:
        canvas.grid([left - 3 for left in COLUMNS], [811 - 16 * row for row in range(LINES + 1)])
    for row in range(LINES):
        number = page * LINES + row
        cells = (f"A-{number}", f"Office chair, model {number % 97}", "Leeds depot", f"{number % 40}", "", "12.50")
        for left, cell in zip(COLUMNS, cells, strict=False):
            canvas.drawString(left, 800 - 16 * row, cell)


def _pdf(draw: Callable[[Canvas, int], None], pages: int) -> bytes:
    canvas = Canvas(file := io.BytesIO())
    for page in range(pages):
        canvas.setFontSize(8)
        draw(canvas, page)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def _generated() -> Iterator[tuple[str, bytes]]:
    kinds: dict[str, Callable[[Canvas, int], None]] = {
        "Prose": partial(_prose, document().splitlines()),
        "Ruled table": partial(_table, ruled=True),
        "Borderless table": partial(_table, ruled=False),
    }
    for name, draw in kinds.items():
        for pages in PAGES:
            yield name, _pdf(draw, pages)


def _convert(data: bytes) -> tuple[Document, float, float]:
    """Returns the document, with the processor's seconds and the peak MB that it took."""
    limits = (10**8, extraction.MAX_FILE_PICTURES, 1, extraction.MAX_MEMORY, extraction.MAX_SECONDS)
    # Through a small parent, because a child's peak starts at the size of the process that made it.
    command = [sys.executable, "-c", _MEASURED, *extraction.CONVERTER, ".pdf", *map(str, limits)]
    done = subprocess.run(command, input=data, cwd=extraction.FOLDER, capture_output=True, check=True)
    seconds, peak = json.loads(done.stderr)
    return TypeAdapter(Document).validate_json(done.stdout), seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def _report(name: str, data: bytes, *, generated: bool) -> None:
    pages = len(pypdfium2.PdfDocument(data))
    (found, *_), seconds, megabytes = zip(*(_convert(data) for _ in range(REPEATS)), strict=True)
    if generated and (found.text.count("[Page ") != pages or found.text.count(".") < pages * LINES):
        sys.exit(f"{name}: the text of {pages} pages is not whole.")
    figures = f"{len(found.text):,} | {median(seconds):.2f} | {median(megabytes):.0f} | {len(found.pictures)}"
    print(f"| {name} | {pages} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.extraction", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    files = parser.parse_args().files
    print("| Document | Pages | Characters | CPU seconds | Peak MB | Pages sent as pictures |")
    print("|---|---|---|---|---|---|")
    for name, data in _generated():
        _report(name, data, generated=True)
    for path in files:
        _report(path.name, path.read_bytes(), generated=False)


if __name__ == "__main__":
    main()
