"""No text makes a reader crash, or take more than linear time. Growth is judged, never speed: see `pump`."""

import re
from itertools import islice

import pytest

from benchmarks.readers import fuzzing, syntax
from benchmarks.readers.fuzzing import Pattern, Reader, fuzz, patterns, pump
from benchmarks.readers.table import READERS

MARKS = "\u0301\u0316"

KNOWN = [
    ("roles in a topic", Pattern("Ship? with", " ", "a CFO? Thanks")),
    ("JSON", Pattern('{"reason": "Safer", "choice": "B",', "\n")),
    ("JSON", Pattern('{"reason": "Safer", choice', "\n", "B")),
    ("JSON", Pattern("[{", "\\u{]")),
    ("JSON", Pattern('{"choice": "', '"a"[')),
    ("JSON", Pattern("{a:", "}", then='\\"')),
    ("Markdown, for Slack", Pattern("a|b\n-|-\n", "a|b\n")),
    ("MCP events", Pattern("", "data: a\n")),
    ("names", Pattern("a", MARKS)),
    ("search terms", Pattern("a", "\uff9e\u0316\u0301")),
    ("typed decisions", Pattern("", "owner <@")),
    ("panels", Pattern("name: a\n", "-", "!", then="\t")),
    ("replies", Pattern("a\nBob: ", "!")),
    ("replies", Pattern("a</agent>", "<agent a=")),
    ("replies, all chunks of a stream", Pattern("Bob: ", "\n", "a")),
    ("endings", Pattern("", "a§ ")),
    ("code and drafts", Pattern("", "> # a\nb\n")),
    ("tools' schemas", Pattern("", "a", "!")),
    ("tools' schemas", Pattern("", "a§ ")),
]


@pytest.mark.parametrize("name", READERS)
def test_seeded_patterns_find_no_fault(name):
    assert [trial for trial in fuzz(READERS[name], seed=0, most=3) if trial.fault] == []


@pytest.mark.parametrize(("name", "pattern"), KNOWN, ids=lambda value: ascii(getattr(value, "unit", value)))
def test_a_text_that_is_hard_on_a_reader_finds_no_fault(name, pattern):
    assert pump(READERS[name], pattern).fault == ""


def test_seeded_patterns_catch_a_quadratic_reader(monkeypatch):
    monkeypatch.setattr(fuzzing, "_A_STALL", 0.05)
    reader = Reader("spaces before a full stop", re.compile(r"\s+\.").search, 40_000, syntax.Syntax((" ", "\n", "a")))
    faults = (pump(reader, pattern).fault for pattern in islice(patterns(reader, 0), 50))
    assert any("times as long" in fault for fault in faults)


def test_a_reader_that_never_ends_is_caught(monkeypatch):
    monkeypatch.setattr(fuzzing, "_PATIENCE", 0.1)
    reader = Reader("words", re.compile(r"(\w+ ?)*$").match, 40_000, syntax.SPEECH)
    assert pump(reader, Pattern("", "a", "!")).fault == "did not finish"


def test_a_crash_is_caught_and_a_refusal_is_not():
    assert "ValueError" in fuzz(Reader("numbers", int, 1000, syntax.Syntax(("a",))), 0, 1)[0].fault
    assert fuzz(Reader("numbers", int, 1000, syntax.Syntax(("a",)), (ValueError,)), 0, 1)[0].fault == ""


def test_the_seed_decides_the_patterns():
    first, again, other = (list(islice(patterns(READERS["JSON"], seed), 20)) for seed in (1, 1, 2))
    assert first == again != other
