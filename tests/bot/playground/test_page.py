"""The page, in Chromium, with the SDK playing the bot's part."""

import asyncio
import json

import pytest
from playwright.async_api import expect
from yarl import URL

from bot.playground import Notice
from bot.playground.fake_slack.workspace import GENERAL, LEADS, MAYA, YOU
from groupchat.markdown.inert import JOINER
from tests.support.slack.scripted import ScriptedSlack

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def status(text, *labels):
    buttons = [{"type": "button", "text": {"type": "plain_text", "text": each}, "action_id": each} for each in labels]
    blocks = [
        {"type": "context", "elements": [{"type": "mrkdwn", "text": text}]},
        {"type": "actions", "elements": buttons},
    ]
    return {"channel": GENERAL, "text": text, "blocks": blocks}


async def turn(client, root, text):
    post = await client.chat_postMessage(
        channel=GENERAL,
        thread_ts=root,
        markdown_text=text,
        username="Skeptic",
        icon_emoji=":face_with_monocle:",
    )
    return post["ts"]


async def permalink(client, ts):
    return (await client.chat_getPermalink(channel=GENERAL, message_ts=ts))["permalink"]


async def test_a_newcomer_asks_before_the_bot_is_up_and_then_joins_in(page, slack, client, connect):
    slack.show(Notice("Downloading a model", done_bytes=500_000_000, total_bytes=2_000_000_000))
    await page.goto(slack.url)
    await expect(page.get_by_text("500 MB of 2.0 GB · 25%")).to_be_visible()
    await expect(page.get_by_text("Roundtable is getting ready")).to_be_visible()
    await page.get_by_text("Use your own model").click()
    await expect(page.get_by_text("OPENAI_API_KEY")).to_be_visible()
    await page.get_by_role("button", name="usage-based pricing").click()
    await expect(page.get_by_role("textbox", name="Reply")).to_be_focused()

    slack.show(Notice("A small model", state="ready"))
    app = await connect()
    [mention] = await slack.until(lambda: app.events("app_mention"))
    await expect(page.get_by_text("Roundtable is getting ready")).to_be_hidden()
    await expect(page.get_by_role("progressbar")).to_be_hidden()

    root = mention["ts"]
    await turn(client, root, "**No.** <img src=x>\n\n| Plan | Cost |\n|---|--:|\n| Pilot | 5k |")
    said = page.locator("#thread .message").last
    await expect(said).to_contain_text("No. <img src=x>")
    await expect(said.locator(".name, .tag, .avatar:visible")).to_have_text(["🧐", "Skeptic", "APP"])
    await expect(said.get_by_role("cell", name="5k")).to_have_css("text-align", "right")

    await page.keyboard.type("Ask @ma")
    await page.keyboard.press("Enter")
    await page.keyboard.press("Shift+Enter")
    await page.keyboard.type("first, @omar")
    await page.keyboard.press("Enter")
    await slack.until(lambda: len(slack.thread(root)) == 3)
    assert slack.thread(root)[-1]["text"] == f"Ask <@{MAYA}> \nfirst, <@U0OMAR>"

    await client.chat_postEphemeral(channel=GENERAL, thread_ts=root, user=MAYA, text="For Maya")
    await client.chat_postEphemeral(channel=GENERAL, thread_ts=root, user=YOU, text="A hint")
    await expect(page.locator(".ephemeral")).to_contain_text("Only visible to you")
    await expect(page.locator(".ephemeral")).to_contain_text("A hint")
    await expect(page.get_by_text("For Maya")).to_have_count(0)


async def test_buttons_and_reactions_work_from_the_keyboard_and_edits_keep_the_focus(page, slack, client, app):
    root = slack.say("topic")
    ts = (await client.chat_postMessage(thread_ts=root, **status("Turn 1", "Pause", "Stop")))["ts"]
    await page.goto(await permalink(client, root))
    await page.get_by_role("button", name="Pause").press("Enter")
    [click] = await slack.until(lambda: [each.payload for each in app.requests if each.type == "interactive"])
    assert click["actions"][0]["action_id"] == "Pause"
    await client.chat_update(ts=ts, **status("Paused", "Resume", "Stop"))
    await expect(page.get_by_role("button", name="Resume")).to_be_focused()

    await page.locator("#thread").get_by_label("Add reaction").last.press("Enter")
    await expect(page.get_by_label("Stop sign")).to_be_focused()
    await page.keyboard.press("Enter")
    [reaction] = await slack.until(lambda: app.events("reaction_added"))
    assert (reaction["reaction"], reaction["item"]["ts"]) == ("octagonal_sign", ts)
    await page.get_by_label("You reacted with").press("Enter")
    await slack.until(lambda: app.events("reaction_removed"))

    await page.keyboard.press("Escape")
    await expect(page.locator("#thread")).to_be_hidden()
    await expect(page.get_by_role("textbox", name="Message #general")).to_be_focused()


