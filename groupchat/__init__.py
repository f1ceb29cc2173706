"""Group chats of persona agents that end, say why, and let people join in.

What is named here is the public API. The modules behind it may change.
"""

from groupchat.catalog import builtin_panel, load_panel, parse_panel
from groupchat.discussion import Discussion, Started, Transcript, Update
from groupchat.events import Closing, Ended, Passed, Reason, ToolEnded, Turn, Waiting
from groupchat.files import FileError
from groupchat.models import Models, Price, Provider
from groupchat.panel import Agent, Budget, Condition, Edge, Moderator, Panel, Rule
from groupchat.runtime.calls import Delta, View
from groupchat.state import Entry
from groupchat.tools import McpServer, Outcome, Sandbox, Toolbox, tool

__all__ = [
    "Agent",
    "Budget",
    "Closing",
    "Condition",
    "Delta",
    "Discussion",
    "Edge",
    "Ended",
    "Entry",
    "FileError",
    "McpServer",
    "Models",
    "Moderator",
    "Outcome",
    "Panel",
    "Passed",
    "Price",
    "Provider",
    "Reason",
    "Rule",
    "Sandbox",
    "Started",
    "ToolEnded",
    "Toolbox",
    "Transcript",
    "Turn",
    "Update",
    "View",
    "Waiting",
    "builtin_panel",
    "load_panel",
    "parse_panel",
    "tool",
]
