"""What a program that hosts discussions needs beyond `groupchat.__all__`. It may change between releases."""

from groupchat import events, names
from groupchat.catalog import DEFAULT_PANEL, as_file, builtin_panels, load_folder
from groupchat.events import CallEnded, Person, parse_event
from groupchat.files import (
    Choice,
    Count,
    Dollars,
    Mistake,
    Problem,
    Seconds,
    decode,
    dump_yaml,
    explain,
    load_yaml,
    read_text,
)
from groupchat.files.document import Node, read_document
from groupchat.files.encoding import normalise
from groupchat.files.problems import Place, shorten
from groupchat.files.scalars import snake_case
from groupchat.flow.casting import RECAST, can_be_recast, roles_in
from groupchat.flow.plan import retry_delay
from groupchat.functions import Function
from groupchat.models import Fault, ModelError, ModelInfo, Request, Usage, estimate_tokens
from groupchat.models.provider import is_loopback
from groupchat.names import UNSPACED, canonical, find
from groupchat.panel import MAX_AGENTS, MAX_TOPIC, Definition, Lines, Name, Positive, Voice, check_topic
from groupchat.panel.validation import unpriced, warnings
from groupchat.runtime.budget import OverBudget
from groupchat.runtime.runner import Runner
from groupchat.state import Run, Spent, State, apply, fold
from groupchat.text import words
from groupchat.text.cleaning import lines_outside_code, printable, without_thinking
from groupchat.text.commands import Command, addressee, bare_words, command_words, is_aside, read_command
from groupchat.text.context import clip, frame
from groupchat.text.parsing import AGREED
from groupchat.text.words import fenced

__all__ = [
    "AGREED",
    "DEFAULT_PANEL",
    "MAX_AGENTS",
    "MAX_TOPIC",
    "RECAST",
    "UNSPACED",
    "CallEnded",
    "Choice",
    "Command",
    "Count",
    "Definition",
    "Dollars",
    "Fault",
    "Function",
    "Lines",
    "Mistake",
    "ModelError",
    "ModelInfo",
    "Name",
    "Node",
    "OverBudget",
    "Person",
    "Place",
    "Positive",
    "Problem",
    "Request",
    "Run",
    "Runner",
    "Seconds",
    "Spent",
    "State",
    "Usage",
    "Voice",
    "addressee",
    "apply",
    "as_file",
    "bare_words",
    "builtin_panels",
    "can_be_recast",
    "canonical",
    "check_topic",
    "clip",
    "command_words",
    "decode",
    "dump_yaml",
    "estimate_tokens",
    "events",
    "explain",
    "fenced",
    "find",
    "fold",
    "frame",
    "is_aside",
    "is_loopback",
    "lines_outside_code",
    "load_folder",
    "load_yaml",
    "names",
    "normalise",
    "parse_event",
    "printable",
    "read_command",
    "read_document",
    "read_text",
    "retry_delay",
    "roles_in",
    "shorten",
    "snake_case",
    "unpriced",
    "warnings",
    "without_thinking",
    "words",
]
