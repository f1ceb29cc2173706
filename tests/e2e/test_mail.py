"""An email that was sent to a channel, or saved and attached, reaches the panel with its sender and attachments."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.playground.fake_slack.workspace import YOU
from bot.sources import emails
from tests.support.documents import image, pdf, text_file
from tests.support.mails import mail, zipped
from tests.support.world import Talk, panel


def attachment(world, name, content, kind="application/octet-stream", **changes):
    url = world.slack.files.attach((name, content, kind), YOU)["url_private"]
    return {"filename": name, "size": len(content), "mimetype": kind, "url": url} | changes


def send_email(world, page, attachments=(), **changes):
    """Posts as Slack's Email app does. The message has only a part of what `files.info` gives."""
    file = world.slack.files.attach(("Offer for report.pdf", page.encode(), "text/html"), "USLACKBOT")
    file |= {"filetype": "email", "mode": "email"}
    in_the_message = {key: file[key] for key in ("id", "name", "filetype", "mode")}
    file |= {
        "subject": "Our offer\nTo: nobody",
        "from": [{"address": "zoe@paylo.example", "name": "Zoë Ray", "original": "Zoë Ray"}],
        "to": [{"address": "", "name": "C0GENERAL", "original": "general"}],
        "cc": [],
        "headers": {"date": "Tue, 11 May 2027 10:00:00 +0000", "reply_to": None},
        "plain_text": "The price is 40.",
        "attachments": list(attachments),
        "original_attachment_count": len(attachments),
    } | changes
    return Talk(world.slack, world.slack.say_as_slack("", user="USLACKBOT", bot_id="B0EMAIL", files=[in_the_message]))


async def asked(world, talk):
    """Returns the report in the thread, and the panel's first prompt."""
    world.numbered()
    talk.say("@roundtable should we take this offer, or should we go on with the supplier that we have now?")
    await talk.ends()
    return talk.notes[0], "".join(call.user for call in world.model.calls[:1])


async def test_an_email_that_opens_a_thread_gives_its_sender_its_text_and_its_attachments(world):
    await world.start(panel(max_turns=1))
    attachments = [
        attachment(world, "Prüfung.pdf", pdf("Notice is thirty days.")),
        attachment(world, "logo.png", image((120, 40)), "image/png"),
    ]
    page = f'<p>The price is <s>€90</s> €40.</p><img src="{attachments[1]["url"]}">'
    report, prompt = await asked(world, send_email(world, f"<meta charset=koi8-r>{page}", attachments))
    assert report == "**Read whole:** `Offer for report.pdf` (with `Prüfung.pdf`)"
    headers = "From: Zoë Ray <zoe@paylo.example>\n\nTo: general\n\nDate: Tue, 11 May 2027 10:00:00 +0000\n\n"
    assert f"{headers}Subject: Our offer To: nobody\n\nThe price is ~~€90~~ €40.\n\n[File Prüfung.pdf]" in prompt
    assert "Notice is thirty days." in prompt


async def test_what_slack_does_not_hand_over_is_named_and_no_other_host_is_asked(world):
    asked_for = []

    async def note(request):
        asked_for.append(request.path)
        return web.Response(text="Secret")

    app = web.Application()
    app.router.add_get("/{name}", note)
    async with TestServer(app) as elsewhere:
        await world.start(panel(max_turns=1))
        attachments = [
            attachment(world, "far`.txt", b"x", url=str(elsewhere.make_url("/far"))),
            attachment(world, "gone.txt", b"x", url=None),
            attachment(world, "terms.txt", b"Net 30"),
        ]
        changes = {"url_private_download": str(elsewhere.make_url("/body")), "original_attachment_count": 4}
        report, prompt = await asked(world, send_email(world, "<p>Hello", attachments, **changes))
    assert report.startswith("**Read in part:** `Offer for report.pdf` (with `terms.txt`; Slack gave only its plain")
    assert "`far.txt` was not read: it is not stored in Slack" in report
    assert "`gone.txt` was not read: Slack did not hand it over" in report and "did not keep all of its" in report
    assert "The price is 40." in prompt and "Net 30" in prompt and not asked_for


async def test_attachments_share_a_limit_on_time(world, monkeypatch):
    monkeypatch.setattr(emails, "_SECONDS_FOR_ATTACHMENTS", 0)
    await world.start(panel(max_turns=1))
    report, prompt = await asked(world, send_email(world, "<p>It is 40.", [attachment(world, "a.txt", b"Net 30")]))
    assert "`a.txt` was not read: Slack did not hand it over" in report and "It is 40." in prompt


@pytest.mark.parametrize(
    ("count", "size", "reason"), [(50, 1, "more files than the 49"), (1, 21 * 2**20, "it is over 20 MB")]
)
async def test_an_email_past_a_limit_is_refused(world, count, size, reason):
    await world.start(panel(max_turns=1))
    report, _ = await asked(world, send_email(world, "<p>Hi", [attachment(world, "a.txt", b"a", size=size)] * count))
    assert report.startswith("**Not read:** `Offer for report.pdf`") and reason in report


async def test_the_files_in_a_saved_mail_count_towards_the_discussions_limit(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    offers = zipped({f"{number}.txt": f"Offer {number}" for number in range(48)})
    saved = world.slack.files.attach(("offers.eml", mail("See the zip.", {"all.zip": offers}), "message/rfc822"), YOU)
    talk = world.mention("which one?", files=[text_file("more.txt", "One more"), saved | {"filetype": "email"}])
    await talk.ends()
    assert "`all.zip/11.txt` and 36 more)" in talk.notes[0]
    assert "**Not read:** `more.txt` (a discussion reads 50 sources at most" in talk.notes[0]
    assert "[File all.zip/47.txt]\nOffer 47" in world.model.calls[0].user
