"""Turning a file into text and pictures, in a process of its own."""

from groupchat.sources.documents.extraction import (
    MAX_FILE_BYTES,
    Document,
    Picture,
    Space,
    Unread,
    check_size,
    extract,
    read_file,
)

__all__ = ["MAX_FILE_BYTES", "Document", "Picture", "Space", "Unread", "check_size", "extract", "read_file"]
