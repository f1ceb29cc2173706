"""Showing a reply while it is being written. Only the cleaning of the whole reply counts; this is a preview of it."""

from groupchat import names
from groupchat.answers import markers
from groupchat.answers.cleaning import clean
from groupchat.answers.scaffolding import Setting

_LONGEST_LABEL = 110
_ALWAYS_CLEANED = 500
"""A longer reply is cleaned again only when it has grown by a share, so that the work stays linear."""
_DOUBLES_AT = 100_000
"""That share is 5% at first, and rises with the reply's length to be the whole of it here."""


class Draft:
    """A reply as it streams in. Each method returns text to show, and whether it replaces what was shown."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._chunks: list[str] = []
        self._shown: list[str] = []
        self._length = self._cleaned_length = 0
        self._plain = False
        """Whether text added to the last line can be shown without cleaning, as long as it has no marker."""

    def feed(self, chunk: str) -> tuple[str, bool]:
        self._chunks.append(chunk)
        self._length += len(chunk)
        if self._plain and chunk.isprintable() and chunk[-1:].strip() and not markers.MAY_START.search(chunk):
            self._shown.append(chunk)
            return chunk, False
        self._plain = False
        share = max(0.05, self._cleaned_length / _DOUBLES_AT)
        if _ALWAYS_CLEANED < self._length < self._cleaned_length * (1 + share):
            return "", False
        self._cleaned_length = self._length
        reply = "".join(self._chunks)
        settled = self._settled(reply)
        visible = self._preview(settled)
        self._plain = bool(visible) and settled == reply and self._preview(f"{reply}x") == f"{visible}x"
        if "".join(self._shown).startswith(visible) and settled != reply:
            return "", False
        return self.finish(visible)

    def finish(self, text: str) -> tuple[str, bool]:
        """Brings what was shown into line with `text`."""
        shown, self._shown = "".join(self._shown), [text]
        if text.startswith(shown):
            return text[len(shown) :], False
        return text, True

    def _preview(self, reply: str) -> str:
        return clean(reply, self._setting, streaming=True).text

    def _settled(self, reply: str) -> str:
        """Drops the part of the last line that may yet turn out to be a marker, a label or a pass."""
        line = f"{reply}.".splitlines()[-1][:-1]
        if self._may_be_label(line):
            return reply.removesuffix(line)
        if marker := markers.MAY_START.search(line):
            return reply.removesuffix(line[marker.start() :])
        return reply

    def _may_be_label(self, line: str) -> bool:
        if len(line) > _LONGEST_LABEL:
            return False
        if not any(map(str.isalnum, line)):
            return True
        start = names.canonical(line.lstrip("# "))
        asks = (markers.ASK,) if self._setting.may_ask else ()
        speakers = map(names.canonical, (self._setting.speaker, "PASS", *self._setting.others, *markers.ROLES, *asks))
        return any(name.startswith(start) or _is_labelled(start, name) for name in speakers)


def _is_labelled(line: str, name: str) -> bool:
    return line.startswith(name) and line[len(name) :].lstrip(" *]").startswith((":", "("))
