"""This engine alone, in one long discussion: what each turn costs, and what taking it up again costs."""

import asyncio
import json
import time
from itertools import pairwise

from benchmarks.peers.contenders.roundtable import models_for, panel_for
from benchmarks.peers.scenario import topic
from benchmarks.peers.trial import Trial
from groupchat import Delta, Discussion, Turn


async def _measure(trial: Trial) -> dict[str, object]:
    turns, resumes, streamed = [], [], []
    panel = panel_for(trial)
    async with models_for(trial) as models:
        for case in range(trial.repeats):
            discussion = Discussion(panel, models)
            marks, shown = [time.process_time()], 0
            async for update in discussion.stream(topic(case)):
                if isinstance(update, Delta):
                    shown += len(update.text)
                elif isinstance(update, Turn):
                    marks.append(time.process_time())
            turns.append([after - before for before, after in pairwise(marks)])
            streamed.append(shown)
            log = discussion.log
            before = time.process_time()
            Discussion(panel, models, log=log)
            resumes.append(time.process_time() - before)
    return {"turn_seconds": turns, "resume_seconds": resumes, "streamed": streamed}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(_measure(Trial.from_argument()))))
