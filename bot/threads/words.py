"""What the bot itself says in a discussion's thread. It is Markdown, and is escaped like any other text."""

from bot.slack.words import asked
from groupchat import Panel, wording
from groupchat import events as e

_SHARED_QUESTION = 1000
KEPT_CRASHING = "The bot kept failing at this point. Its log has the cause."
COULD_NOT_READ = "I could not read the earlier messages in this thread, so the panel has only your question."
LOST_STATUS = "Ended: its record was lost"
LOST = (
    "My database lost its record of this discussion, so it cannot go on. "
    "Mention me here to start again from what the thread shows."
)
WAITING_FOR_THE_MODEL = "The model's provider is not taking calls. Trying again shortly…"
WAITING_FOR_THE_CAP = "Waiting for other calls to finish, to stay under the daily cap…"
HELD_UP = "The panel is held up. {} It goes on by itself as soon as it can, or says that it has given up."
WAS_HELD_UP = "The panel was held up here for a while."
CAP_IS_RESERVED = "What is left of the daily cap is set aside for other calls that have not finished. Try again later."
NO_VERDICT = "This thread has no verdict to share."
ALREADY_SHARED = "That verdict has already been shared."
FORGOTTEN = "Everything that I stored of this thread is erased. The messages in Slack are yours to delete."
FORGET_CAME_LATE = "Your request to forget reached me after a new discussion began here. Ask again to erase both."
EXPORT_NEEDS_SCOPE = "I cannot upload files: the Slack app lacks the scope files:write."


def how_to_forget(me: str) -> str:
    return f"To erase what I have stored of this thread, write `@{me} forget`."


def left_for_a_newer_version(me: str) -> str:
    return (
        "This version of me cannot read what is stored of this thread, so your message waits for a newer one. "
        f"Whoever runs me can upgrade. You can ask in a new thread, and `@{me} forget` still erases this one."
    )


def ask_for_topic(me: str, panel: Panel) -> str:
    return f"What should the panel discuss? Write `@{me} {panel.name}: your topic`."


def hint(me: str) -> str:
    return f"This discussion has ended. Mention @{me} with a follow-up question, or write `@{me} continue`."


def stopped(by: str | None, detail: str) -> str:
    stopped = f"Stopped by {by}." if by else "Stopped."
    return f"{stopped} {detail}".rstrip()


def failed(detail: str) -> str:
    return f"The discussion failed. {detail} Everything said so far is kept: reply `continue` to go on from there."


def slack_refused(code: str) -> str:
    return f"Slack refused a message ({code})."


def shared(by: str, asker: str, question: str, card: str) -> str:
    question = " ".join(question.split()) or "(the question was deleted)"
    if len(question) > _SHARED_QUESTION:
        question = f"{question[:_SHARED_QUESTION]}… (the thread has the rest)"
    return f"{by} shared the panel's verdict.\n\n{asked(asker, question)}\n\n{card}"


def redrawn(speaker: str) -> str:
    whose = f"{speaker}'s message" if speaker else "This message"
    return f"{whose} repeated something that has since been edited or deleted, and is changed to match."


def export_failed(code: str) -> str:
    return f"Slack did not take the export ({code}). Please try again."


def earlier_messages(count: int) -> str:
    return f"{wording.counted(count, 'earlier message')} of this thread"


def only_the_latest(limit: int) -> str:
    return f"only the root and the latest {limit} are read; forward those that matter"


def over_daily_cap(kind: str, person: str, limit: str, left: str, seconds_left: float) -> str:
    whose = {"person": f"for {person}", "channel": "for this channel", "workspace": "for the workspace"}[kind]
    hours, minutes = divmod(int(seconds_left) // 60 + 1, 60)
    return (
        f"The daily cap of {limit} {whose} has {left} left, which is less than the next step could cost. "
        f"It resets at 00:00 UTC, in {hours} h {minutes} min."
    )


def queued(behind: str, position: int, person: str) -> str:
    if behind == "memory":
        return "Queued until other discussions have finished with their long sources. It will start by itself."
    whose = {"person": f"{person}'s other", "channel": "this channel's other", "workspace": "other"}[behind]
    return f"Queued behind {whose} discussions, at number {position}. It will start by itself."


def cut_off(speaker: str) -> str:
    return f"Only the start of {speaker}'s message was posted. `export` has all of it."


def fell_short(ended: e.Ended, *, midway: bool) -> str:
    if ended.reason is e.Reason.UNREAD:
        return f"{ended.detail} Mention me with it here, or reply `continue` to go on without it."
    if ended.reason is e.Reason.NOT_POLLED:
        return f"{ended.detail} Mention me with the question again, or with `continue` to go on without a poll."
    if ended.reason is not e.Reason.BUDGET:
        return ended.detail
    return f"The panel could not {'finish' if midway else 'start'}: {wording.ENDINGS[ended.reason]}. {ended.detail}"
