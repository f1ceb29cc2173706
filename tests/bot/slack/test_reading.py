from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.slack.reading import leading_mention, mentioned_users, message_text, quotes, readable, without_mention

quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def test_mentioned_users_come_in_order_and_once() -> None:
    assert mentioned_users("<@U2> <@W1|ann> <@U2> &lt;@U3&gt; <#C1> @U4") == ["U2", "W1"]


@pytest.mark.parametrize(
    ("text", "user"),
    [
        ("<@U1> hi", "U1"),
        (" \n*_<@W1|ann>_* hi", "W1"),
        ("hi <@U1>", None),
        ("<#C1> <@U1>", None),
        ("", None),
    ],
)
def test_leading_mention(text: str, user: str | None) -> None:
    assert leading_mention(text) == user


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<@UB>", ""),
        ("<@UB> stop", "stop"),
        ("<@UB|roundtable>:\u00a0debate: pricing", "debate: pricing"),
        ("*<@UB>*, why?", "why?"),
        ("*<@UB> stop*", "*stop*"),
        ("<@UB> <@UB> - go", "go"),
        ("hey <@UB>, why?", "hey why?"),
        ("why, <@UB>?", "why?"),
        ("stop <@UB>", "stop"),
        ("<@UB> :tada: done", ":tada: done"),
        ("<@UB> ask <@U2>\n    indented  code", "ask <@U2>\n    indented  code"),
        ("<@UB> what do you think of <@UB>?", "what do you think of <@UB>?"),
        ("<@UB>'s view", "<@UB>'s view"),
        ("<@UB2> hi", "<@UB2> hi"),
    ],
)
def test_only_a_mention_that_addresses_the_bot_is_dropped(text: str, expected: str) -> None:
    assert without_mention(text, "UB") == expected


@pytest.mark.parametrize(
    ("wire", "expected"),
    [
        ("a &lt; b &amp;&amp; &amp;lt; &lt;@U1&gt;", "a < b && &lt; <@U1>"),
        ("<@U1|old> <@W2|bo> <@U3>", "@Ann &amp; Co @bo @U3"),
        ("<#C1|general> <#C2|>", "#general #C2"),
        ("<https://a.example/?x=1&amp;y=2|the plan>", "the plan (https://a.example/?x=1&y=2)"),
        ("<https://a.example> <http://b.example|b.example>", "https://a.example b.example"),
        ("<https://a.example/post|a.example/post>", "https://a.example/post"),
        ("<mailto:a@b.example|a@b.example>", "a@b.example"),
        ("<!date^1392734382^{date}|Feb 18, 2014>", "Feb 18, 2014"),
        ("<!here|here> <!channel> <!subteam^S1|@ops> <!subteam^S2>", "@here @channel @ops @S2"),
        ("1 < 2 and 3 > 2", "1 < 2 and 3 > 2"),
    ],
)
def test_wire_text_reads_as_a_person_sees_it(wire: str, expected: str) -> None:
    assert readable(wire, {"U1": "Ann &amp; Co"}) == expected


