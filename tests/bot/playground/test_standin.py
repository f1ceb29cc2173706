"""The server as a whole: who may reach it, what it keeps, and how it reports a wait that failed."""

import aiohttp
import pytest
from yarl import URL

from bot.errors import SetupError
from bot.playground import StandIn
from bot.playground.fake_slack.workspace import GENERAL
from tests.support.slack.scripted import ScriptedSlack


@pytest.mark.parametrize("path", ["", "static/main.js", "page", "link", "api/auth.test"])
@pytest.mark.parametrize("headers", [{"Origin": "http://other.invalid"}, {"Origin": "null"}, {"Host": "other.invalid"}])
async def test_other_origins_and_hosts_are_refused(slack, path, headers):
    async with aiohttp.ClientSession() as session, session.get(slack.url + path, headers=headers) as response:
        assert response.status == 403


async def test_the_page_comes_with_a_strict_policy(slack):
    async with aiohttp.ClientSession() as session, session.get(slack.url) as response:
        assert "default-src 'none'; script-src 'self';" in response.headers["Content-Security-Policy"]
        assert "Roundtable playground" in await response.text()


async def test_a_request_that_makes_no_sense_leaves_the_page_connected(slack):
    async with aiohttp.ClientSession() as session, session.ws_connect(slack.url + "page") as socket:
        await socket.send_str("not json")
        await socket.send_json({"type": "click", "ts": "1.0", "id": "gone"})
        await socket.send_json({"type": "say", "text": "hello", "thread": None, "files": []})
        [message] = await slack.until(slack.messages)
        assert message["text"] == "hello"


async def test_a_port_in_use_is_a_plain_error(slack):
    port = URL(slack.url).port
    with pytest.raises(SetupError, match=f"cannot listen on port {port}.*ROUNDTABLE_PORT"):
        async with ScriptedSlack(port=port):
            pass


async def test_threads_survive_a_restart(tmp_path):
    file = tmp_path / "new" / "slack.json"
    async with ScriptedSlack(state_file=file) as first:
        channel, person = first.add_channel("design"), first.add_person("Zoë")
        root = first.say("root", channel=channel)
        first.react(channel, first.say("法务", user=person, channel=channel, thread=root), "eyes")
        first.say("at the last moment", channel=channel, thread=root)
    async with ScriptedSlack(state_file=file) as second:
        assert second.thread(root, channel) == first.thread(root, channel)
        assert second.workspace.people[person].name == "Zoë"


@pytest.mark.parametrize("content", ["{", "[]", '{"format": 99}'])
async def test_a_state_file_that_cannot_be_read_is_kept_aside(tmp_path, content):
    file = tmp_path / "slack.json"
    file.write_text(content)
    async with ScriptedSlack(state_file=file) as slack:
        assert slack.messages() == []
    assert [each.read_text() for each in tmp_path.glob("*.unreadable-*")] == [content]


async def test_a_wait_that_times_out_shows_the_threads(slack):
    root = slack.say("Is it time?")
    slack.react(GENERAL, slack.say_as_bot("CPU is at 99%", name="Alerts", thread=root), "eyes")
    with pytest.raises(TimeoutError, match=r"Jamie: Is it time\?\n  Alerts: CPU is at 99% :eyes:"):
        await slack.until(lambda: False, timeout=0.01)


async def test_unless_a_test_asks_for_trouble_each_event_comes_once():
    async with StandIn() as slack, aiohttp.ClientSession() as session:
        token = {"Authorization": f"Bearer {slack.app_token}"}
        async with session.post(f"{slack.api_url}apps.connections.open", headers=token) as response:
            url = (await response.json())["url"]
        async with session.ws_connect(url) as socket:
            assert (await socket.receive_json())["type"] == "hello"
            said = [slack.say("hello") for _ in range(50)]
            assert [(await socket.receive_json())["payload"]["event"]["ts"] for _ in said] == said
