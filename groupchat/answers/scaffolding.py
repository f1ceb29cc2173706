"""Finds scaffolding, which wraps a reply or comes before it: thinking, tags, the speaker's name, an echo."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from groupchat import names
from groupchat.answers import markers
from groupchat.answers.keywords import PASS
from groupchat.events import Mark
from groupchat.markdown.fences import HIDDEN, without_code

_SPACE = re.compile(r"\s*")
_BLANK_LINES = re.compile(r"(?:[^\S\n]*+\n)*+(?: {1,3}(?! ))?")
_ONLY_TAGS = re.compile(r"(?:\s|<[^<>\s]*+>)*+")
_INSIDE_A_SENTENCE = re.compile(r"""(?<=\w )|(?<=[`"'“‘(])""")
_BARE_TAG = re.compile(r"<(?P<tag>[^\W\d][\w-]{1,30})>")
_ANY_TAG = re.compile(r"</?[^\W\d][^<>\n]{0,100}>")
_A_SENTENCE = re.compile(rf"\s*+(?:(?:\S++\s++){{2}}\S|{PASS}|.*[.!?。！？]\s*+\Z)")
_A_FIELDS_VALUE = re.compile(r"(?:[^\s.!?]++ ?){1,3}\n")
_MOST_LAYERS, _LEAST_LAYERS = 50, 6
_MOST_READ = 500_000
"""A budget of characters. Each layer may mean reading the whole reply, so a very long one gets fewer layers."""
_SHORTEST_ECHO = 40
"""With no tag or name on it, a shorter text may be said twice by chance."""


@dataclass(frozen=True)
class Setting:
    """Who is speaking and what they were shown, by which a reply's own words are told from the rest."""

    speaker: str
    others: tuple[str, ...] = ()
    """The other participants, whose lines the speaker may not write."""
    task: str = ""
    heard: tuple[tuple[str, str], ...] = ()
    """The latest entries of the prompt, each as its speaker and its text."""
    turns: tuple[str, ...] = ()
    """The texts in `heard` that are other agents' turns."""
    may_ask: bool = False
    """Whether the reply may end with questions for people."""
    may_pass: bool = False

    def said_by(self, name: str) -> Iterable[str]:
        return (text for speaker, text in self.heard if names.find(name, (speaker,)))

    @cached_property
    def echoes(self) -> tuple[str, ...]:
        """The texts from the prompt that a reply may repeat word for word before it starts, longest first."""
        turns = (turn for turn in self.turns if len(turn) >= _SHORTEST_ECHO and without_code(turn) == turn)
        found = {self.task, self.task.partition("\n")[0], *turns} - {""}
        return tuple(sorted(found, key=len, reverse=True))


@lru_cache(maxsize=512)
def _tags(speaker: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Returns patterns for the tags that can open a whole reply, and for those that can close one."""
    tag = rf"(?P<tag>{markers.FRAMES}|{markers.WRAPPERS}|{names.spelling(speaker)})"
    opening = rf"""<{tag}(?: name=["'](?P<name>[^"'\n]*+)["'])?(?: \w++=[^>\n]{{0,300}}+)?>|{markers.SPECIAL_TOKEN}"""
    return re.compile(opening, re.IGNORECASE), re.compile(rf"</{tag}>|{markers.SPECIAL_TOKEN}", re.IGNORECASE)


@dataclass
class StartFinder:
    """Finds where a reply begins, by stepping over one layer of scaffolding after another."""

    text: str
    unfinished: bool
    at: int = 0
    marks: list[Mark] = field(default_factory=list)
    wrapped: bool = False
    labelled: bool = False

    @property
    def rest(self) -> str:
        """The text after the scaffolding. Indentation that makes its first line code is kept."""
        rest = self.text[self.at :]
        if self.at:
            rest = rest.lstrip(" \t")
        return _BLANK_LINES.sub("", rest, count=1)

    @property
    def _prose(self) -> str:
        return without_code(self.text)

    @property
    def _next(self) -> int:
        space = _SPACE.match(self.text, self.at)
        assert space
        return space.end()

    def skip_thinking(self) -> None:
        """Skips thinking. A closing marker alone may end thinking that the prompt opened, or follow the answer."""
        end = next(markers.used_in(self.text, markers.THINKING_ENDS), None)
        if end and not markers.THINKING_STARTS.search(self.text, 0, end.start()):
            if not self.unfinished and _ONLY_TAGS.fullmatch(self.text, end.end()):
                self.text = self.text[: end.start()]
            else:
                self.marks += [Mark.THINKING] if end.start() > self._next else []
                self.at = end.end()
        self._thinking()

    def skip_scaffolding(self, setting: Setting, *, streaming: bool) -> None:
        self.skip_thinking()
        for _ in range(min(_MOST_LAYERS, _LEAST_LAYERS + _MOST_READ // (len(self.text) + 1))):
            if without_code(self.rest[:5]).startswith(HIDDEN) or markers.CALL_STARTS.match(self.text, self._next):
                return
            if streaming and any(echo.startswith(self.rest.rstrip()) for echo in setting.echoes):
                self.at = len(self.text)
            is_tag = self._thinking() or self._tag(setting, streaming) or self._made_up_tag(setting, streaming)
            if not (is_tag or self._label(setting) or self._role(setting) or self._echo(setting)):
                return

    def _thinking(self) -> bool:
        start = markers.THINKING_STARTS.match(self.text, self._next)
        if start is None:
            return False
        ends = markers.THINKING_ENDS.finditer(self.text, start.end())
        end = next((end for end in ends if not markers.sentence_goes_on(end)), None)
        if markers.sentence_goes_on(start) and not self.unfinished and not self._encloses(start, end):
            return False
        passed = list(markers.THINKING_ENDS.finditer(self.text, start.end(), end.start() if end else len(self.text)))
        if passed and not (end and all(_INSIDE_A_SENTENCE.match(self.text, each.start()) for each in passed)):
            self.marks.append(Mark.THINKING)  # It is unclear which marker ended it.
        end = end or next(iter(passed), None)
        self.at = end.end() if end else len(self.text)
        return True

    def _encloses(self, start: re.Match[str], end: re.Match[str] | None) -> bool:
        """Whether these two are a pair, outside code, with a reply after them."""
        if end is None or markers.THINKING_STARTS.search(self.text, start.end(), end.start()):
            return False
        return self._prose[end.start()] != HIDDEN and bool(self.text[end.end() :].strip())

    def _tag(self, setting: Setting, streaming: bool) -> bool:
        opening, closing = _tags(setting.speaker)
        tag = opening.match(self.text, self._next) or closing.match(self.text, self._next)
        if tag is None or self._is_spoken_of(tag):
            return False
        self.at = tag.end()
        if tag.re is opening and re.fullmatch(markers.FRAMES, tag["tag"] or "", re.IGNORECASE):
            self._frame(tag, setting, streaming)
        else:
            self.wrapped = True
        return True

    def _made_up_tag(self, setting: Setting, streaming: bool) -> bool:
        """Skips a tag such as <pragmatic> around plain sentences in the talk, unless someone has spoken of it."""
        tag = _BARE_TAG.match(self.text, self._next)
        if tag is None or not setting.others or self._is_spoken_of(tag) or markers.is_html(tag["tag"]):
            return False
        if any(tag[0] in text for text in (setting.task, *(text for _, text in setting.heard))):
            return False
        inside, _, after = self.text[tag.end() :].partition(f"</{tag['tag']}>")
        if _ANY_TAG.search(inside) or tag[0] in after or not (streaming or _A_SENTENCE.match(inside)):
            return False
        self.text, self.at = self.text[: tag.end()] + inside + after, tag.end()
        return True

    def _is_spoken_of(self, tag: re.Match[str]) -> bool:
        if not tag["tag"] or "=" in tag[0]:
            return False
        before, closed, after = self.text.rpartition(f"</{tag['tag']}>")
        wraps = closed and not after.strip() and not before.endswith(" ")
        return not wraps and markers.sentence_goes_on(tag)

    def _frame(self, tag: re.Match[str], setting: Setting, streaming: bool) -> None:
        """Handles one of the prompt's own tags. Small models put echoes, others' lines and their own reply in them."""
        prose = self.text[: self.at] + without_code(self.text[self.at :])
        ends = re.compile(f"</{tag['tag']}>", re.IGNORECASE).finditer(prose, self.at)
        end = next((end for end in ends if not markers.sentence_goes_on(end)), None)
        inside = self.text[self.at : end.start() if end else None].strip()
        is_own = names.find(tag["name"] or "", (setting.speaker,)) is not None
        follows = end is not None and bool(self.text[end.end() :].strip())
        if end and _repeats(inside, (setting.task, *(text for _, text in setting.heard))) and (follows or not is_own):
            self._skip_echo(end.end())
        elif end and follows and tag["name"] and not is_own:
            self.at = end.end()
            self.marks.append(Mark.DIALOGUE)
        elif end and follows and _is_from_the_prompt(tag["tag"].lower(), inside, setting):
            self.at = end.end()
            if inside not in setting.task and not inside.startswith(f"You are {setting.speaker}"):
                self.marks.append(Mark.ECHO)
        elif not end and not is_own and (echo := self._end_of_any(setting.said_by(tag["name"] or ""), self.at)):
            self._skip_echo(echo)
        elif streaming and not is_own:
            self.at = len(self.text)
        else:
            self.wrapped = True

    def _label(self, setting: Setting) -> bool:
        if label := markers.label_at(self.text, self._next, (setting.speaker,)):
            self.at, self.labelled = label.end(), True
            return True
        label = markers.label_at(self.text, self._next, setting.others)
        return label is not None and self._skip_anothers_line(label, setting.said_by(label["name"]), setting.speaker)

    def _role(self, setting: Setting) -> bool:
        """Skips a label such as "Person:" in the talk, along with what it labels if that is not the speaker's."""
        label = markers.label_at(self.text, self._next, markers.ROLES) if setting.others else None
        if label is None or names.find(label["name"], setting.others):
            return False
        if self._skip_anothers_line(label, (text for _, text in setting.heard), setting.speaker):
            return True
        if _A_FIELDS_VALUE.match(self.text, label.end()):
            return False
        self.at, self.labelled = label.end(), True
        return True

    def _skip_anothers_line(self, label: re.Match[str], said: Iterable[str], speaker: str) -> bool:
        """Skips what follows a label, if it is among what was `said` or the speaker's own line comes later."""
        if end := self._end_of_any(said, label.end()):
            self._skip_echo(end)
            return True
        # A script that opens with someone else's line: the reply is what stands under the speaker's own name.
        prose = self._prose
        for line in re.compile("\n").finditer(prose, label.end()):
            if markers.label_at(prose, line.end(), (speaker,)):
                self.at = line.end()
                self.marks.append(Mark.DIALOGUE)
                return True
        return False

    def _echo(self, setting: Setting) -> bool:
        """Skips an echo of the prompt, unless nothing follows it: then it is what the speaker said."""
        end = self._end_of_any(setting.echoes, self.at)
        if end is None or not self.text[end:].strip():
            return False
        self.at = end
        return True

    def _end_of_any(self, texts: Iterable[str], at: int) -> int | None:
        """Returns where one of `texts` ends, if it starts at `at` and takes up whole lines."""
        rest = self.text[at:].lstrip()
        for text in texts:
            if rest.startswith(text) and not rest[len(text) :].partition("\n")[0].strip():
                return len(self.text) - len(rest) + len(text)
        return None

    def _skip_echo(self, end: int) -> None:
        self.at = end
        if not self.rest.strip():
            self.marks.append(Mark.ECHO)


def _repeats(text: str, said: Iterable[str]) -> bool:
    return text.split() in (each.split() for each in said)


def _is_from_the_prompt(tag: str, inside: str, setting: Setting) -> bool:
    """Whether a tag's content repeats the prompt. An echo of the task is often not word for word."""
    if tag != "task":
        return tag in ("topic", "brief")
    words, known = inside.split(), set(setting.task.split())
    return inside.startswith("You are") or 2 * sum(word in known for word in words) >= len(words)


def without_closing_tags(text: str, setting: Setting, *, wrapped: bool) -> str:
    """Removes the closing tags of what wrapped the reply. One that closes a tag within the reply stays."""
    opening, closing = _tags(setting.speaker)
    if not closing.search(text):
        return text
    prose = without_code(text)
    opened = {tag["tag"].casefold() for tag in opening.finditer(prose) if tag["tag"]}
    kept, at, only_tags_follow = [], len(text), True
    for tag in reversed(list(closing.finditer(prose))):
        is_last = only_tags_follow = only_tags_follow and _SPACE.fullmatch(text, tag.end(), at) is not None
        goes = (is_last or markers.in_use(tag)) if wrapped else (is_last and markers.in_use(tag))
        if goes and (tag["tag"] or "").casefold() not in opened:
            kept.append(text[tag.end() : at])
            at = tag.start()
    return "".join([text[:at], *reversed(kept)])
