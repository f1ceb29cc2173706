"""When a question is deleted, the roles and the options that were taken from it go too."""

import json
from dataclasses import replace
from typing import get_args

import pytest
from pydantic import create_model

from bot.store.records import as_stored
from bot.threads import export
from groupchat import Discussion, Reason, ToolCall, Waiting, builtin_panel
from groupchat import events as e
from groupchat.host import after_edits, upgrade
from groupchat.values import FromQuestion, Holds, PersonsWords, SeatName, declared
from tests.groupchat.table import Table, agent, panel, speaker, vote
from tests.support.samples import FIXTURES
from tests.support.scripted_model import Failure, personas
from tests.test_public_surface import classes_in

CAST = "Open in Berlin? with a CFO and a nurse"
ROLES = ("cfo", "nurse", "you press", "stake ")
VERDICT = {"closing": "verdict", "opening": "blind"}


@pytest.fixture(autouse=True)
def numbered_questions(monkeypatch):
    """As in Slack, each question has an id. Here that is its run's number."""
    context = Discussion._context

    def with_an_id(self, *arguments):
        plain = context(self, *arguments)
        return replace(plain, id=str(len(plain.state.openings) + 1))

    monkeypatch.setattr(Discussion, "_context", with_an_id)


def as_in_slack(log):
    """An earlier release's log, with the same ids."""
    records = list(map(json.loads, log))
    for number, record in enumerate((record for record in records if record["type"] == "opened"), 1):
        record["id"] = record["id"] or str(number)
    return upgrade(map(json.dumps, records))


def without_question(events, message):
    return after_edits(events, [e.Edited(target=message)])


def is_untouched(events, message):
    return without_question(events, message) == events


def without_its_words(event, message):
    if isinstance(event, e.Opened) and event.id == message:
        return event.model_copy(update={"text": ""})
    if isinstance(event, e.Closing) and event.verdict:
        return event.model_copy(update={"question": ""})
    return event


def deleted(log, message="1"):
    """The log's records, once a host has erased the message's words and written the replacements."""
    events = [without_its_words(event, message) for event in as_in_slack(log)]
    events = without_question(events, message)
    assert is_untouched(events, message)
    return list(map(e.as_record, events))


def kept(log, words=ROLES):
    return [(word, record) for record in log for word in words if word in record.lower()]


def voting(model):
    def respond(call):
        if call.schema == "ballot":
            return vote(call, "May" if speaker(call) in ("CFO", "Speaker 1") else "June")
        return json.dumps({"options": ["May", "June"]}) if call.schema else f"Point {len(model.calls)}."

    model.respond = respond


def answers(discussion):
    return [entry.speaker for entry in discussion.transcript.entries if entry.kind == "agent"]


@pytest.mark.parametrize("keys", [VERDICT, {"max_questions": 1, "human_input": "terminate"}])
async def test_a_cast_is_gone_from_its_run_and_its_follow_ups_and_the_thread_goes_on(model, keys):
    voting(model)
    table = Table(model, **keys).says(personas("CFO", "Nurse"), "So.\nASK: When?")
    table.close_input()
    await table.play(CAST)
    table.send("Why is that?")
    await table.play(None)

    log = deleted(table.log)
    assert kept(table.log) and kept(log) == []
    exported = export.as_markdown(list(map(e.parse_event, log)))
    assert "### Speaker 2\n\n> Point" in exported
    after = Table(model, log=log, **keys)
    after.send("Speaker 2, are you sure?")
    assert (await after.play(None)).order == "Speaker 2" and kept([model.calls[-1].prompt]) == []


async def test_what_models_said_and_what_other_questions_cast_stays(model):
    table = Table(model).says(personas("CFO", "Nurse"), "As CFO, no.").chats()
    await table.play(CAST)
    await table.says(personas("Buyer", "Nurse", "Vet")).play("Now? with a buyer, a nurse and a vet")
    first, second = (Table(model, log=deleted(table.log, message)) for message in "12")
    assert first.transcript.entries[0].text == "As CFO, no."
    assert set(answers(second)) >= {"CFO", "Speaker 1"} and kept(second.log, ("buyer", "vet")) == []
    assert {"Buyer", "Vet", "Speaker 1"} <= set(answers(first))


async def test_a_role_that_a_follow_up_seated_goes_with_that_follow_up(model):
    table = await Table(model).chats().play()
    model.understand = lambda call: {"roles": ["lawyer"]}
    table.send("And now? with a lawyer")
    assert (await table.play(None)).order.endswith("Lawyer")
    assert is_untouched(as_in_slack(table.log), "1")
    assert kept(deleted(table.log, "2"), ["lawyer"]) == []


