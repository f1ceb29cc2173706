"""What people show the panel in Slack and in the terminal, and what they are told of it."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from redis.asyncio import Redis

from bot.playground.fake_slack.workspace import GENERAL, MAYA, OUTSIDER, YOU
from bot.slack.api import is_slack_address
from bot.sources import files
from bot.store import records, threads
from bot.store.database import Database, Thread
from bot.threads import export, start
from tests.support.documents import image, pdf, prose, saved, text_file, varied, workbook
from tests.support.scripted_model import Reply
from tests.support.slack.methods import CANVAS
from tests.support.world import Talk, held, panel

PLENTY = {"tokens": 10**7}
PICKS = json.dumps({"passages": [1], "about": "Noted it."})


def kept_text(world, talk):
    """All that the thread's `sources` hold, with the text unpacked."""
    fields = world.kept(talk, "sources") or {}
    return " ".join(name if "|raw " in name else records._unpacked(value) for name, value in fields.items())


def link_to(world, channel, ts):
    return f"{world.slack.api_url.removesuffix('api/')}archives/{channel}/p{ts.replace('.', '')}"


async def test_every_kind_is_read_and_one_line_says_so_in_the_thread_on_the_card_and_in_the_export(world):
    await world.start(panel(max_turns=1, closing="summary"))
    world.model.script("It says Error 502.", "One.", "They agree.")
    inner = world.slack.files.attach(text_file("inner.txt", "Inside a forward"), MAYA)
    uploads = [
        ("bid.pdf", pdf("The price is 40."), "application/pdf"),
        ("prices.xlsx", saved(workbook(A=[["Tea", 5]])), "application/vnd.ms-excel"),
        ("goods.csv", "Товар;Цена\nХлеб;50".encode("cp1251"), "text/csv"),
        ("shot.png", image(), "image/png"),
        ("Roadmap", b"# Launch in May", CANVAS),
        {"id": "F9", "name": "huge.pdf", "size": 21 * 2**20, "url_private": world.slack.api_url},
    ]
    quoted = [
        {"is_share": True, "author_name": "Maya", "text": "Legal objects", "files": [inner]},
        {"from_url": "https://a.example/", "title": "Rivals cut prices"},
    ]
    talk = world.mention("which one? https://a.example/", files=uploads, attachments=quoted)
    await talk.ends()

    held_words = ("The price is 40.", "| Tea | 5 |", "Товар", "Error 502", "# Launch in May", "Inside a forward")
    for call in world.model.calls[1:]:
        assert all(words in call.user for words in (*held_words, "Legal objects", "Rivals cut prices"))
    [line] = talk.notes
    assert line.startswith("**Read whole:** `bid.pdf`, `prices.xlsx`, `Roadmap`, `inner.txt`, `forwarded message from")
    assert "**Not read:** `huge.pdf` (it is over 20 MB; attach a smaller file" in line
    assert "**Links not opened:** `https://a.example/`" in line
    assert talk.turns[-1] == ("Chair", f"They agree.\n\n{line}")
    async with Redis.from_url(world.redis_url) as client:
        log = await threads.read_log(Database(client, "roundtable", world.slack.team_id, 60), Thread(GENERAL, talk.ts))
    assert f"\n{line}\n" in export.as_markdown(log)
    assert export.as_json(log)["runs"][0]["sources"][0] == {"name": "bid.pdf", "read": "whole", "note": ""}
    assert not any(words in world.stored() for words in held_words) and "|raw " not in kept_text(world, talk)


async def test_a_pasted_root_and_a_file_in_a_reply_are_read_whole_and_a_follow_up_has_them_still(world):
    await world.start(panel(max_turns=2))
    world.model.script("One.", held(), "Two.", "Because.")
    plan = prose("Plan", 31_000).strip()
    talk = Talk(world.slack, world.slack.say(plan, user=MAYA))
    talk.say("@roundtable is this sound?")
    await world.called(2)
    talk.say("", files=[text_file("late.csv", "a,b\n1,2")])
    await talk.ends()
    talk.say("@roundtable Bob, why?")
    await talk.ends(run=2)

    assert all(plan in call.user for call in world.model.calls)
    assert all("a,b\n1,2" in call.user for call in world.model.calls[2:])
    assert talk.notes == [
        "**Read whole:** `long message from Maya`",
        "**Read whole:** `late.csv`, `long message from Maya`",
    ]


