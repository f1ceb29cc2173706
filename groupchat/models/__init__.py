"""Calls language models.

`client.Models` resolves a model's name to an `endpoint`, which picks one of three APIs. Each API has a folder, in which
`request.py` writes the body and `answer.py` reads what comes back. How providers differ is data in `profiles`.
A request goes out through the provider's SDK, over our own `transport`.
"""

from groupchat.models.catalog import ModelInfo, Price
from groupchat.models.client import Models
from groupchat.models.datatypes import (
    Completion,
    Fault,
    ModelError,
    Request,
    Round,
    ToolCall,
    ToolSpec,
    Usage,
    estimate_tokens,
)
from groupchat.models.provider import Provider
