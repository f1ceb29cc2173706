"""Turns a file into text and pictures, in a process of its own."""

from groupchat.events.sources import Picture
from groupchat.sources.documents.converter.words import not_read, plain_name
from groupchat.sources.documents.extraction import (
    Document,
    Unread,
    check_count,
    check_size,
    extract,
    extracted,
    read_file,
)
from groupchat.state.steps import Space
