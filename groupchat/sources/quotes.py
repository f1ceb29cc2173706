"""Finding a model's quote in a source. The quote is only a pointer: what people see is the source's own sentence.

So the search can be lenient. It compares letters and digits, and passes over spacing, punctuation, case and accents.
"""

import re
import unicodedata
from array import array
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from groupchat.cards.citations import Location, Quote
from groupchat.figures.finding import found_in, rates_behind
from groupchat.figures.reading import Figure
from groupchat.markdown.text import printable
from groupchat.sections import Section
from groupchat.sources.passages import UNSEEN, Passage, Passages, live_words
from groupchat.sources.sentences import LONGEST, ROW, Span, whole_sentences

QUOTATION = re.compile(
    # A straight mark after a digit means inches, and one after `=` or `f(` is code.
    # A quotation that is never closed ends with its line.
    r'(?<![A-Za-z\d=])(?<!\w\()["”](?=\S)([^"”\n]+)["”]?|[„“]([^“”\n]+)[“”]?|«([^»\n]+)»?|»(?=\S)([^«»\n]+)«'
    r"|[「『]([^」』\n]+)[」』]?|(?<![\w=])(?<!\w\()['‘‚](?!\d\ds)((?:[^'‘’\n]|['’](?=\w))++)['‘’](?!\w)|^ *> *(.+)",
    re.MULTILINE,
)
_RAISED = re.compile(r"\^([^\s^]{1,12})\^")
_PASSED_OVER = re.compile(rf"{_RAISED.pattern}|\^\d+|[⁰¹²³⁴-⁹]+|\(https?://[^\s()]++\)")
"""What a quote may leave out: a footnote's mark, and the address after a link's label in a message."""
_SUPERSCRIPTS = str.maketrans("0123456789+-−()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾")
_BROKEN_WORD = re.compile(r"(?<!\w)(\w++)-\n *(\w+)")
_NEARBY = 50_000
_CHUNK = 2048
_MOST_TRIES = 200
"""The most places in a text at which a quote's letters are looked at. They may be part of longer words."""


class _Letters(dict[int, str]):
    """A table for `str.translate` that keeps only letters and digits, without case or accents, and NULs."""

    def __missing__(self, code: int) -> str:
        plain = unicodedata.normalize("NFKD", chr(code)).casefold()
        self[code] = "".join(char for char in plain if char.isalnum() or char == "\0")
        return self[code]


class Match(NamedTuple):
    """One place where a quote's words stand."""

    quote: Quote
    """The whole sentence or row there."""
    line: str
    """The start of the line, up to the quote's last word."""
    rest: str
    """The rest of that line."""

    @property
    def location(self) -> Location:
        return self.quote.locations[0]


