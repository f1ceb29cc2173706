"""Calling language models."""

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

__all__ = [
    "Completion",
    "Fault",
    "ModelError",
    "ModelInfo",
    "Models",
    "Price",
    "Provider",
    "Request",
    "Round",
    "ToolCall",
    "ToolSpec",
    "Usage",
    "estimate_tokens",
]
