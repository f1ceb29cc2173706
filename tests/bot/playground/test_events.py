"""What an app hears, through the real Socket Mode client and through Bolt's signed HTTP."""

import aiohttp
import pytest
from aiohttp.test_utils import TestServer
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError

from bot.playground.fake_slack.workspace import GENERAL, LEADS, MAYA, YOU

calm = pytest.mark.parametrize("options", [{"awkward": False}], indirect=True)

STOP = {
    "type": "button",
    "text": {"type": "plain_text", "text": "Stop"},
    "action_id": "stop",
    "value": "run-1",
}


async def settled(slack):
    await slack.until(lambda: slack.unacked == 0)


async def test_a_mention_is_two_events_in_either_order_and_some_come_twice(slack, app):
    said = [slack.say("@roundtable hello") for _ in range(30)]
    await settled(slack)

    orders = {tuple(event["type"] for event in app.events() if event["ts"] == ts) for ts in said}
    assert orders == {("message", "app_mention"), ("app_mention", "message")}
    repeats = [request for request in app.requests if request.retry_attempt]
    assert len(repeats) == len(app.requests) - 60 > 0


async def test_typed_text_arrives_as_slack_would_send_it(slack, app):
    slack.say("@Roundtable, ask @maya & me@omar.test if 1<2 `@Omar` https://a.test/?x=1&y=2. @here", channel=LEADS)
    await settled(slack)

    [event] = app.events("message")
    assert event["channel_type"] == "group"
    assert event["text"] == (
        f"<@{slack.bot_user_id}>, ask <@{MAYA}> &amp; me@omar.test if 1&lt;2 `@Omar` "
        "<https://a.test/?x=1&amp;y=2>. <!here>"
    )


async def test_a_post_echoes_unfurls_and_changes_its_root(slack, app, client):
    root = slack.say("topic", deliver=False)
    post = await client.chat_postMessage(channel=GENERAL, thread_ts=root, text="https://a.test/", username="Critic")
    await settled(slack)

    [echo] = app.events("bot_message")
    assert (echo["bot_id"], echo.get("user")) == (slack.bot_id, None)
    changes = app.events("message_changed")
    assert {change["message"]["ts"] for change in changes} == {root, post["ts"]}
    assert all(change["message"]["text"] == change["previous_message"]["text"] for change in changes)


@calm
async def test_a_calm_stand_in_sends_no_echoes(slack, client):
    await client.chat_postMessage(channel=GENERAL, text="https://a.test/")
    assert slack.envelopes == []


async def test_an_edit_mentions_again_and_a_deleted_root_leaves_a_tombstone(slack, app):
    root = slack.say("@roundtable one")
    reply = slack.say("reply", thread=root)
    slack.edit(GENERAL, root, "@roundtable two")
    slack.delete(GENERAL, root)
    assert slack.thread(root)[0]["subtype"] == "tombstone"
    slack.delete(GENERAL, reply)
    await settled(slack)

    assert [event["ts"] for event in app.events("app_mention")] == [root, root]
    assert app.events("message_changed")[-1]["message"]["subtype"] == "tombstone"
    assert [event["deleted_ts"] for event in app.events("message_deleted")] == [reply]
    assert slack.messages() == []


@calm
async def test_a_held_message_is_delivered_late_as_first_said_under_one_event_id(slack, app):
    ts = slack.say("stop", deliver=False)
    assert slack.envelopes == []
    slack.edit(GENERAL, ts, "go on")
    slack.deliver(GENERAL, ts)
    slack.deliver(GENERAL, ts, retry=2)
    await settled(slack)

    assert [event["text"] for event in app.events("message")] == ["stop"]
    assert [request.retry_attempt for request in app.requests] == [0, 0, 2]


@calm
async def test_events_wait_for_a_socket_and_are_retried_until_given_up(slack, connect):
    slack.ack_timeout, slack.retry_delays = 0.05, (0, 0.01)
    slack.say("early")
    app = await connect()
    await settled(slack)
    assert slack.envelopes[0].acked_at is not None

    app.acks, app.requests = False, []
    slack.say("ignored")
    await slack.until(lambda: [r.retry_attempt for r in app.requests if "ignored" in str(r.payload)] == [0, 1, 2])
    assert slack.unacked == 1


@calm
async def test_each_event_goes_to_one_of_the_sockets(slack, connect):
    apps = [await connect(), await connect()]
    for number in range(20):
        slack.say(str(number))
    await settled(slack)

    assert all(app.requests for app in apps)
    assert sum(len(app.requests) for app in apps) == 20


