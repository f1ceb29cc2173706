"""How Slack's refusals are read."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.slack.api import SlackError, request, web_client


async def test_of_the_scopes_that_slack_lists_only_those_that_we_lack_are_named():
    async def refuse(_):
        scopes = {"needed": "channels:read,groups:read,mpim:read", "provided": "chat:write,channels:read"}
        return web.json_response({"ok": False, "error": "missing_scope", **scopes})

    app = web.Application()
    app.router.add_get("/api/conversations.info", refuse)
    async with TestServer(app) as server, web_client("xoxb-1", str(server.make_url("/api/"))) as client:
        with pytest.raises(SlackError) as caught:
            await request(client, "conversations.info", channel="G1")
    assert caught.value.lacking == "groups:read or mpim:read"
