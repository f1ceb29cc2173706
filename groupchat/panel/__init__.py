"""What a panel is, and what makes one valid."""

from groupchat.panel.definition import MAX_AGENTS, MAX_TOPIC, Agent, Budget, Condition, Edge, Moderator, Rule, Voice
from groupchat.panel.validation import Panel
