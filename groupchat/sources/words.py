"""What the engine says to people about their sources, in Markdown. A note gives a reason, and then a remedy."""

from collections.abc import Iterable, Sequence

from groupchat.cost import Spent, dollars
from groupchat.events import Selected, SourceRead
from groupchat.sources.documents.converter.words import as_names, page_ranges
from groupchat.yaml_files import shorten

_HEADINGS = {"whole": "Read whole", "part": "Read in part", "unread": "Not read"}
_LONGEST_NAME = 130
_LIMITS = {
    "window": ("too long for the model's window", "attach less, or use a model with a larger one"),
    "budget": ("too long for the panel's budget", "attach less, or raise the budget"),
    "day": ("too long for what is left of the daily cap", "attach less, or ask again tomorrow"),
}
_WEB = (
    "I open only the first ten links of a person's question or short reply, outside code, and where the operator "
    "allows it; paste the text or attach the page"
)
_WEB_BY_TOOLS = "I did not open them, though an agent's tool may; its calls are shown"

THE_DRAFT = "the draft"
DELETED = "since deleted"
RESULT_WAS_CUT = "its middle was cut out, as it was over the limit for a tool's result; have the tool return less"
DESCRIBED = "pictures as described by a model"
DESCRIPTION_BROKE_OFF = "a description was cut off at the length limit; attach the picture in pieces"
NO_PICTURE_CAME = "the model says that no image reached it"
NO_PICKS = "the model's answer had no list of passages"
CANNOT_PAY = "the budget does not pay for it; attach less, or raise the budget"
NOTHING_READ = (
    "I could read none of what the question rests on, so the panel has not started. Give me the text, or another file."
)


def long_message(speaker: str) -> str:
    return f"long message from {speaker}"


def message_from(speaker: str) -> str:
    return f"message from {speaker}"


def result_for(speaker: str) -> str:
    return f"tool result for {speaker}"


def result_of(tool: str) -> str:
    return f"result of {tool}"


def too_many(limit: int) -> str:
    return f"a discussion reads {limit} sources at most; start a new one"


def cannot_see(fault: str) -> str:
    return f"{fault.rstrip('.')}; paste the text, or give the moderator a model that can see"


def could_not_describe(fault: str) -> str:
    return f"describing it failed: {fault.rstrip('.')}; paste its text"


def pictures_left_out(why: str, pages: Sequence[int], *, all_of_them: bool) -> str:
    """`pages` has the page of each picture that was not seen, or 0 for one that has no page to name."""
    where = f" on {page_ranges(sorted(set(pages)))}" if all(pages) else ""
    return f"{'its' if all_of_them else 'some of its'} pictures, drawings or scans{where} were not seen: {why}"


def shortened(limited_by: str, selected: Selected, *, has_some: bool, for_code: bool) -> str:
    """Says how much was looked through, and how much the panel has. The shares are of all that did not fit."""
    reason, remedy = _LIMITS[limited_by]
    if for_code:
        remedy = "the panel's code gets all of it"
    if not has_some:
        return f"{reason}, and no passage of it was chosen; {remedy}"
    looked = "code searched all of it"
    if selected.counts:
        looked += " and folded its repeated lines"
    if selected.looked_through:
        looked += f", a model looked through {_share(selected.looked_through)}"
    count = len(selected.texts) - len(selected.whole)
    of_what = f" of the {count} long sources together" if count > 1 else ""
    return f"{reason}, so {looked}, and the panel has {_share(selected.shown)}{of_what}, word for word; {remedy}"


def _share(share: float) -> str:
    if share == 1:
        return "all of it"
    return f"{int(share * 100)}%" if share >= 0.01 else "under 1%"


def read_it_all(cost: Spent) -> str:
    if cost.unpriced or not cost.usd:
        return f"Read it all for about {float(f'{cost.tokens:.2g}'):,.0f} tokens"
    return f"Read it all for about {dollars(max(0.01, cost.usd))}"


def _names(names: Iterable[str]) -> str:
    return as_names([shorten(name, _LONGEST_NAME) for name in names])


def as_listed(name: str) -> str:
    """Spells a source's name or a link as the report does."""
    return _names([name])


def names_in(note: str) -> list[str]:
    """Finds the files that a source's note names, such as those inside a zip."""
    return note.split("`")[1::2]


def line(sources: Sequence[SourceRead], links: Sequence[str], *, has_tools: bool) -> str:
    """Sources that share a note are named together, so that it is said once."""
    parts = []
    for extent, heading in _HEADINGS.items():
        by_note: dict[str, list[str]] = {}
        for source in sorted(sources, key=lambda source: bool(source.note)):
            if source.read == extent:
                by_note.setdefault(source.note, []).append(source.name)
        if groups := [f"{_names(names)} ({note})" if note else _names(names) for note, names in by_note.items()]:
            parts.append(f"**{heading}:** {'; '.join(groups)}")
    if links:
        parts.append(f"**Links not opened:** {_names(links)} ({_WEB_BY_TOOLS if has_tools else _WEB})")
    return " · ".join(parts)


def came_late(names: Sequence[str]) -> str:
    return f"**Came too late to be read:** {_names(names)} (ask a follow-up)" if names else ""


def talk_left_out(count: int) -> str:
    if not count:
        return ""
    messages = "1 of people's messages was" if count == 1 else f"{count} of people's messages were"
    return f"**Talk read in part:** {messages} left out or shortened to fit (ask in a new thread, with what matters)"
