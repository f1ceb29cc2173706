"""The one view of a discussion that models get.

A prompt is a system message that the whole panel shares, the sources, any table, the transcript, and then the speaker's
task. Each prompt therefore starts with most of the one before it, whoever speaks, and providers serve that from
cache.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby

from groupchat.answers.markers import inert
from groupchat.cards.table_text import for_a_prompt
from groupchat.models import Round, ToolSpec, estimate_tokens
from groupchat.prompting import rules
from groupchat.prompting.frames import clip, frame
from groupchat.state import LONG_RESULT, Entry, Run, State, ToolUse, is_long
from groupchat.state.steps import Ask
from groupchat.tools import Granted

_FRAME_TOKENS = 30
_RECENT = 2
_PICTURE_TOKENS = 3000
_LONG_MESSAGE_TOKENS = 200
"""What the transcript keeps of a message that is a source."""
CUT_ENTRIES = "[… {count} earlier entries left out to fit …]"
ASKED_ABOUT = "the topic asks about this"
THE_TABLE = "the table, as code worked it out"
NOTHING_YET = "[Nobody has spoken yet.]"
IN_A_SOURCE = "{start}\n[… This is one of the sources above, as: {name}]"


@dataclass(frozen=True)
class Prompt:
    system: str
    transcript: tuple[str, ...]
    task: str
    tools: tuple[ToolSpec, ...] = ()
    rounds: tuple[Round, ...] = ()
    picture: str = ""
    left_out: int = 0
    """How many of people's messages it lacks, or has only in part."""
    sources: int = 0
    """How many of the transcript's first parts are sources."""

    @property
    def tokens(self) -> int:
        words = sum(map(estimate_tokens, (self.system, *self.transcript, self.task)))
        if self.picture:
            words += _PICTURE_TOKENS
        return words + _size(self.tools) + _size(self.rounds)


def _size(parts: Sequence[ToolSpec | Round]) -> int:
    """A round's carry is mostly encrypted reasoning, which is far longer than the tokens that it stands for."""
    return sum(estimate_tokens(repr(replace(p, carry=p.carry[::4]) if isinstance(p, Round) else p)) for p in parts)


@dataclass(frozen=True)
class SourceFrames:
    """The sources as every prompt has them. They never give way to the talk."""

    frames: tuple[str, ...] = ()
    names: Mapping[int, str] = field(default_factory=dict)
    """The names of the sources that are long messages, by their place in the transcript."""

    @property
    def tokens(self) -> int:
        return sum(map(estimate_tokens, self.frames))


