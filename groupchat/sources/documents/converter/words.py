"""Why a file, or a part of one, was not read, and what to do about it."""

from collections.abc import Sequence

# Why a whole file was not read.
EMPTY = "it is empty; attach a copy that has the content"
ENCRYPTED = "it is protected by a password; attach a copy without one"
DAMAGED = "it is damaged; save it again, or paste its text"
MISNAMED = "it is damaged, or not the {suffix} file that its name says; save it again, or paste its text"
UNKNOWN_KIND = "it is not a kind of file that I can read; attach it as text, a PDF, an Office file, a PNG or a JPEG"
TOO_MUCH_TEXT = "it has more text than this discussion has room for; attach less, or start a new one"
NO_ROOM_FOR_PICTURES = "this discussion has all the pictures that it can take; start a new one"
TOO_COMPLEX = "it takes too much memory to open; attach the part that matters"
CRASHED = "it is damaged, or takes too much memory to open; save it again, or attach the part that matters"
TOO_BIG = "it is over {megabytes} MB; attach a smaller file, or the part that matters"
TOO_SLOW = "it took over {seconds} s to open; attach the part that matters"
TOO_BUSY = "the machine was too busy to open it in {seconds} s; attach it again"
ONLY_MARKUP = "it has only markup and scripts; print the page to a PDF, or attach it as .txt to have its code read"
TOO_TANGLED = "its parts are nested too deeply to open; print it to a PDF, or paste its text"
ENCRYPTED_MAIL = "it is an encrypted mail; open it, and paste its text or attach its files"
SIGNED_MAIL = "it is a signed mail in a form that I cannot open; paste its text, or attach its files"
UNKNOWN_COMPRESSION = "it is compressed in a way that I cannot open; attach it by itself"
TOO_MANY_FILES = "it holds more files than the {files} that this discussion has room for; attach those that matter"
TOO_BIG_UNPACKED = "it is over {megabytes} MB when unpacked; attach the files that matter"
TOO_DEEP = "it has mails or zips inside one another, more than {levels} deep; attach the files that matter"

# Gaps: what was left out of one that was read.
TOO_MANY_PICTURES = "it has more pictures or scanned pages than the limit; attach the rest apart"
BAD_PICTURE = "some of its pictures are in a format that I cannot open; attach them as PNG"
FIRST_FRAME_ONLY = "only the first frame was looked at"
BAD_CHARACTERS = "some of its characters could not be decoded; save it as UTF-8"
HIDDEN_TEXT = "hidden text or pictures were left out; white or tiny text counts as hidden; show them if they matter"
LINKED_PICTURES = (
    "pictures, charts or frames that it links to or draws were not seen; attach a screenshot if they matter"
)
MAIL_CUT_SHORT = "the mail breaks off before its last part ends; save it again"

# Remarks on how it was read. A code page is named because it is always a guess.
READ_AS = "taken to be {code_page} text"
AS_A_PAGE = "as a page, without its markup or scripts; attach it as .txt to have its code read"

HEADER = "Header or footer"
"""The label of such an aside."""

# Notes on the files inside a mail or a zip.
_MOST_NAMES = 12
_LONGEST_NAME = 100
_BRACKETS = str.maketrans("[]", "()", '<>"`')
_MOST_RANGES = 8


def plain_name(name: str) -> str:
    """Drops from a name whatever could end its quotes, its line or its `[File …]` mark."""
    name = " ".join("".join(c if c.isprintable() else " " for c in name.translate(_BRACKETS)).split()) or "?"
    return name if len(name) <= _LONGEST_NAME else f"{name[:30]}…{name[31 - _LONGEST_NAME :]}"


def unused(name: str, taken: dict[str, int]) -> str:
    """Numbers a name if it is taken, as in "plan.txt (2)", and then takes it. `taken` has each name's last number."""
    numbered = name
    while numbered in taken:
        taken[name] += 1
        numbered = f"{name} ({taken[name]})"
    taken[numbered] = 1
    return numbered


def as_names(names: Sequence[str]) -> str:
    """Lists names as code, so that no name can be a link, or pass for our own words."""
    listed = ", ".join(f"`{name}`" for name in names[:_MOST_NAMES])
    return f"{listed} and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else listed


def holding(names: Sequence[str]) -> str:
    return f"with {as_names(names)}"


def about(names: Sequence[str], note: str) -> str:
    return f"{as_names(names)}: {note}"


def not_read(names: Sequence[str], why: str) -> str:
    return f"{as_names(names)} {'was' if len(names) == 1 else 'were'} not read: {why}"


def page_ranges(numbers: Sequence[int]) -> str:
    """Names pages, as in "pages 2, 5–7"."""
    known = set(numbers)
    firsts = [number for number in numbers if number - 1 not in known]
    lasts = [number for number in numbers if number + 1 not in known]
    ranges = [str(first) if first == last else f"{first}–{last}" for first, last in zip(firsts, lasts, strict=True)]
    more = " and later ones" if len(ranges) > _MOST_RANGES else ""
    return f"{'page' if len(numbers) == 1 else 'pages'} {', '.join(ranges[:_MOST_RANGES])}{more}"
