import html
import math
import re
import time
from functools import lru_cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from markdown_it.token import Token

from bot.slack.markup import label, markdown_parts, mrkdwn, preview
from groupchat.markdown.fences import fenced
from groupchat.markdown.inert import JOINER
from tests.support.slack.limits import check_blocks

quick = settings(derandomize=True, deadline=None, database=None, max_examples=300)
PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
parsed = lru_cache(maxsize=16)(PARSER.parse)
LIVE = re.compile(r"<!(here|channel|everyone|subteam)\b|<[@#][UWC]\w*[>|]|(?<!\w)@(here|channel|everyone)\b")
PINGS = [
    *["<!channel>", "<!here|here>", "<!subteam^S1|@ops>", "<@U1>", "<@W1|ann>", "<#C1|general>"],
    *["@here", "_@channel_", "(@everyone)", "@**here**", "\\@here", "<\\!channel>", "<*!channel*>"],
    *["[x](!channel)", "[x](@U1)", "[x](<#C1>)", "[x](\n!here)", "[x](&#33;channel)", "[x](\\!here)"],
    *["[x][1]\n\n[1]: !channel", "[x]\n\n[x]:\n  @U1", "![x][1]\n\n[1]: https://a.example/x.png"],
    *["&lt;!channel&gt;", "&#60;&#x21;here>", "&commat;here", "@&#104;ere", "<&#64;U1>", "<!here@a.example>"],
]


def tokens(text: str, *kinds: str) -> list[Token]:
    every = [token for block in parsed(text) for token in [block, *(block.children or [])]]
    return [token for token in every if token.type in kinds]


def assert_sendable(part: str) -> None:
    assert part.strip()
    assert len(part) <= 11_000
    assert len(tokens(part, "heading_open", "hr", "table_open", "fence", "code_block")) * 2 + 1 <= 40
    assert not LIVE.search(part)
    rendered = PARSER.renderer.render(parsed(part), PARSER.options, {})
    assert not LIVE.search(html.unescape(re.sub(r"<[^>]*>", "", rendered)))
    assert not tokens(part, "image")
    for link in tokens(part, "link_open"):
        assert re.match(r"https?://|mailto:", str(link.attrs["href"]))


def code_in(parts: list[str]) -> str:
    return "".join(token.content for part in parts for token in tokens(part, "fence", "code_block"))


@pytest.mark.parametrize("ping", PINGS)
def test_a_ping_reads_the_same_but_is_inert(ping: str) -> None:
    [part] = markdown_parts(f"Hello {ping} all".removesuffix(" all" if "\n\n" in ping else ""))
    assert_sendable(part)
    assert ping in part.replace(JOINER, "")


@pytest.mark.parametrize(
    "text",
    [
        "@Skeptic, is a < b && c > d? Ask ops@here.com about @heresy!",
        "# Plan\n\n- **one**\n- [two](https://a.example) <https://b.example>\n\n| a |\n|---|\n| 1 |",
        "```html\n<!DOCTYPE html>\n<!-- x -->\n<img src=x> ![a](https://a.example) &lt;\n```",
        "Use `vec![1]` or `calls[0](!done)`.\n\n    if x[0]: y",
        "1. Run:\n\n   ```rust\n   #![allow(unused)]\n   ```",
    ],
)
def test_harmless_text_and_code_are_untouched(text: str) -> None:
    assert markdown_parts(text) == [text]


def test_a_mention_is_broken_even_in_code() -> None:
    assert markdown_parts("`<@U1>`\n```\n@here\n```") == [f"`<{JOINER}@U1>`\n```\n@{JOINER}here\n```"]


def test_an_image_becomes_a_link() -> None:
    assert markdown_parts("![chart](https://a.example/1.png)") == ["[chart](https://a.example/1.png)"]


def test_blank_text_has_no_parts_and_an_open_fence_is_closed() -> None:
    assert markdown_parts(" \n\n") == []
    assert markdown_parts("```py\r\nx = 1") == ["```py\nx = 1\n```"]


def test_sixty_headings_arrive_in_order_each_with_its_text() -> None:
    text = "\n\n".join(f"## Point {n}\n\nBecause {n}." for n in range(60))
    parts = markdown_parts(text)
    assert "\n\n".join(parts) == text
    for part in parts:
        assert_sendable(part)
        assert part.startswith("## ")


CODE = "".join(f"\tline_{n} = vec![{n}]  \n\n" for n in range(1200))


@pytest.mark.parametrize(
    ("opening", "margin", "closing"),
    [
        ("```rust", "", "```"),
        ("~~~rust", "", "~~~"),
        ("```rust", "", ""),
        ("> ```rust", "> ", "> ```"),
        ("1. Step\n   - Run:\n     ```rust", "     ", "     ```\n2. Done"),
        ("> - ```rust", ">   ", ">   ```"),
    ],
)
def test_a_cut_fence_is_closed_and_reopened_with_its_language(opening: str, margin: str, closing: str) -> None:
    code = CODE + "end\n"
    body = "".join(margin + line for line in code.splitlines(keepends=True))
    parts = markdown_parts(f"Here:\n\n{opening}\n{body}{closing}")
    assert code_in(parts) == code
    for part in parts:
        assert_sendable(part)
        assert part.count("```") % 2 == part.count("~~~") % 2 == 0
        assert all(fence.info == "rust" for fence in tokens(part, "fence"))


def test_a_fence_inside_a_fence_stays_inside_and_an_introduction_stays_with_its_code() -> None:
    code = "```py\nx = 1\n```\n" * 1000
    parts = markdown_parts(f"Here:\n\n````md\n{code}````")
    assert len(parts) == 2
    assert code_in(parts) == code


