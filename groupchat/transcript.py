"""What a program gets back from a discussion."""

from dataclasses import dataclass
from typing import Any

from groupchat import cost as groupchat_cost
from groupchat import events as e
from groupchat import wording
from groupchat.cost import Spent
from groupchat.markdown.fences import fenced
from groupchat.notebook import as_html
from groupchat.state import Entry


@dataclass(frozen=True)
class Transcript:
    """All that was said, and what came of the latest run. A notebook shows it as a conversation."""

    entries: tuple[Entry, ...]
    """Everything said, in all runs. The other fields are of the latest run."""
    reason: e.Reason | None
    """None until it has ended."""
    detail: str
    closing: e.Closing | None
    tokens: int
    usd: float | None
    """None if a model's price is not known."""
    sources: e.Sources | None = None
    """What was read, if there was anything to read."""
    output: Any = None
    """The model that was given as `output`, filled in. If it is None, `reason` and `detail` say why."""

    def _repr_html_(self) -> str:
        ending = f"Ended: {wording.ending(e.Ended(reason=self.reason))}" if self.reason else "Not ended"
        cost = groupchat_cost.cost(Spent(self.tokens, self.usd or 0, self.usd is None))
        filled = "" if self.output is None else fenced(self.output.model_dump_json(indent=2))
        read = self.sources.text if self.sources and not self.closing else ""
        return as_html(self.entries, (filled, read, self.detail, f"{ending} · {cost}"))
