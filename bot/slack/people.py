"""Finds out who wrote a message, and whether they may start, steer or approve anything there."""

import asyncio

from cachetools import FIFOCache

from bot.setup.config import AccessRules
from bot.slack import words
from bot.slack.api import Identity, Json, Slack, SlackError, is_direct
from bot.slack.reading import mentioned_users, readable
from bot.store.incoming import Incoming
from groupchat import Person, clock

_FRESH_FOR = 3600
_MOST_MENTIONS = 60
"""More than a poll can ask."""
_FROM_PEOPLE = (None, "thread_broadcast", "file_share", "me_message")
_SLACK_ITSELF = ("USLACKBOT", "USLACK")
_CHANNELS_SECONDS, _PATIENT_SECONDS = 2, 90


class People:
    """Looks people up in Slack, and remembers each profile for an hour."""

    def __init__(self, slack: Slack) -> None:
        self._slack = slack
        self._known: FIFOCache[str, tuple[float, Json]] = FIFOCache(5000)
        self._fetching: dict[str, asyncio.Task[None]] = {}

    async def profile(self, user: str) -> Json:
        """Returns Slack's record of a user, or an empty one if Slack will not say. Concurrent callers share a call."""
        fetched, _ = self._known.get(user, (0, {}))
        if clock.now() - fetched > _FRESH_FOR and self._slack.me.can("users:read"):
            if user not in self._fetching:
                self._fetching[user] = asyncio.create_task(self._fetch(user))
            await asyncio.shield(self._fetching[user])
        return self._known.get(user, (0, {}))[1]

    async def _fetch(self, user: str) -> None:
        try:
            answer = await self._slack.attempt("users.info", user=user)
        finally:
            del self._fetching[user]
        if answer:
            self._known[user] = (clock.now(), answer.get("user") or {})

    async def wrote(self, message: Json) -> bool:
        """Whether a person wrote it. What they send through another app has its `bot_id`, as its own posts do."""
        user, me = message.get("user"), self._slack.me
        if not user or user in (me.user, *_SLACK_ITSELF) or message.get("subtype") not in _FROM_PEOPLE:
            return False
        if not message.get("bot_id"):
            return True
        return message["bot_id"] != me.bot and (await self.profile(user)).get("is_bot") is False

    async def person(self, user: str) -> Person:
        name = next(iter(await self._names(user)), user)
        return Person(id=user, name=" ".join(name.split())[:80])

    async def _names(self, user: str) -> list[str]:
        """Returns those that the user has of a display name, a real name and a handle, in that order."""
        found = await self.profile(user)
        profile = found.get("profile") or {}
        names = (profile.get("display_name"), profile.get("real_name"), found.get("real_name"), found.get("name"))
        return [str(name) for name in names if name]

    async def names_in(self, incoming: Incoming) -> tuple[str, ...]:
        """Returns every name of a message's author, and of the people that it mentions."""
        author = "" if incoming.workflow else incoming.user
        users = filter(None, (author, *mentioned_users(incoming.text)[:_MOST_MENTIONS]))
        return tuple(dict.fromkeys(name for names in await asyncio.gather(*map(self._names, users)) for name in names))

    async def author(self, message: Json) -> Person:
        """Returns who wrote a message. If an app did, the `Person` has no id."""
        if await self.wrote(message):
            return await self.person(message["user"])
        name = message.get("username") or (message.get("bot_profile") or {}).get("name") or words.AN_APP
        return Person(id="", name=" ".join(str(name).split()))

    async def plain(self, text: str) -> str:
        """Returns wire text as a person reads it, with names in place of mentions."""
        return readable(text, {person.id: person.name for person in await self._mentioned_in(text)}).strip()

    async def colleagues_in(self, text: str) -> list[Person]:
        """Returns the people that wire text mentions, without the apps."""
        mentioned = (person for person in await self._mentioned_in(text) if person.id != self._slack.me.user)
        return [person for person in mentioned if not (await self.profile(person.id)).get("is_bot")]

    async def _mentioned_in(self, text: str) -> list[Person]:
        return await asyncio.gather(*map(self.person, mentioned_users(text)[:_MOST_MENTIONS]))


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

    async def takes_part(self, message: Json) -> bool:
        """Whether a person who may use the bot wrote the message."""
        return await self._people.wrote(message) and not await self.refusal(message["user"], team=team_of(message))

    async def is_full_member(self, user: str) -> bool:
        """Whether the person is known to be able to read every public channel of this workspace.

        A guest cannot, and nor can someone from another organisation or from another of Enterprise Grid's workspaces.
        """
        profile = await self._people.profile(user)
        if any(profile.get(trait) for trait in ("is_restricted", "is_ultra_restricted", "is_stranger")):
            return False
        workspaces = (profile.get("team_id"), *(profile.get("enterprise_user") or {}).get("teams", ()))
        return self._me.team in workspaces or bool(profile.get("is_bot"))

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


async def channels_of(
    slack: Slack, user: str, *, archived_too: bool = False, patiently: bool = False
) -> set[str] | None:
    """Gives the ids of the person's channels, or None if Slack will not say. It omits private ones without the bot.

    It gives up in time for a request to be acknowledged. Asked `patiently`, it retries and waits out Slack's rate.
    """
    query: Json = {
        "user": user,
        "types": "public_channel,private_channel",
        "exclude_archived": str(not archived_too).lower(),
    }
    attempts, patience = (3, _PATIENT_SECONDS) if patiently else (1, 0)
    try:
        async with asyncio.timeout(_CHANNELS_SECONDS + patience):
            pages = slack.pages("users.conversations", attempts=attempts, patience=patience, **query)
            return {channel["id"] async for page in pages for channel in page["channels"]}
    except (SlackError, TimeoutError):
        return None


def lacking_for_channels(me: Identity) -> str:
    """Names a scope that `channels_of` needs and the app lacks. It is empty if there is none."""
    return next((scope for scope in ("channels:read", "groups:read") if not me.can(scope)), "")
