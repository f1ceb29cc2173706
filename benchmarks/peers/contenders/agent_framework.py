"""Microsoft Agent Framework's `GroupChatBuilder`, with a `selection_func` or an `orchestrator_agent`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agent_framework import Agent, AgentResponseUpdate
from agent_framework_openai import OpenAIChatCompletionClient
from agent_framework_orchestrations import GroupChatBuilder, GroupChatState
from openai import AsyncOpenAI

from benchmarks.peers.scenario import CHAIR, MODEL, PERSONAS
from benchmarks.peers.trial import PATIENCE, Discuss, Trial, main


def _in_turn(state: GroupChatState) -> str:
    return PERSONAS[state.current_round % len(PERSONAS)].name


@asynccontextmanager
async def contender(trial: Trial) -> AsyncIterator[Discuss]:
    sdk = AsyncOpenAI(base_url=trial.url, api_key="unused", timeout=PATIENCE)
    client = OpenAIChatCompletionClient(model=MODEL, async_client=sdk)

    async def discuss(topic: str) -> int:
        agents = [Agent(client, p.instructions, name=p.name, description=p.description) for p in PERSONAS]
        chooses = trial.selection == "model"
        workflow = GroupChatBuilder(
            participants=agents,
            orchestrator_agent=Agent(client, CHAIR, name="Chair") if chooses else None,
            selection_func=None if chooses else _in_turn,
            max_rounds=trial.turns,
            intermediate_output_from=agents,
        ).build()
        streamed = 0
        async for event in workflow.run(topic, stream=True):
            if event.type == "intermediate" and isinstance(event.data, AgentResponseUpdate):
                streamed += len(event.data.text)
        return streamed

    async with sdk:
        yield discuss


if __name__ == "__main__":
    main(contender)
