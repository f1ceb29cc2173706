"""All the words that the bot itself says in Slack. They are Markdown, and go out made inert like any text."""

from collections.abc import Iterable
from pathlib import Path

from groupchat import FileError, Panel, cards
from groupchat import events as e
from groupchat.panel import MAX_TOPIC
from groupchat.state import Run

THREAD_AS_TOPIC = "The thread so far: what should the people in it conclude or do?"
NOTHING_RUNNING = "No discussion is running here."
KEPT_CRASHING = "The bot kept failing at this point. Its log has the cause."
COULD_NOT_READ = "I could not read the earlier messages in this thread, so the panel has only your question."

PAUSE, RESUME, WRAP_UP, STOP, SHARE = "Pause", "Resume", "Wrap up", "Stop", "Share to channel"
CHOICES = {"continue": "Continue", "finish": "Finish", "approve": "Approve", "deny": "Deny"}
OUTCOME_LINK = "See the outcome"


def help_text(me: str, default: Panel) -> str:
    return f"""\
Mention me with a question, and a panel discusses it in the thread.
- `@{me} should we raise prices?` asks the {default.name} panel
- `@{me} NAME: your topic` asks another, and `@{me} panels` lists them

While it runs, reply to join in, or start with an agent's name to ask that agent. \
Reply with just `stop`, `pause`, `continue`, `wrap up` or `next NAME` to steer. \
Afterwards, mention me with a follow-up question."""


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
    mistakes = cards.fenced(str(error).replace(source, Path(source).name))
    return f"That panel's file has a mistake. Whoever runs this bot can fix it and restart.\n{mistakes}"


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


def only_for(person: e.Person) -> str:
    return f"Only {person.name}, who started this discussion, or an admin can answer that."


def waiting(wait: e.Waiting) -> str:
    if wait.call and wait.speaker:
        return cards.approval_wanted(wait.speaker, wait.call)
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


def queued(position: int) -> str:
    return f"Queued behind other discussions, at number {position}. It will start by itself."


def progress(run: Run) -> str:
    if run.ended:
        turns = f"{run.turns} turn{'s' * (run.turns != 1)}"
        detail = f". {run.ended.detail.rstrip('.')}" if run.ended.reason is e.Reason.BUDGET else ""
        return f"Ended: {cards.ending(run.ended)}{detail} · {turns} · {cards.cost(run.settled)}"
    last = run.encore[0] if run.encore else run.panel.max_turns
    turn = "" if run.talk_ended else f"turn {min(run.turns + 1, last)} of {last}"
    return " · ".join(filter(None, (_activity(run), turn, cards.cost(run.settled) if run.settled.tokens else "")))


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
    if run.openers:
        return f"{run.openers[0]} is speaking…" if run.moves else "Everyone is writing an opening…"
    if run.chosen:
        return f"{run.chosen.speaker} is speaking…"
    return f"{run.panel.moderator.name} is picking a speaker…" if "pick" in purposes else "Starting…"
