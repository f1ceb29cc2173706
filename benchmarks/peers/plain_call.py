"""What a whole `debate` costs beside its real rival: one plain call to the same model, with the same file."""

import asyncio
import itertools
import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import scenario
from benchmarks.peers.arena import Disqualified
from benchmarks.peers.caching import flatten, uncached
from groupchat import Discussion, builtin_panel
from groupchat.models import Request
from tests.support.scripted_model import Call, ScriptedModel

CACHED_PRICE = 0.1
_OPTIONS = ("Monthly", "Annual")
_QUESTION = "Monthly or Annual for our new plan?"
_CRITERIA = ("Revenue", "Churn", "Support", "Effort")
_TABLE = {
    "criteria": [{"name": name, "kind": "judgement"} for name in _CRITERIA],
    "cells": [
        {"option": one, "criterion": name, "value": "Fair on the whole"} for one in _OPTIONS for name in _CRITERIA
    ],
}
_ANSWERS = {
    "table": _TABLE,
    "options": {"options": []},
    "ballot": {"reason": "It is the safer of the two for a team of this size.", "choice": "A"},
    "write_up": {"reasons": []},
}


@dataclass(frozen=True)
class Input:
    """Sizes are in characters."""

    calls: int
    sent: int
    paid_for: float

    @classmethod
    def of(cls, calls: list[Call]) -> "Input":
        prompts = [flatten(call.body, schema_first=True) for call in calls]
        sent, new = sum(map(len, prompts)), uncached(prompts)
        return cls(len(calls), sent, new + CACHED_PRICE * (sent - new))


async def measure() -> tuple[Input, Input]:
    """Gives the input of the plain call, and then that of a framed `debate` with a table, in which nobody passes."""
    turns, debate = itertools.count(), builtin_panel("debate")

    def respond(call: Call) -> str:
        return json.dumps(_ANSWERS[call.asks_for]) if call.asks_for else scenario.speech(next(turns))

    with TemporaryDirectory() as folder:
        (file := Path(folder, "pricing.txt")).write_text(scenario.document())
        async with ScriptedModel() as model:
            model.respond, model.understand = respond, lambda call: {"panel": "debate", "options": _OPTIONS}
            models = model.models(context_tokens=200_000)
            await models.complete(Request(None, "Advise the team.", (scenario.document(),), _QUESTION, 1000))
            done = await Discussion(debate, models, choose_from=[debate]).run(_QUESTION, documents=[file])
    plain, *calls = model.calls
    spoken = sum(entry.kind == "agent" for entry in done.entries)
    if not (done.closing and done.closing.verdict and spoken == debate.max_turns):
        raise Disqualified("The debate did not take all of its turns and reach a verdict.")
    if not all(scenario.document() in call.prompt for call in calls):
        raise Disqualified("One of the debate's prompts lacked a part of the document.")
    return Input.of([plain]), Input.of([*model.small_calls, *calls])


def report() -> str:
    plain, debate = asyncio.run(measure())
    rows = (
        f"| {name} | {one.calls} | {one.sent:,} | {one.paid_for:,.0f} | {one.paid_for / plain.paid_for:.2f} |"
        for name, one in (("One plain call", plain), ("A whole `debate`", debate))
    )
    return "\n".join(("| | Calls | Characters sent | Paid for | ÷ the plain call |", "|---|---|---|---|---|", *rows))


if __name__ == "__main__":
    print(report())
