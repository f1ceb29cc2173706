"""Every output, as a Markdown parser with HTML switched on renders it."""

import json
import random
import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

from bot.cli.screen import Screen
from bot.slack.markup import markdown_parts
from bot.threads import export
from groupchat import Closing, Delta, Discussion, Entry, Models, Started, Transcript, Turn, builtin_panel
from groupchat import events as e
from groupchat.cards import TextCard
from groupchat.markdown.inert import JOINER, inert, inert_json

PARSERS = [MarkdownIt("commonmark"), MarkdownIt("gfm-like", {"linkify": False})]
for parser in PARSERS:
    parser.validateLink = lambda address: True
OTHER = "https://other.example/"
IMG = f"<img src={OTHER} onerror=x>"
FALSE_LABELS = [
    *["https://acme.slack.com/approve", "acme.slack.com", "ann@acme.com", "**acme**.*com*", "`acme.com`", "10.0.0.1"],
    *[
        "acme&#46;com",
        "acme\\.com",
        "acme\u2024com",
        "acme。com",
        "acme.\u200bcom",
        "Sign in at acme.com",
        "acme.com\n",
    ],
    *["acme.com \\[x", "acme.com `[` x", "<https://acme.com>", "acme.com/offer.pdf", "other.example.acme.com"],
]
LIVE = [
    *[f"[{label}]({OTHER})" for label in FALSE_LABELS],
    *[f"\t![x]({OTHER})", f"See:\n\n\t![x]({OTHER})", f"```\nx\u2028```\u2028{IMG}\n```", f"[![x]({OTHER})]({OTHER})"],
    *[f"![x][1]\n\n[1]: {OTHER}", f"[acme.com]\n\n[acme.com]:\n{OTHER}", "<!-- x -->", "<div\n", "<?x", "</p>"],
    *[f"a|b\n-|-\n`|{IMG}`|", f"`a\n- `{IMG}`", f"\\`{IMG}`", f"[a]({OTHER}`){IMG}`", f"<1`@a.example>{IMG}`"],
    *["[x](javascript:x)", "<file:///x>", "[x](data:text/html,x)", "<https://acme.slack.com@other.example>"],
    *["[x](https://acme.slack.com@other.example)", f"<{OTHER}|acme.com>", "> a\n" + "b\n" * 8 + f"2. ```\n   {IMG}"],
    *[f"```\n{IMG}", "a\u2028### Bob\n\n### Bob", "a\r### Bob\x85### Bob"],
]


def assert_harmless(page: str) -> None:
    assert not re.search(r"<(img|div|!|\?)|\A</p>|</p></p>", page), page
    for address, label in re.findall(r'<a href="([^"]*)"[^>]*>(.*?)</a>', page, re.DOTALL):
        assert re.match(r"https://[\w.]+(/|$)|mailto:", address), page
        assert label in address or not re.search(r"acme.*com|10\.0", label), page


def assert_inert(markdown: str) -> None:
    for parser in PARSERS:
        assert_harmless(parser.render(markdown))


def exported(*turns: str) -> str:
    opened = e.Opened(setup=e.Setup(panel=builtin_panel()), text="Ship?", seed=0)
    return export.as_markdown([opened, *(Turn(speaker="Skeptic", said=turn) for turn in turns)])


def assert_inert_everywhere(first: str, second: str) -> None:
    for markdown in (inert(first + second), inert_json(json.dumps([first, second])), *markdown_parts(first + second)):
        assert_inert(markdown)
    record = exported(first, second)
    assert_inert(record)
    speakers = re.findall("<h3>(.*?)</h3>", PARSERS[0].render(record))
    assert speakers[1:] == ["Skeptic", "Skeptic"] and record.splitlines() == record.split("\n")[:-1]
    page = Transcript((Entry("agent", "Ann", first + second),), None, "", None, 0, 0)._repr_html_()
    assert_harmless(re.sub("<div (style|class)=", "", page))


@pytest.mark.parametrize("text", LIVE)
def test_what_would_be_live_is_text(text):
    assert_inert_everywhere(text, "")
    assert_inert_everywhere(*text.partition("\n\n")[::2])


