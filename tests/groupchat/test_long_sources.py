"""Reading comes before talk, and what still does not fit is looked through and given word for word."""

import json
import re

import pytest

from groupchat import Discussion, Price, Reading, Reason, Sources, Turn, builtin_panel
from groupchat.models import estimate_tokens
from tests.groupchat.table import Table
from tests.support.documents import image, pdf, service_log, varied
from tests.support.reader import DEAR, parts, reading, talk_calls
from tests.support.scripted_model import Failure, Reply

PLENTY = {"tokens": 10**7}
HIDDEN = "The supplier delivery notice period."
"""No word of it is in a question or is rare, so only a model that reads it can pick it."""


@pytest.fixture
def file(tmp_path):
    def write(text, name="a.txt"):
        (tmp_path / name).write_text(text)
        return [tmp_path / name]

    return write


def dear(model):
    return model.models(prices={"scripted": Price(**DEAR)}, context_tokens=400_000)


def with_a_late_clause(size):
    return f"{varied('A', size)}\n\n{HIDDEN}\n\n{varied('B', 4000)}"


@pytest.mark.parametrize("caches", [False, True])
@pytest.mark.parametrize("name", ["debate", "decide", "review", "incident", "premortem", "brainstorm"])
async def test_at_three_dollars_a_million_100_kb_goes_in_whole(model, file, name, caches):
    reading(model, caches=caches)
    text, panel = varied("A", 110_000)[:102_400].strip(), builtin_panel(name)
    done = await Discussion(panel, dear(model)).run("Take A or Take B?", documents=file(text))

    assert done.sources.text == "**Read whole:** `a.txt`" and all(text in call.user for call in model.calls)
    assert {entry.speaker for entry in done.entries} >= set(panel.names) and done.closing
    assert done.usd <= panel.budget.usd and not (caches and done.reason is Reason.BUDGET)
    assert panel.closing != "verdict" or done.closing.verdict.votes("Take A") == 3


async def test_so_it_does_for_five_advocates_whose_options_a_call_has_to_find(model, file):
    model.script(json.dumps({"options": [f"Take {letter}" for letter in "ABCDE"]}))
    reading(model)
    text = varied("A", 110_000)[:102_400].strip()
    done = await Discussion(builtin_panel("compare"), dear(model)).run("Which is best?", documents=file(text))
    assert all(text in call.user for call in model.calls) and done.closing.verdict.votes("Take A") == 3
    assert len({entry.speaker for entry in done.entries if entry.kind == "agent"}) == 5


async def test_once_a_provider_has_shown_that_it_caches_twice_as_much_goes_in_whole(model, file):
    reading(model, caches=True)
    models, long = dear(model), file(varied("A", 220_000))
    before = await Discussion(builtin_panel(), models).run("Sign?", documents=long)
    after = await Discussion(builtin_panel(), models).run("Sign?", documents=long)
    assert (before.sources.sources[0].read, after.sources.sources[0].read) == ("part", "whole")
    assert after.reason is Reason.MAX_TURNS and after.closing.verdict.votes("Take A") == 3 and after.usd < 0.6


async def test_a_cache_that_stops_working_costs_some_of_the_source_but_not_the_verdict(model, file):
    reading(model, caches=True)
    models = dear(model)
    await Discussion(builtin_panel(), models).run("Sign?", documents=file(varied("A", 20_000)))
    reading(model)
    done = await Discussion(builtin_panel(), models).run("Sign?", documents=file(varied("A", 220_000)))
    assert done.closing.verdict.votes("Take A") == 3 and done.usd <= 1 and "**Read in part:**" in done.closing.text


