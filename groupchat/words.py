"""The words that the engine itself says to people, in Markdown."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from groupchat.events import CallEnded, Ended, Mark, Person, Reason, ToolEnded, Waiting
from groupchat.markdown.fences import open_fence
from groupchat.models import Fault, ToolCall
from groupchat.panel import MAX_TOPIC
from groupchat.state import Spent
from groupchat.tools import Outcome
from groupchat.tools.results import shorten
from groupchat.yaml_files import FileError

NO_ANSWER = "The model gave an empty answer. Try again, or use another model."
NO_CODE = (
    "**Run: failed**\nThere is no code to run. Give the whole program in a fenced block marked `python`. "
    "One that was rejected or cut off is not run."
)
WOULD_NOT_ANSWER = " _(asked twice, it gave no other answer)_"
DRAFT_BREAKS_OFF = "The draft breaks off before its end. Write a shorter one that is whole."
NOTHING_RUNNING = "No discussion is running here."
ALREADY_RUNNING = "A panel is already at work in this thread. Reply there to join in."
OUT_OF_DATE = "That button is out of date: what it was for has been answered, or has ended."
ONLY_IN_SLACK = "That command works only in Slack. To say the word to the panel, put it in a sentence."
CAST_SUFFIX = ", your cast"

CAME_LATE = "The model did not answer in time."
TOO_LITTLE_LEFT = "Too little of the budget is left."

NOT_FRAMED = "the usual panel, for want of a usable choice from the model"
A_MATTER_OF_FACT = "a question of fact"
SHORT_ANSWER = "short answer"
ROLES_UNREAD = (
    "If you asked for particular roles, I could not seat them: I got no usable list from the model. The panel's own "
    "seats have the question."
)
NO_OPTIONS = (
    "I could not make out two or more options, so there are no advocates and it is an open debate. To compare, name "
    "them: `compare: Postgres, MySQL or SQLite?`"
)
PAUSED = "Paused. Write `continue` to go on."
ALREADY_PAUSED = "It is paused already. Write `continue` to go on."
GOING_ON = "Going on."
WRAPPING_UP = "Wrapping up."
ALREADY_CLOSED = "The discussion has just closed. Ask that as a follow-up."
NOTHING_TO_SUM_UP = "Nobody has spoken yet, so there is nothing to sum up."
SUMMARY_COMING = "The summary is being written."
NO_VERDICT_TO_UPDATE = "There is no verdict here to update."
NOT_UPDATED = "There was no new vote, so the earlier verdict stands."

CHOICES = {"continue": "Continue", "finish": "Finish", "approve": "Approve", "deny": "Deny"}
_GO_ON = "Go on without it"
_PROMPTS = {
    "pause": PAUSED,
    "pick": "Who speaks next?",
    "feedback": "Reply with your feedback, or let the panel continue.",
    "ending": "The panel is about to finish. Reply if there is more to discuss.",
    "seat": "Your turn, as {speaker}. Reply with your line, or write `wrap up` to finish.",
}
_MARKS = {
    Mark.LENGTH: "cut off at the length limit",
    Mark.REPETITION: "cut short here: it went on repeating itself",
    Mark.DIALOGUE: "left out: a passage with lines in someone else's name",
    Mark.THINKING: "left out: its private reasoning",
    Mark.TOOL_CALL: "left out: a tool call written as text, which was not run, and what followed it",
    Mark.ECHO: "left out: a copy of what had already been said",
    Mark.OTHER_NAMES: "all of this is {speaker}'s, including the lines that start with another name",
}
_TROUBLES = {
    Fault.BUSY: "the provider is busy",
    Fault.UNREACHABLE: "the provider cannot be reached",
    Fault.TIMEOUT: "the model did not answer in time",
    Fault.BROKEN: "the model's answer was unusable",
    Fault.TOO_LONG: "the prompt was too long for the model",
}
_OUTCOMES = {
    Outcome.OK: "succeeded",
    Outcome.FAILED: "failed",
    Outcome.UNSUPPORTED: "not supported in the sandbox",
    Outcome.DENIED: "not approved",
    Outcome.UNKNOWN: "outcome unknown",
}
_ENDINGS = {
    Reason.MAX_TURNS: "all turns taken",
    Reason.BUDGET: "the budget ran out",
    Reason.TIME_LIMIT: "time was up",
    Reason.STOP_PHRASE: "an agent called it done",
    Reason.CONSENSUS: "everyone agreed",
    Reason.CONVERGED: "nobody had anything new to add",
    Reason.CONDITION: "the panel's stop condition was met",
    Reason.MODERATOR: "the moderator closed it",
    Reason.CHOOSER: "the selection function closed it",
    Reason.DEAD_END: "the graph leads nowhere from here",
    Reason.APPROVED: "approved",
    Reason.NOT_APPROVED: "not approved",
    Reason.WRAPPED_UP: "wrapped up on request",
    Reason.TIMED_OUT: "nobody answered in time",
    Reason.STOPPED: "stopped",
    Reason.ABANDONED: "its question was deleted, or the bot was shut out",
    Reason.FAILED: "it failed",
    Reason.UNREAD: "its material could not be read",
    Reason.UPDATED: "the vote was taken again",
}


def cast_name(panel_name: str) -> str:
    return panel_name.removesuffix(CAST_SUFFIX)[:45] + CAST_SUFFIX


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def fixed_seats(panel_name: str, roles: Iterable[str]) -> str:
    return (
        f"I cannot seat {', '.join(roles)}: the seats of {panel_name} each have a fixed part in its work. "
        "Start with `debate:` to have those roles discuss it."
    )


def no_room_for(names: Sequence[str], most: int) -> str:
    return f"There is room for {most} seats, so there is none for {', '.join(names)}." if names else ""


def name_is_taken(name: str) -> str:
    return f"I cannot seat {name}: that is the name of whoever chairs this panel."


def joins(name: str) -> str:
    return f"{name} joins the panel, and speaks next."


def is_seated(name: str) -> str:
    return f"{name} is on the panel already, and speaks next."


def on_hold(person: Person) -> str:
    return f"Paused for {person.name}. It goes on with your next reply, or with `continue`."


def extended(turns: int) -> str:
    return f"The panel gets {counted(turns, 'more turn')}, as far as its budget goes."


def cannot_go_on(reason: Reason) -> str:
    return f"There can be no more turns: {_ENDINGS[reason]}. Ask a follow-up after the closing."


def so_far(summary: str) -> str:
    return f"**Summary so far**\n\n{summary}"


def no_summary(why: str) -> str:
    return f"I could not write a summary. {why}"


def did_you_mean(*commands: str) -> str:
    return f"Did you mean {' or '.join(f'`{command}`' for command in commands)}?"


def questions(asked: Iterable[tuple[str, str]], seconds: float) -> str:
    askers: dict[str, list[str]] = {}
    for speaker, question in asked:
        askers.setdefault(question, []).append(speaker)
    listed = "".join(f"\n- {', '.join(dict.fromkeys(names))}: {question}" for question, names in askers.items())
    return (
        f"**Before it goes on, the panel asks**{listed}\n\n"
        f"Reply with what you know. With no answer in {_duration(seconds)}, it goes on and says what it assumed."
    )


def _duration(seconds: float) -> str:
    if seconds >= 7200:
        return counted(round(seconds / 3600), "hour")
    if seconds >= 120 or seconds == 60:
        return counted(round(seconds / 60), "minute")
    return counted(round(seconds), "second")


def trying_again(failed: CallEnded) -> str:
    assert failed.fault
    if failed.used_up:
        return "Trying again: the model needs more room to reason…"
    if failed.retry_after >= 10:
        return f"Trying again: the provider asked for a wait of {_duration(failed.retry_after)}…"
    return f"Trying again: {_TROUBLES[failed.fault]}…"


def _used_up(cap: int) -> str:
    return f"The model spent all of its {cap:,} tokens on reasoning, and gave no answer."


def reasoned_too_long(cap: int) -> str:
    return f"{_used_up(cap)} Use a model that reasons less, or one that can write more."


def cannot_pay_for_reasoning(cap: int) -> str:
    return f"{_used_up(cap)} The budget does not pay for more: raise it, or use a model that reasons less."


def tried_for(message: str, seconds: float) -> str:
    return f"{message} I tried for {_duration(seconds)}."


def wait_too_long(message: str, waited: float, asked: float, most: float) -> str:
    if waited >= 1:
        message = tried_for(message, waited)
    return f"{message} It asks for a wait of {_duration(asked)}, and I wait {_duration(most)} in all."


def topic_too_long(length: int) -> str:
    return (
        f"That topic has {length:,} characters, and the limit is {MAX_TOPIC:,}. "
        "Ask me a short question in this thread, and the panel will read the rest as background."
    )


def broken_panel(error: FileError) -> str:
    """People in Slack need the file's name, not the server's folders."""
    source = error.problems[0].source
    mistakes = fenced(str(error).replace(source, Path(source).name))
    return f"That panel has a mistake, which its author or whoever runs this bot can fix.\n{mistakes}"


def only_for(person: Person, act: str) -> str:
    return f"Only {person.name}, who started this discussion, or an admin can {act}."


def may_have_taken_effect(calls: Iterable[ToolCall]) -> str:
    return " ".join(f"The call to {_tool_name(call)} had begun, so it may have taken effect." for call in calls)


def nobody_spoke(reason: Reason) -> str:
    if reason is Reason.CONVERGED:
        return "Everyone on the panel passed, so there is no answer."
    return f"It ended before anyone had spoken ({_ENDINGS[reason]}), so there is no answer."


def unfinished(reason: Reason, turns: int) -> str:
    """Nothing, for an ending that is the panel's own or that people asked for."""
    causes = {
        Reason.MAX_TURNS: f"It ran out of turns, after {turns},",
        Reason.TIME_LIMIT: "It ran out of time",
        Reason.TIMED_OUT: "Nobody answered in time, so it ended",
    }
    return f"{causes[reason]} before the work was done." if reason in causes else ""


