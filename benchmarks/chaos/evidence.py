"""What is known of one discussion once the run is over. Times are in seconds since the epoch."""

from dataclasses import dataclass, field
from enum import Enum, auto

from groupchat import events as e
from groupchat.models import Usage


@dataclass(frozen=True)
class Post:
    """One of the bot's messages, as Slack has it."""

    name: str
    """The id in its metadata, which its duplicates share."""
    at: float
    text: str
    deleted: bool = False
    has_buttons: bool = False


@dataclass(frozen=True)
class Remark:
    """A person's reply or stop."""

    ts: str
    text: str
    acked: float | None


class Outcome(Enum):
    """What the model meant to do with a request. The bot may have hung up first."""

    ANSWERED = auto()
    BROKEN = auto()
    REFUSED = auto()


@dataclass(frozen=True)
class Call:
    """A request, as the model got it."""

    at: float
    speaker: str
    """Empty for a small call, which reads a reply."""
    prompt: str
    answer: str
    """Its first words, which no other has."""
    usage: Usage
    """Of the whole answer."""
    outcome: Outcome = Outcome.ANSWERED


@dataclass(frozen=True)
class Announcement:
    """A worker told Redis that it might send a post until then."""

    name: str
    fence: str
    until: float


@dataclass(frozen=True)
class Stop:
    """The moment that a stop entered the thread's inbox."""

    at: float
    """When it was first seen to be there, which is never too early."""
    log_length: int


@dataclass
class Stored:
    """What Redis was told about a thread."""

    log: list[e.Event] = field(default_factory=list)
    announcements: list[Announcement] = field(default_factory=list)
    stop: Stop | None = None
    takeovers: int = 0
    arrivals: dict[str, int] = field(default_factory=dict)
    """The length of the log when each message entered the inbox."""


@dataclass(frozen=True)
class Evidence:
    thread: str
    posts: list[Post]
    remarks: list[Remark]
    calls: list[Call]
    stored: Stored
    lasting_keys: list[str]
    """Its keys that have no expiry."""
    files: dict[str, str] = field(default_factory=dict)
    """What each holds, by the words that it came with."""
    freezes: list[tuple[float, float]] = field(default_factory=list)
    """From when until when any worker was frozen."""
