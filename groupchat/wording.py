"""The words that the engine itself says to people, in Markdown."""

from groupchat.events import Ended, Person, Reading, Reason
from groupchat.panel import MAX_TOPIC

NOTHING_RUNNING = "No discussion is running here."
ALREADY_RUNNING = "A panel is already at work in this thread. Reply there to join in."
CAST_SUFFIX = ", your cast"


ENDINGS = {
    Reason.MAX_TURNS: "all turns taken",
    Reason.BUDGET: "the budget ran out",
    Reason.TIME_LIMIT: "time was up",
    Reason.STOP_PHRASE: "an agent called it done",
    Reason.CONSENSUS: "everyone agreed",
    Reason.CONVERGED: "nobody had anything new to add",
    Reason.CONDITION: "the panel's stop condition was met",
    Reason.MODERATOR: "the moderator closed it",
    Reason.CHOOSER: "the selection function closed it",
    Reason.DEAD_END: "the graph leads nowhere from here",
    Reason.APPROVED: "approved",
    Reason.NOT_APPROVED: "not approved",
    Reason.WRAPPED_UP: "wrapped up on request",
    Reason.TIMED_OUT: "nobody answered in time",
    Reason.STOPPED: "stopped",
    Reason.ABANDONED: "its question was deleted, or the bot was shut out",
    Reason.FAILED: "it failed",
    Reason.UNREAD: "its material could not be read",
    Reason.UPDATED: "the vote was taken again",
}


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def duration(seconds: float) -> str:
    if seconds >= 7200:
        return counted(round(seconds / 3600), "hour")
    if seconds >= 120 or seconds == 60:
        return counted(round(seconds / 60), "minute")
    return counted(round(seconds), "second")


def topic_too_long(length: int) -> str:
    return (
        f"That topic has {length:,} characters, and the limit is {MAX_TOPIC:,}. "
        "Ask me a short question in this thread, and the panel will read the rest as background."
    )


def only_for(person: Person, act: str) -> str:
    return f"Only {person.name}, who started this discussion, or an admin can {act}."


def ending(ended: Ended) -> str:
    return ENDINGS[ended.reason]


def reading_progress(reading: Reading) -> str:
    part = f", part {reading.part} of {reading.parts}" if reading.parts > 1 else ""
    return f"Reading {reading.name}{part}…"