async def test_a_model_looks_through_every_part_and_the_panel_gets_its_picks_word_for_word(model, file):
    reading(model, picks=HIDDEN)
    long, short = with_a_late_clause(100_000), varied("Short", 1000)
    table = Table(model, models=model.models(context_tokens=16_000), budget=PLENTY, closing="summary")
    await table.play(documents=file(long) + file(short, "short.txt"))

    assert all(any(line in call.user for call in parts(model)) for line in long.split("\n\n"))
    assert all(estimate_tokens(call.prompt) + call.body["max_tokens"] <= 16_000 for call in model.calls)
    assert [each.part for each in table.seen(Reading) if each.parts] == list(range(1, len(parts(model)) + 1))
    for call in talk_calls(model):
        assert short in call.user and HIDDEN in call.user and re.search(r"\n\* at \d+%: Routine terms", call.user)
    assert re.search(
        r"\*\*Read whole:\*\* `short.txt` · \*\*Read in part:\*\* `a.txt` \(too long for the model's window, so code "
        r"searched all of it, a model looked through all of it, and the panel has 1\d%, word for word; attach less",
        table.card,
    )
    assert table.transcript.sources.offer == ""


async def test_the_best_part_is_read_first_and_the_line_says_how_far_the_money_went(model, file):
    reading(model)
    text = f"{varied('A', 1_400_000)}\n\nThe penalty is a tenth.\n\n{varied('B', 100_000)}"
    done = await Discussion(builtin_panel(), dear(model)).run("Is there a penalty?", documents=file(text))

    assert "The penalty is a tenth." in parts(model)[0].user and "The penalty is a tenth." in model.calls[-1].user
    seen = sum(len(line) for call in parts(model) for line in re.findall(r"^\[\d+\] (.*)", call.user, re.MULTILINE))
    looked, has = map(int, re.search(r"looked through (\d+)%, and the panel has (\d+)%", done.sources.text).groups())
    assert abs(looked - 100 * seen / len(text)) < 2 and 30 < looked < 50 and 2 <= has <= 4
    assert done.usd <= 1 and done.closing.verdict.votes("Take A") == 3


async def test_read_it_all_looks_through_the_rest_for_about_the_price_that_it_named(model, file):
    reading(model, picks=HIDDEN)
    discussion = Discussion(builtin_panel(), dear(model))
    first = await discussion.run("Sign?", documents=file(with_a_late_clause(1_200_000)))
    price, before = float(first.sources.offer.removeprefix("Read it all for about $")), len(parts(model))
    assert HIDDEN not in model.calls[-1].user

    discussion.send("read it all")
    second = await discussion.run()
    assert HIDDEN in model.calls[-1].user and second.closing.verdict.votes("Take A") == 3
    assert "a model looked through all of it" in second.sources.text and second.sources.offer == ""
    assert 0.7 * price < second.usd < 1.3 * price
    assert len({call.user for call in parts(model)}) == len(parts(model)) > before

    discussion.send("continue")
    assert (await discussion.run()).usd <= 1


async def test_read_it_all_gives_the_panel_all_of_what_was_looked_through_already(model, file):
    reading(model)
    discussion, text = Discussion(builtin_panel(), dear(model)), varied("A", 200_000)
    first = await discussion.run("Sign?", documents=file(text))
    discussion.send("read it all")
    second = await discussion.run()
    assert "a model looked through all of it" in first.sources.text and second.sources.text == "**Read whole:** `a.txt`"
    assert text in model.calls[-1].user and second.closing.verdict.votes("Take A") == 3
    assert second.usd < 1.3 * float(first.sources.offer.partition("$")[2])


async def test_a_model_that_cannot_pick_is_soon_given_up_and_is_not_said_to_have_looked(model, file):
    reading(model, picks=None)
    text = f"{varied('A', 600_000)}\n\nThe penalty is a tenth."
    done = await Discussion(builtin_panel(), dear(model)).run("Is there a penalty?", documents=file(text))
    assert len(parts(model)) == 2 and "The penalty is a tenth." in model.calls[-1].user
    assert "a model looked" not in done.sources.text and done.closing.verdict


