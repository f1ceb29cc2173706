"""Beginning a run in Slack: the engine has decided what to open, and this adds what the thread already holds."""

from bot.discussions import history
from bot.discussions.thread_input import ThreadInput
from bot.slack import files, words
from bot.store import team
from groupchat.host import events as e


async def with_thread(given: ThreadInput, opened: e.Opened) -> list[e.Event]:
    """The earlier messages and their files, and then the opening. With no topic, the thread itself is one."""
    services, incoming, thread = given.services, given.incoming, given.lease.thread
    messages = await history.read(services, thread)
    said, attached = await history.before(services, thread, messages or [], incoming, given.state)
    attached += files.attached_to(incoming)
    known = {entry.id: entry.text for entry in given.state.entries} | {event.id: event.text for event in said}
    # What is typed into a form leaves no message of its own.
    asked = [e.Noted(note=words.asked(e.author(opened), opened.text))] if opened.text and incoming.about else []
    if topic := opened.text or known.get(opened.source):
        opened = opened.model_copy(update={"text": topic})
    elif known or attached:
        opened = opened.model_copy(update={"text": words.THREAD_AS_TOPIC, "source": ""})
    else:
        return given.note(words.ask_for_topic(given.bot_name, opened.panel))
    await history.catch_up(services, thread, messages or [], incoming.sent, again=True)
    await team.remember(services.db, incoming.user, thread, opened.panel.name)
    events = [*said, *asked, *await files.read(services.slack, attached), opened]
    if messages is None and thread.ts != incoming.id:
        events.append(e.Noted(note=words.COULD_NOT_READ))
    return events
