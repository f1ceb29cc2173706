"""The Home tab: a team's own panels, each channel's settings, and a person's recent discussions."""

import json
import re
from typing import get_args

import pytest
import redis
from playwright.async_api import expect

from bot.home import words
from bot.playground.fake_slack.workspace import ADMIN, GENERAL, LEADS, MAYA, OUTSIDER, TEAM, YOU, Channel
from bot.slack import forms
from bot.store.team import MAX_PANELS, MAX_RECENT
from groupchat import load_panel
from groupchat.catalog import parse_panel
from groupchat.panel.definition import Method
from groupchat.yaml_files import dump_yaml
from tests.support.world import panel

LAUNCH = {
    "name": "Launch",
    "agent_1_name": "Sales",
    "agent_1_instructions": "Answer for revenue.",
    "agent_2_name": "Engineer",
    "agent_2_instructions": "Answer for uptime.",
    "selection": "round_robin",
    "closing": "none",
    "max_turns": "2",
    "more": "pace: 0",
}


def shown(view):
    return json.dumps(view["blocks"], ensure_ascii=False)


def fields(view):
    return {block: state["value"].get("value") for block, state in view["state"]["values"].items()}


class Visitor:
    """One person at the Home tab."""

    def __init__(self, world, user=YOU):
        self.slack, self.user = world.slack, user

    async def _redrawn(self, view_of, act):
        before = (view_of(self.user) or {}).get("hash")
        act()
        return await self.slack.until(lambda: (view := view_of(self.user)) and view["hash"] != before and view)

    async def home(self):
        self.slack.close_modal(self.user)
        return shown(await self._redrawn(self.slack.home, lambda: self.slack.open_home(self.user)))

    async def press(self, label, value=None):
        return await self._redrawn(self.slack.modal, lambda: self.slack.click_view(label, user=self.user, value=value))

    async def open(self, label, value=None):
        await self.home()
        return await self.press(label, value)

    async def submit(self, **values):
        """The mistakes, by field."""
        answer = await self.slack.submit(values, user=self.user) or {}
        assert answer or self.slack.modal(self.user) is None
        return answer.get("errors", {})

    async def create(self, **values):
        await self.open(words.NEW)
        return await self.submit(**LAUNCH | values)

    async def exported(self, key):
        return "".join(fields(await self.open(words.EXPORT, key)).values())

    async def set_up(self, channel, **values):
        await self.open(words.SET_CHANNEL)
        return await self.submit(channel=channel) or await self.submit(**values)


@pytest.fixture
def store(world):
    with redis.Redis.from_url(world.redis_url, decode_responses=True) as client:
        yield client


def key_of(store, name):
    [key] = store.keys(f"*:{TEAM}:{name}")
    return key


async def restart(world, *panels, **config):
    await world.settled()
    await world.stop()
    await world.start(*panels, config=config)


async def speakers(world, text="what should we do?", **how):
    world.numbered()
    talk = world.mention(text, **how)
    await talk.ends()
    return [name for name, _ in talk.turns]


async def test_a_panel_is_created_used_kept_edited_exported_and_deleted(world, store):
    await world.start(panel())
    you = Visitor(world)
    assert await you.create() == {}
    assert "*Launch* · Sales, Engineer" in shown(world.slack.home(YOU))
    assert store.ttl(key_of(store, "panels")) == -1

    await restart(world)
    assert await speakers(world, "launch: is May realistic?") == ["Sales", "Engineer"]

    await you.open(words.EDIT, "launch")
    world.slack.fill({"max_turns": "3"})
    await you.press(words.ADD_AGENT)
    assert await you.submit(agent_3_name="No", agent_3_instructions="Object.") == {}
    assert await speakers(world, "launch: and June?") == ["Sales", "Engineer", "No"]

    (file := world.folder / "exported.yml").write_text(await you.exported("launch"))
    assert (load_panel(file).names, load_panel(file).max_turns) == (("Sales", "Engineer", "No"), 3)

    await you.open(words.DELETE, "launch")
    assert "*Launch* ·" in await you.home(), "closing the question deletes nothing"
    await you.press(words.DELETE, "launch")
    assert await you.submit() == {}
    assert "*Launch* ·" not in await you.home()
    assert await speakers(world, "launch: and July?") == ["Ann", "Bob", "Cy"]


