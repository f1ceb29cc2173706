"""All the words that the bot itself says in Slack. They are Markdown, and go out made inert like any text."""

from collections.abc import Iterable, Sequence

from bot.store.ledger import Amount
from groupchat import Panel, Person, wording
from groupchat import events as e
from groupchat.cost import dollars
from groupchat.host import command_help
from groupchat.markdown.fences import fenced

_SHARED_QUESTION = 1000

THREAD_AS_TOPIC = "The thread so far: what should the people in it conclude or do?"
SHOWN_AS_TOPIC = "What was just shared: answer any question in it, or say what the people here should conclude or do."
KEPT_CRASHING = "The bot kept failing at this point. Its log has the cause."
COULD_NOT_READ = "I could not read the earlier messages in this thread, so the panel has only your question."

NOTHING_STORED = "Nothing is stored of this thread."
LOST_STATUS = "Ended: its record was lost"
LOST = (
    "My database lost its record of this discussion, so it cannot go on. "
    "Mention me here to start again from what the thread shows."
)
WAITING_FOR_THE_MODEL = "The model's provider is not taking calls. Trying again shortly…"
WAITING_FOR_THE_CAP = "Waiting for other calls to finish, to stay under the daily cap…"
CAP_IS_RESERVED = "What is left of the daily cap is set aside for other calls that have not finished. Try again later."
NO_VERDICT = "This thread has no verdict to share."
ALREADY_SHARED = "That verdict has already been shared."
FORGOTTEN = "Everything that I stored of this thread is erased. The messages in Slack are yours to delete."
FORGET_CAME_LATE = "Your request to forget reached me after a new discussion began here. Ask again to erase both."
EXPORT_NEEDS_SCOPE = "I cannot upload files: the Slack app lacks the scope files:write."
ONLY_IN_A_THREAD = "Write that as a reply in the discussion's thread."
A_WORKFLOW, AN_APP = "A workflow", "An app"

CHANNEL_NOT_ALLOWED = "I am not enabled in this channel. Whoever runs me can add it."
NO_DIRECT_MESSAGES = "I am not enabled in direct messages. Mention me in a channel."
PERSON_NOT_ALLOWED = "You are not on the list of people who can use me. Whoever runs me can add you."
NOT_FOR_OUTSIDERS = "Only people in the organisation that runs me can start or steer a discussion."
NOT_IN_THAT_CONVERSATION = "I cannot read that conversation. Paste the message into a direct message to me."

FILE_ELSEWHERE = "it is not stored in Slack; download it and attach it"
FILE_NOT_GIVEN = "Slack did not hand it over; attach it again"
CANVAS_NOT_GIVEN = "Slack did not hand it over; share the canvas with this channel, or paste its text"
AS_TRANSCRIBED = "Slack's transcript"
NO_TRANSCRIPT = "Slack has no transcript of it; write what it says"
PART_OF_A_TRANSCRIPT = "Slack gave only its start; write the rest"
LINKED_THREAD, THE_LINKED_ONE = "linked thread", " (the link is to this message)"
THIS_THREAD = "[The link is to a message in this same thread.]"
LINKED_FILES = "the files in it were not opened; attach those that matter"
THREAD_IS_PRIVATE = "it is not in a public channel of this workspace; forward the messages that matter"
NOT_ALL_ARE_MEMBERS = "guests or outsiders may be here, who could not read it; forward the messages that matter"

ASK_A_PANEL, ASK, WHICH_PANEL, YOUR_QUESTION = "Ask a panel", "Ask", "Panel", "Your question"
PANEL_IS_GONE = "That panel has been deleted, or cannot run any more. Choose another."
DOES_NOT_FIT = "… The rest does not fit in one message."
OR_THE_MESSAGE = "Leave it empty to discuss the message itself."
PAUSE, RESUME, WRAP_UP, STOP, SHARE = "Pause", "Resume", "Wrap up", "Stop", "Share to channel"
OUTCOME_LINK = "See the outcome"


def help_text(me: str, default: str | None) -> str:
    """With no `default`, framing picks."""
    goes_to = (
        f"asks the {default} panel" if default else "gets the panel that suits it. A plain fact gets a short answer."
    )
    return f"""\
Mention me with a question, and a panel discusses it in the thread. It reads the files that you attach.
- `@{me} should we raise prices?` {goes_to}
- `@{me} NAME: your topic` asks a panel by name, such as `review` or `incident`
- `@{me} should we hire? with a CFO and a team lead` casts its own

While it runs, reply to join in, or start with an agent's name to ask that agent.
To steer, say one of these, or the like in your own words:
{command_help(steers=True)}

Afterwards, mention me with a follow-up question, or with `update the verdict` once there are new facts. At any time:
{command_help(steers=False, mention=f"@{me} ")}"""


def panel_list(me: str, panels: Iterable[Panel], default: str | None) -> str:
    lines = []
    for panel in panels:
        mark = " (the default here)" if panel.name == default else ""
        about = " ".join([*panel.description.split(), f"_{', '.join(panel.names)}_"])
        lines.append(f"- **{panel.name}**{mark}: {about}")
    return "\n".join(lines) + f"\n\nStart one with `@{me} NAME: your topic`."


