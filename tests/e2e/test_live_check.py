"""`roundtable check --live`, with each thing that it tries broken in turn."""

import math
import re
from dataclasses import replace

import pytest
from aiohttp import web

from bot.playground.fake_slack.files import Files
from bot.playground.fake_slack.workspace import GENERAL
from tests.support.scripted_model import Failure, Reply
from tests.support.slack.methods import METHODS
from tests.support.world import panel

TRIALS = ("a persona's name", "a markdown block", "metadata read back", "an edit", "a deletion", "a file up and down")


async def checked(world, channel=GENERAL):
    """The exit status, each part's verdict, and all that was printed."""
    world.model.respond = world.model.respond or (lambda call: '{"number": 42}')
    program = await world.run("check", "--live", channel)
    status = await program.exit_status()
    found = re.findall(r"(?m)^(ok|warning|FAILED) +(?:Slack: )?(.+)", program.output)
    return status, {what: verdict for verdict, what in found}, program.output


def failed(verdicts):
    return [what for what, verdict in verdicts.items() if verdict == "FAILED"]


def is_tidy(world):
    return not world.slack.workspace.channels[GENERAL].messages and not world.slack.workspace.files


async def test_all_is_tried_and_nothing_is_left(world):
    world.write(panel(agents=["Ann", {"name": "Bob", "instructions": "Go.", "model": "other"}]))
    world.model.script('{"number": 42}', Reply(calls=[("report", {"number": 42})]))
    world.slack.fail("chat.postMessage", "429")
    status, verdicts, output = await checked(world, f"https://acme.slack.com/archives/{GENERAL}")
    assert status == 0 and [verdicts[what] for what in (*TRIALS, "cleaning up")] == ["ok"] * 7
    assert is_tidy(world) and "neither" not in output
    asked = [(call.model, call.schema, call.tools) for call in world.model.calls]
    assert asked == [("other", "live_check", ["report"]), ("scripted", "live_check", ["report"])]


def refusing(method, error, when=None):
    return lambda world, monkeypatch: world.slack.fail(method, error, math.inf, when)


def without_scope(scope):
    return lambda world, monkeypatch: world.slack.scopes.discard(scope)


def ignoring(method, argument):
    """The call succeeds, as if that had not been given."""
    real = METHODS[method].handler
    lenient = replace(METHODS[method], handler=lambda slack, args: real(slack, {**args, argument: None}))
    return lambda world, monkeypatch: monkeypatch.setitem(METHODS, method, lenient)


def doing_nothing(method, when):
    real = METHODS[method].handler

    def handler(slack, args):
        before = slack.workspace.channels[GENERAL].messages[args["ts"]]
        return {"channel": GENERAL, "message": before} if when(before) else real(slack, args)

    return lambda world, monkeypatch: monkeypatch.setitem(METHODS, method, replace(METHODS[method], handler=handler))


def garbling_downloads(world, monkeypatch):
    async def serve(self, request):
        return web.Response(body=b"Blocked by policy")

    monkeypatch.setattr(Files, "_serve", serve)


@pytest.mark.parametrize(
    ("breaking", "what", "words"),
    [
        (without_scope("chat:write.customize"), TRIALS[0], "Add the scope chat:write.customize"),
        (refusing("chat.postMessage", "invalid_blocks", lambda args: args.get("blocks")), TRIALS[1], "plain text"),
        (ignoring("chat.postMessage", "blocks"), TRIALS[1], "dropped the block"),
        (ignoring("conversations.replies", "include_all_metadata"), TRIALS[2], "posted twice"),
        (refusing("chat.update", "edit_window_closed"), TRIALS[3], "edit_window_closed"),
        (doing_nothing("chat.update", bool), TRIALS[3], "is as it was"),
        (lambda world, _: world.slack.fail("chat.delete", "cant_delete_message"), TRIALS[4], "the copy will stay"),
        (without_scope("files:write"), TRIALS[5], "missing_scope"),
        (without_scope("files:read"), TRIALS[5], "missing_scope"),
        (garbling_downloads, TRIALS[5], "came down changed"),
    ],
)
async def test_each_broken_thing_fails_alone_and_the_rest_is_cleaned_up(world, monkeypatch, breaking, what, words):
    breaking(world, monkeypatch)
    status, verdicts, output = await checked(world)
    assert (status, failed(verdicts)) == (1, [what]) and words in output and is_tidy(world)


async def test_a_post_whose_answer_was_lost_is_not_sent_again_and_is_cleaned_up(world):
    world.slack.fail("chat.postMessage", "drop_after", when=lambda args: args.get("metadata"))
    assert failed((await checked(world))[1]) == [TRIALS[2]] and is_tidy(world)


async def test_what_cannot_be_deleted_is_linked(world, monkeypatch):
    refusing("chat.delete", "cant_delete_message")(world, monkeypatch)
    _, verdicts, output = await checked(world)
    assert failed(verdicts) == ["a deletion", "cleaning up"] and f"archives/{GENERAL}/p" in output


async def test_a_deletion_that_does_nothing_is_found(world, monkeypatch):
    doing_nothing("chat.delete", lambda message: message["text"] == "To be deleted.")(world, monkeypatch)
    assert failed((await checked(world))[1]) == ["a deletion"]


async def test_a_channel_without_the_bot_says_how_to_invite_it_and_the_models_are_still_tried(world):
    world.slack.remove_bot()
    status, verdicts, output = await checked(world)
    assert (status, failed(verdicts)) == (1, [f"a post in {GENERAL}"]) and "/invite" in output and world.model.calls


@pytest.mark.parametrize(
    ("reply", "verdict", "words"),
    [
        (Failure(400, {"error": "scripted does not support tools"}), "FAILED", "does not support tools"),
        (Failure(402), "FAILED", "out of credit"),
        ("Forty-two!", "warning", 'neither the JSON nor a tool call, so its ballots may not count. It wrote: "Forty'),
        (Reply('{"number": 42}', usage=False), "warning", "no count of tokens"),
    ],
)
async def test_a_model_that_falls_short_is_named(world, reply, verdict, words):
    world.model.script(reply)
    _, verdicts, output = await checked(world)
    assert verdicts["model scripted"] == verdict and words in output


async def test_an_agents_status_is_tried_too(world):
    world.slack.scopes.add("assistant:write")
    _, verdicts, output = await checked(world)
    assert verdicts["the agent's status"] == "warning" and "no stop button" in output


async def test_without_live_nothing_is_posted_or_paid_for(world):
    assert await (await world.run("check")).exit_status() == 0
    assert not world.model.calls and "chat.postMessage" not in [call.method for call in world.slack.calls]
