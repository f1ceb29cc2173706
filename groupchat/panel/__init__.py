"""What a panel is, and what makes one valid."""

from groupchat.panel.definition import (
    MAX_AGENTS,
    MAX_TOPIC,
    Agent,
    Budget,
    Condition,
    Definition,
    Edge,
    Lines,
    Moderator,
    Name,
    Positive,
    Rule,
    Voice,
    check_topic,
)
from groupchat.panel.validation import Panel

__all__ = [
    "MAX_AGENTS",
    "MAX_TOPIC",
    "Agent",
    "Budget",
    "Condition",
    "Definition",
    "Edge",
    "Lines",
    "Moderator",
    "Name",
    "Panel",
    "Positive",
    "Rule",
    "Voice",
    "check_topic",
]
