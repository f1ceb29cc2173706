"""The Web API, through the real SDK."""

import asyncio

import aiohttp
import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.playground.fake_slack.workspace import GENERAL, LEADS, MAYA, YOU
from tests.support.slack.rates import POSTS_IN_A_CHANNEL, Buckets, RateLimited

METADATA = {"event_type": "turn", "event_payload": {"id": "7"}}

rated = pytest.mark.parametrize("options", [{"rates": True}], indirect=True)


async def refusal(call):
    with pytest.raises(SlackApiError) as caught:
        await call
    return caught.value.response


async def error(call):
    return (await refusal(call))["error"]


def texts(messages):
    return [message["text"] for message in messages]


async def test_each_token_opens_only_its_own_door(slack, client):
    me = await client.auth_test()
    assert (me["user_id"], me["bot_id"], me["team_id"]) == (slack.bot_user_id, slack.bot_id, slack.team_id)
    assert set(me.headers["x-oauth-scopes"].split(",")) == slack.scopes
    assert await error(client.auth_test(token="xoxb-wrong")) == "invalid_auth"
    assert await error(client.apps_connections_open(app_token="xapp-wrong")) == "invalid_auth"
    assert await error(client.apps_connections_open(app_token=slack.bot_token)) == "not_allowed_token_type"
    client.token = None
    assert await error(client.auth_test()) == "not_authed"


async def test_a_missing_scope_is_named_and_depends_on_the_kind_of_channel(slack, client):
    public, private = slack.say("a"), slack.say("b", channel=LEADS)
    slack.scopes.remove("groups:history")
    assert texts((await client.conversations_replies(channel=GENERAL, ts=public))["messages"]) == ["a"]
    refused = await refusal(client.conversations_replies(channel=LEADS, ts=private))
    assert (refused["error"], refused["needed"]) == ("missing_scope", "groups:history")


async def test_each_kind_of_conversation_is_described_and_listed_only_with_its_own_scope(slack, client):
    kinds = {
        "channels:read": ("public_channel", GENERAL),
        "groups:read": ("private_channel", LEADS),
        "mpim:read": ("mpim", slack.add_channel("mpdm-1", group_dm=True)),
        "im:read": ("im", slack.dm()),
    }
    for scope, (kind, channel) in kinds.items():
        slack.scopes = kinds.keys() - {scope}
        for call in (client.conversations_info, client.conversations_members):
            assert (await refusal(call(channel=channel)))["needed"] == scope
        assert (await refusal(client.users_conversations(user=YOU, types=f"public_channel,{kind}")))["needed"] == scope
        slack.scopes = {scope}
        listed = [each["id"] for each in (await client.users_conversations(user=YOU, types=kind))["channels"]]
        assert [other for _, other in kinds.values() if other in listed] == [channel]


async def pages(call, key):
    return [page[key] async for page in await call]


@pytest.mark.parametrize("options", [{"awkward": False}], indirect=True)
async def test_members_come_in_pages_of_the_size_asked_for_up_to_a_maximum(slack, client):
    for number in range(1000):
        slack.add_person(f"P{number}")
    for limit, size in ((None, 100), (400, 400), (5000, 999)):
        found = await pages(client.conversations_members(channel=GENERAL, limit=limit), "members")
        assert {len(page) for page in found[:-1]} == {size}
        assert [member for page in found for member in page] == sorted(slack.workspace.people)


async def test_a_page_of_channels_may_be_short_and_archived_ones_can_be_left_out(slack, client):
    slack.archived = {slack.add_channel(f"old-{number}") for number in range(60)}
    found = await pages(client.users_conversations(user=YOU, limit=10), "channels")
    assert min(map(len, found[:-1])) < 10
    assert {each["id"] for page in found for each in page if each["is_archived"]} == slack.archived
    found = await pages(client.users_conversations(user=YOU, limit=10, exclude_archived=True), "channels")
    assert sum(map(len, found)) == 3 and [] in found[:-1]


async def test_a_persona_is_lost_in_silence_without_its_scope_and_by_an_edit(slack, client):
    post = await client.chat_postMessage(channel=GENERAL, text="a", username="Critic", metadata=METADATA)
    assert (slack.messages()[0]["username"], slack.messages()[0]["subtype"]) == ("Critic", "bot_message")
    await client.chat_update(channel=GENERAL, ts=post["ts"], text="b")
    slack.scopes.remove("chat:write.customize")
    await client.chat_postMessage(channel=GENERAL, text="c", username="Critic")

    edited, plain = slack.messages()
    assert (edited["text"], edited.get("username"), edited["metadata"]) == ("b", None, METADATA)
    assert (plain.get("username"), plain["user"]) == (None, slack.bot_user_id)


