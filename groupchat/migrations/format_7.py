"""From format 7 to format 8. Format 7 kept cards as Markdown, a source as one text, and seats as names.

A call's kind was in its key.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from groupchat import events as e
from groupchat.events.setup import Kind
from groupchat.languages import languages
from groupchat.panel import Agent
from groupchat.panel.copies import restore_panel
from groupchat.sections import Place, Section
from groupchat.state import Run, State

_KINDS: dict[str, Kind] = {"updates": "update", "follow_up": "follow_up", "short": "short_answer"}
_PURPOSES = {"optional": "framing", "describe": "describe", "notes": "passages", "errand": "steering"}
"""A refused call's purpose, by the start of its key. Any other call was one that the run needed."""


def from_format_7(record: dict[str, Any], state: State, log: Sequence[e.Event]) -> None:
    run = state.run
    match record["type"]:
        case "opened" | "framed" | "cast" | "seated":
            record["setup"] = _setup(record, state)
        case "call_started" if record["key"].endswith("/named options"):
            record["purpose"] = "named_options"
        case "call_started" if record["purpose"] == "notes":
            record["purpose"] = "passages"
        case "allotted":
            record["shortened"] = list(record.get("shares", ()))
        case "call_ended" if run and (started := run.calls.unsettled.get(record["call"])):
            record["from_question"] = e.CALL_KINDS[started.purpose].repeats_question
        case "refused" if run:
            record["purpose"] = _PURPOSES.get(record["keys"][0].partition("/")[0], "turn")
            record["keys"] = [_key(key, run) for key in record["keys"]]
        case "errand_done":
            record["type"] = "side_call_done"
        case "noted" if state.tally and record.get("id") == f"share:{state.tally.run}":
            by = {"id": "", "name": record["note"].partition(" shared ")[0]}
            record |= {"type": "shared", "by": by, "run": state.tally.run}
        case "noted" if log and not record.get("id"):
            record["from_question"] = isinstance(log[-1], e.Framed | e.Cast | e.Language)
        case "extracted":
            labels = [picture["label"] for picture in record.get("pictures", ())]
            record["sections"] = sections_in(record.pop("text", ""), labels)
        case "turn":
            record["said"] = _without_note(record)
        case "closing":
            _as_a_card(record)
    if run and "key" in record:
        record["key"] = _key(record["key"], run)


def sections_in(text: str, pictures: Sequence[str]) -> tuple[Section, ...]:
    """Cuts up a source that was kept as one text. In a PDF's, each page began with its number, as in "[Page 2]".

    Any other text may be a conversion, whose lines nobody can look up. A picture's label ended with its page.
    """
    before, *pages = re.split(r"(?:\A|\n\n)\[Page (\d{1,9})\]\n", text)
    if before:
        sections = [Section(text)]
    else:
        sections = [Section(page, Place(page=int(n))) for n, page in zip(pages[::2], pages[1::2], strict=True)]
    for label in pictures:
        page = re.search(r"page (\d+)$", label)
        sections.append(Section("", Place(page=int(page[1]) if page else 0), describes=label))
    return tuple(sorted(sections, key=lambda section: section.place.page))


def _key(key: str, run: Run) -> str:
    """A ballot's letters were ordered by its voter's name, so it gets a key that is never looked up."""
    if turn := re.fullmatch(r"([\d.]+/turn):(.*?)(:\d+(?::again)?)", key):
        seat = next((seat.id for seat in run.setup.seats if seat.name == turn[2]), 0)
        return f"{turn[1]}:{seat}{turn[3]}"
    key = re.sub(r"^errand/", "side/", key.removeprefix("optional/"))
    return re.sub(r"^([\d.]+/ballot):.*", r"\1", key)


def _without_note(record: dict[str, Any]) -> str:
    text: str = record["text"]
    if not text.endswith(record.get("note", "")):
        record["note"] = ""
    return text.removesuffix(record.get("note", ""))


def _as_a_card(record: dict[str, Any]) -> None:
    """A card that names its question's message started with that question, under a heading in the card's language."""
    text, verdict = _without_note(record), record.get("verdict")
    if record.get("question_id"):
        first, _, text = text.partition("\n\n")
        heading, _, record["question"] = first.removeprefix("**").partition(":**")
        record["language"] = next((code for code, one in languages().items() if one.card["question"] == heading), "")
    record["card"] = {"kind": "text", "verdict": verdict, "draft": record.get("draft")}
    record["card"]["laid_out" if verdict else "text"] = text


def _setup(record: dict[str, Any], state: State) -> e.Setup:
    """`opened` and `framed` had all of a set-up's fields as their own. `cast` and `seated` had only what changed."""
    if record["panel"].get("wait_timeout") == 86_400:
        del record["panel"]["wait_timeout"]  # That was the default, and stood for no setting.
    panel = restore_panel(record["panel"])
    before = None if record["type"] == "opened" else state.run
    seats = tuple(
        e.Seat(place, agent.name, _question_of(agent, record, state)) for place, agent in enumerate(panel.agents, 1)
    )
    if before and record["type"] == "seated":
        return replace(before.setup, panel=panel, seats=seats, reseated=True)
    if before and record["type"] == "cast":
        setup = replace(before.setup, panel=panel, seats=seats, compared=tuple(record.get("compared", ())))
        return replace(setup, roles=(), may_name_roles=False, reseated=setup.reseated or panel != before.panel)
    return e.Setup(
        panel=panel,
        seats=seats,
        origin=record.get("origin", ""),
        kind=next((kind for flag, kind in _KINDS.items() if record.get(flag)), "discussion"),
        to=record.get("to"),
        frames=record.get("frames", ""),
        offers=tuple(map(e.Offer.model_validate, record.get("offers", ()))),
        why=record.get("why", ""),
        roles=tuple(record.get("cast", ())),
        may_name_roles=record.get("may_cast", False),
        options=tuple(record.get("options", ())),
        compared=tuple(record.get("compared", ())),
        language=before.setup.language if before else record.get("language", ""),
        reseated=record.get("reseated") or record.get("short", False),
    )


def _question_of(agent: Agent, record: dict[str, Any], state: State) -> str:
    """The id of the question that an agent was made from, by this record or by an earlier one."""
    for setup in (earlier.setup for earlier in (state.run, state.last_full_run, state.tally) if earlier):
        for seat, known in zip(setup.seats, setup.panel.agents, strict=True):
            if (known.name, known.instructions) == (agent.name, agent.instructions) and seat.question:
                return seat.question
    if (run := state.live) is None:
        return ""
    if record["type"] == "cast" and (run.setup.roles or run.setup.may_name_roles or record.get("compared")):
        is_new = agent not in run.panel.agents
    else:
        is_new = record["type"] == "framed" and record.get("follow_up", False)
        is_new = is_new and agent.name not in (*run.panel.names, run.panel.moderator.name)
    return run.opened.question_id if is_new else ""
