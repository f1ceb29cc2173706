"""The playground as a newcomer meets it: one command, a page, and the real bot behind it."""

import asyncio
import signal
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from bot.playground.fake_slack.workspace import ADMIN, MAYA, OMAR, OUTSIDER, PRIYA, YOU
from tests.support.documents import image, pdf, prose
from tests.support.local_model import TEST_WEIGHTS, share_local_model
from tests.support.polls import CITIES, WAREHOUSE, warehouse_table
from tests.support.scripted_model import Reply
from tests.support.verdicts import OFFSITE, script_verdicts
from tests.support.world import panel

pytestmark = pytest.mark.browser


async def open_playground(world, page, **variables):
    program = await world.run("playground", **variables)
    await page.goto((await program.prints(r"is at (http://\S+)"))[1])
    return program


async def type_in(page, box, text):
    await page.locator(f"#{box} textarea").fill(text)
    await page.keyboard.press("Enter")


async def test_a_typed_reply_shapes_the_next_turn_and_the_buttons_work(world, page):
    world.write(panel(max_turns=6))
    never = asyncio.Event()
    world.model.script("Go **big**.", Reply("Dropped", hold=never), "On 5k, go small.", Reply("Dropped", hold=never))
    program = await open_playground(world, page)
    thread = page.locator("#thread")

    await type_in(page, "channel", "@roundtable should we launch?")
    await expect(thread.locator("strong", has_text="big")).to_be_visible()
    await world.model.until(lambda: len(world.model.calls) == 2)
    await thread.locator("textarea").fill("@C")
    await expect(thread.get_by_role("option"), "Cy is only on the status's roster").to_contain_text("Cy")
    await type_in(page, "thread", "We have only 5k.")
    await expect(thread).to_contain_text("On 5k, go small.")
    await world.model.until(lambda: len(world.model.calls) == 4)
    await thread.get_by_role("button", name="Pause").click()
    await expect(thread.get_by_role("button", name="Resume")).to_be_visible()
    await thread.get_by_role("button", name="Stop", exact=True).click()
    await expect(thread).to_contain_text("Stopped by Jamie.")
    await expect(thread.locator(".message", has_text="(you)").locator(".name")).to_have_text(["Jamie", "Jamie"])

    assert "We have only 5k." in world.model.calls[2].user
    assert world.slack.calls == [], "the playground must ignore the Slack settings"
    program.signal(signal.SIGINT)
    assert await program.exit_status() == 0


@pytest.mark.slow
@pytest.mark.local_model
@pytest.mark.xdist_group("local_model")
@pytest.mark.timeout(400)
async def test_with_nothing_configured_the_local_model_talks_until_told_to_stop(world, page, local_model_dir):
    share_local_model(local_model_dir, world.folder / "data")
    nothing = dict.fromkeys(("OPENAI_API_KEY", "OPENAI_BASE_URL", "ROUNDTABLE_MODEL", "REDIS_URL"))
    await open_playground(world, page, ROUNDTABLE_LOCAL_MODEL=TEST_WEIGHTS, **nothing)
    thread = page.locator("#thread")

    # The panel is named, since a model this small may frame the question any way.
    await type_in(page, "channel", "@roundtable debate: should we open on Sundays?")
    await expect(page.locator("#model-title")).to_contain_text("SmolLM2")
    await expect(thread.locator(".name", has_text="Advocate")).to_be_visible(timeout=300_000)
    await type_in(page, "thread", "stop")
    await expect(thread).to_contain_text("Ended: stopped")