async def test_the_messages_of_a_thread_that_is_too_long_are_counted_as_unread(world, monkeypatch):
    monkeypatch.setattr(start, "MOST_MESSAGES", 2)
    await world.start(panel(max_turns=1))
    world.numbered()
    talk = Talk(world.slack, world.slack.say("The lease ends in May, and the landlord wants twice the rent. " * 3))
    for number in range(5):
        talk.say(f"Reply {number}")
    talk.say("@roundtable do we move?")
    await talk.ends()
    assert talk.notes[0].startswith("**Not read:** `3 earlier messages of this thread` (only the root and the latest 2")
    assert "Reply 3" in world.model.calls[0].user and "Reply 2" not in world.model.calls[0].user


async def test_a_file_that_comes_too_late_for_the_closing_is_named_on_the_card(world):
    await world.start(panel(max_turns=1, closing="summary"))
    world.model.script("One.", closing := held("They agree."))
    talk = world.mention()
    await world.called(2)
    reply = talk.say("aside: for the record", files=[text_file("late.txt", "Too late")])
    await world.slack.until(lambda: reply in (world.kept(talk, "texts") or {}))
    closing.hold.set()
    await talk.ends()
    assert talk.turns[-1][1].endswith("**Came too late to be read:** `late.txt` (ask a follow-up)")


async def test_a_turn_that_is_tried_again_has_the_file_that_came_during_its_first_try(world):
    await world.start(panel(max_turns=1))
    world.model.script(broken := Reply("Half a thought", hold=asyncio.Event(), finish=None), "One.")
    talk = world.mention()
    await world.called(1)
    reply = talk.say("aside: for the record", files=[text_file("rent.txt", "The rent is 900.")])
    await world.slack.until(lambda: reply in (world.kept(talk, "texts") or {}))
    broken.hold.set()
    await talk.ends()
    assert ["The rent is 900." in call.user for call in world.model.calls] == [False, True]
    assert (talk.notes, talk.turns) == (["**Read whole:** `rent.txt`"], [("Ann", "One.")])


async def test_edits_deletions_and_forget_reach_text_passages_and_descriptions(world):
    await world.start(panel(max_turns=2, human_input="always", budget=PLENTY))
    world.model.script("A pay slip.")
    world.model.respond = lambda call: PICKS if call.asks_for == "passages" else "Point."
    talk = Talk(world.slack, world.slack.say("Pay review"))
    uploads = [text_file("pay.txt", varied("Salary", 90_000)), ("slip.png", image(), "image/png")]
    shown, pasted = talk.say("see", files=uploads), talk.say(varied("Bonus", 39_000))
    talk.say("@roundtable is it fair?", files=[text_file("rules.txt", "Equal pay")])
    await talk.has_turns(1)
    await world.settled()
    parts = {name.split("|")[0].split(":")[0] for name in world.kept(talk, "sources") if "|passages " in name}
    assert parts == {shown, pasted}
    assert all(words in kept_text(world, talk) for words in ("Salary", "A pay slip.", "Noted"))
    assert not any(words in world.stored() for words in ("Salary", "A pay slip.", "Noted "))

    world.slack.delete(GENERAL, shown)
    world.slack.edit(GENERAL, pasted, "Never mind.")
    await world.slack.until(lambda: kept_text(world, talk) == '[{"text": "Equal pay", "place": {"line": 1}}]')
    await talk.click("Continue")
    await talk.has_turns(2)
    assert not any(words in world.model.calls[-1].user for words in ("Salary", "pay slip", "Noted", "Bonus"))
    assert "**Read whole:** `rules.txt`" in talk.notes

    talk.say("@roundtable forget")
    await world.whispered(YOU, "is erased")
    assert world.kept(talk, "sources") is None


