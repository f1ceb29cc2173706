"""Reducing what a model wrote to what its speaker said: no thinking, and no lines for anyone else."""

import re
from collections.abc import Iterator
from functools import lru_cache

from groupchat import names

FRAMES = "agent|person|quoted|closing|tool|task|topic|brief"
"""The tags that frame a prompt's parts."""

_THINK = "think|thinking|reasoning"
_THOUGHT = re.compile(rf"(?<!`)<({_THINK})>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_THOUGHT_END = re.compile(rf"\A.*(?<!`)</(?:{_THINK})>", re.DOTALL | re.IGNORECASE)
_OWN_FRAME = re.compile(r"\A\s*<(?:agent|closing)\b[^>\n]*>")
_FRAME = re.compile(rf"(?<!`)</(?:{FRAMES})>|^\s*<(?:{FRAMES})(?: \w+=[^>\n]*)?>")
_LEADING_FRAMES = re.compile(rf"\A(?:\s*</?(?:{FRAMES})\b[^>\n]*>)+")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Without the characters that can steer a terminal, or that cannot be stored."""
    return _CONTROL.sub("", text)


def without_thinking(text: str) -> str:
    """Some servers send the closing tag alone, so all that comes before one is thinking too."""
    return printable(_THOUGHT_END.sub("", _THOUGHT.sub("", text)))


@lru_cache(maxsize=512)
def _label(speakers: tuple[str, ...]) -> re.Pattern[str]:
    """`Name:` as a script would have it. `@Name:` speaks to Name, and `- Name:` is a list about Name."""
    name = "|".join(map(names.spelling, sorted(speakers, key=len, reverse=True)))
    return re.compile(rf"\s*[*_\[]*({name})[*_\]]*\s*[:：](?:[*_]{{1,2}}(?=\s))?[ \t]*", re.IGNORECASE)


def lines_outside_code(text: str) -> Iterator[tuple[str, bool]]:
    fence = ""
    for line in text.splitlines(keepends=True):
        match = _FENCE.match(line)
        marker = match[1] if match else ""
        yield line, not fence and not marker
        if not fence:
            fence = marker
        elif marker.startswith(fence) and line.strip() == marker:
            fence = ""


def spoken(text: str, speaker: str, others: tuple[str, ...]) -> str:
    """The speaker's own words, up to the first line written in someone else's name."""
    return _own_lines(_unframed(text), speaker, others)


def _unframed(text: str) -> str:
    return _OWN_FRAME.sub("", without_thinking(text)).lstrip()


def _own_lines(text: str, speaker: str, others: tuple[str, ...]) -> str:
    label = _label((speaker, *others))
    kept: list[str] = []
    foreign = False
    for line, prose in lines_outside_code(text):
        if prose and (frame := _FRAME.search(line)):
            kept.append("" if foreign else line[: frame.start()])
            break
        if prose and (match := label.match(line)):
            foreign = names.find(match[1], (speaker,)) is None
            if foreign and kept:
                break
            line = line[match.end() :]
        if not foreign:
            kept.append(line)
    return "".join(kept).lstrip()


def turn_text(text: str, speaker: str, others: tuple[str, ...]) -> str:
    """Where nothing would be left, the dressing is taken for a slip rather than for another speaker.

    A small model may wrap its reply in any of the prompt's tags, and "Planner: why?" alone speaks to Planner.
    """
    if own := spoken(text, speaker, others).rstrip():
        return own
    text = _LEADING_FRAMES.sub("", without_thinking(text)).strip()
    if own := spoken(text, speaker, others).rstrip():
        return own
    match = _label(others).match(text) if others else None
    rest = spoken(text[match.end() :], speaker, others).rstrip() if match else ""
    return f"@{match[1]} {rest}" if match and rest else ""


class Draft:
    """Cleans a reply while it streams, holding back whatever may yet turn out to be a tag or a label."""

    def __init__(self, speaker: str, others: tuple[str, ...]) -> None:
        self._speaker, self._others = speaker, others
        self._raw = self._shown = ""
        self._plain = False

    def feed(self, chunk: str) -> tuple[str, bool]:
        """The new text to show, and whether it replaces what was shown before."""
        self._raw += chunk
        if self._plain and "<" not in chunk and chunk.isprintable():
            self._shown += chunk
            return chunk, False
        settled = re.sub(r"</?(?:[A-Za-z][^<>\n]{0,80})?\Z", "", self._raw)
        text = _unframed(settled)
        line = f"{text}.".splitlines()[-1][:-1]
        held = self._may_be_label(line)
        visible = _own_lines(text.removesuffix(line) if held else text, self._speaker, self._others)
        # More of this line needs no cleaning only if one more letter would come through as it is.
        self._plain = (
            not held and settled == self._raw and spoken(f"{settled}x", self._speaker, self._others) == f"{visible}x"
        )
        shown, self._shown = self._shown, visible
        if visible.startswith(shown):
            return (visible[len(shown) :], False)
        return (visible, True)

    def _may_be_label(self, line: str) -> bool:
        start = names.canonical(line) if any(map(str.isalnum, line)) else ""
        return any(names.canonical(name).startswith(start) for name in (self._speaker, "pass", *self._others))