def view(state: State, run: Run, ask: Ask, granted: Granted, shown: SourceFrames, room: int) -> Prompt:
    """`room` is the tokens that the topic, the brief, the transcript and tools' results may take together."""
    rounds = _rounds(ask.uses, room // 2)
    task = ask.task
    if granted.unavailable:
        task += f"\nThese tools cannot be reached now: {', '.join(granted.unavailable)}."
    if ask.note and rounds:
        rounds = _with_note(rounds, ask.note)
    elif ask.note:
        task += f"\n{ask.note}"
    topic = clip(run.opened.text, room // 2)
    brief = clip(run.opened.brief, max(room // 6, room // 2 - estimate_tokens(topic)))
    parts = [frame("brief", brief), frame("topic", topic)] if brief else [frame("topic", topic)]
    table = [frame("quoted", clip(for_a_prompt(state.table), room // 2), name=THE_TABLE)] if state.table else []
    room = max(room - sum(map(estimate_tokens, parts + table)) - _size(rounds), room // 6)
    state = _with_pointers(state, shown)
    entries = state.entries if ask.purpose == "summary" else visible(state, run)
    if run.start == 1 and entries[0].text == run.opened.text:
        entries = entries[1:]  # The topic, with nothing before it, needs no place in the transcript too.
    if in_progress := {use.key for use in run.work.tool_uses}:
        entries = tuple(entry for entry in entries if entry.id not in in_progress)  # They come as rounds.
    transcript, cut = _fit(entries, room, run.opened.about)
    left_out = sum(entry.text != run.opened.text and not is_long(entry, run) for entry in cut)
    tools = tuple(tool.spec for tool in granted.tools.values())
    return Prompt(
        "\n\n".join((rules.system(run), *parts)),
        (*shown.frames, *table, *(transcript or (NOTHING_YET,))),
        frame("task", task),
        tools,
        rounds,
        left_out=left_out + (topic != run.opened.text) + (brief != run.opened.brief),
        sources=len(shown.frames),
    )


def _with_pointers(state: State, shown: SourceFrames) -> State:
    """A long message keeps its place in the talk, with its start and its end."""
    if not shown.names:
        return state
    entries = list(state.entries)
    for place, name in shown.names.items():
        text = IN_A_SOURCE.format(start=clip(entries[place].text, _LONG_MESSAGE_TOKENS), name=name)
        entries[place] = replace(entries[place], text=text)
    return replace(state, entries=tuple(entries))


def visible(state: State, run: Run) -> tuple[Entry, ...]:
    """A blind opening sees what people have said, and nothing of the other openings."""
    if not run.talk.openers:
        return state.entries
    since = (entry for entry in state.entries[run.start :] if entry.kind not in ("agent", "tool"))
    return (*state.entries[: run.start], *since)


def _rounds(uses: Sequence[ToolUse], room: int) -> tuple[Round, ...]:
    rounds = []
    for answer, group in groupby(uses, lambda use: use.answer):
        assert answer
        results = (inert(clip(use.ended.text, max(100, room // len(uses)))) for use in group if use.ended)
        rounds.append(Round(answer.text or "", answer.tool_calls, tuple(results), answer.carry))
    return tuple(rounds)


def _with_note(rounds: tuple[Round, ...], note: str) -> tuple[Round, ...]:
    """Puts a note after the last result. Claude binds its thinking to all before it, so the task must not change.

    It is no message of its own, because Mistral refuses a user's message after a tool's.
    """
    *earlier, last = rounds
    *results, result = last.results
    return (*earlier, replace(last, results=(*results, f"{result}\n\n{frame('task', note)}")))


def _fit(entries: Sequence[Entry], room: int, about: str) -> tuple[tuple[str, ...], list[Entry]]:
    """Returns the framed entries that fit, and those from people or other apps that were cut or left out."""
    caps = defaultdict(lambda: room // 3, tool=min(room // 3, LONG_RESULT))
    kept = _kept(entries, caps, room)
    framed = [
        frame(
            entry.kind,
            clip(entry.text, caps[entry.kind]),
            name=entry.speaker,
            seat=entry.seat,
            note=ASKED_ABOUT if about and entry.id == about else None,
        )
        for entry in (entries[at] for at in kept)
    ]
    if left_out := len(entries) - len(kept):
        gap = next((place for place, at in enumerate(kept) if place != at), len(kept))
        framed.insert(gap, CUT_ENTRIES.format(count=left_out))
    whole = {at for at in kept if entries[at].tokens <= caps[entries[at].kind]}
    cut = [one for at, one in enumerate(entries) if at not in whole and one.kind in ("person", "quoted")]
    return tuple(framed), cut


def _kept(entries: Sequence[Entry], caps: Mapping[str, int], room: int) -> Sequence[int]:
    """Leaves out old entries in steps of half the room, so that the cached prefix seldom changes.

    Agents' turns and quoted material go before what people said, and the latest entries go last.
    This is the only work of a turn that grows with the log, so it does little for each entry.
    """
    sizes = [_FRAME_TOKENS + (one.tokens if one.tokens < caps[one.kind] else caps[one.kind]) for one in entries]
    if (excess := sum(sizes) - room) <= 0:
        return range(len(entries))
    older, step = max(0, len(entries) - _RECENT), max(1, room // 2)
    spare = [at for at in range(older) if entries[at].kind != "person"]
    people = [at for at in range(older) if entries[at].kind == "person"]
    order = spare + people + sorted(range(older, len(entries)), key=lambda at: entries[at].kind == "person")
    freed = [0, *accumulate(map(sizes.__getitem__, order))]
    # Only agents' old turns are given up for the sake of the cache; the rest go if they must.
    for_the_cache = min(len(spare), bisect_left(freed, -(-excess // step) * step))
    return sorted(order[max(for_the_cache, bisect_left(freed, excess)) :])
