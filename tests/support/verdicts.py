"""A scripted panel that reaches a verdict, and a team that acts on it."""

import itertools
import json
import re

from bot.playground.fake_slack.workspace import YOU
from tests.support.world import body, panel

OFFSITE = panel("offsite", max_turns=1, closing="verdict", voters="judges")
WRITE_UP = {
    "reasons": [{"reason": "It is cheaper.", "quote": "", "source": ""}],
    "objection": "It rains.",
    "assumptions": ["Fares hold."],
    "would_change": "A strike.",
    "next_step": "Book it.",
}


def plain_table(options):
    cells = [{"option": option, "criterion": "Fit", "value": "Good"} for option in options]
    return {"criteria": [{"name": "Fit", "kind": "judgement"}], "cells": cells}


def script_verdicts(model, *ballots, options=("Lisbon", "Prague"), asked=(), table=None, missing="", **write_up):
    """The ballots are cast in turn, over and over."""
    choices, count = itertools.cycle(ballots or options[:1]), itertools.count(1)

    def respond(call):
        match call.asks_for:
            case "table":
                return json.dumps(table(call) if callable(table) else table or plain_table(options))
            case "options" | "named_options":
                return json.dumps({"asked": asked, "options": options})
            case "ballot":
                choice = next(choices)
                listed = re.search(rf"^([A-Z])\. {re.escape(choice)}$", call.user, re.MULTILINE)
                letter = choice if choice == "none" else listed[1]
                return json.dumps({"reason": f"{choice} suits them.", "choice": letter, "missing": missing})
            case "write_up":
                return json.dumps(WRITE_UP | write_up)
        return f"Point {next(count)}."

    model.respond = respond


async def with_a_verdict(world, question="Lisbon or Prague for the offsite?", **how):
    script_verdicts(world.model)
    talk = world.mention(question, **how)
    await talk.ends()
    return talk


def tallies(talk):
    return [post for post in talk.posts if "Your team's vote" in body(post)]


async def tally_shows(talk, *lines):
    await talk.slack.until(lambda: all(line in body(tallies(talk)[-1]) for line in lines))


async def posted(talk, text):
    """The latest of the bot's messages that has it, once there is one."""
    return (await talk.slack.until(lambda: [post for post in talk.posts if text in body(post)]))[-1]


async def open_form(talk, label="Record decision", user=YOU):
    """Gives its input elements, by block."""
    await talk.click(label, user=user)
    view = await talk.slack.until(lambda: talk.slack.modal(user))
    return {block["block_id"]: block["element"] for block in view["blocks"] if block["type"] == "input"}


async def record(talk, user=YOU, label="Record decision", **values):
    """Gives the errors at the form's fields, or else waits for the decision's message."""
    before = len(talk.posts)
    form = await open_form(talk, label, user)
    if "choice" in values:
        values["choice"] = next(o["value"] for o in form["choice"]["options"] if o["text"]["text"] == values["choice"])
    if errors := (await talk.slack.submit(values, user) or {}).get("errors"):
        return errors
    await talk.slack.until(lambda: any("Recorded by" in body(post) for post in talk.posts[before:]))
    return {}


async def decide(world, text, **how):
    """In a thread of its own."""
    talk = world.mention(f"decided: {text}", **how)
    await posted(talk, "Recorded by")
    return talk


async def answer_to(world, text, **how):
    talk = world.mention(text, **how)
    return body((await world.slack.until(lambda: talk.posts))[0])
