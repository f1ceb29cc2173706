"""The messages that code lays out from models' answers: a check, a final draft and a review's findings.

`language` is the asker's. The headings for each are in `languages`.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from groupchat.events import Check
from groupchat.languages import card_words
from groupchat.markdown.fences import Block, fenced
from groupchat.markdown.sections import paragraphs, section
from groupchat.sources.quotes import Place
from groupchat.verdict.calls import SEVERITIES, Flaw


def late_replies(people: Iterable[str]) -> str:
    late = ", ".join(dict.fromkeys(people))
    return f"\n\n_Not taken into account: what {late} wrote during the closing._" if late else ""


def final_draft(draft: Block, check: Check | None, last_check: Check | None, language: str, *, cut: bool) -> str:
    """`check` is of this draft; `last_check` may be of an earlier one."""
    say, block = card_words(language), fenced(draft.text, draft.language.replace("`", ""))
    if check and check.approved:
        return paragraphs(f"**{say['approved']}**", block)
    heading, title = f"**{say['not_approved']}**", say["open_points"]
    if cut:
        heading += " (it breaks off before its end)"
    if check is None:
        heading += " (this version was not checked)"
        title += " at the last check"
    open_points = last_check.open_points if last_check else ()
    return paragraphs(heading, block, section(title, open_points))


def broke_off(was_cut: Mapping[str, bool]) -> str:
    """For the end of a card that was made from answers that were cut off."""
    parts = [part for part, cut in was_cut.items() if cut]
    if not parts:
        return ""
    return f"\n\n_(the chair's {' and '.join(parts)} broke off, so something may be missing)_"


def went_without(questions: Iterable[str], language: str) -> str:
    """An agent says in its question what it would assume."""
    listed = section(card_words(language)["went_without"], dict.fromkeys(questions))
    return f"\n\n{listed}" if listed else ""


def findings(overall: str, placed: Sequence[tuple[Flaw, Place | None]], language: str) -> str:
    """Code ranks them, and shows a quote only where it found one."""
    say = card_words(language)
    ranked = sorted(placed, key=lambda pair: (SEVERITIES.index(pair[0].severity), pair[1] is None))
    items = []
    for number, (flaw, place) in enumerate(ranked, 1):
        where = f"_({say['no_place']})_"
        if place:
            where = f"{_code(flaw.quote)} {cited(place, language)}"
        lines = (f"**{number}. {say[flaw.severity]}:** {flaw.problem}", where, section(say["fix"], flaw.fix))
        items.append("\n".join(filter(None, lines)))
    return paragraphs(f"**{say['findings']}**", overall, *items or [say["no_findings"]])


def cited(place: Place, language: str) -> str:
    spot = f", {card_words(language)[place.unit]} {place.number}" if place.number else ""
    return f"({_code(place.source)}{spot})"


def _code(text: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