async def test_the_eleventh_socket_is_sent_away(slack, client):
    async with aiohttp.ClientSession() as session:
        sockets = []
        for _ in range(11):
            opened = await client.apps_connections_open(app_token=slack.app_token)
            sockets.append(await session.ws_connect(opened["url"]))
        greetings = [(await socket.receive_json())["type"] for socket in sockets]
        assert greetings == ["hello"] * 10 + ["disconnect"]
        assert slack.connections == 10


@pytest.mark.parametrize("trouble", ["drop_sockets", "ask_reconnect"])
async def test_the_sdk_comes_back_after_trouble_and_misses_nothing(slack, app, trouble):
    slack.ack_timeout, slack.retry_delays = 0.2, (0.1,) * 20
    getattr(slack, trouble)()
    slack.say("still there?")
    await slack.until(lambda: app.events("message"))
    await slack.until(lambda: sum(call.method == "apps.connections.open" for call in slack.calls) > 1)


async def test_reactions_clicks_and_removal(slack, app, client):
    root = slack.say("topic")
    blocks = [{"type": "actions", "elements": [STOP]}]
    ts = (await client.chat_postMessage(channel=GENERAL, thread_ts=root, text="status", blocks=blocks))["ts"]
    slack.react(GENERAL, ts, "octagonal_sign", MAYA)
    slack.click(GENERAL, ts, "Stop")
    with pytest.raises(LookupError, match=r"It has \['Stop'\]"):
        slack.click(GENERAL, ts, "Pause")
    slack.remove_bot(GENERAL)
    slack.say("unheard")
    await settled(slack)

    [reaction] = app.events("reaction_added")
    assert (reaction["user"], reaction["item"]) == (MAYA, {"type": "message", "channel": GENERAL, "ts": ts})
    [click] = [request.payload for request in app.requests if request.type == "interactive"]
    assert (click["user"]["id"], click["container"]["thread_ts"], click["actions"][0]["value"]) == (
        YOU,
        root,
        "run-1",
    )
    assert app.events()[-1]["type"] == "channel_left"


async def test_an_event_needs_its_scope_and_its_subscription(slack):
    slack.scopes.remove("app_mentions:read")
    slack.subscriptions.remove("message.channels")
    slack.say("@roundtable hello")
    assert slack.envelopes == []


async def test_bolt_accepts_the_signature_of_events_and_clicks(slack, client):
    bolt, heard = AsyncApp(client=client, signing_secret=slack.signing_secret), set()

    @bolt.event("app_mention")
    async def mentioned(event):
        heard.add(event["ts"])

    @bolt.action("stop")
    async def stopped(ack, action):
        await ack()
        heard.add(action["value"])

    async with TestServer(bolt.web_app()) as server:
        slack.events_url = str(server.make_url("/slack/events"))
        root = slack.say("@roundtable héllo")
        post = await client.chat_postMessage(
            channel=GENERAL, text="x", blocks=[{"type": "actions", "elements": [STOP]}]
        )
        slack.click(GENERAL, post["ts"], "Stop")
        await slack.until(lambda: heard == {root, "run-1"})


async def test_events_go_only_to_loopback(slack):
    with pytest.raises(ValueError, match="loopback"):
        slack.events_url = "http://elsewhere.invalid/slack/events"
    assert slack.events_url is None


async def test_a_group_dm_is_heard_and_read_only_with_its_own_subscription_and_scope(slack, app, client):
    group = slack.add_channel("mpdm-maya--omar-1", group_dm=True)
    root = slack.say("heard", channel=group)
    assert (await client.conversations_info(channel=group))["channel"]["is_mpim"]
    assert len((await client.conversations_replies(channel=group, ts=root))["messages"]) == 1

    slack.subscriptions.remove("message.mpim")
    slack.say("not subscribed", channel=group)
    slack.subscriptions.add("message.mpim")
    slack.scopes.remove("mpim:history")
    slack.say("no scope", channel=group)
    await settled(slack)

    assert [(event["text"], event["channel_type"]) for event in app.events()] == [("heard", "mpim")]
    with pytest.raises(SlackApiError, match="'needed': 'mpim:history'"):
        await client.conversations_replies(channel=group, ts=root)


async def test_a_person_can_post_through_another_app_and_slack_in_its_own_name(slack, app):
    through, notice = slack.say_through_app("From my notes", user=MAYA), slack.say_as_slack("Retention has changed")
    await settled(slack)

    heard = {event["ts"]: event for event in app.events("message")}
    profile = heard[through]["bot_profile"]
    assert [heard[through][key] for key in ("user", "bot_id", "app_id")] == [MAYA, profile["id"], profile["app_id"]]
    assert heard[notice]["user"] == "USLACK" and "bot_id" not in heard[notice]
