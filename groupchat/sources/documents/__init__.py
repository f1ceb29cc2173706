"""Turns a file or a web page into text and pictures, in a process of its own."""

from groupchat.events.sources import Picture
from groupchat.sources.documents.addresses import LinkRule
from groupchat.sources.documents.converter.members import MAX_FILE_BYTES
from groupchat.sources.documents.converter.words import not_read, plain_name
from groupchat.sources.documents.extraction import (
    Document,
    Unread,
    check_count,
    check_size,
    downloaded,
    extract,
    extracted,
    read_file,
)
from groupchat.sources.documents.web import read_link
from groupchat.state.steps import Space
