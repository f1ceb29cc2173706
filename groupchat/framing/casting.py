"""Seating what the asker named: a persona for each role, or an advocate for each option. A model reads which."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count, cycle

from pydantic import ValidationError

from groupchat import events as e
from groupchat.catalog import builtin_panel
from groupchat.events.setup import MOST_ADVOCATES
from groupchat.framing import calls, words
from groupchat.languages import card_words, languages
from groupchat.names import distinct, find, named
from groupchat.panel import MAX_AGENTS, Agent, Panel
from groupchat.panel.copies import derive, in_the_seat_of, with_seat
from groupchat.panel.definition import advocate_of
from groupchat.poll.asking import mentioned_in
from groupchat.prompting.calls import language_events
from groupchat.speech.options import respelt
from groupchat.speech.phrases import plain
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Steps, answer_to, optional_answer, record
from groupchat.state.transitions import renamed

_MOST_ROLES = 6
_TURNS_EACH = 2
_LONGEST_NAME = 60
_MENTION = re.compile(r"(?<!\w)@(\w+)")


def cast(state: State, run: Run) -> Steps:
    if run.setup.roles or run.setup.may_name_roles:
        return _roles(state, run)
    return _advocates(run)


def about_the_seats(note: str) -> tuple[e.Noted, ...]:
    """Returns the event that tells people which of their roles or options got no seat. An empty note gives nothing."""
    return (e.Noted(note=note, from_question=True),) if note else ()


def _record_cast(run: Run, setup: e.Setup, note: str, language: str = "") -> Steps:
    reseated = setup.reseated or setup.panel != run.panel
    setup = replace(setup, roles=(), may_name_roles=False, reseated=reseated)
    return record(e.Cast(setup=setup), *language_events(run, language), *about_the_seats(note))


def is_a_colleague(state: State, name: str) -> bool:
    """Whether a seat's name has the first name of someone who is mentioned, is asked for or is in the thread."""
    people = state.people - {"User"}  # The library calls its caller that.
    people |= set(state.run.setup.people if state.run else ())
    if state.run and not state.run.opened.names:  # This host looks up no mentions, so they are taken as typed.
        typed = (found for entry in state.entries if entry.by for found in _MENTION.findall(entry.text))
        people |= {found for found in typed if not any(named(seat, (found,)) for seat in state.run.panel.names)}
    first_names = {plain(person).partition(" ")[0] for person in people} - {""}
    # An account called "Legal Team" does not rule out the role "Legal".
    first_names = {one for one in first_names if not re.fullmatch(languages()["en"].roles, one)}
    return bool(find(name, people) or (first_names and named(plain(re.sub("['’]s", "", name)), tuple(first_names))))


def rename_namesake(state: State, run: Run) -> Steps:
    """Renames a seat or a chair that turns out to have a person's name. A selection function needs the old names."""
    voices = tuple(voice.name for voice in (*run.panel.personas, run.panel.moderator))
    if run.panel.chooser or (change := _change_of_name(voices, state.people)) is None:
        return ()
    old, new = change
    panel, seats, to = renamed((run.panel, run.setup.seats, run.setup.to), {old: new})
    setup = replace(run.setup, panel=panel, seats=seats, to=to, reseated=True)
    return record(e.Seated(setup=setup), e.Noted(note=words.RENAMED.format(old=old, new=new)))


@lru_cache(maxsize=512)
def _change_of_name(voices: tuple[str, ...], people: frozenset[str]) -> tuple[str, str] | None:
    """Finds the first voice with a person's name, and a free name for it. Every step of a run's plan asks this."""
    taken = {name for person in people - {"User"} for name in (plain(person), plain(person).partition(" ")[0])} - {""}
    if (old := next((name for name in voices if plain(name.partition("(")[0]) in taken), None)) is None:
        return None
    return old, next(name for number in count(1) if not find(name := f"Agent {number}", (*voices, *taken)))


def _roles(state: State, run: Run) -> Steps:
    key, asked = run.key("cast"), run.setup.roles
    roles = [role for role in asked if not is_a_colleague(state, role)]
    if (text := "" if asked and not roles else optional_answer(run, key, retried=True)) is None:
        return (calls.cast(run, key, roles),)
    written = calls.Personas.read(text)
    people = [name for name in asked or (one.name for one in written.agents) if is_a_colleague(state, name)]
    people = people or sorted(name for name in state.people if f"@{name}" in run.opened.text)
    agents = _agents_in(state, written)
    if asked and (agents is None or len(agents) not in (0, len(roles))):
        agents = list(map(stock_agent, roles))
    panel, note = (run.panel, words.ROLES_UNREAD) if agents is None else _seated(state, run.panel, agents)
    if not run.poll:
        note = f"{words.not_played(people, can_poll=bool(mentioned_in(state, run)))} {note}".strip()
    return _record_cast(run, run.setup.with_cast(panel, run.opened.question_id), note, written.language)


