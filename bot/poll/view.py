"""Shows a sealed poll in its thread, and reminds people of it. Until it closes, nothing here reads an answer."""

from dataclasses import replace

from bot.poll import words
from bot.services import Services
from bot.slack.editor import Status
from bot.slack.markup import line, linked
from bot.slack.messages import Message, PollButton, actions, button, context, section
from bot.slack.poster import Poster
from bot.store import polls, threads
from bot.store.lease import Lease
from groupchat import clock
from groupchat import events as e
from groupchat.host import Poll, RunSnapshot, reminder_time


def _name(run: RunSnapshot) -> str:
    return f"poll-{run.number}"


def _drawn(run: RunSnapshot, poll: Poll) -> Message:
    heading = section(f"*{words.TITLE}*\n{line(words.who_and_until(poll), 2800)}")
    if not (poll.is_open or poll.closed):
        return Message(words.ENDED_UNREAD, [heading, context(words.ENDED_UNREAD)])
    progress = words.progress(poll)
    message = Message(
        line(f"{words.TITLE}: {progress}. {words.who_and_until(poll)}", 1000), [heading, section(f"*{progress}*")]
    )
    below = [context(line(words.why_closed(poll)))]
    if poll.is_open:
        below = [*actions(button(words.ANSWER, PollButton(run.opened.seed), "primary")), context(words.HOW_IT_WORKS)]
    return replace(message, blocks=[*message.blocks, *below])


class PollView:
    """Keeps the poll's message current, and its entry in the list of open polls."""

    def __init__(self, services: Services, lease: Lease, poster: Poster) -> None:
        self._services, self._lease, self._poster = services, lease, poster
        self._edits = Status(services.editor, lease)

    async def follow(self, event: e.Event, run: RunSnapshot) -> None:
        if (poll := run.poll) is None:
            return
        if isinstance(event, e.PollOpened):
            await self._list(poll)
            await self._poster.post(_name(run), _drawn(run, poll))
        elif isinstance(event, e.PollAnswered | e.Reminded | e.PollClosed | e.Ended):
            await self._list(poll)
            if ts := self._lease.posts.get(_name(run)):
                await self._edits.settle(ts, _drawn(run, poll))
        if isinstance(event, e.Reminded) and poll.is_open:
            await self._remind(run, poll)

    async def _list(self, poll: Poll) -> None:
        db, thread, opened = self._services.db, self._lease.thread, poll.opened
        if poll.is_open:
            due = opened.deadline if poll.is_reminded else reminder_time(opened)
            entry = polls.OpenPoll(awaited=tuple(person.id for person in poll.silent), due=due)
            await polls.put(db, thread, entry, opened.deadline - clock.now())
        else:
            await polls.remove(db, thread)

    async def _remind(self, run: RunSnapshot, poll: Poll) -> None:
        """Sends a direct message with only a link, since the person may have left the channel. None goes out twice."""
        slack, thread = self._services.slack, self._lease.thread
        link = slack.link(thread.channel, self._lease.posts.get(_name(run), thread.ts), thread.ts)
        text = f"{line(words.reminder(e.author(run.opened), poll.opened.until))} {linked(link, words.ANSWER)}"
        message = Message(text, [section(text)]).arguments()
        for person in poll.silent:
            is_allowed = not await self._services.access.refusal(person.id)
            if is_allowed and await self._lease.first_time(f"reminded:{run.number}:{person.id}"):
                await slack.attempt(
                    "chat.postMessage", repeatable=False, channel=person.id, unfurl_links=False, **message
                )


async def wake_overdue(services: Services) -> None:
    """Wakes each poll whose time has come by this process's clock, and drops the entries of threads that are gone.

    The queue wakes it too, but by Redis's clock, which need not be the one that the deadline was set by.
    """
    for thread, poll in (await polls.all_open(services.db)).items():
        if not await threads.is_known(services.db, thread):
            await polls.remove(services.db, thread)
        elif poll.due <= clock.now():
            await threads.request_reconcile(services.db, thread)
            await services.jobs.add(thread)
