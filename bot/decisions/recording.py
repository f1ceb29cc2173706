"""Recording, amending, deleting and reviewing a thread's decisions. Only a person records one.

Each of these is done again if its worker dies, because its inbox item is taken out last. So each is safe to repeat.
"""

from collections.abc import Sequence

from bot.decisions import changes, messages, record, search, store, words
from bot.decisions.record import Decision, Post
from bot.services import Services
from bot.slack.forms import Mistakes
from bot.slack.messages import DecisionButton
from bot.store.incoming import Advice, Incoming, Version
from bot.store.queue import Review
from bot.thread_input import ThreadInput
from groupchat import clock
from groupchat import events as e
from groupchat.events import UnreadableRecord

_CLAIM_SECONDS = 300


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
)
"""Each of the form's blocks, with its title and the fields that it sets."""


async def _save_form(given: ThreadInput, decisions: list[Decision], decision: Decision | None, entry: Version) -> None:
    if not given.incoming.based_on:
        decision = record.on_question(decisions, entry.advice)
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
    if decision is None:
        starter = (*(each.starter for each in decisions), *given.state.starters, version.by)[0]
        decision = Decision.of(version, thread, search.place_of(thread.channel, version.by.id), starter)
    elif not decision.version(version.id):
        asked = decision.current.advice.model_dump(include={"question", "question_id"}, exclude_defaults=True)
        decision = decision.amended(version.model_copy(update={"advice": version.advice.model_copy(update=asked)}))
    await given.lease.check()
    await changes.commit(services, thread, decisions, decisions := changes.replacing(decisions, decision))
    given.audit("decision", change="amended" if len(decision.versions) > 1 else "recorded")
    await _post(given, decisions, decision, f"decision-{version.id}", Post(ts="", version=version.id))


async def _post(
    given: ThreadInput, decisions: list[Decision], decision: Decision, name: str, post: Post
) -> list[Decision]:
    """Posts the decision, and gives the thread's decisions as they are then stored.

    The post is announced in the record first, so that no crash can leave one that later changes would not reach.
    """
    db, thread = given.services.db, given.lease.thread
    announced = decision.model_copy(update={"announced": {**decision.announced, name: post}})
    await store.save(db, thread, decisions, decisions := changes.replacing(decisions, announced))
    if ts := await given.replies.post_unlogged(name, messages.drawn(decision, post)):
        decision = decision.with_post(post.model_copy(update={"ts": ts}))
    elif post.is_review and not decision.review_refused_at:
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
    posts = tuple(post for post in decision.posts if post.version == decision.current.id)
    if not decision.may_be_two or given.incoming.about not in (post.ts for post in posts):
        given.whisper(words.CHANGED_SINCE)
        return
    *_, earlier, last = decision.versions
    own = {name: value for name, value in last if name in ("choice", "by") or value != getattr(earlier, name)}
    new = Decision.of(Version(**own | {"advice": Advice()}), decision.thread, decision.place, decision.starter)
    rest = {"versions": decision.versions[:-1], "posts": tuple(post for post in decision.posts if post not in posts)}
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
            decisions = await _post(given, decisions, decision, name, Post(ts="", version=current.id, is_review=True))


async def wake_for_reviews(services: Services) -> None:
    """Puts each review that is due in its thread's inbox. The thread is opened again if it has expired."""
    for review in await services.queue.claim(Review, _CLAIM_SECONDS):
        now = clock.now()
        due = Incoming(kind="click", id=f"review:{now}", sent=now, text=str(DecisionButton("review")))
        await services.deliver(review.thread, due, opens=True)
