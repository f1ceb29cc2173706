"""The functions of PDFium that are called for every word or shape.

pypdfium2 checks the type of each argument, which takes twice as long as the call itself. These do not, so a caller
passes only an `int`, a `Handle`, or a ctypes array or reference.
"""

import ctypes
from typing import Any

from pypdfium2 import raw


class Handle(ctypes.c_void_p):
    """A pointer to something of PDFium's. Its `value` is the address."""


def handle(pointer: Any) -> Handle:
    return ctypes.cast(pointer, Handle)


def _unchecked(function: Any, result: Any = ctypes.c_int) -> Any:
    unchecked: Any = ctypes.cast(function, ctypes.PYFUNCTYPE(result))
    unchecked.argtypes = None
    return unchecked


character_box = _unchecked(raw.FPDFText_GetLooseCharBox)
character_generated = _unchecked(raw.FPDFText_IsGenerated)
character_matrix = _unchecked(raw.FPDFText_GetMatrix)
character_object = _unchecked(raw.FPDFText_GetTextObject, ctypes.c_void_p)
character_origin = _unchecked(raw.FPDFText_GetCharOrigin)
character_unmapped = _unchecked(raw.FPDFText_HasUnicodeMapError)
clip_of = _unchecked(raw.FPDFPageObj_GetClipPath, Handle)
clip_paths = _unchecked(raw.FPDFClipPath_CountPaths)
clip_segment = _unchecked(raw.FPDFClipPath_GetPathSegment, Handle)
clip_segments = _unchecked(raw.FPDFClipPath_CountPathSegments)
draw_mode = _unchecked(raw.FPDFPath_GetDrawMode)
fill_colour = _unchecked(raw.FPDFPageObj_GetFillColor)
font_size = _unchecked(raw.FPDFText_GetFontSize, ctypes.c_double)
form_object = _unchecked(raw.FPDFFormObj_GetObject, Handle)
form_objects = _unchecked(raw.FPDFFormObj_CountObjects)
has_transparency = _unchecked(raw.FPDFPageObj_HasTransparency)
image_data = _unchecked(raw.FPDFImageObj_GetImageDataRaw)
mark = _unchecked(raw.FPDFPageObj_GetMark, Handle)
mark_name = _unchecked(raw.FPDFPageObjMark_GetName)
marks = _unchecked(raw.FPDFPageObj_CountMarks)
object_bounds = _unchecked(raw.FPDFPageObj_GetBounds)
object_matrix = _unchecked(raw.FPDFPageObj_GetMatrix)
object_type = _unchecked(raw.FPDFPageObj_GetType)
page_object = _unchecked(raw.FPDFPage_GetObject, Handle)
page_objects = _unchecked(raw.FPDFPage_CountObjects)
path_segment = _unchecked(raw.FPDFPath_GetPathSegment, Handle)
path_segments = _unchecked(raw.FPDFPath_CountSegments)
render_mode = _unchecked(raw.FPDFTextObj_GetTextRenderMode)
segment_point = _unchecked(raw.FPDFPathSegment_GetPoint)
segment_type = _unchecked(raw.FPDFPathSegment_GetType)
set_active = _unchecked(raw.FPDFPageObj_SetIsActive)
set_fill_colour = _unchecked(raw.FPDFPageObj_SetFillColor)
stroke_colour = _unchecked(raw.FPDFPageObj_GetStrokeColor)
