"""Shows the team's vote under a verdict. It is mrkdwn, where escaping leaves no way to forge a link."""

from dataclasses import replace

from bot.poll import words
from bot.slack.api import Json, Slack
from bot.slack.editor import Editor
from bot.slack.markup import label, line, linked, mrkdwn
from bot.slack.messages import Message, PollButton, actions, button, context, markdown, section
from bot.slack.poster import Poster
from bot.slack.status import Status
from bot.slack.words import names
from bot.store.lease import Lease
from groupchat.host import Poll
from groupchat.speech.options import lettered

_MOST_IN_A_ROW = 25
_FOR_ALL_OPTIONS = 8000
"""Characters, of the 13,000 or so that a message's blocks may have."""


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
        await self._poster.post(_tally_name(poll), tally(poll))

    async def count(self, poll: Poll) -> None:
        """Many votes at once share an edit. `settle` makes sure of the last."""
        counted = tally(poll)
        ts = await self._poster.post(_tally_name(poll), counted)  # A verdict from before format 6 has none yet.
        self._edits.progress(ts, lambda: counted)
        self._is_behind = True

    async def settle(self, poll: Poll | None) -> None:
        ts = self._lease.posts.get(_tally_name(poll)) if poll else None
        if poll and ts and (self._is_behind or self._lease.needs_reconcile):
            await self._edits.settle(ts, tally(poll))
        self._is_behind = False

    async def supersede(self, poll: Poll) -> None:
        """Marks the one before `poll`, once that one's card is in the thread."""
        old, thread, posts = poll.superseded, self._lease.thread, self._lease.posts
        if old is None or (later := self._card_ts(poll)) is None:
            return
        link = self._slack.link(thread.channel, later, thread.ts)
        if ts := self._card_ts(old):
            await self._edits.settle(ts, superseded_card(old, link))
        if old.run != poll.run and (ts := posts.get(_tally_name(old))):
            await self._edits.settle(ts, closed_tally(old, link))

    def _card_ts(self, poll: Poll) -> str | None:
        return self._lease.posts.get(f"{card_name(poll.run, is_second=poll.is_second_card)}.0")

    def close(self) -> None:
        self._edits.close()


def _counts(poll: Poll) -> list[Json]:
    room, blocks = min(1000, _FOR_ALL_OPTIONS // len(poll.verdict.options)) // 2, []
    for letter, option in lettered(poll.verdict.options).items():
        voters = poll.voters_for(option)
        who = f" ({line(names(voters), room)})" if voters else ""
        blocks.append(f"{letter}. {line(option, room)} — *{len(voters)}*{who}")
    rows = max(1, 2900 // (2 * room + 30))
    return [section("\n".join(blocks[at : at + rows])) for at in range(0, len(blocks), rows)]


def _tally_text(poll: Poll) -> str:
    counts = (f"{label(option, 40)} {len(poll.voters_for(option))}" for option in poll.verdict.options)
    return line(f"{words.TEAM_VOTE}: {' · '.join(counts)}", 1000)


def update_button(poll: Poll) -> Json:
    return button(words.UPDATE, PollButton(poll.id, "update"))


def tally(poll: Poll) -> Message:
    votes = [
        button(label(words.vote_for(letter, option), 40), PollButton(poll.id, "vote", place))
        for place, (letter, option) in enumerate(lettered(poll.verdict.options).items())
    ]
    carried = poll.setup.kind == "update" and poll.superseded and poll.superseded.votes
    blocks = [
        section(f"*{words.TEAM_VOTE}*"),
        *_counts(poll),
        *actions(*votes[:_MOST_IN_A_ROW]),
        *actions(*votes[_MOST_IN_A_ROW:]),
        context(f"{words.HOW_TO_VOTE} {words.CARRIED_OVER}" if carried else words.HOW_TO_VOTE),
        *actions(button(words.RECORD, PollButton(poll.id, "record"), "primary"), update_button(poll)),
    ]
    return Message(_tally_text(poll), blocks)


def closed_tally(poll: Poll, later: str) -> Message:
    note = context(words.vote_superseded(linked(later, words.LATER_VERDICT)))
    return Message(_tally_text(poll), [section(f"*{words.TEAM_VOTE}*"), *_counts(poll), note])


def superseded_card(poll: Poll, later: str) -> Message:
    """Its first part. It names the chair, since an edit may lose the persona."""
    chair, first = mrkdwn(poll.setup.panel.moderator.name), markdown(poll.closing.text)[0]
    note = section(words.card_superseded(chair, linked(later, words.LATER_VERDICT)))
    return replace(first, text=words.card_superseded(chair, words.LATER_VERDICT), blocks=[note, *first.blocks])
