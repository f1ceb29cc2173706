"""The model and its provider: what they answer, how they fail, and their own record of both."""

import itertools
import json
import random
import re
import time
from collections import Counter, defaultdict

from benchmarks.chaos.evidence import Call, Outcome
from groupchat.models import Usage
from tests.support import scripted_model
from tests.support.scripted_model import Failure, Raw, Reply, Scripted, event

MODEL_TIMEOUT = 4
AT_LENGTH = "Go into detail."
"""In a question, this has the second turn take many posts."""

OPTIONS = ("Lisbon", "Prague")

_DETAILS = 130
"""Headings, of which one message holds only so many."""
_DISCUSSION = re.compile(r"(?:Question|Remark) (\d+)[?-]")
_SPEAKER = re.compile(r"<task>\nYou are (\w+)")


def _structured(schema: str | None, answer: str) -> str:
    """Puts the answer in the shape that a verdict's calls ask for."""
    shapes = {
        "options": {"note": answer, "options": OPTIONS},
        "ballot": {"reason": answer, "choice": "A"},
        "write_up": {"reasons": [{"reason": answer}]},
    }
    return json.dumps(shapes[schema]) if schema in shapes else answer


class Model:
    def __init__(self, chance: random.Random, injected: Counter[str]) -> None:
        self._chance, self._injected = chance, injected
        self._serial = itertools.count(1)
        self.calls: dict[int, list[Call]] = defaultdict(list)
        """By the number of their discussion."""
        self.faulty = True
        self.outage: Failure | None = None
        """The answer to every request, while there is one."""

    def respond(self, request: scripted_model.Call) -> Scripted:
        discussion, speaker = _DISCUSSION.search(request.prompt), _SPEAKER.search(request.user)
        assert discussion, request.prompt
        name, serial = speaker[1] if speaker else "", next(self._serial)
        kind = "Ballot" if request.schema == "ballot" else {"": "Reading", "Chair": "Summary"}.get(name, "Point")
        answer = f"{kind} {serial}."
        text = _structured(request.schema, answer)
        if AT_LENGTH in request.prompt and request.prompt.count("Point ") == 1:
            text += "".join(f"\n\n## Detail {serial}-{number}." for number in range(_DETAILS))
        # No estimate could come to the same figures.
        usage = Usage(len(request.prompt) // 4, len(text) // 4 + 20 + serial % 7)
        outcome, reply = self._choose(text, usage)
        self.calls[int(discussion[1])].append(Call(time.time(), name, request.prompt, answer, usage, outcome))
        return reply

    def _choose(self, text: str, usage: Usage) -> tuple[Outcome, Scripted]:
        chance = self._chance
        if self.outage:
            self._injected[f"request refused with {self.outage.status} in an outage"] += 1
            return Outcome.REFUSED, self.outage
        if self.faulty and chance.random() < 0.08:
            faults: dict[str, tuple[Outcome, Scripted]] = {
                "model stalled": (Outcome.BROKEN, Raw(event({"content": text}), then="hang")),
                "model broke off": (Outcome.BROKEN, Raw(event({"content": text}), then="drop", gap=0.2)),
                "model answered 500": (Outcome.REFUSED, Failure(500)),
            }
            name = chance.choice(list(faults))
            self._injected[name] += 1
            return faults[name]
        return Outcome.ANSWERED, Reply(
            chunks=(text[:5], text[5:]),
            delay=chance.uniform(0.1, 0.6),
            gap=chance.uniform(0.1, 0.4),
            usage=(usage.input_tokens, usage.output_tokens),
        )
