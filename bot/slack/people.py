"""Finds out who wrote a message, and turns the user ids in its text into names."""

import asyncio

from cachetools import FIFOCache

from bot.slack import words
from bot.slack.api import Json, Slack
from bot.slack.reading import mentioned_users, readable
from groupchat import Person, clock

_FRESH_FOR = 3600
_MOST_MENTIONS = 20
_FROM_PEOPLE = (None, "thread_broadcast", "file_share", "me_message")
_SLACK_ITSELF = ("USLACKBOT", "USLACK")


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
        found = await self.profile(user)
        profile = found.get("profile") or {}
        name = profile.get("display_name") or profile.get("real_name") or found.get("real_name") or found.get("name")
        return Person(id=user, name=" ".join(str(name or user).split())[:80])

    async def author(self, message: Json) -> Person:
        """Returns who wrote a message. If an app did, the `Person` has no id."""
        if await self.wrote(message):
            return await self.person(message["user"])
        name = message.get("username") or (message.get("bot_profile") or {}).get("name") or words.AN_APP
        return Person(id="", name=" ".join(str(name).split()))

    async def plain(self, text: str) -> str:
        """Returns wire text as a person reads it, with names in place of mentions."""
        people = await asyncio.gather(*map(self.person, mentioned_users(text)[:_MOST_MENTIONS]))
        return readable(text, {person.id: person.name for person in people}).strip()
