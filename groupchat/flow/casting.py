"""A cast on the spot: one model call turns the roles that a person named into personas."""

import re

from pydantic import ValidationError

from groupchat import events as e
from groupchat.names import canonical
from groupchat.panel import Agent, Panel
from groupchat.state import Run
from groupchat.state.steps import Ask, Steps, answer_to, record
from groupchat.text import parsing, prompts

RECAST = ", your cast"
"""What a panel's name ends with once it has been recast."""
_MOST_ROLES = 6
_LONGEST_CLAUSE = 320
_CLAUSE = re.compile(r"(?:[?.!？。\n]|\s[-–—]) ?with\s([^?.!\n]{3,300})[.!]?\Z", re.IGNORECASE)
_ARTICLE = re.compile(r"(?:an?|the|our|my|one)\s+", re.IGNORECASE)
_ROLE = re.compile(r"[^\W\d_][\w'’&/-]*(?: [^\W\d_][\w'’&/-]*){0,5}")
_NOT_A_ROLE = re.compile(r"\b(?:we|i|you|it|is|are|no|so|would|should|could|in mind|view to|focus on)\b", re.IGNORECASE)


def roles_in(topic: str) -> tuple[str, ...]:
    """A cast is a sentence of its own at the end: "with" and two or more roles. Any other "with" is the topic's."""
    # With white space folded and only the end in view, no topic can make the pattern backtrack for long.
    lines = (" ".join(line.split()) for line in topic.splitlines())
    clause = _CLAUSE.search("\n".join(filter(None, lines))[-_LONGEST_CLAUSE:])
    items = re.split(r"\s*,\s*(?:and\s+)?|\s+(?:and|&)\s+", clause[1].strip()) if clause else []
    roles = tuple(_ARTICLE.sub("", item, 1) if _ARTICLE.match(item) else item for item in items)
    introduced = items and (_ARTICLE.match(items[0]) or all(item[:1].isupper() for item in items))
    plausible = all(len(role) <= 60 and _ROLE.fullmatch(role) and not _NOT_A_ROLE.search(role) for role in roles)
    distinct = len(set(map(canonical, roles))) == len(roles)
    return roles if introduced and plausible and distinct and 2 <= len(roles) <= _MOST_ROLES else ()


def can_be_recast(panel: Panel) -> bool:
    return not panel.edges and panel.personas == panel.agents


def cast(run: Run) -> Steps:
    key, roles = run.key("cast"), run.opened.cast
    if (text := answer_to(run, key)) is None:
        return (Ask(key, "cast", run.panel.moderator, *prompts.cast(roles)),)
    written = parsing.read_personas(text)
    if written == ():
        return record(e.Cast(panel=run.panel))  # The model found that they are not people.
    try:
        panel = _recast(run.panel, [Agent(**persona) for persona in written or ()][: len(roles)], len(roles))
    except (ValidationError, ValueError):
        plain = [Agent(name=role[0].upper() + role[1:], instructions=prompts.stock_persona(role)) for role in roles]
        panel = _recast(run.panel, plain, len(roles))
    return record(e.Cast(panel=panel))


def _recast(panel: Panel, agents: list[Agent], wanted: int) -> Panel:
    """Keeps the format, and drops whatever names the agents who are being replaced."""
    if len(agents) != wanted:
        raise ValueError("a role is missing")
    kept = ("moderator", "opening", "closing", "budget", "time_limit", "human_input", "wait_timeout", "pace")
    return Panel(
        name=panel.name[:45] + RECAST,
        agents=tuple(agents),
        max_turns=max(panel.max_turns, 2 * len(agents)),
        **{key: getattr(panel, key) for key in kept},
    )
