"""Recording, amending, deleting and reviewing a thread's decision. Only a person records one.

Each of these is done again if its worker dies, because its inbox item is taken out last. So each is safe to repeat.
"""

import re

from bot.decisions import dates, messages, search, store, words
from bot.decisions.store import Decision
from bot.services import Services
from bot.slack.messages import DecisionButton
from bot.slack.reading import from_message, mentioned_users
from bot.store.database import Thread
from bot.store.incoming import Advice, Incoming, Version
from bot.store.queue import Review
from bot.thread_input import ThreadInput
from groupchat import clock
from groupchat import events as e
from groupchat.events import UnreadableRecord

_RETRY_SECONDS = 300
_OWNER = re.compile(r"\bowner(?: is)?:? ?(<@[^<>]+>)", re.IGNORECASE)
_REVIEW = re.compile(
    r"""
    (?:[,;.(\n]\s? | \s(?:[-–—]|and|then)\s(?=review\ (?:on|in|by|next)\ ))  # So not "hold the review on Friday".
    review(?:\ on|\ by|\ date)?:?\ ([^;()\n]{1,40}?)
    (?:[,;.]?\ owner\b | [;)\n] | \.\s | \.?\Z)
    """,
    re.IGNORECASE | re.VERBOSE,
)


async def pressed(given: ThreadInput, button: DecisionButton) -> list[e.Event]:
    """Carries out a decision's button, its form or its review, all of which arrive as clicks."""
    try:
        decision = await store.load(given.services.db, given.lease.thread)
    except UnreadableRecord:
        return given.whisper(words.UNREADABLE) if given.incoming.user else []
    if button.action == "review":
        await _review(given, decision)
    elif button.action == "delete":
        await _delete(given, decision)
    elif button.action == "save" and given.incoming.decision:
        await _record(given, decision, given.incoming.decision)
    return []


async def typed(given: ThreadInput, text: str) -> list[e.Event]:
    """Carries out `decided: TEXT`. An amendment keeps the owner and the review date, unless it names others."""
    if not text:
        return given.note(words.how_to_record(given.bot_name))
    if len(text) > search.MAX_CHOICE:
        return given.note(words.too_long(len(text), search.MAX_CHOICE))
    try:
        decision = await store.load(given.services.db, given.lease.thread)
    except UnreadableRecord:
        return given.note(words.UNREADABLE)
    incoming, people = given.incoming, given.services.people
    fields = decision.current.model_dump(include={"owner", "review", "review_at"}) if decision else {}
    if (owner := _OWNER.search(incoming.text)) and (named := mentioned_users(owner[1])):
        fields["owner"] = await people.person(named[0])
    if review := _REVIEW.search(text):
        profile = await people.profile(incoming.user)
        try:
            fields["review"], fields["review_at"] = await dates.review_on(review[1], profile)
        except dates.BadDate as why:
            given.whisper(words.recorded_without_a_date(str(why)))
    fields["advice"] = await _advice(given, decision)
    # An edit of the message has its id and a later time, and so amends it.
    id_ = f"{incoming.id}@{incoming.sent:.6f}"
    await _record(given, decision, Version(id=id_, at=incoming.sent, by=await given.person(), choice=text, **fields))
    return given.note("")


async def _record(given: ThreadInput, decision: Decision | None, version: Version) -> None:
    services, thread = given.services, given.lease.thread
    if decision is None:
        place, starter = search.place_of(thread.channel, version.by.id), (*given.state.starters, version.by)[0]
        decision = Decision(thread=thread, place=place, starter=starter, versions=())
    versions = {each.id: each for each in (version, *decision.versions)}.values()
    decision = decision.model_copy(update={"versions": tuple(sorted(versions, key=lambda each: each.at))})
    await given.lease.check()
    await store.save(services.db, decision)
    given.audit("decision", change="amended" if len(decision.versions) > 1 else "recorded")
    await _withdraw_copies(services, thread)
    await given.replies.post_unlogged(f"decision-{version.id}", messages.recorded(decision))


async def _advice(given: ThreadInput, decision: Decision | None) -> Advice:
    """Finds what a typed decision is about: the latest question, or with no panel the thread's first message."""
    services, thread, state = given.services, given.lease.thread, given.state
    poll, last = state.poll, state.last_full_run
    has_verdict = poll and last and (poll.opened.text == last.opened.text or last.setup.kind == "short_answer")
    if poll and has_verdict and (decision is None or poll.opened.at > decision.current.at):
        return search.advice_on(state, poll)
    if decision:
        return search.advice_for_amending(state, decision)
    if last:
        return Advice(question=search.question_of(state, last.opened))
    if thread.ts == given.incoming.id:
        return Advice()
    messages = await services.read_thread(thread) or ()
    roots = (from_message(each, thread.channel, services.slack.me).text for each in messages if each["ts"] == thread.ts)
    return Advice(question=search.question_in(await services.people.plain(next(roots, ""))))


async def erase(services: Services, thread: Thread) -> None:
    await _withdraw_copies(services, thread)
    await store.delete(services.db, thread)


async def _delete(given: ThreadInput, decision: Decision | None) -> None:
    if decision is None:
        given.whisper(words.NO_DECISION)
    elif refusal := search.refusal_to_delete(given.services, decision, given.incoming.user):
        given.whisper(refusal)
    else:
        await erase(given.services, given.lease.thread)
        given.audit("decision", change="deleted")
        notice = messages.notice(words.deleted(await given.person()))
        await given.replies.post_unlogged(f"deleted-{decision.current.id}", notice)


async def _review(given: ThreadInput, decision: Decision | None) -> None:
    if decision and decision.awaits_review and decision.current.review_at <= clock.now():
        name = f"review-{decision.versions[0].id}-{decision.current.review}"
        await given.replies.post_unlogged(name, messages.review(decision))
        await store.save(given.services.db, decision.model_copy(update={"reviewed": decision.current.review}))
    else:
        await store.schedule_review(given.services.db, given.lease.thread, decision)


async def wake_for_reviews(services: Services) -> None:
    """Puts each review that is due in its thread's inbox. The thread is opened again if it has expired."""
    for review in await services.queue.claim(Review, _RETRY_SECONDS):
        now = clock.now()
        due = Incoming(kind="click", id=f"review:{now}", sent=now, text=str(DecisionButton("review")))
        await services.deliver(review.thread, due, opens=True)


async def _withdraw_copies(services: Services, thread: Thread) -> None:
    """Deletes the copies that later discussions were given of this thread's decision, as if each were a message."""
    for into, copy in await store.copies_of(services.db, thread):
        await services.deliver(into, Incoming.deletion(copy, clock.now()))
    await store.drop_copies(services.db, thread)
