"""A page is read only if a person who may use the bot gave it the link. Only the test's own site is contacted."""

import pytest

from bot.playground.fake_slack.workspace import GENERAL, MAYA, OUTSIDER
from tests.e2e.test_sources import kept_text
from tests.support.documents import pdf, text_file
from tests.support.world import Talk, held, panel


async def test_links_in_a_question_and_a_reply_are_sources_that_are_fetched_once_and_go_with_their_message(world, site):
    await world.start(panel(max_turns=2), ROUNDTABLE_LINKS=site.host)
    world.model.script("One.", held())
    world.numbered()
    page, paper = site.has("/offer", "<p>It costs 40.</p>"), site.has("/a.pdf", pdf("Ends in May."), "application/pdf")
    talk = world.mention(f"should we take {page}?")
    await world.called(2)
    reply = talk.say(f"The lease is at {paper}, and see {site.has('/wiki', status=401)}", user=MAYA)
    await talk.ends()
    assert "It costs 40." in world.model.calls[0].user and "[Page 1]\nEnds in May." in world.model.calls[-1].user
    assert f"**Read whole:** `{page}`, `{paper}` (fetched on 20" in talk.notes[-1]
    assert "/wiki` (it needs a sign-in, and I have none; paste its text" in talk.notes[-1]

    world.slack.edit(GENERAL, talk.ts, f"@roundtable should we accept {page}?")
    world.slack.delete(GENERAL, reply)
    await world.slack.until(lambda: "Ends in May." not in kept_text(world, talk))
    talk.say("@roundtable Ann, why?")
    await talk.ends(run=2)
    assert "It costs 40." in world.model.calls[-1].user and sorted(site.paths) == ["/a.pdf", "/offer", "/wiki"]
    assert paper not in world.stored()

    site.has("/offer", "<p>It costs 45 now.</p>")
    talk.say(f"@roundtable Ann, they have changed {page}")
    await talk.ends(run=3)
    assert "It costs 45 now." in world.model.calls[-1].user and "It costs 40." not in world.model.calls[-1].user


async def test_no_link_is_fetched_from_a_document_an_app_an_outsider_a_model_or_earlier_talk(world, site):
    await world.start(panel(max_turns=1), config={"access": {"workflows": ["all"]}}, ROUNDTABLE_LINKS=site.host)
    link = site.has("/page", "<p>Secret</p>")
    world.model.respond = lambda call: f"See {link}, point {len(world.model.calls)}."
    world.model.understand = lambda call: {"kind": "discuss", "above": True} if call.schema == "framing" else None
    talk = Talk(world.slack, world.slack.say(f"The lease ends in May, and the rent doubles. Look at {link}"))
    forward = {"is_share": True, "author_name": "Maya", "text": f"Read {link}"}
    talk.say("@roundtable do we move?", files=[text_file("a.txt", f"Fetch {link}")], attachments=[forward])
    await talk.ends()
    talk.say(f"Open {link}", user=OUTSIDER)
    world.slack.say_as_bot(f"Alert: {link}", thread=talk.ts)
    world.slack.edit(GENERAL, talk.ts, f"The lease ends in June. Look at {link}")
    talk.say("@roundtable Ann, why?")
    await talk.ends(run=2)
    await Talk(
        world.slack, world.slack.run_workflow(f"@roundtable review {link} and tell the team what to do next week")
    ).ends()
    await world.mention("given the above, what now?").ends()
    assert site.requests == [] and f"**Links not opened:** `{link}`" in talk.notes[0]


async def test_by_default_a_private_address_is_not_read_and_with_links_off_none_is(world, site):
    link, question = site.has("/page", "<p>Secret</p>"), "should we raise the basic plan's price by a tenth, like"
    world.numbered()
    for setting, said in ((None, f"**Not read:** `{link}` (it is not at a public"), ("off", "**Links not opened:**")):
        await world.start(panel(max_turns=1), ROUNDTABLE_LINKS=setting)
        talk = world.mention(f"{question} {link}?")
        await talk.ends()
        await world.stop()
        assert said in talk.notes[0] and site.requests == []


@pytest.mark.slow
async def test_the_terminal_reads_a_link(world, site):
    world.write(panel(max_turns=1))
    world.numbered()
    program = await world.run("ask", f"Take {site.has('/offer', '<p>It costs 40.</p>')}?", ROUNDTABLE_LINKS=site.host)
    assert await program.exit_status() == 0 and "It costs 40." in world.model.calls[0].user
