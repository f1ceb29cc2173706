"""Recording how a decision turned out: from the form, from `outcome: …`, or by offering the buttons for a reply."""

import re
from contextlib import suppress

from bot.decisions import changes, messages, recording, store, words
from bot.decisions.record import Decision, Post
from bot.slack.api import is_direct
from bot.store.incoming import Outcome
from bot.thread_input import ThreadInput
from groupchat import events as e
from groupchat.events import UnreadableRecord
from groupchat.host import acts, command_in
from groupchat.speech.typed import has_question_mark, is_aside, is_thanks

MAX_NOTE = 1500
"""A button's value has to hold a note, and takes 2,000 characters."""
_RESULT = re.compile(r"(?is)[*_`]*(held|mixed|reversed)(?![^\W_])[*_`]*[\s,.:;!]*(?:[-–—]\s+)?(.*)")
_OFFER_SECONDS = 3600


async def typed(given: ThreadInput, text: str) -> list[e.Event]:
    """Records an outcome of the thread's latest decision. An edit of the message changes the one that it recorded."""
    try:
        decisions = await changes.load(given.services, given.lease.thread)
    except UnreadableRecord:
        return given.note(words.UNREADABLE)
    if not decisions:
        return given.note(f"{words.NOTHING_DECIDED} {words.how_to_record(given.bot_name)}")
    if len(text) > MAX_NOTE:
        return given.note(words.too_long(len(text), MAX_NOTE, "an outcome"))
    id_ = given.incoming.id
    decision = next((each for each in decisions if each.outcome_with(id_)), decisions[-1])
    if found := _RESULT.match(text):
        fields = {"id": id_, "at": given.incoming.sent, "by": await given.person(), "note": found[2].strip()}
        await save(given, decisions, decision, Outcome.model_validate({**fields, "result": found[1].lower()}))
    else:
        await given.replies.post_unlogged(f"which-{id_}", messages.which_outcome(decision, text))
    return given.note("")


async def from_the_form(given: ThreadInput, decision_id: str, outcome: Outcome) -> list[e.Event]:
    try:
        decisions = await changes.load(given.services, given.lease.thread)
    except UnreadableRecord:
        return given.whisper(words.UNREADABLE)
    if (decision := next((each for each in decisions if each.id == decision_id), None)) is None:
        return given.whisper(words.DELETED_SINCE)
    await save(given, decisions, decision, outcome)
    return []


async def save(given: ThreadInput, decisions: list[Decision], decision: Decision, outcome: Outcome) -> None:
    decision = decision.with_outcome(outcome)
    await given.lease.check()
    await changes.commit(
        given.services, given.lease.thread, decisions, decisions := changes.replacing(decisions, decision)
    )
    given.audit("decision", change="outcome")
    if all(post.outcome != outcome.id for post in decision.posts):
        post = Post(ts="", version=decision.current.id, outcome=outcome.id)
        await recording.post(given, decisions, decision, f"outcome-{outcome.id}", post)


async def take_as_an_answer(given: ThreadInput, line: acts.Typed) -> bool:
    """Offers the buttons for a reply under a review that awaits its outcome. Returns whether that is all to be done."""
    incoming, is_private = given.incoming, is_direct(given.lease.thread.channel)
    is_talk = not line.text or line.aside or is_aside(line.text) or is_thanks(line.text)
    if given.state.live or is_talk or command_in(line) or (line.addressed and has_question_mark(line.text)):
        return False
    waiting = []
    with suppress(UnreadableRecord):
        decisions = await store.load(given.services.db, given.lease.thread)
        waiting = [each for each in decisions if each.awaits_outcome and each.review_posted < incoming.sent]
    if not waiting:
        return False
    decision = max(waiting, key=lambda each: each.review_posted)
    # People may go on talking under a review, and are not asked at every line.
    if is_new := await given.lease.first_time(f"offer:{decision.id}:{incoming.user}:{incoming.sent // _OFFER_SECONDS}"):
        given.replies.show_only(incoming.user, messages.which_outcome(decision, line.text[:MAX_NOTE]))
    return not line.addressed or (is_private and is_new)
