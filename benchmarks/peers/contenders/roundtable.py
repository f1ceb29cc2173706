"""This engine, through its public API. It writes no closing, since no peer does."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers.scenario import MODEL, PERSONAS, document
from benchmarks.peers.trial import PATIENCE, Discuss, Trial, main
from groupchat import Agent, Budget, Delta, Discussion, Models, Panel, Provider


def panel_for(trial: Trial) -> Panel:
    return Panel(
        name="benchmark",
        agents=tuple(Agent(name=p.name, description=p.description, instructions=p.instructions) for p in PERSONAS),
        selection="moderator" if trial.selection == "model" else trial.selection,
        closing="none",
        max_turns=trial.turns,
        # Enough that no prompt is ever cut to save money.
        budget=Budget(tokens=100_000_000, usd=1000),
    )


def models_for(trial: Trial) -> Models:
    return Models(MODEL, Provider(base_url=trial.url, context_tokens=trial.context_tokens, timeout_seconds=PATIENCE))


@asynccontextmanager
async def contender(trial: Trial) -> AsyncIterator[Discuss]:
    async with AsyncExitStack() as stack:
        models, documents = await stack.enter_async_context(models_for(trial)), []
        if trial.document == "attached":
            documents.append(Path(stack.enter_context(TemporaryDirectory()), "pricing.txt"))
            documents[0].write_text(document())

        async def discuss(topic: str) -> int:
            discussion, streamed = Discussion(panel_for(trial), models), 0
            if not trial.watched:
                transcript = await discussion.run(topic, documents=documents)
                return sum(len(entry.text) for entry in transcript.entries if entry.kind == "agent")
            async for update in discussion.stream(topic, documents=documents):
                if isinstance(update, Delta):
                    streamed += len(update.text)
            return streamed

        yield discuss


if __name__ == "__main__":
    main(contender)
