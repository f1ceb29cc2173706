"""Reading the sources before a model is asked anything: fetch, describe, choose what fits, and say so.

It is done again whenever the sources change, and keeps all that is still true.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from groupchat import events as e
from groupchat.events.sources import Part, picture_part
from groupchat.models import Fault
from groupchat.panel.definition import has_sandbox
from groupchat.sources import calls, words
from groupchat.sources.choosing.parts import part_key
from groupchat.sources.choosing.pieces import stretch_of
from groupchat.sources.documents import Space
from groupchat.sources.views import Source, questions, sources_of, text_for_the_panel, unopened_links
from groupchat.speech.links import LINK
from groupchat.state import Phase, Run, State
from groupchat.state.steps import Allot, Ask, Consult, Excerpt, Fetch, Record, Select, Shortened, Step, Steps, record

MAX_SOURCES = 50
MAX_CHARACTERS = 21_000_000
"""Enough for one text file of the largest size."""
MAX_PICTURES = 60

_AT_ONCE = 4
_MOST_PARTS = 60
"""A model looks through more parts in one run only if a person asks for all of it to be read."""
_ROOM_FOR_A_PART = 100
"""Nor does it look through more than the room has space for the picks of, at this many tokens each."""
_LEAST_FAILURES = 2
_WORTH_CACHING = 4000
"""Sources with fewer tokens are not worth one call going ahead of the others."""
_BRIEF, _BRIEF_BESIDE_A_LINK = 120, 45
"""People who have written no more bytes than this have left the matter to what they showed."""


def before(state: State, run: Run, steps: Steps) -> Steps:
    """Has the sources read before `steps`, if those call a model. Calls that are under way finish first."""
    if run.reading.now and steps and all(map(_chooses_a_speaker, steps)):
        return (*steps, *_read(state, run))  # A reply has the speaker chosen again, which must not cancel the reading.
    if not any(isinstance(step, Ask) for step in steps):
        return steps
    if all(step.small for step in steps if isinstance(step, Ask)):
        return _before_a_small_call(state, run) or steps
    going_on = tuple(step for step in steps if not isinstance(step, Ask) or _is_under_way(run, step))
    if len(going_on) == len(steps) or not (reading := _read(state, run)):
        return _one_first(state, run, steps)
    if any(isinstance(step, Ask) for step in going_on):
        return going_on
    return (*reading, *going_on)


def _is_under_way(run: Run, ask: Ask) -> bool:
    """Whether a call goes on without a source that has come since. A retry does not, as it gets a new prompt."""
    reading = run.reading
    if reading.now or reading.prompt_limit != run.calls.prompt_limit:
        return False
    if reading.allotted and not (reading.is_settled and (reading.selected or not reading.allotted.shortened)):
        return False
    if run.phase is Phase.CLOSING and run.work.drafting and run.work.answers:
        return True  # Ballots were cast without the source, so the card must say that it came late.
    return any(call.key == ask.key for call in run.calls.unsettled.values())


def _chooses_a_speaker(step: Step) -> bool:
    return isinstance(step, Consult) or (isinstance(step, Record) and isinstance(step.events[0], e.Chosen))


def _before_a_small_call(state: State, run: Run) -> Steps:
    """The sources are read for the panel that it settles. But it is not worth making if none of them can be opened."""
    sources = sources_of(state, run)
    if steps := _fetch(state, sources):
        return steps
    new = [source for source in sources if source.is_new]
    if all(source.found.problem for source in new) and _question_needs(state, run, new):
        return _read(state, run)
    return ()


def _one_first(state: State, run: Run, steps: Steps) -> Steps:
    """Calls that start together would each pay for the sources in full. After one, the provider has them cached."""
    first, *others = (step for step in steps if isinstance(step, Ask))
    if not others or run.reading.done is None or run.reading.is_cached:
        return steps
    if sum(source.tokens for source in sources_of(state, run) if source.extracted) < _WORTH_CACHING:
        return steps
    first = replace(first, followed_by=first.followed_by + len(others))
    return (first, *(step for step in steps if not isinstance(step, Ask)))


def _read(state: State, run: Run) -> Steps:
    sources, links, progress = sources_of(state, run), unopened_links(state, state.entries), run.reading
    if not (sources or links or progress.done or progress.now):
        return ()
    versions = [(source.id, state.material.edits.get(source.id)) for source in sources]
    inputs = (versions, links, questions(state, run), run.number, run.panel.names, run.calls.prompt_limit)
    digest = hashlib.sha256(ascii(inputs).encode()).hexdigest()[:16]
    if progress.is_settled and progress.allotted and progress.allotted.basis == digest and not progress.now:
        return ()
    if steps := _fetch(state, sources) or _describe(run, sources):
        return steps
    if progress.allotted is None or progress.allotted.basis != digest:
        return (Allot(digest, may_read=True),)
    return _choose(state, run, sources, progress.allotted) or _conclude(state, run, sources, links)


def _fetch(state: State, sources: Sequence[Source]) -> Steps:
    """Fetches one source at a time, so that each knows the space left. The latest matter most, so they come first."""
    waiting = [source for source in reversed(sources) if not source.extracted]
    if not waiting:
        return ()
    fetched = [source for source in sources if source.shown and source.extracted and not source.found.problem]
    files = sum(source.found.files for source in fetched if not source.is_inline)
    if files >= MAX_SOURCES:
        return record(*(e.Extracted(source=each.id, problem=words.too_many(MAX_SOURCES)) for each in waiting))
    characters = sum(source.found.characters for source in fetched)
    pictures = sum(len(source.found.pictures) for source in fetched)
    latest, space = waiting[0], Space(MAX_CHARACTERS - characters, MAX_PICTURES - pictures, MAX_SOURCES - files)
    assert latest.shown, "a long message has nothing to fetch"
    return (Fetch(latest.shown, e.Reading(name=latest.name), space, state.material.edits.get(latest.id, 0)),)


def _key(purpose: str, source: Source, part: str) -> str:
    return f"{purpose}/{source.id}/{part}"


def _given_up(run: Run, key: str) -> e.Refused | e.CallEnded | None:
    """Returns why this part will not be read. A fault that any call would have fails the run, as it does for a turn."""
    if isinstance(refused := run.work.answers.get(key), e.Refused):
        return refused
    faults = [one for one in run.work.faults.get(key, ()) if not one.outage]
    if faults and faults[-1].fault in (Fault.REJECTED, Fault.REFUSED):
        return faults[-1]
    if len(faults) > 1 and faults[-1].fault in (Fault.TOO_LONG, Fault.BROKEN):
        return faults[-1]
    return None


def _why_none_are_seen(run: Run, sources: Sequence[Source]) -> str:
    """A model that rejects one picture, or a budget that refuses one, is not tried with the others."""
    keys = (_key("describe", source, picture_part(place)) for source in sources for place in source.undescribed)
    for failure in (_given_up(run, key) for key in keys):
        if isinstance(failure, e.Refused):
            return failure.message.rstrip(".")
        if failure and failure.fault is Fault.REJECTED and not failure.used_up:
            return words.cannot_see(failure.message)
    return ""


def _why_unseen(run: Run, source: Source, place: int) -> str:
    failure = _given_up(run, _key("describe", source, picture_part(place)))
    return words.could_not_describe(failure.message) if failure else ""


def _describe(run: Run, sources: Sequence[Source]) -> Steps:
    """Has pictures described. The first goes alone, to find out whether the model can see."""
    if _why_none_are_seen(run, sources):
        return ()
    wanted = (
        _picture_call(run, source, place)
        for source in reversed(sources)
        for place in source.undescribed
        if not _why_unseen(run, source, place)
    )
    can_see = any(source.descriptions for source in sources)
    return tuple(islice(wanted, _AT_ONCE if can_see else 1))


def _picture_call(run: Run, source: Source, place: int) -> Ask:
    pictures, part = source.found.pictures, picture_part(place)
    progress = e.Reading(name=source.name, part=place + 1, parts=len(pictures))
    return Ask(
        _key("describe", source, part),
        "describe",
        run.panel.moderator,
        calls.describe(pictures[place].label, source.name),
        excerpt=Excerpt(source.id, part, progress, picture=pictures[place].jpeg),
    )


def _choose(state: State, run: Run, sources: Sequence[Source], allotted: e.Allotted) -> Steps:
    """Code chooses the passages. If a model then looks through the sources, they are chosen again with its picks."""
    ids = set(allotted.shortened)
    shortened = {source.id: source for source in sources if source.id in ids}
    if not shortened:
        return ()
    if (selected := run.reading.selected) is None:
        reads_all = run.setup.reads_all is not None
        most_parts = None if reads_all else min(_MOST_PARTS, allotted.room // _ROOM_FOR_A_PART)
        select = Select(
            f"select/{allotted.basis}/{allotted.room}/{allotted.may_read}",
            tuple(Shortened(source.id, source.sections, source.answers) for source in shortened.values()),
            questions(state, run),
            allotted.room,
            allotted.part,
            most_parts if allotted.may_read else 0,
            reads_all,
            e.Reading(name=next(iter(shortened.values())).name),
        )
        return (select,)
    if not selected.to_read:
        return ()
    return _look_through(run, shortened, selected.to_read) or (Allot(allotted.basis, may_read=False),)


def _look_through(run: Run, sources: Mapping[str, Source], parts: Sequence[Part]) -> Steps:
    """Goes on until the budget refuses a part, or the model has failed at more than it has answered.

    The first goes alone, to find out whether the model can do it.
    """
    lengths = {id_: sources[id_].characters for id_ in {part.source for part in parts}}
    waiting, answered, failed = [], 0, 0
    for number, part in enumerate(parts, 1):
        source, name = sources[part.source], part_key(lengths[part.source], part.start, part.end)
        if name in source.answers:
            answered += 1
        elif (failure := _given_up(run, _key("passages", source, name))) is None:
            waiting.append((number, part, source, name))
        elif isinstance(failure, e.Refused):
            return ()
        else:
            failed += 1
    if failed >= answered + _LEAST_FAILURES:
        return ()
    asks = []
    for number, part, source, name in waiting[: _AT_ONCE if answered else 1]:
        progress = e.Reading(name=source.name, part=number, parts=len(parts))
        excerpt = Excerpt(source.id, name, progress, stretch_of(source.sections, part.start, part.end))
        key = _key("passages", source, name)
        asks.append(Ask(key, "passages", run.panel.moderator, *calls.look_through(), excerpt=excerpt))
    return tuple(asks)


def _conclude(state: State, run: Run, sources: Sequence[Source], links: tuple[str, ...]) -> Steps:
    none_seen = _why_none_are_seen(run, sources)
    reads = tuple(_how_read(run, source, none_seen) for source in sources)
    text = words.line(reads, links, has_tools=_has_tools(run))
    priced = run.reading.selected and run.reading.selected.read_it_all
    offer = words.read_it_all(priced.cost) if priced else ""
    new = [(source, read) for source, read in zip(sources, reads, strict=True) if source.is_new]
    if all(read.read == "unread" for _, read in new) and _question_needs(state, run, [source for source, _ in new]):
        told = e.Sources(text=text, sources=reads, links=links, is_news=True, offer=offer)
        return record(told, e.Ended(reason=e.Reason.UNREAD, detail=words.NOTHING_READ))
    has_a_new_button = bool(offer) and not (run.reading.done or run.setup.is_follow_up)
    is_news = has_a_new_button or text not in ("", state.material.last_reported.text)
    return record(e.Sources(text=text, sources=reads, links=links, is_news=is_news, offer=offer))


def _has_tools(run: Run) -> bool:
    return any(grant != "python" for agent in run.panel.agents for grant in agent.tools)


def _question_needs(state: State, run: Run, unread: Sequence[Source]) -> bool:
    """Whether a question that no model has heard yet came with these sources, or says little besides them or a link."""
    if run.reading.done or run.talk.moves or run.work.drafting:
        return False
    files = [source for source in unread if not (source.shown and source.shown.kind == "page")]
    if any(source.id.startswith(f"{run.opened.id}:") for source in files):
        return True
    entries = state.entries[state.material.first_new_entry :]
    written = sum(len(LINK.sub("", entry.text).encode(errors="replace")) for entry in entries)
    if files:
        return written <= _BRIEF
    new_links = set(unopened_links(state, entries)) - set(state.material.last_reported.links)
    return bool(new_links or unread) and written <= _BRIEF_BESIDE_A_LINK and not _has_tools(run)


def _how_read(run: Run, source: Source, none_seen: str) -> e.SourceRead:
    found, allotted, selected = source.found, run.reading.allotted, run.reading.selected
    gaps = [found.problem, *found.gaps]
    if unseen := source.undescribed:
        why = none_seen or _why_unseen(run, source, unseen[0])
        if source.text:
            places = [section.place for section in found.sections if section.describes]
            pages = [0 if places[number].file else places[number].page for number in unseen]
            why = words.pictures_left_out(why, pages, all_of_them=len(unseen) == len(found.pictures))
        gaps.append(why)
    if any(calls.BREAKS_OFF in description for description in source.descriptions):
        gaps.append(words.DESCRIPTION_BROKE_OFF)
    notes = [found.remark, words.DESCRIBED if source.descriptions else ""]
    extent: e.Extent = "part" if any(gaps) else "whole"
    has_some = bool(text_for_the_panel(run, source))
    if allotted and selected and source.id in selected.texts and source.id not in selected.whole:
        extent = "part"
        notes.append(words.shortened(allotted.limited_by, selected, has_some=has_some, for_code=has_sandbox(run.panel)))
    if not has_some:
        extent = "unread"
    return e.SourceRead(id=source.id, name=source.name, read=extent, note="; ".join(filter(None, (*notes, *gaps))))


def on_the_card(state: State, run: Run) -> str:
    said = run.reading.done.text if run.reading.done else ""
    return " · ".join(filter(None, (said, missed(state, run))))


def is_complete(state: State, run: Run) -> bool:
    done = run.reading.done or e.Sources(text="")
    return all(source.read == "whole" for source in done.sources) and not done.links and not missed(state, run)


def missed(state: State, run: Run) -> str:
    """Says what the last line on the sources does not cover: what came after it, and talk that had no room."""
    done = run.reading.done or e.Sources(text="")
    read = {source.id for source in done.sources}
    late = [source.name for source in sources_of(state, run) if source.id not in read]
    late += [link for link in unopened_links(state, state.entries) if link not in done.links]
    return " · ".join(filter(None, (words.came_late(late), words.talk_left_out(run.calls.left_out))))
