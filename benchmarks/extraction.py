"""Times the converter on PDFs of several lengths, and prints the results as Markdown."""

import io
import subprocess
import sys
import time
from statistics import median

from pydantic import TypeAdapter
from reportlab.pdfgen.canvas import Canvas

from benchmarks.peers.scenario import document
from groupchat.sources.documents import Document, extraction

PAGES = (1, 50, 500)
LINES = 45
REPEATS = 3


def _pdf(pages: int) -> bytes:
    canvas, lines = Canvas(file := io.BytesIO()), document().splitlines()
    for page in range(pages):
        canvas.setFontSize(8)
        for row in range(LINES):
            canvas.drawString(30, 800 - 16 * row, lines[(page * LINES + row) % len(lines)])
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def _convert(data: bytes, pages: int) -> tuple[float, float, int]:
    """Seconds, peak MB and characters."""
    limits = (10**8, 0, extraction.MAX_MEMORY, extraction.MAX_SECONDS)
    # Through a small parent, because a child's peak starts at the size of the process that made it.
    command = [sys.executable, "-c", _MEASURED, *extraction.CONVERTER, ".pdf", *map(str, limits)]
    began = time.monotonic()
    done = subprocess.run(command, input=data, cwd=extraction.FOLDER, capture_output=True, check=True)
    seconds, text = time.monotonic() - began, TypeAdapter(Document).validate_json(done.stdout).text
    if text.count("[Page ") != pages or text.count(".") < pages * LINES:
        sys.exit(f"The text of {pages} pages is not whole.")
    return seconds, int(done.stderr) / (1e6 if sys.platform == "darwin" else 1e3), len(text)


_MEASURED = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
)


def main() -> None:
    print("| Pages | Characters | Seconds | Peak MB |\n|---|---|---|---|")
    for pages in PAGES:
        data = _pdf(pages)
        seconds, megabytes, size = map(median, zip(*(_convert(data, pages) for _ in range(REPEATS)), strict=True))
        print(f"| {pages} | {size:,} | {seconds:.2f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
