"""Group chats of persona agents that end, say why, and let people join in.

What is named here is the public API, which later releases keep. The modules behind it may change.
"""

from groupchat.cards.citations import Location, Quote
from groupchat.cards.table import Cell, Criterion, Flip, Table
from groupchat.catalog import builtin_panel, load_panel, parse_panel
from groupchat.discussion import Discussion
from groupchat.engine.calls import View
from groupchat.events import (
    Ballot,
    Button,
    Check,
    Closing,
    Ended,
    Noted,
    Passed,
    Person,
    Reading,
    Reason,
    SourceRead,
    Sources,
    Tabulated,
    ToolEnded,
    Turn,
    Verdict,
    Waiting,
)
from groupchat.figures.formulas import FormulaProblem
from groupchat.host.supplied import Delta
from groupchat.models import Fault, ModelError, Models, Price, Provider, ToolCall
from groupchat.panel import Agent, Budget, Condition, Edge, Moderator, Panel, Rule
from groupchat.sections import Place
from groupchat.state import Entry
from groupchat.tools import McpServer, Outcome, Sandbox, Toolbox, tool
from groupchat.transcript import Transcript
from groupchat.updates import Convened, Started, Update
from groupchat.yaml_files import FileError

__all__ = [
    "Agent",
    "Ballot",
    "Budget",
    "Button",
    "Cell",
    "Check",
    "Closing",
    "Condition",
    "Convened",
    "Criterion",
    "Delta",
    "Discussion",
    "Edge",
    "Ended",
    "Entry",
    "Fault",
    "FileError",
    "Flip",
    "FormulaProblem",
    "Location",
    "McpServer",
    "ModelError",
    "Models",
    "Moderator",
    "Noted",
    "Outcome",
    "Panel",
    "Passed",
    "Person",
    "Place",
    "Price",
    "Provider",
    "Quote",
    "Reading",
    "Reason",
    "Rule",
    "Sandbox",
    "SourceRead",
    "Sources",
    "Started",
    "Table",
    "Tabulated",
    "ToolCall",
    "ToolEnded",
    "Toolbox",
    "Transcript",
    "Turn",
    "Update",
    "Verdict",
    "View",
    "Waiting",
    "builtin_panel",
    "load_panel",
    "parse_panel",
    "tool",
]