def unanswered(people: Iterable[str]) -> str:
    return f"Not taken into account: what {', '.join(dict.fromkeys(people))} wrote after the last turn."


def default_is_unusable(name: str, error: FileError | None) -> str:
    why = "no longer exists." if error is None else f"cannot run. {broken_panel(error)}"
    remedy = "Start your question with another panel's name and a colon, or set another default on the app's Home tab."
    return f"The default panel here, {name}, {why}\n\n{remedy}"


def ending(ended: Ended) -> str:
    return _ENDINGS[ended.reason]


def dollars(usd: float) -> str:
    return f"${usd:.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"


def cost(spent: Spent) -> str:
    if spent.unpriced:
        money = f"at least {dollars(spent.usd)}" if spent.usd else "cost unknown"
    else:
        money = dollars(spent.usd)
    return f"{spent.tokens:,} tokens · {money}"


def fenced(text: str, language: str = "") -> str:
    """A code block that nothing in `text` can close."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def note(text: str, marks: Iterable[Mark], speaker: str) -> str:
    """What to put after a speaker's `text`, so that nothing about it has changed in silence."""
    if not (said := "; ".join(_MARKS[mark].format(speaker=speaker) for mark in marks)):
        return ""
    if fence := open_fence(text):
        return f"\n{fence}\n\n_({said})_"
    return f"\n\n_({said})_" if text else f"_({said})_"


