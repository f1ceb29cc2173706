"""What the stub saw of a trial, and whether that was the work that was set."""

from dataclasses import dataclass, field

from benchmarks.peers.scenario import speech
from benchmarks.peers.trial import Trial


@dataclass
class Seen:
    calls: int = 0
    turns: list[int] = field(default_factory=list)
    """Of each discussion."""
    unstreamed: int = 0
    abridged: int = 0
    """Turns whose prompt lacked an earlier turn."""
    prompt_sizes: list[int] = field(default_factory=list)
    """This and the rest are of the first discussion, in characters."""
    uncached: int = 0
    uncached_with_schema: int = 0


def shortfall(trial: Trial, seen: Seen, streamed: list[int]) -> str | None:
    """Why the trial's figures cannot be used, if they cannot."""
    if seen.turns != [trial.turns] * (trial.repeats * trial.at_once):
        return f"held {len(seen.turns)} discussions of {sorted(set(seen.turns))} turns"
    if seen.unstreamed:
        return f"asked for {seen.unstreamed} turns unstreamed"
    if seen.abridged and not trial.context_tokens:
        return f"left earlier turns out of {seen.abridged} prompts"
    if min(streamed) < (sent := sum(len(speech(turn)) for turn in range(trial.turns))):
        return f"passed on only {min(streamed)} of {sent} characters as deltas"
    return None
