"""The sources of a discussion, and what the panel gets of each: all of it, notes, or its start."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from groupchat import events as e
from groupchat.events.sources import picture_part
from groupchat.models import estimate_tokens
from groupchat.panel.definition import has_sandbox
from groupchat.prompting.context import Prompt, SourceFrames
from groupchat.prompting.frames import clip, frame
from groupchat.sections import Section, written_out
from groupchat.sources import calls, words
from groupchat.sources.documents.converter.words import unused
from groupchat.speech.links import links_in
from groupchat.state import Entry, Run, State, is_long
from groupchat.state.steps import Ask, Excerpt

LEAST_NOTES = 70
"""The fewest tokens that the notes on one part get."""
_START_OF_A_TABLE = 4000
_AROUND_A_DESCRIPTION = 25


@dataclass(frozen=True)
class Source:
    id: str
    name: str
    """No other source has it."""
    extracted: e.Extracted | None
    answers: Mapping[str, str]
    is_new: bool
    """It has come since a run last ended."""
    shown: e.Shown | None = None
    entry: int | None = None
    """Its place in the transcript, if it is a long message."""

    @property
    def found(self) -> e.Extracted:
        assert self.extracted, "it has been fetched"
        return self.extracted

    @property
    def is_inline(self) -> bool:
        """It came with a message and needed no fetching, as a preview does."""
        return self.shown is not None and not self.shown.where

    @property
    def undescribed(self) -> list[int]:
        return [place for place in range(len(self.found.pictures)) if picture_part(place) not in self.answers]

    @property
    def descriptions(self) -> list[str]:
        parts = map(picture_part, range(len(self.found.pictures)))
        return [self.answers[part] for part in parts if part in self.answers]

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        """The source's sections, with each picture's description in its place. One that has none is left out."""
        parts, filled = map(picture_part, count()), []
        for section in self.found.sections:
            if not section.describes:
                filled.append(section)
            elif (part := next(parts)) in self.answers:
                filled.append(replace(section, text=self.answers[part]))
        return tuple(filled)

    @cached_property
    def text(self) -> str:
        return written_out(self.sections)

    @property
    def tokens(self) -> int:
        return self.found.tokens + sum(estimate_tokens(each) + _AROUND_A_DESCRIPTION for each in self.descriptions)


def sources_of(state: State, run: Run) -> list[Source]:
    """Lists what people have shown, and then their long messages. What is shown twice counts once."""
    material, sources = state.material, []
    names: set[str] = set()
    places: set[str] = set()
    for id_, shown in material.shown.items():
        found = material.extracted.get(id_)
        if shown.where not in places:
            name = _unused((found and found.name) or shown.name, names)
            sources.append(Source(id_, name, found, material.answers.get(id_, {}), id_ in material.new, shown))
        if shown.where and not (found and found.problem):
            places.add(shown.where)
    for place, entry in enumerate(state.entries):
        if is_long(entry, run):
            id_, name = entry.id or f"entry {place}", _unused(words.long_message(entry.speaker), names)
            found = e.Extracted(source=id_, sections=(Section(entry.text),), tokens=entry.tokens)
            is_new = place >= material.first_new_entry
            sources.append(Source(id_, name, found, material.answers.get(id_, {}), is_new, entry=place))
    return sources


def _unused(name: str, taken: set[str]) -> str:
    """A name is spelt the same for people, in a prompt's label and as a key in the sandbox."""
    plain = " ".join("".join(c if c.isprintable() and c not in '<>"`' else " " for c in name).split())[:120] or "?"
    return unused(plain, taken)


def unopened_links(state: State, entries: Iterable[Entry]) -> tuple[str, ...]:
    """Returns the links that people wrote, and that no source stands for."""
    opened = {shown.link for shown in state.material.shown.values()}
    texts = (entry.text for entry in entries if entry.kind == "person" and "://" in entry.text)
    return tuple(dict.fromkeys(link for text in texts for link in links_in(text) if link not in opened))


def for_the_sandbox(state: State, run: Run) -> dict[str, str]:
    return {source.name: source.text for source in sources_of(state, run) if source.extracted and source.text}


def questions(state: State, run: Run) -> str:
    """Returns what notes are taken on. A follow-up may make no sense without the question before it."""
    if run.setup.kind == "follow_up" and state.last_full_run:
        return f"{state.last_full_run.opened.text}\n\n{run.opened.text}"
    return run.opened.text


