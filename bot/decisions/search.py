"""A team's decisions: who may see or delete one, finding them, and giving them to a new discussion."""

import re
import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bot.decisions import messages, store, words
from bot.decisions.record import Decision, awaits
from bot.poll.verdicts import question_in
from bot.services import Services
from bot.slack.api import is_direct
from bot.slack.messages import Message
from bot.slack.people import channels_of, lacking_for_channels
from bot.store import copies
from bot.store.copies import Copy
from bot.store.database import Database
from bot.store.incoming import Version
from bot.thread_input import ThreadInput
from groupchat import events as e
from groupchat.names import distinct
from groupchat.sources.documents import Document, extracted
from groupchat.speech import terms as search_terms

MAX_CHOICE, MAX_REASON = 1000, 2000
MOST_LISTED = 10
LISTING = "listing:"
"""Starts the id of a copy that is a list of decisions. The rest is the `ts` of its post."""
_MOST_RELATED, _MOST_AWAITING = 3, 50
_COPY = re.compile(r"decision:[\d.]+@[\d.]+")
_MOST_TERMS = 30
_FEW_TERMS = 8
"""With more, one word in common is likely to be chance."""


def place_of(channel: str, user: str) -> str:
    return user if is_direct(channel) else channel


def refusal_to_delete(services: Services, decision: Decision, user: str) -> str | None:
    admins = services.config.admins
    people = decision.who_may_delete(admins)
    if user in admins or any(person.id == user for person in people):
        return None
    return words.may_not_delete(people)


class Found(NamedTuple):
    decisions: list[Decision]
    have_all_words: bool = True
    there_are_more: bool = False
    with_the_latest: bool = False


def _sought(query: str) -> list[str]:
    return (search_terms.key_terms(query) or search_terms.terms(query))[:_MOST_TERMS]


def matching(query: str) -> Callable[[Decision], bool]:
    """Makes a test of whether a decision has all of the query's words. It works without the index."""
    sought = _sought(query)
    return lambda decision: decision.count_of(sought) == len(sought)


async def search(db: Database, places: Sequence[str], query: str, most: int = MOST_LISTED) -> Found:
    """Finds the decisions with all of the words, or else the closest. With no words, it finds the latest."""
    terms = _sought(query)
    if (found := await store.with_all(db, places, terms, most + 1)) or len(terms) < 2:
        return Found(found[:most], there_are_more=len(found) > most)
    return Found(await store.closest(db, places, terms, _MOST_RELATED, least=1), have_all_words=False)


async def nearest(db: Database, places: Sequence[str], query: str) -> Found:
    """Like `search`, for someone who may not know a decision's words. The latest fill up a list of near misses."""
    if (found := await search(db, places, query)).decisions and found.have_all_words:
        return found
    offered = distinct((*found.decisions, *(await search(db, places, "")).decisions), key=lambda each: each.id)
    return Found(list(offered[:MOST_LISTED]), have_all_words=False, with_the_latest=True)


async def awaiting(db: Database, places: Sequence[str], user: str) -> list[Decision]:
    """Finds the decisions whose review this person has yet to answer."""
    return await store.with_all(db, places, [awaits(user)], _MOST_AWAITING)


async def related(db: Database, place: str, question: str) -> list[Decision]:
    terms = search_terms.key_terms(question_in(question))[:_MOST_TERMS]
    return await store.closest(db, [place], terms, _MOST_RELATED, least=1 if len(terms) <= _FEW_TERMS else 2)


def heading(found: Found, query: str, *, everywhere: bool) -> str:
    if found.decisions and not found.have_all_words:
        return words.NEAREST if found.with_the_latest else words.CLOSEST
    return words.found(len(found.decisions), is_search=bool(_sought(query)), everywhere=everywhere)


