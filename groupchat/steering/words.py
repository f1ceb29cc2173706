"""What people are told when they steer a discussion."""

from collections.abc import Iterable

from groupchat.events import Reason
from groupchat.models import ToolCall
from groupchat.wording import ENDINGS, counted, tool_name

READ_IT_ALL_LATER = "The panel is at work. Stop it or let it finish, and then ask again."
STARTS_AGAIN_TO_READ = "It starts again, to read it all."
OUT_OF_DATE = "That button is out of date: what it was for has been answered, or has ended."
ALREADY_PAUSED = "It is paused already. Write `continue` to go on."
NOT_PAUSED = "It is not paused, and is going on."
ALREADY_CLOSING = "The panel is already writing its closing."
NOT_SEATED_YET = "The panel is still being put together. Ask again in a moment."
TAKEN_AS_A_REPLY = (
    "I took that as a reply, because the question has those words too. If it is for me, mention me with it."
)
ONLY_AN_EMOJI = "I cannot tell what you would like from an emoji. Tell me in words, and the panel will take it up."
STILL_FAILED = "The discussion is still broken off. Write `continue` to try again."
STILL_WAITING = {
    "pause": "Still paused. The panel will read your reply when it goes on. Write `continue` for that.",
    "question": "The panel is still waiting for the answer to its question. Write `continue` to go on without it.",
    "approval": "The call above is still waiting. Only its buttons settle it, or the word `approve` or `deny`.",
    "pick": "The panel is still waiting to be told who speaks next. Write a name.",
    "seat": "The panel is still waiting for your line. Write `wrap up` to finish.",
}
SPEAKS_NEXT, SPEAKS_AFTER_THE_OPENINGS = "speaks next", "speaks after the openings"
SPEAKS_IN_ORDER, IS_SPEAKING = "speaks when the panel's fixed order allows", "has the floor already"
GOING_ON = "Going on."
WRAPPING_UP = "Wrapping up."
ALREADY_CLOSED = "The discussion has just closed. Ask that as a follow-up."
NOTHING_TO_SUM_UP = "Nobody has spoken yet, so there is nothing to sum up."
SUMMARY_COMING = "The summary is being written."
NO_VERDICT_TO_UPDATE = "There is no verdict here to update."
ONLY_IN_SLACK = "That command works only in Slack. To say the word to the panel, put it in a sentence."


def joins(name: str, when: str) -> str:
    return f"{name} joins the panel, and {when}."


def is_seated(name: str, when: str) -> str:
    return f"{name} is on the panel already, and {when}."


def speaks_after(name: str) -> str:
    return f"speaks once {name} has finished"


def write_it_there(link: str, *, may_be_new: bool = False) -> str:
    there = f"That looks meant for your unfinished discussion. Write it as a reply in its thread: {link}"
    return f"{there}\n\nIf it is a new question, reply `continue` here." if may_be_new else there


def extended(turns: int) -> str:
    return f"The panel gets {counted(turns, 'more turn')}, as far as its budget goes."


def cannot_go_on(reason: Reason) -> str:
    return f"There can be no more turns: {ENDINGS[reason]}. Ask a follow-up after the closing."


def so_far(summary: str) -> str:
    return f"**Summary so far**\n\n{summary}"


def no_summary(why: str) -> str:
    return f"I could not write a summary. {why}"


def did_you_mean(*commands: str) -> str:
    return f"Did you mean {' or '.join(f'`{command}`' for command in commands)}?"


def may_have_taken_effect(calls: Iterable[ToolCall]) -> str:
    return " ".join(f"The call to {tool_name(call)} had begun, so it may have taken effect." for call in calls)
