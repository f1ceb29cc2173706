"""The note under a model's answer that says what was left out of it."""

from collections.abc import Iterable

from groupchat.events import Mark
from groupchat.markdown.fences import missing_fence

_MARKS = {
    Mark.LENGTH: "cut off at the length limit",
    Mark.REPETITION: "cut short here: it went on repeating itself",
    Mark.DIALOGUE: "left out: a passage with lines in someone else's name",
    Mark.THINKING: "left out: its private reasoning",
    Mark.TOOL_CALL: "left out: a tool call written as text, which was not run, and what followed it",
    Mark.ECHO: "left out: a copy of what had already been said",
    Mark.OTHER_NAMES: "all of this is {speaker}'s, including the lines that start with another name",
}


def note_under(text: str, marks: Iterable[Mark], speaker: str) -> str:
    """Returns what to put after a speaker's `text`, so that nothing about it has changed in silence."""
    if not (said := "; ".join(_MARKS[mark].format(speaker=speaker) for mark in marks)):
        return ""
    return f"{missing_fence(text)}\n\n_({said})_" if text else f"_({said})_"