async def test_editing_loses_no_key_and_a_long_export_is_exact(world):
    await world.start(config={"workspace_panels": {"models": ["big"]}})
    you, duty = Visitor(world), "Tell <!channel> & @here:\n  `x` " + "word " * 580 + "end"
    more = """
    Pattern: [Sales, Engineer]
    allow_repeat: no
    moderator: {name: Boss, model: big, instructions: Be brief.}
    graph: [{from: Sales, to: Engineer, when: {turns: 1}}]
    budget: {usd: $0.25}
    agents: [{name: engineer, tools: python, temperature: 0.3}]
    """.replace("\n    ", "\n")
    assert await you.create(selection="auto", more=more, agent_1_instructions=duty) == {}
    before = parse_panel(await you.exported("launch"))
    assert (before.agents[0].instructions, before.agents[1].tools) == (duty, ("python",))
    assert (before.selection, before.allow_repeat, before.budget.usd) == ("pattern", False, 0.25)

    await you.open(words.EDIT, "launch")
    assert await you.submit(description="New.") == {}
    assert parse_panel(await you.exported("launch")) == before.model_copy(update={"description": "New."})


async def test_each_mistake_is_shown_at_its_field(world):
    await world.start(panel())
    you = Visitor(world)
    for typed, field, why in (
        ({"name": "a: b"}, "name", "colon"),
        ({"name": "DEBATE"}, "name", words.TAKEN),
        ({"name": "trio"}, "name", words.TAKEN),
        ({"max_turns": "many"}, "max_turns", "many"),
        ({"agent_2_name": "sales"}, "agent_2_name", "two agents"),
        ({"agent_2_name": ""}, "agent_2_name", words.UNNAMED),
        ({"agent_2_instructions": ""}, "agent_2_instructions", "needs"),
        ({"selection": "pattern"}, "selection", "add pattern"),
        ({"selection": "maker_checker", "opening": "blind"}, "opening", "nothing to open blind"),
        ({"more": "pace: 0\nbudget: [1"}, "more", "line 2"),
        ({"more": "budgte: {usd: 1}"}, "more", '"budget"'),
        ({"more": "Max-Turns: 3"}, "more", "its own field"),
        ({"more": "agents: Sales"}, "more", "by its name"),
        ({"more": "agents: [{name: Nobody}]"}, "more", '"Nobody"'),
        ({"more": "agents: [{name: Engineer, temperature: 9}]"}, "more", "Engineer: temperature"),
        ({"more": "agents: [{name: Sales, model: big}]"}, "more", 'not allow the model "big"'),
        ({"more": "moderator: {model: big}"}, "more", 'not allow the model "big"'),
        ({"more": "agents: [{name: Sales, tools: [crm.delete]}]"}, "more", 'not allow the tool "crm.delete"'),
        ({"more": "agents: [{name: Sales, tools: ['os:getcwd']}]"}, "more", "operator's own"),
        ({"more": "stop_when: {python: 'os:getcwd'}"}, "more", "operator's own"),
        ({"more": "chooser: os:getcwd"}, "more", "operator's own"),
    ):
        mistakes = await you.create(**typed)
        assert list(mistakes) == [field] and why in mistakes[field], (typed, mistakes)
    assert words.NO_PANELS in await you.home()


