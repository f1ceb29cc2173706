"""The tally of the team's vote. It is mrkdwn, where escaping leaves no way to forge a link."""

from dataclasses import replace

from bot.poll import words
from bot.slack.api import Json
from bot.slack.buttons import PollButton
from bot.slack.markup import label, line, linked, mrkdwn
from bot.slack.messages import Message, actions, button, context, markdown, section
from bot.slack.words import names
from groupchat.host import Poll
from groupchat.speech.options import lettered

_MOST_IN_A_ROW = 25
_FOR_ALL_OPTIONS = 8000
"""Characters, of the 13,000 or so that a message's blocks may have."""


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
