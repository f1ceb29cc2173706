"""Nothing is confirmed, shown or announced until it is saved, and what is saved outlives a crash."""

import asyncio
import json
import shutil
import sys

import aiohttp
import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.playground.fake_slack.workspace import GENERAL
from tests.support.samples import FIXTURES
from tests.support.slack.scripted import ScriptedSlack
from tests.support.world import ROOT

SERVE = """
import asyncio, sys
from bot.playground import StandIn

async def serve():
    async with StandIn(state_file=sys.argv[1]) as slack:
        print(slack.url, slack.bot_token, flush=True)
        await asyncio.Event().wait()

asyncio.run(serve())
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "data" / "workspace.json"


@pytest.fixture
def options(file):
    return {"rates": False, "awkward": False, "state_file": file}


def as_a_crash_leaves_it(file):
    return shutil.copytree(file.parent, file.parent.with_name("crashed")) / file.name


async def answer_to(socket, **request):
    await socket.send_json(request)
    while (frame := await socket.receive_json())["type"] not in ("said", "problem"):
        pass
    return frame


@pytest.mark.slow
async def test_all_that_was_confirmed_outlives_a_kill(file):
    command = (sys.executable, "-c", SERVE, file)
    process = await asyncio.create_subprocess_exec(*command, cwd=ROOT, stdout=asyncio.subprocess.PIPE)
    try:
        url, token = (await process.stdout.readline()).decode().split()
        client = AsyncWebClient(token, base_url=f"{url}api/")
        client.proxy = None
        async with aiohttp.ClientSession() as session, session.ws_connect(f"{url}page") as socket:
            root = (await answer_to(socket, type="say", text="topic", thread=None, files=[]))["ts"]
            kept = await client.chat_postMessage(channel=GENERAL, thread_ts=root, text="draft")
            dropped = await client.chat_postMessage(channel=GENERAL, thread_ts=root, text="dropped")
            await client.chat_update(channel=GENERAL, ts=kept["ts"], text="final")
            await client.chat_delete(channel=GENERAL, ts=dropped["ts"])
            await client.reactions_add(channel=GENERAL, timestamp=root, name="eyes")
            await client.files_upload_v2(channel=GENERAL, thread_ts=root, filename="a.md", content="Notes")
            await answer_to(socket, type="say", text="last", thread=root, files=[])
    finally:
        process.kill()
        await process.wait()

    async with ScriptedSlack(state_file=file) as slack:
        thread = slack.thread(root)
        assert [message["text"] for message in thread] == ["topic", "final", "", "last"]
        assert (thread[0]["reply_count"], thread[0]["reactions"][0]["name"]) == (3, "eyes")
        assert slack.file_content(thread[2]["files"][0]["id"]) == b"Notes"


async def test_what_cannot_be_saved_is_refused_and_changes_nothing(slack, client, app, file):
    ts = (await client.chat_postMessage(channel=GENERAL, text="before"))["ts"]
    before = slack.messages()
    shutil.rmtree(file.parent)
    file.parent.write_text("in the folder's way")

    for call in (
        lambda: client.chat_postMessage(channel=GENERAL, thread_ts=ts, text="after"),
        lambda: client.chat_update(channel=GENERAL, ts=ts, text="after"),
        lambda: client.chat_delete(channel=GENERAL, ts=ts),
        lambda: client.reactions_add(channel=GENERAL, timestamp=ts, name="eyes"),
        lambda: client.files_upload_v2(channel=GENERAL, filename="a.md", content="Notes"),
    ):
        with pytest.raises(SlackApiError, match="internal_error"):
            await call()
    async with aiohttp.ClientSession() as session, session.ws_connect(f"{slack.url}page") as socket:
        answer = await answer_to(socket, type="say", text="@roundtable hello", thread=None, files=[])
    assert answer["type"] == "problem" and "could not save" in answer["text"]
    assert (slack.messages(), slack.envelopes) == (before, [])


async def test_a_post_writes_no_upload_again(slack, file):
    def stamps():
        return {path: (path.stat().st_ino, path.stat().st_size) for path in file.parent.iterdir()}

    slack.say("see", files=[("big.bin", bytes(1_000_000), "application/octet-stream")])
    [(journal, (inode, size))] = stamps().items()
    slack.say("and?")
    assert stamps() == {journal: (inode, pytest.approx(size + 500, abs=499))}


async def test_a_line_that_a_crash_cut_short_costs_no_other(slack, file):
    slack.say("before")
    with file.with_suffix(".json.journal").open("ab") as journal:
        journal.write(b'\n{"format": 1, "people": [], "chan')
    slack.say("after")
    async with ScriptedSlack(state_file=as_a_crash_leaves_it(file)) as again:
        assert [message["text"] for message in again.messages()] == ["before", "after"]


async def test_a_crash_while_the_journal_is_folded_in_repeats_nothing(file):
    async with ScriptedSlack(state_file=file) as first:
        group = first.add_channel("mpdm-1", group_dm=True)
        gone, kept = (first.say(text, channel=group, files=[("a.txt", b"a", "text/plain")]) for text in "ab")
        replies = [first.say("reply", channel=group, thread=root) for root in (gone, kept, kept, kept)]
        for ts in (gone, replies[0], replies[2]):
            first.delete(group, ts)
        crashed = as_a_crash_leaves_it(file)
    shutil.copy(file, crashed)

    async with ScriptedSlack(state_file=crashed) as second:
        assert second.thread(kept, group) == first.thread(kept, group)
        assert second.workspace.channels[group].kind == "mpim"
    assert [(path.name, path.read_text()) for path in crashed.parent.iterdir()] == [(file.name, file.read_text())]


async def test_a_file_in_format_1_is_written_back_in_it_with_the_default_person_renamed(tmp_path):
    sample = FIXTURES / "v1" / "threads" / "workspace.json"
    async with ScriptedSlack(state_file=shutil.copy(sample, tmp_path)) as slack:
        slack.delete(GENERAL, slack.say("A change"))
    expected = json.loads(sample.read_text())
    expected["people"][0]["name"] = "Jamie"
    written = json.loads((tmp_path / sample.name).read_text())
    assert (written["format"], written["files"]) == (1, expected["files"])
    assert all(channel | {"group_dm": False} in written["channels"] for channel in expected["channels"])
    assert all(person | {"invited_to": None} in written["people"] for person in expected["people"])