async def test_a_form_and_a_query_do_as_well_as_json(slack, client):
    blocks = '[{"type": "divider"}]'
    await client.api_call("chat.postMessage", data={"channel": GENERAL, "text": "form", "blocks": blocks})
    await client.api_call("chat.postMessage", http_verb="GET", params={"channel": GENERAL, "text": "query"})
    assert texts(slack.messages()) == ["form", "query"]
    assert slack.messages()[0]["blocks"] == [{"type": "divider"}]
    assert await error(client.api_call("users.info", json={"user": YOU})) == "invalid_arguments"
    assert await error(client.api_call("chat.shout")) == "unknown_method"


async def test_a_long_thread_comes_in_short_pages_that_each_open_with_the_root(slack, client):
    root = slack.say("root")
    said = [slack.say(str(number), thread=root) for number in range(70)]
    pages = [page["messages"] async for page in await client.conversations_replies(channel=GENERAL, ts=root, limit=200)]
    assert len(pages) > 2
    assert {page[0]["ts"] for page in pages} == {root}
    assert [message["ts"] for page in pages for message in page[1:]] == said
    late = await client.conversations_replies(channel=GENERAL, ts=root, oldest=said[-2])
    assert texts(late["messages"]) == ["root", "69"]
    assert await error(client.conversations_replies(channel=GENERAL, ts=root, cursor="?")) == "invalid_cursor"


async def test_read_back_a_post_has_no_name_and_its_metadata_only_on_request(slack, client):
    ts = (await client.chat_postMessage(channel=GENERAL, text="a", username="Critic", metadata=METADATA))["ts"]
    [bare] = (await client.conversations_replies(channel=GENERAL, ts=ts))["messages"]
    [full] = (await client.conversations_replies(channel=GENERAL, ts=ts, include_all_metadata=True))["messages"]
    assert not {"username", "metadata"} & bare.keys()
    assert full["metadata"] == METADATA


async def test_a_reply_to_a_root_that_is_gone_lands_in_the_channel(slack, client):
    root = slack.say("root")
    slack.delete(GENERAL, root)
    post = await client.chat_postMessage(channel=GENERAL, thread_ts=root, text="stray")
    assert "thread_ts" not in post["message"]
    assert texts(slack.messages()) == ["stray"]
    assert await error(client.conversations_replies(channel=GENERAL, ts=root)) == "thread_not_found"


async def test_the_bot_changes_and_deletes_only_its_own_messages(slack, client):
    theirs = slack.say("theirs")
    ours = (await client.chat_postMessage(channel=GENERAL, text="ours"))["ts"]
    assert await error(client.chat_update(channel=GENERAL, ts=theirs, text="x")) == "cant_update_message"
    assert await error(client.chat_delete(channel=GENERAL, ts=theirs)) == "cant_delete_message"
    assert await error(client.chat_update(channel=GENERAL, ts=ours, text="x" * 3001)) == "msg_too_long"
    await client.chat_delete(channel=GENERAL, ts=ours)
    assert (texts(slack.messages()), texts(slack.deleted)) == (["theirs"], ["ours"])
    assert await error(client.chat_update(channel=GENERAL, ts=ours, text="x")) == "message_not_found"


async def test_an_ephemeral_shows_in_a_thread_only_once_that_has_replies(slack, client):
    root = slack.say("root")
    await client.chat_postEphemeral(channel=GENERAL, user=YOU, thread_ts=root, text="unseen")
    slack.say("reply", thread=root)
    await client.chat_postEphemeral(channel=GENERAL, user=YOU, thread_ts=root, text="seen")
    assert texts(slack.ephemerals) == ["seen"]
    assert texts(slack.thread(root)) == ["root", "reply"]


async def test_reactions_are_added_once_and_removed_once(slack, client):
    where = {"channel": GENERAL, "timestamp": slack.say("root")}
    await client.reactions_add(name="eyes", **where)
    assert slack.messages()[0]["reactions"] == [{"name": "eyes", "users": [slack.bot_user_id], "count": 1}]
    assert await error(client.reactions_add(name="eyes", **where)) == "already_reacted"
    assert await error(client.reactions_add(name="no_such_emoji", **where)) == "invalid_name"
    await client.reactions_remove(name="eyes", **where)
    assert await error(client.reactions_remove(name="eyes", **where)) == "no_reaction"


