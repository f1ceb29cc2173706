"""The table of options against criteria: what code makes of it, and how firm the verdict then is."""

import json

import pytest

from groupchat import Discussion, Reason, Tabulated, Turn, builtin_panel
from groupchat.events import CallStarted
from tests.groupchat.table import Table, seated, speaker, task
from tests.support import helpdesk
from tests.support.scripted_model import Failure, Reply
from tests.support.verdicts import script_verdicts


@pytest.fixture
def offers(tmp_path):
    for name, text in helpdesk.OFFERS.items():
        (tmp_path / name).write_text(text)
    return [tmp_path / name for name in helpdesk.OFFERS]


@pytest.fixture
def compare(model, offers):
    def ready(table=None, *ballots, question=helpdesk.QUESTION, **script):
        table = helpdesk.table() if table is None else table
        script_verdicts(model, *ballots or ["Alder"], options=helpdesk.OPTIONS, table=table, **script)
        panel = seated(model, "compare", max_questions=0)
        panel.go = lambda: panel.play(question, documents=offers)
        return panel

    return ready


def calls_for(model, kind):
    return [call for call in model.calls if call.asks_for == kind]


def verdict_of(panel):
    return panel.transcript.closing.verdict


async def test_code_works_out_the_totals_and_a_failed_must_have_takes_an_option_off_the_floor_and_the_ballot(
    model, compare
):
    panel = await compare().go()
    first, details = panel.card.split("\n---\n")
    grid = "|  | A year, EUR | In the EEA |\n| --- | --- | --- |\n| Alder | 73,340 | ✓ |\n| Birch | 45,360 | ✗ |\n"
    assert grid in first and "**Ruled out:** Birch · In the EEA" in first
    assert "**A close call.** A year: Cedar would match Alder at 73,340 (−3%)." in first
    assert "“We may copy data to any country.” (`birch.txt`, line 2)" in panel.card
    assert "Alder · A year: `9500+140*38*12` = 73,340 “EUR 38 per agent per month.” (`alder.txt`, line 1)" in details
    assert "— 3" not in first and details.count("Alder — 3") == 1

    assert panel.order == "For Alder For Cedar For Alder For Cedar" and verdict_of(panel).options == ("Alder", "Cedar")
    [posted] = panel.seen(Tabulated)
    assert grid in posted.text and panel.updates.index(posted) < panel.updates.index(panel.seen(Turn)[0])
    assert len(calls_for(model, "table")) == 1 and all(grid in call.user for call in model.calls[2:])
    assert verdict_of(panel).table.cell("Cedar", "A year").number == 75_600
    assert Table(model, log=panel.log).card == panel.card


async def test_a_long_quote_that_rules_an_option_out_leaves_the_first_reason_on_the_screen(compare, offers):
    offers[1].write_text(f"EUR 27 per agent.\nWe may copy data to any country, {'and keep it there, ' * 10}for ever.")
    reason = "It goes live a month before the present contract ends, which leaves time to recover from a bad start."
    first, details = (await compare(reasons=[reason]).go()).card.split("\n---\n")
    assert "**Ruled out:** Birch" in first and reason in first and "for ever" in details


async def test_an_exact_tie_on_the_first_figure_is_close(compare):
    tied = helpdesk.table(birch_eea={"value": "yes", "quote": "to any country"}, cedar_cost={"formula": "140*27*12"})
    panel = await compare(tied, "Birch").go()
    assert "**Recommendation:** Birch\n\n**A close call.** The figures are close." in panel.card


async def test_a_wide_lead_with_nothing_open_is_clear(compare):
    panel = await compare(helpdesk.table(birch_eea={"value": "yes", "quote": "to any country"}), "Birch").go()
    assert "**Recommendation:** Birch\n\n**A clear call.**" in panel.card and verdict_of(panel).firmness == "clear"
    assert "A year: Alder would match Birch at 45,360 (−38.2%)." in panel.card


