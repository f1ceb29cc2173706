"""What the PDF reader says of a file, and its names for the parts of a page."""

FOOTNOTE = "Footnote {mark}"
TURNED_TEXT = "Slanted or sideways text"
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
