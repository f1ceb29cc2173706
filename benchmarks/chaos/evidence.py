"""What is known of one discussion once the run is over. Times are in seconds since the epoch."""

from dataclasses import dataclass, field

from groupchat import events as e


@dataclass(frozen=True)
class Post:
    """One of the bot's messages, as Slack has it."""

    name: str
    """The id in its metadata, which its duplicates share."""
    at: float
    text: str
    deleted: bool = False


@dataclass(frozen=True)
class Remark:
    """A person's reply or stop."""

    ts: str
    text: str
    acked: float | None


@dataclass(frozen=True)
class Call:
    """A request, as the model got it."""

    at: float
    speaker: str
    prompt: str
    answer: str | None
    """None if the model never meant to finish it."""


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
    log_length: int


@dataclass
class Stored:
    """What Redis was told about a thread."""

    log: list[e.Event] = field(default_factory=list)
    announcements: list[Announcement] = field(default_factory=list)
    stop: Stop | None = None
    takeovers: int = 0


@dataclass(frozen=True)
class Evidence:
    thread: str
    posts: list[Post]
    remarks: list[Remark]
    calls: list[Call]
    stored: Stored
    lasting_keys: list[str]
    """Its keys that have no expiry."""