@quick
@given(st.lists(st.sampled_from([*"<>&|@; a", "&amp;", "&lt;", "<@U1>", "<!here>"])).map("".join))
def test_what_a_person_typed_comes_back_exactly(typed: str) -> None:
    assert readable(typed.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"), {}) == typed


def text(content: str, kind: str = "mrkdwn") -> dict[str, Any]:
    return {"type": kind, "text": content}


def group(kind: str, *elements: dict[str, Any]) -> dict[str, Any]:
    return {"type": kind, "elements": list(elements)}


def test_a_persons_message_is_not_doubled_by_its_rich_text_or_a_preview() -> None:
    message = {
        "text": "*see* <https://a.example>",
        "blocks": [group("rich_text", group("rich_text_section", text("see", "text")))],
        "attachments": [{"from_url": "https://a.example", "title": "A site"}],
    }
    assert message_text(message) == "*see* <https://a.example>"


def test_forwards_and_previews_are_quoted_apart_from_the_persons_words() -> None:
    rich = group("rich_text", group("rich_text_section", text("All of it", "text")))
    attachments = [
        {"is_share": True, "from_url": "https://a.example", "author_name": "Ann", "text": "Ship it"},
        {"is_msg_unfurl": True, "text": "All of", "message_blocks": [{"message": {"blocks": [rich]}}]},
        {"from_url": "https://b.example", "title": "A site", "text": "About us"},
        {"from_url": "https://c.example", "fallback": "https://c.example"},
    ]
    message = {"text": "Well?", "attachments": attachments}
    assert message_text(message) == "Well?"
    assert [(quote.name, quote.text) for quote in quotes(message)] == [
        ("forwarded message from Ann", "Ann\nShip it"),
        ("preview of a message", "All of it"),
        ("preview of https://b.example", "A site\nAbout us"),
    ]


@pytest.mark.parametrize("kind", ["table", "data_table"])
@pytest.mark.parametrize("where", ["blocks", "attachments"])
def test_every_cell_of_a_pasted_table_keeps_its_column(kind: str, where: str) -> None:
    rich = group("rich_text", group("rich_text_section", text("a|b\nc", "text")))
    rows = [
        [text("Item", "raw_text"), text("Note", "raw_text"), text("Price", "raw_text")],
        [text("Tea", "raw_text"), None, {"type": "raw_number", "value": 0}],
        [None, rich, {"type": "raw_number", "value": 1200.5, "text": "1,200.50"}],
    ]
    table = {"type": kind, "rows": rows}
    message = {"text": "*See*", "blocks": [group("rich_text", group("rich_text_section", text("See", "text")))]}
    message[where] = [*message["blocks"], table] if where == "blocks" else [{"blocks": [table]}]
    assert message_text(message) == "*See*\n| Item | Note | Price |\n| Tea |  | 0 |\n|  | a\\|b c | 1,200.50 |"


def test_an_unknown_block_gives_its_text_and_its_children() -> None:
    card = {"type": "card", "title": text("Deploy"), "body": text("Failed"), "actions": [text("Retry")]}
    blocks = [
        {"type": "container", "title": text("CI", "plain_text"), "child_blocks": [card]},
        {"type": "alert", "text": text("Disk full")},
        {"type": "not_invented_yet", "text": "a < b", "parts": [{"type": "section", "text": text("Inner")}]},
        {"type": "image", "block_id": "b", "alt_text": "Load"},
    ]
    assert message_text({"bot_id": "B1", "blocks": blocks}) == (
        "CI\nDeploy\nFailed\nDisk full\na &lt; b\nInner\n[An image that was not looked at: Load]"
    )


def test_an_alert_in_blocks_is_read_without_its_fallback_or_buttons() -> None:
    blocks = [
        {"type": "header", "text": text("Disk > 90%", "plain_text")},
        {"type": "section", "text": text("*db-1*"), "fields": [text("Zone: eu")]},
        group("context", text("since"), {"type": "image"}, text("noon")),
        text("**Act** now", "markdown"),
        group("actions", {"type": "button", "text": text("Silence", "plain_text")}),
    ]
    expected = "Disk &gt; 90%\n*db-1*\nZone: eu\nsince noon\n**Act** now"
    assert message_text({"text": "disk &gt; 90%: db-1", "blocks": blocks}) == expected
    assert message_text({"text": "<@U1> look", "blocks": blocks}) == f"<@U1> look\n{expected}"


def test_an_alert_in_attachments_uses_its_fallback_only_for_want_of_more() -> None:
    attachments = [
        {"fallback": "CPU!", "title": "CPU", "text": "High", "fields": [{"title": "Load", "value": 9}]},
        {"fallback": "Only this"},
        {"fallback": "[no preview]", "blocks": [{"type": "section", "text": text("Inner")}]},
    ]
    assert message_text({"attachments": attachments}) == "CPU\nHigh\nLoad: 9\nOnly this\nInner"


def test_rich_text_becomes_wire_text() -> None:
    link = {"type": "link", "url": "https://a.example", "text": "log"}
    rich = group(
        "rich_text",
        group("rich_text_section", {"type": "user", "user_id": "U1"}, text(" typed <@U2>\n", "text")),
        group("rich_text_list", group("rich_text_section", link)),
        group("rich_text_preformatted", text("x = 1", "text")),
    )
    assert message_text({"bot_id": "B1", "blocks": [rich]}) == (
        "<@U1> typed &lt;@U2&gt;\n• <https://a.example|log>\n```\nx = 1\n```"
    )


KEYS = st.sampled_from(["type", "text", "blocks", "attachments", "elements", "fields", "rows", "url"])
KINDS = st.sampled_from(["section", "context", "rich_text", "rich_text_list", "table", "link", "user", "text"])
shapes = st.recursive(
    st.none() | st.booleans() | st.integers() | KINDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=15,
)


@quick
@given(shapes, shapes)
def test_malformed_blocks_and_attachments_never_lose_the_text(blocks: Any, attachments: Any) -> None:
    assert "hello" in message_text({"text": "hello", "blocks": blocks, "attachments": attachments})


def test_endless_nesting_is_ignored() -> None:
    block = group("context")
    block["elements"].append(block)
    assert message_text({"text": "hello", "blocks": [block]}) == "hello"
