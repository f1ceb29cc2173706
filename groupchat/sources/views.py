"""The sources of a discussion, and what the panel gets of each: all of it, or chosen passages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from groupchat import events as e
from groupchat.events.sources import PASSAGES, picture_part
from groupchat.models import estimate_tokens
from groupchat.prompting.context import Prompt, SourceFrames
from groupchat.prompting.frames import clip, frame
from groupchat.sections import Section, written_out
from groupchat.sources import calls, words
from groupchat.sources.choosing.parts import numbered
from groupchat.sources.documents.converter.words import unused
from groupchat.speech.links import links_in
from groupchat.state import Entry, Run, State, is_long
from groupchat.state.steps import Ask, Excerpt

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
    """Its place in the transcript, if it is a long message or a tool's result."""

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
    def characters(self) -> int:
        return self.found.characters + sum(map(len, self.descriptions))

    @property
    def tokens(self) -> int:
        return self.found.tokens + sum(estimate_tokens(each) + _AROUND_A_DESCRIPTION for each in self.descriptions)


def sources_of(state: State, run: Run) -> list[Source]:
    """Lists what people have shown, and then long messages and results. What is shown twice counts once."""
    material, sources = state.material, []
    names: dict[str, int] = {}
    places: set[str] = set()
    latest = {shown.link: id_ for id_, shown in material.shown.items() if shown.kind == "page"}
    for id_, shown in material.shown.items():
        found = material.extracted.get(id_)
        if shown.kind == "page" and latest[shown.link] != id_:
            continue  # A page that is linked again may have changed.
        if shown.where not in places:
            name = _unused((found and found.name) or shown.name, names)
            sources.append(Source(id_, name, found, material.answers.get(id_, {}), id_ in material.new, shown))
        if shown.where and not (found and found.problem):
            places.add(shown.where)
    for place, entry in enumerate(state.entries):
        if is_long(entry, run):
            found = _as_extracted(entry.id or f"entry {place}", entry)
            answers, is_new = material.answers.get(found.source, {}), place >= material.first_new_entry
            sources.append(Source(found.source, _unused(found.name, names), found, answers, is_new, entry=place))
    return sources


def _as_extracted(id_: str, entry: Entry) -> e.Extracted:
    if (tool := entry.tool) is None:
        name, text = words.long_message(entry.speaker), entry.text
    else:
        name, text = words.result_of(tool.call.name), tool.text
    gaps = (words.RESULT_WAS_CUT,) if tool and tool.is_cut else ()
    return e.Extracted(source=id_, name=name, sections=(Section(text),), tokens=entry.tokens, gaps=gaps)


def what_people_wrote(state: State, run: Run) -> str:
    """Joins the topic, people's messages in the thread, and the channel's messages if those were read."""
    channel = (id_ for id_, shown in state.material.shown.items() if shown.kind == "channel")
    above = (written_out(found.sections) for id_ in channel if (found := state.material.extracted.get(id_)))
    return "\n".join((run.opened.text, *above, *(entry.text for entry in state.entries if entry.kind == "person")))


def _unused(name: str, taken: dict[str, int]) -> str:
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
    """Returns what passages are chosen for. A follow-up may make no sense without the question before it."""
    if run.setup.kind == "follow_up" and state.last_full_run:
        return f"{state.last_full_run.opened.text}\n\n{run.opened.text}"
    return run.opened.text


def text_for_the_panel(run: Run, source: Source) -> str:
    allotted = run.reading.allotted
    return source.answers.get(PASSAGES, "") if allotted and source.id in allotted.shortened else source.text


def source_frames(state: State, run: Run) -> SourceFrames:
    """A source that has been deleted since it was read is gone, and one that has come since is not here yet."""
    if run.reading.done is None:
        return SourceFrames()
    how = {read.id: read for read in run.reading.done.sources}
    frames, names = [], {}
    for source in sources_of(state, run):
        if source.extracted and (read := how.get(source.id)) and (text := text_for_the_panel(run, source)):
            frames.append(frame("quoted", text, name=source.name, read=calls.how_read(read)))
            if source.entry is not None:
                names[source.entry] = source.name
    if unread := [read for read in how.values() if read.read == "unread"]:
        frames.append(frame("quoted", words.line(unread, (), has_tools=False)))
    return SourceFrames(tuple(frames), names)


def excerpt_prompt(state: State, run: Run, ask: Ask, excerpt: Excerpt, room: int) -> Prompt:
    """A description serves every later question, so only a part's reader gets this one, in at most `room` tokens."""
    task = frame("task", ask.task)
    if excerpt.picture:
        return Prompt(calls.READER, (), task, picture=excerpt.picture)
    topic = frame("topic", clip(questions(state, run), room))
    # As part of the task, because no other call shares it, and some providers charge to cache.
    part = frame("quoted", numbered(excerpt.sections), name=excerpt.progress.name)
    return Prompt(f"{calls.READER}\n\n{topic}", (), f"{part}\n\n{task}")