async def test_the_first_agent_is_required_unless_a_stored_panel_has_another(world):
    def required(view):
        return [block["block_id"] for block in view["blocks"] if block.get("optional") is False]

    await world.start()
    you, first = Visitor(world), ["agent_1_name", "agent_1_instructions"]
    assert required(await you.open(words.NEW)) == ["name", *first, *words.CHOICES]
    assert await you.submit(name="Least", agent_1_name="Sales", agent_1_instructions="Sell.") == {}

    assert required(await you.open(words.EDIT, "least")) == ["name", *first, *words.CHOICES]
    await you.press(words.ADD_AGENT)
    assert await you.submit(agent_2_name="Legal", agent_2_instructions="Object.") == {}

    assert required(await you.open(words.EDIT, "least")) == ["name", *words.CHOICES]
    assert await you.submit(**dict.fromkeys(first, "")) == {}
    assert parse_panel(await you.exported("least")).names == ("Legal",)


async def test_a_panel_that_the_operator_no_longer_allows_says_so_until_it_is_edited(world):
    await world.start()
    you = Visitor(world)
    assert await you.create(more="pace: 0\nagents: [{name: Engineer, seat: executor}]") == {}
    await restart(world, workspace_panels={"tools": []})

    talk = world.mention("launch: is May realistic?")
    [note] = await world.slack.until(lambda: talk.notes)
    assert 'does not allow the tool "python"' in note and world.model.calls == []
    assert "does not allow the tool" in await you.home()
    await you.press(words.EDIT, "launch")
    assert await you.submit(more="pace: 0") == {}
    assert await speakers(world, "launch: and now?") == ["Sales", "Engineer"]


async def test_an_operators_panel_of_the_same_name_wins(world):
    await world.start()
    assert await Visitor(world).create() == {}
    await restart(world, panel("launch"))
    assert await speakers(world, "launch: when?") == ["Ann", "Bob", "Cy"]
    assert words.SHADOWED in await Visitor(world).home()


async def test_only_its_creator_or_an_admin_changes_a_panel_and_neither_overwrites_the_other(world):
    await world.start(config={"admins": [ADMIN]})
    you, maya, admin = (Visitor(world, user) for user in (YOU, MAYA, ADMIN))
    assert await you.create() == {}
    home = await maya.home()
    assert "home_export" in home and "home_edit" not in home and "home_delete" not in home
    assert await maya.create(name="launch") == {"name": words.TAKEN}
    assert await maya.create(name="Hiring") == {}
    await maya.open(words.EDIT, "hiring")
    assert await maya.submit(name="Launch") == {"name": words.TAKEN}

    await you.open(words.EDIT, "launch")
    await admin.open(words.EDIT, "launch")
    assert await admin.submit(description="By the admin.") == {}
    assert await you.submit(description="By you.") == {"name": words.CHANGED}
    assert fields(await you.open(words.EDIT, "launch"))["description"] == "By the admin."

    await you.home()
    await admin.open(words.DELETE, "launch")
    await admin.submit()
    assert await maya.create() == {}
    assert words.NOT_YOURS in shown(await you.press(words.EDIT, "launch")), "a stale button grants nothing"


@pytest.mark.parametrize("rule", [{"workspace_panels": {"editors": "admins"}}, {"access": {"people": [ADMIN]}}])
async def test_someone_who_has_lost_the_right_cannot_save_a_form_that_is_still_open(world, rule):
    await world.start()
    you, maya, admin = (Visitor(world, user) for user in (YOU, MAYA, ADMIN))
    await you.open(words.NEW)
    await maya.open(words.SET_CHANNEL)
    await maya.submit(channel=GENERAL)
    await restart(world, admins=[ADMIN], **rule)

    assert list(await you.submit(**LAUNCH)) == ["name"]
    assert list(await maya.submit(brief="We sell hats.")) == ["brief"]
    assert set(re.findall(r'"action_id": "(\w+)"', await you.home())) <= {"home_search"}
    assert await admin.create() == {}
    assert "hats" not in await admin.home()


