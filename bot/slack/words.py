"""All the words that the bot itself says in Slack. They are Markdown, and go out made inert like any text."""

from collections.abc import Iterable
from pathlib import Path

from bot.store.ledger import Amount
from groupchat import FileError, Panel
from groupchat.host import MAX_TOPIC, RECAST, Run
from groupchat.host import events as e
from groupchat.host import words as engine_words

THREAD_AS_TOPIC = "The thread so far: what should the people in it conclude or do?"
NOTHING_RUNNING = "No discussion is running here."
KEPT_CRASHING = "The bot kept failing at this point. Its log has the cause."
COULD_NOT_READ = "I could not read the earlier messages in this thread, so the panel has only your question."

ALREADY_RUNNING = "A panel is already at work in this thread. Reply there to join in."
NOTHING_STORED = "Nothing is stored of this thread."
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

FILE_NEEDS_SCOPE = "the Slack app lacks the scope files:read"
FILE_ELSEWHERE = "it is not stored in Slack"
FILE_NOT_TEXT = "it is not a text file"
FILE_NOT_GIVEN = "Slack did not hand it over"
FILE_EMPTY = "[The file is empty.]"

ASK_A_PANEL, ASK, WHICH_PANEL, YOUR_QUESTION = "Ask a panel", "Ask", "Panel", "Your question"
OR_THE_MESSAGE = "Leave it empty to discuss the message itself."
PAUSE, RESUME, WRAP_UP, STOP, SHARE = "Pause", "Resume", "Wrap up", "Stop", "Share to channel"
CHOICES = {"continue": "Continue", "finish": "Finish", "approve": "Approve", "deny": "Deny"}
OUTCOME_LINK = "See the outcome"


def help_text(me: str, default: Panel) -> str:
    return f"""\
Mention me with a question, and a panel discusses it in the thread.
- `@{me} should we raise prices?` asks the {default.name} panel
- `@{me} NAME: your topic` asks another, and `@{me} panels` lists them
- `@{me} should we hire? with a CFO and a team lead` casts its own

While it runs, reply to join in, or start with an agent's name to ask that agent. \
Reply with just `stop`, `pause`, `continue`, `wrap up` or `next NAME` to steer. \
Afterwards, mention me with a follow-up question, `export` or `forget`. `/roundtable usage` shows what was spent."""


def panel_list(me: str, panels: Iterable[Panel], default: Panel) -> str:
    lines = (
        f"- **{panel.name}**{' (the default here)' if panel is default else ''}: "
        + " ".join(filter(None, (" ".join(panel.description.split()), f"_{', '.join(panel.names)}_")))
        for panel in panels
    )
    return "\n".join(lines) + f"\n\nStart one with `@{me} NAME: your topic`."


def ask_for_topic(me: str, panel: Panel) -> str:
    return f"What should the panel discuss? Write `@{me} {panel.name}: your topic`."


def topic_too_long(length: int) -> str:
    return (
        f"That topic has {length:,} characters, and the limit is {MAX_TOPIC:,}. "
        "Mention me in this thread with a short question, and the panel will read the rest as background."
    )


def broken_panel(error: FileError) -> str:
    """People in Slack need the file's name, not the server's folders."""
    source = error.problems[0].source
    mistakes = engine_words.fenced(str(error).replace(source, Path(source).name))
    return f"That panel has a mistake, which its author or whoever runs this bot can fix.\n{mistakes}"


def hint(me: str) -> str:
    return f"This discussion has ended. Mention @{me} with a follow-up question, or write `@{me} continue`."


def stopped(by: str | None) -> str:
    return f"Stopped by {by}." if by else "Stopped."


def failed(detail: str) -> str:
    return f"The discussion failed. {detail} Everything said so far is kept: reply `continue` to try again."


def slack_refused(code: str) -> str:
    return f"Slack refused a message ({code})."


def shared(by: str, card: str) -> str:
    return f"{by} shared the panel's verdict.\n\n{card}"


def only_for(person: e.Person, act: str) -> str:
    return f"Only {person.name}, who started this discussion, or an admin can {act}."


def asked(by: str, topic: str) -> str:
    return f"**{by}** asked: {topic}"


def _kept(text: str) -> str:
    """Slack empties the box when a slash command is sent."""
    return f"\n\nYou wrote:\n{engine_words.fenced(text)}" if text else ""


def invite_me(me: str, text: str = "") -> str:
    return f"I am not in this channel. Type `/invite @{me}` there, and try again.{_kept(text)}"


def try_again(text: str = "") -> str:
    return f"I could not take that just now. Please try again in a moment.{_kept(text)}"


def stopping(count: int) -> str:
    return f"Stopping {count} discussion{'s' * (count != 1)} in this channel." if count else NOTHING_RUNNING


def export_failed(code: str) -> str:
    return f"Slack did not take the export ({code}). Please try again."


def see_attached(names: Iterable[str]) -> str:
    return f"[Attached: {listed}]" if (listed := ", ".join(names)) else ""


