"""A poll that was asked for in ordinary words. Framing says who is wanted, and only a mention says who that is."""

import re
from collections.abc import Sequence

from groupchat import events as e
from groupchat.speech.options import options_in
from groupchat.speech.phrases import plain, sentences_in
from groupchat.state import Run, State

MOST_NAMED = 10
"""Framing is asked for no more names than this. With so many, everyone who is mentioned is meant."""
_DAY = r"""
    (?:next\ |this\ )?(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)? | today | tonight | tomorrow
    | yesterday | \d{4}-\d\d-\d\d | \d\d?[./]\d\d?[./]\d{4}
    | (?:\d\d?(?:st|nd|rd|th)?\ (?:of\ )?)? (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)
      (?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)? (?:\ \d\d?(?:st|nd|rd|th)?(?![\d:]))? (?:,?\ \d{4})?
"""
_TIME = r"(?:\d\d?(?::\d\d)?\ ?[ap]m | \d\d?:\d\d | noon | midnight | eod) (?:\ (?-i:[A-Z]{2,4}))?"
_DEADLINE = re.compile(
    rf"""\b(?:by|until|before)\ (?:the\ )?((?:(?:{_DAY}|{_TIME})\b(?:,?\ (?:at\ |on\ )?)?){{1,3}})
    | \bwithin\ (\w+\ (?:minute|hour|day|week)s?)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_START_OF_THE_SUBJECT = re.compile(r"\b(?:whether|if|that|what|which|how|about|should)\b|:\s", re.IGNORECASE)


def mentioned_in(state: State, run: Run) -> tuple[e.Person, ...]:
    """Lists who could be polled. A question has one poll, however often it is run."""
    if run.poll:
        return ()
    return next((one.mentioned for one in state.openings if one.id == run.opened.question_id), ())


def request(
    state: State, run: Run, names: Sequence[str], options: Sequence[str], *, by: str, deadline: str
) -> e.PollRequest | None:
    """Returns the poll of these people, if any of them is mentioned."""
    mentioned, topic = mentioned_in(state, run), run.opened.text
    meant = {name: _meant_by(name, mentioned) for name in names}
    people = [one for one in mentioned if len(names) >= MOST_NAMED or any(one in each for each in meant.values())]
    if not people:
        return None
    return e.PollRequest(
        people=tuple(person.id for person in people),
        deadline=_deadline(topic, people, by, deadline),
        options=tuple(options) or options_in(topic),
        unknown=tuple(name.lstrip("@") for name, each in meant.items() if not each),
    )


def _meant_by(name: str, mentioned: Sequence[e.Person]) -> list[e.Person]:
    """A model may shorten "@Maya Chen" to "Maya", or add to it."""
    words = {person: set(plain(person.name).split()) for person in mentioned}
    given = set(plain(name).split())
    exact = [person for person in mentioned if words[person] == given]
    return exact or [one for one in mentioned if given and words[one] and (given < words[one] or words[one] < given)]


def _deadline(topic: str, people: Sequence[e.Person], by: str, in_english: str) -> str:
    """A model's reading counts only for the asker's words `by`, where code read none of them or just the start."""
    read = deadline_in(topic, people)
    goes_further = not read or f"{plain(read)} " in plain(by)
    return in_english if in_english and plain(by) and goes_further else read


def deadline_in(topic: str, people: Sequence[e.Person]) -> str:
    """Finds a deadline in a sentence that mentions these people. In "ask @Lee if we can ship by May" there is none."""
    for sentence in sentences_in(topic):
        if places := [at for person in people if (at := sentence.find(f"@{person.name}")) >= 0]:
            subject = _START_OF_THE_SUBJECT.search(sentence, min(places))
            if found := _DEADLINE.search(sentence[: subject.start()] if subject else sentence):
                return re.sub(r",? (?:at |on )?\Z", "", found[1] or f"in {found[2]}")
    return ""