@pytest.mark.slow
async def test_people_files_edits_the_shortcut_the_command_and_direct_messages(world, page):
    world.write(panel(max_turns=1))
    world.numbered()
    program = await open_playground(world, page)
    await program.prints("Ready")
    channel, thread = page.locator("#channel"), page.locator("#thread")

    await page.get_by_label("Acting as").select_option(OUTSIDER)
    await type_in(page, "channel", "@roundtable give me a discount")
    await expect(channel.locator(".ephemeral")).to_contain_text("Only people in the organisation")

    await page.get_by_label("Acting as").select_option(ADMIN)
    await channel.locator("[type=file]").set_input_files(
        {"name": "q3.txt", "mimeType": "text/plain", "buffer": b"Up 4%"}
    )
    await expect(page.get_by_label("Remove q3.txt")).to_be_visible()
    await type_in(page, "channel", "Numbers are in")
    message = channel.locator(".message", has_text="Numbers are in")
    await message.hover()
    await message.get_by_role("button", name="More actions").click()
    await page.get_by_role("menuitem", name="Ask a panel").click()
    await page.get_by_role("dialog").get_by_role("button", name="Ask", exact=True).click()
    await message.locator(".replies").click()
    await expect(thread).to_contain_text("Ended")
    assert "Up 4%" in world.model.calls[0].user

    await message.hover()
    await message.get_by_role("button", name="More actions").click()
    await page.get_by_role("menuitem", name="Edit message").click()
    await page.get_by_role("textbox", name="Edit message").fill("The final numbers")
    await page.keyboard.press("Enter")
    await expect(thread).to_contain_text("The final numbers")
    await type_in(page, "thread", "@roundtable export")
    async with page.expect_download() as download:
        await thread.get_by_role("link", name=".md").click()
    assert "> The final numbers" in (await (await download.value).path()).read_text()

    await type_in(page, "channel", "/roundtable usage")
    await expect(channel.locator(".ephemeral")).to_contain_text("The last 30 days")

    await page.get_by_role("link", name="Direct message").click()
    await type_in(page, "channel", "should I worry?")
    await expect(thread).to_contain_text("Point 2.")
    report = await world.run("usage", "--playground")
    assert await report.exit_status() == 0 and ADMIN in report.output


@pytest.mark.slow
async def test_a_pdf_an_image_and_a_file_of_the_largest_size_can_be_attached(world, page):
    world.write(panel(max_turns=1))
    world.numbered()
    await open_playground(world, page)
    uploads = {"bid.pdf": pdf("The price is 40."), "shot.png": image(), "log.txt": prose("Log", 20 * 2**20).encode()}
    for name, content in uploads.items():
        (world.folder / name).write_bytes(content)
    await page.locator("#channel [type=file]").set_input_files([world.folder / name for name in uploads])
    await expect(page.get_by_label("Remove log.txt")).to_be_visible()
    await type_in(page, "channel", "@roundtable what broke?")

    thread = page.locator("#thread")
    await expect(thread).to_contain_text("Ended")
    await expect(thread).to_contain_text("Read whole: bid.pdf; shot.png")
    await expect(thread).to_contain_text("Read in part: log.txt")
    assert "The price is 40." in world.model.calls[-1].user


@pytest.mark.slow
async def test_a_new_user_gets_a_short_answer_a_comparison_and_a_question_from_the_starters(world, page):
    def frame(call):
        if "usage-based pricing" in call.user:
            return {"kind": "answer"}
        return {"panel": "compare", "options": ["Postgres", "MySQL", "SQLite"], "why": "three named options"}

    world.model.understand = frame
    world.model.respond = lambda call: f"Point {len(world.model.calls)}.\nASK: How many people write at once?"
    world.model.script("Yes.")
    await open_playground(world, page)
    thread = page.locator("#thread")
    await expect(page.get_by_text("two more rounds")).to_be_visible()
    await page.get_by_role("button", name="usage-based pricing").click()
    await expect(thread.get_by_role("button", name="Ask a panel")).to_be_visible()

    await type_in(page, "channel", "@roundtable Postgres, MySQL or SQLite?")
    await expect(thread).to_contain_text("three named options")
    await expect(thread.get_by_role("button", name="Go on without it")).to_be_visible()
    await type_in(page, "thread", "hold on")
    await expect(thread).to_contain_text("Paused for Jamie")
    await type_in(page, "thread", "About five.")
    await type_in(page, "thread", "can we get a DBA in here?")
    await expect(thread).to_contain_text("DBA joins the panel")
    await expect(thread.get_by_role("button", name="Go on without it")).to_have_count(0)


