"""Offers PDFium's functions, under their own names, for the calls that are made for every word or shape.

pypdfium2 checks the type of each argument, which takes twice as long as the call itself. These do not, so a caller
passes only an `int`, a `Handle`, or a ctypes array or reference.
"""

import ctypes
from typing import Any

from pypdfium2 import raw


class Handle(ctypes.c_void_p):
    """A pointer to something of PDFium's. Its `value` is the address."""


def __getattr__(name: str) -> Any:
    function = getattr(raw, name)
    result = Handle if hasattr(function.restype, "contents") else function.restype
    call: Any = ctypes.cast(function, ctypes.PYFUNCTYPE(result))
    call.argtypes, globals()[name] = None, call
    return call


character_object = __getattr__("FPDFText_GetTextObject")
character_object.restype = ctypes.c_void_p  # It gives a plain address, which is quick to compare.
