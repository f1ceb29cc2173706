"""Direct messages, files, the slash command, shortcuts and views, with the SDK playing the bot's part."""

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from slack_sdk.errors import SlackApiError
from slack_sdk.signature import SignatureVerifier

from bot.playground.fake_slack.workspace import GENERAL, LEADS, OUTSIDER, YOU, Refusal
from tests.bot.playground.blocks import button, entered, field, home, modal, option, plain, section
from tests.support.slack.scripted import Incomplete, ScriptedSlack
from tests.support.slack.viewlimits import check_view

NOTES = ("my notes.txt", b"Berlin", "text/plain")


async def trigger(slack, app):
    await slack.command("new")
    return app.payloads("slash_commands")[-1]["trigger_id"]


async def test_a_direct_message_is_no_mention_and_needs_its_own_scope(slack, client, app):
    ts = slack.say("@roundtable hello", channel=slack.dm())
    await slack.until(lambda: not slack.unacked)
    assert [(event["type"], event["channel_type"]) for event in app.events()] == [("message", "im")]
    slack.scopes -= {"im:history"}
    with pytest.raises(SlackApiError, match="missing_scope"):
        await client.conversations_replies(channel=slack.dm(), ts=ts)


async def test_outsiders_and_workflows_can_be_told_from_members(slack, app):
    slack.say("hello", user=OUTSIDER)
    slack.run_workflow("@roundtable go", channel=LEADS)
    await slack.until(lambda: not slack.unacked)
    shared = {each["event"]["channel"]: each["is_ext_shared_channel"] for each in app.payloads("event_callback")}
    assert shared == {GENERAL: True, LEADS: False}
    assert app.events("message")[0]["user_team"] != slack.team_id
    assert {(each["bot_id"], each.get("user")) for each in app.events("bot_message")} == {("B0WORKFLOW", None)}


async def test_a_file_comes_only_with_the_token_and_the_scope(slack):
    [file] = slack.thread(slack.say("see", files=[NOTES]))[0]["files"]

    async def fetch(token):
        headers = {"Authorization": f"Bearer {token}"}
        async with aiohttp.request("GET", file["url_private_download"], headers=headers) as response:
            return response.status, response.content_type, await response.read() == b"Berlin"

    assert await fetch(slack.bot_token) == (200, "text/plain", True)
    assert await fetch("wrong") == (200, "text/html", False)
    slack.scopes -= {"files:read"}
    assert await fetch(slack.bot_token) == (200, "text/html", False)


async def test_the_sdk_uploads_into_a_thread(slack, client):
    root, content = slack.say("topic"), "Grüße\n" * 300_000
    await client.files_upload_v2(channel=GENERAL, thread_ts=root, filename="a.md", content=content)
    assert slack.file_content(slack.thread(root)[1]["files"][0]["id"]) == content.encode()


async def test_direct_messages_and_files_outlive_a_restart(tmp_path):
    async with ScriptedSlack(state_file=tmp_path / "slack.json") as first:
        first.say("see", channel=first.dm(), files=[NOTES])
    async with ScriptedSlack(state_file=tmp_path / "slack.json") as second:
        assert second.workspace.channels[second.dm()].kind == "im"
        assert second.file_content(second.messages(second.dm())[0]["files"][0]["id"]) == b"Berlin"


async def test_a_command_shows_its_answer_or_fails_without_a_retry(slack, app):
    app.answer = {"text": "Three panels"}
    assert await slack.command("panels") == app.answer
    app.acks, slack.ack_timeout = False, 0.05
    assert await slack.command("panels") is None
    failed = "/roundtable failed because the app did not respond."
    assert [each["text"] for each in slack.ephemerals] == ["Three panels", failed]
    assert [len(each.sent_at) for each in slack.envelopes] == [1, 1]


async def test_a_command_over_http_is_a_signed_form(slack):
    async def answer(request):
        assert SignatureVerifier(slack.signing_secret).is_valid_request(await request.read(), request.headers)
        return web.Response(text=(await request.post())["text"])

    receiver = web.Application()
    receiver.router.add_post("/", answer)
    async with TestServer(receiver) as server:
        slack.events_url = str(server.make_url("/"))
        assert await slack.command("usage") == {"text": "usage"}


