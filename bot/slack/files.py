"""Uploads a file to a thread, and tells which addresses are Slack's own."""

import json

import aiohttp
from yarl import URL

from bot.slack.api import SlackError, WebApi
from bot.store.database import Thread

_HOSTS = ("files.slack.com", "files-origin.slack.com", "files.slack-gov.com", "files-origin.slack-gov.com")


def is_slack_address(slack: WebApi, address: str) -> bool:
    """Whether the address is Slack's own. The token goes with a download, so no other host may be asked."""
    try:
        url = URL(address)
        return (url.scheme == "https" and url.host in _HOSTS) or url.origin() == URL(slack.client.base_url).origin()
    except ValueError:
        return False


async def upload(slack: WebApi, thread: Thread, name: str, text: str) -> str:
    """Posts `text` in the thread as a file, and returns the file's id."""
    client, data = slack.client, text.encode()
    assert client.session
    ticket = await slack.call("files.getUploadURLExternal", attempts=3, patience=10, filename=name, length=len(data))
    if not is_slack_address(slack, ticket["upload_url"]):
        raise SlackError("unexpected_upload_host")
    try:
        async with client.session.post(
            ticket["upload_url"], data=data, allow_redirects=False, proxy=client.proxy
        ) as sent:
            sent.raise_for_status()
    except (aiohttp.ClientError, TimeoutError):
        raise SlackError("no_answer") from None
    files = json.dumps([{"id": ticket["file_id"], "title": name}])
    await slack.call(
        "files.completeUploadExternal",
        attempts=3,
        patience=10,
        files=files,
        channel_id=thread.channel,
        thread_ts=thread.ts,
    )
    return str(ticket["file_id"])