def withdrawn(me: str, reasons: Iterable[str]) -> str:
    return (
        f"This thread's panel cannot run again: {'; '.join(reasons)}. "
        f"To go on with a panel as it is now, write `@{me} NAME: your question`."
    )


def how_to_forget(me: str) -> str:
    return f"To erase what I have stored of this thread, write `@{me} forget`."


def left_for_a_newer_version(me: str) -> str:
    return (
        "This version of me cannot read what is stored of this thread, so your message waits for a newer one. "
        f"Whoever runs me can upgrade. You can ask in a new thread, and `@{me} forget` still erases this one."
    )


def stopping(count: int) -> str:
    if not count:
        return wording.NOTHING_RUNNING
    return f"Stopping {wording.counted(count, 'discussion')} in this channel."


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


def asked(by: str, topic: str) -> str:
    return f"**{by}** asked: {topic}"


def kept(text: str) -> str:
    """Slack empties the box when a slash command or a form is sent."""
    return f"\n\nYou wrote:\n{fenced(text)}" if text else ""


def invite_me(me: str, text: str = "") -> str:
    return f"I am not in this channel. Type `/invite @{me}` there, and try again.{kept(text)}"


def try_again(text: str = "") -> str:
    return f"I could not take that just now. Please try again in a moment.{kept(text)}"


def export_failed(code: str) -> str:
    return f"Slack did not take the export ({code}). Please try again."


def see_attached(names: Iterable[str]) -> str:
    listed = ", ".join(names)
    return f"[Attached: {listed}]" if listed else ""


def needs_scope(scope: str) -> str:
    return f"the Slack app lacks the scope {scope}; paste the text, or have the scope added"


def thread_not_given(code: str) -> str:
    return f"Slack did not hand it over: {code}; invite me to its channel, or forward the messages that matter"


def too_many_to_check(limit: int) -> str:
    return f"I cannot rule out guests in a channel of over {limit} people; forward the messages that matter"


def earlier_messages(count: int) -> str:
    return f"{wording.counted(count, 'earlier message')} of this thread"


def only_the_latest(limit: int) -> str:
    return f"only the root and the latest {limit} are read; forward those that matter"


def forwarded(author: str) -> str:
    return f"forwarded message from {author}" if author else "forwarded message"


def preview_of_a_message(author: str) -> str:
    return f"preview of a message from {author}" if author else "preview of a message"


def preview_of(address: str) -> str:
    return f"preview of {address or 'a link'}"


def an_image(alt_text: str) -> str:
    return f"[An image that was not looked at: {alt_text}]"


def over_daily_cap(kind: str, person: str, limit: str, left: str, seconds_left: float) -> str:
    whose = {"person": f"for {person}", "channel": "for this channel", "workspace": "for the workspace"}[kind]
    hours, minutes = divmod(int(seconds_left) // 60 + 1, 60)
    return (
        f"The daily cap of {limit} {whose} has {left} left, which is less than the next step could cost. "
        f"It resets at 00:00 UTC, in {hours} h {minutes} min."
    )


def queued(behind: str, position: int, person: str) -> str:
    whose = {"person": f"{person}'s other", "channel": "this channel's other", "workspace": "other"}[behind]
    return f"Queued behind {whose} discussions, at number {position}. It will start by itself."


def cut_off(speaker: str) -> str:
    return f"Only the start of {speaker}'s message was posted. `export` has all of it."


def fell_short(ended: e.Ended, *, midway: bool) -> str:
    if ended.reason is e.Reason.UNREAD:
        return f"{ended.detail} Mention me with it here, or reply `continue` to go on without it."
    if ended.reason is not e.Reason.BUDGET:
        return ended.detail
    return f"The panel could not {'finish' if midway else 'start'}: {wording.ending(ended)}. {ended.detail}"


def _amount(amount: Amount) -> str:
    return f"{dollars(amount.usd)}, {amount.tokens:,} tokens"


def usage_today(accounts: Iterable[tuple[Amount, Amount]]) -> str:
    """What was spent and the cap, for the person, the channel and the workspace."""
    lines = (
        f"- {who}: {dollars(spent.usd)} of {dollars(cap.usd)}, {spent.tokens:,} of {cap.tokens:,} tokens"
        for who, (spent, cap) in zip(("You", "This channel", "The workspace"), accounts, strict=True)
    )
    return "\n".join(("Today, until 00:00 UTC (dollars leave out models with no known price):", *lines))


def usage_over(days: int, total: Amount, spenders: Iterable[tuple[str, Amount]]) -> str:
    return f"The last {days} days: {_amount(total)}" + "".join(f"\n- {who}: {_amount(sum_)}" for who, sum_ in spenders)


def answered(wait: e.Waiting, answer: e.Answered) -> str:
    if answer.choice is None:
        return "Nobody answered in time."
    return f"{e.author(answer)} chose {wait.labels[wait.choices.index(answer.choice)]}."


def names(people: Sequence[Person], most: int = 8) -> str:
    listed = ", ".join(person.name for person in people[:most])
    return f"{listed} and {len(people) - most} more" if len(people) > most else listed
