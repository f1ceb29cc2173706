"""Shows the team's vote under a verdict. It is mrkdwn, where escaping leaves no way to forge a link."""

from dataclasses import replace

from bot.poll import words
from bot.slack.api import Json, Slack
from bot.slack.editor import Editor, Status
from bot.slack.markup import label, line, linked, mrkdwn
from bot.slack.messages import Message, PollButton, actions, button, context, markdown, section
from bot.slack.poster import Poster
from bot.slack.words import names
from bot.store.lease import Lease
from groupchat.host import Poll
from groupchat.speech.options import lettered

_MOST_IN_A_ROW = 25
_FOR_ALL_OPTIONS = 8000
"""Characters, of the 13,000 or so that a message's blocks may have."""


def card_name(run: int, *, is_second: bool) -> str:
    """Names the post of a run's closing. A run that was reopened can close a second time."""
    return f"closing-{run}-again" if is_second else f"closing-{run}"


def _tally_name(poll: Poll) -> str:
    return f"tally-{poll.run}"


class PollView:
    """Keeps the tally current. It goes under the bot's own name, because an edit may lose a persona."""

    def __init__(self, slack: Slack, editor: Editor, lease: Lease, poster: Poster) -> None:
        self._slack, self._lease, self._poster = slack, lease, poster
        self._edits = Status(editor, lease.thread)
        self._is_behind = False

    async def open(self, poll: Poll) -> None:
        await self._poster.post(_tally_name(poll), _tally(poll))

    async def count(self, poll: Poll) -> None:
        """Shows a new vote. Many at once share an edit, and `settle` makes sure of the last."""
        tally = _tally(poll)
        ts = await self._poster.post(_tally_name(poll), tally)  # A verdict from before format 6 has none yet.
        self._edits.progress(ts, lambda: tally)
        self._is_behind = True

    async def settle(self, poll: Poll | None) -> None:
        ts = self._lease.posts.get(_tally_name(poll)) if poll else None
        if poll and ts and (self._is_behind or self._lease.needs_reconcile):
            await self._edits.settle(ts, _tally(poll))
        self._is_behind = False

    async def supersede(self, poll: Poll) -> None:
        """Marks the verdict before `poll` as superseded, once the new card is in the thread."""
        old, thread, posts = poll.superseded, self._lease.thread, self._lease.posts
        if old is None or (later := self._card_ts(poll)) is None:
            return
        link = linked(self._slack.link(thread.channel, later, thread.ts), words.LATER_VERDICT)
        if ts := self._card_ts(old):
            await self._edits.settle(ts, _superseded_card(old, link))
        if old.run != poll.run and (ts := posts.get(_tally_name(old))):
            await self._edits.settle(ts, _tally_with(old, context(words.vote_superseded(link))))

    def _card_ts(self, poll: Poll) -> str | None:
        return self._lease.posts.get(f"{card_name(poll.run, is_second=poll.is_second_card)}.0")

    def close(self) -> None:
        self._edits.close()


def _tally_with(poll: Poll, *below: Json) -> Message:
    """Builds the message that lists each option's votes and voters, with the given blocks under them."""
    room, lines, counts = min(1000, _FOR_ALL_OPTIONS // len(poll.verdict.options)) // 2, [], []
    for letter, option in lettered(poll.verdict.options).items():
        voters = poll.voters_for(option)
        who = f" ({line(names(voters), room)})" if voters else ""
        lines.append(f"{letter}. {line(option, room)} — *{len(voters)}*{who}")
        counts.append(f"{label(option, 40)} {len(voters)}")
    rows = max(1, 2900 // (2 * room + 30))
    sections = [section("\n".join(lines[at : at + rows])) for at in range(0, len(lines), rows)]
    text = line(f"{words.TEAM_VOTE}: {' · '.join(counts)}", 1000)
    return Message(text, [section(f"*{words.TEAM_VOTE}*"), *sections, *below])


def update_button(poll: Poll) -> Json:
    return button(words.UPDATE, PollButton(poll.id, "update"))


def _tally(poll: Poll) -> Message:
    votes = [
        button(label(f"Vote {letter}: {option}", 40), PollButton(poll.id, "vote", place))
        for place, (letter, option) in enumerate(lettered(poll.verdict.options).items())
    ]
    carried = poll.setup.kind == "update" and poll.superseded and poll.superseded.votes
    return _tally_with(
        poll,
        *actions(*votes[:_MOST_IN_A_ROW]),
        *actions(*votes[_MOST_IN_A_ROW:]),
        context(f"{words.HOW_TO_VOTE} {words.CARRIED_OVER}" if carried else words.HOW_TO_VOTE),
        *actions(button(words.RECORD, PollButton(poll.id, "record"), "primary"), update_button(poll)),
    )


def _superseded_card(poll: Poll, link: str) -> Message:
    """Marks a card's first part as superseded. The mark names the chair, since an edit may lose the persona."""
    chair, first = mrkdwn(poll.setup.panel.moderator.name), markdown(poll.closing.text)[0]
    note = section(words.card_superseded(chair, link))
    return replace(first, text=words.card_superseded(chair, words.LATER_VERDICT), blocks=[note, *first.blocks])
