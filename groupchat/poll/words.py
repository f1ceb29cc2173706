"""What people and the panel are told about a poll, wherever the discussion is held."""

from collections.abc import Sequence

from groupchat.languages import card_words
from groupchat.markdown.text import escaped, one_line, section
from groupchat.state import Poll

NO_POLL = "No poll is open here."
ONLY_IN_SLACK = "A poll can be opened only in Slack."
STILL_OPEN = (
    "The panel starts when the poll has closed. Whoever asked, or an admin, can write `close the poll` now, and `stop` "
    "ends the poll with its answers unread."
)
NOT_AN_ANSWER = (
    "Everyone can read replies here, and they do not count in the poll. For a sealed answer, press Answer on the poll. "
    "The panel reads your reply when the poll has closed."
)
_MOST_ON_A_CARD = 8


def on_the_card(poll: Poll, language: str) -> str:
    """Gives the team's count, and who did not answer."""
    say = card_words(language)
    counts = [f"{escaped(one_line(choice, 60))} {len(people)}" for choice, people in poll.count.items() if poll.answers]
    silent = [escaped(person.name) for person in poll.silent]
    lines = (section(say["team"], _the_first(counts, " · ")), section(say["no_answer"], _the_first(silent, ", ")))
    return "\n\n".join(filter(None, lines))


def _the_first(items: Sequence[str], separator: str) -> str:
    more = [f"+{len(items) - _MOST_ON_A_CARD}"] if len(items) > _MOST_ON_A_CARD else []
    return separator.join((*items[:_MOST_ON_A_CARD], *more))
