"""Turning one thing that a person did into events, which depends on where the discussion stands."""

import secrets
import time
from dataclasses import dataclass

from bot.services import Services
from bot.slack import history, steering, words
from bot.slack.requests import follow_up, is_thanks, split_panel
from bot.slack.stage import ThreadStage
from bot.store.incoming import Incoming
from bot.store.threads import Lease
from groupchat import Panel
from groupchat import events as e
from groupchat.commands import Command, addressee, bare_words, read_command
from groupchat.panel import MAX_TOPIC
from groupchat.state import Run, State

HINT_SECONDS = 120


@dataclass(frozen=True)
class Interpreter:
    services: Services
    lease: Lease
    stage: ThreadStage
    state: State
    incoming: Incoming

    @property
    def _me(self) -> str:
        return self.services.slack.me.name

    async def events(self) -> list[e.Event]:
        incoming, run = self.incoming, self.state.live
        if incoming.id in self.state.inputs:
            return []
        if run and steering.stops(incoming, run):
            # No name is looked up here: nothing may stand between a stop and the request that it closes.
            return [self._ended(e.Reason.STOPPED, by=e.Person(id=incoming.user, name=""))]
        if incoming.kind == "removed" and run and incoming.sent >= run.opened.sent:
            return [self._ended(e.Reason.ABANDONED)]
        if incoming.kind == "click" and incoming.text.endswith(":share"):
            return await self._share(incoming.text.partition(":")[0])
        if incoming.kind == "click" and run:
            return [event for event in steering.click(incoming, await self._by(), run) if self._may_answer(event, run)]
        if incoming.kind != "message":
            return []
        text = await self.services.people.plain(incoming.text)
        if incoming.mentioned and (answer := await self._about_us(text)):
            return self._note(answer)
        if run:
            return steering.reply(incoming, text, await self._by(), run)
        return await self._between_runs(text)

    def _ended(self, reason: e.Reason, by: e.Person | None = None) -> e.Ended:
        return e.Ended(id=self.incoming.id, sent=self.incoming.sent, by=by, reason=reason, withheld=self.stage.withheld)

    def _note(self, text: str) -> list[e.Event]:
        return [e.Noted(id=self.incoming.id, note=text)]

    async def _by(self) -> e.Person:
        return await self.services.people.person(self.incoming.user)

    def _may_answer(self, event: e.Event, run: Run) -> bool:
        waits = run.waits.values()
        who = next((wait.who for wait in waits if isinstance(event, e.Answered) and wait.id == event.wait), None)
        if who is None or self.incoming.user in (who.id, *self.services.config.admins):
            return True
        self.stage.whisper(self.incoming.user, words.only_for(who))
        return False

    async def _about_us(self, text: str) -> str | None:
        shelf = self.services.shelf
        if bare_words(text) == "help" or not text.strip(" .,?!"):
            return words.help_text(self._me, shelf.default)
        if bare_words(text) == "panels":
            return words.panel_list(self._me, shelf.panels.values(), shelf.default)
        return None

    async def _share(self, number: str) -> list[e.Event]:
        card = next((entry for entry in reversed(self.state.entries) if entry.id == f"closing:{number}"), None)
        if card is None or f"share:{number}" in self.state.inputs:
            return []
        note = words.shared((await self._by()).name, card.text)
        return [e.Noted(id=f"share:{number}", note=note, broadcast=True)]

    async def _between_runs(self, text: str) -> list[e.Event]:
        incoming, last = self.incoming, self.state.run
        command = read_command(text, last.panel.names if last else ())
        ended = last.ended if last else None
        if last and ended and incoming.sent < max(last.opened.sent, ended.sent):
            return []  # Meant for the run that is over. The next run reads it from the thread.
        failed = ended is not None and ended.reason is e.Reason.FAILED
        if last and command == Command("continue") and (incoming.mentioned or failed):
            return await self._again(last.opened if failed else self.state.basis or last.opened)
        if not incoming.mentioned:
            if last and not command and not steering.is_for_colleagues(incoming, text):
                await self._hint(last)
            return []
        if command and not command.agent:
            self.stage.whisper(incoming.user, words.NOTHING_RUNNING)
            return []
        if is_thanks(text):
            self.stage.react(incoming.id, "pray")
            return []
        return await self._start(text, command.agent if command else None)

    async def _hint(self, last: Run) -> None:
        recent = last.ended and time.time() - last.ended.at < HINT_SECONDS
        if recent and await self.lease.first_time(f"hint:{last.number}"):
            self.stage.whisper(self.incoming.user, words.hint(self._me))

    async def _start(self, text: str, to: str | None) -> list[e.Event]:
        shelf, basis = self.services.shelf, self.state.basis
        name, topic = split_panel(text, {*shelf.panels, *shelf.broken})
        if len(topic) > MAX_TOPIC:
            return [e.Noted(id=f"refused:{self.incoming.id}", note=words.topic_too_long(len(topic)))]
        if name is None and basis:
            to = to or addressee(topic, (*(agent.name for agent in basis.panel.personas), basis.panel.moderator.name))
            return await self._open(follow_up(basis.panel, to), topic, to=to, follow_up=True)
        panel = shelf.panels.get(name) if name else shelf.default
        if panel is None:
            return self._note(words.broken_panel(shelf.broken[name or ""]))
        if not topic and basis:
            return await self._open(panel, basis.text, source=basis.source or basis.id)
        return await self._open(panel, topic)

    async def _again(self, opened: e.Opened) -> list[e.Event]:
        """With the panel as it is defined now, in case it was mended."""
        panel = (None if opened.follow_up else self.services.shelf.get(opened.panel.name)) or opened.panel
        source = opened.source or opened.id
        return await self._open(panel, opened.text, source=source, to=opened.to, follow_up=opened.follow_up)

    async def _open(
        self, panel: Panel, topic: str, *, source: str = "", to: str | None = None, follow_up: bool = False
    ) -> list[e.Event]:
        services, incoming, thread = self.services, self.incoming, self.lease.thread
        messages = await history.read(services, thread)
        earlier = await history.before(services, messages or [], incoming.sent, self.state)
        if not topic and not earlier and not self.state.entries:
            return self._note(words.ask_for_topic(self._me, panel))
        await history.catch_up(services, thread, messages or [], incoming.sent, again=True)
        opened = e.Opened(
            id=incoming.id,
            sent=incoming.sent,
            by=await self._by(),
            text=topic or words.THREAD_AS_TOPIC,
            source=source,
            panel=panel,
            seed=secrets.randbits(32),
            to=to,
            follow_up=follow_up,
        )
        unread = messages is None and thread.ts != incoming.id
        return [*earlier, opened, *([e.Noted(note=words.COULD_NOT_READ)] if unread else [])]
