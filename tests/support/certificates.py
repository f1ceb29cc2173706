"""Reads the trusted certificates once in each process, and not once for each model client.

Reading them takes longer than most tests do, and nearly every test makes a client.
"""

import functools
import os

import httpx2

_create_ssl_context = httpx2.create_ssl_context


@functools.cache
def _context_for(*trusted):
    return _create_ssl_context()


def _shared_context(*arguments, **options):
    if arguments or options:
        return _create_ssl_context(*arguments, **options)
    # A test that names other certificates gets a context of its own.
    return _context_for(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


def read_once():
    httpx2.create_ssl_context = _shared_context
