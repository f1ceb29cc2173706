"""Reads a Slack thread that someone linked to. The panel's answer must show nobody what they could not read."""

import re
from typing import NamedTuple, Self

from yarl import URL

from bot.slack import words as slack_words
from bot.slack.api import Json, Slack, SlackError, is_direct
from bot.slack.people import Access, People
from bot.slack.reading import attachments, message_text, quotes
from bot.sources import words
from bot.store.database import Thread
from groupchat.sources.documents import Document, Unread

MOST_MEMBERS = 100
"""Slack says who is a guest one person at a time, and about a hundred times a minute."""

_PATH = re.compile(r"/archives/([CGD][A-Z0-9]+)/p(\d+)(\d{6})/?")
_TS = re.compile(r"\d+\.\d{6}")
_SHARED = ("is_shared", "is_ext_shared", "is_org_shared", "is_pending_ext_shared")


class Permalink(NamedTuple):
    channel: str
    ts: str
    root: str

    @classmethod
    def parse(cls, link: str, slack: Slack) -> Self | None:
        try:
            url = URL(link)
            host = url.host or ""
            is_slacks = host.endswith((".slack.com", ".slack-gov.com")) or host == URL(slack.me.url).host
        except ValueError:
            return None
        if not is_slacks or not (path := _PATH.fullmatch(url.path)):
            return None
        ts = f"{path[2]}.{path[3]}"
        root = url.query.get("thread_ts", "")
        return cls(path[1], ts, root if _TS.fullmatch(root) else ts)

    @property
    def thread(self) -> Thread:
        return Thread(self.channel, self.root)


async def read(slack: Slack, people: People, access: Access, link: Permalink, here: str, asker: str) -> Document:
    """Reads the linked thread for a discussion in the channel `here`, or raises `Unread` with the reason."""
    try:
        if link.channel != here:
            await _require_public(slack, link.channel)
            await _require_full_members(slack, access, here, asker)
        messages = await slack.replies(link.channel, link.root)
    except SlackError as error:
        raise Unread(words.thread_not_given(error)) from None
    said = [
        await transcribed(people, message, words.THE_LINKED_ONE if message["ts"] == link.ts else "")
        for message in messages
        if message.get("subtype") != "tombstone"
    ]
    return Document.of("\n\n".join(said), gaps=(words.LINKED_FILES,) if any(map(attachments, messages)) else ())


async def _info(slack: Slack, channel: str) -> Json:
    return (await slack.call("conversations.info", attempts=3, patience=10, channel=channel)).get("channel") or {}


async def _require_public(slack: Slack, channel: str) -> None:
    if is_direct(channel):
        raise Unread(words.THREAD_IS_PRIVATE)
    try:
        info = await _info(slack, channel)
    except SlackError as error:
        # A public channel needs no other scope, so this one is private, and adding a scope would not help.
        if error.lacking and slack.me.can("channels:read"):
            raise Unread(words.THREAD_IS_PRIVATE) from None
        raise
    ours = info.get("context_team_id") in (None, slack.me.team)
    if info.get("is_private") is not False or info.get("is_mpim") or not ours:
        raise Unread(words.THREAD_IS_PRIVATE)


async def _require_full_members(slack: Slack, access: Access, channel: str, asker: str) -> None:
    members = [asker]
    if not is_direct(channel):
        info = await _info(slack, channel)
        if any(info.get(key) for key in _SHARED):
            raise Unread(words.NOT_ALL_ARE_MEMBERS)
        members = []
        async for page in slack.pages("conversations.members", channel=channel):
            members += page.get("members", ())
            if len(members) > MOST_MEMBERS:
                raise Unread(words.too_many_to_check(MOST_MEMBERS))
    for member in members:
        if member != slack.me.user and not await access.is_full_member(member):
            raise Unread(words.NOT_ALL_ARE_MEMBERS)


async def transcribed(people: People, message: Json, remark: str) -> str:
    """Writes out one message. Its lines are indented, so that none can pass for the start of someone else's."""
    text = "\n".join((message_text(message), *(f"[{quote.name}]\n{quote.text}" for quote in quotes(message))))
    files = slack_words.see_attached(file.name for file in attachments(message))
    lines = [*(await people.plain(text)).splitlines(), files]
    heading = (await people.author(message)).name + remark
    return f"{heading}:" + "".join(f"\n  {line}" for line in lines if line)