async def test_framings_findings_and_the_advocates_go(model):
    seats = panel(agent("Advocate", per_option=True), "Judge")
    towns = ["Oslo", "Rome", "Riga", "Bern", "Graz", "Kyiv"]
    model.understand = lambda call: {"panel": "test", "options": towns, "why": "Oslo or elsewhere"}
    model.respond = lambda call: f"Point {len(model.calls)}."
    discussion = Discussion(builtin_panel(), model.models(), choose_from=[seats])
    await discussion.run(" or ".join(towns))
    assert answers(discussion)[0] == "For Oslo"
    log = deleted(discussion.log)
    assert kept(log, [town.lower() for town in towns]) == [] and "Judge" in answers(Table(model, log=log))


async def test_a_vote_whose_write_up_failed_keeps_its_ballots_under_the_new_names(model):
    voting(model)
    respond = model.respond
    model.respond = lambda call: Failure(400) if "vote is counted" in call.user else respond(call)
    table = await Table(model, **VERDICT).says(personas("CFO", "Nurse")).play(CAST)
    assert table.reason is Reason.FAILED
    model.respond = respond
    model.calls.clear()
    after = Table(model, log=deleted(table.log), **VERDICT)
    after.send("continue")
    ballots = (await after.play(None)).transcript.closing.verdict.ballots
    assert [(ballot.voter, ballot.option) for ballot in ballots] == [("Speaker 1", "May"), ("Speaker 2", "June")]
    assert [call.schema for call in model.calls] == ["write_up"]


async def test_a_cast_in_the_first_format_goes(model):
    log = (FIXTURES / "v1" / "library-log.jsonl").read_text(encoding="utf-8").splitlines()
    assert is_untouched(as_in_slack(log), "1")
    last = [event.id for event in as_in_slack(log) if isinstance(event, e.Opened)][-1]
    after = Table(model, log=deleted(log, last)).chats().when(Waiting, "continue")
    assert kept(log, ("cfo", "buyer")) and kept(after.log, ("cfo", "buyer")) == []
    assert {name for name, _ in (await after.play(None)).turns} == {"Speaker 2"}  # The first has passed.


async def test_a_cast_that_voted_in_the_last_format_goes_from_its_card_and_its_keys(model):
    log = (FIXTURES / "v7" / "cast-verdict.jsonl").read_text(encoding="utf-8").splitlines()
    assert Table(model, log=log).card == json.loads(log[-2])["text"] and "(CFO)" in log[-2]
    after = Table(model, log=deleted(log))
    assert "May — 1 (Speaker 1)" in after.card and kept(after.log) == []


@pytest.mark.parametrize(
    "annotation", [str, str | None, tuple[str, ...], dict[str, int], ToolCall, tuple[ToolCall, ...]]
)
def test_an_event_cannot_be_defined_with_a_text_that_does_not_say_what_it_holds(annotation):
    with pytest.raises(TypeError, match="must say whose words it holds"):
        create_model("Minuted", __base__=e.Logged, minutes=(annotation, ...))


def test_a_new_event_is_erased_and_stored_by_what_its_fields_hold():
    class Minuted(e.Input):
        taker: SeatName
        heading: FromQuestion
        minutes: PersonsWords

        def _message_id(self):
            return self.id

    setup = e.Setup(panel=panel("Ann")).with_cast(panel("Ann", "CFO"), "1")
    minuted = Minuted(id="2", taker="CFO", heading="Berlin", minutes="We chose May.")
    _, erased = without_question([e.Opened(id="1", seed=0, setup=setup), minuted], "1")
    assert (erased.taker, erased.heading) == ("Speaker 1", "")
    stored = as_stored(minuted)
    assert "May" not in stored["event"] and (stored["text_id"], stored["text"]) == ("2", "We chose May.")


@pytest.mark.parametrize("event", get_args(e.Event), ids=lambda event: event.__name__)
def test_every_event_with_a_persons_words_says_which_message_they_are_from(event):
    """A host keeps one text for each message, so they must be in one field, and not inside another value."""
    held = list(declared(event).values())
    assert held.count(Holds.PERSON) == (event._message_id is not e.Logged._message_id)
    inside = {inner for field in event.model_fields.values() for inner in classes_in(field.annotation)}
    assert not any(Holds.PERSON in declared(one).values() for one in inside if issubclass(one, e.Value))