def file_too_big(limit: int) -> str:
    return f"it is over {limit // 1000} KB"


def too_many_files(limit: int) -> str:
    return f"only the latest {limit} files are read"


def file_unread(why: str) -> str:
    return f"[This file could not be read: {why}. Do not guess at what it holds.]"


def could_not_read(files: Iterable[tuple[str, str]]) -> str:
    return "The panel could not read:" + "".join(f"\n- {name}: {why}" for name, why in files)


def over_daily_cap(kind: str, person: str, limit: str, seconds_left: float) -> str:
    whose = {"person": f"for {person}", "channel": "for this channel", "workspace": "for the workspace"}[kind]
    hours, minutes = divmod(int(seconds_left) // 60 + 1, 60)
    return f"The daily cap of {limit} {whose} has been reached. It resets at 00:00 UTC, in {hours} h {minutes} min."


def out_of_budget(detail: str, *, midway: bool) -> str:
    return f"{'The panel could not finish' if midway else 'The panel could not start'}. {detail}"


def _amount(amount: Amount) -> str:
    return f"{engine_words.dollars(amount.usd)}, {amount.tokens:,} tokens"


def usage_today(accounts: Iterable[tuple[Amount, Amount]]) -> str:
    """What was spent and the cap, for the person, the channel and the workspace."""
    lines = (
        f"- {who}: {engine_words.dollars(spent.usd)} of {engine_words.dollars(cap.usd)}, "
        f"{spent.tokens:,} of {cap.tokens:,} tokens"
        for who, (spent, cap) in zip(("You", "This channel", "The workspace"), accounts, strict=True)
    )
    return "\n".join(("Today, until 00:00 UTC (dollars leave out models with no known price):", *lines))


def usage_over(days: int, total: Amount, spenders: Iterable[tuple[str, Amount]]) -> str:
    return f"The last {days} days: {_amount(total)}" + "".join(f"\n- {who}: {_amount(sum_)}" for who, sum_ in spenders)


def waiting(wait: e.Waiting) -> str:
    if wait.call and wait.speaker:
        return engine_words.approval_wanted(wait.speaker, wait.call)
    return {
        "pause": "Paused",
        "pick": "Who speaks next?",
        "feedback": "Reply with your feedback, or let the panel continue.",
        "ending": "The panel is about to finish. Reply if there is more to discuss.",
        "seat": f"Your turn, as {wait.speaker}. Reply in this thread, or write `wrap up` to finish.",
    }[wait.kind]


def answered(answer: e.Answered) -> str:
    if answer.choice is None:
        return "Nobody answered in time."
    return f"{answer.by.name if answer.by else 'Someone'} chose {CHOICES.get(answer.choice, answer.choice)}."


def title(run: Run) -> str:
    name = run.panel.name
    return name[0].upper() + name[1:] + (" follow-up" if run.opened.follow_up else "")


def roster(run: Run) -> str:
    """Personas that were written for this run are introduced."""
    if run.panel.name.endswith(RECAST) and not run.opened.follow_up:
        return "; ".join(
            f"{a.name} ({a.description.rstrip('.')})" if a.description else a.name for a in run.panel.agents
        )
    return ", ".join(run.opened.cast or run.panel.names)


def queued(position: int) -> str:
    return f"Queued behind other discussions, at number {position}. It will start by itself."


def progress(run: Run) -> str:
    if run.ended:
        turns = f"{run.turns} turn{'s' * (run.turns != 1)}"
        detail = (
            f". {run.ended.detail.rstrip('.')}" if run.ended.detail and run.ended.reason is not e.Reason.FAILED else ""
        )
        return f"Ended: {engine_words.ending(run.ended)}{detail} · {turns} · {engine_words.cost(run.settled)}"
    last = run.encore[0] if run.encore else run.panel.max_turns
    turn = "" if run.talk_ended else f"turn {min(run.turns + 1, last)} of {last}"
    return " · ".join(
        filter(None, (_activity(run), turn, engine_words.cost(run.settled) if run.settled.tokens else ""))
    )


def _activity(run: Run) -> str:
    purposes = {call.purpose for call in run.calls.values()}
    if run.paused:
        return "Paused"
    if run.waits:
        return "Waiting for approval" if run.wait_of("approval") else "Waiting for you"
    if use := next((use for use in run.uses if use.running), None):
        return f"{use.speaker} is running {use.call.name}…"
    if run.talk_ended:
        return "The panel is voting…" if "ballot" in purposes else f"{run.panel.moderator.name} is closing…"
    if run.opened.cast:
        return "Writing the cast…"
    if run.openers:
        return f"{run.openers[0]} is speaking…" if run.moves else "Everyone is writing an opening…"
    if run.chosen:
        return f"{run.chosen.speaker} is speaking…"
    return f"{run.panel.moderator.name} is picking a speaker…" if "pick" in purposes else "Starting…"
