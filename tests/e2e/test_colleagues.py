"""In Slack, a colleague is known by their display name, their real name and their handle."""

from tests.support.verdicts import script_verdicts
from tests.support.world import Talk, panel


async def test_nobody_who_is_mentioned_or_in_the_thread_is_played(world):
    await world.start(panel(max_turns=1))
    priya = world.slack.add_person("pp", real_name="Priya Patel")
    root = world.slack.say("The lease is up.", user=priya)
    world.model.understand = lambda call: {"roles": ["@Maya", "Priya"], "people": []}
    world.numbered()
    (talk := Talk(world.slack, root)).say("@roundtable sign it? I want @Maya, Priya and me to weigh in")
    await talk.ends()

    assert [name for name, _ in talk.turns] == ["Ann"]
    assert talk.notes == [
        "The panel will not speak for Maya or Priya. They can reply in this thread. "
        "To hear from them before the panel starts, ask with `poll`."
    ]


async def test_a_panels_own_seat_gives_up_its_name_and_the_card_does_not_credit_it(world):
    await world.start(panel(max_turns=3, opening="blind", closing="verdict"))
    script_verdicts(world.model, "Lisbon", "Prague", "Prague")
    talk = world.mention("Lisbon or Prague?", user=world.slack.add_person("Ann Lee"))
    await talk.ends()

    assert [name for name, _ in talk.turns] == ["Agent 1", "Bob", "Cy", "Chair"]
    assert "Agent 1" in talk.turns[-1][1] and "Ann" not in talk.turns[-1][1]


async def test_the_note_names_only_who_is_mentioned_when_the_channel_was_read(world):
    await world.start(panel(max_turns=1))
    world.slack.say("The lease is up.")
    world.model.understand = lambda call: {"roles": ["lease"], "above": True}
    world.model.respond = lambda call: "Fine."
    talk = world.mention("given the above, should @Omar sign the lease?")
    await talk.ends()

    assert any(note.startswith("The panel will not speak for Omar. ") for note in talk.notes)
