"""The words that the engine itself says to people, in Markdown."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from groupchat.events import Check, Ended, Mark, Person, Reason, ToolEnded, Verdict, Waiting
from groupchat.files import FileError
from groupchat.models import ToolCall
from groupchat.panel import MAX_TOPIC
from groupchat.state import Spent
from groupchat.text.fences import Block, open_fence
from groupchat.text.parsing import Review, WriteUp
from groupchat.tools import Outcome
from groupchat.tools.results import shorten

NO_ANSWER = "The model gave an empty answer. If it is a reasoning model, raise the agent's max_tokens."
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

CHOICES = {"continue": "Continue", "finish": "Finish", "approve": "Approve", "deny": "Deny"}
_PROMPTS = {
    "pause": "Paused. Write `continue` to go on.",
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
}


def cast_name(panel_name: str) -> str:
    return panel_name[:45] + CAST_SUFFIX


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


def _section(title: str, body: str | Iterable[str]) -> str:
    if isinstance(body, str):
        return f"**{title}:** {body}" if body else ""
    items = "".join(f"\n- {item}" for item in body)
    return f"**{title}**{items}" if items else ""


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def late_replies(people: Iterable[str]) -> str:
    late = ", ".join(dict.fromkeys(people))
    return f"\n\n_Not taken into account: what {late} wrote during the closing._" if late else ""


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


def ran(ended: ToolEnded) -> str:
    """An executor's turn."""
    return f"**Run: {_OUTCOMES[ended.outcome]}**\n{_abridged(fenced(ended.text), 3000)}"


def review(found: Review) -> str:
    heading = "**Approved**" if found.approved else "**Revision needed**"
    if not found.readable:
        heading = "**Not approved:** the check gave no clear verdict."
    marks = {True: "✅", False: "❌", None: "❔"}
    lines = (
        f"- {marks[finding.met]} " + ": ".join(filter(None, (finding.criterion, finding.note)))
        for finding in found.findings
    )
    return _paragraphs(heading, "\n".join(lines), found.remarks)


def final_draft(draft: Block, check: Check | None, last_check: Check | None, *, cut: bool) -> str:
    """`check` is of this draft; `last_check` may be of an earlier one."""
    block = fenced(draft.text, draft.language.replace("`", ""))
    if check and check.approved:
        return _paragraphs("**Final draft: approved**", block)
    heading, title = "**Final draft: not approved**", "Open points"
    if cut:
        heading += " (it breaks off before its end)"
    if check is None:
        heading += " (this version was not checked)"
        title += " at the last check"
    open_points = last_check.open_points if last_check else ()
    return _paragraphs(heading, block, _section(title, open_points))


def broke_off(*, options: bool, write_up: bool) -> str:
    """For the end of a card that was made from answers that were cut off."""
    parts = [part for part, cut in (("list of options", options), ("explanation", write_up)) if cut]
    if not parts:
        return ""
    return f"\n\n_(the chair's {' and '.join(parts)} broke off, so something may be missing)_"


def verdict(result: Verdict, write_up: WriteUp, *, one_model: bool) -> str:
    """The recommendation, the vote and the dissenting ballots come from the count, never from the chair."""
    leaders = result.leaders
    winner = leaders[0] if len(leaders) == 1 else None
    if winner:
        heading = f"**Recommendation:** {winner}"
    elif leaders:
        heading = "**No recommendation: the vote is tied.**"
    else:
        heading = "**No recommendation: no ballot could be read.**"
    ranked = sorted(result.options, key=result.votes, reverse=True)
    counts = [result.votes(option) for option in ranked]
    shown = counts[:2] + [count for count in counts[2:] if count]
    score = "–".join(map(str, shown))

    def voters(option: str | None) -> str:
        return ", ".join(ballot.voter for ballot in result.ballots if ballot.option == option)

    lines = [f"{option} — {voters(option) or 'no votes'}" for option in ranked]
    if voters(None):
        lines.append(f"Abstained (no readable ballot) — {voters(None)}")
    reasoned = [ballot for ballot in result.ballots if ballot.reason]
    why = write_up.reasons or [ballot.reason for ballot in reasoned if ballot.option == winner]
    dissent = [f"{ballot.voter} voted otherwise: {ballot.reason}" for ballot in reasoned if ballot.option != winner]
    if not winner:
        dissent = [f"{ballot.voter}'s ballot: {ballot.reason}" for ballot in reasoned]
    return _paragraphs(
        heading,
        _section(f"Vote {score}", lines),
        _section("Why", why),
        _section("Strongest dissent" if winner else "Where they differ", filter(None, (write_up.objection, *dissent))),
        _section("Assumptions", write_up.assumptions),
        _section("What would change this" if winner else "What would break the tie", write_up.would_change),
        _section("Next step", write_up.next_step),
        "_Every persona ran on the same model, so these are not independent opinions._" if one_model else "",
    )