async def test_people_and_channels_can_be_looked_up(slack, client):
    assert (await client.users_info(user=MAYA))["user"]["profile"]["display_name"] == "Maya"
    outsider = (await client.users_info(user=slack.add_person("Zoë", team="T0OTHER", is_stranger=True)))["user"]
    assert (outsider["team_id"], outsider["is_stranger"]) == ("T0OTHER", True)
    assert (await client.conversations_info(channel=LEADS))["channel"]["is_private"]
    assert await error(client.users_info(user="U404")) == "user_not_found"


async def test_a_removed_bot_cannot_post_and_no_longer_sees_a_private_channel(slack, client):
    slack.remove_bot(GENERAL)
    slack.remove_bot(LEADS)
    assert await error(client.chat_postMessage(channel=GENERAL, text="x")) == "not_in_channel"
    assert await error(client.chat_postMessage(channel=LEADS, text="x")) == "channel_not_found"


async def test_posts_and_edits_record_whom_they_ping(slack, client):
    ts = (await client.chat_postMessage(channel=GENERAL, text="<!here>"))["ts"]
    await client.chat_update(channel=GENERAL, ts=ts, markdown_text=f"<@{MAYA}>")
    assert [(ping.ts, ping.target) for ping in slack.pings] == [(ts, "!here"), (ts, f"@{MAYA}")]


@rated
async def test_a_flood_in_one_channel_gets_429_and_leaves_another_alone(slack, client):
    posts = [client.chat_postMessage(channel=GENERAL, text="x") for _ in range(20)]
    results = await asyncio.gather(*posts, return_exceptions=True)
    refused = [result.response for result in results if isinstance(result, SlackApiError)]
    assert {(each.status_code, each.headers["Retry-After"]) for each in refused} == {(429, "1")}
    assert len(slack.messages()) == 20 - len(refused) >= 5
    assert (await client.chat_postMessage(channel=LEADS, text="x"))["ok"]


def test_a_bucket_allows_a_burst_and_then_one_a_second():
    now, allowed = 0.0, []
    buckets = Buckets(clock=lambda: now)
    for now in [0] * 7 + [0.5, 1, 1, 2]:
        try:
            buckets.take("chat.postMessage", GENERAL, (POSTS_IN_A_CHANNEL,))
        except RateLimited:
            continue
        allowed.append(now)
    assert allowed == [0] * 5 + [1, 2]


@pytest.mark.parametrize(
    ("how", "raised", "posted"),
    [
        ("is_archived", "is_archived", []),
        ("429", "ratelimited", []),
        ("500", "status: 500", []),
        ("internal_error_after", "internal_error", ["doomed"]),
        ("drop_before", "disconnected|reset", []),
        ("drop_after", "disconnected|reset", ["doomed"]),
    ],
)
async def test_an_ordered_fault_strikes_the_chosen_call_once(slack, client, how, raised, posted):
    slack.fail("chat.postMessage", how, when=lambda args: args["text"] == "doomed")
    await client.chat_postMessage(channel=GENERAL, text="before")
    with pytest.raises((SlackApiError, aiohttp.ClientError), match=raised):
        await client.chat_postMessage(channel=GENERAL, text="doomed")
    assert texts(slack.messages()) == ["before", *posted]
    assert (await client.chat_postMessage(channel=GENERAL, text="doomed"))["ok"]
    assert [bool(call.error) for call in slack.calls] == [False, True, False]


async def test_the_default_client_posts_twice_when_the_answer_is_lost(slack):
    client = AsyncWebClient(slack.bot_token, base_url=slack.api_url)
    client.proxy = None
    slack.fail("chat.postMessage", "drop_after")
    await client.chat_postMessage(channel=GENERAL, text="once")
    assert texts(slack.messages()) == ["once", "once"]


async def test_a_stalled_call_never_answers_and_holds_up_no_other(slack, client):
    slack.fault_hook = lambda method, args: "stall" if args.get("text") == "stuck" else None
    stuck = asyncio.create_task(client.chat_postMessage(channel=GENERAL, text="stuck"))
    await slack.until(lambda: slack.calls)
    await client.chat_postMessage(channel=GENERAL, text="free")
    assert (stuck.done(), texts(slack.messages())) == (False, ["free"])
    stuck.cancel()
