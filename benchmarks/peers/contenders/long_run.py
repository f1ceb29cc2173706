"""This engine alone, in long discussions: what an early and a late turn cost, and what taking one up again costs.

A machine's speed drifts by more than the difference being measured. So one discussion's last turns alternate with
the next one's early turns, and each waits, at no cost, while the other has its turn.
"""

import asyncio
import json
import time

from benchmarks.peers.contenders.roundtable import models_for, panel_for
from benchmarks.peers.scenario import EARLY_TURN, WINDOW, topic
from benchmarks.peers.trial import Trial
from groupchat import Delta, Discussion, Turn


class _Stepped:
    def __init__(self, discussion: Discussion, case: int) -> None:
        self.discussion, self._updates = discussion, discussion.stream(topic(case))
        self.turns = self.streamed = 0

    async def turn(self) -> float:
        """The CPU seconds that one more turn takes."""
        before = time.process_time()
        async for update in self._updates:
            if isinstance(update, Delta):
                self.streamed += len(update.text)
            elif isinstance(update, Turn):
                break
        self.turns += 1
        return time.process_time() - before

    async def reach(self, turn: int) -> None:
        while self.turns < turn:
            await self.turn()


async def _measure(trial: Trial) -> dict[str, object]:
    early, late, resumes = [], [], []
    panel = panel_for(trial)
    async with models_for(trial) as models:
        runs = [_Stepped(Discussion(panel, models), case) for case in range(trial.repeats)]
        for older, newer in zip(runs, [*runs[1:], None], strict=True):
            await older.reach(trial.turns - WINDOW)
            if newer:
                await newer.reach(EARLY_TURN - WINDOW)
                for _ in range(WINDOW):
                    early.append(await newer.turn())
                    late.append(await older.turn())
            await older.reach(trial.turns + 1)  # One more than there are, which runs it to its end.
            log = older.discussion.log
            before = time.process_time()
            Discussion(panel, models, log=log)
            resumes.append(time.process_time() - before)
    return {"early": early, "late": late, "resume_seconds": resumes, "streamed": [run.streamed for run in runs]}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(_measure(Trial.from_argument()))))