@pytest.mark.parametrize(
    ("cell", "shown", "remark"),
    [
        ({"formula": "140*45*12 = 70000", "value": "70,000"}, "75,600", ""),
        ({"formula": "140*44*12"}, "73,920 (assumed)", "does not have it: 44."),
        ({"formula": "140*38*12"}, "63,840 (assumed)", "does not have it: 38."),  # That is Alder's price.
        ({"value": "75,600"}, "75,600 (not checked)", ""),
        ({"value": 45}, "45", ""),
        ({"value": "unknown"}, "?", "**Missing:** A year (Cedar)"),
        ({"formula": "open('x').read()"}, "?", "is not plain arithmetic"),
        ({"formula": "45/(140-140)"}, "?", "divides by zero"),
        ({"formula": "1/45^45"}, "0", ""),
        ({"formula": "9^9^9"}, "?", "too large"),
        ({"formula": "140*$45*12"}, "?", "mixes currencies"),
        ({"value": "a | b\n**c**"}, r"a \| b \*\*c\*\*", ""),
    ],
)
async def test_a_figure_is_shown_as_what_it_is(compare, cell, shown, remark):
    first = (await compare(helpdesk.table(cedar_cost=cell)).go()).card.partition("\n---\n")[0]
    assert f"| Cedar | {shown} | ✓ |" in first and remark in first


async def test_a_figure_in_a_criterions_name_is_checked_and_a_judgement_is_called_one(compare):
    name = "Fit at 999 agents"
    table = {"criteria": [{"name": name}], "cells": [{"option": "Alder", "criterion": name, "value": "4"}]}
    card = (await compare(table).go()).card
    assert f"| {name} (999: not checked) |" in card and f"{name}: 4/5 _(the panel's own judgement)_" in card


async def test_totals_in_two_currencies_are_not_compared_until_people_give_a_rate(compare, offers):
    offers[2].write_text("USD 45 per agent per month.\nAll data stays within the EEA.")
    panel = await compare().go()
    assert "| Alder | 73,340 EUR |" in panel.card and "| Cedar | 75,600 USD |" in panel.card
    assert "(EUR, USD), and was not compared" in panel.card and "would match" not in panel.card

    converted = helpdesk.table(cedar_cost={"formula": "140*45*12*0.92", "rate": "0.92"})
    panel = await compare(converted, question=f"{helpdesk.QUESTION} A dollar is 0.92 euros.").go()
    assert "| Cedar | 69,552 |" in panel.card and "not compared" not in panel.card


@pytest.mark.parametrize("quote", ["", "data goes to the Moon", "hosted in Frankfurt only"])
async def test_a_failure_with_no_quote_from_its_own_offer_rules_nothing_out_and_is_not_recommended(compare, quote):
    panel = await compare(helpdesk.table(birch_eea={"value": "no", "quote": quote}), "Birch").go()
    assert "✗ (no quote)" in panel.card and "For Birch" in panel.order and verdict_of(panel).winner is None
    assert "**Not yet.**" in panel.card and "**Missing:** In the EEA (Birch)" in panel.card


async def test_with_one_option_left_its_advocate_speaks_once_and_with_none_there_is_no_talk_and_no_vote(model, compare):
    out = {"cedar_eea": {"value": "no", "quote": "within the EEA"}}
    panel = await compare(helpdesk.table(**out)).go()
    assert panel.order == "For Alder" and verdict_of(panel).winner == "Alder"

    model.calls.clear()
    panel = await compare(helpdesk.table(**out, alder_eea={"value": "no", "quote": "Frankfurt only"})).go()
    assert "**Not yet.** No option meets every must-have." in panel.card and not panel.transcript.detail
    assert [call.asks_for for call in model.calls] == ["named_options", "table", "write_up"]


SITES = (
    "Leipzig, Poznan or Brno? Score on cost {}, reach {}, hiring {}. Rent: 1.10M, 0.78M, 0.86M. Reach: 88%, 61%, 70%."
)


async def sites(model, weights, *ballots, asked=None, **script):
    cities = ("Leipzig", "Poznan", "Brno")
    criteria = [
        {"name": name, "kind": "figure", "better": better, "weight": weight}
        for name, better, weight in zip(
            ("Cost", "Reach", "Hiring"), ("lower", "higher", "higher"), weights, strict=True
        )
    ]
    values = {"Cost": ("1.10M", "0.78M", "0.86M"), "Reach": ("88%", "61%", "70%")}
    cells = [
        {"option": city, "criterion": name, "value": row[at]}
        for name, row in values.items()
        for at, city in enumerate(cities)
    ]
    script_verdicts(model, *ballots, options=cities, table={"criteria": criteria, "cells": cells}, **script)
    return await seated(model, "compare").play(SITES.format(*asked or weights))