def test_a_cut_table_repeats_its_header() -> None:
    header, rows = ["| n | square |", "|---|---|"], [f"| {n} | {n * n} |" for n in range(2000)]
    parts = [part.split("\n") for part in markdown_parts("\n".join(header + rows))]
    assert len(parts) > 1
    assert all(lines[:2] == header for lines in parts)
    assert [row for lines in parts for row in lines[2:]] == rows


@pytest.mark.parametrize("margin", ["", "> ", "  "], ids=["alone", "quoted", "listed"])
@pytest.mark.parametrize(("rows", "columns"), [(100, 20), (101, 2), (350, 2), (2, 21), (150, 30)])
def test_a_table_of_any_size_is_sent_whole_within_slacks_limits(margin: str, rows: int, columns: int) -> None:
    lines = [f"|r{row}r" + "|x" * (columns - 1) + "|" for row in range(rows)]
    lines.insert(1, "|-" * columns + "|")
    parts = markdown_parts("- Here:\n\n" * (margin == "  ") + "\n".join(margin + line for line in lines))
    for part in parts:
        check_blocks([{"type": "markdown", "text": part}])
    assert list(dict.fromkeys(re.findall(r"r(\d+)r", "".join(parts)))) == [str(row) for row in range(rows)]
    assert sum(len(tokens(part, "table_open")) for part in parts) == (columns <= 20) * math.ceil((rows - 1) / 99)


def test_a_long_paragraph_is_cut_between_sentences() -> None:
    text = " ".join(f"This is sentence {n}." for n in range(1000))
    parts = markdown_parts(text)
    assert " ".join(parts) == text
    assert all(part.endswith(".") for part in parts)


def test_an_address_defined_in_another_part_is_still_shown() -> None:
    parts = markdown_parts("See [this][1].\n\n" + "word " * 3000 + "\n\n[1]: https://a.example")
    assert "https://a.example" in PARSER.render(parts[-1])


def test_a_cut_through_inline_code_brings_nothing_to_life() -> None:
    for part in markdown_parts("`" + "![x](https://a.example) [y](&#33;here) " * 600 + "`"):
        assert_sendable(part)


@pytest.mark.parametrize("depth", [1, 12, 50])
def test_a_backtick_in_a_links_address_hides_nothing_however_deep_the_brackets(depth: int) -> None:
    text = "[" * depth + "a" + "]" * depth + "(https://a.example/`) ![x](https://b.example) `"
    assert "![" not in markdown_parts(text)[0]


@pytest.mark.parametrize(
    ("unit", "size"),
    [(unit, 300_000) for unit in ("x", "😀", "<!", "@", "[", "![", "](", "`", "*", ">", "- ")]
    + [(unit, 30_000) for unit in ("`a](", "> # a\nb\n", "# h\n", "a|b\n-|-\n")],
)
def test_a_flood_of_markup_is_split_in_good_time(unit: str, size: int) -> None:
    started = time.process_time()
    parts = markdown_parts(unit * (size // len(unit)))
    assert time.process_time() - started < 10
    assert all(len(part.encode("utf-16-le")) <= 22_000 for part in parts)


PIECES = [*"<>!@#[]()`*_\\|:& \n\n", "```", "~~~", "    ", "- ", "> ", "# ", "here", "U1", "![", "](", "]: "]
markup = st.lists(st.sampled_from([*PIECES, *PINGS, "https://a.example"]), max_size=25).map("".join)


@quick
@given(markup)
def test_no_mixture_of_markup_is_live(text: str) -> None:
    for part in markdown_parts(text):
        assert_sendable(part)


@settings(quick, max_examples=10)
@given(markup, st.lists(markup, min_size=1, max_size=3))
def test_a_long_mixture_fits_and_keeps_every_word_in_order(start: str, fillers: list[str]) -> None:
    words = [f"w{n}{'x' * 80}w" for n in range(200)]
    text = start + "".join(f"{word} {fillers[n % len(fillers)]}" for n, word in enumerate(words))
    parts = markdown_parts(text)
    for part in parts:
        assert_sendable(part)
    # A table's header and a fence's first line may be repeated.
    assert list(dict.fromkeys(re.findall(r"w\d+x+w", "".join(parts)))) == words


def test_mrkdwn_escapes_and_breaks_bare_pings() -> None:
    assert mrkdwn("<!here> & @channel, @Skeptic") == f"&lt;!here&gt; &amp; @{JOINER}channel, @Skeptic"


def test_a_preview_is_cut_only_when_long_and_never_inside_an_entity() -> None:
    assert preview("Ship it.\nToday.") == "Ship it.\nToday."
    assert preview("a&&&&", 10) == "a&amp;…"
    assert preview("@heresy abounds", 6) == "@her…"


def test_a_label_is_one_line() -> None:
    assert label(" R&D\n\u202eLead ", 80) == "R&D Lead"
    assert label("Head of Sales", 8) == "Head of…"


@quick
@given(markup, st.integers(0, 60))
def test_previews_and_labels_are_inert_and_within_their_limit(text: str, limit: int) -> None:
    for short in (preview(text, limit), label(text, limit)):
        assert len(short) <= limit
        assert not LIVE.search(short)
    assert not re.search(r"[<>]|&(?!amp;|lt;|gt;)", preview(text, limit))


@quick
@given(markup)
def test_nothing_breaks_out_of_a_code_block(text: str) -> None:
    [fence] = PARSER.parse(fenced(text))
    assert fence.content == text + "\n"
