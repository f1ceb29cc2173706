"""Taking out of a log what was taken from a question that has been deleted: its roles, and its options.

Each seat that was made from them gets a neutral name and duty, wherever it appears. What models said stays.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, count
from typing import Any

from groupchat import events as e
from groupchat.framing import calls as framing_calls
from groupchat.languages import languages
from groupchat.markdown.plain import one_line
from groupchat.panel import Agent, Panel
from groupchat.state import Run, State, apply

_NEUTRAL = framing_calls.stock_persona("panellist")
_NOTHING = {"cast": (), "why": "", "options": (), "compared": ()}
_READ_THE_QUESTION = ("/framing", "/cast", "/named options")
"""The ends of those calls' keys."""
_HOLD_A_NAME = ("speaker", "to", "choice", "value")
_HOLD_NAMES = ("choices", "labels")

_WithPanel = e.Opened | e.Framed | e.Cast | e.Seated
_Aliases = Mapping[str, str]


def without_roles(log: Sequence[e.Event], message: str) -> dict[int, e.Event]:
    """The replacement for each record that holds something of that message's, by its place in the log."""
    unused = _unused_names(log)
    neutral: dict[tuple[str, str], str] = {}
    aliases: _Aliases = {}
    on_cards: dict[str, str] = {}
    replacements: dict[int, e.Event] = {}
    for place, (event, state) in enumerate(zip(log, accumulate(log, apply, initial=State()), strict=False)):
        run = state.run
        if isinstance(event, e.Opened):
            opened = event
        elif run:
            opened = run.opened
        else:
            continue
        changes: dict[str, Any] = {}
        if is_asked := (opened.source or opened.id) == message:
            changes |= _without_the_question(event, run, log[place - 1])
            neutral |= {(agent.name, agent.instructions): next(unused) for agent in _made_seats(event, opened)}
        if isinstance(event, _WithPanel):
            seats = ((agent.name, agent.instructions) for agent in event.panel.agents)
            aliases = {seat[0]: neutral[seat] for seat in seats if seat in neutral}
        if aliases or (is_asked and opened.options):
            changes |= _renamed(event, run, aliases)
            on_cards |= _card_phrases(event, aliases)
        changes = _with_phrases(event, on_cards) | changes
        if changes := {name: value for name, value in changes.items() if value != getattr(event, name)}:
            replacements[place] = event.model_copy(update=changes)
    return replacements


def _unused_names(log: Sequence[e.Event]) -> Iterator[str]:
    taken = {name for event in log if isinstance(event, _WithPanel) for name in event.panel.names}
    return (name for number in count(1) if (name := f"Speaker {number}") not in taken)


def _without_the_question(event: e.Event, run: Run | None, before: e.Event) -> dict[str, Any]:
    match event:
        case e.Opened() | e.Framed() | e.Cast():
            return {name: empty for name, empty in _NOTHING.items() if hasattr(event, name)}
        case e.CallEnded() if event.text and _key_of(event, run).endswith(_READ_THE_QUESTION):
            return {"text": ""}
        case e.Noted(id="") if isinstance(before, e.Framed | e.Cast | e.Language):
            return {"note": ""}  # It says which roles or options got no seat.
    return {}


def _made_seats(event: e.Event, opened: e.Opened) -> list[Agent]:
    """Those that the event adds for a role or an option, and not from a panel's file."""
    match event:
        case e.Cast() if opened.cast or opened.may_cast or event.compared:
            added = [agent for agent in event.panel.agents if agent not in opened.panel.agents]
        case e.Framed(follow_up=True):
            known = (*opened.panel.names, opened.panel.moderator.name)
            added = [agent for agent in event.panel.agents if agent.name not in known]
        case _:
            return []
    return [agent for agent in added if agent.instructions != _NEUTRAL]


def _key_of(ended: e.CallEnded, run: Run | None) -> str:
    started = run.calls.unsettled.get(ended.call) if run else None
    return started.key if started else ""


def _renamed(event: e.Event, run: Run | None, aliases: _Aliases) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for field, value in event:
        if field in _HOLD_A_NAME:
            changes[field] = aliases.get(value, value)
        elif field in _HOLD_NAMES:
            changes[field] = tuple(aliases.get(name, name) for name in value)
        elif field == "key":
            changes[field] = _key(value, aliases)
        elif field == "keys":
            changes[field] = tuple(_key(key, aliases) for key in value)
        elif field == "panel":
            changes[field] = _panel(value, aliases)
    match event:
        case e.CallEnded() if event.text and "/pick:" in _key_of(event, run):
            changes["text"] = ""
        case e.Turn() if event.note:
            note = event.note.replace(f"{event.speaker}'s", f"{changes['speaker']}'s")
            changes |= {"note": note, "text": event.text.removesuffix(event.note) + note}
        case e.Waiting() if aliases:
            changes["prompt"] = "\n".join(_line(line, aliases) for line in event.prompt.split("\n"))
        case e.Closing(verdict=e.Verdict() as verdict):
            ballots = (one.model_copy(update={"voter": aliases.get(one.voter, one.voter)}) for one in verdict.ballots)
            changes["verdict"] = verdict.model_copy(update={"ballots": tuple(ballots)})
    return changes


def _key(key: str, aliases: _Aliases) -> str:
    """A ballot's letters depend on its voter's name and on the options, so it must never be looked up again."""
    for name, alias in aliases.items():
        key = key.replace(f"/turn:{name}:", f"/turn:{alias}:")
    return re.sub("/ballot:.*", "/ballot", key)


def _panel(panel: Panel, aliases: _Aliases) -> Panel:
    def seat(agent: Agent) -> Agent:
        if agent.name not in aliases:
            return agent
        return agent.model_copy(update={"name": aliases[agent.name], "instructions": _NEUTRAL, "description": None})

    pattern = tuple(aliases.get(name, name) for name in panel.pattern)
    return panel.model_copy(update={"agents": tuple(map(seat, panel.agents)), "pattern": pattern})


def _line(line: str, aliases: _Aliases) -> str:
    """Of a wait's prompt, where names come before a colon and an agent's own words after it."""
    ours, colon, theirs = line.partition(": ")
    names = "|".join(map(re.escape, sorted(aliases, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{names})(?!\w)", lambda name: aliases[name[0]], ours) + colon + theirs


def _card_phrases(event: e.Event, aliases: _Aliases) -> dict[str, str]:
    """Where a verdict's card names voters in our words, with what to say instead."""
    if not (isinstance(event, e.Closing) and event.verdict):
        return {}
    ballots, phrases = event.verdict.ballots, {}
    for ballot in ballots:
        alike = [other.voter for other in ballots if other.option == ballot.option]
        phrases[f" ({', '.join(alike)})"] = f" ({', '.join(aliases.get(name, name) for name in alike)})"
        if ballot.voter in aliases:
            option = one_line(ballot.option, 60).rstrip(".")
            for wording in (language.card["voted_for"] for language in languages().values()):
                said = wording.format(voter=ballot.voter, option=option)
                phrases[said] = wording.format(voter=aliases[ballot.voter], option=option)
    return phrases


def _with_phrases(event: e.Event, phrases: Mapping[str, str]) -> dict[str, Any]:
    """A note may be a copy of a card, which someone shared."""
    if not isinstance(event, e.Closing | e.Noted):
        return {}
    field = "text" if isinstance(event, e.Closing) else "note"
    text = getattr(event, field)
    for phrase, neutral in phrases.items():
        text = text.replace(phrase, neutral)
    return {field: text}
