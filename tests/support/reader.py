"""A scripted model that takes a built-in panel to its card, looks through parts, and may cache."""

import json
import re

from tests.groupchat.table import vote
from tests.support.scripted_model import Reply

DEAR = {"input": 3, "output": 15, "cached_input": 0.3}


def reading(model, *, picks="", caches=False):
    """It picks the passages that have `picks`. With None, its answers to a part cannot be read."""
    seen = set()

    def text_for(call):
        match call.asks_for:
            case "passages" if picks is None:
                return "This part is about several things."
            case "passages":
                numbers = re.findall(rf"^\[(\d+)\] .*{picks}", call.user, re.MULTILINE) if picks else []
                return json.dumps({"passages": list(map(int, numbers)), "about": "Routine terms"})
            case "options":
                return json.dumps({"options": ["Take A", "Take B"]})
            case "ballot":
                return vote(call, "Take A")
        return f"Point {len(model.calls)}. " + "It has a reason. " * 30

    def respond(call):
        sources = call.prompt.rpartition("</quoted>")[0]
        cached = len(sources) // 4 if caches and sources in seen else 0
        seen.add(sources)
        return Reply(chunks=[text_for(call)], cached=cached)

    model.respond = respond


def parts(model):
    return [call for call in model.calls if call.asks_for == "passages"]


def talk_calls(model):
    return [call for call in model.calls if call.asks_for != "passages"]
