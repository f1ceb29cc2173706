"""Which channels a person is in."""

import asyncio

from bot.slack.api import Json, Slack, SlackError

_SECONDS = 2


async def channels_of(slack: Slack, user: str) -> dict[str, Json] | None:
    """Gives the person's channels by id, or None if Slack will not say. Slack omits private ones without the bot."""
    query = {"user": user, "types": "public_channel,private_channel"}
    try:
        async with asyncio.timeout(_SECONDS):
            pages = slack.pages("users.conversations", attempts=1, patience=0, **query)
            return {channel["id"]: channel async for page in pages for channel in page["channels"]}
    except (SlackError, TimeoutError):
        return None


def unarchived(channels: dict[str, Json] | None) -> set[str]:
    return {id_ for id_, channel in (channels or {}).items() if not channel.get("is_archived")}
