"""Who is in which channel of the playground."""

import json

import pytest
from playwright.async_api import expect

from bot.playground.fake_slack.workspace import GENERAL, GUEST, LEADS, MAYA, PRIYA, PRODUCT, SALES, YOU
from tests.support.slack.scripted import ScriptedSlack


def channels_of(slack, user):
    person = slack.workspace.people[user]
    return {each.id for each in slack.workspace.channels.values() if each.is_open_to(person)}


async def test_the_app_is_told_who_is_a_guest_and_who_is_in_each_channel(client):
    assert (await client.users_info(user=GUEST))["user"]["is_restricted"]
    for channel, expected in ((GENERAL, {PRIYA, GUEST}), (PRODUCT, {PRIYA}), (LEADS, set())):
        members = (await client.conversations_members(channel=channel))["members"]
        assert {YOU, PRIYA, GUEST}.intersection(members) == {YOU, *expected}


async def test_an_older_state_gains_the_colleague_and_the_guest_and_an_invitation_outlives_a_restart(tmp_path):
    path = tmp_path / "slack.json"
    people = [{"id": MAYA, "name": "Maya", "team": "T0PLAYGROUND", "traits": {}}]
    message = {"type": "message", "ts": "1700000000.000001", "user": MAYA, "text": "Hello."}
    leads = {"id": LEADS, "name": "leads", "private": True, "im_with": None, "messages": [message]}
    path.write_text(json.dumps({"format": 1, "people": people, "channels": [leads], "files": {}}))
    async with ScriptedSlack(state_file=path) as slack:
        assert slack.messages(LEADS) == [message] and LEADS in channels_of(slack, MAYA)
        assert channels_of(slack, PRIYA) == {GENERAL, PRODUCT, SALES}
        assert channels_of(slack, GUEST) == {GENERAL}
        slack.invite("Noor", PRODUCT)
    async with ScriptedSlack(state_file=path) as slack:
        assert channels_of(slack, GUEST) == {GENERAL, PRODUCT}


@pytest.mark.browser
@pytest.mark.slow
async def test_a_link_opens_for_a_guest_only_once_she_is_invited(page, slack):
    root = slack.say("The launch slips.", user=MAYA, channel=PRODUCT)
    reply = slack.say("By a month.", user=MAYA, channel=PRODUCT, thread=root)
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await page.goto(f"{slack.url}archives/{PRODUCT}/p{root.replace('.', '')}")
    said = page.locator("#thread .message").filter(has_text="By a month.")
    await said.hover()
    await said.get_by_label("More actions").click()
    await page.get_by_role("menuitem", name="Copy link").click()
    link = await page.evaluate("navigator.clipboard.readText()")
    assert link == f"{slack.url}archives/{PRODUCT}/p{reply.replace('.', '')}?thread_ts={root}&cid={PRODUCT}"

    channels, viewer = page.locator("#channels a"), page.get_by_label("Acting as")
    await viewer.select_option(label="Priya (member)")
    await expect(channels).to_have_text(["general", "product", "sales"])
    await viewer.select_option(label="Noor (guest)")
    await expect(channels).to_have_text(["general"])
    await page.goto(link)
    await expect(page.locator("#channel-name")).to_have_text("#general")
    await expect(page.locator(".message")).to_have_count(0)

    await viewer.select_option(YOU)
    await page.get_by_role("link", name="product").click()
    await page.get_by_role("textbox", name="Message #product").fill("/invite @Noor")
    await page.keyboard.press("Enter")
    await expect(page.locator(".message").filter(has_text="has joined").locator(".tag")).to_have_text("GUEST")
    await viewer.select_option(GUEST)
    await expect(channels).to_have_text(["general", "product"])
    await page.goto(link)
    await expect(said).to_be_visible()
