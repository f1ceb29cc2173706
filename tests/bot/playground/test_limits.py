"""What Slack refuses, and whom a message would ping."""

import pytest

from bot.playground.fake_slack.workspace import Refusal
from tests.support.slack.limits import check_blocks, check_metadata
from tests.support.slack.pings import live_mentions


def markdown(text):
    return {"type": "markdown", "text": text}


def mrkdwn(text, **more):
    return {"type": "mrkdwn", "text": text, **more}


def section(text, **more):
    return {"type": "section", "text": mrkdwn(text, **more)}


def buttons(ids, value="v"):
    label = {"type": "plain_text", "text": "Go"}
    elements = [{"type": "button", "text": label, "action_id": str(each), "value": value} for each in ids]
    return {"type": "actions", "elements": elements}


def table(rows=1, columns=1, cell=None, **more):
    return {"type": "table", "rows": [[cell or {"type": "raw_text", "text": "x"}] * columns] * rows, **more}


def markdown_table(rows=1, columns=1):
    row = "|x" * columns + "|\n"
    return row + "|-" * columns + "|\n" + row * (rows - 1)


def image(**more):
    return {"type": "image", "alt_text": "A chart", "image_url": "https://a.test/a.png", **more}


def rich_text(kind="rich_text_section"):
    return {"type": "rich_text", "elements": [{"type": kind, "elements": [{"type": "text", "text": "x"}]}]}


@pytest.mark.parametrize(
    ("build", "most", "error"),
    [
        (lambda n: [{"type": "divider"}] * n, 50, "invalid_blocks"),
        (lambda n: [markdown("# Heading\ntext\n\nmore\n" * n)], 25, "invalid_blocks"),
        (lambda n: [markdown("x" * 6000), markdown("x" * n)], 6000, "msg_blocks_too_long"),
        (lambda n: [markdown("x" * 12_000), section("x" * n)], 1200, "msg_blocks_too_long"),
        (lambda n: [section("x" * n)], 3000, "invalid_blocks"),
        (
            lambda n: [{"type": "header", "text": {"type": "plain_text", "text": "x" * n}}],
            150,
            "invalid_blocks",
        ),
        (lambda n: [{"type": "context", "elements": [mrkdwn("x")] * n}], 10, "invalid_blocks"),
        (lambda n: [buttons(range(n))], 25, "invalid_blocks"),
        (lambda n: [buttons("a" * n)], 1, "invalid_blocks"),
        (lambda n: [buttons("a", value="x" * n)], 2000, "invalid_blocks"),
        (lambda n: [table(rows=n, cell={"type": "raw_number", "value": 1, "text": "1"})], 100, "invalid_blocks"),
        (lambda n: [table(columns=n, cell=rich_text())], 20, "invalid_blocks"),
        (lambda n: [table(column_settings=[None] * n)], 20, "invalid_blocks"),
        (lambda n: [markdown(f"{markdown_table(rows=5)}\n{markdown_table(rows=n)}")], 100, "invalid_blocks"),
        (lambda n: [markdown(markdown_table(columns=n))], 20, "invalid_blocks"),
        (lambda n: [image(alt_text="x" * n)], 2000, "invalid_blocks"),
        (lambda n: [image(image_url="x" * n)], 3000, "invalid_blocks"),
        (lambda n: [image(title={"type": "plain_text", "text": "x" * n})], 2000, "invalid_blocks"),
    ],
)
def test_each_limit_holds_exactly(build, most, error):
    check_blocks(build(most))
    with pytest.raises(Refusal, match=error):
        check_blocks(build(most + 1))


def test_headings_inside_code_are_not_blocks():
    check_blocks([markdown("```\n" + "# comment\n" * 60 + "```")])


@pytest.mark.parametrize(
    "blocks",
    [
        *("[", [1], [{}], [section("")], [markdown(" ")], [buttons("")]),
        [table(rows=0)],
        [table(cell=mrkdwn("x"))],
        [table(cell={"type": "raw_text", "text": ""})],
        [table(cell={"type": "raw_number", "text": "1"})],
        [table(cell=rich_text("text"))],
        [{"type": "rich_text"}],
        [image(title=mrkdwn("x"))],
        [{"type": "context", "elements": [image(alt_text="")]}],
    ],
)
def test_malformed_blocks_are_refused(blocks):
    with pytest.raises(Refusal, match="invalid_blocks"):
        check_blocks(blocks)


@pytest.mark.parametrize(
    ("metadata", "error"),
    [
        ("{", "invalid_metadata_format"),
        ({"event_type": "turn"}, "invalid_metadata_schema"),
        ({"event_type": "a.turn", "event_payload": {}}, "invalid_metadata_schema"),
        ({"event_type": "turn", "event_payload": {"text": "x" * 9000}}, "metadata_too_large"),
    ],
)
def test_malformed_metadata_is_refused(metadata, error):
    with pytest.raises(Refusal, match=error):
        check_metadata(metadata)


@pytest.mark.parametrize(
    ("block", "pinged"),
    [
        (section("<!channel> <@U1|ann> <!subteam^S1>"), ["!channel", "@U1", "!subteam^S1"]),
        (section("hello @here"), ["!here"]),
        (section("`<!here>`"), ["!here"]),
        (section("hello @here", verbatim=True), []),
        (section("&lt;!channel&gt; @\u2060here me@here.test"), []),
        ({"type": "header", "text": {"type": "plain_text", "text": "<!channel>"}}, []),
        (markdown("| a |\n|---|\n| **<@U1>** |"), ["@U1"]),
        (markdown("[x](!channel) ![y](@U1)"), ["!channel", "@U1"]),
        (markdown("[x][1]\n\n[1]: !here"), ["!here"]),
        (markdown("&lt;!channel>"), ["!channel"]),
        (markdown("`<!channel>`\n```\n<@U1>\n```\n<\u2060!here> [x](https://a.test/!channel)"), []),
    ],
)
def test_live_mentions(block, pinged):
    assert live_mentions({"text": "", "blocks": [block]}) == pinged