async def test_an_outsider_is_shown_no_panel_and_no_button(world):
    await world.start()
    assert await Visitor(world).create() == {}
    home = await Visitor(world, OUTSIDER).home()
    assert "Launch" not in home and "button" not in home


async def test_a_channels_default_and_brief_apply_there_and_nowhere_else(world):
    configured = {GENERAL: {"panel": "duo", "brief": "We sell socks."}}
    await world.start(panel(), panel("duo", ["Di", "Ed"], max_turns=2), config={"channels": configured})
    you = Visitor(world)
    await you.create()
    assert await you.set_up(GENERAL, panel="Launch", brief="We sell hats.") == {}
    await you.open(words.EDIT, "launch")
    await you.submit(name="Release")
    assert f"<#{GENERAL}> asks *Release*\\nBrief: We sell hats." in await you.home()

    assert await speakers(world) == ["Sales", "Engineer"]
    assert "We sell hats." in world.model.calls[-1].prompt and "socks" not in world.model.calls[-1].prompt
    assert await speakers(world, channel=LEADS) == ["Ann", "Bob", "Cy"]
    assert "We sell" not in world.model.calls[-1].prompt

    await you.open(words.DELETE, "release")
    await you.submit()
    assert await you.set_up(GENERAL, brief="") == {}
    assert await speakers(world) == ["Di", "Ed"]
    assert "We sell socks." in world.model.calls[-1].prompt


async def refusal(world, text="what now?"):
    talk = world.mention(text)
    [note] = await world.slack.until(lambda: talk.notes)
    assert talk.statuses == []
    return note


async def test_a_default_that_cannot_run_is_named_and_kept(world):
    await world.start(panel(), config={"workspace_panels": {"models": ["dear"]}})
    you = Visitor(world)
    await you.create(more="pace: 0\nmoderator: {model: dear}")
    await you.set_up(GENERAL, panel="Launch")
    await world.stop()
    await world.start(panel())
    note = await refusal(world)
    assert "default panel here, Launch, cannot run" in note and 'model "dear"' in note
    assert await you.set_up(GENERAL, brief="We sell hats.") == {}
    assert "Launch (deleted, or cannot run)" in await you.home()
    await world.stop()
    await world.start(panel(), config={"workspace_panels": {"models": ["dear"]}})
    assert await speakers(world) == ["Sales", "Engineer"]


async def test_no_other_panel_takes_the_place_of_one_that_was_deleted(world):
    await world.start(panel())
    you, slack = Visitor(world), world.slack
    await you.create()
    await you.set_up(GENERAL, panel="Launch")
    slack.shortcut(GENERAL, slack.say("Churn is up"), user=MAYA)
    await slack.until(lambda: slack.modal(MAYA))
    await you.open(words.DELETE, "launch")
    await you.submit()
    assert "has been deleted" in (await Visitor(world, MAYA).submit(panel="Launch"))["panel"]
    await Visitor(world, MAYA).create()
    assert "Launch, no longer exists" in await refusal(world)
    world.numbered()
    assert "all turns taken" in await world.mention("trio: what now?").ends()


async def test_a_panel_cannot_be_named_like_a_command(world):
    await world.start()
    for name in ("stop", "Help", "wrap_up"):
        assert await Visitor(world).create(name=name) == {"name": words.IS_A_COMMAND}


async def test_a_private_channels_brief_is_for_its_members(world, monkeypatch):
    monkeypatch.setattr(Channel, "is_open_to", lambda channel, person: channel.id != LEADS or person.id != ADMIN)
    await world.start(config={"admins": [ADMIN]})
    you, maya, admin = (Visitor(world, user) for user in (YOU, MAYA, ADMIN))
    await maya.open(words.SET_CHANNEL)
    await maya.submit(channel=LEADS)
    assert await you.set_up(LEADS, brief="We are being bought.") == {}

    assert await maya.submit(brief="Nothing new.") == {"brief": words.CHANGED}
    assert "being bought" in await maya.home()
    assert LEADS not in await admin.home()
    assert await admin.set_up(LEADS, brief="Mine.") == {"channel": words.NOT_A_MEMBER}


