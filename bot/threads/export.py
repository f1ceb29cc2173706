"""A discussion as a record to keep, in Markdown or JSON, with its decisions, and its table as a workbook."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from bot.decisions.record import Decision
from bot.decisions.words import in_full
from bot.store.incoming import Pointer, Version
from bot.threads.workbook import as_workbook
from groupchat import Entry, wording
from groupchat import events as e
from groupchat.cost import cost
from groupchat.host import RunSnapshot, Snapshot
from groupchat.markdown.fences import fenced
from groupchat.markdown.inert import inert
from groupchat.markdown.rules import block_parser

_BLOCKS = block_parser()
_ROLES = {"person": " (person)", "quoted": " (quoted)", "tool": " (tool call)", "closing": " (closing)", "agent": ""}
_INTERNAL = {"locations": {"__all__": {"source_id"}}}
_INTERNAL_IN_A_TABLE = {"cells": {"__all__": {"quotes": {"__all__": _INTERNAL}}}}


def _read(log: Sequence[e.Event]) -> tuple[list[tuple[RunSnapshot, tuple[Entry, ...]]], list[e.Voted]]:
    """Returns each run with what was said since the one before it ended, and people's votes on the latest verdict."""
    state = Snapshot()
    finals: dict[int, tuple[RunSnapshot, int]] = {}
    for event in log:
        was_live = state.live
        state = state.after([event])
        if state.run:
            end = len(state.entries) if state.live or was_live else finals[state.run.number][1]
            finals[state.run.number] = (state.run, end)
    # The last also has the replies that its stop went ahead of.
    ends = pairwise([0, *[end for _, end in finals.values()][:-1], len(state.entries)])
    runs = [(run, state.entries[start:end]) for (run, _), (start, end) in zip(finals.values(), ends, strict=False)]
    return runs, list(state.tally.votes.values()) if state.tally else []


def _time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")


def as_json(log: Sequence[e.Event], decisions: Sequence[Decision] = ()) -> dict[str, Any]:
    runs, votes = _read(log)
    record: dict[str, Any] = {"v": 1, "runs": []}
    for run, entries in runs:
        verdict = run.closing.verdict if run.closing else None
        fields: dict[str, Any] = {
            "panel": run.panel.name,
            "topic": run.opened.text,
            "started": _time(run.opened.at),
            "by": run.opened.by and run.opened.by.name,
            "reason": run.ended and run.ended.reason,
            "tokens": run.spent.tokens,
            "usd": None if run.spent.unpriced else run.spent.usd,
            "entries": [{key: getattr(entry, key) for key in ("kind", "speaker", "text")} for entry in entries],
            "verdict": verdict and verdict.model_dump(exclude_unset=True, exclude={"table"}),
        }
        if run.tabulated and run.tabulated.table:
            fields["table"] = run.tabulated.table.model_dump(mode="json", exclude=_INTERNAL_IN_A_TABLE)
        if run.closing and (quotes := [quote for point in run.closing.card.points for quote in point.quotes]):
            fields["quotes"] = [quote.model_dump(mode="json", exclude=_INTERNAL) for quote in dict.fromkeys(quotes)]
        if run.sources is not None:
            fields["sources"] = [source.model_dump(exclude={"id"}) for source in run.sources.sources]
            fields["unopened_links"] = list(run.sources.links)
        record["runs"].append(fields)
    if votes:
        record["team_votes"] = [{"name": e.author(vote), "option": vote.option} for vote in votes]
    if decisions:
        record["decisions"] = list(map(decision_as_json, decisions))
    return record


def decision_as_json(decision: Decision) -> dict[str, Any]:
    *earlier, current = map(_version_as_json, decision.versions)
    outcomes = [{"at": _time(one.at), **one.model_dump(mode="json", exclude={"id", "at"})} for one in decision.outcomes]
    where = {"id": decision.id, "channel": decision.thread.channel, "thread": decision.thread.ts}
    return {**where, **current, "outcomes": outcomes, "replaced_by": _pointer(decision.replaced_by), "earlier": earlier}


def _version_as_json(version: Version) -> dict[str, Any]:
    said = version.model_dump(mode="json", include={"by", "choice", "reason", "owner", "review"})
    advice = version.advice.model_dump(mode="json", exclude={"question_id", "poll"})
    return {
        "at": _time(version.at),
        **said,
        **advice,
        "team_votes": version.advice.tally,
        "replaces": _pointer(version.replaces),
    }


def _pointer(pointer: Pointer | None) -> dict[str, str] | None:
    return {"id": pointer.id, "thread": pointer.thread.ts} if pointer else None


def workbook(log: Sequence[e.Event]) -> bytes | None:
    """Writes the latest verdict's table. A what-if does not replace it, but a later question's table does."""
    for run, _ in reversed(_read(log)[0]):
        if run.tabulated and run.tabulated.table and run.setup.kind != "follow_up":
            return as_workbook(run.tabulated.table, run.tabulated.language)
    return None


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]#])", r"\\\1", " ".join(text.split()))


def _quoted(text: str) -> str:
    """Puts text in a quote, and its headings below the level of a speaker's."""
    lines = [f"> {line}" if line else ">" for line in text.splitlines()]
    for token in _BLOCKS.parse("\n".join(lines)) if "#" in text else ():
        if token.map and token.markup in ("#", "##", "###"):
            lines[token.map[0]] = lines[token.map[0]].replace("#", "####", 1)
    return "\n".join(lines)


def as_markdown(log: Sequence[e.Event], decisions: Sequence[Decision] = ()) -> str:
    """Writes the record. What anyone said is inside a quote, so only we can write a heading that names a speaker."""
    parts = ["# Roundtable discussion"]
    runs, votes = _read(log)
    for run, entries in runs:
        outcome = f"Ended: {wording.ENDINGS[run.ended.reason]}" if run.ended else "Still running"
        parts += [
            f"## {_plain(run.panel.name)}: {_plain(run.opened.text[:200]) or '(topic deleted)'}",
            f"{_time(run.opened.at)} · {_plain(', '.join(run.panel.names))} · {outcome} · {cost(run.spent)}",
        ]
        if run.sources and run.sources.text:
            parts.append(run.sources.text)
        for entry in entries:
            text = fenced(entry.text) if entry.kind in ("tool", "quoted") else entry.text
            parts += [f"### {_plain(entry.speaker)}{_ROLES[entry.kind]}", _quoted(text)]
        if run.tabulated and run.tabulated.table and not (run.closing and run.closing.verdict):
            parts += [f"### {_plain(run.tabulated.speaker)} (table)", _quoted(run.tabulated.text)]
    if votes:
        parts += ["## The team's vote", "\n".join(f"- {_plain(e.author(one))}: {_plain(one.option)}" for one in votes)]
    for decision in decisions:
        parts += ["## Decision", "\n".join(f"- {_plain(field)}" for field in in_full(decision).splitlines())]
    return inert("\n\n".join(parts) + "\n", for_slack=True)
