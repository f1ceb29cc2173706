"""What people read about their team's vote. The constants hold nobody else's text."""

from groupchat.host import Tally

TEAM_VOTE = "Your team's vote"
HOW_TO_VOTE = "One vote each, which you can change. It is counted apart from the panel's."
FROM_THE_POLL = "These are the sealed answers, given before the panel spoke."
CARRIED_OVER = "Votes on the earlier verdict carry over."
COUNT_THIS = "Count this as a vote for {}?"
RECORD, UPDATE = "Record decision", "Update the verdict"
LATER_VERDICT = "a later verdict"
SUPERSEDED = "That verdict is superseded, or the thread has gone on to another. Use the buttons under the latest one."
NOTHING_NEW = "Nothing has been added since that verdict. Reply with the new facts, and then update it."


def out_of_date(latest: Tally | None) -> str:
    return SUPERSEDED if latest else "That verdict is no longer stored: this thread was forgotten, or has expired."


def card_superseded(chair: str, later: str) -> str:
    return f"*Superseded.* {chair} has given {later}, and this one no longer stands."


def vote_closed(later: str) -> str:
    return f"This vote is closed, because the thread has gone on to {later} on another question."


def vote_superseded(later: str) -> str:
    return f"Superseded by {later}. This vote is closed."
