"""What the bot says about the files, canvases, emails, threads and channels that it reads or cannot read."""

from bot.slack.api import SlackError
from groupchat.wording import counted

FILE_ELSEWHERE = "it is not stored in Slack; download it and attach it"
FILE_NOT_GIVEN = "Slack did not hand it over; attach it again"
CANVAS_NOT_GIVEN = "Slack did not hand it over; share the canvas with this channel, or paste its text"
AS_TRANSCRIBED = "Slack's transcript"
NO_TRANSCRIPT = "Slack has no transcript of it; write what it says"
PART_OF_A_TRANSCRIPT = "Slack gave only its start; write the rest"
ONLY_PLAIN_TEXT = "Slack gave only its plain text, which may be cut short; attach it as an .eml file"
ATTACHMENTS_NOT_KEPT = "Slack did not keep all of its attachments; attach those that matter"
LINKED_THREAD, THE_LINKED_ONE = "linked thread", " (the link is to this message)"
THIS_THREAD = "[The link is to a message in this same thread.]"
LINKED_FILES = "the files in it were not opened; attach those that matter"
MESSAGES_ABOVE = "the messages above"
NOT_THEIR_THREADS = "without the replies in their threads"
WITHDRAWN = "its original has since been edited, deleted or forgotten; add it again if it still matters"
THREAD_IS_PRIVATE = "it is not in a public channel of this workspace; forward the messages that matter"
NOT_ALL_ARE_MEMBERS = "guests or outsiders may be here, who could not read it; forward the messages that matter"


def needs_scope(scope: str) -> str:
    return f"the Slack app lacks the scope {scope}; paste the text, or have the scope added"


def thread_not_given(error: SlackError) -> str:
    if error.lacking:
        return needs_scope(error.lacking)
    remedy = "forward the messages that matter"
    if error.code in ("not_in_channel", "channel_not_found"):
        remedy = f"invite me to its channel, or {remedy}"
    return f"Slack did not hand it over: {error.code}; {remedy}"


def channel_not_given(error: SlackError) -> str:
    if error.lacking:
        return needs_scope(error.lacking)
    return f"Slack did not hand them over: {error.code}; forward the messages that matter"


def messages_since(count: int, time: str) -> str:
    return f"{counted(count, 'message')} since {time}"


def written_at(time: str) -> str:
    return f" ({time})"


def too_many_to_check(limit: int) -> str:
    return f"I cannot rule out guests in a channel of over {limit} people; forward the messages that matter"
