"""How far a run's calls to models and tools have come, and what they cost.

A model call is charged its worst case from its start until it is settled.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from groupchat import events as e
from groupchat.cost import Spent
from groupchat.models import Fault, ToolCall
from groupchat.models.datatypes import shows_caching
from groupchat.tools import Outcome

USUAL_DENSITY = 0.75
"""Our estimate of a prompt errs high. Until a provider has counted one, costs are planned at this share of it."""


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
    last_output: int = 0
    """The tokens in the latest answer to a prompt with the discussion in it."""
    density: float = USUAL_DENSITY
    """The provider's count of the latest prompt with the discussion or a source in it, over our estimate."""
    caching: frozenset[str] = frozenset()
    """The models that have read a prompt from their cache."""
    prompt_limit: int | None = None
    """Half of the shortest prompt that a provider has found too long."""
    left_out: int = 0
    """The most of people's messages that a prompt has lacked."""
    used_up: Mapping[str, int] = field(default_factory=dict)
    """By model, the highest cap on output that its reasoning has taken all of."""
    counted: Mapping[str, Counted] = field(default_factory=dict)
    """By model, the latest prompt with the discussion in it."""

    @property
    def scale(self) -> float:
        """By what factor our estimate of a prompt is raised for its reservation."""
        return max(1, self.density)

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
        if ended.text is None or sees == "picture":
            return calls
        if shows_caching(ended.cached_tokens):
            calls = replace(calls, caching=self.caching | {started.model})
        if sees == "talk":
            output = self.last_output if e.CALL_KINDS[started.purpose].is_long else ended.output_tokens
            calls = replace(calls, counted=self._counted_after(started, ended), last_output=output)
        return replace(calls, density=ended.input_tokens / max(1, started.estimate))

    def _counted_after(self, started: e.CallStarted, ended: e.CallEnded) -> Mapping[str, Counted]:
        if started.fingerprint is None:
            return self.counted
        before, fixed = self.counted.get(started.model), ended.input_tokens
        if before and before.fingerprint.fixed == started.fingerprint.fixed:
            fixed = min(fixed, before.fixed_at_most)
        return {**self.counted, started.model: Counted(started.fingerprint, ended.input_tokens, fixed)}


@dataclass(frozen=True, slots=True)
class SideCall:
    """A call beside the talk that people's words asked for: to read a reply for a request, or to sum up so far."""

    key: str
    cause: e.Said | e.Commanded
    """The reply to read, or the request for a summary."""
    awaited: tuple[e.Awaited, ...] = ()
    """What the run was waiting for when the reply came."""
    questions: tuple[tuple[str, str], ...] = ()
    """The agents' questions that were open then."""
    answer: e.CallEnded | e.Refused | None = None
    paused_since: bool = False
    overtaken: bool = False
    """Its author has written again since, or someone has told the run to go on."""


@dataclass(frozen=True, slots=True)
class SideCalls:
    open: tuple[SideCall, ...] = ()
    count: int = 0
    """How many the run has had in all."""

    def after_a_pause(self) -> "SideCalls":
        return replace(self, open=tuple(replace(one, paused_since=True) for one in self.open))

    def answered(self, key: str, answer: e.CallEnded | e.Refused) -> "SideCalls":
        return replace(self, open=tuple(replace(one, answer=answer) if one.key == key else one for one in self.open))

    def without(self, key: str) -> "SideCalls":
        return replace(self, open=tuple(one for one in self.open if one.key != key))

    def overtaken(self, author: e.Person | None = None) -> "SideCalls":
        """Marks this author's calls as overtaken, or with no author all of them."""
        marked = (replace(one, overtaken=True) if author in (None, one.cause.by) else one for one in self.open)
        return replace(self, open=tuple(marked))


@dataclass(frozen=True, slots=True)
class ToolUse:
    """One tool call, which is proposed, vetted, perhaps approved, started and ended."""

    id: str
    speaker: str
    call: ToolCall
    answer: e.CallEnded | None
    """The model's answer that asked for it. None for an executor's run."""
    vetted: e.ToolVetted | None = None
    approval: e.Answered | None = None
    started: bool = False
    ended: e.ToolEnded | None = None

    @property
    def key(self) -> str:
        return e.result_id(self.id)

    @property
    def is_withdrawn(self) -> bool:
        return self.approval is not None and self.approval.by_replying

    @property
    def running(self) -> bool:
        return self.started and self.ended is None

    def after(self, event: e.ToolVetted | e.ToolStarted | e.ToolEnded) -> "ToolUse":
        if isinstance(event, e.ToolVetted):
            return replace(self, vetted=event)
        if isinstance(event, e.ToolStarted):
            return replace(self, started=True)
        return replace(self, ended=event)

    def end(self, outcome: Outcome, text: str, *, is_cut: bool = False) -> e.ToolEnded:
        return e.ToolEnded(use=self.id, speaker=self.speaker, call=self.call, outcome=outcome, text=text, is_cut=is_cut)