@pytest.mark.slow
async def test_a_team_votes_updates_the_verdict_records_a_decision_and_finds_it_again(world, page):
    world.write(OFFSITE)
    long = "Flights and rooms for forty people come to about a fifth less, even at short notice in May."
    reasons = [{"reason": f"{number}. {long}", "quote": "The hall seats 40"} for number in range(3)]
    script_verdicts(world.model, "Lisbon", "Lisbon", "Prague", reasons=reasons, objection=long, would_change=long)
    await open_playground(world, page)
    thread, dialog = page.locator("#thread"), page.locator("#modal")

    async def press(label, user):
        await page.get_by_label("Acting as").select_option(user)
        await thread.get_by_role("button", name=label).last.click()

    venue = {"name": "venue.pdf", "mimeType": "application/pdf", "buffer": pdf("Welcome.", "The hall seats 40.")}
    await page.locator("#channel [type=file]").set_input_files(venue)
    await expect(page.get_by_label("Remove venue.pdf")).to_be_visible()
    await type_in(page, "channel", "@roundtable Lisbon or Prague for the offsite?")
    await expect(thread).to_contain_text("“The hall seats 40.” (venue.pdf, page 2)")
    await page.set_viewport_size({"width": 390, "height": 844})
    card = thread.locator(".message", has_text="Recommendation:")
    assert (await card.locator("hr").bounding_box())["y"] - (await card.bounding_box())["y"] < 590, (
        "what the page shows"
    )
    await page.set_viewport_size({"width": 1360, "height": 860})

    for label, user in (("Vote A", YOU), ("Vote B", MAYA), ("Vote B", OMAR), ("Vote B", YOU)):
        await press(label, user)
    await expect(thread).to_contain_text("B. Prague — 3")
    await type_in(page, "thread", "The hall in Lisbon is taken.")
    await expect(thread).to_contain_text("is taken")
    script_verdicts(world.model, "Prague")
    await press("Update the verdict", MAYA)
    await expect(thread).to_contain_text("The recommendation was Lisbon.")
    await expect(thread).to_contain_text("Superseded.")
    await expect(thread).to_contain_text("carry over")

    await press("Record decision", OMAR)
    await dialog.get_by_label("Reason").fill("We can all go by train.")
    await dialog.get_by_label("Owner").select_option(MAYA)
    await dialog.get_by_label("Review on").fill("2020-01-01")
    await dialog.get_by_role("button", name="Save").click()
    await expect(dialog).to_contain_text("has passed")
    await dialog.get_by_label("Review on").fill(str(datetime.now(UTC).date()))
    await dialog.get_by_role("button", name="Save").click()
    await expect(thread).to_contain_text("Owner: Maya")
    await expect(thread).to_contain_text("This decision is due for review.")
    await press("Amend", MAYA)
    await dialog.get_by_label("Or in your own words").fill("Prague, in June")
    await dialog.get_by_role("button", name="Save").click()
    await expect(thread).to_contain_text("Amended by Maya")

    await type_in(page, "channel", "@roundtable what did we decide about the offsite?")
    await expect(thread).to_contain_text("Matching decisions in this channel")
    await type_in(page, "channel", "@roundtable who plans the offsite?")
    await expect(thread).to_contain_text("given 1 related decision")
    await page.get_by_role("link", name="Home").click()
    await page.get_by_role("button", name="Search decisions").click()
    await dialog.get_by_label("Words to look for").fill("trains")
    await dialog.get_by_role("button", name="Search", exact=True).click()
    await expect(dialog).to_contain_text("Matching decisions")
    await expect(dialog).to_contain_text("Prague, in June")


@pytest.mark.slow
async def test_several_people_vote_decide_twice_save_a_stale_form_and_delete_the_question(world, page):
    world.write(OFFSITE)
    script_verdicts(world.model)
    await open_playground(world, page)
    thread, dialog = page.locator("#thread"), page.locator("#modal")

    async def be(user):
        await page.get_by_label("Acting as").select_option(user)

    await type_in(page, "channel", "@roundtable Lisbon or Prague for the Zorblat offsite?")
    await expect(thread).to_contain_text("Your team's vote")
    await type_in(page, "thread", "I vote Lisbon")
    await be(MAYA)
    await type_in(page, "thread", "I vote Prague, as long as it stays under 20k")
    offer = thread.locator(".message", has_text="Count this as a vote for Prague?")
    await expect(offer).to_be_visible()
    await expect(thread).to_contain_text("A. Lisbon — 1 (Jamie)")
    await expect(thread).to_contain_text("B. Prague — 0")
    await offer.get_by_role("button").click()
    await expect(thread).to_contain_text("B. Prague — 1 (Maya)")
    await thread.get_by_role("button", name="Share to channel").click()
    await thread.get_by_role("button", name="Record decision").click()
    await dialog.get_by_label("Reason").fill("Sardines.")
    await dialog.get_by_role("button", name="Save").click()
    await expect(thread).to_contain_text("Recorded by Maya")

    await be(OMAR)
    await thread.get_by_role("button", name="Amend").click()
    await dialog.get_by_label("Or in your own words").fill("Porto")
    other = await page.context.browser.new_page()
    await other.goto(page.url)
    await other.get_by_label("Acting as").select_option(PRIYA)
    await type_in(other, "thread", "@roundtable decided: Prague, owner @Priya")
    await expect(thread).to_contain_text("No longer current")
    await dialog.get_by_role("button", name="Save").click()
    await expect(dialog).to_contain_text("Priya saved this decision after you opened this form")
    await dialog.get_by_role("button", name="Cancel").click()

    script_verdicts(world.model, options=["May", "June"])
    await type_in(page, "thread", "@roundtable offsite: which month?")
    await expect(thread).to_contain_text("This vote is closed")
    await type_in(page, "thread", "@roundtable decided: June")
    await expect(thread).to_contain_text("Decision: June")
    await expect(thread.get_by_role("button", name="Amend")).to_have_count(2)

    await be(YOU)
    root = thread.locator(".message").first
    await root.hover()
    await root.get_by_label("More actions").click()
    await page.get_by_role("menuitem", name="Delete").click()
    await page.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    await expect(page.locator("body")).not_to_contain_text("Zorblat")
    await world.slack.until(lambda: "zorblat" not in world.stored().lower())


