"""What keeps the readers linear leaves their results as they were, and errs on the safe side past a bound."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from groupchat import FileError, parse_panel
from groupchat.markdown.rules import linear_blocks
from groupchat.names import normalized
from groupchat.sections import Place, Section
from groupchat.sources import quotes
from groupchat.tools.calls import BadArguments, check_schema
from groupchat.verdict import calls as verdict_calls

THEIRS = MarkdownIt().enable("table")
OURS = MarkdownIt().enable("table").use(linear_blocks)
LINES = ["a|b", "-|-", ":-|-:", "|a|", "|-|", "a\\|b|`c|d`", "a|b|c", "||", "a", "", "# a", "- - -", "```", "    a"]


def outline(parser, text):
    """Without empty cells."""
    tokens = parser.parse(text)
    blocks = [(token.type, token.map) for token in tokens if token.level == 0]
    return blocks, [(token.content, token.level) for token in tokens if token.content]


@settings(max_examples=150, deadline=None)
@given(st.sampled_from(["", "> ", "  "]), st.lists(st.sampled_from(LINES), max_size=6))
def test_markdown_is_read_as_the_library_reads_it(margin, lines):
    text = "- a\n\n" + "\n".join(margin + line for line in ["a|b", "-|-", *lines])
    assert outline(OURS, text) == outline(THEIRS, text)


def test_a_wide_table_of_short_rows_has_only_the_cells_that_were_written():
    tokens = OURS.parse("a|" * 2000 + "\n" + "-|" * 2000 + "\n" + "a\n" * 4000)
    assert sum(token.type == "td_open" for token in tokens) == 4000


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC"])
def test_any_script_is_normalized_as_python_does_it(form):
    text = "Vie\u0302\u0323t ｶﾞｷﾞ 한국어 राहुलजी عَرَبِيّ か\u3099" * 50 + "😀" * 100
    assert normalized(form, text) == unicodedata.normalize(form, text)


def test_an_answer_that_runs_on_in_blank_lines_is_still_read():
    answer = '{"reason": "It is safer", "choice": "B",' + "\n" * 4000
    assert verdict_calls.Vote.read(answer).counted("Ann", ("Ship", "Wait")).option == "Wait"


def test_a_quote_is_found_past_words_that_only_hold_it():
    source = "unsafe\nsafer\n1,400\n400.5\nsafe\n400"
    searchable = quotes.Searchable("a", [Section(source, Place(line=1))])
    assert [match.location.place.line for word in ("safe", "400") for match in searchable.find(word)] == [5, 6]


def test_a_flood_of_brackets_in_a_panel_is_refused_with_its_line():
    with pytest.raises(FileError, match=r"line 2.*nested deeper"):
        parse_panel("name: a\nagents: " + "[" * 3000)


@pytest.mark.parametrize(
    ("rule", "good", "bad", "why"),
    [
        ({"pattern": r"\d{3}$"}, "no. 123", "no. 12", "does not match"),
        ({"pattern": r"^(\w+\s?)*$"}, "a b", "a" * 100 + "!", "does not match"),
        ({"pattern": r"^(?!x)", "maxLength": 2}, "xx", "abc", "too long"),
        ({"uniqueItems": True}, [{"a": 1}, {"a": True}], [{"a": 1, "b": 2}, {"b": 2, "a": 1}], "non-unique"),
    ],
)
def test_a_servers_schema_is_held_to_as_far_as_that_takes_no_backtracking(rule, good, bad, why):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"a": rule, "more": {"$ref": "#"}}}
    check_schema(schema, {"more": {"a": good}})
    with pytest.raises(BadArguments, match=why):
        check_schema(schema, {"more": {"a": bad}})