def _agents_in(state: State, written: calls.Personas) -> list[Agent] | None:
    """Returns the personas that are not colleagues as agents, or None unless every one is usable."""
    if "agents" not in written.model_fields_set:
        return None
    try:
        agents = [Agent(**{key: value or None for key, value in persona}) for persona in written.agents]
    except ValidationError:
        return None
    agents = [agent for agent in agents if not is_a_colleague(state, agent.name)]
    return agents if len(distinct(agent.name for agent in agents)) == len(agents) else None


def _seated(state: State, panel: Panel, agents: Sequence[Agent]) -> tuple[Panel, str]:
    """Returns the panel that goes on, and any note for people. One role joins the panel, and more take its seats."""
    if not agents:
        return panel, ""
    if len(agents) == 1:
        if find(agents[0].name, panel.names):
            return panel, ""
        if obstacle := obstacle_to_a_seat(state, panel, agents[0].name):
            return panel, obstacle
        return derive(with_seat(panel, agents[0]), max_turns=panel.max_turns + _TURNS_EACH), ""
    if panel.edges or panel.personas != panel.agents:
        return panel, words.fixed_seats(panel.name, (agent.name for agent in agents))
    seated = [
        in_the_seat_of(old, new).model_copy(update={"human_input": old.human_input})
        for old, new in zip(cycle(panel.agents), agents[:_MOST_ROLES])
    ]
    note = words.no_room_for([agent.name for agent in agents[_MOST_ROLES:]], _MOST_ROLES)
    return _with_time_for(derive(panel, name=words.cast_name(panel.name)), seated), note


def _with_time_for(panel: Panel, agents: Sequence[Agent]) -> Panel:
    return derive(panel, agents=agents, max_turns=max(panel.max_turns, _TURNS_EACH * len(agents)))


def obstacle_to_a_seat(state: State, panel: Panel, name: str) -> str:
    """Says why no seat can be added, if so. A graph or a selection function would never call on it."""
    if is_a_colleague(state, name):
        return words.not_played([name], can_poll=False)
    if panel.edges or panel.chooser:
        return words.fixed_seats(panel.name, [name])
    if find(name, [panel.moderator.name]):
        return words.name_is_taken(name)
    return words.no_room_for([name], MAX_AGENTS) if len(panel.agents) >= MAX_AGENTS else ""


def stock_agent(role: str) -> Agent:
    name = role.upper() if len(role) <= 3 and role.isascii() else role[0].upper() + role[1:]
    return Agent(name=name[:_LONGEST_NAME], instructions=calls.stock_persona(role))


def _advocates(run: Run) -> Steps:
    """If framing has not found the options, they may be in the thread or the sources, so that call sees both."""
    key, panel, options = run.key("named options"), run.panel, run.setup.options
    text = answer_to(run, key)
    if not options and text is None:
        return (Ask(key, "named_options", panel.moderator, *calls.named_options()),)
    named = calls.NamedOptions.read_if_whole(text or "")
    options = options or respelt(named.options, run.opened.text)
    seat = advocate_of(panel)
    assert seat, "nothing else keeps a run in this phase"
    others = [agent for agent in panel.agents if agent is not seat]
    most = min(MOST_ADVOCATES, MAX_AGENTS - len(others))
    if len(options) < 2 or most < 2:
        debaters = [in_the_seat_of(seat, agent) for agent in builtin_panel().agents]
        return _record_cast(run, replace(run.setup, panel=_with_time_for(panel, debaters)), words.NO_OPTIONS)
    advocates: list[Agent] = []
    for option in options[:most]:
        taken = [agent.name for agent in (*advocates, *others)]
        name = _advocates_name(option, run.setup.language or named.language, taken)
        duty = {"name": name, "instructions": calls.advocate(seat.instructions, option), "per_option": False}
        advocates.append(seat.model_copy(update=duty))
    setup = run.setup.with_cast(_with_time_for(panel, [*advocates, *others]), run.opened.question_id)
    return _record_cast(run, replace(setup, compared=options), words.no_room_for(options[most:], most), named.language)


def _advocates_name(option: str, language: str, taken: Sequence[str]) -> str:
    name = card_words(language)["for_option"].format(option=option)
    if len(name) > _LONGEST_NAME:
        name = name[: _LONGEST_NAME - 4].rstrip() + "…"
    return f"{name[: _LONGEST_NAME - 3]} {len(taken) + 1}" if find(name, taken) else name
