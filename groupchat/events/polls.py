"""A sealed poll of colleagues, which comes before the panel."""

from typing import Literal

from groupchat.events.base import Input, Logged, Person
from groupchat.values import FormWords, FromQuestion, Plain

Confidence = Literal["", "not very sure", "fairly sure", "very sure"]


class PollOpened(Logged):
    """The host has settled who can be asked, and until when."""

    type: Literal["poll_opened"] = "poll_opened"
    asked: tuple[Person, ...]
    options: tuple[FromQuestion, ...] = ()
    deadline: float
    until: Plain
    """The deadline in words, in the asker's time zone."""


class PollAnswered(Input):
    """One person's answer, in place of any earlier one. Nothing may show it unless the poll closes."""

    type: Literal["poll_answered"] = "poll_answered"
    choice: FormWords
    reason: FormWords = ""
    confidence: Confidence = ""
    knows: FormWords = ""
    """What the others may not know."""


class Reminded(Logged):
    """Those who have not answered are to get their one reminder."""

    type: Literal["reminded"] = "reminded"


class PollClosed(Input):
    """The answers are unsealed. It is `by` a person if they closed it early."""

    type: Literal["poll_closed"] = "poll_closed"
