"""What was left out of an Office file, and what to do about it."""

# Gaps.
HIDDEN_SLIDES = "hidden slides were left out; unhide them if they matter"
HIDDEN_SHAPES = "shapes that are hidden or off the slide were left out; show them if they matter"
HIDDEN_CELLS = "hidden rows, columns or sheets were left out; unhide them if they matter"
UNSAVED_FORMULAS = "some formulas have no saved result; open it in a spreadsheet and save it again"
STRUCK_BY_RULE = "cells that conditional formatting strikes out are not marked; attach a PDF if that matters"
CHART = "a chart whose numbers I cannot read was left out; attach a screenshot if it matters"
DRAWING = "the arrows or pen strokes of a drawing were left out; attach a screenshot if they matter"
OBJECT = "an embedded file, formula, form control or other special part was left out; attach a PDF if it matters"
OLD_FORMAT = (
    "in this format, hidden or deleted text may read as ordinary text, raised digits may join a number, "
    "and comments, headers and charts may be missing; save it as {suffix}"
)
RTF_ASIDES = "its headers, comments, text boxes or embedded files may be missing or misread; save it as .docx"
OLD_DRAWINGS = "its charts, pictures or text boxes were left out; save it as .xlsx"

UNREAD = {
    **dict.fromkeys(("object", "oleObj", "oleObject", "object-ole", "altChunk", "subDoc", "plugin", "applet"), OBJECT),
    **dict.fromkeys(("videoFile", "audioFile", "floating-frame", "control", "ddList", "fieldmark", "ruby"), OBJECT),
    **dict.fromkeys(("headEnd", "tailEnd", "stCxn", "contentPart"), DRAWING),
    **dict.fromkeys(("bubbleSize", "multiLvlStrRef"), CHART),
}
"""The gap that each element which is not read leaves, by the element's name in Office's or OpenDocument's XML."""

# Remarks.
ROUNDED = "with numbers as its sheets show them, so some may be rounded"
