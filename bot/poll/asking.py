"""Opening a poll: reading the command, and settling who can be asked and until when."""

import asyncio
import re
from collections.abc import Sequence
from typing import NamedTuple

from bot import dates
from bot.poll import words
from bot.services import Services
from bot.slack.api import SlackError, is_direct
from bot.slack.people import People
from bot.slack.reading import mentioned_users
from bot.store.database import Thread
from groupchat import clock
from groupchat import events as e
from groupchat.speech.options import options_in
from groupchat.speech.typed import after_word

MOST_PEOPLE, MOST_DAYS, _USUAL_DAYS = 50, 30, 2
_DAY = 86_400
PEOPLE = re.compile(r"(?:[\s,:：]*+(?:and\s++|&amp;\s*+)?<@[^<>]++>)++[\s,]*+")
_HAS_A_DEADLINE = re.compile(
    r"(?i)(?:by|until|before)\s+|(?=(?:with)?in \w+ (?:second|minute|hour|day|week)s?\s*[:：\n])"
)
_AFTER_THE_DEADLINE = re.compile(r"(?<!\d)[:：]|[:：](?!\d\d)|\n")
"""The colon in "17:00" is part of the deadline."""


class Order(NamedTuple):
    """What `poll @A @B by WHEN: QUESTION` asks for."""

    request: e.PollRequest
    question: str


async def read_order(people: People, wire_text: str) -> Order | None:
    """Returns None if the text is not in that form. A group such as @here cannot be polled."""
    if (rest := after_word("poll", wire_text)) is None or (named := PEOPLE.match(rest)) is None:
        return None
    after = await people.plain(rest[named.end() :])
    deadline, question = deadline_and_question(after)
    if after.startswith("@") or not question:
        return None
    ids = tuple(mentioned_users(named[0]))
    return Order(e.PollRequest(people=ids, deadline=deadline, options=options_in(question)), question)


def deadline_and_question(text: str) -> tuple[str, str]:
    """Splits what follows the people. A deadline with no colon after it leaves no question."""
    if (opening := _HAS_A_DEADLINE.match(text)) is None:
        return "", text.lstrip(":：").strip()
    deadline, *after = _AFTER_THE_DEADLINE.split(text[opening.end() :], maxsplit=1)
    return deadline.strip(), "".join(after).strip()


async def invite(services: Services, thread: Thread, asker: e.Person | None, request: e.PollRequest) -> list[e.Event]:
    """Returns the events that open the poll, or else an ending that says why it cannot be opened."""
    if len(request.people) > MOST_PEOPLE:
        return [_refusal(words.too_many_people(MOST_PEOPLE))]
    zone = dates.zone_of(await services.people.profile(asker.id) if asker else {})
    try:
        deadline = (
            await dates.deadline(request.deadline, zone) if request.deadline else clock.now() + _USUAL_DAYS * _DAY
        )
        if deadline > clock.now() + MOST_DAYS * _DAY:
            return [_refusal(words.too_far_off(dates.moment(deadline, zone), MOST_DAYS))]
        present = await _in_the_channel(services, thread.channel, asker, request.people)
    except dates.BadDate as why:
        return [_refusal(str(why))]
    except SlackError as error:
        return [_refusal(words.members_unknown(error.code, error.lacking))]
    people = await asyncio.gather(*map(services.people.person, request.people))
    obstacles = {person: await _obstacle(services, person.id, is_present=person.id in present) for person in people}
    left_out = [(person.name, why) for person, why in obstacles.items() if why]
    left_out += [(name, words.NOT_MENTIONED) for name in request.unknown]
    told = [e.Noted(note=words.not_asked(left_out), only_for=asker, from_question=True)] if left_out else []
    if not (asked := tuple(person for person, why in obstacles.items() if not why)):
        return [_refusal(words.NOBODY_TO_ASK), *told]
    return [
        e.PollOpened(asked=asked, options=request.options, deadline=deadline, until=dates.moment(deadline, zone)),
        *told,
    ]


def _refusal(why: str) -> e.Ended:
    """`why` reaches the operator's log, so it has no name and none of the asker's words."""
    return e.Ended(reason=e.Reason.NOT_POLLED, detail=f"{words.NOT_OPENED} {why}")


async def _in_the_channel(services: Services, channel: str, asker: e.Person | None, users: Sequence[str]) -> set[str]:
    if is_direct(channel):
        return {asker.id} if asker else set()
    found: set[str] = set()
    async for page in services.slack.pages("conversations.members", attempts=3, patience=10, channel=channel):
        found |= set(users).intersection(page.get("members", ()))
        if len(found) == len(users):
            break
    return found


async def _obstacle(services: Services, user: str, *, is_present: bool) -> str:
    profile = await services.people.profile(user)
    if profile.get("is_bot") or user == services.slack.me.user:
        return words.IS_AN_APP
    if profile.get("deleted") or not is_present:
        return words.IS_NOT_HERE
    return words.MAY_NOT_USE_ME if await services.access.refusal(user) else ""
