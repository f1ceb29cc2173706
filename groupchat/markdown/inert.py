"""Makes Markdown inert: it shows no image and no HTML, pings nobody, and has no link whose label is another address.

Whatever would be live is broken with a word joiner, which has no width, so the text reads as it was written. Only a
link of the plainest form is left whole. Any other is broken, and so shows its address. Code is left as it is.
"""

import html
import re
import unicodedata
from html.entities import html5

from groupchat.markdown.code import only_prose
from groupchat.markdown.fences import HIDDEN
from groupchat.markdown.text import printable

JOINER = "\u2060"


def _any_form(char: str) -> str:
    """A pattern for `char` itself or any entity that stands for it."""
    codes = sorted({ord(char.lower()), ord(char.upper())})
    numbers = [form for code in codes for form in (f"#0*{code};", f"#x0*{code:x};")]
    names = [name for name, value in html5.items() if value == char and name.endswith(";")]
    return f"(?:{re.escape(char)}|&(?:{'|'.join(numbers + names)}))"


# Marks that vanish when Markdown is rendered, so that the characters on either side meet.
_GLUE = r"[*_~`\\\[]*+"
_LT, _AT, _BANG, _HASH = map(_any_form, "<@!#")
_EVERYONE = "|".join(_GLUE.join(map(_any_form, word)) for word in ("here", "channel", "everyone"))
_TARGET = (
    rf"(?:{_BANG}(?:here|channel|everyone|group|subteam)\b"
    rf"|(?:{_AT}[\w.-]++|{_HASH}(?-i:[CGD][A-Z0-9]*+))(?=[>|)]|&gt;))"
)
_BARE = rf"(?!(?<=[a-z0-9])@[a-z]++\.[a-z]){_AT}(?={_GLUE}(?:{_EVERYONE})(?![a-z0-9]))"  # but not ops@here.com
_LINKED = rf"\](?=\(\s*+{_TARGET}|:[ \t]*+!(?:here|channel|everyone|subteam)\b)"
MENTION = re.compile(rf"(?=[<@&\]])(?:{_LT}(?={_TARGET})|{_BARE}|{_LINKED})", re.IGNORECASE)
"""Matches what Slack may take for a mention, up to where its joiner goes."""
MENTION_IN_MRKDWN = re.compile(rf"(?=[@&\]])(?:{_BARE}|{_LINKED})", re.IGNORECASE)
"""Is the same for mrkdwn, in which an escaped `<` opens nothing."""

_EMAIL = r"[\w.+-]++@[\w.-]++"
_IN_A_PATH = rf"[^\s<>()\[\]`|\\\"{HIDDEN}]"
_ADDRESS = rf"(?:https?://(?P<host>[\w.-]++(?::\d++)?)(?:[/?#](?:{_IN_A_PATH}|\({_IN_A_PATH}*+\))*+)?|mailto:{_EMAIL})"
# After one of these characters, a label could be the end of an address or of another link's label.
_LABEL = r"(?<![\\./@)])\[(?P<label>[^\[\]`\n]*+|\[\d++\])\]"
_PLAIN_LINK = re.compile(rf"""{_LABEL}\((?P<address>{_ADDRESS})(?: "[\w ,'-]*+")?\)""", re.IGNORECASE)
_LIVE = re.compile(
    rf"(?=[<&!\]:])(?:(?!<(?:{_ADDRESS}|{_EMAIL})>){_LT}(?![\s\d=$<>{JOINER}-]|\Z)"  # HTML, and Slack's <url|label>
    r"|!(?=\[)|\](?=[(:])"  # An image, a link, and a link's definition
    rf"|:(?:(?<=http:)|(?<=https:))(?=//[^\s/?#]*?{_AT}))",  # https://trusted.example@other.example
    re.IGNORECASE,
)

_DOT = r"(?:[.ꓸ٠۰]|[^\x00-\x7f\w‘’“”–—])"
"""A full stop, or a sign that could be taken for one."""
_FILE_ENDING = r"(?:pdf|docx?|xlsx?|pptx?|od[tsp]|csv|txt|log|json|ya?ml|toml|html|js|png|jpe?g|gif)(?![\w/.])"
"""None of these is a top-level domain."""
_LIKE_AN_ADDRESS = re.compile(rf"//|@|\w{_DOT}(?!{_FILE_ENDING})[^\W\d]\w|\d(?:{_DOT}\d++){{3}}|[a-z]:[\w/]", re.I)
_SCHEME = re.compile(r"\A(?:https?://|mailto:)?(?:www\.)?|/\Z")


def inert(markdown: str, *, for_slack: bool = False) -> str:
    """Makes a whole document inert. Apply it last: quoting, cutting or joining the result can turn code into prose.

    With `for_slack`, mentions are broken too, even in code, because Slack may not agree on where code ends.
    """
    text = printable(markdown)
    if _LIVE.search(text):
        text = _with_prose_broken(text)
    return MENTION.sub(rf"\g<0>{JOINER}", text) if for_slack else text


def inert_json(json: str) -> str:
    """Respells JSON so that it has the same value, and is inert if it is shown as Markdown."""
    return re.sub(r"[<@]|(?<=\])[(:]", lambda sign: f"\\u{ord(sign[0]):04x}", json)


def _with_prose_broken(text: str) -> str:
    prose = only_prose(text)
    links = [link for link in _PLAIN_LINK.finditer(prose) if _is_honest(link, text)]
    starts, label_ends = {link.start() for link in links}, {link.end("label") for link in links}
    chars = list(text)
    for start, end in (live.span() for live in _LIVE.finditer(prose) if live.start() not in label_ends):
        if text[start] == "!" and end in starts and text[start - 1 : start] not in ("!", "\\"):
            chars[start] = ""  # An image becomes a link.
        else:
            # The space keeps a viewer from taking the label and the address for one address.
            chars[end - 1] += f"{JOINER} " if text.startswith("(http", end) else JOINER
    return "".join(chars)


def _is_honest(link: re.Match[str], text: str) -> bool:
    """Whether a link's label is its own address, its host, or nothing like an address."""
    label = text[link.start("label") : link.end("label")]
    if label.strip("*`") == link["host"] or _SCHEME.sub("", label.strip("*`")) == _SCHEME.sub("", link["address"]):
        return True
    chars = (char for char in html.unescape(label) if char == " " or unicodedata.category(char)[0] not in "CMZ")
    shown = re.sub(r"[*_~`\\]", "", "".join(chars)).strip()
    return bool(shown) and not _LIKE_AN_ADDRESS.search(shown)
