"""What the PDF reader says of a file, and its names for the parts of a page."""

from collections.abc import Sequence

HEADER_OR_FOOTER = "Header or footer"
FOOTNOTE = "Footnote {mark}"
SLANTED_TEXT = "Slanted text"
FORM_FIELD = "Form field {name}"
EMPTY_FIELD = "(empty)"
COMMENT = "Comment"

SCANNED_PAGE = "scanned page {number}"
DRAWN_ON_PAGE = "the pictures and marks on page {number}"

HIDDEN_TEXT = "hidden text on {pages} was left out; make it visible if it matters"
PAGES_NOT_SEEN = (
    "it has more pictures or scanned pages than the limit, so those on {pages} were not seen; attach them apart"
)
FROM_TEXT_LAYER = "with scanned pages taken from their text layer, which may have errors"
_MOST_RANGES = 8


def pages(numbers: Sequence[int]) -> str:
    """Names pages, as in "pages 2, 5–7"."""
    known = set(numbers)
    firsts = [number for number in numbers if number - 1 not in known]
    lasts = [number for number in numbers if number + 1 not in known]
    ranges = [str(first) if first == last else f"{first}–{last}" for first, last in zip(firsts, lasts, strict=True)]
    more = " and later ones" if len(ranges) > _MOST_RANGES else ""
    return f"{'page' if len(numbers) == 1 else 'pages'} {', '.join(ranges[:_MOST_RANGES])}{more}"
