"""Fills the room for sources with the pieces that are most likely to matter.

No one measure finds them all, so several lists take turns: a model's picks, the pages that match the question, tables
of figures, rare lines, and samples of repeated ones. Each list gets a share of the room in proportion to its weight,
and what one leaves goes to the others.
"""

import heapq
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, zip_longest

from groupchat import events as e
from groupchat.events.sources import Part
from groupchat.sources.choosing import layout, parts, ranking
from groupchat.sources.choosing.pieces import Pieces
from groupchat.sources.choosing.ranking import Block
from groupchat.sources.choosing.repeats import Vocabulary, folds_in
from groupchat.state.steps import Select, Shortened

_BYTES_A_TOKEN = 3
_FOR_THE_OUTLINE = 0.06
_AROUND_A_SOURCE, _AROUND_A_GAP, _AROUND_A_SECTION = 420, 50, 16
"""The bytes that our own labels and marks take."""
_SHORTEST_BLOCK = 300
_LEAST_BLOCKS = 10
"""The room has space for at least this many."""
_MOST_RARE, _MOST_RARE_IN_LOGS = 40, 20_000
_MOST_RANKED = 100
"""Only this many of the best matches decide which parts a model reads first."""
_MOST_MATCHES_IN_A_LOG = 6
_MOST_TURNING_POINTS, _LINES_AROUND = 4, 15
_MOST_COUNTS = 20
_A_TIME = re.compile(r"\d:\d\d:\d\d")
_MOST_MISSES = 200
"""The room counts as full once this many blocks have not fitted."""


class _Source:
    """One source, with what is known of it and what has been chosen."""

    def __init__(self, place: int, given: Shortened) -> None:
        self.place, self.id, self.pieces = place, given.id, Pieces(given.sections)
        self.folds = folds_in(self.pieces)
        self.remarks = {fold.members[0]: layout.about_a_fold(fold) for fold in self.folds}
        self.is_repeat = bytearray(len(self.pieces))
        for piece in chain.from_iterable(fold.members for fold in self.folds):
            self.is_repeat[piece] = True
        self.read = list(parts.parts_read(self.pieces, given.answers))
        self.chosen = bytearray(len(self.pieces))
        self.is_begun = False

    @cached_property
    def is_a_log(self) -> bool:
        """Whether more of its repeated lines would add nothing. Rows and clauses are data, however alike they are."""
        if not self.folds:
            return False
        line = self.folds[-1].members[0]
        section, _, _ = next(self.pieces.parts_of(range(line, line + 1)))
        return section.form == "code" or (section.form == "prose" and bool(_A_TIME.search(self.pieces.text(line))))

    def distinct(self) -> Iterator[int]:
        return (piece for piece, is_repeat in enumerate(self.is_repeat) if not is_repeat)

    def characters_chosen(self) -> int:
        return sum(self.pieces.length(range(*run.span())) for run in re.finditer(b"\1+", self.chosen))

    def around(self, run: range, reach: int = 0) -> Block:
        return Block(self.place, range(max(0, run.start - reach), min(len(self.pieces), run.stop + reach)))

    def cost(self, run: range) -> int:
        """The bytes that it takes to add these pieces."""
        if not (new := [piece for piece in run if not self.chosen[piece]]):
            return 0
        texts = [self.pieces.text(piece) + self.remarks.get(piece, "") for piece in new]
        sections = [section for section, _, _ in self.pieces.parts_of(run)]
        texts += [section.place.aside + section.describes + section.place.file for section in sections]
        around = _AROUND_A_SECTION * len(sections) + (0 if self.is_begun else _AROUND_A_SOURCE)
        if run.start and not self.chosen[run.start - 1]:
            texts += [sections[0].columns, sections[0].place.heading[: layout.LONGEST_LABEL]]
            around += _AROUND_A_GAP
        return around + len("".join(texts).encode(errors="replace"))

    def add(self, run: range) -> None:
        self.chosen[run.start : run.stop], self.is_begun = b"\1" * len(run), True

    def written(self, for_the_outline: int) -> str:
        if all(self.chosen):
            return layout.laid_out(self.pieces, self.chosen, {})
        text = layout.laid_out(self.pieces, self.chosen, self.remarks)
        about = [(part.pieces, part.about) for part in self.read]
        return text and text + layout.outline(self.pieces, self.chosen, about, for_the_outline)


