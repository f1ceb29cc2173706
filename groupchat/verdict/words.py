"""The notes under a card, and what people and programs are told when a closing falls short."""

from collections.abc import Iterable, Mapping

from groupchat.languages import card_words
from groupchat.markdown.text import section

NOT_UPDATED = "There was no new vote, so the earlier verdict stands."
OUTPUT_CUT = "it was cut off at the length limit"


def output_unfit(name: str, problem: str) -> str:
    remedy = "Raise the moderator's max_tokens" if problem == OUTPUT_CUT else "Describe or loosen those fields"
    return f"The model could not fill in {name} in two tries: {problem}. {remedy}, or use another model."


def output_unpaid(name: str, refusal: str) -> str:
    return f"Too little of the budget was left to fill in {name}. {refusal}"


def late_replies(people: Iterable[str]) -> str:
    late = ", ".join(dict.fromkeys(people))
    return f"\n\n_Not taken into account: what {late} wrote during the closing._" if late else ""


def broke_off(was_cut: Mapping[str, bool]) -> str:
    """Says at the end of a card which of the answers behind it were cut off."""
    parts = [part for part, cut in was_cut.items() if cut]
    if not parts:
        return ""
    return f"\n\n_(the chair's {' and '.join(parts)} broke off, so something may be missing)_"


def went_without(questions: Iterable[str], language: str) -> str:
    """Lists the questions that nobody answered. An agent says in its question what it would assume."""
    listed = section(card_words(language)["went_without"], dict.fromkeys(questions))
    return f"\n\n{listed}" if listed else ""
