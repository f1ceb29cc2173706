"""Showing the team's vote under a verdict, and marking the verdict before it as superseded."""

from bot.poll import messages
from bot.slack.api import Slack
from bot.slack.editor import Editor
from bot.slack.poster import Poster
from bot.slack.status import Status
from bot.store.lease import Lease
from groupchat.host import Poll


def card_name(run: int, *, is_second: bool) -> str:
    """A run that was reopened can close a second time."""
    return f"closing-{run}-again" if is_second else f"closing-{run}"


def _tally_name(poll: Poll) -> str:
    return f"tally-{poll.run}"


class PollView:
    """The tally is a message of the bot's own, because it is edited often and an edit may lose a persona."""

    def __init__(self, slack: Slack, editor: Editor, lease: Lease, poster: Poster) -> None:
        self._slack, self._lease, self._poster = slack, lease, poster
        self._edits = Status(editor, lease.thread)
        self._is_behind = False

    async def open(self, poll: Poll) -> None:
        await self._poster.post(_tally_name(poll), messages.tally(poll))

    async def count(self, poll: Poll) -> None:
        """Many votes at once share an edit. `settle` makes sure of the last."""
        tally = messages.tally(poll)
        ts = await self._poster.post(_tally_name(poll), tally)  # A verdict from before format 6 has none yet.
        self._edits.progress(ts, lambda: tally)
        self._is_behind = True

    async def settle(self, poll: Poll | None) -> None:
        ts = self._lease.posts.get(_tally_name(poll)) if poll else None
        if poll and ts and (self._is_behind or self._lease.needs_reconcile):
            await self._edits.settle(ts, messages.tally(poll))
        self._is_behind = False

    async def supersede(self, poll: Poll) -> None:
        """Marks the one before `poll`, once that one's card is in the thread."""
        old, thread, posts = poll.superseded, self._lease.thread, self._lease.posts
        if old is None or (later := self._card_ts(poll)) is None:
            return
        link = self._slack.link(thread.channel, later, thread.ts)
        if ts := self._card_ts(old):
            await self._edits.settle(ts, messages.superseded_card(old, link))
        if old.run != poll.run and (ts := posts.get(_tally_name(old))):
            await self._edits.settle(ts, messages.closed_tally(old, link))

    def _card_ts(self, poll: Poll) -> str | None:
        return self._lease.posts.get(f"{card_name(poll.run, is_second=poll.is_second_card)}.0")

    def close(self) -> None:
        self._edits.close()
