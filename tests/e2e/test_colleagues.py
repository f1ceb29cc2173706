"""In Slack, a colleague is known by their display name, their real name and their handle."""

from tests.support.scripted_model import personas
from tests.support.world import Talk, panel


async def test_nobody_who_is_mentioned_or_in_the_thread_is_played(world):
    await world.start(panel(max_turns=1))
    priya = world.slack.add_person("pp", real_name="Priya Patel")
    root = world.slack.say("The lease is up.", user=priya)
    world.model.script(personas("@Maya", "Priya", "Jamie (founder)"))
    world.numbered()
    (talk := Talk(world.slack, root)).say("@roundtable sign it? I want @Maya, Priya and me to weigh in")
    await talk.ends()

    assert [name for name, _ in talk.turns] == ["Ann"]
    assert talk.notes == [
        "The panel will not speak for Maya or Priya or Jamie (founder). They can reply in this thread."
    ]
