"""Shows the team's vote under a verdict. It is mrkdwn, where escaping leaves no way to forge a link."""

from collections.abc import Iterable, Sequence
from itertools import repeat

from bot.poll import tally_words as words
from bot.poll.verdicts import advice_on
from bot.slack.api import Json, Slack
from bot.slack.editor import Editor, Status
from bot.slack.markup import label, line, linked
from bot.slack.messages import Message, TallyButton, actions, button, context, section
from bot.slack.poster import Poster
from bot.slack.replies import Replies
from bot.slack.words import names
from bot.store.lease import Lease
from groupchat import events as e
from groupchat.host import Snapshot, Tally
from groupchat.speech.options import LETTERS, lettered
from groupchat.speech.votes import may_be_votes_for, says_it_is_a_vote, vote_in

_MOST_IN_A_ROW = 25
_FOR_ALL_OPTIONS = 8000
"""Characters, of the 13,000 or so that a message's blocks may have."""


def _tally_name(tally: Tally) -> str:
    return f"tally-{tally.run}"


class TallyView:
    """Keeps the tally current. It goes under the bot's own name, because an edit may lose a persona."""

    def __init__(self, slack: Slack, editor: Editor, lease: Lease, poster: Poster, replies: Replies) -> None:
        self._slack, self._lease, self._poster, self._replies = slack, lease, poster, replies
        self._edits = Status(editor, lease)
        self._is_behind = False

    async def open(self, tally: Tally) -> None:
        await self._poster.post(_tally_name(tally), _tally(tally))
        if not tally.poll:
            await self._ask_about(tally, (one.event for one in tally.voiced))

    async def follow(self, tally: Tally, event: e.Input) -> None:
        """Shows what a press, a message or an edit does to the vote. Many share an edit, which `settle` ensures."""
        if tally.poll:
            return
        id_ = event.target if isinstance(event, e.Edited) else event.id
        voiced = [one.event for one in tally.voiced if one.event.id == id_]
        if is_counted := any(vote.id == id_ for vote in tally.votes.values()):
            self._replies.react(id_, "white_check_mark")
        if is_counted or (voiced and isinstance(event, e.Edited)):
            message = _tally(tally)
            ts = await self._poster.post(_tally_name(tally), message)  # A verdict from format 1 has none yet.
            self._edits.progress(ts, lambda: message)
            self._is_behind = True
        elif isinstance(event, e.Said) and event.kind != "quoted" and vote_in(event.text, tally.verdict.options):
            voiced = [event]  # Another question is on its way to a verdict, and this may be meant for either.
        await self._ask_about(tally, voiced)

    async def _ask_about(self, tally: Tally, voiced: Iterable[e.Input]) -> None:
        """Offers buttons for each person's last line that may be a later vote. Mere talk gets them once an option."""
        unclear = {}
        for said in voiced:
            if not (isinstance(said, e.Said | e.Opened) and said.by and said.by.id):
                continue
            vote, options = tally.votes.get(said.by.id), may_be_votes_for(said.text, tally.verdict.options)
            if options and not (vote and (vote.sent >= said.sent or options == [vote.option])):
                unclear[said.by.id] = (said.id if says_it_is_a_vote(said.text) else said.by.id, options)
        for user, (asked, options) in unclear.items():
            keys = [f"vote:{tally.opened.question_id}:{asked}:{tally.verdict.options.index(one)}" for one in options]
            if any([await self._lease.first_time(key) for key in keys]):
                text = line(words.COUNT_THIS.format(" or ".join(options)), 2000)
                self._replies.show_only(user, Message(text, [section(text), *_vote_buttons(tally, options)]))

    async def settle(self, tally: Tally | None) -> None:
        ts = self._lease.posts.get(_tally_name(tally)) if tally else None
        if tally and ts and (self._is_behind or self._lease.needs_reconcile):
            await self._edits.settle(ts, _tally(tally))
        self._is_behind = False

    async def close_earlier(self, tally: Tally, card: str, state: Snapshot) -> None:
        """Closes the vote before this one, whose `card` has that `ts`. Another question can still be decided."""
        old, thread = tally.superseded, self._lease.thread
        if old is None or old.run == tally.run or (ts := self._lease.posts.get(_tally_name(old))) is None:
            return
        link = linked(self._slack.link(thread.channel, card, thread.ts), words.LATER_VERDICT)
        below = [context(words.vote_closed(link)), *actions(_record_button(old))]
        if advice_on(state, old).has_same_question(advice_on(state, tally)):
            below = [context(words.vote_superseded(link))]
        await self._edits.settle(ts, _tally_with(old, *below))

    def close(self) -> None:
        self._edits.close()


def _tally_with(tally: Tally, *below: Json) -> Message:
    """Builds the message that lists each option's votes and voters, with the given blocks under them."""
    room, lines, counts = min(1000, _FOR_ALL_OPTIONS // len(tally.count)) // 2, [], []
    marks = repeat("•") if tally.poll else (f"{letter}." for letter in LETTERS)
    for mark, (option, voters) in zip(marks, tally.count.items(), strict=False):
        who = f" ({line(names(voters), room)})" if voters else ""
        lines.append(f"{mark} {line(option, room)} — *{len(voters)}*{who}")
        counts.append(f"{label(option, 40)} {len(voters)}")
    rows = max(1, 2900 // (2 * room + 30))
    sections = [section("\n".join(lines[at : at + rows])) for at in range(0, len(lines), rows)]
    text = line(f"{words.TEAM_VOTE}: {' · '.join(counts)}", 1000)
    return Message(text, [section(f"*{words.TEAM_VOTE}*"), *sections, *below])


def _record_button(tally: Tally) -> Json:
    return button(words.RECORD, TallyButton(tally.id, "record"), "primary")


def update_button(tally: Tally) -> Json:
    return button(words.UPDATE, TallyButton(tally.id, "update"))


def _vote_buttons(tally: Tally, options: Sequence[str]) -> list[Json]:
    votes = [
        button(label(f"Vote {letter}: {option}", 40), TallyButton(tally.id, "vote", place))
        for place, (letter, option) in enumerate(lettered(tally.verdict.options).items())
        if option in options
    ]
    return [*actions(*votes[:_MOST_IN_A_ROW]), *actions(*votes[_MOST_IN_A_ROW:])]


def _tally(tally: Tally) -> Message:
    old, next_steps = tally.superseded, actions(_record_button(tally), update_button(tally))
    if tally.poll:
        return _tally_with(tally, context(words.FROM_THE_POLL), *next_steps)
    carried = old and old.run != tally.run and old.opened.question_id == tally.opened.question_id and old.votes
    return _tally_with(
        tally,
        *_vote_buttons(tally, tally.verdict.options),
        context(f"{words.HOW_TO_VOTE} {words.CARRIED_OVER}" if carried else words.HOW_TO_VOTE),
        *next_steps,
    )
