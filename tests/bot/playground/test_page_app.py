"""The page's people, files, menus and views, in Chromium, with the SDK playing the bot's part."""

import pytest
from playwright.async_api import expect

from bot.playground.fake_slack.workspace import ADMIN, GENERAL, LEADS, MAYA, OUTSIDER, YOU
from tests.bot.playground.blocks import button, entered, field, home, modal, option, plain, section

pytestmark = [pytest.mark.browser, pytest.mark.slow]


async def test_each_person_has_their_own_places_and_answers(page, slack, app):
    app.answer = {"text": "*Three* panels"}
    await page.goto(slack.url)
    await page.get_by_role("textbox", name="Message #general").fill("/roundtable panels")
    await page.keyboard.press("Enter")
    await expect(page.locator(".ephemeral")).to_contain_text("Three panels")
    await page.get_by_label("Acting as").select_option(ADMIN)
    await expect(page.locator(".ephemeral")).to_have_count(0)

    await page.get_by_role("link", name="Direct message").click()
    await page.get_by_role("textbox", name="Message Roundtable").fill("In private")
    await page.keyboard.press("Enter")
    await page.get_by_role("textbox", name="Reply").fill("/roundtable stop")
    await page.keyboard.press("Enter")
    await expect(page.locator("#thread")).to_contain_text("not supported in threads")
    assert [each["user"] for each in slack.messages(slack.dm(ADMIN))] == [ADMIN]
    assert [each["text"] for each in app.payloads("slash_commands")] == ["panels"]

    await page.get_by_label("Acting as").select_option(OUTSIDER)
    await expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["general"])
    await page.reload()
    await expect(page.get_by_label("Acting as")).to_have_value(OUTSIDER)
    await expect(page.get_by_text("In private")).to_have_count(0)


async def test_files_go_both_ways_and_only_your_own_messages_can_be_changed(page, slack, client, app):
    theirs = slack.say("Should we open in Berlin?", user=MAYA)
    await client.files_upload_v2(channel=GENERAL, filename="verdict.html", content="<script>go()</script>")
    await page.goto(slack.url)
    async with page.expect_download() as download:
        await page.get_by_role("link", name="verdict.html").click()
    assert (await (await download.value).path()).read_text() == "<script>go()</script>"

    async with page.expect_file_chooser() as chooser:
        await page.get_by_role("button", name="Attach files").click()
    await (await chooser.value).set_files({"name": "<b>.txt", "mimeType": "text/plain", "buffer": b"Rent"})
    await expect(page.get_by_label("Remove <b>.txt")).to_be_visible()
    await page.keyboard.type("For @Omar & me")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("link", name="<b>.txt")).to_be_visible()
    assert slack.file_content(slack.messages()[-1]["files"][0]["id"]) == b"Rent"

    menus = page.get_by_role("button", name="More actions")
    await menus.first.press("Enter")
    await expect(page.get_by_role("menuitem")).to_have_text(["Ask a panel", "Copy link"])
    await page.keyboard.press("Enter")
    assert (await slack.until(lambda: app.payloads("message_action")))[0]["message"]["ts"] == theirs

    await menus.last.press("Enter")
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("Enter")
    await page.keyboard.type(", too")
    await page.keyboard.press("Enter")
    await slack.until(lambda: slack.messages()[-1]["text"] == "For <@U0OMAR> &amp; me, too")
    await expect(page.locator("#channel .message textarea")).to_have_count(0)
    await menus.last.press("Enter")
    await page.get_by_role("menuitem", name="Delete message").click()
    await page.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    await expect(page.locator("#channel .message")).to_have_count(2)