@pytest.mark.parametrize("weights", [("40%", "35%", "25%"), (0.4, 0.35, 0.25)])
async def test_an_unknown_that_could_overturn_the_scores_is_not_yet_even_if_every_judge_agrees(model, weights):
    panel = await sites(model, weights, "Poznan", asked=("40%", "35%", "25%"))
    first = panel.card.partition("\n---\n")[0]
    assert "**Not yet.**" in first and "**Missing:** Hiring\n" in first and "Recommendation" not in panel.card
    assert "| Hiring (25%) | ? | ? | ? |\n| Score, of 75 | 63.4 | 64.3 | 64.1 |" in first
    assert "Brno draws level with Poznan if Cost for Brno is 856,661 (−0.4%)." in panel.card
    assert "twice the cost gets half" in panel.card and "assumed:" not in panel.card
    assert (verdict_of(panel).winner, verdict_of(panel).leaders) == (None, ("Poznan",))


async def test_an_unknown_too_small_to_overturn_them_leaves_a_recommendation(model):
    panel = await sites(model, ("8%", "90%", "2%"), "Leipzig")
    assert verdict_of(panel).winner == "Leipzig" and verdict_of(panel).doubts == ("not_all_known",)


async def test_a_vote_against_the_askers_weights_says_so(model):
    assert "Another option scores higher on your weights." in (await sites(model, ("8%", "90%", "2%"), "Brno")).card


async def test_weights_that_do_not_add_up_or_that_nobody_gave_are_shown_as_what_they_are(model):
    card = (await sites(model, ("50%", "35%", "25%"), "Poznan", asked=("40%", "35%", "25%"))).card
    assert "The weights add up to 110, not 100." in card and "These weights are assumed: Cost." in card
    assert "| Cost (50) |" in card and "Score, of 77.3" in card


async def test_what_the_voters_lack_is_named_once(model):
    card = (await sites(model, ("40%", "35%", "25%"), "none", missing="hiring figures for each site")).card
    assert "**Missing:** hiring figures for each site\n" in card and "None of them — 3" in card


async def test_a_correction_has_the_table_made_again_for_the_closing_and_the_card_says_what_changed(model, compare):
    panel = await compare(helpdesk.with_the_latest_seats).when(Turn, "It is 150 seats.").go()
    assert "| Alder | 77,900 |" in panel.card and "- Alder · A year: 73,340 → 77,900" in panel.card
    assert len(calls_for(model, "table")) == 2 and len(panel.seen(Tabulated)) == 1
    assert all("77,900" in call.user and "73,340" not in call.user for call in calls_for(model, "ballot"))


async def test_so_does_a_dispute_which_can_put_an_option_back_on_the_ballot(model, compare):
    def table(call):
        return helpdesk.table(**{"birch_eea": {"value": ""}} if "✋ Birch" in call.user else {})

    panel, script = compare(table), model.respond
    model.respond = lambda call: "✋ Birch's clause is about test data." if "For Cedar." in task(call) else script(call)
    await panel.go()
    assert "Birch · In the EEA: ✗ → ?" in panel.card and verdict_of(panel).options == helpdesk.OPTIONS


async def test_thanks_have_it_made_only_once(model, compare):
    await compare().when(Turn, "thanks!").go()
    assert len(calls_for(model, "table")) == 1


async def test_a_what_if_is_worked_out_before_the_chair_answers_and_an_update_says_what_changed(model, compare):
    panel = await compare(helpdesk.with_the_latest_seats).go()
    panel.updates.clear()
    panel.send("What if it is 150 seats?")
    await panel.play(None)
    assert "Alder · A year: 73,340 → 77,900" in panel.seen(Tabulated)[0].text and panel.order == "Chair"
    assert "77,900" in model.calls[-1].user

    panel.send("update the verdict")
    await panel.play(None)
    assert "The recommendation is still Alder." in panel.card and "Cedar · A year: 75,600 → 81,000" in panel.card
    assert verdict_of(panel).options == ("Alder", "Cedar") and "| Birch | 48,600 | ✗ |" in panel.card


async def test_the_chair_answers_a_follow_up_that_names_nobody_and_a_ruled_out_advocate_only_its_own(model, compare):
    panel = await compare().go()
    for line, order in (
        ("Give me a table for the CFO", "Chair"),
        ("What does everyone think?", "For Alder For Cedar"),
        ("For Birch, anything to add?", "For Birch"),
    ):
        panel.updates.clear()
        panel.send(line)
        assert (await panel.play(None)).order == order
    [asked] = (task(call) for call in model.calls if "take no side" in task(call))
    assert "strongest honest case" not in asked and len(calls_for(model, "table")) == 1


