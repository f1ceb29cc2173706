"""Reducing what a model wrote to what its speaker said.

Three rules hold for every reply:
- Only scaffolding goes without a mark: what wraps the reply, or comes before it. That is thinking, tags, the speaker's
  own name, and an echo of the prompt.
- Whatever else is left out gives a `Mark`, which people are shown.
- Code is never touched, and neither is a marker that the reply only speaks of.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from groupchat import names
from groupchat.events import Mark
from groupchat.text import dialogue, markers
from groupchat.text.fences import HIDDEN, without_code

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SPACE = re.compile(r"\s*")
_BLANK_LINES = re.compile(r"(?:[^\S\n]*+\n)*+(?: {1,3}(?! ))?")
_MOST_LAYERS = 50
_SHORTEST_ECHO = 40
"""With no tag or name on it, a shorter text may be said twice by chance."""
_LOOP_PROBE, _LEAST_LOOP, _LEAST_REPEATS = 100, 300, 5
_SENTENCE_END = re.compile(r"[.!?。！？]+(?!\w)|[。！？]|(?=\n)")


@dataclass(frozen=True)
class Setting:
    """What it takes to know a reply's own words from the rest."""

    speaker: str
    others: tuple[str, ...] = ()
    """Those whose lines the speaker may not write."""
    task: str = ""
    heard: tuple[tuple[str, str], ...] = ()
    """The latest entries of the prompt, each as its speaker and its text."""
    turns: tuple[str, ...] = ()
    """Those of them that are other agents' turns."""

    @cached_property
    def echoes(self) -> tuple[str, ...]:
        """What a reply may open with, word for word, that is no part of it. Longest first."""
        turns = (turn for turn in self.turns if len(turn) >= _SHORTEST_ECHO and without_code(turn) == turn)
        found = {self.task, self.task.partition("\n")[0], *turns} - {""}
        return tuple(sorted(found, key=len, reverse=True))


@dataclass(frozen=True)
class Cleaned:
    text: str
    marks: tuple[Mark, ...] = ()
    calls: tuple[str, ...] = ()
    """Tool calls that were written as text, each without its markers."""


