"""Failures that a test orders in advance."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.playground.fake_slack.workspace import Json

FaultHook = Callable[[str, Json], str | None]


@dataclass
class PlannedFault:
    method: str
    how: str
    times: float
    when: Callable[[Json], object] | None


class Faults:
    def __init__(self) -> None:
        self.planned: list[PlannedFault] = []
        self.hook: FaultHook | None = None

    def next_for(self, method: str, args: Json) -> str | None:
        for fault in self.planned:
            if fault.method == method and fault.times > 0 and (fault.when is None or fault.when(args)):
                fault.times -= 1
                return fault.how
        return self.hook(method, args) if self.hook else None
