"""What an edit or a deletion does to a thread: to the message itself, and to each copy that the thread has of one.

A copy is known by its origin. An edit of the origin reaches a copy in the same thread by the message's id. A copy in
another thread is listed in `store/copies`, and that thread is sent an edit of the copy.
"""

from collections.abc import Iterable

from bot.decisions import changes as decisions
from bot.decisions import messages as decision_messages
from bot.decisions import words as decision_words
from bot.decisions.search import LISTING
from bot.poll.asking import read_order
from bot.slack import words as slack_words
from bot.slack.api import is_direct
from bot.slack.reading import readable
from bot.sources import channel
from bot.sources import shown as sources
from bot.sources.words import WITHDRAWN
from bot.store import copies
from bot.store.incoming import EditId, Incoming
from bot.thread_input import ThreadInput
from bot.workspace.panels import panel_set_for
from groupchat import events as e
from groupchat.host import Snapshot, acts, read_command
from groupchat.speech.votes import may_be_votes_for


def edits_of(inputs: frozenset[str], message: str) -> list[EditId]:
    return [edit for id_ in inputs if (edit := EditId.parse(id_)) and edit.message == message]


def is_deleted(state: Snapshot, message: str) -> bool:
    return str(EditId(message)) in state.inputs


def those_that_change(state: Snapshot, events: Iterable[e.Event]) -> list[e.Edited]:
    """Picks the edits that take words or a source out of the discussion. One that adds a preview does not."""
    edits = (event for event in events if isinstance(event, e.Edited))
    said = {entry.id: entry.text for entry in state.entries}
    return [edit for edit in edits if edit.target in state.shown or said.get(edit.target, edit.text) != edit.text]


async def events_for(given: ThreadInput) -> list[e.Event]:
    thread, target = given.lease.thread, given.incoming.about
    is_a_copy = ":" in target  # A message's id is only its time.
    events = await (_of_a_copy(given) if is_a_copy else _of_a_message(given))
    if is_direct(thread.channel) and those_that_change(given.state, events):
        # The next direct message may have a copy of the copy.
        await given.services.withdraw_copies(thread, copies.message(target))
    return events


async def _of_a_message(given: ThreadInput) -> list[e.Event]:
    """Logs an edit or a deletion. One that arrives before its message is kept, and then holds for that message."""
    incoming, state, run, tally = given.incoming, given.state, given.state.live, given.state.tally
    this = EditId.parse(incoming.id)
    assert this, "an edit's id says what it changes"
    is_known = this.message in state.inputs or sources.gone_from(state, this.message, ())
    if any(other.made > this.made for other in edits_of(state.inputs, this.message)):
        return []
    text = await given.services.people.plain(incoming.text)
    if state.is_question(this.message) and (order := await read_order(given.services.people, incoming.text)):
        text = order.question
    await decisions.follow_edit(given, text)
    if not (is_known or incoming.user or this.deletes):
        return []  # An app has changed a message that the panel was never given.
    said = []
    if not (run or is_known or incoming.mentioned) and tally and may_be_votes_for(text, tally.verdict.options):
        by = await given.person()
        said = [e.Said(id=this.message, sent=float(this.message), by=by, text=text, kind="background")]
    if not (run or is_known or said or await given.lease.has_or_expects(this.message)):
        return given.note("")  # This logs only its id, which is enough to refuse an older edit that is still to come.
    panels = await panel_set_for(given.services, given.lease.thread.channel) if incoming.mentioned else None
    if not text and incoming.shown:
        is_question = state.is_question(this.message)
        text = slack_words.SHOWN_AS_TOPIC if is_question else slack_words.see_attached(incoming.shown)
    is_for_us = bool(incoming.user) and (incoming.mentioned or sources.is_for_us(state, this.message))
    shown = await sources.shown_in(given.services, given.lease.thread, this.message, incoming, is_for_us=is_for_us)
    removed = sources.gone_from(state, this.message, shown)
    events = given.interpret(acts.Rewrote(this.message, text, removed), panels=panels)
    assert isinstance(events, list)
    if run and this.deletes and this.message in (given.lease.thread.ts, run.opened.question_id):
        return [*events, e.Ended(reason=e.Reason.ABANDONED)]
    return [*said, *events, *sources.not_yet_in(state, shown)]