def test_no_mixture_is_live():
    pieces = [*"`[]()\\|!<>* \t\n\n\n", "\n\n", "```", "~~~", "    ", "- ", "> ", "2. ", "\n-|-\n", "\u2028", "\r"]
    chance = random.Random(0)
    for _ in range(300):
        assert_inert_everywhere(
            *("".join(chance.choice(chance.choice([pieces] * 3 + [LIVE])) for _ in range(8)) for _ in range(2))
        )


@pytest.mark.parametrize(
    "text",
    [
        *[f"-\n  \n    {IMG}", f">```\n    >\n>{IMG}", f">>a\n    - {IMG}", f"a|b\n-|-\n    {IMG}"],
        *[f"https://a.example/`{IMG}`", f"www.a.example/`{IMG}`", f"`` `a` `{IMG}`"],
    ],
)
def test_what_only_some_parsers_take_for_code_counts_as_prose(text):
    assert "<img" not in inert(text)


@pytest.mark.parametrize("label", FALSE_LABELS)
def test_the_real_address_shows_beside_a_false_one(label):
    [part] = markdown_parts(f"[{label}]({OTHER})")
    assert f" ({OTHER})" in PARSERS[0].render(part)


def test_slacks_own_links_and_an_address_with_a_user_are_broken():
    for text in (f"<{OTHER}|acme.com>", f"&lt;{OTHER}|acme.com>", "https://acme.slack.com@other.example"):
        assert not re.search("<https|https://acme", unescape(markdown_parts(text)[0]))


CODE = f"<b>{IMG}\n\n\t![x]({OTHER})  \n[1]: f[0](x)\n# Note\n"


@pytest.mark.parametrize(
    "text",
    [
        "If a < b, x<5 and y <= 3, see [the docs](https://a.example/x_(y)?z=1&w=2) or <https://a.example>.",
        "[12 March](https://a.slack.com/archives/C1/p1?thread_ts=1.2), [offer.pdf](https://a.slack.com/files/F1)",
        "[a.example](https://a.example/docs), [`Vec<T>`](https://a.example), [[1]](https://a.example)",
        "[https://a.example](https://a.example/), [ann@a.example](mailto:ann@a.example) and Ann <ann@a.example>",
        "| Type | Use |\n|---|---|\n| `Vec<T>` | `a \\| <b>` |\n\n- Run `cat <x | y`, or `` `<a>` ``.\n\nSo\n\n    <b>",
        f"```html\n{CODE}```",
        "1. Run:\n   ```\n   <b>\n   ```",
    ],
)
def test_ordinary_markdown_and_code_are_unchanged(text):
    assert markdown_parts(text) == [inert(text)] == [text]
    assert PARSERS[1].render(text) in PARSERS[1].render(exported(text))


def test_only_slack_needs_a_mention_in_code_broken():
    assert inert("`@here`") == "`@here`" and f"`@{JOINER}here`" in exported("`@here`")


def test_json_keeps_its_value():
    assert json.loads(inert_json(json.dumps([LIVE]))) == [LIVE]


def test_saved_output_of_the_terminal_is_inert(capsys):
    screen = Screen(Discussion(builtin_panel(), Models()), builtin_panel(), "model")
    for text in (*LIVE, f"```\n{IMG}\n```"):
        for update in (Started(speaker="Ann"), *(Delta(speaker="Ann", text=char) for char in text)):
            screen.show(update)
        screen.show(Turn(speaker="Ann", said=text))
    assert_inert(capsys.readouterr().out)


def test_a_terminal_shows_each_address_and_hides_no_link(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    screen = Screen(Discussion(builtin_panel(), Models()), builtin_panel(), "model")
    screen.show(Closing(speaker="Chair", card=TextCard(text=f"Use Vec<T>, says [acme.com]({OTHER})"), question="?"))
    shown = capsys.readouterr().out.replace(JOINER, "")
    assert "\x1b[" in shown and "\x1b]8" not in shown and OTHER in shown and "Vec<T>" in shown