async def listing(
    services: Services, channel: str, user: str, query: str, *, or_nearest: bool
) -> tuple[Message, list[Decision]]:
    """Lists the channel's decisions. Nobody else reads a direct message, so there it covers all their channels."""
    places, footnotes, everywhere = [place_of(channel, user)], [], is_direct(channel)
    if everywhere:
        joined = await channels_of(services.slack, user, archived_too=True)
        places += joined or ()
        if joined is None:
            footnotes.append(words.channels_unknown(lacking_for_channels(services.slack.me)))
    found = await (nearest if or_nearest else search)(services.db, places, query)
    if found.there_are_more:
        footnotes.append(words.MORE)
    elif not found.decisions:
        footnotes.append(words.how_to_record(services.slack.me.name))
    entries = (messages.entry(services.slack, each, with_place=everywhere) for each in found.decisions)
    return messages.listing(heading(found, query, everywhere=everywhere), entries, footnotes), found.decisions


async def post_listing(given: ThreadInput, query: str, *, or_nearest: bool) -> None:
    """Posts the list in the thread. The post is a copy of each decision in it."""
    incoming, thread = given.incoming, given.lease.thread
    message, listed = await listing(given.services, thread.channel, incoming.user, query, or_nearest=or_nearest)
    if ts := await given.replies.post_unlogged(f"decisions-{incoming.id}@{incoming.sent:.6f}", message):
        for decision in listed:
            copy = Copy(copies.decision(decision.id), thread, LISTING + ts)
            await copies.note(given.services.db, decision.thread, copy)


async def brought_into(given: ThreadInput, opened: e.Opened, question: str) -> tuple[list[e.Event], e.Noted | None]:
    """Gives a run copies of decisions as sources, and the line that links to those of other threads.

    They are the thread's own, those that it was given before as they now stand, and for a new question the related
    ones. Each comes with the one that replaced it.
    """
    services, thread, shown = given.services, given.lease.thread, given.state.shown
    before = {found[0] for id_ in (*shown, *given.state.inputs) if (found := _COPY.match(id_))}
    threads = dict.fromkeys(
        [thread, *(thread._replace(ts=id_.partition(":")[2].partition("@")[0]) for id_ in sorted(before))]
    )
    decisions = [
        each
        for each in await store.load_many(services.db, list(threads))
        if each.thread == thread or not before.isdisjoint(_stem(each, version) for version in each.versions)
    ]
    if not opened.setup.is_follow_up:
        decisions += await related(services.db, place_of(thread.channel, given.incoming.user), question)
    events: list[e.Event] = []
    links = []
    for decision in await _with_successors(services.db, decisions):
        copy = Copy(copies.decision(decision.id), thread, _copy_id(decision))
        if (id_ := f"{copy.id}:text") not in shown:
            await copies.note(services.db, decision.thread, copy)
            name = words.source_name(decision, is_own=decision.thread == thread)
            events += [e.Shown(id=id_, name=name, related=True), extracted(id_, Document.of(words.in_full(decision)))]
            if decision.thread != thread:
                links.append((decision, services.slack.link(*decision.thread, decision.thread.ts)))
    return events, e.Noted(note=words.given_to_the_panel(links)) if links else None


async def _with_successors(db: Database, decisions: Sequence[Decision]) -> list[Decision]:
    found = {each.id: each for each in decisions}
    wanted = {each.replaced_by for each in decisions if each.replaced_by}
    for _ in range(_MOST_RELATED):
        loaded = await store.load_many(db, [pointer.thread for pointer in wanted if pointer.id not in found])
        later = [each for each in loaded if each.pointer in wanted]
        found |= {each.id: each for each in later}
        wanted = {each.replaced_by for each in later if each.replaced_by}
    return list(found.values())


def _stem(decision: Decision, version: Version) -> str:
    return f"decision:{decision.thread.ts}@{version.at:.3f}"


def _copy_id(decision: Decision) -> str:
    """Changes with the decision, so that a copy which has been withdrawn is never taken for a current one."""
    since = repr((decision.outcomes, decision.replaced_by)).encode(errors="replace")
    is_plain = not (decision.outcomes or decision.replaced_by)
    return _stem(decision, decision.current) + ("" if is_plain else f"+{zlib.crc32(since):08x}")
