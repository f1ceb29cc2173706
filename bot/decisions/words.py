"""The words about a team's decisions. Those in capitals hold no one else's text."""

from collections.abc import Iterable, Sequence
from datetime import date

from bot.dates import day
from bot.decisions.record import Decision
from bot.slack.words import lacks_scope, names
from bot.store.incoming import Outcome, Pointer, Version
from groupchat import Person, wording
from groupchat.speech.options import is_named_in, those_in

AMEND, DELETE, CANCEL, SAVE = "Amend", "Delete", "Cancel", "Save"
OPEN, KEEP_BOTH = "Open the thread", "Keep both decisions"

KEPT = "A decision is kept after its discussion expires, until someone deletes it or the thread is forgotten."
NO_DECISION = "There is no recorded decision behind that button any more. It has been deleted."
WAS_AMENDED = "*No longer current.* This decision has been amended since. Its latest version is further down."
WAS_DELETED = "This decision has been deleted."
CHANGED_SINCE = "That decision has changed since. Use the buttons under its latest version."
DELETED_SINCE = "This decision was deleted after you opened this form, so nothing was recorded."
UNREADABLE = "A later version of me stored this thread's decision, so I cannot change it. Whoever runs me can upgrade."
DELETE_TITLE, CONFIRM_DELETE = "Delete this decision?", "It is erased for everyone, with its amendments, for good."
DELETING = "That decision is being deleted."
NO_OWNER, NO_REVIEW = "No owner", "No review date"
DECISION, QUESTION, REASON, OWNER = "Decision", "Question", "Reason", "Owner"
ASSUMPTIONS, WOULD_CHANGE = "Assumptions", "What would change this"
NOTHING_ASSUMED = "No assumptions were recorded with it."
REVIEW_IS_DUE = "This decision is due for review."

OUTCOME, NOTE, LATER, HOW_DID_IT_GO = "Outcome", "Note", "Review later", "How did it turn out?"
RESULTS = {"held": "Held", "mixed": "Mixed", "reversed": "Reversed"}
WHICH_CAME_TRUE = "Which of the panel's assumptions came true?"
CAME_TRUE = {"yes": "Came true", "no": "Did not come true", "unknown": "Cannot tell"}
NOT_LATER = "Give a day after today."
NOTHING_DECIDED = "No decision is recorded in this thread, so there is none to give an outcome."
OUTCOME_IS_OLD = "*No longer current.* A later outcome has been recorded."
REPLACES, REPLACED_BY, NONE = "Replaces", "Replaced by", "No earlier decision"

AMEND_TITLE, CHOICE, OTHER, OWN_CHOICE = "Amend decision", "Choice", "Something else", "Or in your own words"
OWN_CHOICE_HINT = "What you write here is recorded in place of the choice above."
REVIEW_ON, DATE_HINT = "Review on", "On that day I post a reminder in the thread."
NO_CHOICE = "Say what was decided."
OPTIONS_CHANGED = "A later verdict no longer has that option. Write it in your own words below."
FORGOTTEN_SINCE = "This thread was forgotten after you opened this form, so nothing was recorded."
OWNER_IS_AN_APP = "Choose a person, not an app."

CLOSEST = "No decision has all of those words. These come closest:"
NEAREST = "No decision has all of those words. These are the closest and the latest:"
MORE = "There are more. Add words to narrow it down."


def who_and_when(decision: Decision) -> str:
    first, current = decision.versions[0], decision.current
    parts = [f"Recorded by {first.by.name}, {day(first.at)}"]
    if current is not first:
        amenders = list({version.by.id: version.by for version in reversed(decision.versions[1:])}.values())
        parts.append(f"Amended by {names(amenders[::-1])}, last on {day(current.at)}")
    parts.append(f"{OWNER}: {current.owner.name}" if current.owner else NO_OWNER)
    parts.append(f"Review on {day(current.review)}" if current.review else NO_REVIEW)
    return " · ".join(parts)


def advice(decision: Decision) -> str:
    given = decision.current.advice
    parts = [f"The panel recommended: {given.recommendation}"] if given.recommendation else []
    if votes := ", ".join(f"{option} {count}" for option, count in given.tally.items() if count):
        parts.append(f"The team voted: {votes}")
    return " · ".join(parts)


def why_others_lost(decision: Decision) -> list[tuple[str, str]]:
    """Gives the panel's case against each option that was not chosen, with a title for each line."""
    choice, given = decision.current.choice, decision.current.advice
    chosen = [option for option in (*given.options, *given.against) if is_named_in(option, choice)]
    # "Prague, as Lisbon is full" names both, and chooses the one that it names first.
    first = "".join(those_in(choice, chosen)[:1]).casefold()
    lines = [(f"Against {option}", text) for option, text in given.against.items() if option.casefold() != first]
    if given.recommendation and given.reasons:
        others = ", ".join(option for option in given.options if option != given.recommendation)
        lines.append(
            (f"Why the panel put {given.recommendation} before {others or 'the rest'}", " ".join(given.reasons))
        )
    return lines


def outcome(given: Outcome) -> str:
    return f"{RESULTS[given.result]}. {given.note}".strip()