def printable(text: str) -> str:
    """With a visible sign for each character that can steer a terminal, or that cannot be stored."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def without_thinking(text: str, *, cut_short: bool = False) -> str:
    """For an answer that is read and not shown."""
    start = _Start(printable(text), cut_short)
    start.skip_thinking()
    return start.rest.strip()


def clean(reply: str, setting: Setting, *, cut_short: bool = False, streaming: bool = False) -> Cleaned:
    """While it is `streaming`, a start that may yet turn out to be scaffolding gives no text."""
    start = _Start(printable(reply), cut_short or streaming)
    start.skip_scaffolding(setting, streaming=streaming)
    text, marks = start.rest, start.marks
    text, calls = _before_calls(text)
    text = _without_later_thinking(text, marks)
    length = len(text)
    if entry := _first_in_use(markers.NEW_ENTRY, text):
        text = text[: entry.start()]
        marks.append(Mark.DIALOGUE)
    text, mark = dialogue.own_lines(text, setting.speaker, setting.others, is_script=start.labelled)
    if mark:
        marks.append(mark)
    breaks_off = cut_short and len(text) == length and not calls
    text = _without_closing_tags(text.rstrip(), setting, wrapped=start.wrapped)
    if breaks_off and (end := _end_of_first_repeat(text)):
        text = text[:end]
        marks.append(Mark.REPETITION)
    elif breaks_off:
        marks.append(Mark.LENGTH)
    return Cleaned(text.rstrip(), tuple(dict.fromkeys(marks)), calls)


@lru_cache(maxsize=512)
def _tags(speaker: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """The tags that can open a whole reply, and those that can close one."""
    tag = rf"(?P<tag>{markers.FRAMES}|{markers.WRAPPERS}|{names.spelling(speaker)})"
    opening = rf"""<{tag}(?: name=["'](?P<name>[^"'\n]*)["'])?(?: \w+=[^>\n]*)?>|{markers.SPECIAL_TOKEN}"""
    return re.compile(opening, re.IGNORECASE), re.compile(rf"</{tag}>|{markers.SPECIAL_TOKEN}", re.IGNORECASE)


@dataclass
class _Start:
    """Finds where a reply begins, by stepping over one layer of scaffolding after another."""

    text: str
    unfinished: bool
    at: int = 0
    marks: list[Mark] = field(default_factory=list)
    wrapped: bool = False
    labelled: bool = False

    @property
    def rest(self) -> str:
        """Indentation that makes code of the first line stays."""
        rest = self.text[self.at :]
        if self.at:
            rest = rest.lstrip(" \t")
        return _BLANK_LINES.sub("", rest, count=1)

    @property
    def _next(self) -> int:
        space = _SPACE.match(self.text, self.at)
        assert space
        return space.end()

    def skip_thinking(self) -> None:
        """Some servers put the opening marker in the prompt, so all before a lone closing one is thinking."""
        end = _first_in_use(markers.THINKING_ENDS, self.text)
        if end and not markers.THINKING_STARTS.search(self.text, 0, end.start()):
            self.at = end.end()
        self._thinking()

    def skip_scaffolding(self, setting: Setting, *, streaming: bool) -> None:
        self.skip_thinking()
        for _ in range(_MOST_LAYERS):
            if without_code(self.rest[:5]).startswith(HIDDEN) or markers.CALL_STARTS.match(self.text, self._next):
                return
            if streaming and any(echo.startswith(self.rest.rstrip()) for echo in setting.echoes):
                self.at = len(self.text)
            if not (self._thinking() or self._tag(setting, streaming) or self._label(setting) or self._echo(setting)):
                return

    def _thinking(self) -> bool:
        start = markers.THINKING_STARTS.match(self.text, self._next)
        if start is None:
            return False
        ends = list(markers.THINKING_ENDS.finditer(self.text, start.end()))
        end = next((end for end in ends if not markers.sentence_goes_on(end)), None)
        if markers.sentence_goes_on(start) and not self.unfinished and not self._encloses(start, end):
            return False
        if end:
            self.at = end.end()
        elif ends:
            self.at = ends[0].end()
            self.marks.append(Mark.THINKING)  # It may have been the subject of the sentence that follows.
        else:
            self.at = len(self.text)
        return True

    def _encloses(self, start: re.Match[str], end: re.Match[str] | None) -> bool:
        """Whether these two are a pair, with a reply after them."""
        if end is None or markers.THINKING_STARTS.search(self.text, start.end(), end.start()):
            return False
        return bool(self.text[end.end() :].strip())

    def _tag(self, setting: Setting, streaming: bool) -> bool:
        """A tag wraps the reply, unless it frames a part of the prompt and the reply comes after that."""
        opening, closing = _tags(setting.speaker)
        tag = opening.match(self.text, self._next) or closing.match(self.text, self._next)
        if tag is None or self._is_spoken_of(tag):
            return False
        self.at = tag.end()
        if tag.re is opening and re.fullmatch(markers.FRAMES, tag["tag"] or "", re.IGNORECASE):
            return self._frame(tag, setting, streaming)
        self.wrapped = True
        return True

    def _is_spoken_of(self, tag: re.Match[str]) -> bool:
        return bool(tag["tag"]) and "=" not in tag[0] and markers.sentence_goes_on(tag)

    def _frame(self, tag: re.Match[str], setting: Setting, streaming: bool) -> bool:
        end = re.compile(f"</{tag['tag']}>", re.IGNORECASE).search(self.text, self.at)
        inside = self.text[self.at : end.start() if end else None].strip()
        is_own = names.find(tag["name"] or "", (setting.speaker,)) is not None
        follows = end is not None and bool(self.text[end.end() :].strip())
        if end and _repeats(inside, (setting.task, *(text for _, text in setting.heard))) and (follows or not is_own):
            self._skip_echo(end.end())
        elif end and follows and not is_own:
            self.at = end.end()
            if tag["name"]:
                self.marks.append(Mark.DIALOGUE)
        elif streaming and not is_own:
            self.at = len(self.text)
        else:
            self.wrapped = True
        return True

    def _label(self, setting: Setting) -> bool:
        own = dialogue.label((setting.speaker, "Assistant"))
        if label := own.match(self.text, self._next):
            self.at, self.labelled = label.end(), True
            return True
        label = dialogue.label(setting.others).match(self.text, self._next) if setting.others else None
        if label is None:
            return False
        said = (text for speaker, text in setting.heard if names.find(label["name"], (speaker,)))
        if end := self._end_of_any(said, label.end()):
            self._skip_echo(end)
            return True
        # A script that opens with someone else's line: the reply is what stands under the speaker's own name.
        prose = without_code(self.text)
        for line in re.compile("\n").finditer(prose, label.end()):
            if own.match(prose, line.end()):
                self.at = line.end()
                self.marks.append(Mark.DIALOGUE)
                return True
        return False

    def _echo(self, setting: Setting) -> bool:
        """With nothing after it, it is what the speaker said."""
        end = self._end_of_any(setting.echoes, self.at)
        if end is None or not self.text[end:].strip():
            return False
        self.at = end
        return True

    def _end_of_any(self, texts: Iterable[str], at: int) -> int | None:
        """Where one of `texts` ends, if it stands at `at` and takes whole lines."""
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


def _first_in_use(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    if not pattern.search(text):
        return None
    return next(filter(markers.in_use, pattern.finditer(without_code(text))), None)


def _before_calls(text: str) -> tuple[str, tuple[str, ...]]:
    """What follows a call is left out with it: the model wrote that without the call's result."""
    if not markers.CALL_STARTS.search(text):
        return text, ()
    starts = list(markers.CALL_STARTS.finditer(without_code(text)))
    ends_with_a_call = any(end.end() == len(text.rstrip()) for end in markers.CALL_ENDS.finditer(text))
    for number, start in enumerate(starts):
        before = text[max(0, start.start() - 80) : start.start()].rstrip(" ")
        introduced = before.endswith("\n") or (before.endswith(":") and ends_with_a_call)
        if markers.in_use(start) or (introduced and not markers.sentence_goes_on(start)):
            stops = [*(later.start() for later in starts[number + 1 :]), len(text)]
            calls = (text[each.end() : stop] for each, stop in zip(starts[number:], stops, strict=True))
            return text[: start.start()], tuple(markers.CALL_ENDS.split(call)[0] for call in calls)
    return text, ()


