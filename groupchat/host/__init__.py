"""All that the bot may import from the engine beyond `groupchat.__all__`. It may change between releases.

A host keeps a log and an inbox, gives each act to `interpret`, and has a `Runner` carry out the rest. The other names
here are for reading the operator's files, and for wording things as the engine does. See docs/architecture.md.
"""

from groupchat import acts, events, names, words
from groupchat.answers.cleaning import printable, without_thinking
from groupchat.answers.parsing import AGREED, lettered
from groupchat.answers.structured import read_structured
from groupchat.budget import thinking
from groupchat.budget.allowance import NotYet, Shortfall, at_most
from groupchat.budget.reserving import OverBudget
from groupchat.catalog import DEFAULT_PANEL, PanelSet, as_file, builtin_panels, load_folder
from groupchat.engine import tracing
from groupchat.engine.calls import extracted
from groupchat.engine.erasure import without_roles
from groupchat.engine.inputs import interpret
from groupchat.engine.retries import OUTAGE_SECONDS, final_failure, next_try, trying_again
from groupchat.engine.runner import Overtaken, Runner
from groupchat.events import FORMAT, UnreadableRecord, parse_event
from groupchat.functions import Function
from groupchat.markdown.fences import lines_outside_code
from groupchat.markdown.rules import linear_blocks
from groupchat.migrations import upgrade
from groupchat.models import ModelInfo, Request, ToolSpec, Usage, estimate_tokens
from groupchat.models.faults import how_to_install
from groupchat.models.provider import is_loopback
from groupchat.names import UNSPACED, canonical, find
from groupchat.panel import MAX_AGENTS, MAX_TOPIC, Definition, Lines, Name, Positive, Voice, check_topic
from groupchat.panel.validation import unpriced, warnings
from groupchat.prompting.context import clip, frame
from groupchat.prompting.prompts import purpose
from groupchat.sources import documents
from groupchat.sources import words as source_words
from groupchat.sources.documents import Document, Space, Unread
from groupchat.sources.portions import links_in, picture_part
from groupchat.speech import terms as search_terms
from groupchat.state import Phase, Poll, Run, Spent, State, apply, fold
from groupchat.state.entries import closing_id
from groupchat.steering.commands import (
    COMMANDS,
    command_help,
    command_in,
    is_a_stop,
    is_stop,
    read_command,
    tries_to_steer,
)
from groupchat.verdict import verdict_card
from groupchat.yaml_files import (
    Choice,
    Count,
    Dollars,
    Mistake,
    Problem,
    Seconds,
    dump_yaml,
    explain,
    load_yaml,
    read_text,
)
from groupchat.yaml_files.document import Node, read_document
from groupchat.yaml_files.encoding import normalise, read_start
from groupchat.yaml_files.problems import Place, shorten
from groupchat.yaml_files.scalars import snake_case

__all__ = [
    "AGREED",
    "COMMANDS",
    "DEFAULT_PANEL",
    "FORMAT",
    "MAX_AGENTS",
    "MAX_TOPIC",
    "OUTAGE_SECONDS",
    "UNSPACED",
    "Choice",
    "Count",
    "Definition",
    "Document",
    "Dollars",
    "Function",
    "Lines",
    "Mistake",
    "ModelInfo",
    "Name",
    "Node",
    "NotYet",
    "OverBudget",
    "Overtaken",
    "PanelSet",
    "Phase",
    "Place",
    "Poll",
    "Positive",
    "Problem",
    "Request",
    "Run",
    "Runner",
    "Seconds",
    "Shortfall",
    "Space",
    "Spent",
    "State",
    "ToolSpec",
    "Unread",
    "UnreadableRecord",
    "Usage",
    "Voice",
    "acts",
    "apply",
    "as_file",
    "at_most",
    "builtin_panels",
    "canonical",
    "check_topic",
    "clip",
    "closing_id",
    "command_help",
    "command_in",
    "documents",
    "dump_yaml",
    "estimate_tokens",
    "events",
    "explain",
    "extracted",
    "final_failure",
    "find",
    "fold",
    "frame",
    "how_to_install",
    "interpret",
    "is_a_stop",
    "is_loopback",
    "is_stop",
    "lettered",
    "linear_blocks",
    "lines_outside_code",
    "links_in",
    "load_folder",
    "load_yaml",
    "names",
    "next_try",
    "normalise",
    "parse_event",
    "picture_part",
    "printable",
    "purpose",
    "read_command",
    "read_document",
    "read_start",
    "read_structured",
    "read_text",
    "search_terms",
    "shorten",
    "snake_case",
    "source_words",
    "thinking",
    "tracing",
    "tries_to_steer",
    "trying_again",
    "unpriced",
    "upgrade",
    "verdict_card",
    "warnings",
    "without_roles",
    "without_thinking",
    "words",
]