class Searchable:
    """A source or a message, prepared for finding quotes and figures in it."""

    def __init__(self, name: str, sections: Sequence[Section], id_: str = "") -> None:
        self.name, self._passages, self._table = name, Passages(name, sections, id_), _Letters()
        self._text = _blanked(self._passages.text)
        self._has_csv = any(section.is_csv for section in sections)
        self._letters_up_to: dict[int, array[int]] = {}

    @cached_property
    def _chunks(self) -> list[str]:
        return [self._text[at : at + _CHUNK].translate(self._table) for at in range(0, len(self._text), _CHUNK)]

    @cached_property
    def _letters(self) -> str:
        return "".join(self._chunks)

    @cached_property
    def _before_chunk(self) -> list[int]:
        return [0, *accumulate(map(len, self._chunks))]

    def figures(self, wanted: Figure, language: str = "", *, as_input: bool = False) -> Iterator[Figure]:
        """Yields each place that has the figure. A formula's input may also be a percentage written as a factor."""
        # In a CSV file, "140,175" may be one number or two.
        for text in (self._text, self._text.replace(",", "|")) if self._has_csv else (self._text,):
            yield from found_in(text, wanted, language)
            if as_input:
                yield from rates_behind(text, wanted)

    def find(self, quote: str) -> Iterator[Match]:
        """Yields each place that has the quote's words. "Costs 40" is not in "costs 400", nor "safe" in "unsafe"."""
        for words in dict.fromkeys((_blanked(live_words(quote)), _blanked(quote))):
            for span in islice(self._spans(words.replace("\0", "").translate(self._table)), _MOST_TRIES):
                if self._has_whole_words(span, words):
                    yield self._match(span)

    def _spans(self, letters: str) -> Iterator[Span]:
        at = self._letters.find(letters) if letters else -1
        while at >= 0:
            yield Span(self._offset_of(at), self._offset_of(at + len(letters) - 1) + 1)
            at = self._letters.find(letters, at + 1)

    def _offset_of(self, letter: int) -> int:
        """Returns where in the text one of its letters comes from."""
        chunk = bisect(self._before_chunk, letter) - 1
        start = chunk * _CHUNK
        if chunk not in self._letters_up_to:
            counts = (len(self._table[ord(char)]) for char in self._text[start : start + _CHUNK])
            self._letters_up_to[chunk] = array("I", accumulate(counts))
        return start + bisect(self._letters_up_to[chunk], letter - self._before_chunk[chunk])

    def _has_whole_words(self, span: Span, words: str) -> bool:
        text = self._text
        if any(_is_inside_a_word(text[edge - 1 : edge + 1]) for edge in span if edge):
            return False
        if span.end - span.start > LONGEST or _numbers(text[span.start : span.end]) != _numbers(words):
            return False
        around = (text[max(0, span.start - 2) : span.start + 1], text[span.end - 1 : span.end + 2])
        cuts_a_number = any(re.fullmatch(r"\d[.,]\d", each) for each in around)
        return not cuts_a_number or self._passages.at(span.start).section.form == "table"

    def _match(self, span: Span) -> Match:
        text, passage = self._passages.text, self._passages.at(span.start)
        if passage.section.form == "table":
            rows = Span(passage.span.start, self._passages.at(span.end - 1).span.end)
            spans: tuple[Span, ...] = (rows,) if rows.end - rows.start <= LONGEST else ()
        else:
            spans = whole_sentences(text, span, is_code=passage.is_code)
        nearby = text[max(0, span.start - _NEARBY) : span.end + _NEARBY]
        shown = " … ".join(_as_shown(_unbroken(text[start:end], nearby), passage) for start, end in spans)
        columns = _as_shown(live_words(_columns(text, span, passage))[:LONGEST], passage)
        quote = Quote(
            text=shown,
            columns="" if shown.startswith(columns) else columns,
            is_code=passage.is_code,
            locations=(passage.location,),
        )
        line = re.split(r"[\n\0]", text[max(0, span.end - 300) : span.end])[-1]
        return Match(quote, line, re.split(r"[\n\0]", text[span.end : span.end + 300])[0])


def _blanked(text: str) -> str:
    return _PASSED_OVER.sub(lambda found: UNSEEN * len(found[0]), text)


def _is_inside_a_word(pair: str) -> bool:
    """Only scripts that have capitals are sure to put spaces around their words."""
    return len(pair) == 2 and all(char.isdigit() or char.islower() or char.isupper() for char in pair)


def _numbers(text: str) -> list[str]:
    return [unicodedata.normalize("NFKC", digits) for digits in re.findall(r"\d+", text)]


def _columns(text: str, span: Span, passage: Passage) -> str:
    """Returns the headings of the table that the words are in. In prose, they are the first of a run of rows."""
    if passage.section.form != "prose" or passage.is_code:
        return passage.section.columns
    start = max(passage.span.start, span.start - 10 * LONGEST)
    lines = (text[start : span.start] + text[span.start : span.start + LONGEST].partition("\n")[0]).split("\n")
    first = len(lines)
    while first and ROW.match(lines[first - 1].strip()[:LONGEST]):
        first -= 1
    is_in_reach = first or start == passage.span.start
    return lines[first] if is_in_reach and first < len(lines) - 1 else ""


def _unbroken(text: str, nearby: str) -> str:
    """Joins each word that a line's end broke. Its hyphen stays, unless the source has the word without one."""

    def joined(broken: re.Match[str]) -> str:
        return whole if (whole := broken[1] + broken[2]) in nearby else f"{broken[1]}-{broken[2]}"

    return _BROKEN_WORD.sub(joined, text)


def _as_shown(text: str, passage: Passage) -> str:
    """Puts a source's words on one line, without the signs that only lay them out."""
    is_table = passage.section.form == "table"
    spaced = text.replace(UNSEEN, "").replace("\t", " | " if is_table else " ")
    lines = [" ".join(line.split()) for line in printable(spaced).split("\n")]
    if passage.is_code:
        return " ↵ ".join(filter(None, lines))
    bare = (re.sub(r"\A(?:#+|\|) | \|\Z", "", line) for line in lines if line)
    joined = (" ↵ " if is_table else " ").join(bare)
    return _RAISED.sub(_raised, joined)


def _raised(found: re.Match[str]) -> str:
    small = found[1].translate(_SUPERSCRIPTS)
    return found[0] if any(char.isascii() for char in small) else small


def inside(quotation: re.Match[str]) -> str:
    """Returns the words of a match of `QUOTATION`."""
    return next(filter(None, quotation.groups())).strip(' "“”')