@pytest.mark.parametrize(("line", "changes"), [("What if we double?", True), ("Show me the 3 totals", False)])
async def test_the_small_call_says_whether_a_follow_up_changes_the_figures(model, offers, line, changes):
    script_verdicts(model, "Alder", options=helpdesk.OPTIONS, table=helpdesk.table())
    model.understand = lambda call: {"who": "Chair", "changes_figures": changes}
    panel = await seated(model, "compare", steering=True).play(helpdesk.QUESTION, documents=offers)
    panel.send(line)
    await panel.play(None)
    assert len(calls_for(model, "table")) == 1 + changes and len(panel.seen(Tabulated)) == 1  # No cell came out new.


async def test_the_chair_answers_even_if_a_small_call_names_an_advocate(model, offers):
    script_verdicts(model, "Alder", options=helpdesk.OPTIONS, table=helpdesk.table())
    model.understand = lambda call: {"who": "For Alder"}
    panel = await seated(model, "compare", steering=True).play(helpdesk.QUESTION, documents=offers)
    panel.send("Give me a table for the CFO")
    assert (await panel.play(None)).turns[-1][0] == "Chair" and len(model.small_calls) == 1


@pytest.mark.parametrize(
    "answer", ["Alder is best.", json.dumps(helpdesk.table())[:-40], '{"criteria": [], "cells": []}', Failure(400)]
)
async def test_an_unreadable_table_leaves_a_verdict_without_one_and_says_so(model, compare, answer):
    panel, script = compare(), model.respond
    model.respond = lambda call: answer if call.asks_for == "table" else script(call)
    await panel.go()
    assert "**Recommendation:** Alder" in panel.card and "The table could not be made" in panel.card
    assert "For Birch" in panel.order and "|" not in panel.card and len(calls_for(model, "table")) == 1


async def test_figures_that_a_correction_has_outdated_are_not_shown_if_the_new_table_is_unreadable(compare):
    panel = compare(lambda call: "Hm." if "150 seats" in call.prompt else helpdesk.table())
    card = (await panel.when(Turn, "It is 150 seats.").go()).card
    assert "73,340" not in card and "The table could not be made" in card


async def test_a_stop_cancels_the_table(model):
    discussion = Discussion(builtin_panel("debate"), model.models())

    def respond(call):
        discussion.stop()
        return Reply("{}", delay=30)

    model.respond = respond
    done = await discussion.run(helpdesk.QUESTION)
    assert done.reason is Reason.STOPPED and [call.asks_for for call in model.calls] == ["table"]


async def test_the_budget_reserves_the_table_and_may_refuse_it(model):
    script_verdicts(model, "Alder", options=helpdesk.OPTIONS)
    panel = await seated(model, "debate", max_turns=3).play(helpdesk.QUESTION)
    started = [CallStarted.model_validate_json(line) for line in panel.log if '"call_started"' in line]
    assert started[0].purpose == "table" and started[0].tokens > started[0].estimate

    model.calls.clear()
    panel = await seated(model, "debate", budget={"tokens": 1500}).play(helpdesk.QUESTION)
    assert panel.reason is Reason.BUDGET and not calls_for(model, "table") and panel.transcript.tokens <= 1500


@pytest.mark.parametrize(
    ("name", "keys", "question", "has_table"),
    [
        ("debate", {}, "Alder or Cedar?", True),
        ("decide", {}, "should we take alder or cedar for support?", True),
        ("debate", {}, "Should we change our helpdesk?", False),
        ("compare", {"table": False}, "Alder or Cedar?", False),
        ("debate", {"closing": "summary"}, "Alder or Cedar?", False),
    ],
)
async def test_there_is_a_table_only_for_a_verdict_on_named_options(model, name, keys, question, has_table):
    script_verdicts(model, "none", options=("Alder", "Cedar"))
    card = (await seated(model, name, **keys).play(question)).card
    assert len(calls_for(model, "table")) == has_table == ("| Fit |" in card)


async def test_an_openings_instructions_are_only_in_the_opening(model, compare):
    await compare().go()
    turns = [task(call) for call in model.calls if not call.asks_for and speaker(call) == "For Alder"]
    assert ["Open with" in each for each in turns] == [True, False]
