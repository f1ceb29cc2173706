"""Edits and deletions of what people wrote."""

from bot.slack import words as slack_words
from bot.sources import previous
from bot.sources import shown as sources
from bot.store.incoming import EditId, Incoming
from bot.thread_input import ThreadInput
from bot.workspace.panels import panel_set_for
from groupchat import events as e
from groupchat.host import acts


def edits_of(inputs: frozenset[str], message: str) -> list[EditId]:
    return [edit for id_ in inputs if (edit := EditId.parse(id_)) and edit.message == message]


async def edit(given: ThreadInput) -> list[e.Event]:
    """An edit may overtake its message, so during a run it is kept even for one that the log does not have yet."""
    incoming, state, run = given.incoming, given.state, given.state.live
    this = EditId.parse(incoming.id)
    assert this, "an edit's id says what it changes"
    earlier = edits_of(state.inputs, this.message)
    is_known = this.message in state.inputs or sources.gone_from(state, this.message, ())
    if any(other.made > this.made for other in earlier) or not (run or earlier or is_known):
        return []
    text = await given.services.people.plain(incoming.text)
    panels = await panel_set_for(given.services, given.lease.thread.channel) if incoming.mentioned else None
    if not text and incoming.shown:
        text = (
            slack_words.SHOWN_AS_TOPIC if state.is_question(this.message) else slack_words.see_attached(incoming.shown)
        )
    shown = await sources.shown_in(given.services, given.lease.thread, this.message, incoming)
    removed = sources.gone_from(state, this.message, shown)
    events = given.interpret(acts.Rewrote(this.message, text, removed), panels=panels)
    assert isinstance(events, list)
    if removed or any(entry.id == this.message and entry.text != text for entry in state.entries):
        await previous.withdraw(given.services, given.lease.thread)
    if run and this.deletes and this.message in (given.lease.thread.ts, run.opened.question_id):
        return [*events, e.Ended(reason=e.Reason.ABANDONED)]
    return [*events, *sources.not_yet_in(state, shown)]


def as_new_request(given: ThreadInput) -> Incoming | None:
    """The edited message, if the edit asks something of the bot that has had no answer yet.

    That is a mention added to a message, or new words in one that opened no run, such as one that was refused.
    """
    incoming, state = given.incoming, given.state
    message = incoming.about
    if state.live or not incoming.mentioned or state.is_question(message):
        return None
    if any(other.made > incoming.sent for other in edits_of(state.inputs, message)):
        return None
    was_said = any(entry.id == message for entry in state.entries)
    was_answered = not was_said and not state.inputs.isdisjoint((message, refusal_id(message)))
    # Slack may also report a new mention as an event of its own, and that may have been answered first.
    if incoming.mention_is_new == was_answered:
        return None
    return incoming.model_copy(update={"kind": "message", "id": message, "about": "", "mention_is_new": True})


def refusal_id(message: str) -> str:
    """Not the message's own, so that a later run still reads the question from the thread."""
    return f"refused:{message}"
