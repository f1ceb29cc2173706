"""The markers that models put in their replies, and how to tell one in use from one that is spoken of."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from groupchat import names
from groupchat.markdown.fences import HIDDEN, without_code

FRAMES = "agent|person|quoted|closing|tool|task|topic|brief"
"""The tags that frame a prompt's parts."""
_OUR_TAGS = re.compile(rf"[<＜](?=[\s\u200b-\u200f\u2060/]*(?:{FRAMES})\b)|<(?=[|｜])", re.IGNORECASE)

WRAPPERS = "response|answer|reply|final_answer|assistant"
"""Other tags that models wrap a whole reply in. Any tag besides these may be the markup that was asked for."""
ROLES = ("Person", "Agent", "Panelist", "Assistant", "User")
"""What the prompt or a chat template calls a speaker. Small models use one as a label, in place of a name."""

_THINK = r"(?:\w{1,12}:)?(?:think|thinking|thought|thoughts|reasoning|reflection|scratchpad)"
_THINKING = (
    (rf"<\|?{_THINK}\|?>", rf"<\|?/{_THINK}\|?>"),
    (r"\[THINK\]", r"\[/THINK\]"),  # Magistral
    (r"◁think▷", r"◁/think▷"),  # Kimi
    (r"<\|channel\|>analysis", r"<\|channel\|>final<\|message\|>|assistantfinal"),  # gpt-oss
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma
    (r"<\|(?:begin_of_thought|start_thinking|inner_prefix)\|>", r"<\|(?:end_of_thought|end_thinking|inner_suffix)\|>"),
)
_CALLS = (
    (r"<(?:tool_calls?|tool_use|function_calls?)>", r"</(?:tool_calls?|tool_use|function_calls?)>"),
    (r"<function=[\w.-]{1,64}>", r"</function>"),  # Llama
    (r"\[TOOL_CALLS\]|<[|｜](?:python_tag|tool[_▁]calls?(?:[_▁](?:section_)?begin)?)[|｜]>", r"<\|eom_id\|>"),
)
ASK = "ASK"
"""Opens a line in which an agent asks people for a fact. People see `_SIGN` in its place."""
_SIGN = "❓ "
_MARKED = re.compile(rf" {{0,3}}(?:[-*] )?([*_`]{{0,2}}){ASK}([*_`]{{0,2}}) ?[:：]([*_`]{{0,2}})\s*(.+)")
_WORD = re.compile(r"[^\W_]{1,20}")
_LONGEST_OPENING = 100


def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


THINKING_STARTS, THINKING_ENDS = map(_any_of, zip(*_THINKING, strict=True))
CALL_STARTS, CALL_ENDS = map(_any_of, zip(*_CALLS, strict=True))
SPECIAL_TOKEN = r"<[|｜][\w▁]{1,40}[|｜]>(?:assistant\b)?"
NEW_SPEAKER = re.compile(
    rf"""<(?:{FRAMES}) name=["']?(?P<name>[^"'>\n]{{0,100}}+)[^>\n]{{0,200}}+>"""
    r"|<\|(?:im_start|start_header_id|start_of_role|user)\|>"
)
MAY_START = re.compile(r"[<◁]|\[(?![a-z\d ])|assistantf")
"""Matches the first characters of every marker."""

_SENTENCE_ENDS = tuple(".!?。！？…>▷")
_QUOTES = (*"\"'“‘«(", HIDDEN)
_GOES_ON = re.compile(rf"""(?:</\w+>)?(?:[,.;:)/…"'”’»`{HIDDEN}]| +(\w))""")


def inert(text: str) -> str:
    """Escapes text so that it cannot open or close a frame, or spell a chat template's special token."""
    # Every entry comes through here on every call, and looking for two characters is far quicker than the pattern.
    return _OUR_TAGS.sub("&lt;", text) if "<" in text or "＜" in text else text


def sentence_goes_on(marker: re.Match[str]) -> bool:
    """Whether the rest of a sentence follows the marker, as in "<think> is a tag"."""
    following = _GOES_ON.match(marker.string, marker.end())
    return following is not None and (following[1] is None or following[1].islower())


def in_use(marker: re.Match[str]) -> bool:
    """Whether the marker is used as one, rather than mentioned in a sentence, a quote or an example after a colon."""
    before = marker.string[max(0, marker.start() - 80) : marker.start()]
    said = before.rstrip()
    is_quoted = before.rpartition("\n")[2].startswith(">")
    if is_quoted or said.endswith((":", "：")) or sentence_goes_on(marker):
        return False
    if not said or "\n" in before[len(said) :] or said.endswith(_SENTENCE_ENDS):
        return True
    ends_its_line = marker.string[marker.end() : marker.end() + 1] in ("", "\n")
    return ends_its_line and said == before and not said.endswith(_QUOTES)


def used_in(text: str, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """Yields the markers that are in use outside code. The matches are on a copy, so use only their positions."""
    if pattern.search(text):
        yield from filter(in_use, pattern.finditer(without_code(text)))


def is_html(tag: str) -> bool:
    from lxml.html.defs import tags  # Few replies open with a tag.

    return tag.lower() in tags


def with_question_signs(text: str) -> str:
    """Replaces "ASK:" with the sign, in the lines that end a reply."""
    lines = text.split("\n")
    for index in reversed(range(len(lines))):
        if marked := _MARKED.fullmatch(lines[index]):
            emphasis, *closed, question = marked.groups()
            lines[index] = _SIGN + ("" if any(closed) else emphasis) + question
        elif lines[index].strip():
            break
    return "\n".join(lines)


def questions_in(turn: str) -> tuple[str, ...]:
    """Returns the questions that end a turn, without their signs."""
    last_first = (line for line in reversed(turn.split("\n")) if line.strip())
    asked = list(takewhile(lambda line: line.startswith(_SIGN), last_first))
    return tuple(line.removeprefix(_SIGN).strip() for line in reversed(asked))


def without_question(turn: str, question: str) -> str:
    lines = turn.split("\n")
    return "\n".join(line for line in lines if line.removeprefix(_SIGN).strip() != question).rstrip()


def label_at(text: str, at: int, speakers: tuple[str, ...]) -> re.Match[str] | None:
    """Matches a speaker's label: `Name:`, or the name as a heading. `@Name:` and `- Name:` are not labels."""
    # Each thread has its own people, and compiling a pattern for them costs more than all the rest of a turn.
    opening = _first_word(text[at : at + _LONGEST_OPENING])
    likely = tuple(name for name in speakers if opening.startswith(_first_word(name)))
    return _label(likely).match(text, at) if likely else None


@lru_cache(maxsize=512)
def _first_word(text: str) -> str:
    found = _WORD.search(unicodedata.normalize("NFD", text))
    return found[0].casefold() if found else ""


@lru_cache(maxsize=512)
def _label(speakers: tuple[str, ...]) -> re.Pattern[str]:
    name = "|".join(map(names.spelling, sorted(speakers, key=len, reverse=True)))
    colon = r"[*_\]]*+[ \t]*+(?:\([^()\n]{1,40}\)[*_]*+)?[:：](?:[*_]{1,2}(?=\s))?"
    heading = r"(?(mark)[*_\]]*+[ \t]*+(?=\n)|(?!))"
    return re.compile(rf"[^\S\n]*+(?P<mark>#++ ?[*_]*+|[*_\[]++)?(?P<name>{name})(?:{colon}|{heading})[ \t]*", re.I)
