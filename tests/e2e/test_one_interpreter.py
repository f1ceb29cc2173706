"""The same typed lines give the same events in a Slack thread and in the library.

Both hosts get a random script. Each step types a line or lets the model finish, and then waits until the host is idle.
"""

import asyncio
import json
import random
import re
from itertools import product

import pytest
from redis.asyncio import Redis

from bot.store import threads
from bot.store.database import Database, Thread
from groupchat import Discussion, Panel, Sandbox, Toolbox
from groupchat import events as e
from groupchat.engine.plan import next_steps
from groupchat.state import fold
from groupchat.state.steps import Ask, Wait
from groupchat.steering.commands import COMMANDS
from tests.support.scripted_model import Reply, ScriptedModel
from tests.support.world import panel

TOPIC = "When do we launch?"
CODER = {"name": "Bob", "instructions": "Compute.", "tools": ["python"]}
PANELS = {
    "plain": panel(closing="summary", max_turns=4),
    "feedback": panel(human_input="always", closing="summary"),
    "ending": panel(human_input="terminate", max_turns=1),
    "pick": panel(selection="manual"),
    "seat": panel(agents=["Ann", {"name": "Bob", "seat": "person"}], max_turns=5),
    "approval": panel(agents=[CODER, "Ann"], max_tool_calls=2),
}
LINES = (
    # An addressed `forget` erases the log that is to be compared.
    *(phrase for command in COMMANDS for phrase in command.phrases if command.name != "forget"),
    *("pause", "continue", "Continue!", "finish", "approve", "Deny, please", "yes", "no", "approve?"),
    *("Ann", "bob", "next Bob", "Next: ann", "next Nobody", "Bob, what about cost?", "Chair, why?"),
    *("The budget is 5k.", "We should stop selling it", "aside: lunch?", "thanks"),
    *("that's enough", "hold on", "let's wrap up", "one more round", "get a lawyer in here", "next Bobb"),
    "And Berlin? with a CFO and a customer",
)
LET_THE_MODEL_FINISH = None
OF_THE_HOST = {"names", "at", "sent", "id", "by", "who", "seed", "source", "deadline"}
OF_THE_LOGS_NUMBERING = {"call", "wait", "use", "key"}
OF_COUNTING_TOKENS = {"estimate", "margin", "fingerprint", "tokens", "input_tokens", "output_tokens"}
"""A dropped call is counted by how much had streamed, and the first topic is by "Jamie" or by "User"."""


class Host:
    def __init__(self, model):
        self.model, self.holds = model, []
        self._state, self._folded = fold([]), 0
        model.respond = self._respond

    def state_after(self, log):
        """The log only grows, so only its new events are folded."""
        self._state, self._folded = fold(log[self._folded :], self._state), len(log)
        return self._state

    def _respond(self, call):
        self.holds.append(hold := asyncio.Event())
        if call.tools and not call.results:
            return Reply("Let me see.", calls=[("python", {"code": "6 * 7"})], hold=hold)
        return Reply(f"Point {len(self.holds)} here.", hold=hold)

    async def play(self, script):
        await self.begin()
        for step in script:
            log = await self._idle()
            live = self.state_after(log).live
            if step is not LET_THE_MODEL_FINISH:
                await self.type(step, between_runs=live is None)
            elif live and live.calls.unsettled:
                self.holds[-1].set()
                while len(await self.log()) == len(log):  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
        return [comparable(event) for event in await self._idle() if not isinstance(event, e.Noted)]

    async def _idle(self):
        """Waits until all that is left to do is the model's or a person's, and gives the log."""
        async with asyncio.timeout(20):
            while True:
                caught_up, log = await self.has_read_everything(), await self.log()
                state = self.state_after(log)
                if caught_up and state.run and self._only_waits(state, log):
                    return log
                await asyncio.sleep(0.01)

    def _only_waits(self, state, log):
        steps = [step for step in next_steps(state) if not isinstance(step, Wait)]
        in_flight = [call.key for call in state.run.calls.unsettled.values()]
        held = [
            event for event in log if isinstance(event, e.CallStarted) and event.purpose not in ("framing", "steering")
        ]
        all_arrived = len(self.holds) == len(held) and not any(
            getattr(step, "purpose", "") in ("framing", "steering") for step in steps
        )
        return all_arrived and [isinstance(step, Ask) and step.key for step in steps] == in_flight


class InSlack(Host):
    def __init__(self, world, client):
        super().__init__(world.model)
        self.world, self.client = world, client
        self.db = Database(client, "roundtable", world.slack.team_id, 86_400)

    async def begin(self):
        self.talk = self.world.mention(TOPIC)

    async def type(self, line, *, between_runs):
        # An answer counts only once its question has been posted, which a waiting run has done when it lets go.
        while not self.state_after(await self.log()).run.calls.unsettled and await self._is_held():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        self.talk.say(f"@roundtable {line}" if between_runs else line)

    async def _is_held(self):
        return await self.client.hexists(self.world.key(self.talk, "meta"), "fence")

    async def has_read_everything(self):
        return not self.world.slack.unacked and not await self.client.llen(self.world.key(self.talk, "inbox"))

    async def log(self):
        return await threads.read_log(self.db, Thread(self.talk.channel, self.talk.ts))


class InTheLibrary(Host):
    def __init__(self, model, keys):
        super().__init__(model)
        self.discussion = Discussion(
            Panel(**keys), model.models(), toolbox=Toolbox(sandbox=Sandbox(approval=True)), steering=True, framing=True
        )

    async def begin(self):
        self.running = asyncio.create_task(self.discussion.run(TOPIC))

    async def type(self, line, *, between_runs):
        if between_runs:
            await self.running
        self.discussion.send(line, name="Jamie")
        if self.discussion.has_follow_up:
            self.running = asyncio.create_task(self.discussion.run())
            await asyncio.sleep(0)

    async def has_read_everything(self):
        return not self.discussion._memory.inbox

    async def log(self):
        return list(map(e.parse_event, self.discussion.log))


def comparable(event):
    record = event.model_dump_json(exclude=OF_THE_HOST | OF_THE_LOGS_NUMBERING | OF_COUNTING_TOKENS)
    return json.loads(re.sub(r'"call_\d+"', '"call"', record))


def scripts():
    for name, seed in product(PANELS, range(3)):
        quick = seed == 0 and name in ("feedback", "approval")
        yield pytest.param(name, seed, marks=() if quick else pytest.mark.slow)


@pytest.mark.parametrize(("name", "seed"), list(scripts()))
async def test_the_same_lines_give_the_same_events(world, name, seed):
    dice = random.Random(f"{name}/{seed}")
    script = [LET_THE_MODEL_FINISH if dice.random() < 0.35 else dice.choice(LINES) for _ in range(40)]
    await world.start(PANELS[name], config={"sandbox": {"approval": True}})
    async with Redis.from_url(world.redis_url) as client, ScriptedModel() as model:
        library = InTheLibrary(model, PANELS[name])
        in_slack, in_the_library = await asyncio.gather(InSlack(world, client).play(script), library.play(script))
        library.discussion.stop()
        await library.running

    assert in_slack == in_the_library, script
    assert len(in_slack) > 20
