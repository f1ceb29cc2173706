"""Answers that were asked for as JSON, as models really write them."""

import json

import pytest

from groupchat.answers.structured import read_structured
from groupchat.framing import calls as framing_calls
from groupchat.talk import calls as talk_calls
from groupchat.verdict import calls as verdict_calls
from tests.groupchat.table import Table

OPTIONS = ("Ship Friday (only if QA signs off)", "Ship Friday (without QA)")


@pytest.mark.parametrize(
    "text",
    [
        "{reason: 'It is safer', choice: B}",
        "{'reason': 'It is safer', 'choice': 'B',}",
        "{“reason”: “It is safer”, “choice”: “B”}",
        'Sure!\n```json\n{\n  // my vote\n  "Reason": "It is safer"\n  "Choice": "B"\n}\n```\nHope that helps.',
        '{"reason": "It is "safer" so", "choice": "B"}',
        '{"reason": "A 5" disk is safer", "choice": "B"}',
        '{"reason": "It is safer", "choice": "B"',
        'See {x} and [1]. {"reason": "It is safer", "choice": "Option B"} Not {"choice": "A"}',
        '{"reason": "It is safer", "choice": "Ship Friday (without QA)"}',
    ],
)
def test_a_ballot_in_nearly_json_is_counted(text):
    ballot = verdict_calls.Vote.read(text).counted("Ann", OPTIONS)
    assert ballot.option == OPTIONS[1] and "safer" in ballot.reason


@pytest.mark.parametrize("text", ['{"reason": "A is', '{"choice": "A or B"}', '{"choice": "F"}', "{", '{"a":[' * 5000])
def test_a_ballot_with_no_clear_choice_is_an_abstention(text):
    assert verdict_calls.Vote.read(text).counted("Ann", OPTIONS).option is None


def test_a_letter_is_a_letter_even_where_an_option_is_named_like_one():
    assert verdict_calls.Vote.read('{"choice": "A"}').counted("Ann", ("B", "A")).option == "B"


@pytest.mark.parametrize(
    "options",
    [
        OPTIONS,
        ("QA: run the drill", "Dev: run the drill"),
        ("Move by 5%", "Move by -5%"),
        ("Use [a,]", "Use [a]"),
        tuple("abcdefg"),
    ],
)
def test_options_are_kept_word_for_word(options):
    listed = json.dumps(options)
    for text in (f'{{"options": {listed}}}', listed, "\n".join(f"- {option}" for option in options)):
        assert verdict_calls.Options.read(text).options == options


def test_half_an_option_is_not_one():
    assert verdict_calls.Options.read('{"options": ["Wait", "Ship Friday", "Ship today (only if').options == (
        "Wait",
        "Ship Friday",
    )


@pytest.mark.parametrize(
    "text",
    [
        "{criteria: [{criterion: 'Short', note: 'Yes', met: True},]}",
        '[{"Criterion": "Short", "Met": "true"}]',
        '```json\n{"criteria": [{"note": "No false claim.", "met": true}]}\n```',
    ],
)
def test_a_whole_check_in_nearly_json_approves(text):
    assert talk_calls.read_review(text, ("Short",)).approved
    assert not talk_calls.read_review(text, ("Short",), cut_short=True).approved


@pytest.mark.parametrize(
    "text",
    [
        '{"criteria": [{"met": true or false}]}',
        '{"criteria": [{"met": false, "met": true}]}',
        '{"criteria": [{"met": true}]} No, wait: {"criteria": [{"met": false}]}',
        '{"criteria": [{"criterion": "Short", "met": true}, {"criterion": "Short", "met": false}]}',
        '{"criteria": [{"met": true}], "approved": "no"}',
        '{"criteria": [{"met": "false"}]}',
        '{"criteria": [{"met": 1}]}',
        'APPROVED\n{"criteria": [{"met": false}]}',
        "APPROVED？",
        '{"criteria":' + "[" * 100_000,
    ],
    ids=lambda text: text[:50],
)
def test_an_unclear_check_is_no_approval(text):
    assert not talk_calls.read_review(text, ("Short",)).approved