async def test_an_incidents_log_gives_the_errors_the_deploy_and_the_cause_for_little_money(model, file):
    reading(model)
    deploy, cause = "INFO deploy 4.18.0 rollout complete", "WARN node=n-17 kernel: conntrack table full"
    log = service_log(9000, errors_from=5000, rare={4800: deploy, 4990: cause})
    done = await Discussion(builtin_panel("incident"), dear(model)).run("Roll back?", documents=file(log, "a.log"))
    assert all(words in call.user for call in model.calls for words in (deploy, cause, "status=502"))
    assert "code searched all of it and folded its repeated lines, and the panel has" in done.sources.text
    assert done.usd < 0.25 and not parts(model)


async def test_a_card_may_state_how_many_lines_code_counted(model, file):
    log = service_log(9000, errors_from=5000)
    model.script("One.", f"There were {log.count('ERROR')} errors, or 77,777.")
    table = await Table(model, max_turns=1, closing="summary").play(documents=file(log, "a.log"))
    assert "_(77,777: not checked)_" in table.card


async def test_a_reports_many_pictures_do_not_crowd_out_its_text(model, file, tmp_path):
    reading(model)
    talk = model.respond
    model.respond = lambda call: Reply("A chart.", usage=(2500, 900)) if call.pictures else talk(call)
    (tmp_path / "charts.pdf").write_bytes(pdf("Cover", *[image()] * 20))
    text = varied("A", 90_000)
    done = await Discussion(builtin_panel(), dear(model)).run("Sign?", documents=[*file(text), tmp_path / "charts.pdf"])
    assert text in model.calls[-1].user and 3 < sum(bool(call.pictures) for call in model.calls) < 20
    assert "were not seen: the budget does not pay for it" in done.sources.text


async def test_a_follow_up_ranks_again_and_pays_for_no_second_pass(model, file):
    reading(model)
    text = f"{varied('A', 500_000)}\n\n{varied('Penalty', 400)}\n\n{varied('B', 500_000)}"
    text = text.replace("A 1777:", "A 1777: order order order order order order order order:")
    discussion = Discussion(builtin_panel(), dear(model))
    first = await discussion.run("Sign?", documents=file(text))
    assert "A 1777:" not in model.calls[-1].user

    before = len(model.calls)
    discussion.send("And what does item 1777 say?")
    second = await discussion.run()
    assert len(model.calls) == before + 1 and "A 1777:" in model.calls[-1].user and second.usd < first.usd / 10


async def test_a_reply_while_a_model_looks_through_a_source_throws_none_of_that_away(model, file):
    reading(model)
    table = Table(model, models=model.models(context_tokens=16_000), budget=PLENTY)
    await table.when(Reading, "Mind the dates.", part=3).play(documents=file(varied("A", 100_000)))
    assert (
        len({call.user for call in parts(model)})
        == len(parts(model))
        == max(each.parts for each in table.seen(Reading))
    )
    assert "Mind the dates." in talk_calls(model)[0].user


async def test_a_failure_while_reading_fails_the_run_and_continue_keeps_what_was_read(model, file):
    reading(model)
    healthy = model.respond
    model.respond = lambda call: Failure(401) if len(model.calls) > 2 else healthy(call)
    table = Table(model, models=model.models(context_tokens=16_000), budget=PLENTY)
    await table.play(documents=file(varied("A", 100_000)))
    assert table.reason is Reason.FAILED

    model.respond, first = healthy, model.calls[0].user
    table.send("continue")
    await table.run()
    assert "a model looked through all of it" in table.transcript.sources.text
    assert [call.user for call in model.calls].count(first) == 1


async def test_among_hundreds_of_long_alerts_the_rare_one_reaches_the_panel(model):
    reading(model)
    table = Table(model, models=dear(model), max_turns=2)
    alerts = [
        service_log(50, rare={25: "FATAL disk controller offline"} if n == 77 else {}) + f" {n}" for n in range(200)
    ]
    await table.when(Turn, lambda _: [table.reply(alert, name="Pager") for alert in alerts]).play()
    assert "FATAL disk controller offline" in model.calls[-1].user and len(table.seen(Sources)[-1].text) < 1500
