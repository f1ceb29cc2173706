"""The real bot between a stand-in Slack, a scripted model and a real Redis.

`World.serve` runs it as a process. `World.start` runs the same bot in the test's own loop, which starts far sooner.
"""

import asyncio
import itertools
import logging
import os
import re
import signal
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest
import redis
from ruamel.yaml import YAML

from bot.embedded.progress import unreported
from bot.playground.fake_slack.workspace import GENERAL
from bot.serve import load_panels, running_bot
from bot.setup.settings import Settings
from bot.slack.poster import post_id
from bot.store.database import Database, Thread
from bot.store.threads import read_log
from groupchat.yaml_files import dump_yaml
from tests.support.forking import CLOCK_OFF_BY, Forked
from tests.support.scripted_model import Reply, ScriptedModel
from tests.support.slack.scripted import ScriptedSlack

ROOT = Path(__file__).parents[2]
MANIFEST = YAML(typ="safe").load(ROOT / "manifest.yml")


def panel(name="trio", agents=("Ann", "Bob", "Cy"), **keys):
    """A panel's keys, with no pace and no closing unless a test asks for them."""
    cast = [{"name": a, "instructions": f"Duty of {a}."} if isinstance(a, str) else a for a in agents]
    plain = {"selection": "round_robin", "closing": "none", "max_turns": 3, "pace": 0}
    return {"name": name, "agents": cast, **{k: v for k, v in (plain | keys).items() if v is not None}}


def held(text="Never finished."):
    """A reply that stays half written until its `hold` is set."""
    return Reply(text, hold=asyncio.Event())


def speaker(call):
    """Whom a model call is for."""
    return re.search(r"<task>\nYou are (.+?)\.\s", call.user)[1]


def body(message):
    """What a message shows."""
    texts = []
    for block in message.get("blocks") or ():
        for part in block.get("elements", ()) if block["type"] == "context" else [block]:
            if text := part.get("text"):
                texts.append(text if isinstance(text, str) else text["text"])
    return "\n".join(texts) or message["text"]


def buttons(message):
    rows = [block for block in message.get("blocks") or () if block["type"] == "actions"]
    return [button["text"]["text"] for row in rows for button in row["elements"]]


