"""Logs the provider's own words about a failed call, with secrets and the prompt taken out."""

import logging
import re
from collections.abc import Iterable
from time import monotonic

from groupchat.models.datatypes import Request, prompt_text
from groupchat.models.faults import CURED_BY_WAITING, FaultMessage, ReportedError

log = logging.getLogger("groupchat")

QUIET_SECONDS = 60.0
"""How long after one line the same kind of failure is only counted."""
_LONGEST_LINE = 400
_LONGEST_READ = 4000
_SHORTEST_ECHO = 20
_SHORTEST_KEY = 4
"""Anything shorter would match inside words, so it is taken out only where it stands alone."""
_REDACTED = "[redacted]"
_ECHOED_INPUT = re.compile(r"""(['"]input\\?['"] ?:|\binput_value=).*""")
_KEY_SHAPED = re.compile(
    r"""
    (?<=bearer\ )\S+ | (?<=://)[^\s/]+(?=@)
    | (?:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=)|(?<=sig=))[^\s&]+
    | \b(?:sk|pk|gsk|xai|hf|xox[a-z]|xapp)[-_][\w*.-]+ | \b(?:AIza|AKIA)[\w-]+ | \beyJ[\w.-]{10,}
    | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_WORD = re.compile(r"[\w*+-]{8,}", re.ASCII)
_RANDOM_RUN = re.compile(r"\*{3}|[a-z0-9]{32}|(?=[a-z]{0,15}\d)[a-z0-9]{16}", re.IGNORECASE)


class CauseLog:
    """Logs one provider's errors, each kind at most once in `QUIET_SECONDS`."""

    def __init__(self, host: str) -> None:
        self._host = host
        self._quiet: dict[tuple[str, int, FaultMessage], tuple[float, int]] = {}
        """For each kind of failure: when it may be logged again, and how many have been left out."""

    def record(self, model: str, reported: ReportedError, secrets: Iterable[str], request: Request) -> None:
        if reported.fault_message in CURED_BY_WAITING and not log.hasHandlers():
            return  # It would go to the stderr of a program that set up no logging, for a call that may yet work.
        kind = (model, reported.status, reported.fault_message)
        until, left_out = self._quiet.get(kind, (0.0, 0))
        if monotonic() < until:
            self._quiet[kind] = (until, left_out + 1)
            return
        self._quiet[kind] = (monotonic() + QUIET_SECONDS, 0)
        words = redacted(reported.raw_text, secrets, prompt_text(request)) or "(no message)"
        if left_out:
            words += f" ({left_out} more like it since the last such line)"
        log.warning("%s answered %d for %s: %s", self._host, reported.status, _one_line(model), words)


def redacted(said: str, secrets: Iterable[str], prompt: str) -> str:
    """Returns an error as one short line, with no secret, nothing shaped like a key and no part of the prompt.

    Secrets go before anything is cut, which could leave half of one that no longer matches.
    """
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        whole_word = r"\b" if len(secret) < _SHORTEST_KEY else ""
        said = re.sub(whole_word + re.escape(secret) + whole_word, _REDACTED, said, flags=re.IGNORECASE)
    line = _ECHOED_INPUT.sub(rf"\1 {_REDACTED}", _one_line(said[:_LONGEST_READ]))
    line = _WORD.sub(_redact_if_random, _KEY_SHAPED.sub(_REDACTED, line))
    shown = _without_echoes(line[: _LONGEST_LINE + _SHORTEST_ECHO], " ".join(prompt.split()))
    if len(line) > _LONGEST_LINE:
        return f"{shown}…"
    return shown


def _one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def _redact_if_random(word: re.Match[str]) -> str:
    return _REDACTED if _RANDOM_RUN.search(word[0]) else word[0]


def _without_echoes(line: str, prompt: str) -> str:
    """Returns the start of `line`, without any stretch that the prompt has too."""
    shown, hidden_to = [], -1
    for at, character in enumerate(line[:_LONGEST_LINE]):
        stretch = line[at : at + _SHORTEST_ECHO]
        if len(stretch) == _SHORTEST_ECHO and stretch in prompt:
            if at > hidden_to:
                shown.append(_REDACTED)
            hidden_to = at + _SHORTEST_ECHO
        elif at >= hidden_to:
            shown.append(character)
    return "".join(shown)
