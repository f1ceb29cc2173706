"""The result of a tool call: an outcome, and text that is safe to log, to show and to put in a prompt."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import parse_qsl, unquote

MAX_RESULT = 40_000
MAX_ERROR = 1_000

_CUT = "\n[… cut: too long …]\n"
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_JOINERS = "\u200c\u200d"
_SECRET_NAME = re.compile(
    r"(?<!MON)KEY(?!BOARD)|(?<!MAX_)TOKEN(?!IZER)|SECRET|PASSW|CREDENTIAL|AUTH(?!OR(?!I))"
    r"|(?<![A-Z])PASS(?:PHRASE)?(?![A-Z])",
    re.IGNORECASE,
)
_ABOUT_A_SECRET = re.compile(
    r"[_-](?:PREFIX|SUFFIX|NAMES?|PATH|FILE|DIR|FOLDER|SOCK|ENV|TYPE|MODE|METHOD|FORMAT|LIMIT|SIZE|LENGTH|TTL|TIMEOUT"
    r"|ENABLED|PROVIDER|HOST|DOMAIN|REGION|USER(?:NAME)?|ENDPOINT)\Z",
    re.IGNORECASE,
)
"""A name that ends so holds a fact about a secret, such as where it is kept."""
_PASSWORD_IN_URL = re.compile(r"://[^\s/:@]*+:(\S+)@")
# Hiding a value such as "1" or "true" would garble results and protect nothing.
_SHORTEST_SECRET = 6


class Outcome(StrEnum):
    """What came of a tool call."""

    OK = "ok"
    FAILED = "failed"
    UNSUPPORTED = "unsupported"
    """The sandbox lacks a feature. The code may well be correct."""
    DENIED = "denied"
    UNKNOWN = "unknown"
    """No answer came, and the call may have had an effect."""


@dataclass(frozen=True)
class Result:
    """A call's outcome and text. The text has no invisible characters, and at most `limit` in all."""

    outcome: Outcome
    text: str
    limit: int = field(default=MAX_RESULT, compare=False, repr=False)
    is_cut: bool = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_cut", len(self.text) > self.limit)
        object.__setattr__(self, "text", without_invisibles(cut_middle(self.text, self.limit)))


def cut_middle(text: str, limit: int) -> str:
    """Shortens text to `limit`, and keeps both ends, since an answer or an error is as often last as first."""
    if len(text) <= limit:
        return text
    half = (limit - len(_CUT)) // 2
    return text[:half] + _CUT + text[-half:]


def without_invisibles(text: str) -> str:
    """Drops a terminal's colours, and puts a visible sign in place of each control or format character."""
    text = _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return "".join(char if _is_visible(char) else "\ufffd" for char in text)


def _is_visible(char: str) -> bool:
    return char in "\n\t" or char in _JOINERS or unicodedata.category(char) not in ("Cc", "Cf", "Cs", "Zl", "Zp")


def secrets_in(variables: Mapping[str, str] = os.environ) -> set[str]:
    """Returns the values whose names suggest a secret, and the passwords and keys in any address."""
    found = set()
    for name, value in variables.items():
        if _names_a_secret(name):
            found.add(value)
        for login in _PASSWORD_IN_URL.finditer(value):
            password = login[1]
            # One that is too short to hide wherever it appears is still hidden in its address.
            found |= {password, unquote(password)} if len(password) >= _SHORTEST_SECRET else {login[0]}
        if "://" in value:
            found |= {given for key, given in parse_qsl(value.partition("?")[2]) if _names_a_secret(key)}
    return found


def _names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_A_SECRET.search(name)


def redact(text: str, secrets: Iterable[str]) -> str:
    """Hides each secret. Call it before shortening, which could leave half of one that no longer matches."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[redacted]")
    return text