def _without_later_thinking(text: str, marks: list[Mark]) -> str:
    if not markers.THINKING_STARTS.search(text):
        return text
    kept, at = [], 0
    for start in filter(markers.in_use, markers.THINKING_STARTS.finditer(without_code(text))):
        if start.start() >= at:
            kept.append(text[at : start.start()])
            end = markers.THINKING_ENDS.search(text, start.end())
            at = end.end() if end else len(text)
            marks.append(Mark.THINKING)
    return "".join([*kept, text[at:]])


def _without_closing_tags(text: str, setting: Setting, *, wrapped: bool) -> str:
    """The other halves of what wrapped the reply. One that closes a tag in the reply itself stays."""
    opening, closing = _tags(setting.speaker)
    if not closing.search(text):
        return text
    prose = without_code(text)
    opened = {tag["tag"].casefold() for tag in opening.finditer(prose) if tag["tag"]}
    kept, at, only_tags_follow = [], len(text), True
    for tag in reversed(list(closing.finditer(prose))):
        after = text[tag.end() : at]
        is_last = only_tags_follow = only_tags_follow and not after.strip()
        goes = (is_last or markers.in_use(tag)) if wrapped else (is_last and markers.in_use(tag))
        if goes and (tag["tag"] or "").casefold() not in opened:
            kept.append(after)
            at = tag.start()
    return "".join([text[:at], *reversed(kept)])


def _end_of_first_repeat(text: str) -> int | None:
    """Where to cut a text that said one thing over and over, until the limit stopped it."""
    earlier = text.rfind(text[-_LOOP_PROBE:], 0, len(text) - 1)
    if len(text) < _LEAST_LOOP or earlier < 0:
        return None
    period = len(text) - _LOOP_PROBE - earlier
    start = earlier
    while start and text[start - 1] == text[start - 1 + period]:
        start -= 1
    unit = text[start : start + period]
    if len(text) - start < max(_LEAST_LOOP, _LEAST_REPEATS * period) or not any(map(str.isalpha, unit)):
        return None
    if HIDDEN * len(unit.strip()) in without_code(text)[start:].replace("\n", HIDDEN):
        return None
    sentence = _SENTENCE_END.search(text, start + period - 2, start + 2 * period)
    return sentence.end() if sentence else start + period
