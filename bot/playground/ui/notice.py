"""What the page says about the model."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Notice:
    title: str
    detail: str = ""
    done_bytes: int | None = None
    total_bytes: int | None = None
    state: Literal["working", "ready", "failed"] = "working"