def clean_environment(folder, **variables):
    """None of the developer's own settings, and nowhere but loopback for a client to go."""
    ours = ("SLACK_", "OPENAI_", "ROUNDTABLE_", "REDIS_", "OTEL_", "ANTHROPIC_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    base = {"ROUNDTABLE_DATA_DIR": folder / "data", "ROUNDTABLE_PORT": 0, "ROUNDTABLE_LINKS": "off"}
    return kept | {name: str(value) for name, value in (base | variables).items() if value is not None}


class Program:
    """One run of `roundtable`, with all that it prints."""

    def __init__(self, process):
        self.process, self.output = process, ""
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def start(cls, *arguments, cwd, env, stdin=asyncio.subprocess.DEVNULL, fork=False, python=sys.executable):
        arguments = list(map(str, arguments))
        if fork:
            return cls(
                await Forked.start(arguments, cwd=cwd, env=env, keep_stdin_open=stdin == asyncio.subprocess.PIPE)
            )
        command = (python, "-m", "bot", *arguments)
        pipes = {"stdin": stdin, "stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
        return cls(await asyncio.create_subprocess_exec(*command, cwd=cwd, env=env, limit=2**22, **pipes))

    async def _read(self):
        async for line in self.process.stdout:
            self.output += line.decode()

    async def prints(self, pattern, timeout=60):
        async with asyncio.timeout(timeout):
            while not (match := re.search(pattern, self.output)):
                assert not self._reader.done(), f"It ended without printing {pattern!r}:\n{self.output}"
                await asyncio.sleep(0.02)
        return match

    async def exit_status(self, timeout=40):
        async with asyncio.timeout(timeout):
            await self._reader
            return await self.process.wait()

    def signal(self, number):
        if self.process.returncode is None:
            self.process.send_signal(number)

    async def kill(self):
        self.signal(signal.SIGKILL)
        await self.exit_status()


class Talk:
    """A thread, as the people in it see it."""

    def __init__(self, slack, ts, channel=GENERAL):
        self.slack, self.ts, self.channel = slack, ts, channel

    def say(self, text, **how):
        return self.slack.say(text, channel=self.channel, thread=self.ts, **how)

    @property
    def messages(self):
        return self.slack.thread(self.ts, self.channel)

    @property
    def posts(self):
        """All of the bot's messages."""
        return [message for message in self.messages if message.get("bot_id") == self.slack.bot_id]

    @property
    def turns(self):
        """Everything posted under a persona, the closing included, as (name, text)."""
        return [(message["username"], body(message)) for message in self.posts if message.get("username")]

    @property
    def statuses(self):
        return [m for m in self.posts if ".status-" in (post_id(m) or "")]

    @property
    def status(self):
        return body(self.statuses[-1]) if self.statuses else ""

    @property
    def notes(self):
        """What the bot said in its own name, status messages aside."""
        statuses = self.statuses
        return [body(m) for m in self.posts if not m.get("username") and m not in statuses]

    def reactions(self, ts):
        message = next(message for message in self.messages if message["ts"] == ts)
        return [reaction["name"] for reaction in message.get("reactions", ())]

    async def click(self, label, **how):
        """Presses the newest button with this label, once there is one."""
        offers = await self.slack.until(lambda: [m for m in self.posts if label in buttons(m)])
        self.slack.click(self.channel, offers[-1]["ts"], label, **how)

    async def has_turns(self, count):
        await self.slack.until(lambda: len(self.turns) >= count)

    async def ends(self, run=1, timeout=30):
        """Waits for that run's status to say that it has ended, and gives the status."""
        await self.slack.until(lambda: len(self.statuses) >= run and "Ended" in body(self.statuses[run - 1]), timeout)
        return body(self.statuses[run - 1])


class World:
    def __init__(self, slack, model, redis_url, folder):
        self.slack, self.model, self.redis_url, self.folder = slack, model, redis_url, folder
        self.programs = []
        self.forks = True
        """False starts each program in a new interpreter, as a user does, which takes seconds."""
        self._bots = []
        slack.subscriptions = MANIFEST["settings"]["event_subscriptions"]["bot_events"]
        slack.scopes = MANIFEST["oauth_config"]["scopes"]["bot"]
        slack.retry_delays = (0, 1, 2, 4, 8)
        (folder / "panels").mkdir()

    def environment(self, **variables):
        base = {
            "SLACK_BOT_TOKEN": self.slack.bot_token,
            "SLACK_APP_TOKEN": self.slack.app_token,
            "SLACK_API_URL": self.slack.api_url,
            "OPENAI_BASE_URL": self.model.url,
            "OPENAI_API_KEY": "sk-test-secret",
            "ROUNDTABLE_MODEL": "scripted",
            "REDIS_URL": self.redis_url,
            "ROUNDTABLE_PANELS": self.folder / "panels",
            "ROUNDTABLE_CONFIG": self.folder / "config.yml" if (self.folder / "config.yml").exists() else None,
            "ROUNDTABLE_LEASE_SECONDS": 2,
            "ROUNDTABLE_PACE_SLACK": "off",
        }
        return clean_environment(self.folder, **base | variables)

    def write(self, *panels, **config):
        """The first panel is the default."""
        for keys in panels:
            (self.folder / "panels" / f"{keys['name']}.yml").write_text(dump_yaml(keys))
        if config := ({"default_panel": panels[0]["name"]} if panels else {}) | config:
            (self.folder / "config.yml").write_text(dump_yaml(config))

    async def run(self, *arguments, stdin=asyncio.subprocess.DEVNULL, **variables):
        env = self.environment(**variables)
        program = await Program.start(*arguments, cwd=self.folder, env=env, stdin=stdin, fork=self.forks)
        self.programs.append(program)
        return program

    async def serve(self, *panels, config=None, arguments=(), **variables):
        """Starts a `serve` process and waits until it is ready. Its address is `.url`."""
        self.write(*panels, **config or {})
        program = await self.run("serve", *arguments, **variables)
        program.url = (await program.prints(r"Ready on (http://\S+)"))[1]
        return program

    async def start(self, *panels, config=None, **variables):
        """Runs the bot in this loop, with the settings that `serve` would have, until the test ends."""
        self.write(*panels, **config or {})
        settings = Settings.model_validate(self.environment(**variables))
        ready = asyncio.Event()

        async def run():
            async with running_bot(settings, *load_panels(settings), unreported, settings.data_dir) as bot:
                ready.set()
                await bot.watch()

        self._bots.append(task := asyncio.create_task(run()))
        await self.slack.until(lambda: task.result() if task.done() else ready.is_set())

    async def stop(self):
        """Shuts down the bots that `start` began."""
        bots, self._bots = self._bots, []
        for task in bots:
            task.cancel()
        stopped = asyncio.gather(*bots, return_exceptions=True)
        if bots:
            await self._end_waits_for_jobs(until=stopped)
        for outcome in await stopped:
            if isinstance(outcome, Exception):
                raise outcome

    async def _end_waits_for_jobs(self, until):
        """Has Redis time out each worker's wait for a job, which a shutdown would otherwise sit through."""
        with suppress(redis.RedisError):
            async with redis.asyncio.Redis.from_url(self.redis_url, retry=None) as client:
                while not until.done():
                    for connection in await client.client_list():
                        if connection["cmd"] == "xreadgroup":
                            await client.client_unblock(connection["id"])
                    await asyncio.wait([until], timeout=0.03)

    async def called(self, count):
        """Waits until the model has had this many calls in all, and gives the last of them."""
        await self.model.until(lambda: len(self.model.calls) >= count)
        return self.model.calls[count - 1]

    async def midway(self, *then, **how):
        """A new discussion in which Ann has said "One." and Bob is still writing. `then` is scripted after that."""
        before = len(self.model.calls)
        self.model.script("One.", held(), *then)
        talk = self.mention(**how)
        await self.called(before + 2)
        return talk

    def numbered(self):
        """Has the model answer every call with a line that is its own."""
        count = itertools.count(1)
        self.model.respond = lambda call: f"Point {next(count)}."

    def mention(self, text="what should we do?", channel=GENERAL, **how):
        ts = self.slack.say(f"@roundtable {text}".strip(), channel=channel, **how)
        return Talk(self.slack, ts, channel)

    def dump(self):
        """Every key in Redis, with its type and its value."""
        with redis.Redis.from_url(self.redis_url, decode_responses=True, encoding_errors="replace") as client:
            read = {
                "string": client.get,
                "hash": client.hgetall,
                "set": lambda key: sorted(client.smembers(key)),
                "list": lambda key: client.lrange(key, 0, -1),
                "zset": lambda key: dict(client.zrange(key, 0, -1, withscores=True)),
                "stream": client.xrange,
            }
            kinds = {key: client.type(key) for key in sorted(client.scan_iter())}
            return {key: {kind: read[kind](key)} for key, kind in kinds.items() if kind in read}

    def stored(self):
        return repr(self.dump())

    def kept(self, talk, part):
        """One of a thread's keys."""
        [value] = self.dump().get(self.key(talk, part), {"none": None}).values()
        return value

    def key(self, talk, part):
        return f"roundtable:{self.slack.team_id}:{{{talk.channel}:{talk.ts}}}:{part}"

    async def log(self, talk):
        async with redis.asyncio.Redis.from_url(self.redis_url) as client:
            return await read_log(Database(client, "roundtable", self.slack.team_id, 60), Thread(talk.channel, talk.ts))

    def clock_off_by(self, seconds):
        """The variables for a program whose time of day is wrong. Only a forked program obeys them."""
        self.forks = True
        return {CLOCK_OFF_BY: seconds}

    def expire(self, talk):
        """As when `retention` has passed."""
        with redis.Redis.from_url(self.redis_url) as client:
            client.delete(*client.keys(self.key(talk, "*")))

    async def whispered(self, user, text):
        await self.slack.until(lambda: any(e["visible_to"] == user and text in body(e) for e in self.slack.ephemerals))

    async def settled(self):
        """Waits until Slack has nothing left to deliver and the bot has nothing left to do about it."""
        with redis.Redis.from_url(self.redis_url) as client:

            def idle():
                busy = any(client.llen(key) for key in client.scan_iter("*:inbox"))
                held = any(client.hexists(key, "fence") for key in client.scan_iter("*:meta"))
                queued = any(map(client.keys, ("*:due}:records", "*{edits}:owed", "*:rereads")))
                return not self.slack.unacked and not busy and not held and not queued

            await self.slack.until(idle)


@asynccontextmanager
async def open_world(redis_url, folder, caplog, **slack_options):
    """Every test also proves that nobody was pinged, nothing crashed and every thread's keys expire."""
    async with ScriptedSlack(rates=False, **slack_options) as slack, ScriptedModel() as model:
        made = World(slack, model, redis_url, folder)
        try:
            yield made
        finally:
            for program in made.programs:
                await program.kill()
                print(program.output)
            await made.stop()
        crashes = [r for r in caplog.get_records("call") if r.exc_info and r.levelno >= logging.ERROR]
        assert [record for record in crashes if record.name.startswith(("bot", "groupchat"))] == []
        assert slack.pings == []
        assert not any("Traceback" in program.output for program in made.programs)
        with redis.Redis.from_url(redis_url) as client:
            assert [key for key in client.scan_iter("*{*}*") if client.ttl(key) == -1] == []


@pytest.fixture
async def world(redis_url, tmp_path, caplog, request):
    async with open_world(redis_url, tmp_path, caplog) as made:
        made.forks = not request.node.get_closest_marker("slow")
        yield made
