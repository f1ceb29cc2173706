"""One thing that a person did, with all that it takes to decide what it means."""

from dataclasses import dataclass

from bot.discussions.view import ThreadView
from bot.services import Services
from bot.store.incoming import Incoming
from bot.store.threads import Lease
from groupchat.host import State
from groupchat.host import events as e


@dataclass(frozen=True)
class InputContext:
    services: Services
    lease: Lease
    view: ThreadView
    state: State
    incoming: Incoming

    @property
    def bot_name(self) -> str:
        return self.services.slack.me.name

    async def by(self) -> e.Person:
        incoming = self.incoming
        if incoming.workflow:
            return e.Person(id=incoming.user, name=incoming.workflow)
        return await self.services.people.person(incoming.user)

    def is_in_charge(self, owner: e.Person | None) -> bool:
        return self.incoming.user in (owner and owner.id, *self.services.config.admins)

    def note(self, text: str) -> list[e.Event]:
        return [e.Noted(id=self.incoming.id, note=text)]

    def whisper(self, text: str) -> list[e.Event]:
        self.view.whisper(self.incoming.user, text)
        return []

    def ended(self, reason: e.Reason, by: e.Person | None = None) -> e.Ended:
        incoming = self.incoming
        return e.Ended(id=f"end:{incoming.id}", sent=incoming.sent, by=by, reason=reason, withheld=self.view.withheld)
