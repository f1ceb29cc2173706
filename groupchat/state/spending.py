"""A run's model calls and what they cost. A call is charged its worst case from its start until it is settled."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from groupchat import events as e
from groupchat.cost import Spent
from groupchat.models import Fault


@dataclass(frozen=True, slots=True)
class Counted:
    """A prompt that a provider has counted."""

    fingerprint: e.Fingerprint
    tokens: int
    fixed_at_most: int
    """The lowest count of any prompt with these rules and sources."""


@dataclass(frozen=True, slots=True)
class Calls:
    """A run's model calls: those in flight, what the rest cost, and what they showed about the models."""

    unsettled: Mapping[int, e.CallStarted] = field(default_factory=dict)
    settled: Spent = field(default_factory=Spent)
    models: Mapping[str, str] = field(default_factory=dict)
    """The model that each speaker last ran on."""
    last_answered: tuple[e.CallStarted, e.CallEnded] | None = None
    """The latest answered call that had the discussion in its prompt."""
    prompt_limit: int | None = None
    """Half of the shortest prompt that a provider has found too long."""
    left_out: int = 0
    """The most of people's messages that a prompt has lacked."""
    used_up: Mapping[str, int] = field(default_factory=dict)
    """By model, the highest cap on output that its reasoning has taken all of."""
    counted: Mapping[str, Counted] = field(default_factory=dict)
    """By model, the latest prompt with the discussion in it."""

    @property
    def spent(self) -> Spent:
        total = self.settled
        for call in self.unsettled.values():
            total = total.plus(call.tokens, call.usd)
        return total

    def after_start(self, call: e.CallStarted) -> "Calls":
        return replace(
            self,
            unsettled={**self.unsettled, call.call: call},
            models={**self.models, call.speaker: call.model},
            left_out=max(self.left_out, call.left_out),
        )

    def after_end(self, ended: e.CallEnded) -> "Calls":
        unsettled = dict(self.unsettled)
        started = unsettled.pop(ended.call)
        calls = replace(
            self, unsettled=unsettled, settled=self.settled.plus(ended.input_tokens + ended.output_tokens, ended.usd)
        )
        if ended.used_up > self.used_up.get(started.model, 0):
            calls = replace(calls, used_up={**self.used_up, started.model: ended.used_up})
        sees = e.CALL_KINDS[started.purpose].sees
        if sees == "message":
            return calls
        if ended.fault is Fault.TOO_LONG and sees != "picture":
            half = started.estimate // 2
            return replace(calls, prompt_limit=min(half, self.prompt_limit or half))
        if ended.text is not None and sees == "talk":
            return replace(calls, last_answered=(started, ended), counted=self._counted_after(started, ended))
        return calls

    def _counted_after(self, started: e.CallStarted, ended: e.CallEnded) -> Mapping[str, Counted]:
        if started.fingerprint is None:
            return self.counted
        before, fixed = self.counted.get(started.model), ended.input_tokens
        if before and before.fingerprint.fixed == started.fingerprint.fixed:
            fixed = min(fixed, before.fixed_at_most)
        return {**self.counted, started.model: Counted(started.fingerprint, ended.input_tokens, fixed)}
