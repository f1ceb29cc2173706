"""Decisions on the Home tab. A person sees those of the channels that they are in, and of their direct messages."""

from collections.abc import Iterable

from bot.decisions import messages as decision_messages
from bot.decisions import search as decisions
from bot.decisions import store as stored
from bot.decisions import words as decision_words
from bot.home import words
from bot.home.rights import Rights
from bot.intake import Intake, act
from bot.slack.api import Json
from bot.slack.buttons import DecisionButton
from bot.slack.forms import button, modal, text_field
from bot.slack.messages import actions, context, section
from bot.store.database import Thread
from bot.workspace.membership import channels_of

_ON_THE_TAB, _IN_A_SEARCH = 3, 20


async def latest(rights: Rights, joined: Iterable[str] | None) -> list[Json]:
    services = rights.services
    found = await decisions.search(services.db, [rights.user, *(joined or ())], "", _ON_THE_TAB)
    blocks = [section(decision_messages.entry(services.slack, each, with_place=True)) for each in found.decisions]
    if joined is None:
        return [*blocks, context(decision_words.CHANNELS_UNKNOWN)]
    return [*blocks, *actions(button(words.SEARCH, "search"))] if blocks else [context(words.NO_DECISIONS)]


async def search_results(rights: Rights, sought: str) -> Json:
    services = rights.services
    joined = await channels_of(services.slack, rights.user)
    found = await decisions.search(services.db, [rights.user, *(joined or ())], sought, _IN_A_SEARCH)
    blocks = [
        text_field("words", words.SEARCH_WORDS, sought, 200),
        context(decisions.heading(found, sought, everywhere=True)),
    ]
    for decision in found.decisions:
        row = section(decision_messages.entry(services.slack, decision, with_place=True))
        if not decisions.refusal_to_delete(services, decision, rights.user):
            offer = button(words.DELETE, "delete_decision", str(decision.thread))
            row = {**row, "accessory": decision_messages.confirmed(offer)}
        blocks.append(row)
    if joined is None or found.there_are_more:
        blocks.append(context(decision_words.CHANNELS_UNKNOWN if joined is None else decision_words.MORE))
    return modal("search", words.DECISIONS, blocks, words.SEARCH_NOW)


async def delete(rights: Rights, intake: Intake, action: Json) -> str:
    """Deletes a decision and returns what to say. Unlike the thread's own button, it works in an archived channel."""
    thread = Thread.parse(action["value"])
    if not (found := await stored.load_many(rights.services.db, [thread])):
        return decision_words.NO_DECISION
    if refusal := decisions.refusal_to_delete(rights.services, found[0], rights.user):
        return refusal
    click = act("click", action.get("action_ts"), rights.user, str(DecisionButton("delete")))
    await intake.store(thread, click, opens=True)
    return decision_words.DELETING
