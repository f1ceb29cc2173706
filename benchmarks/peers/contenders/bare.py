"""The floor: the loop that anyone would write around the `openai` SDK, with its default transport."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import cycle, islice

from openai import AsyncOpenAI

from benchmarks.peers.scenario import MODEL, PERSONAS
from benchmarks.peers.trial import PATIENCE, Discuss, Trial, main


@asynccontextmanager
async def contender(trial: Trial) -> AsyncIterator[Discuss]:
    async with AsyncOpenAI(base_url=trial.url, api_key="unused", timeout=PATIENCE) as client:

        async def discuss(topic: str) -> int:
            streamed = 0
            history = [{"role": "user", "content": topic}]
            for persona in islice(cycle(PERSONAS), trial.turns):
                messages = [{"role": "system", "content": persona.instructions}, *history]
                stream = await client.chat.completions.create(model=MODEL, messages=messages, stream=True)
                words = [text async for chunk in stream if chunk.choices and (text := chunk.choices[0].delta.content)]
                history.append({"role": "user", "name": persona.name, "content": "".join(words)})
                streamed += len(history[-1]["content"])
            return streamed

        yield discuss


if __name__ == "__main__":
    main(contender)
