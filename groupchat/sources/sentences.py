"""Finds the whole sentences around some words.

A sentence that is cut can say the opposite of its source, and one that is too long only takes up room. So wherever it
is in doubt whether a sentence has ended, it has not.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

LONGEST = 4000
"""The most characters of a source that one quote shows."""

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_CLOSERS = r"""(?:["'”’»)\]」』）*_\x1f]|\^[^\s^]{1,12}\^)*+"""
"""What may follow a sentence's last sign: quotation marks, brackets, blanked-out words and a footnote's mark."""
_STOP = re.compile(rf"(?:(?<!\.)[.!?؟।]{_CLOSERS}(?=\s|\Z)|[。！？]{_CLOSERS})")
_ENDS_WITH_A_STOP = re.compile(rf"[.!?…؟।。！？]{_CLOSERS}\Z")
_GOES_ON = re.compile(r"(?:[,;，、；–—-]|(?<!\S)[a-z]{1,3})\Z")
"""How a line ends in the middle of a sentence: with a comma or the like, or with a word such as "not" or "the"."""
_COLONS = (":", "：", "—")
_BULLET = re.compile(r"[-*•◦▪‣–]\s")
_ITEM = re.compile(rf"{_BULLET.pattern}|\(?(?:\d{{1,3}}|[a-zA-Z]|[ivx]{{1,5}})[.)]\s|\d+(?:\.\d+)+[a-z]?\.?\s")
"""How a list's item starts: with a bullet, "3.", "(a)" or "8.4"."""
_ABBREVIATION = re.compile(
    r"(?<![\w$€£.,])(?:[^\W\d_]|\d\d?|[A-Z][a-z]|[^\W\d_a-zA-Z]{2}|(?:[^\W\d_]+\.)+[^\W\d_]{1,2}"
    r"|[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{1,4}"
    r"|(?i:abs|al|approx|aprox|art|ca|co|corp|dept|env|esp|est|etc|evtl|ex[ck]l|fig|gov|inc|in[ck]l|max|min|mio|para"
    r"|prof|ref|resp|rev|sec|sra|viz|vol))\Z"
)
"""What a full stop may only shorten: an initial, an ordinal, "e.g", a word with no vowel, and some common others."""
_SHORT_WORD = re.compile(r"(?<!\w)[^\W\d_]{1,5}\Z")
ROW = re.compile(r"\||.* \| |.*?\S(?: {3,}+|\t++)\S.*?\S(?: {3,}+|\t++)\S")
"""A row of a table that stands in prose, with bars or wide gaps between its cells."""
_CODE_OR_LOG = re.compile(
    r"\W?(?:[A-Z][a-z]{2} +|[A-Z]+ +|[\d./-]{8,10}[T ])?[\d ]{0,3}\d:\d\d:\d\d"
    r"|(?!.*?(?: [^\W\d_]++,?){4} ).*?(?:[{}=]|\w\(\S)"
)
"""A line that starts with a time, or that has signs of code and no run of plain words."""
_HEADING_OR_FENCE = re.compile("#+ |```")
_ENDS_IN_WORDS = re.compile(r"(?: [^\W\d_]+,?){4}\Z")
_STARTS_WITH_A_WORD = re.compile(r"[\s#/*+-]*[a-z]+(?:[,.]| [^=]|\Z)")
"""A line that ends in plain words, and one that starts with one, are a wrapped sentence even in a comment in code."""
_NARROWEST, _WIDEST = 20, 200
"""Lines that were wrapped to fit are between these lengths."""
_FULL = 0.6
"""With the next word, such a line is at least this share as long as its neighbours."""


class Span(NamedTuple):
    start: int
    end: int


class _Sentence(NamedTuple):
    span: Span
    lead_ins: tuple[Span, ...]
    """The words that introduce each list that it is in, such as "The price does not include:"."""


class _Lists(dict[str, Span]):
    """The lists that are open, outermost first: how each one's items are marked, and its lead-in, if any."""

    def around(self, sentence: Span) -> _Sentence:
        lead_ins = {span.start: span for span in self.values() if span.start < span.end <= sentence.start}
        return _Sentence(sentence, tuple(lead_ins.values()))

    def go_on_to(self, marking: str) -> None:
        """Closes the lists that a line with this marking is not in. If it is in none, it may open one."""
        while self and marking != next(reversed(self)):
            self.popitem()
        if marking:
            self.setdefault(marking, Span(0, 0))


def whole_sentences(text: str, words: Span, *, is_code: bool) -> tuple[Span, ...]:
    """Returns the sentences that `words` touch, after their list's lead-in if that stands apart.

    In code, a line is a sentence. No sentence goes past a NUL. If they are too long to show, this returns nothing.
    """
    if words.end - words.start > LONGEST:
        return ()
    start, end = max(0, words.start - LONGEST - 1), words.end + LONGEST + 1
    start = text.rfind("\0", start, words.start) + 1 or start
    window = text[start:end].partition("\0")[0]
    touched = [
        each
        for each in _sentences(window, is_code)
        if start + each.span.end > words.start and start + each.span.start < words.end
    ]
    whole = Span(touched[0].span.start, touched[-1].span.end)
    if whole.end - whole.start > LONGEST:
        return ()
    return tuple(Span(start + span.start, start + span.end) for span in (*touched[0].lead_ins, whole))


def _sentences(text: str, is_code: bool) -> Iterator[_Sentence]:
    lines = list(_LINE.finditer(text))
    start, lists = 0, _Lists()
    lists.go_on_to(_marking(text, lines[0]))
    for number, line in enumerate(lines):
        if not (is_code or ROW.match(line[0])):
            for stop in _stops_in(text, line):
                if stop < line.end() and _is_closed(text[start:stop]):
                    yield lists.around(Span(start, stop))
                    start = stop
        so_far = Span(start, line.end())
        if line is lines[-1]:
            yield lists.around(so_far)
            return
        marking = "" if is_code else _marking(text, lines[number + 1])
        has_stop = _ENDS_WITH_A_STOP.search(line[0][-30:])
        ends = _ends_with_its_line(text, lines, number, start, is_code)
        # "Not included" introduces bullets without a colon, and "You may not" an (a). A title says nothing of clause 7.
        leads_on = (ends or "a" in marking) and not (has_stop or "1" in marking or ROW.match(line[0]))
        if marking and marking not in lists and (leads_on or line[0].endswith(_COLONS)):
            lists[marking] = so_far
        if marking in lists and not has_stop and text[slice(*lists[marking])].endswith(_COLONS):
            continue  # The list is still one sentence.
        if ends:
            yield lists.around(so_far)
            start = line.end()
            lists.go_on_to(marking)


def _marking(text: str, line: re.Match[str]) -> str:
    """Says how a list's item is marked and indented, alike for "(a)" and "(b)". Other lines give nothing."""
    if not (item := _ITEM.match(line[0])):
        return ""
    indent = text[text.rfind("\n", 0, line.start()) + 1 : line.start()]
    return indent + re.sub(r"\d+[a-z]?", "1", re.sub(r"^(\W?)[a-zA-Z]+", r"\1a", item[0].strip()))


def _stops_in(text: str, line: re.Match[str]) -> Iterator[int]:
    """Yields the end of each sign in a line that surely ends a sentence."""
    item = _ITEM.match(line[0])
    for stop in _STOP.finditer(text, line.start() + (item.end() if item else 0), line.end()):
        before, after = text[max(0, stop.start() - 20) : stop.start()], text[stop.end() : stop.end() + 200].lstrip()[:1]
        is_shortened = _ABBREVIATION.search(before) or (after.isdigit() and _SHORT_WORD.search(before))
        if stop[0][0] in "。！？" or not (after.islower() or (stop[0][0] == "." and is_shortened)):
            yield stop.end()


def _is_closed(words: str) -> bool:
    """Whether every bracket and quotation that the words open is closed again."""
    return all(words.count(opener) <= words.count(closer) for opener, closer in ("()", "“”", "「」", "（）"))


def _ends_with_its_line(text: str, lines: Sequence[re.Match[str]], number: int, start: int, is_code: bool) -> bool:
    """Whether a line break ends the sentence that began at `start`, and is not just where a long one was wrapped."""
    line, following = lines[number][0], lines[number + 1][0]
    if is_code or (_CODE_OR_LOG.match(line) and _CODE_OR_LOG.match(following)):
        return not (_ENDS_IN_WORDS.search(line[-100:]) and _STARTS_WITH_A_WORD.match(following))
    rows = sum(bool(ROW.match(each)) for each in (line, following))
    if rows == 2 or _HEADING_OR_FENCE.match(line) or _HEADING_OR_FENCE.match(following):
        return True
    if _ENDS_WITH_A_STOP.search(line[-30:]) and (_is_blank_after(text, lines, number) or _ITEM.match(following)):
        return True
    if lines[number].end() in _stops_in(text, lines[number]):
        return _is_closed(text[start : lines[number].end()])
    if following[0].islower():
        return False
    if rows:
        return True
    if _GOES_ON.search(line[-5:]) or line.endswith(_COLONS):
        return False
    return _is_complete(text, lines, number)


def _is_complete(text: str, lines: Sequence[re.Match[str]], number: int) -> bool:
    """Whether a line that has no punctuation at its end is a heading, an item or the like, going by its shape."""
    line, following = lines[number][0], lines[number + 1][0]
    if _is_blank_after(text, lines, number):
        if number == 0 or _is_blank_after(text, lines, number - 1):
            return True
    elif _ENDS_IN_WORDS.search(line[-100:]) and not _ITEM.match(following):
        return False
    if _BULLET.match(line) and _BULLET.match(following) and not following[1:].lstrip(" (")[:1].islower():
        return True
    widest = max(len(each[0]) for each in lines[max(0, number - 1) : number + 2])
    was_wrapped = max(_NARROWEST, widest * _FULL) <= len(line) + len(following.split()[0]) <= _WIDEST
    return not was_wrapped


def _is_blank_after(text: str, lines: Sequence[re.Match[str]], number: int) -> bool:
    return text.count("\n", lines[number].end(), lines[number + 1].start()) > 1
