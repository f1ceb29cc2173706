"""How much of a series of prompts an ideal prefix cache would miss."""

import json
from collections.abc import Sequence
from typing import Any


def flatten(request: dict[str, Any], *, schema_first: bool = False) -> str:
    """A request's messages as one text, as a chat template would join them.

    Some providers put a response schema ahead of the messages, where it is part of the prefix.
    """
    schema = request.get("response_format") if schema_first else None
    parts = [json.dumps(schema)] if schema else []
    for message in request["messages"]:
        content = message.get("content") or ""
        text = content if isinstance(content, str) else "".join(part["text"] for part in content)
        label = " ".join(filter(None, (message["role"], message.get("name"))))
        parts.append(f"{label}: {text}")
    return "\n".join(parts)


def _shared(one: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def uncached(prompts: Sequence[str]) -> int:
    """The sum of each prompt's length less its longest common prefix with an earlier one."""
    return sum(
        len(prompt) - max((_shared(prompt, earlier) for earlier in prompts[:place]), default=0)
        for place, prompt in enumerate(prompts)
    )