async def test_recent_discussions_are_the_persons_own_newest_ten_with_no_text(world, store):
    await world.start(panel(max_turns=1))
    world.numbered()
    talks = []
    for _ in range(MAX_RECENT + 1):
        talks.append(world.mention("a secret plan"))
        await talks[-1].ends()
    home = await Visitor(world).home()
    places = [home.find(f"/archives/{GENERAL}/p{talk.ts.replace('.', '')}") for talk in talks]
    assert places[0] == -1 and places[1:] == sorted(places[1:], reverse=True) and places[-1] > 0
    assert words.NO_RECENT in await Visitor(world, MAYA).home()
    key = key_of(store, f"recent:{YOU}")
    assert store.ttl(key) > 0 and "secret" not in str(store.hgetall(key))


async def test_a_full_workspace_fits_the_tab_inertly_and_unreadable_records_are_left_alone(world, store):
    await world.start(config={"admins": [YOU]})
    you = Visitor(world)
    assert await you.create(description="<!channel> <@U0MAYA> @here") == {}
    await you.set_up(GENERAL, brief="<!here>")
    unreadable = {"future": '{"v": 2, "creator": "U0YOU", "file": ""}', "garbled": "{"}
    files = {f"p{n}": dump_yaml(panel(f"p{n}", description="&" * 500)) for n in range(MAX_PANELS - 4)}
    records = {name: json.dumps({"v": 1, "creator": MAYA, "file": file}) for name, file in files.items()}
    store.hset(key := key_of(store, "panels"), mapping=unreadable | records)

    assert await you.create(name="future") == {"name": words.TAKEN}
    store.hset(key, "last", "{")
    assert await you.submit(name="one too many") == {"name": words.FULL}
    home = await you.home()
    assert "*p25*" in home and "cannot read it" in home
    assert not any(live in home for live in ("<!channel", "<!here", "<@U", "@here"))
    assert await speakers(world, "launch: when?") == ["Sales", "Engineer"]
    assert store.hmget(key, list(unreadable)) == list(unreadable.values())


@pytest.mark.browser
@pytest.mark.slow
async def test_a_panel_is_made_on_the_playgrounds_page(world, page):
    program = await world.run("playground")
    await page.goto((await program.prints(r"is at (http://\S+)"))[1])
    await program.prints("Ready")
    await page.locator("#home-link").click()
    await page.get_by_role("button", name=words.NEW).click()
    modal = page.locator("#modal")
    await expect(modal.locator("label").first).to_have_text(words.NAME)
    await expect(modal.locator("label").nth(1)).to_have_text(f"{words.DESCRIPTION} (optional)")
    await modal.get_by_role("textbox").first.fill("debate")
    await modal.get_by_label(words.agent_name(1)).fill("Sales")
    await modal.get_by_label(words.agent_instructions(1)).fill("Answer for revenue.")
    await modal.get_by_role("button", name=words.ADD_AGENT).click()
    await modal.get_by_label(words.agent_name(3)).fill("Engineer")
    await modal.get_by_label(words.agent_instructions(3)).fill("Answer for uptime.")
    await modal.get_by_role("button", name=forms.SAVE).click()
    await expect(modal).to_contain_text(words.TAKEN)

    await modal.get_by_role("textbox").first.fill("Launch")
    await modal.get_by_role("button", name=forms.SAVE).click()
    await expect(modal).to_be_hidden()
    await expect(page.locator("#home")).to_contain_text("Launch · Sales, Engineer")


def test_the_form_offers_every_selection_mode():
    """Or editing a panel would change its mode."""
    assert words.CHOICES["selection"][1].keys() == set(get_args(Method))