async def test_home_opens_a_modal_that_shows_mistakes_at_the_field(page, slack, client, app):
    slack.surfaces.trigger_seconds = 60
    await page.goto(slack.url)
    await page.get_by_role("link", name="Home").click()
    await slack.until(lambda: app.events("app_home_opened"))
    sure = {"title": plain("Delete it?"), "text": plain("For good."), "confirm": plain("Yes"), "deny": plain("No")}
    buttons = [button("Delete", confirm=sure, style="danger"), button("Leads", url=f"{slack.url}archives/{LEADS}")]
    view = home(
        {"type": "header", "text": plain("Panels")},
        section("*Board*\nA CFO, a lawyer and a customer <img src=x>", accessory=button("Edit")),
        {"type": "divider"},
        {"type": "actions", "elements": buttons},
    )
    await client.views_publish(user_id=YOU, view=view)
    await page.get_by_role("button", name="Delete").click()
    await page.get_by_role("button", name="No", exact=True).click()
    await page.get_by_role("button", name="Edit").click()
    [click] = await slack.until(lambda: app.payloads("block_actions"))
    assert click["actions"][0]["text"]["text"] == "Edit"

    fields = [
        field("name", block={"hint": plain("People call the panel by it.")}),
        field("brief", multiline=True, block={"optional": True}),
        field("style", "static_select", options=[option("debate"), option("vote")], initial_option=option("vote")),
        field("channel", "conversations_select"),
        field("due", "datepicker", initial_date="2027-03-04"),
    ]
    await client.views_open(trigger_id=click["trigger_id"], view=modal(*fields))
    dialog = page.get_by_role("dialog", name="New panel")
    await dialog.get_by_label("Name").fill("Board")
    await page.keyboard.press("Enter")
    await expect(dialog.get_by_label("Channel")).to_have_accessible_description("Please complete this required field.")
    await dialog.get_by_label("Channel").select_option(label="#general")
    await expect(dialog.get_by_label("Due")).to_have_value("2027-03-04")
    await dialog.get_by_label("Due").fill("2027-06-01")
    await client.views_update(view_id=slack.modal()["id"], view=modal(section("Who sits on it?"), *fields))
    await expect(dialog).to_contain_text("Who sits on it?")
    app.answer = {"response_action": "errors", "errors": {"name": "That name is taken."}}
    await dialog.get_by_role("button", name="Save").click()
    await expect(dialog.get_by_label("Name")).to_be_focused()
    await expect(dialog.locator(".input-error:visible")).to_have_text(["That name is taken."])

    app.answer = None
    await page.keyboard.press("Enter")
    await expect(dialog).to_be_hidden()
    sent = entered(app.payloads("view_submission")[-1]["view"])
    assert [list(each.values())[1] for each in sent.values()] == ["Board", None, option("vote"), GENERAL, "2027-06-01"]

    await page.get_by_role("button", name="Delete").click()
    await page.get_by_role("button", name="Yes").click()
    await slack.until(lambda: len(app.payloads("block_actions")) == 2)
    await client.views_open(trigger_id=app.payloads("block_actions")[1]["trigger_id"], view=modal(*fields))
    await expect(dialog.get_by_label("Name")).to_have_value("")
    await page.keyboard.press("Escape")
    await slack.until(lambda: not slack.modal())
    await page.set_viewport_size({"width": 360, "height": 700})
    await page.locator("#home").get_by_role("link", name="Leads").click()
    await expect(page.get_by_role("textbox", name="Message leads")).to_be_visible()


async def test_a_command_that_cannot_be_sent_stays_in_the_box_with_its_file(page, slack, app):
    slack.say("topic")
    await page.goto(slack.url)
    await page.get_by_label("Reply in thread").press("Enter")
    for pane, why in (("#thread", "not supported in threads"), ("#channel", "cannot carry a file")):
        form = page.locator(f"{pane} .composer")
        await form.locator("[type=file]").set_input_files({"name": "q3.txt", "mimeType": "text/plain", "buffer": b"Up"})
        await expect(form.get_by_label("Remove q3.txt")).to_be_visible()
        await form.get_by_role("textbox").fill("/roundtable is this good?")
        await page.keyboard.press("Enter")
        await expect(form.get_by_role("alert")).to_contain_text(why)
        await expect(form.get_by_role("textbox")).to_have_value("/roundtable is this good?")

    await form.get_by_label("Remove q3.txt").click()
    await page.keyboard.press("Enter")
    [command] = await slack.until(lambda: app.payloads("slash_commands"))
    assert (command["text"], len(slack.messages())) == ("is this good?", 1)
