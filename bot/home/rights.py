"""Who may see and change what. A button's presence proves nothing, so each change asks again."""

from dataclasses import dataclass

from bot.home import words
from bot.services import Services
from bot.slack.people import channels_of, lacking_for_channels
from bot.store.team import StoredPanel, stored_channels
from groupchat.names import canonical


class NotAllowed(Exception):
    """A refusal, whose text is shown to the person."""


@dataclass(frozen=True)
class Rights:
    """What one person may do on the Home tab. `of` refuses anyone who may not use the bot at all."""

    services: Services
    user: str
    admin: bool

    @classmethod
    async def of(cls, services: Services, user: str, team: str | None = None) -> "Rights":
        if refusal := await services.access.refusal(user, team=team):
            raise NotAllowed(refusal)
        return cls(services, user, user in services.config.admins)

    @property
    def may_edit(self) -> bool:
        return self.admin or self.services.config.workspace_panels.editors == "everyone"

    def owns(self, stored: StoredPanel) -> bool:
        return self.may_edit and stored.creator is not None and (self.admin or stored.creator == self.user)

    def require_editor(self) -> None:
        if not self.may_edit:
            raise NotAllowed(words.ADMINS_ONLY)

    def require_owner(self, stored: StoredPanel) -> None:
        self.require_editor()
        if not self.owns(stored):
            raise NotAllowed(words.NOT_YOURS if stored.creator else words.UNREADABLE)

    async def require_free_names(self, *, takes: str = "", gives_up: str = "") -> None:
        """Refuses a change of names that would change the default panel of a channel that the person is not in.

        A default that was chosen in Slack follows its panel, but one in the config file is only a name.
        """
        configured, chosen = self.services.config.channels, await stored_channels(self.services.db)
        changed = {id_ for id_, each in configured.items() if each.panel and canonical(each.panel) in (takes, gives_up)}
        changed |= {id_ for id_, each in chosen.items() if each.chose(takes)}
        if changed and not changed <= (await channels_of(self.services.slack, self.user) or set()):
            raise NotAllowed(words.DEFAULT_ELSEWHERE)

    async def require_member(self, channel: str) -> None:
        """Refuses anyone who is not in the channel, even an admin: a private channel's brief is for its members."""
        self.require_editor()
        if refusal := await self.services.access.refusal(self.user, channel=channel):
            raise NotAllowed(refusal)
        joined = await channels_of(self.services.slack, self.user)
        if joined is None:
            raise NotAllowed(words.channels_unknown(lacking_for_channels(self.services.slack.me)))
        if channel not in joined:
            raise NotAllowed(words.NOT_A_MEMBER)
