"""The figures as Markdown."""

import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from benchmarks.peers.entrants import FLOOR, OURS, PEERS, Entrant
from benchmarks.peers.measures import CROWD_WORDS_PER_CHUNK, GAP, Effort, Growth
from benchmarks.peers.scenario import DOCUMENT, EARLY_TURN, PERSONAS, TURNS, WINDOW, WORDS

_ROWS = (
    ("calls", "Model calls per turn, dynamic speaker (ours: `auto`)", ".1f"),
    ("calls_by_model", "The same, with ours on `moderator`", ".1f"),
    ("uncached_in_turn", "Uncached prompt characters, round robin", ",.0f"),
    ("uncached_chosen", "Uncached prompt characters, speaker chosen by a model", ",.0f"),
    ("uncached_with_schema", "The same, if a response schema leads the prompt", ",.0f"),
    ("uncached_document", f"Uncached text on a {DOCUMENT // 1000} KB document, in documents", ".2f"),
    ("cpu", "CPU ms per streamed turn, chunks arriving together", ".1f"),
    ("cpu_paced", f"CPU ms per streamed turn, chunks {GAP * 1000:g} ms apart", ".1f"),
    ("cpu_unwatched", "The same, with ours passing on whole turns only (`run`)", ".1f"),
    ("memory", "Peak MB, {at_once} discussions at once", ".0f"),
)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *rows))


def comparison(figures: Mapping[Entrant, Mapping[str, float]], effort: Effort) -> str:
    rows = []
    for key, label, style in _ROWS:
        ours, best = figures[OURS][key], min(figures[peer][key] for peer in PEERS)
        cells = [format(own[key], style) if key in own else "" for own in figures.values()]
        rows.append([label.format(at_once=effort.at_once), *cells, f"{ours / best:.2f}"])
    return _table(["", *(entrant.title for entrant in figures), "Ours ÷ best peer"], rows)


def long_run(whole: Growth, bounded: Growth, effort: Effort) -> str:
    rows = []
    for label, growth in (("Whole transcript in the prompt", whole), ("Prompt bounded by a small context", bounded)):
        ratio = growth.turn_ms[1] / growth.turn_ms[0]
        cells = [f"{ms:.2f} ms, {size:,.0f}" for ms, size in zip(growth.turn_ms, growth.prompt_sizes, strict=True)]
        rows.append([label, *cells, f"{ratio:.2f}"])
    head = ["Our CPU, and prompt characters", f"Turn {EARLY_TURN}", f"Turn {effort.late_turn}", "CPU ratio"]
    resume = f"Reading and folding a log of {effort.late_turn} turns to resume takes {whole.resume_ms:.1f} ms of CPU."
    return f"{_table(head, rows)}\n\n{resume}"


def method(effort: Effort) -> str:
    notes = (
        f"{len(PERSONAS)} agents hold {TURNS} turns of {WORDS} words, streamed a word per chunk. The stub checks "
        "the number of turns, that each was streamed, and that each prompt held every earlier turn.",
        "Uncached characters are of one discussion on an empty cache: roles, names and content.",
        "The document is a file for ours and follows the topic for the others. The stub checks that each prompt held "
        "all of it.",
        f"CPU is process time in round robin, setting up the agents included: the median of {effort.repeats} "
        f"discussions after one to warm up. With chunks apart it is the median of {effort.rounds} rounds of "
        f"{effort.slow_repeats}, in which the contenders take turns. In the long run, a turn's cost "
        f"is the median of the {WINDOW} turns up to it, with early and late turns taken alternately.",
        "Memory is the process's peak resident size, imports included. The stub holds back first and last turns "
        f"until every discussion has a request open, and sends {CROWD_WORDS_PER_CHUNK} words per chunk.",
        "Each contender shares one HTTP client, with telemetry off and a long time-out. Peers and the bare loop use "
        "the SDK's default transport and parser; ours gives the SDK a transport on aiohttp and parses the stream "
        "itself, so it can be under the bare loop. AG2's calls block, so it has a thread per discussion.",
        "Ours joins chunks that arrive together into one delta, where the others pass each one on. With chunks apart, "
        "as from a real model, it has no such saving.",
        "The row for `run` is not like for like: ours still asks for a stream but passes on no deltas, as in Slack, "
        "and the others' figures are those of the row above. They could ask for no stream, which is not measured.",
        "Ours writes no closing and has its budget lifted. Its prompts also hold the panel's rules, and it cleans "
        "each reply and logs each step. Peers pick speakers unstreamed with their default prompts; Agent "
        "Framework's orchestrator is given one sentence. `auto` follows @-mentions and asks no model.",
    )
    return "\n".join(f"- {note}" for note in notes)


def setting() -> str:
    ours = [f"{name}=={version(name)}" for name in ("roundtable", "openai", "aiohttp", "pydantic")]
    rows = [[entrant.title, ", ".join(f"`{pin}`" for pin in entrant.pins or ours)] for entrant in (OURS, *PEERS, FLOOR)]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    machine = f"{_processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()} {platform.machine()}"
    return f"{_table(['', 'Versions'], rows)}\n\n{machine}, Python {platform.python_version()}."


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    return named[1] if named else platform.processor()