def about_outcome(given: Outcome) -> list[tuple[str, str]]:
    """Gives what else is known of an outcome, with a title for each line."""
    lines = [
        (CAME_TRUE[key], " ".join(text for text, answer in given.came_true.items() if answer is is_true))
        for key, is_true in (("yes", True), ("no", False))
    ]
    return [*lines, ("", f"Outcome given by {given.by.name}, {day(given.at)}")]


def links_of(decision: Decision) -> list[tuple[str, Pointer]]:
    links = ((REPLACED_BY, decision.replaced_by), (REPLACES, decision.current.replaces))
    return [(title, pointer) for title, pointer in links if pointer]


def decision_of(pointer: Pointer) -> str:
    return f"the decision of {day(pointer.at)}"


def in_a_menu(decision: Decision) -> str:
    return f"{day(decision.pointer.at)}: {decision.current.choice}"


def ask_for_the_outcome(decision: Decision) -> str:
    return f"{decision.reviewer.name}, how did it turn out?"


def which_outcome(decision: Decision) -> str:
    return f"To record how this decision turned out, pick one: {decision.current.choice}"


def before(choice: str) -> str:
    return f"Before this amendment: {choice}"


def assumed_for(recommendation: str) -> str:
    return f"The panel gave what follows for its own recommendation, {recommendation}"


def will_amend(decision: Decision) -> str:
    so_far = f"The decision so far: {decision.current.choice.rstrip('.')}. Saving amends it, and keeps who did so."
    return (
        f"{so_far} It has an outcome, so another choice is a new decision that replaces it."
        if decision.outcome
        else so_far
    )


def changed_since(decision: Decision, field: str, value: str | Person | date | Pointer | None) -> str:
    if isinstance(value, Pointer):
        value = decision_of(value)
    if isinstance(value, Person | date):
        value = value.name if isinstance(value, Person) else day(value)
    return (
        f"{decision.current.by.name} saved this decision after you opened this form. "
        f"To change what they saved, close the form and press {AMEND}. {field}: {value or 'none'}"
    )


def not_saved(conflicts: Iterable[str], entry: Version) -> str:
    wrote = f"You wrote: {entry.choice}\n{entry.reason}".rstrip()
    return "\n".join(("Your form was not saved.", *conflicts, wrote))


def edited_since(question: str) -> str:
    return f"{question} (edited after the decision)"


def listing_is_stale(me: str) -> str:
    return f"A decision in this list has since been changed or deleted. For today's list, write `@{me} decisions`."


def deleted(by: Person, *, has_others: bool) -> str:
    which = "one of this thread's decisions" if has_others else "this thread's decision"
    return f"{by.name} deleted {which}."


def may_not_delete(people: Sequence[Person]) -> str:
    return f"Only {names(people)} or an admin can delete this decision. You can amend it."


def how_to_record(me: str) -> str:
    return f"To record a decision, write `@{me} decided: TEXT`."


def too_long(length: int, limit: int, what: str) -> str:
    return f"That has {length:,} characters, and {what} may have {limit:,}, so nothing was recorded."


def recorded_without_a_date(why: str) -> str:
    return f"I recorded that, but took no review date from it. {why} You can set one with {AMEND}."


def found(count: int, *, is_search: bool, everywhere: bool) -> str:
    where = "your channels" if everywhere else "this channel"
    if not count:
        return f"No decision in {where} has those words." if is_search else f"No decision is recorded in {where}."
    return f"{'Matching' if is_search else 'The latest'} decisions in {where}:"


def source_name(decision: Decision, *, is_own: bool) -> str:
    whose = "this thread's" if is_own else "earlier"
    return f"{whose} decision of {day(decision.current.at)}"


def given_to_the_panel(links: Sequence[tuple[Decision, str]]) -> str:
    listed = ", ".join(f"[{day(decision.current.at)}]({link})" for decision, link in links)
    return f"The panel is given {wording.counted(len(links), 'related decision')} of this channel: {listed}."


def in_full(decision: Decision) -> str:
    """Writes the decision as plain text, with a field on each line."""
    current = decision.current
    fields = (
        (QUESTION, current.advice.question),
        (DECISION, current.choice),
        (REASON, current.reason),
        *([(OUTCOME, outcome(decision.outcome)), *about_outcome(decision.outcome)] if decision.outcome else ()),
        *((title, decision_of(pointer)) for title, pointer in links_of(decision)),
        ("", who_and_when(decision)),
        ("", advice(decision)),
        *why_others_lost(decision),
        ("The panel assumed", " ".join(current.advice.assumptions)),
        ("What would have changed its advice", current.advice.would_change),
    )
    return as_lines(fields)


def as_lines(fields: Iterable[tuple[str, str]]) -> str:
    """Puts each field on one line, so that none can pass for another."""
    return "\n".join(" ".join(f"{title}: {text}".split()).removeprefix(": ") for title, text in fields if text)


def channels_unknown(lacking: str) -> str:
    left_out = "Slack would not say which channels you are in, so their decisions are left out."
    return f"{left_out} {lacks_scope(lacking)}" if lacking else left_out
