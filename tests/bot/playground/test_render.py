"""Message text as HTML: formatted as Slack would, and never more than text."""

from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.playground.fake_slack.markup import glyph
from bot.playground.fake_slack.workspace import Workspace
from bot.playground.ui.render import markdown_html, mrkdwn_html

WORKSPACE = Workspace()
LINK = '<a href="https://a.test/?x=1&amp;y" target="_blank" rel="noopener noreferrer">'


@pytest.mark.parametrize(
    ("text", "html"),
    [
        (
            "*bold _both_* ~no~ snake_case_name 2*3*4",
            "<strong>bold <em>both</em></strong> <del>no</del> snake_case_name 2*3*4",
        ),
        ("`*a* &lt;b&gt;` &amp;lt;", "<code>*a* &lt;b&gt;</code> &amp;lt;"),
        ("a\n```\n*b*\n```\nc", "a<pre><code>*b*</code></pre>c"),
        ("&gt; quoted\nplain", "<blockquote>quoted</blockquote>plain"),
        ("<@U0MAYA> :eyes: 10:100:2", '<span class="mention">@Maya</span> 👀 10:100:2'),
        ("<https://a.test/?x=1&amp;y|there>", f"{LINK}there</a>"),
        ("<javascript:go()|x>", "&lt;javascript:go()|x&gt;"),
    ],
)
def test_mrkdwn(text, html):
    assert mrkdwn_html(text, WORKSPACE) == html


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**a** <b>c</b>", "<strong>a</strong> &lt;b&gt;c&lt;/b&gt;"),
        ("![chart](https://a.test/?x=1&y)", f"{LINK}chart</a>"),
        ("see https://a.test/?x=1&y.", f"see {LINK}https://a.test/?x=1&amp;y</a>."),
        ("[x](!channel) [y](/api/auth.test)", "x y"),
    ],
)
def test_markdown(text, html):
    assert markdown_html(text, WORKSPACE) == f"<p>{html}</p>\n"


def test_emoji_are_known_by_the_names_that_slack_uses():
    assert [glyph(name) for name in (":octagonal_sign:", "-1", "+1::skin-tone-2", "nope")] == [
        "🛑",
        "👎",
        "👍",
        None,
    ]


class Audit(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert tag not in ("img", "script")
        for name, value in attrs:
            assert name in ("href", "target", "rel", "class", "start")
            assert name != "href" or value.lower().startswith("https:")


PIECES = [
    "<img src=x>",
    "<script>",
    "https://a.test/",
    "javascript:go()",
    '" onclick="',
    "&lt;",
    "&quot;",
    "```",
    "](",
    "![",
]


@settings(deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *"<>|*_~`[]()@#! \na"])).map("".join))
def test_no_text_becomes_an_element_or_an_attribute_of_its_own(text):
    Audit().feed(mrkdwn_html(text, WORKSPACE))
    Audit().feed(markdown_html(text, WORKSPACE))
