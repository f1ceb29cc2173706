"""Why a file, or a part of one, was not read, and what to do about it."""

PROBLEMS = {
    "empty": "it is empty; attach a copy that has the content",
    "encrypted": "it is protected by a password; attach a copy without one",
    "damaged": "it is damaged; save it again, or paste its text",
    "misnamed": "it is damaged, or not the {suffix} file that its name says; save it again, or paste its text",
    "unknown": "it is not a kind of file that I can read; attach it as text, a PDF, an Office file, a PNG or a JPEG",
    "too_much_text": "it has more text than this discussion has room for; attach less, or start a new one",
    "too_many_pictures": "this discussion has all the pictures that it can take; start a new one",
    "too_complex": "it takes too much memory to open; attach the part that matters",
    "crashed": "it is damaged, or takes too much memory to open; save it again, or attach the part that matters",
}
GAPS = {
    "too_many_pictures": "it has more pictures or scanned pages than the limit; attach the rest apart",
    "bad_picture": "some of its pictures are in a format that I cannot open; attach them as PNG",
    "frames": "only the first frame was looked at",
    "bad_characters": "some of its characters could not be decoded; save it as UTF-8",
    "hidden": "hidden rows, columns or sheets were left out; unhide them if they matter",
    "formulas": "some formulas have no saved result; open it in a spreadsheet and save it again",
    "charts": "its charts and pictures were left out; attach a screenshot if they matter",
}
ROUNDED = "with numbers as its sheets show them, so some may be rounded"


def too_big(limit: int) -> str:
    return f"it is over {limit // 2**20} MB; attach a smaller file, or the part that matters"


def too_slow(seconds: int) -> str:
    return f"it took over {seconds} s to open; attach the part that matters"


def too_busy(seconds: int) -> str:
    return f"the machine was too busy to open it in {seconds} s; attach it again"


def read_as(code_page: str) -> str:
    """Tells people which code page was assumed, since that is always a guess."""
    return f"taken to be {code_page} text" if code_page else ""
