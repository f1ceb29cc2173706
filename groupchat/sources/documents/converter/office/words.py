"""What was left out of an Office file, and what to do about it."""

# Gaps.
HIDDEN_TEXT = (
    "text that is hidden, too small to read or the colour of its background was left out; show it if it matters"
)
HIDDEN_SLIDES = "hidden slides were left out; unhide them if they matter"
HIDDEN_SHAPES = "shapes that are hidden or off the slide were left out; show them if they matter"
HIDDEN_CELLS = "hidden rows, columns or sheets were left out; unhide them if they matter"
UNSAVED_FORMULAS = "some formulas have no saved result; open it in a spreadsheet and save it again"
STRUCK_BY_RULE = "cells that conditional formatting strikes out are not marked; attach a PDF if that matters"
CHART = "a chart whose numbers I cannot read was left out; attach a screenshot if it matters"
DRAWING = "the arrows or pen strokes of a drawing were left out; attach a screenshot if they matter"
OBJECT = "an embedded file, clip or control was left out; attach it apart if it matters"
LINKED_PICTURE = "a picture that is linked, and not in the file, was left out; attach it if it matters"
OLD_FORMAT = (
    "in this format, hidden or deleted text may read as ordinary text, raised digits may join a number, "
    "and comments, headers and charts may be missing; save it as {suffix}"
)
OLD_DRAWINGS = "its charts, pictures or text boxes were left out; save it as .xlsx"

# Remarks.
ROUNDED = "with numbers as its sheets show them, so some may be rounded"