@pytest.mark.slow
async def test_five_people_take_the_warehouse_from_a_sealed_poll_to_its_outcome(world, page):
    world.write({**OFFSITE, "table": True})
    script_verdicts(world.model, "Brno", options=CITIES, table=warehouse_table())
    world.model.understand = lambda call: {"options": CITIES, "people": ["Maya", "Omar", "Priya", "Ada"]}
    program = await open_playground(world, page, **world.clock_off_by(0))
    thread, dialog = page.locator("#thread"), page.locator("#modal")

    async def restart(days_later):
        await program.kill()
        restarted = await open_playground(world, page, **world.clock_off_by(days_later * 86_400))
        await page.locator("#channel").get_by_text("replies").click()
        return restarted

    async def press(label, user):
        await page.get_by_label("Acting as").select_option(user)
        await thread.get_by_role("button", name=label, exact=True).last.click()

    async def answer(user, city, reason, knows=""):
        await press("Answer", user)
        await dialog.get_by_label("Your choice").select_option(label=city)
        await dialog.get_by_label("Your reason").fill(reason)
        await dialog.get_by_label("Anything that the others may not know").fill(knows)
        await dialog.get_by_role("button", name="Send").click()
        await expect(thread).to_contain_text("Your answer is in")

    await type_in(page, "channel", f"@roundtable {WAREHOUSE}")
    await expect(thread).to_contain_text("0 of 4 answered")
    await answer(MAYA, "Poznan", "The lowest rent.")
    await answer(ADMIN, "Leipzig", "Reach wins customers.")
    await type_in(page, "thread", "I think Leipzig.")
    await expect(thread).to_contain_text("2 of 4 answered")
    program = await restart(0)
    await answer(OMAR, "Brno", "We can hire there.", "A rival is taking all of Poznan's pickers.")
    await expect(thread).to_contain_text("3 of 4 answered")
    await expect(page.locator("body")).not_to_contain_text("pickers")
    assert not world.model.calls

    program = await restart(8)
    await expect(thread).to_contain_text("The poll closed at its deadline.", timeout=15_000)
    card = thread.locator(".message", has_text="Not yet.")
    await expect(card).to_contain_text("The team chose: Leipzig 1 · Poznan 1 · Brno 1")
    await expect(card).to_contain_text("No answer from: Priya")
    assert all("pickers" in call.user for call in world.model.calls)
    await press("Record decision", YOU)
    await dialog.get_by_label("Choice").select_option(label="Brno")
    await dialog.get_by_label("Owner").select_option(PRIYA)
    await dialog.get_by_label("Review on").fill(str(datetime.now(UTC).date() + timedelta(90)))
    await dialog.get_by_role("button", name="Save").click()
    await expect(thread).to_contain_text("Decision: Brno")

    program = await restart(91)
    await expect(thread).to_contain_text("Priya, how did it turn out?", timeout=15_000)
    await press("Held", PRIYA)
    await dialog.get_by_label("Note").fill("We hired sixty in a month.")
    await dialog.get_by_label("Fares hold.").select_option(label="Came true")
    await dialog.get_by_role("button", name="Save").click()
    await expect(thread).to_contain_text("Outcome given by Priya")
    await page.get_by_role("link", name="Home").click()
    await expect(page.locator("body")).to_contain_text("Outcome: Held. We hired sixty in a month.")
