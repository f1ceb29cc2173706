"""A cast on the spot: one model call turns the roles that a person named into personas."""

import re
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from pydantic import ValidationError

from groupchat import events as e
from groupchat.names import canonical
from groupchat.panel import Agent, Panel
from groupchat.panel.derive import derive, in_the_seat_of
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Steps, answer_to, record
from groupchat.text import parsing, prompts, words

_MOST_ROLES = 6
_TURNS_EACH = 2
_LONGEST_CLAUSE = 320
_CLAUSE = re.compile(r"(?:[?.!？。\n]|\s[-–—]) ?with\s([^?.!\n]{3,300})[.!]?\Z", re.IGNORECASE)
_ARTICLE = re.compile(r"\A(?:an?|the|our|my|one)\s+", re.IGNORECASE)
_ROLE = re.compile(r"[^\W\d_][\w'’&/-]*(?: [^\W\d_][\w'’&/-]*){0,5}")
_NOT_A_ROLE = re.compile(r"\b(?:we|i|you|it|is|are|no|so|would|should|could|in mind|view to|focus on)\b", re.IGNORECASE)


def roles_in(topic: str) -> tuple[str, ...]:
    """A cast is a sentence of its own at the end: "with" and two or more roles. Any other "with" is the topic's."""
    # With white space folded and only the end in view, no topic can make the pattern backtrack for long.
    lines = (" ".join(line.split()) for line in topic.splitlines())
    clause = _CLAUSE.search("\n".join(filter(None, lines))[-_LONGEST_CLAUSE:])
    if clause is None:
        return ()
    items = re.split(r"\s*,\s*(?:and\s+)?|\s+(?:and|&)\s+", clause[1].strip())
    roles = tuple(_ARTICLE.sub("", item) for item in items)
    introduced = _ARTICLE.match(items[0]) or all(item[:1].isupper() for item in items)
    plausible = all(len(role) <= 60 and _ROLE.fullmatch(role) and not _NOT_A_ROLE.search(role) for role in roles)
    if introduced and plausible and _distinct(roles) and 2 <= len(roles) <= _MOST_ROLES:
        return roles
    return ()


def _distinct(names: Sequence[str]) -> bool:
    return len(set(map(canonical, names))) == len(names)


def cast_for(panel: Panel, topic: str) -> tuple[str, ...]:
    """The roles that are to take the panel's seats. A graph, or a seat that no model holds, cannot be recast."""
    if panel.edges or panel.personas != panel.agents:
        return ()
    return roles_in(topic)


def cast(state: State, run: Run) -> Steps:
    key, roles, panel = run.key("cast"), run.opened.cast, run.panel
    if (text := answer_to(run, key)) is None:
        return (Ask(key, "cast", panel.moderator, *prompts.cast(roles)),)
    written = parsing.read_personas(text)
    if written == ():
        return record(e.Cast(panel=panel))  # The model found that they are not people.
    agents = _written_agents(written or (), len(roles)) or list(map(_stock_agent, roles))
    seated = [in_the_seat_of(old, new) for old, new in zip(cycle(panel.agents), agents)]
    turns = max(panel.max_turns, _TURNS_EACH * len(seated))
    return record(e.Cast(panel=derive(panel, agents=seated, name=words.cast_name(panel.name), max_turns=turns)))


def _written_agents(personas: Sequence[dict[str, Any]], wanted: int) -> list[Agent] | None:
    """None unless the model wrote a usable one for every role."""
    try:
        agents = [Agent(**persona) for persona in personas[:wanted]]
    except ValidationError:
        return None
    if len(agents) == wanted and _distinct([agent.name for agent in agents]):
        return agents
    return None


def _stock_agent(role: str) -> Agent:
    return Agent(name=(role[0].upper() + role[1:])[:60], instructions=prompts.stock_persona(role))
