"""What people are told when they steer a discussion."""

from collections.abc import Iterable

from groupchat.events import Person, Reason
from groupchat.models import ToolCall
from groupchat.wording import ENDINGS, counted, tool_name

OUT_OF_DATE = "That button is out of date: what it was for has been answered, or has ended."
ALREADY_PAUSED = "It is paused already. Write `continue` to go on."
GOING_ON = "Going on."
WRAPPING_UP = "Wrapping up."
ALREADY_CLOSED = "The discussion has just closed. Ask that as a follow-up."
NOTHING_TO_SUM_UP = "Nobody has spoken yet, so there is nothing to sum up."
SUMMARY_COMING = "The summary is being written."
NO_VERDICT_TO_UPDATE = "There is no verdict here to update."
ONLY_IN_SLACK = "That command works only in Slack. To say the word to the panel, put it in a sentence."


def joins(name: str) -> str:
    return f"{name} joins the panel, and speaks next."


def is_seated(name: str) -> str:
    return f"{name} is on the panel already, and speaks next."


def on_hold(person: Person) -> str:
    return f"Paused for {person.name}. It goes on with your next reply, or with `continue`."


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