class Part(NamedTuple):
    key: str
    number: int
    of: int
    start: int
    end: int


@dataclass(frozen=True)
class SourceView:
    """What the panel gets of a source."""

    text: str
    covers: float = 1
    """The share of the source that it comes from, counted from the start."""
    is_notes: bool = False
    to_read: tuple[Part, ...] = ()
    """The parts that have no notes, if there is room for more."""
    notes_room: int = 0
    """The tokens that the notes on one part may take."""


def view_of(state: State, run: Run, source: Source) -> SourceView:
    allotted, text = run.reading.allotted, source.text
    if not text or allotted is None or (share := allotted.shares.get(source.id)) is None:
        return SourceView(text)
    if source.found.is_table and has_sandbox(run.panel):
        return _start_of(text, min(share, _START_OF_A_TABLE))  # Notes cannot add up a table, and code can.
    if share < LEAST_NOTES:
        return _start_of(text, share)
    question = zlib.crc32(questions(state, run).encode(errors="replace"))
    version = f"{state.material.edits.get(source.id, 0)}.{len(text)}"
    parts = list(_parts(text, -(-source.tokens // allotted.part), f"notes {question} {version}"))
    each, notes, covered = max(LEAST_NOTES, share // len(parts)), "", 0
    for part in parts:
        if part.key not in source.answers:
            break
        kept = _start_of(source.answers[part.key], each - 10)
        longer = notes + calls.notes_on(part.number, part.of, kept.text, whole=kept.covers == 1)
        if estimate_tokens(longer) > share:
            return SourceView(notes, covered / len(text), is_notes=True)
        notes, covered = longer, part.end
    to_read = tuple(part for part in parts if part.key not in source.answers)
    if not covered:
        start = _start_of(text, share)
        return SourceView(start.text, start.covers, to_read=to_read, notes_room=each)
    return SourceView(notes, covered / len(text), True, to_read, each)


def _start_of(text: str, tokens: int) -> SourceView:
    start = text[: tokens * 3].encode(errors="replace")[: tokens * 3].decode(errors="ignore")
    if len(start) < len(text):
        start = start[: _break_before(text, len(start), len(start) // 2)]
    return SourceView(start, len(start) / max(1, len(text)))


def _parts(text: str, parts: int, key: str) -> Iterator[Part]:
    size, start = len(text) // parts, 0
    for number in range(1, parts + 1):
        end = len(text) if number == parts else _break_before(text, number * size, min(2000, size // 10))
        yield Part(f"{key} {number}/{parts}", number, parts, start, end)
        start = end


def _break_before(text: str, place: int, reach: int) -> int:
    """Finds the end of a line or else of a word, if there is one within `reach`."""
    return text.rfind("\n", place - reach, place) + 1 or text.rfind(" ", place - reach, place) + 1 or place


def source_frames(state: State, run: Run) -> SourceFrames:
    """A source that has been deleted since it was read is gone, and one that has come since is not here yet."""
    if run.reading.done is None:
        return SourceFrames()
    how = {read.id: read for read in run.reading.done.sources}
    frames, names = [], {}
    for source in sources_of(state, run):
        if source.extracted and (read := how.get(source.id)) and read.read != "unread":
            view = view_of(state, run, source)
            text = calls.NOTES + view.text if view.is_notes else view.text
            frames.append(frame("quoted", text, name=source.name, read=calls.how_read(read)))
            if source.entry is not None:
                names[source.entry] = source.name
    if unread := [read for read in how.values() if read.read == "unread"]:
        frames.append(frame("quoted", words.line(unread, (), has_tools=False)))
    return SourceFrames(tuple(frames), names)


def excerpt_prompt(state: State, run: Run, ask: Ask, excerpt: Excerpt, room: int) -> Prompt:
    """A description serves every later question, so only notes get this one, in at most `room` tokens."""
    task = frame("task", ask.task)
    if excerpt.picture:
        return Prompt(calls.READER, (), task, picture=excerpt.picture)
    topic = frame("topic", clip(questions(state, run), room))
    # As part of the task, because no other call shares it, and some providers charge to cache.
    return Prompt(
        f"{calls.READER}\n\n{topic}",
        (),
        f"{frame('quoted', excerpt.text, name=excerpt.progress.name)}\n\n{task}",
    )
