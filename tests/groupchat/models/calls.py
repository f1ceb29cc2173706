"""The request that these tests vary."""

from dataclasses import replace
from typing import Any

import pytest

from groupchat.models import ModelError, Models, Request

BALLOT = {"title": "Ballot", "type": "object", "properties": {}, "additionalProperties": False}


def request(**changes: Any) -> Request:
    return replace(Request(None, "Rules.", ("Ann: one", "Bob: two"), "Speak.", max_tokens=200), **changes)


async def failure_of(models: Models, **changes: Any) -> ModelError:
    with pytest.raises(ModelError) as caught:
        await models.complete(request(**changes))
    return caught.value
