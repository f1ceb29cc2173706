"""AG2's `GroupChat`. Its model calls block, so it gets a thread for each discussion, and it prints nothing."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import httpx
from autogen import ConversableAgent, GroupChat, GroupChatManager, LLMConfig
from autogen.events.client_events import StreamEvent
from autogen.io import IOStream

from benchmarks.peers.scenario import MODEL, PERSONAS
from benchmarks.peers.trial import PATIENCE, Discuss, Trial, main


class _SharedClient(httpx.Client):
    """AG2 copies its configuration. Without this, every agent would build a client and load the CA bundle."""

    def __deepcopy__(self, memo: object) -> "_SharedClient":
        return self


class _Counter:
    """Stands in for the console."""

    streamed = 0

    def send(self, message: object) -> None:
        if isinstance(message, StreamEvent):
            self.streamed += len(message.content.content)

    def print(self, *objects: object, **options: object) -> None:
        pass


@asynccontextmanager
async def contender(trial: Trial) -> AsyncIterator[Discuss]:
    limits = httpx.Limits(max_connections=1000, max_keepalive_connections=100)  # As the SDK's own client has.
    with (
        _SharedClient(limits=limits, timeout=PATIENCE) as http,
        ThreadPoolExecutor(trial.at_once) as threads,
    ):
        entry = {"model": MODEL, "base_url": trial.url, "api_key": "unused", "http_client": http}
        streaming, whole = LLMConfig({**entry, "stream": True}), LLMConfig(entry)

        def discuss(topic: str) -> int:
            agents = [
                ConversableAgent(
                    p.name, p.instructions, description=p.description, llm_config=streaming, human_input_mode="NEVER"
                )
                for p in PERSONAS
            ]
            chooses = trial.selection == "model"
            # The topic counts as a round.
            chat = GroupChat(
                agents, max_round=trial.turns + 1, speaker_selection_method="auto" if chooses else "round_robin"
            )
            manager = GroupChatManager(chat, llm_config=whole if chooses else False, silent=True)
            counter = _Counter()
            with IOStream.set_default(counter):
                asker = ConversableAgent("User", human_input_mode="NEVER")
                asker.initiate_chat(manager, message=topic, silent=True, summary_method=None)
            return counter.streamed

        yield lambda topic: asyncio.get_running_loop().run_in_executor(threads, discuss, topic)


if __name__ == "__main__":
    main(contender)