async def test_the_thread_follows_new_turns_unless_the_reader_is_further_up(page, slack, client):
    root = slack.say("topic")
    turns = [await turn(client, root, f"Point {number}.") for number in range(40)]
    await page.goto(await permalink(client, turns[3]))
    await expect(page.get_by_text("Point 3.")).to_be_in_viewport()
    await turn(client, root, f"[Back to the start]({await permalink(client, turns[0])})")
    await expect(page.get_by_text("Back to the start")).to_be_attached()
    await expect(page.get_by_text("Point 3.")).to_be_in_viewport()

    await page.get_by_role("textbox", name="Reply").fill("Go on")
    await page.keyboard.press("Enter")
    await slack.until(lambda: slack.thread(root)[-1]["text"] == "Go on")
    last = await turn(client, root, "A long one.\n\n" * 5 + "The latest.")
    await expect(page.get_by_text("The latest.")).to_be_in_viewport()
    await client.chat_delete(channel=GENERAL, ts=last)
    await expect(page.get_by_text("The latest.")).to_have_count(0)
    await page.get_by_role("link", name="Back to the start").click()
    await expect(page.get_by_text("Point 0.")).to_be_in_viewport()


async def test_at_phone_width_one_pane_shows_at_a_time_and_nothing_overflows(page, slack, client):
    await page.set_viewport_size({"width": 360, "height": 700})
    await turn(client, slack.say("topic"), f"{'long' * 80}\n\n```\n{'wide ' * 80}\n```")
    await page.goto(slack.url)
    await page.get_by_role("button", name="1 reply").click()
    await expect(page.locator("#channel")).to_be_hidden()
    for selector in ("html", "#thread .scroller"):
        assert await page.locator(selector).evaluate("node => node.scrollWidth <= node.clientWidth")

    await page.get_by_role("link", name="leads").click()
    await page.get_by_role("textbox", name="Message leads").fill("In private")
    await page.get_by_role("button", name="Send").click()
    await slack.until(lambda: slack.messages(LEADS))
    await expect(page.locator("#channel .message .parts")).to_have_text(["In private"])


async def test_the_page_outlives_a_restart_and_keeps_what_was_typed(page, tmp_path):
    box = page.get_by_role("textbox", name="Message #general")
    async with ScriptedSlack(state_file=tmp_path / "slack.json") as first:
        first.say("From before")
        await page.goto(first.url)
        await box.fill("Typed meanwhile")
    await expect(page.get_by_text("The playground is not running")).to_be_visible()
    await box.press("Enter")

    async with ScriptedSlack(port=URL(first.url).port, state_file=tmp_path / "slack.json"):
        await expect(page.get_by_text("The playground is not running")).to_be_hidden()
        await box.press("Enter")
        await expect(page.locator("#channel .message .parts")).to_have_text(["From before", "Typed meanwhile"])


async def test_what_cannot_be_saved_is_not_shown_as_sent_and_stays_in_the_box(page, tmp_path):
    folder, box = tmp_path / "data", page.get_by_role("textbox", name="Message #general")
    async with ScriptedSlack(state_file=folder / "slack.json") as slack:
        folder.write_text("in the folder's way")
        await page.goto(slack.url)
        await box.fill("Keep this")
        await box.press("Enter")
        await expect(page.locator("#channel").get_by_role("alert")).to_contain_text("could not save")
        await expect(box).to_have_value("Keep this")
        await expect(page.locator(".message")).to_have_count(0)

        folder.unlink()
        await box.press("Enter")
        await expect(page.locator("#channel .message .parts")).to_have_text(["Keep this"])
        await expect(page.get_by_text("could not save")).to_have_count(0)