def test_no_prefix_of_a_check_is_an_approval():
    whole = json.dumps({"criteria": [{"criterion": "Short", "met": True, "note": "It has {a} and [b]."}]})
    assert [end for end in range(len(whole) + 1) if talk_calls.read_review(whole[:end], ("Short",)).approved] == [
        len(whole)
    ]


def test_picks_casts_and_write_ups_go_through_the_same_reader():
    assert talk_calls.Pick.read("{next: 'Bob'}").speaker(("Ann", "Bob")) == "Bob"
    assert framing_calls.Personas.read("[{name: 'CFO', instructions: 'Count.'}]").agents[0].name == "CFO"
    write_up = verdict_calls.WriteUp.read('{"reasons": ["One.", "Two."], "objection": "It is not')
    assert ([claim.reason for claim in write_up.reasons], write_up.objection) == (["One.", "Two."], ())


def test_text_with_no_object_in_it_gives_nothing():
    assert read_structured("Use {braces} and [brackets].").value is None


@pytest.mark.parametrize(
    "text",
    [
        "Reason: It is safer\nChoice: B",
        "**Reason:** It is safer.\n\n**Choice:** B\n\nHope that helps.",
        "- reason: It is safer\n- choice: Ship Friday (without QA)",
        "Reason: It is safer. Choice: B",
        "Choice: B, Reason: It is safer",
        "Choice: B\nIt is safer.",
        "It is safer.\nMy vote: B",
        "A: too slow, so the other is safer\nFinal answer: B",
        "Reasoning:\nIt is safer.\nChoice:\nB",
        "B. It is safer",
        json.dumps('{"reason": "It is safer", "choice": "B"}'),
    ],
)
def test_a_ballot_in_labelled_lines_is_counted(text):
    ballot = verdict_calls.Vote.read(text).counted("Ann", OPTIONS)
    assert ballot.option == OPTIONS[1] and "safer" in ballot.reason and "Reason" not in ballot.reason


@pytest.mark.parametrize("text", ["Choice: A\nChoice: B", "Reason: A is safer\nChoice: neither", "Reason: A", ""])
def test_a_labelled_ballot_with_no_clear_choice_is_an_abstention(text):
    assert verdict_calls.Vote.read(text).counted("Ann", OPTIONS).option is None


@pytest.mark.parametrize("encode", [json.dumps, repr, lambda listed: f"```json\n{json.dumps(listed)}\n```"])
async def test_lists_that_the_chair_gives_as_strings_of_json_are_read_as_lists(model, encode):
    reasons = [{"reason": "It is sooner.", "quote": "launch in May"}, {"Reason": "It is cheaper."}]
    write_up = {"reasons": encode(reasons), "assumptions": encode(["No delay."]), "objection": "[]"}
    table = Table(model, "Ann", max_turns=1, closing="verdict")
    table.says("May.", json.dumps({"options": encode(["May", "June"])}), "Choice: May", json.dumps(write_up))
    card = (await table.play()).card
    assert table.transcript.closing.verdict.options == ("May", "June")
    assert (
        "- It is sooner. “Should we launch in May?”" in card and "- It is cheaper." in card and "** No delay." in card
    )
    assert not set(card) & set("{}[]")


def test_a_string_that_is_no_whole_list_is_no_option_and_no_reason():
    for given in ("none", "May or June", '["May", "June (only if'):
        assert verdict_calls.Options.read(json.dumps({"options": given})).options == ()
    assert verdict_calls.WriteUp.read(json.dumps({"reasons": '[{"reason": "It is not'})).reasons == ()


def test_a_schema_comes_from_the_model_and_is_strict_at_every_depth():
    text = {"type": "string"}
    judged = {"criterion": text, "note": text, "met": {"type": "boolean"}}
    item = {"type": "object", "properties": judged, "required": list(judged), "additionalProperties": False}
    assert talk_calls.CheckAnswer.json_schema() == {
        "title": "check",
        "type": "object",
        "properties": {"criteria": {"type": "array", "items": item}, "language": text},
        "required": ["criteria", "language"],
        "additionalProperties": False,
    }