async def _of_a_copy(given: ThreadInput) -> list[e.Event]:
    """Erases a copy. A linked thread or the channel is then read again, and a forward is reported as not read."""
    state, copy = given.state, given.incoming.about
    if copy.startswith(LISTING):
        notice = decision_messages.notice(decision_words.listing_is_stale(given.bot_name))
        await given.services.editor.edit(given.lease.thread, copy.removeprefix(LISTING), notice)
        return []
    shown, found = state.shown.get(copy), state.extracted.get(copy)
    kept = [] if given.incoming.is_gone else await channel.files_that_remain(given.services, given.lease.thread, copy)
    removed = (copy,) if shown else sources.gone_from(state, copy, kept)
    if not removed or (found and found.problem == WITHDRAWN):
        return []
    events = given.interpret(acts.Rewrote(copy, "", removed))
    assert isinstance(events, list)
    if shown is None:
        return events
    emptied = events[0].model_copy(update={"keeps_its_name": True})
    results = [event for event in events if isinstance(event, e.Edited) and event.target != copy]
    if shown.where and not given.incoming.is_gone:
        return [emptied, *results]
    return [emptied, *results, e.Extracted(source=copy, problem=WITHDRAWN)]


async def linked_threads_to_check(given: ThreadInput, events: list[e.Event]) -> list[e.Event]:
    """Has linked threads fetched again before these events, since fetching checks who in the channel could read them.

    That is done when a run opens, when one goes on after waiting, and when a guest or an outsider takes part.
    """
    state, run = given.state, given.state.live
    linked = (id_ for id_, shown in state.shown.items() if shown.link and shown.where and shown.kind != "page")
    fetched = {id_: state.extracted[id_].problem for id_ in linked if id_ in state.extracted}
    if any(isinstance(event, e.Opened) for event in events):
        stale = [id_ for id_, problem in fetched.items() if problem != WITHDRAWN]
    elif run and fetched and events and not any(isinstance(event, e.Ended) for event in events):
        goes_on = (
            run.paused
            or run.waits
            or run.open_poll
            or not await given.services.access.is_full_member(given.incoming.user)
        )
        stale = [id_ for id_, problem in fetched.items() if goes_on and not problem]
    else:
        stale = []
    return [e.Edited(target=id_, keeps_its_name=True, redo=False) for id_ in stale]


def as_new_request(given: ThreadInput) -> Incoming | None:
    """Returns the edited message, if the edit asks something of the bot that has had no answer yet.

    That is a mention added to a message, new words in one that opened no run, a decision or an outcome.
    The last two count even during a run.
    """
    incoming, state = given.incoming, given.state
    message = incoming.about
    if not incoming.mentioned or state.is_question(message):
        return None
    if any(other.made > incoming.sent for other in edits_of(state.inputs, message)):
        return None
    request = incoming.model_copy(update={"kind": "message", "id": message, "about": "", "mention_is_new": True})
    if (
        (order := read_command(readable(incoming.text, {})))
        and order.command.name in ("decided", "outcome")
        and order.words
    ):
        return request
    was_said = any(entry.id == message for entry in state.entries)
    was_answered = not was_said and not state.inputs.isdisjoint((message, refusal_id(message)))
    # Slack may also report a new mention as an event of its own, and that may have been answered first.
    return None if state.live or incoming.mention_is_new == was_answered else request


def refusal(given: ThreadInput, why: str) -> list[e.Event]:
    """Says in the thread why a message opens no run. An edit of that message is then read as a new request."""
    if given.state.live:
        return given.note(why)
    id_ = refusal_id(given.incoming.id)
    return [] if id_ in given.state.inputs and not given.incoming.mention_is_new else [e.Noted(id=id_, note=why)]


def refusal_id(message: str) -> str:
    """Names a refusal. With the message's own id, a later run would not read the question from the thread."""
    return f"refused:{message}"