async def test_a_trigger_works_once_and_not_for_long(slack, client, app):
    slack.shortcut(GENERAL, slack.say("topic"))
    [shortcut] = await slack.until(lambda: app.payloads("message_action"))
    await client.views_open(trigger_id=shortcut["trigger_id"], view=modal())
    with pytest.raises(SlackApiError, match="exchanged_trigger_id"):
        await client.views_open(trigger_id=shortcut["trigger_id"], view=modal())
    slack.surfaces.trigger_seconds = 0
    with pytest.raises(SlackApiError, match="expired_trigger_id"):
        await client.views_open(trigger_id=await trigger(slack, app), view=modal())


async def test_a_modal_keeps_what_was_typed_until_the_app_accepts_it(slack, client, app):
    await client.views_open(trigger_id=await trigger(slack, app), view=modal(field("name"), field("goal")))
    with pytest.raises(Incomplete, match="goal"):
        await slack.submit({"name": "Board"})
    app.answer = {"response_action": "errors", "errors": {"name": "Taken"}}
    assert await slack.submit({"goal": "Decide"}) == app.answer

    changed = modal(field("name", initial_value="Other"), field("goal", action_id="new", initial_value="Reset"))
    await client.views_update(view_id=slack.modal()["id"], view=changed)
    app.answer = None
    assert await slack.submit({}) is None
    values = app.payloads("view_submission")[-1]["view"]["state"]["values"]
    assert (values["name"]["value"]["value"], values["goal"]["new"]["value"]) == ("Board", "Reset")
    assert slack.modal() is None


async def test_a_date_picker_sends_a_real_day_or_null(slack, client, app):
    pickers = [
        field("kept", "datepicker", initial_date="2027-03-04"),
        field("cleared", "datepicker", initial_date="2027-03-04", block={"optional": True}),
        field("picked", "datepicker", placeholder=plain("Pick a day")),
    ]
    await client.views_open(trigger_id=await trigger(slack, app), view=modal(*pickers))
    with pytest.raises(Incomplete, match="picked"):
        await slack.submit({})
    with pytest.raises(LookupError, match="YYYY-MM-DD"):
        await slack.submit({"picked": "tomorrow"})
    await slack.submit({"cleared": "", "picked": "2027-06-01"})
    assert entered(app.payloads("view_submission")[-1]["view"]) == {
        "kept": {"type": "datepicker", "selected_date": "2027-03-04"},
        "cleared": {"type": "datepicker", "selected_date": None},
        "picked": {"type": "datepicker", "selected_date": "2027-06-01"},
    }


async def test_a_button_at_home_is_found_by_its_value(slack, client, app):
    rows = [section(name, accessory=button("Edit", value=name)) for name in ("one", "two")]
    await client.views_publish(user_id=YOU, view=home(*rows, field("note", initial_value="Hi")))
    slack.click_view("Edit", value="two")
    [click] = await slack.until(lambda: app.payloads("block_actions"))
    assert (click["actions"][0]["value"], entered(click["view"])["note"]["value"]) == ("two", "Hi")


@pytest.mark.parametrize(
    ("view", "reason"),
    [
        (modal(*[{"type": "divider"}] * 101), "100 blocks"),
        (modal(title=plain("x" * 25)), "title"),
        (modal(private_metadata="x" * 3_001), "private_metadata"),
        (modal({"type": "markdown", "text": "x"}), "markdown"),
        (modal(field("a", max_length=3_001)), "max_length"),
        (modal(field("a", "static_select", options=[option("x" * 76)])), "option text"),
        (modal(field("a", "static_select", options=[option("x")] * 101)), "100 options"),
        (modal(field("a", "static_select", options=[option("x")], initial_option=option("y"))), "initial_option"),
        (modal(field("a", "datepicker", initial_date="20270304")), "initial_date"),
        (modal(field("a", "datepicker", initial_date="2027-02-30")), "initial_date"),
        (modal(field("a", "datepicker", initial_date=None)), "initial_date"),
        (modal(notify_on_close=True), "does not support notify_on_close"),
        (modal(field("a", min_length=2)), "does not support min_length"),
        ({"type": "modal", "title": plain("x"), "blocks": [field("a")]}, "needs submit"),
    ],
)
def test_a_view_past_slacks_limits_is_refused(view, reason):
    with pytest.raises(Refusal, match="invalid_arguments") as caught:
        check_view(view, "modal")
    assert reason in caught.value.reason
