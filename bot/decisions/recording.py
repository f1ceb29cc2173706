"""Recording, amending, deleting and reviewing a thread's decisions. Only a person records one.

Each of these is done again if its worker dies, because its inbox item is taken out last. So each is safe to repeat.
"""

import asyncio
from collections.abc import Sequence

from bot.decisions import changes, messages, record, search, store, words
from bot.decisions.record import Decision, Post
from bot.services import Services
from bot.slack.forms import Mistakes
from bot.slack.messages import DecisionButton
from bot.store.incoming import Advice, Incoming, Pointer, Version
from bot.store.queue import Review
from bot.thread_input import ThreadInput
from groupchat import clock
from groupchat import events as e
from groupchat.events import UnreadableRecord

_CLAIM_SECONDS = 300
_APART_SECONDS = 1.2
"""A little more than the time between two posts in a channel."""


async def pressed(given: ThreadInput, button: DecisionButton) -> list[e.Event]:
    """Carries out a decision's button, its form or its review, all of which arrive as clicks."""
    incoming = given.incoming
    try:
        decisions = await changes.load(given.services, given.lease.thread)
    except UnreadableRecord:
        return given.whisper(words.UNREADABLE) if incoming.user else []
    decision = record.meant_by(decisions, button.decision, incoming.about)
    if button.action == "review":
        await _review(given, decisions)
    elif incoming.decision:
        await _save_form(given, decisions, decision, incoming.decision)
    elif incoming.successor:
        await _follow_successor(given, decisions, decision, incoming.successor, replaces=button.action == "replaced")
    elif decision is None:
        given.whisper(words.NO_DECISION)
    elif button.action == "delete":
        await _delete(given, decisions, decision)
    elif button.action == "split":
        await _split(given, decisions, decision)
    return []


def rebased(entry: Version, decision: Decision | None, based_on: str | None) -> Version:
    """Applies only what was changed in a form to the decision as it is now.

    Raises `Mistakes` where that would undo what someone else did after the form was opened.
    """
    if based_on is None or not (decision or based_on):
        return entry
    if decision is None:
        raise Mistakes({"own": words.DELETED_SINCE})
    if (base := decision.version(based_on)) is None:
        raise Mistakes({"own": words.changed_since(decision, words.DECISION, decision.current.choice)})
    kept: dict[str, object] = {}
    conflicts = {}
    for block, title, fields in _FIELDS:
        then, theirs, mine = (getattr(each, fields[0]) for each in (base, decision.current, entry))
        if mine == then:
            kept |= {field: getattr(decision.current, field) for field in fields}
        elif theirs not in (then, mine):
            conflicts[block] = words.changed_since(decision, title, theirs)
    if conflicts:
        raise Mistakes(conflicts)
    # A form's time is only an estimate, and it must sort after the version that it builds on.
    return entry.model_copy(update=kept | {"at": max(entry.at, decision.current.at)})


_FIELDS = (
    ("own", words.CHOICE, ("choice",)),
    ("reason", words.REASON, ("reason",)),
    ("owner", words.OWNER, ("owner",)),
    ("review", words.REVIEW_ON, ("review", "review_at")),
    ("replaces", words.REPLACES, ("replaces",)),
)
"""Each of the form's blocks, with its title and the fields that it sets."""


async def _save_form(given: ThreadInput, decisions: list[Decision], decision: Decision | None, entry: Version) -> None:
    if not given.incoming.based_on:
        decision = record.on_question(decisions, entry.advice)
    decision = next((each for each in decisions if each.version(entry.id)), decision)
    try:
        if not (decision and decision.version(entry.id)):
            entry = rebased(entry, decision, given.incoming.based_on)
    except Mistakes as mistakes:  # Two forms were saved at the same moment.
        given.whisper(words.not_saved(mistakes.at.values(), entry))
    else:
        await save(given, decisions, decision, entry)


async def save(given: ThreadInput, decisions: list[Decision], decision: Decision | None, version: Version) -> None:
    """Amends the decision with this version, or with none records a new one, and posts it."""
    services, thread = given.services, given.lease.thread
    decision = next((each for each in decisions if each.version(version.id)), decision)
    if decision and not decision.version(version.id) and _is_a_successor(version, decision):
        version, decision = _as_successor(version, decision), None
    if decision is None:
        starter = (*(each.starter for each in decisions), *given.state.starters, version.by)[0]
        decision = Decision.of(version, thread, search.place_of(thread.channel, version.by.id), starter)
    elif not decision.version(version.id):
        asked = decision.current.advice.model_dump(include={"question", "question_id"}, exclude_defaults=True)
        decision = decision.amended(version.model_copy(update={"advice": version.advice.model_copy(update=asked)}))
    await given.lease.check()
    await changes.commit(services, thread, decisions, decisions := changes.replacing(decisions, decision))
    given.audit("decision", change="amended" if len(decision.versions) > 1 else "recorded")
    await post(given, decisions, decision, f"decision-{version.id}", Post(ts="", version=version.id))


