"""How far a provider's count of a prompt can be above our estimate.

No tokenizer makes more than a token of a byte, so that bounds text which no provider has counted yet. Text that one has
counted is bounded by that count. Each prompt starts with most of the one before it, so only the first margin is wide.
"""

import zlib
from collections.abc import Sequence
from dataclasses import replace

from groupchat import events as e
from groupchat.models import ModelInfo, estimate_tokens
from groupchat.prompting import rules
from groupchat.prompting.context import Prompt, SourceFrames
from groupchat.state import Counted, Run

MOST_PER_ESTIMATED = 3
_CHAT_TEMPLATE = 20


def fingerprint(run: Run, prompt: Prompt, shown: SourceFrames) -> e.Fingerprint:
    shared = (prompt.system, *prompt.transcript)
    return e.Fingerprint(fixed=_digest(_fixed(run, shown)), parts=len(shared), shared=_digest(shared))


def _fixed(run: Run, shown: SourceFrames) -> tuple[str, ...]:
    """What a prompt has however short its talk is cut."""
    return (rules.system(run), *shown.frames)


def _digest(parts: Sequence[str]) -> int:
    return zlib.crc32("\0".join(parts).encode(errors="replace"))


def uncounted(prompt: Prompt) -> int:
    """The most that a prompt can be counted at, with nothing known of it. A picture is estimated at its most."""
    text = replace(prompt, picture="").tokens
    return prompt.tokens + text * (MOST_PER_ESTIMATED - 1) + len(prompt.transcript) + _CHAT_TEMPLATE


def most_tokens(run: Run, model: ModelInfo, prompt: Prompt, shown: SourceFrames) -> int:
    """The most that a prompt with the discussion in it can be counted at, going by the best earlier count."""
    overestimate = [0]
    if counted := _counted_for(run, model):
        shared = (prompt.system, *prompt.transcript)[: counted.fingerprint.parts]
        for parts, digest, tokens in (
            (shared, counted.fingerprint.shared, counted.tokens),
            (_fixed(run, shown), counted.fingerprint.fixed, counted.fixed_at_most),
        ):
            if _digest(parts) == digest:
                overestimate.append(sum(map(estimate_tokens, parts)) * MOST_PER_ESTIMATED - tokens)
    return uncounted(prompt) - max(overestimate)


def _counted_for(run: Run, model: ModelInfo) -> Counted | None:
    """Another model's count stands in until this one has its own. Otherwise a chair could never afford to close."""
    counted = run.calls.counted
    return counted.get(model.name) or max(counted.values(), key=lambda other: other.tokens, default=None)
