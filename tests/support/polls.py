"""A team that answers a sealed poll, and says how its decisions turned out."""

import json

from bot.playground.fake_slack.workspace import YOU
from tests.support.verdicts import open_form, posted

WAREHOUSE = (
    "Leipzig, Poznan or Brno? @Maya @Omar @Priya and @Ada each need to weigh in by Thursday 17:00, privately, so that "
    "nobody just follows the CEO. Score on cost 40%, reach 35%, hiring 25%. Rent a year: 1.10M, 0.78M, 0.86M. "
    "Next-day reach: 88%, 61%, 70%."
)
CITIES = ["Leipzig", "Poznan", "Brno"]


def warehouse_table():
    figures = {"Cost": ("1.10M", "0.78M", "0.86M"), "Reach": ("88", "61", "70"), "Hiring": ("", "", "")}
    criteria = [
        {"name": "Cost", "kind": "figure", "better": "lower", "weight": 40},
        {"name": "Reach", "kind": "figure", "better": "higher", "weight": 35, "unit": "%"},
        {"name": "Hiring", "kind": "figure", "better": "higher", "weight": 25},
    ]
    cells = [
        {"option": city, "criterion": name, "formula": value}
        for name, values in figures.items()
        for city, value in zip(CITIES, values, strict=True)
    ]
    return {"criteria": criteria, "cells": cells}


async def with_a_poll(world, text="poll @Maya @Omar: Lisbon or Prague?", **how):
    talk = world.mention(text, **how)
    await posted(talk, "0 of ")
    return talk


def picked(form, values):
    """Turns each menu's label into its value."""
    return {
        block: next((one["value"] for one in form[block].get("options", ()) if one["text"]["text"] == text), text)
        for block, text in values.items()
    }


async def fill_in(talk, label, user=YOU, **values):
    """Presses the button and sends its form. Gives the errors at the fields."""
    form = await open_form(talk, label, user)
    return (await talk.slack.submit(picked(form, values), user) or {}).get("errors", {})


async def answer(world, talk, user, **values):
    assert await fill_in(talk, "Answer", user, **values) == {}
    await world.settled()


async def home_of(world, user):
    before = len([call for call in world.slack.calls if call.method == "views.publish"])
    world.slack.open_home(user)
    await world.slack.until(lambda: len([one for one in world.slack.calls if one.method == "views.publish"]) > before)
    return json.dumps(await world.slack.until(lambda: world.slack.home(user)))


def direct_messages(slack, user):
    return [
        message
        for channel in slack.workspace.channels.values()
        if channel.im_with == user
        for message in slack.messages(channel.id)
    ]
