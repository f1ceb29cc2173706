"""Slack's two text dialects as HTML. Every character of a message is escaped on the way."""

import html
import re
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict

from bot.playground.fake_slack.markup import URL, glyph, markdown_parser
from bot.playground.fake_slack.workspace import Workspace
from groupchat.markdown.rules import linear_blocks

_EMOJI = r"(?<![A-Za-z0-9]):(?P<emoji>[a-z0-9_+-]+):"
_STYLES = {"*": "strong", "_": "em", "~": "del"}
_FENCE = re.compile(r"\n?```\n?(.+?)\n?```\n?", re.DOTALL)
_QUOTE = re.compile(r"((?:^(?:&gt;|>).*(?:\n|$))+)", re.MULTILINE)
_QUOTE_MARK = re.compile(r"^(?:&gt;|>) ?", re.MULTILINE)
_MRKDWN = re.compile(
    r"`(?P<code>[^`\n]+)`|<(?P<wrapped>[^<>\s][^<>\n]*)>"
    rf"|(?P<url>{URL.pattern})|{_EMOJI}"
    r"|(?<![^\W_])(?P<mark>[*_~])(?P<styled>[^\s*_~][^\n]{0,2000}?|[*_~][^\n]{1,2000}?)(?<=\S)(?P=mark)(?![^\W_])"
)
_IN_MARKDOWN = re.compile(rf"<(?P<wrapped>[@#!][^<>\n]+)>|(?P<url>{URL.pattern})|{_EMOJI}")
_ONLY_EMOJI = re.compile(_EMOJI)


def plain_html(text: str) -> str:
    return _convert(_ONLY_EMOJI, _unescape(text), _emoji, html.escape)


def mrkdwn_html(text: str, workspace: Workspace) -> str:
    parts = []
    for index, part in enumerate(_FENCE.split(text)):
        if index % 2:
            parts.append(f"<pre><code>{_code(part)}</code></pre>")
            continue
        for at, lines in enumerate(_QUOTE.split(part)):
            if at % 2:
                parts.append(f"<blockquote>{_inline(_QUOTE_MARK.sub('', lines).rstrip(), workspace)}</blockquote>")
            else:
                parts.append(_inline(lines, workspace))
    return "".join(parts)


def markdown_html(text: str, workspace: Workspace) -> str:
    return str(_MARKDOWN.render(text, {"workspace": workspace, "in_link": False}))


def _convert(
    pattern: re.Pattern[str], text: str, special: Callable[[re.Match[str]], str], rest: Callable[[str], str]
) -> str:
    """Converts each match of the pattern with `special`, and the text between matches with `rest`."""
    parts, end = [], 0
    for match in pattern.finditer(text):
        parts += [rest(text[end : match.start()]), special(match)]
        end = match.end()
    return "".join([*parts, rest(text[end:])])


def _inline(text: str, workspace: Workspace) -> str:
    def special(match: re.Match[str]) -> str:
        if match["code"]:
            return f"<code>{_code(match['code'])}</code>"
        if match["mark"]:
            tag = _STYLES[match["mark"]]
            return f"<{tag}>{_inline(match['styled'], workspace)}</{tag}>"
        if target := match["wrapped"] or match["url"]:
            return _reference(_unescape(target), workspace)
        return _emoji(match)

    return _convert(_MRKDWN, text, special, lambda rest: html.escape(_unescape(rest)).replace("\n", "<br>"))


def _reference(inside: str, workspace: Workspace) -> str:
    """Renders a mention, channel, date or link from what stands between Slack's angle brackets."""
    target, _, label = inside.partition("|")
    sign, name = target[:1], target[1:]
    if sign == "@":
        person = workspace.people.get(name)
        return _mention(f"@{person.name if person else label or name}")
    if sign == "#":
        channel = workspace.channels.get(name)
        return _mention(f"#{channel.name if channel else label or name}")
    if sign == "!":
        if name.startswith("date^"):
            return html.escape(label)
        return _mention(f"@{label.lstrip('@') or name}")
    if is_safe(target):
        return f"{_anchor(target)}{html.escape(label or target)}</a>"
    return html.escape(f"<{inside}>")


def _mention(label: str) -> str:
    return f'<span class="mention">{html.escape(label)}</span>'


def _anchor(url: str) -> str:
    return f'<a href="{html.escape(url)}" target="_blank" rel="noopener noreferrer">'


def is_safe(url: str) -> bool:
    try:
        return urlsplit(url).scheme in ("http", "https", "mailto")
    except ValueError:
        return False


def _emoji(match: re.Match[str]) -> str:
    return glyph(match["emoji"]) or html.escape(match[0])


def _code(text: str) -> str:
    return html.escape(_unescape(text))


def _unescape(text: str) -> str:
    """Undoes Slack's escaping, which has these three entities and no others."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


class _Renderer(RendererHTML):
    def text(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        def special(match: re.Match[str]) -> str:
            target = match["wrapped"] or match["url"]
            return _reference(target, env["workspace"]) if target else _emoji(match)

        content = tokens[idx].content
        if env["in_link"]:
            return html.escape(content)
        return _convert(_IN_MARKDOWN, content, special, html.escape)

    def link_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        url = str(tokens[idx].attrs["href"])
        env["in_link"] = is_safe(url)
        return _anchor(url) if env["in_link"] else ""

    def link_close(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        was_open, env["in_link"] = env["in_link"], False
        return "</a>" if was_open else ""

    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        """Renders an image as a link, as Slack does. Loading it would let a model's words make requests."""
        url = str(tokens[idx].attrs["src"])
        label = html.escape(tokens[idx].content or url)
        if is_safe(url) and not env["in_link"]:
            return f"{_anchor(url)}{label}</a>"
        return label

    def th_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        """Gives a cell its alignment as a class, because the page's policy allows no inline styles."""
        side = str(tokens[idx].attrs.get("style", "left")).removeprefix("text-align:")
        return f'<{tokens[idx].tag} class="align-{side}">'

    td_open = th_open


_MARKDOWN = markdown_parser().use(linear_blocks)
_MARKDOWN.renderer = _Renderer(_MARKDOWN)
