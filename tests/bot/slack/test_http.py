"""What the bot answers at `/slack/events`, where Slack sends signed requests."""

import json
import time
from urllib.parse import urlencode

import aiohttp
from slack_sdk.signature import SignatureVerifier

from bot.playground.fake_slack.workspace import GENERAL, YOU

HANDSHAKE = json.dumps({"type": "url_verification", "challenge": "abc"})


def signed(body, secret, *, age=0):
    sent = str(int(time.time()) - age)
    signature = SignatureVerifier(secret).generate_signature(timestamp=sent, body=body)
    return {"X-Slack-Request-Timestamp": sent, "X-Slack-Signature": signature}


async def test_only_a_freshly_signed_request_is_answered_except_slacks_check_of_the_certificate(world):
    secret = world.slack.signing_secret
    program = await world.serve(SLACK_APP_TOKEN=None, SLACK_SIGNING_SECRET=secret)

    async def post(body, headers):
        async with aiohttp.request("POST", f"{program.url}/slack/events", data=body, headers=headers) as response:
            return response.status, await response.text()

    status, text = await post(HANDSHAKE, signed(HANDSHAKE, secret))
    assert (status, json.loads(text)) == (200, {"challenge": "abc"})
    for headers in ({}, signed(HANDSHAKE, "another"), signed("{}", secret), signed(HANDSHAKE, secret, age=600)):
        assert (await post(HANDSHAKE, headers))[0] == 401
    assert await post("ssl_check=1&token=x", {}) == (200, "")
    for garbled in ("{", "payload=%5B%5D", b"\xff"):
        assert (await post(garbled, {}))[0] in (400, 401)

    command = f"command=%2Froundtable&text=help&user_id={YOU}&channel_id={GENERAL}&team_id={world.slack.team_id}"
    status, text = await post(command, signed(command, secret))
    assert status == 200 and json.loads(text)["response_type"] == "ephemeral" and "Mention me" in text

    form = {"type": "view_submission", "user": {"id": YOU}, "view": {"type": "modal", "callback_id": "home_export"}}
    submission = urlencode({"payload": json.dumps(form)})
    assert await post(submission, signed(submission, secret)) == (200, ""), "an empty body closes the modal"


async def test_a_signed_request_that_cannot_be_parsed_is_a_bad_request(world):
    secret = world.slack.signing_secret
    program = await world.serve(SLACK_APP_TOKEN=None, SLACK_SIGNING_SECRET=secret)
    url, too_deep = f"{program.url}/slack/events", '{"a":' * 100_000

    for body in ("{", '{"type": "event_callback"} and more', "payload=", "payload=%7B", "payload=%5B%5D", too_deep):
        async with aiohttp.request("POST", url, data=body, headers=signed(body, secret)) as response:
            assert response.status == 400, body[:40]
