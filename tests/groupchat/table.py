"""A panel seated before the scripted model, for tests that read like a conversation."""

import itertools
import json
import re

from groupchat import Discussion, Panel, Turn, builtin_panel
from tests.support.scripted_model import Reply

TOPIC = "Should we launch in May?"


def panel(*agents, **keys):
    """Ann, Bob and Cy take one turn each, with no closing, unless a test says otherwise."""
    cast = [agent(one) if isinstance(one, str) else one for one in agents or ("Ann", "Bob", "Cy")]
    plain = {"selection": "round_robin", "closing": "none", "max_turns": 3}
    return Panel(name="test", agents=cast, **{key: value for key, value in (plain | keys).items() if value is not None})


def agent(name, **keys):
    return {"name": name, "instructions": f"Duty of {name}.", **keys}


def task(call):
    return call.user.rpartition("<task>\n")[2]


def speaker(call):
    return re.match(r"You are (.+?)\.\s", task(call))[1]


def vote(call, option, reason="It is safer."):
    letter = re.search(rf"^([A-E])\. {option}", task(call), re.MULTILINE)[1]
    return json.dumps({"reason": reason, "choice": letter})


def honest(call, tokens):
    """An answer of that many tokens, or as many as the call allows."""
    allowed = call.body.get("max_tokens") or call.body["max_completion_tokens"]
    return Reply(f"Point {len(call.prompt)}.", usage=(len(call.prompt) // 3, min(tokens, allowed)))


class Table(Discussion):
    """Keeps every update. `when` has a person act on one, before the next is sent."""

    def __init__(self, model, *agents, models=None, log=(), steering=False, choose_from=(), **keys):
        options = {"log": log, "steering": steering, "choose_from": choose_from, "wait_for_answers": True}
        super().__init__(panel(*agents, **keys), models or model.models(), **options)
        self.model, self.updates, self._cues = model, [], []

    def says(self, *replies):
        self.model.script(*replies)
        return self

    def chats(self):
        """Once the script has run out, every call gets a line of its own."""
        count = itertools.count(1)
        self.model.respond = lambda call: f"Point {next(count)}."
        return self

    def when(self, kind, act, /, **fields):
        """Cues fire once each, in order. Text is typed as a line."""
        self._cues.append((kind, fields, act))
        return self

    async def play(self, topic=TOPIC, seed=1, documents=()):
        async for update in self.stream(topic, seed=seed, documents=documents):
            self.updates.append(update)
            if self._cues:
                kind, fields, act = self._cues[0]
                if isinstance(update, kind) and all(getattr(update, key) == fields[key] for key in fields):
                    self._cues.pop(0)
                    self.send(act, name="Dana") if isinstance(act, str) else act(update)
        assert self._cues == [], "Something that the test waited for never happened."
        return self

    def seen(self, kind):
        return [update for update in self.updates if isinstance(update, kind)]

    @property
    def turns(self):
        return [(turn.speaker, turn.text) for turn in self.seen(Turn)]

    @property
    def order(self):
        return " ".join(name for name, _ in self.turns)

    @property
    def reason(self):
        return self.transcript.reason

    @property
    def card(self):
        return self.transcript.closing.text


def seated(model, name, **changes):
    """A built-in panel at the table."""
    keys = dict(builtin_panel(name)) | changes
    del keys["name"]
    return Table(model, *keys.pop("agents"), **keys)
