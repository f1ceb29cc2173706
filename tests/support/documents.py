"""Files of each kind, made with libraries other than those that read them."""

import io
import random
import zipfile

from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas


def prose(label, size):
    """About `size` bytes, in which every line is different."""
    return "".join(f"{label} clause {number:05}: the supplier delivers on time.\n" for number in range(size // 47))[
        :size
    ]


_WORDS = [
    "supplier",
    "customer",
    "invoice",
    "warehouse",
    "schedule",
    "delivery",
    "notice",
    "period",
    "report",
    "service",
    "agreement",
    "payment",
    "office",
    "records",
    "quality",
    "meeting",
    "training",
    "network",
    "account",
    "order",
    "staff",
    "budget",
    "review",
    "policy",
    "vehicle",
    "equipment",
]


def varied(label, size):
    """About `size` bytes of paragraphs that no two figures alone tell apart."""
    dice, paragraphs = random.Random(label), []
    for number in range(size // 200):
        paragraphs.append(f"{label} {number}: The {' '.join(dice.choices(_WORDS, k=23))}.")
    return "\n\n".join(paragraphs)


def service_log(lines, *, errors_from=None, rare=()):
    """Requests to three nodes, one of which starts to fail. `rare` has other lines, by their numbers."""
    dice, written, rare = random.Random(0), [], dict(rare)
    for number in range(lines):
        node = dice.choice((11, 12, 17))
        time = f"2026-12-29T{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}Z"
        request = f"node=n-{node} trace={dice.getrandbits(64):016x} POST /pay"
        line = f"INFO {request} status=200 ms={dice.randint(80, 400)}"
        if errors_from is not None and number >= errors_from and node == 17:
            line = f'ERROR {request} status=502 ms={dice.randint(5000, 5999)} err="lookup timed out"'
        written.append(f"{time} {rare.get(number, line)}")
    return "\n".join(written)


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def image(size=(600, 400), kind="PNG", colour="white"):
    picture = Image.new("RGBA" if kind == "PNG" else "RGB", size, colour)
    ImageDraw.Draw(picture).text((20, 20), "Error 502", fill="black")
    picture.save(file := io.BytesIO(), kind)
    return file.getvalue()


def pdf(*pages, password=None):
    """A page is its text, the bytes of a scan, or a function that draws it."""
    canvas = Canvas(file := io.BytesIO(), encrypt=password)
    for page in pages:
        if isinstance(page, bytes):
            canvas.drawImage(ImageReader(io.BytesIO(page)), 0, 0, 595, 842)
        elif isinstance(page, str):
            for number, line in enumerate(page.splitlines()):
                canvas.drawString(50, 800 - 14 * number, line)
        else:
            page(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def open_document(kind, body):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "table")
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        package.writestr("mimetype", f"application/vnd.oasis.opendocument.{kind}")
        content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
        package.writestr("content.xml", f"<office:document-content {spaces}>{content}</office:document-content>")
    return file.getvalue()


def text_file(name, text):
    return (name, text.encode(), "text/plain")