async def test_a_threads_address_opens_it_though_news_of_another_message_comes_first(page, slack, client):
    root = slack.say("topic")
    slack.say("A reply", thread=root)
    requests, frames = asyncio.Queue(), []

    def hold_requests(route):
        server = route.connect_to_server()
        route.on_message(lambda request: requests.put_nowait((server, request)))
        server.on_message(lambda frame: (route.send(frame), frames.append(json.loads(frame)["type"])))

    await page.route_web_socket("**/page", hold_requests)
    await page.goto(address := await permalink(client, root))
    server, opening = await requests.get()
    slack.say("Meanwhile")
    await slack.until(lambda: "messages" in frames)
    server.send(opening)
    await expect(page.locator("#thread .parts")).to_have_text(["topic", "A reply"])
    assert page.url == address


async def test_back_and_forward_retrace_the_places_visited(page, slack, client):
    await page.set_viewport_size({"width": 360, "height": 700})
    await turn(client, slack.say("topic"), "A point.")
    await page.goto(slack.url)
    await page.get_by_role("button", name="1 reply").click()
    await page.get_by_role("link", name="leads").click()
    await page.get_by_role("link", name="leads").click()
    await page.get_by_role("link", name="Home").click()
    channel, thread = page.get_by_role("button", name="1 reply"), page.get_by_text("A point.")
    leads, home = page.get_by_role("textbox", name="Message leads"), page.locator("#home")

    for move, places in ((page.go_back, (leads, thread, channel)), (page.go_forward, (thread, leads, home))):
        for shown in places:
            await move()
            await expect(shown).to_be_visible()


async def test_back_from_a_link_to_a_thread_leads_to_its_channel_and_then_away(page, slack, client):
    await page.goto(await permalink(client, await turn(client, slack.say("topic"), "A point.")))
    await expect(page.locator(".revealed")).to_contain_text("A point.")
    await page.reload()
    await page.go_back()
    await expect(page.get_by_role("button", name="1 reply")).to_be_visible()
    await expect(page.locator("#thread")).to_be_hidden()
    await page.go_back()
    assert page.url == "about:blank"


async def test_code_wraps_and_is_copied_as_it_was_written(page, slack, client):
    code = f"\nif a < b & c:\n\tsend('@here', '{'x' * 300}')  # {'and so on ' * 30}"
    await page.set_viewport_size({"width": 360, "height": 700})
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    root = slack.say(f"```\n{code}\n```")
    await turn(client, root, f"1. Run:\n\n```python\n{code.replace('@', '@' + JOINER)}\n```")
    await page.goto(await permalink(client, root))
    blocks = page.locator("#thread .code-block")
    await expect(blocks).to_have_count(2)

    for block in await blocks.all():
        assert await block.locator("pre").evaluate("node => node.scrollWidth <= node.clientWidth")
        await page.evaluate("navigator.clipboard.writeText('')")
        await block.get_by_role("button", name="Copy").click()
        await expect(block.get_by_role("button")).to_have_text("Copied")
        assert await page.evaluate("navigator.clipboard.readText()") == code


async def test_a_thread_offers_its_own_personas_and_their_names_arrive_as_plain_text(page, slack, client):
    root = slack.say("topic")
    roster = {"type": "mrkdwn", "text": "*Cast* · R&amp;D (builds, tests (mostly); ships); Channel Partner (sells)"}
    blocks = [{"type": "section", "text": roster}]
    await client.chat_postMessage(channel=GENERAL, thread_ts=root, text="Cast", blocks=blocks)
    await turn(client, root, "No.")
    await client.chat_postMessage(channel=GENERAL, thread_ts=slack.say("other"), text="Yes.", username="Skeleton")
    await page.goto(await permalink(client, root))
    await expect(page.get_by_text("No.")).to_be_visible()
    offered = page.get_by_role("listbox").get_by_role("option")

    await page.get_by_role("textbox", name="Message #general").fill("@Ske")
    await expect(offered).to_have_count(0)
    await page.get_by_role("textbox", name="Reply").fill("")
    for typed in ("@Ske", "@r&", "@channel p"):
        await page.keyboard.type(typed)
        await expect(offered).to_have_count(1)
        await page.keyboard.press("Enter")
    await page.keyboard.press("Enter")
    await slack.until(lambda: len(slack.thread(root)) == 4)
    assert slack.thread(root)[-1]["text"] == "@Skeptic @R&amp;D @Channel Partner"
