"""Edits and deletions of what people wrote."""

from bot.discussions.thread_input import ThreadInput
from bot.slack import files
from bot.store.incoming import EditId
from bot.workspace.panels import panel_set_for
from groupchat.host import acts, interpret, split_panel
from groupchat.host import events as e


def edits_of(inputs: frozenset[str], message: str) -> list[EditId]:
    return [edit for id_ in inputs if (edit := EditId.parse(id_)) and edit.message == message]


async def edit(given: ThreadInput) -> list[e.Event]:
    """An edit may overtake its message, so during a run it is kept even for one that the log does not have yet."""
    incoming, state, run = given.incoming, given.state, given.state.live
    this = EditId.parse(incoming.id)
    assert this, "an edit's id says what it changes"
    earlier = edits_of(state.inputs, this.message)
    if any(other.made > this.made for other in earlier) or not (run or earlier or this.message in state.inputs):
        return []
    text = await given.services.people.plain(incoming.text)
    if incoming.mentioned:
        panel_set = await panel_set_for(given.services, given.lease.thread.channel)
        text = split_panel(text, panel_set.panels)[1] or text
    attached = {files.text_id(this.message, file) for file in incoming.files}
    removed = sorted(id_ for id_ in state.inputs - attached if files.is_text_of_a_file(id_, this.message))
    events = interpret(given.context(), acts.Rewrote(this.message, text, tuple(removed)))
    assert isinstance(events, list)
    if run and this.deletes and this.message in (given.lease.thread.ts, run.opened.source or run.opened.id):
        return [*events, e.Ended(reason=e.Reason.ABANDONED)]
    return events