def _is_a_successor(version: Version, decision: Decision) -> bool:
    """An outcome is of one choice, so another choice after it is a new decision. An edited message only corrects."""
    is_an_edit = bool(version.message) and any(one.message == version.message for one in decision.versions)
    return bool(decision.outcome) and version.choice != decision.current.choice and not is_an_edit


def _as_successor(version: Version, decision: Decision) -> Version:
    """Drops the reason and the review date if they were only taken over."""
    fields: dict[str, object] = {"replaces": decision.pointer}
    if version.reason == decision.current.reason:
        fields["reason"] = ""
    if version.review == decision.current.review:
        fields |= {"review": None, "review_at": 0}
    return version.model_copy(update=fields)


async def _follow_successor(
    given: ThreadInput, decisions: list[Decision], decision: Decision | None, successor: Pointer, *, replaces: bool
) -> None:
    if decision and (replaces or decision.replaced_by == successor):
        changed = decision.model_copy(update={"replaced_by": successor if replaces else None})
        await given.lease.check()
        await changes.commit(given.services, given.lease.thread, decisions, changes.replacing(decisions, changed))


async def post(
    given: ThreadInput, decisions: list[Decision], decision: Decision, name: str, new: Post
) -> list[Decision]:
    """Posts the decision, and gives the thread's decisions as they are then stored.

    The post is announced in the record first, so that no crash can leave one that later changes would not reach.
    """
    db, thread = given.services.db, given.lease.thread
    announced = decision.model_copy(update={"announced": {**decision.announced, name: new}})
    await store.save(db, thread, decisions, decisions := changes.replacing(decisions, announced))
    if ts := await given.replies.post_unlogged(name, messages.drawn(given.services.slack, decision, new)):
        decision = decision.with_post(new.model_copy(update={"ts": ts}))
    elif new.is_review and not decision.review_refused_at:
        decision = decision.model_copy(update={"review_refused_at": clock.now()})
    await store.save(db, thread, decisions, decisions := changes.replacing(decisions, decision))
    return decisions


async def _delete(given: ThreadInput, decisions: Sequence[Decision], decision: Decision) -> None:
    if refusal := search.refusal_to_delete(given.services, decision, given.incoming.user):
        given.whisper(refusal)
        return
    others = [each for each in decisions if each.id != decision.id]
    await given.lease.check()
    await changes.commit(given.services, given.lease.thread, decisions, others)
    given.audit("decision", change="deleted")
    notice = messages.notice(words.deleted(await given.person(), has_others=bool(others)))
    await given.replies.post_unlogged(f"deleted-{decision.current.id}", notice)


async def _split(given: ThreadInput, decisions: Sequence[Decision], decision: Decision) -> None:
    """Makes a typed amendment a decision of its own. It loses what it only took over from the version before it."""
    posts = tuple(one for one in decision.posts if one.version == decision.current.id)
    if not decision.may_be_two or given.incoming.about not in (one.ts for one in posts):
        given.whisper(words.CHANGED_SINCE)
        return
    *_, earlier, last = decision.versions
    own = {name: value for name, value in last if name in ("choice", "by") or value != getattr(earlier, name)}
    new = Decision.of(Version(**own | {"advice": Advice()}), decision.thread, decision.place, decision.starter)
    rest = {"versions": decision.versions[:-1], "posts": tuple(one for one in decision.posts if one not in posts)}
    after = [*changes.replacing(decisions, decision.model_copy(update=rest)), new.model_copy(update={"posts": posts})]
    await given.lease.check()
    await changes.commit(given.services, given.lease.thread, decisions, after)
    given.audit("decision", change="recorded")


async def _review(given: ThreadInput, decisions: list[Decision]) -> None:
    """Posts each review that is due. One that Slack refuses stays due."""
    await store.schedule_review(given.services.db, given.lease.thread, decisions)
    for decision in list(decisions):
        current = decision.current
        if decision.awaits_review and current.review_at <= clock.now():
            name = f"review-{decision.versions[0].id}-{current.review}"
            decisions = await post(given, decisions, decision, name, Post(ts="", version=current.id, is_review=True))


async def wake_for_reviews(services: Services) -> None:
    """Puts each review that is due in its thread's inbox. The thread is opened again if it has expired.

    People go first: a channel gets one review at a time, and only while no other post is in line there.
    """
    rates = services.slack.rates
    while due := await services.queue.claim(Review, _CLAIM_SECONDS):
        held = []
        for review in due:
            channel, now = review.thread.channel, clock.now()
            if await rates.is_busy(channel) or await rates.reserve(f"reviews:{channel}", 1, 1, now_or_never=True):
                held.append(review)
            else:
                item = Incoming(kind="click", id=f"review:{now}", sent=now, text=str(DecisionButton("review")))
                await services.deliver(review.thread, item, opens=True)
        await services.queue.put_off(held, 0)
        await asyncio.sleep(_APART_SECONDS)
