"""Tells one person, privately, about a message of theirs that no worker is going to read."""

from bot.slack.api import Slack
from bot.slack.markup import mrkdwn
from bot.store.database import Database, Thread
from bot.store.incoming import Incoming


async def tell_once(slack: Slack, db: Database, thread: Thread, incoming: Incoming, text: str, *, within: int) -> None:
    """Sends the notice only once in `within` seconds, however often the message is delivered or looked at."""
    if await db.call("SET", db.key("refused", thread.channel, incoming.id), 1, "NX", "EX", within):
        root = None if thread.ts == incoming.id else thread.ts
        where = {"channel": thread.channel, "user": incoming.user, "thread_ts": root}
        await slack.attempt("chat.postEphemeral", attempts=1, patience=0, text=mrkdwn(text), **where)
