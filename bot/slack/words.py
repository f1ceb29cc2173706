"""What the bot says in Slack, where several capabilities share it. It is Markdown, made inert like any text."""

from collections.abc import Iterable, Sequence

from bot.store.ledger import Amount
from groupchat import Agent, Panel, Person, wording
from groupchat import events as e
from groupchat.cost import cost, dollars
from groupchat.host import Phase, RunSnapshot, command_help
from groupchat.markdown.fences import fenced

THREAD_AS_TOPIC = "The thread so far: what should the people in it conclude or do?"
CHANNEL_AS_TOPIC = "The messages above: what should the people in this channel conclude or do?"
SHOWN_AS_TOPIC = "What was just shared: answer any question in it, or say what the people here should conclude or do."

NOTHING_STORED = "Nothing is stored of this thread."
ONLY_IN_A_THREAD = "Write that as a reply in the discussion's thread."
A_WORKFLOW, AN_APP = "A workflow", "An app"

CHANNEL_NOT_ALLOWED = "I am not enabled in this channel. Whoever runs me can add it."
NO_DIRECT_MESSAGES = "I am not enabled in direct messages. Mention me in a channel."
PERSON_NOT_ALLOWED = "You are not on the list of people who can use me. Whoever runs me can add you."
NOT_FOR_OUTSIDERS = "Only people in the organisation that runs me can start or steer a discussion."


ASK_A_PANEL = "Ask a panel"
DOES_NOT_FIT = "… The rest does not fit in one message."
PAUSE, RESUME, WRAP_UP, STOP, SHARE = "Pause", "Resume", "Wrap up", "Stop", "Share to channel"
OUTCOME_LINK = "See the outcome"
HOW_TO_STEER = "Reply to join in. You can ask it to wait, to go on for longer, to recap, or to seat another role."
NOT_IN_THAT_CONVERSATION = "I cannot read that conversation. Paste the message into a direct message to me."
ASK, WHICH_PANEL, YOUR_QUESTION = "Ask", "Panel", "Your question"
PANEL_IS_GONE = "That panel has been deleted, or cannot run any more. Choose another."
OR_THE_MESSAGE = "Leave it empty to discuss the message itself."


def help_text(me: str, default: str | None) -> str:
    """Explains how to use the bot. With no `default` panel, the bot picks one for each question."""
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


def stopping(count: int) -> str:
    if not count:
        return wording.NOTHING_RUNNING
    return f"Stopping {wording.counted(count, 'discussion')} in this channel."


def asked(by: str, topic: str) -> str:
    return f"**{by}** asked: {topic}"


def kept(text: str) -> str:
    """Quotes a person's text back to them, since Slack empties the box when a slash command or a form is sent."""
    return f"\n\nYou wrote:\n{fenced(text)}" if text else ""


def try_again(text: str = "") -> str:
    return f"I could not take that just now. Please try again in a moment.{kept(text)}"


def see_attached(names: Iterable[str]) -> str:
    listed = ", ".join(names)
    return f"[Attached: {listed}]" if listed else ""


def _amount(amount: Amount) -> str:
    return f"{dollars(amount.usd)}, {amount.tokens:,} tokens"


def usage_today(accounts: Iterable[tuple[Amount, Amount]]) -> str:
    """Lists today's spending and the cap for the person, the channel and the workspace, in that order."""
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
    if answer.by_replying:
        return f"Withdrawn, because {e.author(answer)} replied."
    return f"{e.author(answer)} chose {wait.labels[wait.choices.index(answer.choice)]}."


def names(people: Sequence[Person], most: int = 8) -> str:
    listed = ", ".join(person.name for person in people[:most])
    return f"{listed} and {len(people) - most} more" if len(people) > most else listed


def title(run: RunSnapshot) -> str:
    if run.setup.awaits_a_panel:
        return "New question"
    name = run.panel.name[0].upper() + run.panel.name[1:]
    if run.setup.kind == "update":
        return f"{name}, updating the verdict"
    return f"{name} follow-up" if run.setup.is_follow_up else name


def roster(run: RunSnapshot) -> str:
    """Personas that were written for this run are introduced."""
    if run.setup.awaits_a_panel or run.setup.roles or run.setup.kind in ("short_answer", "update"):
        return ""
    if all(seat.question for seat in run.setup.seats) and not (run.setup.compared or run.setup.is_follow_up):
        return "; ".join(map(_introduction, run.panel.agents))
    return ", ".join(run.panel.names)


def _introduction(agent: Agent) -> str:
    if agent.description:
        return f"{agent.name} ({agent.description.rstrip('.')})"
    return agent.name


def progress(run: RunSnapshot) -> str:
    spent = run.settled
    if run.ended:
        why = wording.ENDINGS[run.ended.reason]
        if run.ended.detail and run.ended.reason in (e.Reason.BUDGET, e.Reason.ABANDONED):
            why += f". {run.ended.detail.rstrip('.')}"
        if run.setup.kind == "short_answer" and run.ended.reason is e.Reason.MAX_TURNS:
            why = "answered"
        turns = "" if run.setup.kind == "update" and not run.turns else wording.counted(run.turns, "turn")
        return " · ".join(filter(None, (f"Ended: {why}", turns, cost(spent))))
    parts = [run.activity]
    if run.phase is not Phase.CLOSING and not (run.setup.frames or run.open_poll):
        parts.append(f"turn {min(run.turns + 1, run.most_turns)} of {run.most_turns}")
    if spent.tokens:
        parts.append(cost(spent))
    return " · ".join(parts)


def invite_me(me: str, text: str = "") -> str:
    return f"I am not in this channel. Type `/invite @{me}` there, and try again.{kept(text)}"


def lacks_scope(scope: str) -> str:
    return f"The Slack app lacks the scope {scope}. Whoever runs me can add it."
