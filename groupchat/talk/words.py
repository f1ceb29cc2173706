"""What people are told during the talk: the text of each wait, and why a talk ended without an answer."""

from collections.abc import Iterable

from groupchat.events import Person, Reason, Waiting
from groupchat.wording import CONTINUE, ENDINGS, GO_ON_WITHOUT_IT, approval_wanted, duration

NO_CODE = (
    "**Run: failed**\nThere is no code to run. Give the whole program in a fenced block marked `python`. "
    "One that was rejected or cut off is not run."
)
WOULD_NOT_ANSWER = " _(asked twice, it gave no other answer)_"
DRAFT_BREAKS_OFF = "The draft breaks off before its end. Write a shorter one that is whole."
CHOICES = {"continue": CONTINUE, "finish": "Finish", "approve": "Approve", "deny": "Deny"}
_PROMPTS = {
    "pause": "Paused. Write `continue` to go on.",
    "pick": "Who speaks next?",
    "feedback": "Reply with your feedback, or let the panel continue.",
    "ending": "The panel is about to finish. Reply if there is more to discuss.",
    "seat": "Your turn, as {speaker}. Reply with your line, or write `wrap up` to finish.",
}


def on_hold(person: Person) -> str:
    return f"Paused for {person.name}. It goes on with your next reply, or with `continue`."


def questions(asked: Iterable[tuple[str, str]], seconds: float) -> str:
    askers: dict[str, list[str]] = {}
    for speaker, question in asked:
        askers.setdefault(question, []).append(speaker)
    listed = "".join(f"\n- {', '.join(dict.fromkeys(names))}: {question}" for question, names in askers.items())
    return (
        f"**Before it goes on, the panel asks**{listed}\n\n"
        f"Reply with what you know. With no answer in {duration(seconds)}, it goes on and says what it assumed."
    )


def nobody_spoke(reason: Reason) -> str:
    if reason is Reason.CONVERGED:
        return "Everyone on the panel passed, so there is no answer."
    return f"It ended before anyone had spoken ({ENDINGS[reason]}), so there is no answer."


def unfinished(reason: Reason, turns: int) -> str:
    """Says what cut the work short. It says nothing of an ending that is the panel's own or that people asked for."""
    causes = {
        Reason.MAX_TURNS: f"It ran out of turns, after {turns},",
        Reason.TIME_LIMIT: "It ran out of time",
        Reason.TIMED_OUT: "Nobody answered in time, so it ended",
    }
    return f"{causes[reason]} before the work was done." if reason in causes else ""


def unanswered(people: Iterable[str]) -> str:
    return f"Not taken into account: what {', '.join(dict.fromkeys(people))} wrote after the last turn."


def worded(wait: Waiting) -> Waiting:
    """Gives the wait its prompt, and a label for each choice."""
    if wait.kind == "question":
        return wait.model_copy(update={"labels": (GO_ON_WITHOUT_IT,)})
    if wait.call and wait.speaker:
        prompt = approval_wanted(wait.speaker, wait.call)
    else:
        prompt = wait.prompt or _PROMPTS[wait.kind].format(speaker=wait.speaker)
    labels = wait.choices  # Agents' names stand as they are.
    if wait.kind != "pick":
        labels = tuple(CHOICES[choice] for choice in wait.choices)
    return wait.model_copy(update={"prompt": prompt, "labels": labels, "is_question": wait.kind != "pause"})
