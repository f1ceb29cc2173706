"""Decides who may start, steer or approve anything, and where."""

from bot.setup.config import AccessRules
from bot.slack import words
from bot.slack.api import Identity, Json
from bot.slack.people import People


def is_direct(channel: str) -> bool:
    return channel.startswith("D")


class Access:
    """Applies the operator's access rules to people, channels and workflows."""

    def __init__(self, rules: AccessRules, admins: tuple[str, ...], me: Identity, people: People) -> None:
        self._rules, self._admins, self._me, self._people = rules, admins, me, people

    def channel_refusal(self, channel: str) -> str | None:
        if is_direct(channel):
            return None if self._rules.direct_messages else words.NO_DIRECT_MESSAGES
        if self._rules.channels and channel not in self._rules.channels:
            return words.CHANNEL_NOT_ALLOWED
        return None

    async def refusal(
        self, user: str, channel: str | None = None, team: str | None = None, *, shared: bool = False
    ) -> str | None:
        """Returns why the person may not use the bot, or None if they may.

        `team` is the person's team, and `shared` says that the channel has outsiders, where the event tells us.
        """
        if channel and (refusal := self.channel_refusal(channel)):
            return refusal
        if user in self._admins or user in self._rules.people:
            return None
        if self._rules.people:
            return words.PERSON_NOT_ALLOWED
        if not self._rules.outsiders and await self._is_outsider(user, team, shared):
            return words.NOT_FOR_OUTSIDERS
        return None

    async def is_full_member(self, user: str) -> bool:
        """Whether the person is known to be able to read every public channel, unlike a guest or an outsider."""
        profile = await self._people.profile(user)
        if not profile or profile.get("is_restricted") or profile.get("is_ultra_restricted"):
            return False
        return not await self._is_outsider(user, None, shared=True)

    async def _is_outsider(self, user: str, team: str | None, shared: bool) -> bool:
        profile, me = await self._people.profile(user), self._me
        if profile.get("is_stranger"):
            return True
        if me.enterprise and (profile.get("enterprise_user") or {}).get("enterprise_id") == me.enterprise:
            return False
        teams = {profile.get("team_id"), team} - {None}
        # Where outsiders can be present, someone whose team is unknown is taken for one.
        if not teams:
            return shared
        return not teams <= {me.team, me.enterprise}

    def takes_workflow(self, message: Json) -> bool:
        """Whether the message is from a workflow or an app that the operator allows to start discussions."""
        allowed = self._rules.workflows
        ids = {message.get("bot_id"), message.get("app_id"), message.get("workflow_id")}
        if not message.get("bot_id") or message["bot_id"] == self._me.bot:
            return False
        return ("all" in allowed and bool(message.get("workflow_id"))) or not ids.isdisjoint(allowed)


def team_of(message: Json) -> str | None:
    team = message.get("user_team") or message.get("team")
    return str(team) if team else None