def select(step: Select) -> e.Selected:
    """Takes seconds for the largest sources, so it is run off the event loop. The same step gives the same result."""
    sources = [_Source(place, given) for place, given in enumerate(step.sources)]
    room, pieces = step.room * _BYTES_A_TOKEN, [source.pieces for source in sources]
    longest = max(_SHORTEST_BLOCK, room // _LEAST_BLOCKS)
    blocks = [block for source in sources for block in ranking.blocks_of(source.place, source.pieces, longest)]
    found = ranking.matches(step.question, (ranking.text_of(block, pieces) for block in blocks))
    matching, for_the_outline = [blocks[place] for place in found], int(room * _FOR_THE_OUTLINE)
    left = _fill(sources, _lists(step, sources, blocks, matching), room - for_the_outline)
    rest = (block for block in blocks if not sources[block.source].is_a_log)
    _fill(sources, [(1, _by_turns(rest))], left)

    in_part = [source for source in sources if not all(source.chosen)]
    total, unread = sum(source.pieces.characters for source in in_part) or 1, _unread(step, in_part, matching)
    is_all_shown = all(source.chosen[piece] for source in in_part for piece in source.distinct())
    worth_reading = [part for part, has_news in unread if step.reads_all or (has_news and not is_all_shown)]
    return e.Selected(
        texts={source.id: source.written(for_the_outline // len(sources)) for source in sources},
        whole=tuple(source.id for source in sources if all(source.chosen)),
        shown=sum(source.characters_chosen() for source in in_part) / total,
        looked_through=1 - sum(part.end - part.start for part, _ in unread) / total,
        counts=tuple(heapq.nlargest(_MOST_COUNTS, (len(fold.members) for one in in_part for fold in one.folds))),
        unread_tokens=sum(part.tokens for part, _ in unread),
        to_read=tuple(worth_reading[: step.most_parts]),
    )


def _lists(
    step: Select, sources: Sequence[_Source], blocks: Sequence[Block], matching: Sequence[Block]
) -> list[tuple[float, Iterable[Block]]]:
    """Returns each list with its weight. The first block of each is taken in this order."""
    picks = _interleaved([one.around(run) for run in part.picks] for one in sources for part in one.read)
    starts = [(block.source, block.pieces.start) for block in blocks]
    by_title, by_echoes = ranking.tables_of_figures(step.question, blocks, [source.pieces for source in sources])
    rare_in_logs, rare_elsewhere = _rare_lines(sources)
    in_logs = [block for block in matching if sources[block.source].is_a_log][:_MOST_MATCHES_IN_A_LOG]
    samples = ([one.around(range(at, at + 1)) for at in fold.samples] for one in sources for fold in one.folds)
    return [
        (4, _by_turns(block for block in matching if not sources[block.source].is_a_log)),
        (4, rare_in_logs),
        (6, picks),
        (2, _interleaved(samples)),
        (2, in_logs),
        (2, (blocks[place] for place in by_title)),
        (2, (blocks[place] for place in by_echoes)),
        (0.5, rare_elsewhere),
        (2, (blocks[bisect(starts, (pick.source, pick.pieces.start)) - 1] for pick in picks)),
        (0.5, (block for block in blocks if block.pieces.start == 0 and not sources[block.source].is_a_log)),
        (0.5, _turning_points(sources, rare_in_logs)),
    ]


def _interleaved(lists: Iterable[Sequence[Block]]) -> list[Block]:
    """Takes the first of each list, then the second of each, and so on."""
    return [block for each in zip_longest(*lists) for block in each if block]


def _turning_points(sources: Sequence[_Source], rare: Sequence[Block]) -> Iterator[Block]:
    """Yields the lines around a log's rarest ones, those where its rarest forms begin, and those at its end."""
    for line in rare[:_MOST_TURNING_POINTS]:
        yield sources[line.source].around(line.pieces, _LINES_AROUND)
    for source in (source for source in sources if source.is_a_log):
        starts = (fold.members[0] for fold in source.folds[:_MOST_TURNING_POINTS])
        for piece in (*starts, len(source.pieces) - 1):
            yield source.around(range(piece, piece + 1), _LINES_AROUND)


def _rare_lines(sources: Sequence[_Source]) -> tuple[list[Block], list[Block]]:
    """Ranks the lines that are no repeats, the rarest first: those among repeated lines, and the best of the rest."""
    vocabulary = Vocabulary()
    for source in sources:
        vocabulary.add(map(source.pieces.text, source.distinct()))
        for fold in source.folds:
            vocabulary.add([source.pieces.text(fold.members[0])], len(fold.members))

    def rarest(among: Iterable[_Source], most: int) -> list[Block]:
        lines = ((-vocabulary.rarity(one.pieces.text(at)), one.place, at) for one in among for at in one.distinct())
        return [Block(place, range(at, at + 1)) for _, place, at in heapq.nsmallest(most, lines)]

    in_logs = rarest((source for source in sources if source.folds), _MOST_RARE_IN_LOGS)
    return in_logs, rarest((source for source in sources if not source.folds), _MOST_RARE)


def _by_turns(blocks: Iterable[Block]) -> list[Block]:
    """Puts each source's first block before any source's second, so that one long offer cannot crowd out another."""
    taken = Counter[int]()

    def turn(block: Block) -> int:
        taken[block.source] += 1
        return taken[block.source]

    return sorted(blocks, key=turn)


def _fill(sources: Sequence[_Source], lists: Sequence[tuple[float, Iterable[Block]]], room: int) -> int:
    """Takes blocks from whichever list is furthest below its share, and returns the bytes that are left."""
    queue, misses = [(0.0, order, weight, iter(blocks)) for order, (weight, blocks) in enumerate(lists)], 0
    while queue and misses < _MOST_MISSES:
        used, order, weight, blocks = heapq.heappop(queue)
        if (block := next(blocks, None)) is None:
            continue
        if (cost := sources[block.source].cost(block.pieces)) > room:
            misses += 1
        else:
            sources[block.source].add(block.pieces)
            room -= cost
        heapq.heappush(queue, (used + cost / weight, order, weight, blocks))
    return room


def _unread(step: Select, sources: Sequence[_Source], matching: Sequence[Block]) -> list[tuple[Part, bool]]:
    """Lists the parts that no model has seen, the best first. Each comes with whether it has any line but repeats."""
    scores = defaultdict[int, Counter[int]](Counter)
    for rank, block in enumerate(islice(matching, _MOST_RANKED)):
        scores[block.source][block.pieces.start] = _MOST_RANKED - rank
    found = []
    for source in sources:
        starts = source.pieces.starts
        for run, size in parts.unread_parts(source.pieces, source.read, step.part * _BYTES_A_TOKEN):
            score = sum(points**2 for piece, points in scores[source.place].items() if piece in run)
            part = Part(source.id, starts[run.start], starts[run.stop], size // _BYTES_A_TOKEN)
            found.append((score, part, not all(source.is_repeat[run.start : run.stop])))
    return [(part, has_news) for _, part, has_news in sorted(found, key=lambda each: -each[0])]
