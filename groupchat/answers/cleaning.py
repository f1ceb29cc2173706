"""Reducing what a model wrote to what its speaker said.

Three rules hold for every reply:
- Only scaffolding goes without a mark: what wraps the reply, or comes before it.
- Whatever else is left out gives a `Mark`, which people are shown.
- Code is never touched, and neither is a marker that the reply only speaks of.
"""

import re
from dataclasses import dataclass

from groupchat import names
from groupchat.answers import markers
from groupchat.answers.keywords import is_pass, without_pass
from groupchat.answers.markers import label_at
from groupchat.answers.scaffolding import Setting, StartFinder, without_closing_tags
from groupchat.answers.structured import read_structured
from groupchat.events import Mark
from groupchat.markdown.fences import HIDDEN, without_code
from groupchat.markdown.text import printable

_LOOP_PROBE, _LEAST_LOOP, _LEAST_REPEATS = 100, 300, 5
_SENTENCE_END = re.compile(r"[.!?。！？]+(?!\w)|[。！？]|(?=\n)")
_FIRST_PERSON = re.compile(r"\W*+(?:\S++ ++){0,2}?(?:(?:I|[Ii]ch|[Jj]e|[Yy]o|[Яя])\b|Me too|[我私])")
_OPENS_WITH_JSON = re.compile(r"""\s*+(?:```\w*+\s*+)?[{[]\s*+["'{]""")
_LEAD_IN = re.compile(r"\s*#|.*[:：][*_\s]*\Z")


@dataclass(frozen=True)
class Cleaned:
    """A reply as people will see it, with a mark for each kind of thing that was left out."""

    text: str
    marks: tuple[Mark, ...] = ()
    calls: tuple[str, ...] = ()
    """Tool calls that were written as text, each without its markers."""


def without_thinking(text: str, *, cut_short: bool = False) -> str:
    """Removes the thinking from the start of an answer that code reads and people do not see."""
    start = StartFinder(printable(text), cut_short)
    start.skip_thinking()
    halves = (start.text[: start.at], start.rest)
    if start.at and _OPENS_WITH_JSON.match(text) and not all(read_structured(half).exact for half in halves):
        return start.text.strip()  # The marker is in one of the answer's strings, or after the only answer.
    return start.rest.strip()


def clean(reply: str, setting: Setting, *, cut_short: bool = False, streaming: bool = False) -> Cleaned:
    """Reduces a reply to what its speaker said. While `streaming`, what may yet be scaffolding gives no text."""
    start = StartFinder(printable(reply), cut_short or streaming)
    start.skip_scaffolding(setting, streaming=streaming)
    text, marks = start.rest, start.marks
    text, calls = _before_calls(text)
    text = _without_later_thinking(text, marks)
    length = len(text)
    for entry in markers.used_in(text, markers.NEW_SPEAKER):
        if not names.find(entry["name"] or "", (setting.speaker,)):
            text = text[: entry.start()]
            marks.append(Mark.DIALOGUE)
            break
    text, about_names = _own_lines(text, setting.speaker, setting.others, is_script=start.labelled)
    marks += about_names
    breaks_off = cut_short and len(text) == length and not calls
    text = without_closing_tags(text.rstrip(), setting, wrapped=start.wrapped)
    if breaks_off and (end := _end_of_first_repeat(text)):
        text = text[:end]
        marks.append(Mark.REPETITION)
    elif breaks_off:
        marks.append(Mark.LENGTH)
    if setting.may_pass and (streaming or not is_pass(text)):
        text = without_pass(text)
    if setting.may_ask:
        text = markers.with_question_signs(text)
    return Cleaned(text.rstrip(), tuple(dict.fromkeys(marks)), calls)


def _before_calls(text: str) -> tuple[str, tuple[str, ...]]:
    """Splits off tool calls that were written as text. What follows goes too: it was written without a result."""
    if not markers.CALL_STARTS.search(text):
        return text, ()
    starts = list(markers.CALL_STARTS.finditer(without_code(text)))
    ends_with_a_call = len(text.rstrip()) in (end.end() for end in markers.CALL_ENDS.finditer(text))
    for number, start in enumerate(starts):
        before = text[max(0, start.start() - 80) : start.start()].rstrip(" ")
        introduced = before.endswith("\n") or (before.endswith(":") and ends_with_a_call)
        if markers.in_use(start) or (introduced and not markers.sentence_goes_on(start)):
            stops = [*(later.start() for later in starts[number + 1 :]), len(text)]
            calls = (text[each.end() : stop] for each, stop in zip(starts[number:], stops, strict=True))
            return text[: start.start()], tuple(markers.CALL_ENDS.split(call)[0] for call in calls)
    return text, ()


def _without_later_thinking(text: str, marks: list[Mark]) -> str:
    kept, at = [], 0
    for start in markers.used_in(text, markers.THINKING_STARTS):
        if start.start() >= at:
            kept.append(text[at : start.start()])
            end = markers.THINKING_ENDS.search(text, start.end())
            at = end.end() if end else len(text)
            marks.append(Mark.THINKING)
    return "".join([*kept, text[at:]])


def _end_of_first_repeat(text: str) -> int | None:
    """Finds where to cut a text that said one thing over and over until the limit stopped it."""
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


def _own_lines(text: str, speaker: str, others: tuple[str, ...], *, is_script: bool) -> tuple[str, list[Mark]]:
    """Cuts a reply where it starts to speak for others. `is_script` says that the speaker labelled their own words.

    A list of who does what can look like a dialogue that the speaker made up. So lines are cut only on evidence of a
    script, and where it is unclear they are all kept, with a mark that says whose they are.
    """
    if not others:
        return text, []
    marks: list[Mark] = []
    start, introduced, paragraph_ended, after_lead_in = 0, False, False, False
    for line in without_code(text).splitlines(keepends=True):
        if match := label_at(line, 0, others):
            speaks = _FIRST_PERSON.match(line, match.end()) is not None
            if start and not introduced and (is_script or speaks):
                return text[:start], [*marks, Mark.DIALOGUE]
            if speaks or not introduced:
                marks = [Mark.OTHER_NAMES]
        if not line.isspace():
            is_lead_in = not match and _LEAD_IN.match(line) is not None
            if is_lead_in or (paragraph_ended and not after_lead_in and not label_at(line, 0, (speaker, *others))):
                introduced = is_lead_in
            after_lead_in = is_lead_in
        paragraph_ended = line.isspace()
        start += len(line)
    return text, marks