async def test_another_worker_goes_on_with_a_reading_and_opens_nothing_twice(world):
    await world.start(panel(max_turns=1))
    world.model.script("Page one.", held(), "Page two.", "One.")
    talk = world.mention(files=[("scan.pdf", pdf(image(), image(colour="red")), "application/pdf")])
    dropped = await world.called(2)
    await world.stop()
    world.slack.workspace.files.clear()
    await world.start(panel(max_turns=1))
    await talk.ends()
    assert world.model.calls[2].pictures == dropped.pictures
    assert "Page one." in world.model.calls[3].user and "Page two." in world.model.calls[3].user


async def test_a_deletion_that_overtakes_its_message_keeps_its_file_out(world):
    await world.start(panel(max_turns=2))
    talk = await world.midway("Two.")
    reply = talk.say("oops", files=[text_file("pay.txt", "salaries")], deliver=False)
    world.slack.delete(GENERAL, reply)
    await world.slack.until(lambda: reply in (world.kept(talk, "texts") or {}))
    world.slack.deliver(GENERAL, reply)
    await world.slack.until(lambda: not world.slack.unacked)
    talk.say("Think of the budget")
    await talk.ends()
    assert "salaries" not in world.model.calls[-1].user and talk.notes == []


async def test_with_nothing_readable_it_asks_and_a_new_file_starts_the_panel(world):
    await world.start(panel())
    world.numbered()
    talk = world.mention("should we sign?", files=[("deal.pdf", pdf("x", password="x"), "application/pdf")])
    assert "its material could not be read" in await talk.ends()
    assert "protected by a password" in talk.notes[0] and "Give me the text, or another file" in talk.notes[1]
    talk.say("one moment")
    await world.settled()
    assert world.model.calls == []

    talk.say("", files=[("deal.pdf", pdf("We pay 40."), "application/pdf")])
    await talk.ends(run=2)
    assert len(talk.turns) == 3
    assert all("should we sign?" in call.system and "We pay 40." in call.user for call in world.model.calls)


def clip(world, **more):
    described = world.slack.files.attach(("audio_message.m4a", b"sound", "audio/mp4"), YOU)
    described |= more
    return described


async def test_a_voice_clip_is_slacks_transcript_or_a_request_for_text(world, monkeypatch):
    monkeypatch.setattr(files, "_TRANSCRIPT_WAITS", (0.05,) * 200)
    await world.start(panel(max_turns=1))
    world.numbered()
    short = clip(world, transcription={"status": "complete", "preview": {"content": "Do we hire?", "has_more": False}})
    talk = world.mention("", files=[short])
    await talk.ends()
    assert "Do we hire?" in world.model.calls[0].user
    assert talk.notes == ["**Read whole:** `audio_message.m4a` (Slack's transcript)"]

    long = clip(world, transcription={"status": "processing"})
    talk = world.mention("", files=[long])
    await world.slack.until(lambda: any(call.method == "files.info" for call in world.slack.calls))
    captions = "WEBVTT\n\n00:00.000 --> 00:02.000\nDo we\n\n00:02.000 --> 00:04.000\nmove to Lyon?\n"
    long["vtt"] = world.slack.files.attach(("a.vtt", captions.encode(), "text/vtt"), YOU)["url_private"]
    long["transcription"] = {"status": "complete", "preview": {"content": "Do we", "has_more": True}}
    await talk.ends()
    assert "Do we\nmove to Lyon?" in world.model.calls[1].user

    talk = world.mention("", files=[clip(world)])
    await talk.ends()
    assert "Slack has no transcript of it; write what it says" in talk.notes[0] and len(world.model.calls) == 2


