"""One item from a thread's inbox, with all that it takes to act on it."""

import secrets
from dataclasses import dataclass
from functools import partial

from bot import audit
from bot.services import Services
from bot.slack.replies import Replies
from bot.store.incoming import Incoming
from bot.store.lease import Lease
from bot.workspace import rules
from groupchat import Person
from groupchat import events as e
from groupchat.catalog import PanelSet
from groupchat.host import Snapshot, acts


@dataclass(frozen=True)
class ThreadInput:
    services: Services
    lease: Lease
    replies: Replies
    state: Snapshot
    incoming: Incoming

    @property
    def bot_name(self) -> str:
        return self.services.slack.me.name

    async def person(self) -> Person:
        incoming = self.incoming
        if incoming.workflow:
            return Person(id=incoming.user, name=incoming.workflow)
        return await self.services.people.person(incoming.user)

    def interpret(self, act: acts.Act, by: Person | None = None, panels: PanelSet | None = None) -> acts.Meaning:
        """Asks the engine what an act means. A name and the panels take time to fetch, so both are optional."""
        services, incoming = self.services, self.incoming
        actor = acts.Actor(
            by or Person(id=incoming.user, name=""),
            panels or services.panel_set,
            seed=secrets.randbits(32),
            id=incoming.id,
            sent=incoming.sent,
            admin=incoming.user in services.config.admins,
            objection=partial(rules.objection, services),
            listens=services.config.steering,
            opens_on_request=True,
            counts_votes=True,
        )
        return self.state.interpret(actor, act)

    def audit(self, action: audit.Action, **about: object) -> None:
        audit.in_thread(action, self.incoming.user, self.lease.db.team, self.lease.thread, **about)

    def note(self, text: str) -> list[e.Event]:
        """Gives an answer that everyone in the thread sees."""
        return [e.Noted(id=self.incoming.id, note=text)]

    def whisper(self, text: str) -> list[e.Event]:
        """Gives an answer that only this person sees. It is not logged."""
        self.replies.whisper(self.incoming, text)
        return []
