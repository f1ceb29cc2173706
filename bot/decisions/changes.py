"""Changing a thread's decisions, together with all that shows or repeats them: our posts, and the copies elsewhere.

The record is saved last. A change is made again if its worker dies, and then finds the same differences.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from bot.decisions import messages, record, store, words
from bot.decisions.record import Decision, Post
from bot.poll.verdicts import question_in
from bot.services import Services
from bot.slack.messages import DecisionButton
from bot.slack.poster import name_of
from bot.store import copies
from bot.store.database import Thread
from bot.store.incoming import Incoming, Version
from bot.store.lease import Superseded
from bot.thread_input import ThreadInput
from groupchat import clock
from groupchat.events import UnreadableRecord


async def load(services: Services, thread: Thread) -> list[Decision]:
    """Loads the thread's decisions in order to change them. Posts that they do not list yet are looked up in Slack."""
    decisions = await store.load(services.db, thread)
    lacks_posts = any(each.announced or each.has_unknown_posts for each in decisions)
    if not lacks_posts or (found := await services.read_thread(thread)) is None:
        return decisions
    known = {post.ts for each in decisions for post in each.posts}
    unlisted = {message["ts"]: name_of(services.slack, message) for message in found if message["ts"] not in known}
    with_posts = [_with_posts(each, decisions, unlisted) for each in decisions]
    await store.save(services.db, thread, decisions, with_posts)
    return with_posts


def _with_posts(decision: Decision, decisions: Sequence[Decision], unlisted: Mapping[str, str]) -> Decision:
    """Adds its own posts, from the names of the thread's messages by `ts`. The last release's are known by time."""
    posts = list(decision.posts)
    for ts, name in unlisted.items():
        if name in decision.announced:
            posts.append(decision.announced[name].model_copy(update={"ts": ts}))
        elif (
            decision.has_unknown_posts
            and name.startswith(("decision-", "review-"))
            and record.meant_by(decisions, "", ts) is decision
        ):
            version = [each for each in decision.versions if each.at <= float(ts)][-1]
            posts.append(Post(ts=ts, version=version.id, is_review=name.startswith("review-")))
    return decision.model_copy(update={"posts": tuple(posts), "announced": {}, "has_unknown_posts": False})


def replacing(decisions: Sequence[Decision], changed: Decision) -> list[Decision]:
    """Gives the decisions with this one in the place of its earlier self, or else at the end."""
    return list({each.id: each for each in (*decisions, changed)}.values())


async def commit(services: Services, thread: Thread, before: Sequence[Decision], after: Sequence[Decision]) -> None:
    substance = {each.id: each.substance for each in after}
    for decision in before:
        if substance.get(decision.id) != decision.substance:
            await services.withdraw_copies(thread, copies.decision(decision.id))
            await copies.drop_format_7(services.db, thread)
    await _tell_predecessors(services, before, after)
    await _redraw(services, thread, before, after)
    try:
        await store.save(services.db, thread, before, after)
    except Superseded:
        # This worker was frozen, so it has just drawn the posts from a record that is out of date.
        await _redraw(services, thread, after, await store.load(services.db, thread))
        raise


async def _tell_predecessors(services: Services, before: Sequence[Decision], after: Sequence[Decision]) -> None:
    """Tells each decision that these now replace, or no longer do. Only its own thread's worker may change it."""
    was, now = ({(one.pointer, one.current.replaces) for one in each} for each in (before, after))
    for action, links in (("restored", was - now), ("replaced", now - was)):
        for successor, old in links:
            if old:
                text, at = str(DecisionButton(action, old.id)), clock.now()
                item = Incoming(kind="click", id=f"{text}:{at}", sent=at, text=text, successor=successor)
                await services.deliver(old.thread, item, opens=True)


async def _redraw(services: Services, thread: Thread, before: Sequence[Decision], after: Sequence[Decision]) -> None:
    drawn = {post.ts: messages.drawn(services.slack, each, post) for each in after for post in each.posts}
    for decision in before:
        for post in decision.posts:
            message = drawn.get(post.ts) or messages.notice(words.WAS_DELETED)
            if message != messages.drawn(services.slack, decision, post):
                await services.editor.edit(thread, post.ts, message)


async def erase(services: Services, thread: Thread) -> None:
    """Deletes all of the thread's decisions, even if a later release stored them."""
    before: list[Decision] = []
    with suppress(UnreadableRecord):
        before = await load(services, thread)
    await commit(services, thread, before, [])


async def follow_edit(given: ThreadInput, text: str) -> None:
    """Has an edit or a deletion of a message reach the decisions that have it as their question."""
    services, thread, edit = given.services, given.lease.thread, given.incoming
    had_said = await services.people.plain(edit.before)

    def followed(version: Version) -> Version:
        advice = version.advice
        is_origin = advice.question_id == edit.about if advice.question_id else _says(had_said, advice.question)
        if not is_origin or _says(text, advice.question):
            return version
        question = words.edited_since(question_in(text)) if text else ""
        advice = advice.model_copy(update={"question": question, "question_id": edit.about})
        return version.model_copy(update={"advice": advice})

    def all_followed(decisions: Sequence[Decision]) -> list[Decision]:
        return [each.model_copy(update={"versions": tuple(map(followed, each.versions))}) for each in decisions]

    with suppress(UnreadableRecord):
        if all_followed(stored := await store.load(services.db, thread)) != stored:
            await commit(services, thread, before := await load(services, thread), all_followed(before))


def _says(text: str, question: str) -> bool:
    """Whether the text has the question's words. Of a long question only what it asks is kept, between "…" marks."""
    line = " ".join((*text.split(), question_in(text)))
    return bool(question) and all(piece.strip() in line for piece in question.split("…"))