async def test_a_linked_thread_is_read_only_if_everyone_here_could_read_it(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    slack = world.slack
    here, public, private = slack.add_channel("here"), slack.add_channel("news"), slack.add_channel("hr", private=True)

    async def asked(about, channel):
        root = slack.say("The lease ends in May.", channel=about, user=MAYA)
        slack.say("The rent doubles.", channel=about, thread=root)
        link = link_to(world, about, root)
        preview = {"is_msg_unfurl": True, "from_url": link, "author_name": "Maya", "text": "The lease ends in May."}
        talk = world.mention(f"do we move? {link}", channel=channel, attachments=[preview])
        await talk.ends()
        prompt = world.model.calls[-1].user
        assert "The lease ends in May." in prompt and "Links not opened" not in talk.notes[0]
        assert ("The rent doubles." in prompt) != ("**Not read:** `linked thread`" in talk.notes[0])
        return talk.notes[0]

    for about, channel in ((private, private), (public, here), (public, slack.dm())):
        assert await asked(about, channel) == "**Read whole:** `preview of a message from Maya`, `linked thread`"
    assert "not in a public channel" in await asked(private, here)
    assert "guests or outsiders" in await asked(public, GENERAL)
    slack.add_person("Gus", is_restricted=True)
    assert "guests or outsiders" in await asked(public, here)


async def note_on_a_link(world, about, channel):
    root = world.slack.say("The lease ends in May.", channel=about, user=MAYA)
    talk = world.mention(f"do we move? {link_to(world, about, root)}", channel=channel)
    await talk.ends()
    return talk.notes[0]


async def test_a_link_is_read_from_a_group_dm_or_else_the_scope_that_is_lacking_is_named(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    slack = world.slack
    public = slack.add_channel("news")
    group, other_group = (slack.add_channel(name, group_dm=True) for name in ("mpdm-1", "mpdm-2"))
    assert await note_on_a_link(world, public, group) == "**Read whole:** `linked thread`"

    slack.scopes -= {"mpim:read"}
    note = await note_on_a_link(world, public, group)
    assert "lacks the scope mpim:read" in note and "invite me" not in note
    assert "not in a public channel" in await note_on_a_link(world, other_group, public)


async def test_the_bot_asks_to_be_invited_to_a_linked_channel_only_where_that_would_help(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    public = world.slack.add_channel("news")
    world.slack.fail("conversations.info", "access_denied")
    assert "invite me" not in await note_on_a_link(world, public, world.slack.dm())
    world.slack.remove_bot(public)
    assert "invite me" in await note_on_a_link(world, public, world.slack.dm())


async def test_a_preview_that_comes_after_its_message_is_read_by_the_next_turn(world):
    await world.start(panel())
    world.model.script("One.", second := held("Two."), "Three.")
    talk = world.mention("should we cut our prices by a tenth, as they have just done? https://a.example/")
    await world.called(2)
    channel = world.slack.workspace.channels[GENERAL]
    before = channel.messages[talk.ts]
    after = before | {"attachments": [{"from_url": "https://a.example/", "title": "Rivals cut prices"}]}
    world.slack.events._send_change(channel, before, after)
    await world.slack.until(lambda: world.kept(talk, "sources"))
    second.hold.set()
    await talk.ends()
    assert [text for _, text in talk.turns] == ["One.", "Two.", "Three."]
    assert "Rivals cut prices" in world.model.calls[2].user


async def test_a_preview_on_an_outsiders_message_is_no_edit_that_takes_it_back(world):
    await world.start(panel(max_turns=2))
    world.model.script("One.", second := held("Two."))
    talk = Talk(world.slack, world.slack.say("Our order is late: https://a.example/", user=OUTSIDER))
    talk.say("@roundtable what do we tell them, given that the last two were late as well?")
    await world.called(2)
    channel = world.slack.workspace.channels[GENERAL]
    before = channel.messages[talk.ts]
    after = before | {"attachments": [{"from_url": "https://a.example/", "title": "Tracking"}]}
    world.slack.events._send_change(channel, before, after)
    await world.slack.until(lambda: not world.slack.unacked)
    second.hold.set()
    await talk.ends()
    assert world.kept(talk, "texts")[talk.ts].startswith("Our order is late")


async def test_pictures_do_not_use_up_the_limit_on_text_files(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    await world.mention(files=[text_file("log.txt", "It broke"), *[("a.png", b"x", "image/png")] * 10]).ends()
    assert "It broke" in world.model.calls[0].user


async def test_a_file_that_an_event_only_names_is_looked_up(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    file = world.slack.files.attach(text_file("log.txt", "It broke"), YOU)
    await world.mention("read this", files=[{"id": file["id"], "file_access": "check_file_info"}]).ends()
    assert '<quoted name="log.txt" read="whole">\nIt broke' in world.model.calls[0].user


@pytest.fixture
async def file_host():
    """Another origin than the stand-in's. `/to` redirects, and `/slow` never answers."""
    visits = []

    async def serve(request):
        visits.append((request.path, request.headers.get("Authorization")))
        if request.path == "/slow":
            await asyncio.Event().wait()
        raise web.HTTPFound(request.query["address"])

    app = web.Application()
    app.router.add_get("/{path}", serve)
    async with TestServer(app, host="127.0.0.1") as server:
        server.visits = visits
        yield server


def take_for_slacks(monkeypatch, *prefixes):
    is_slacks = is_slack_address
    monkeypatch.setattr(files, "is_slack_address", lambda slack, url: url.startswith(prefixes) or is_slacks(slack, url))


async def test_a_redirect_is_followed_and_the_token_goes_to_no_host_but_slacks(world, file_host, monkeypatch):
    await world.start(panel(max_turns=1))
    world.numbered()
    take_for_slacks(monkeypatch, str(file_host.make_url("/to")))
    real, elsewhere = world.slack.files.attach(text_file("a.txt", "It broke"), YOU), file_host.make_url("/other")
    addresses = {
        "moved.txt": file_host.make_url("/to").with_query(address=real["url_private"]),
        "led away.txt": file_host.make_url("/to").with_query(address=str(elsewhere)),
        "away.txt": elsewhere,
    }
    talk = world.mention(files=[{"id": name, "name": name, "url_private": str(url)} for name, url in addresses.items()])
    await talk.ends()
    assert "It broke" in world.model.calls[0].user and {path for path, _ in file_host.visits} == {"/to"}
    assert "`led away.txt`, `away.txt` (it is not stored in Slack" in talk.notes[0]


@pytest.mark.parametrize(
    ("address", "is_slacks"),
    [
        ("https://files-origin.slack.com/a", True),
        ("http://files-origin.slack.com/a", False),
        ("https://files.slack.com.example/a", False),
    ],
)
def test_which_hosts_are_slacks(address, is_slacks):
    slack = SimpleNamespace(client=SimpleNamespace(base_url="http://127.0.0.1:1/api/"))
    assert is_slack_address(slack, address) is is_slacks


async def test_a_download_that_hangs_holds_up_neither_a_stop_nor_another_thread(world, file_host, monkeypatch):
    await world.start(panel(max_turns=1))
    world.numbered()
    take_for_slacks(monkeypatch, slow := str(file_host.make_url("/slow")))
    talk = world.mention(files=[{"id": "F1", "name": "big.pdf", "url_private": slow}])
    await world.slack.until(lambda: "Reading big.pdf…" in talk.status)
    await world.mention(files=[text_file("a.txt", "Quick")]).ends()
    talk.say("stop")
    assert "stopped" in await talk.ends(timeout=10)


async def test_ask_takes_files_and_says_what_it_read(world):
    world.write(panel(max_turns=1))
    world.numbered()
    (world.folder / "bid.pdf").write_bytes(pdf("The price is 40."))
    (world.folder / "empty.txt").touch()

    program = await world.run("ask", "Sign?", "--file", "bid.pdf", "--file", "empty.txt", "--json")
    assert await program.exit_status() == 0
    [told] = (line for line in map(json.loads, program.output.splitlines()) if line["type"] == "sources")
    assert [(source["name"], source["read"]) for source in told["sources"]] == [
        ("bid.pdf", "whole"),
        ("empty.txt", "unread"),
    ]
    assert "The price is 40." in world.model.calls[0].user

    for name, said in (("empty.txt", "Reading empty.txt…\n**Not read:**"), ("gone.txt", "there is no such file")):
        program = await world.run("ask", "Sign?", "--file", name)
        assert await program.exit_status() == 1 and said in program.output