def arguments(call: ToolCall) -> str:
    """Exactly what a call was given, with any character that could hide or reorder text spelled out."""
    try:
        given = json.loads(call.arguments or "{}")
        text, language = json.dumps(given, indent=2, ensure_ascii=False), "json"
    except (ValueError, RecursionError):
        given, text, language = None, call.arguments, ""
    if isinstance(given, dict) and list(given) == ["code"] and isinstance(given["code"], str):
        text, language = given["code"].rstrip(), "python" if call.name == "python" else ""
    return fenced("".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text), language)


def _tool_name(call: ToolCall) -> str:
    return "`" + re.sub(r"[^\w.-]", "?", call.name[:64]) + "`"


def _abridged(block: str, limit: int = 700) -> str:
    """A code block with its middle cut out, and both of its fences kept."""
    opening, _, rest = block.partition("\n")
    body, _, closing = rest.rpartition("\n")
    return f"{opening}\n{shorten(body, limit)}\n{closing}"


def _approval_wanted(speaker: str, call: ToolCall) -> str:
    return f"**{speaker} wants to call {_tool_name(call)}** with:\n{arguments(call)}"


def worded(wait: Waiting) -> Waiting:
    """The wait with its prompt, and a label for each choice."""
    if wait.kind == "question":
        return wait.model_copy(update={"labels": (_GO_ON,)})
    if wait.call and wait.speaker:
        prompt = _approval_wanted(wait.speaker, wait.call)
    else:
        prompt = _PROMPTS[wait.kind].format(speaker=wait.speaker)
    labels = wait.choices  # Agents' names stand as they are.
    if wait.kind != "pick":
        labels = tuple(CHOICES[choice] for choice in wait.choices)
    return wait.model_copy(update={"prompt": prompt, "labels": labels, "is_question": wait.kind != "pause"})


def tool_call(ended: ToolEnded, said: str = "") -> str:
    """`said` is what the agent wrote along with the call."""
    heading = f"🔧 {ended.speaker} called {_tool_name(ended.call)}: {_OUTCOMES[ended.outcome]}"
    result = "" if ended.outcome is Outcome.DENIED else _abridged(fenced(ended.text))
    along = f"{ended.speaker} wrote with it:\n{fenced(said)}" if said else ""
    return "\n".join(filter(None, (heading, _abridged(arguments(ended.call)), result, along)))


def run_heading(outcome: Outcome) -> str:
    return f"**Run: {_OUTCOMES[outcome]}**"


def ran(ended: ToolEnded) -> str:
    """An executor's turn."""
    return f"{run_heading(ended.outcome)}\n{_abridged(fenced(ended.text), 3000)}"


OUTPUT_CUT = "it was cut off at the length limit"


def output_unfit(name: str, problem: str) -> str:
    remedy = "Raise the moderator's max_tokens" if problem == OUTPUT_CUT else "Describe or loosen those fields"
    return f"The model could not fill in {name} in two tries: {problem}. {remedy}, or use another model."


def output_unpaid(name: str, refusal: str) -> str:
    return f"Too little of the budget was left to fill in {name}. {refusal}"
