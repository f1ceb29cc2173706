"""A message at the top of a direct message, which may be meant for an unfinished discussion in a thread there."""

from contextlib import suppress
from dataclasses import replace

from bot.intake import act
from bot.slack import words
from bot.sources.shown import RECENT_SECONDS, previous_thread
from bot.store import threads
from bot.store.database import Thread
from bot.thread_input import ThreadInput
from groupchat import clock
from groupchat import events as e
from groupchat.host import RunSnapshot, Snapshot, acts, write_it_there


async def placed(given: ThreadInput, line: acts.Typed) -> acts.Typed | acts.Notice:
    """Says where to write a command. Any other line is marked with the run that it may be meant for."""
    if (other := await _unfinished(given)) is None:
        return line
    (thread, run), services, incoming = other, given.services, given.incoming
    if not run.ended and run.is_stopped_by(line):
        await services.deliver(thread, act("stop", incoming.id, incoming.user))
        return acts.Notice(words.stopping(1))
    link = services.slack.link(thread.channel, thread.ts, thread.ts)
    if run.is_steered_by(line):
        return acts.Notice(write_it_there(link), public=True)
    return replace(line, beside=e.OtherRun(link=link, awaited=run.awaited, is_read=services.config.steering))


async def _unfinished(given: ThreadInput) -> tuple[Thread, RunSnapshot] | None:
    """Finds the conversation's latest run that is live or has just failed. One that waits for the person is first."""
    services, own, found = given.services, given.lease.thread, []
    candidates = {
        *await services.queue.active_threads(own.channel),
        await previous_thread(services, own, given.incoming),
    }
    for thread in filter(None, candidates - {own}):
        with suppress(e.UnreadableRecord):
            run = Snapshot().after(await threads.read_log(services.db, thread)).run
            if run and (not run.ended or (run.awaited and run.updated_at > clock.now() - RECENT_SECONDS)):
                found.append((thread, run))
    return max(found, key=lambda one: (bool(one[1].awaited), one[1].opened.sent), default=None)
