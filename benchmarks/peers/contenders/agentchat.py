"""AutoGen's AgentChat: `RoundRobinGroupChat`, and `SelectorGroupChat` with its default prompt."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.messages import ModelClientStreamingChunkEvent
from autogen_agentchat.teams import RoundRobinGroupChat, SelectorGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient

from benchmarks.peers.scenario import MODEL, PERSONAS
from benchmarks.peers.trial import PATIENCE, Discuss, Trial, main


@asynccontextmanager
async def contender(trial: Trial) -> AsyncIterator[Discuss]:
    client = OpenAIChatCompletionClient(model=MODEL, base_url=trial.url, api_key="unused", timeout=PATIENCE)

    async def discuss(topic: str) -> int:
        agents = [
            AssistantAgent(
                p.name, client, description=p.description, system_message=p.instructions, model_client_stream=True
            )
            for p in PERSONAS
        ]
        if trial.selection == "model":
            team = SelectorGroupChat(agents, client, max_turns=trial.turns)
        else:
            team = RoundRobinGroupChat(agents, max_turns=trial.turns)
        streamed = 0
        async with aclosing(team.run_stream(task=topic)) as messages:
            async for message in messages:
                if isinstance(message, ModelClientStreamingChunkEvent):
                    streamed += len(message.content)
        return streamed

    try:
        yield discuss
    finally:
        await client.close()


if __name__ == "__main__":
    main(contender)
