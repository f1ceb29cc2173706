"""Turns a file into text and pictures, in a process of its own."""

from groupchat.events.sources import Picture
from groupchat.sources.documents.extraction import (
    MAX_FILE_BYTES,
    Document,
    Unread,
    check_size,
    extract,
    extracted,
    read_file,
)
from groupchat.state.steps import Space

__all__ = [
    "MAX_FILE_BYTES",
    "Document",
    "Picture",
    "Space",
    "Unread",
    "check_size",
    "extract",
    "extracted",
    "read_file",
]
