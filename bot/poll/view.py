"""Shows the team's vote under a verdict. It is mrkdwn, where escaping leaves no way to forge a link."""

from collections.abc import Iterable, Sequence

from bot.poll import words
from bot.poll.verdicts import advice_on
from bot.slack.api import Json, Slack
from bot.slack.editor import Editor, Status
from bot.slack.markup import label, line, linked
from bot.slack.messages import Message, PollButton, actions, button, context, section
from bot.slack.poster import Poster
from bot.slack.replies import Replies
from bot.slack.words import names
from bot.store.lease import Lease
from groupchat import events as e
from groupchat.host import Poll, Snapshot
from groupchat.speech.options import lettered
from groupchat.speech.votes import may_be_votes_for, says_it_is_a_vote, vote_in

_MOST_IN_A_ROW = 25
_FOR_ALL_OPTIONS = 8000
"""Characters, of the 13,000 or so that a message's blocks may have."""


def _tally_name(poll: Poll) -> str:
    return f"tally-{poll.run}"


class PollView:
    """Keeps the tally current. It goes under the bot's own name, because an edit may lose a persona."""

    def __init__(self, slack: Slack, editor: Editor, lease: Lease, poster: Poster, replies: Replies) -> None:
        self._slack, self._lease, self._poster, self._replies = slack, lease, poster, replies
        self._edits = Status(editor, lease.thread)
        self._is_behind = False

    async def open(self, poll: Poll) -> None:
        await self._poster.post(_tally_name(poll), _tally(poll))
        await self._ask_about(poll, (one.event for one in poll.voiced))

    async def follow(self, poll: Poll, event: e.Input) -> None:
        """Shows what a press, a message or an edit does to the vote. Many share an edit, which `settle` ensures."""
        id_ = event.target if isinstance(event, e.Edited) else event.id
        voiced = [one.event for one in poll.voiced if one.event.id == id_]
        if is_counted := any(vote.id == id_ for vote in poll.votes.values()):
            self._replies.react(id_, "white_check_mark")
        if is_counted or (voiced and isinstance(event, e.Edited)):
            tally = _tally(poll)
            ts = await self._poster.post(_tally_name(poll), tally)  # A verdict from before format 6 has none yet.
            self._edits.progress(ts, lambda: tally)
            self._is_behind = True
        elif isinstance(event, e.Said) and event.kind != "quoted" and vote_in(event.text, poll.verdict.options):
            voiced = [event]  # Another question is on its way to a verdict, and this may be meant for either.
        await self._ask_about(poll, voiced)

    async def _ask_about(self, poll: Poll, voiced: Iterable[e.Input]) -> None:
        """Offers buttons for each person's last line that may be a later vote. Mere talk gets them once an option."""
        unclear = {}
        for said in voiced:
            if not (isinstance(said, e.Said | e.Opened) and said.by and said.by.id):
                continue
            vote, options = poll.votes.get(said.by.id), may_be_votes_for(said.text, poll.verdict.options)
            if options and not (vote and (vote.sent >= said.sent or options == [vote.option])):
                unclear[said.by.id] = (said.id if says_it_is_a_vote(said.text) else said.by.id, options)
        for user, (asked, options) in unclear.items():
            keys = [f"vote:{poll.opened.question_id}:{asked}:{poll.verdict.options.index(one)}" for one in options]
            if any([await self._lease.first_time(key) for key in keys]):
                text = line(words.COUNT_THIS.format(" or ".join(options)), 2000)
                self._replies.show_only(user, Message(text, [section(text), *_vote_buttons(poll, options)]))

    async def settle(self, poll: Poll | None) -> None:
        ts = self._lease.posts.get(_tally_name(poll)) if poll else None
        if poll and ts and (self._is_behind or self._lease.needs_reconcile):
            await self._edits.settle(ts, _tally(poll))
        self._is_behind = False

    async def close_earlier(self, poll: Poll, card: str, state: Snapshot) -> None:
        """Closes the vote before this one, whose `card` has that `ts`. Another question can still be decided."""
        old, thread = poll.superseded, self._lease.thread
        if old is None or old.run == poll.run or (ts := self._lease.posts.get(_tally_name(old))) is None:
            return
        link = linked(self._slack.link(thread.channel, card, thread.ts), words.LATER_VERDICT)
        below = [context(words.vote_closed(link)), *actions(_record_button(old))]
        if advice_on(state, old).has_same_question(advice_on(state, poll)):
            below = [context(words.vote_superseded(link))]
        await self._edits.settle(ts, _tally_with(old, *below))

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


def _record_button(poll: Poll) -> Json:
    return button(words.RECORD, PollButton(poll.id, "record"), "primary")


def update_button(poll: Poll) -> Json:
    return button(words.UPDATE, PollButton(poll.id, "update"))


def _vote_buttons(poll: Poll, options: Sequence[str]) -> list[Json]:
    votes = [
        button(label(f"Vote {letter}: {option}", 40), PollButton(poll.id, "vote", place))
        for place, (letter, option) in enumerate(lettered(poll.verdict.options).items())
        if option in options
    ]
    return [*actions(*votes[:_MOST_IN_A_ROW]), *actions(*votes[_MOST_IN_A_ROW:])]


def _tally(poll: Poll) -> Message:
    old = poll.superseded
    carried = old and old.run != poll.run and old.opened.question_id == poll.opened.question_id and old.votes
    return _tally_with(
        poll,
        *_vote_buttons(poll, poll.verdict.options),
        context(f"{words.HOW_TO_VOTE} {words.CARRIED_OVER}" if carried else words.HOW_TO_VOTE),
        *actions(_record_button(poll), update_button(poll)),
    )
