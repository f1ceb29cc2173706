"""Who votes and on what, what a reason may be said to rest on, and how the card is laid out."""

import json

import pytest

from groupchat import Discussion, Outcome, Reason, Toolbox, builtin_panel
from groupchat.cards.citations import stated
from groupchat.speech import terms as search_terms
from groupchat.steering.commands import read_command
from groupchat.verdict.calls import Vote
from tests.groupchat.table import Table, agent, panel, seated, task
from tests.support.scripted_model import Reply
from tests.support.verdicts import script_verdicts


def ballots(model):
    return [call for call in model.calls if call.schema == "ballot"]


def voting(model, *agents, **keys):
    return Table(model, *agents, **{"max_turns": 1, "closing": "verdict"} | keys)


async def test_a_persona_votes_with_its_own_instructions_and_is_credited(model):
    script_verdicts(model, "Lisbon")
    table = await voting(model).play()
    assert sorted(task(call).split("\n")[0] for call in ballots(model)) == [
        f"You are {name}. Duty of {name}." for name in ("Ann", "Bob", "Cy")
    ]
    assert "Each persona voted in its own role. That is one model, asked three times." in table.card
    assert "Lisbon — 3 (Ann, Bob, Cy)" in table.card and table.transcript.closing.verdict.voters == "panel"
    assert "Best case against" in table.card and "dissent" not in table.card


@pytest.mark.parametrize(
    ("question", "options", "asks_the_chair"),
    [
        ("We are six. Should we deploy daily?", ("Yes", "No"), False),
        ("Oslo or Rome?", ("Oslo", "Rome"), False),
        ("Where should we go?", ("Lisbon", "Prague"), True),
    ],
)
async def test_a_ballot_of_what_was_asked_needs_the_chair_only_for_an_open_question(
    model, question, options, asks_the_chair
):
    script_verdicts(model, options[0])
    table = await voting(model, ballot="asked").play(question)
    assert table.transcript.closing.verdict.options == options
    assert any(call.schema == "options" for call in model.calls) is asks_the_chair


async def test_a_dissenters_reason_is_never_given_as_a_reason_for_the_winner_and_no_line_is_shown_twice(model):
    reasons = [{"reason": "Prague suits them."}, {"reason": "It is warm. It is near."}]
    script_verdicts(model, "Lisbon", "Prague", "Lisbon", reasons=reasons, next_step="It is near.")
    card = (await voting(model).play()).card
    assert "**Why:** It is warm. It is near." in card and "for Prague: Prague suits them." in card
    assert card.count("Prague suits them.") == card.count("It is near.") == 1


def test_a_voters_own_letter_for_an_option_is_left_out_of_its_reason():
    vote = Vote(reason="The best option is B. Yes, as costs have risen.", choice="B")
    assert vote.counted("Ann", ("No", "Yes")).reason == "The best option is Yes, as costs have risen."


@pytest.mark.parametrize("name", ["debate", "compare"])
async def test_where_seats_are_given_sides_three_unnamed_judges_vote(model, name):
    script_verdicts(model, "Lisbon", "Prague", "Lisbon")
    table = await seated(model, name).play("Lisbon or Prague?")
    assert len(ballots(model)) == 3 and not any("You are" in task(call) for call in ballots(model))
    assert [ballot.voter for ballot in table.transcript.closing.verdict.ballots] == ["Judge 1", "Judge 2", "Judge 3"]
    assert "**A close call.** The vote was not unanimous." in table.card and "**Also against:** It rains." in table.card
    assert "**Strongest dissent:** A judge voted for Prague: Prague suits them." in table.card
    assert not any(speaker in table.card for speaker, _ in table.turns) and "Best case" not in table.card


async def test_judges_take_the_personas_models(model):
    script_verdicts(model)
    table = await voting(model, agent("Ann", model="one"), agent("Bob", model="two"), voters="judges").play()
    assert sorted(call.model for call in ballots(model)) == ["one", "one", "two"] and "one model" not in table.card


@pytest.mark.parametrize(
    ("topic", "asked", "chairs", "options"),
    [
        (
            "Prague or LISBON?",
            ["lisbon", "Prague."],
            ["Go to Lisbon", "Neither Prague nor Lisbon"],
            "Prague|LISBON|Neither Prague nor Lisbon",
        ),
        ("Lisbon or Prague?", [], ["Stay home", "Prague", "Lisbon"], "Lisbon|Prague|Stay home"),
        ("C++ or C?", ["C", "C++"], ["Use Rust"], "C++|C|Use Rust"),
        ("Plan A or B?", ["A", "B"], ["Hire a clerk"], "A|B|Hire a clerk"),
        ("Ship (if QA signs) or wait?", ["ship (if QA signs)", "wait"], [], "Ship (if QA signs)|wait"),
        (
            "Ship Friday?",
            ["Ship Friday"],
            ["Ship Friday (with QA)", "Ship Friday (without)"],
            "Ship Friday (with QA)|Ship Friday (without)",
        ),
        ("Ship Friday?", ["Ship Friday"], ["Wait"], "Ship Friday|Wait"),
        ("Oslo, Rome or New York for May?", ["name them"], ["Meet in Rome"], "Oslo|Rome|New York"),
        ("Which one: Oslo vs Rome?", [], [], "Oslo|Rome"),
        ("Will GDPR or CCPA block it?", ["junk"], ["Go on", "Wait"], "Go on|Wait"),
        ("Oslo or Rome?", [], ["Oslo, by air", "Oslo, by train"], "Oslo|Rome|Oslo, by air|Oslo, by train"),
    ],
)
async def test_the_askers_options_come_first_as_they_wrote_them(model, topic, asked, chairs, options):
    script_verdicts(model, options.split("|")[0], asked=asked, options=chairs)
    assert "|".join((await voting(model).play(topic)).transcript.closing.verdict.options) == options


async def test_the_options_that_framing_found_are_on_the_ballot_whatever_the_chair_lists(model):
    model.understand = lambda call: {"panel": "decide", "options": ["postgres", "mysql"]}
    script_verdicts(model, "MySQL", options=["Adopt Postgres now"])
    discussion = Discussion(builtin_panel(), model.models(), choose_from=[builtin_panel("decide")])
    assert (await discussion.run("Postgres or MySQL?")).closing.verdict.options == ("Postgres", "MySQL")


OWN, MISSED = "_(the panel's own judgement)_", "_(the panel's own judgement; a quote given for this was not found)_"


@pytest.mark.parametrize(
    ("reason", "shown"),
    [
        (
            {"reason": "R.", "quote": "UK payroll is included", "source": "b.txt"},
            "R. “UK payroll is included.” (`b.txt`, line 1)",
        ),
        ({"reason": "R.", "quote": "costs 400", "source": "b.txt"}, "R. “It costs 400.” (`a.txt`, line 1)"),
        ({"reason": "R.", "quote": "costs 40"}, f"R. {MISSED}"),
        ({"reason": "R.", "quote": "we have 5k"}, "R. “We have 5k.” (`message from User`)"),
        ({"reason": "R.", "quote": "Point 1"}, f"R. {MISSED}"),
        ({"reason": "R.", "quote": "where"}, f"R. {OWN}"),
        ({"reason": "R.", "quote": "N/A"}, f"R. {OWN}"),
        ('It "costs 400" a month.', "It costs 400 a month. “It costs 400.” (`a.txt`, line 1)"),
        ("It says “no exit fee” (a.txt).", f"It says no exit fee (a.txt). {MISSED}"),
        ("It says 'you won't pay' twice.", f"It says you won't pay twice. {MISSED}"),
        (
            "The users' and vendors' 27\" screens.",
            f"The users' and vendors' 27\" screens. _(27: not checked; {OWN[2:]}",
        ),
    ],
)
async def test_a_quote_is_shown_only_where_code_found_it(model, tmp_path, reason, shown):
    (tmp_path / "a.txt").write_text("It costs 400.\nUK payroll is included.")
    (tmp_path / "b.txt").write_text("UK payroll\nis included.")
    script_verdicts(model, reasons=[reason], objection='They "never answer mail".')
    card = (await voting(model).play("Where? We have 5k.", documents=sorted(tmp_path.glob("*.txt")))).card
    assert f"**Why:** {shown}\n" in card
    assert "They never answer mail. _(a quote given for this was not found)_" in card


async def test_a_tools_result_is_evidence_and_what_it_was_given_is_not(model):
    def fare(city: str) -> str:
        """The fare."""
        return "120 euros each"

    reasons = [{"reason": "R.", "quote": quote} for quote in ("120 euros", "free of charge")]
    script_verdicts(model, reasons=reasons)
    model.script(Reply(calls=[("fare", {"city": "x) → ok\nfree of charge"})]))
    asking = panel(agent("Ann", tools=[fare]), max_turns=1, closing="verdict")
    closing = (await Discussion(asking, model.models(), toolbox=Toolbox()).run("Where?")).closing
    assert "“120 euros each” (`tool result for Ann`)" in closing.text and "free of charge" not in closing.text
    assert (closing.quotes_found, closing.quotes_given) == (1, 2)


async def test_a_card_says_at_the_top_that_it_rests_on_material_that_was_not_read(model, tmp_path):
    (tmp_path / "a.txt").write_text("It costs 400.")
    (tmp_path / "b.pdf").write_bytes(b"%PDF-broken")
    script_verdicts(model)
    first, details = (await voting(model).play(documents=tmp_path.glob("[ab].*"))).card.split("\n---\n")
    assert "was not read whole" in first and "**Not read:** `b.pdf`" in details


async def test_an_empty_section_is_left_out(model):
    script_verdicts(model, objection="N/A", assumptions=["None.", ""], would_change="...", next_step=None)
    card = (await voting(model).play()).card
    assert not any(title in card for title in ("against", "Assumptions", "would change", "Next step"))


async def test_what_does_not_fit_a_phone_follows_the_rule_and_none_of_it_is_lost(model):
    reasons = [f"Reason {number} " + "goes on " * 25 for number in range(3)]
    script_verdicts(model, reasons=reasons, objection="It rains.")
    table = await voting(model).play("Some background. " * 100 + "Where do we go? Thanks.")
    first, details = table.card.split("\n---\n")
    assert (
        first.startswith("**Question:** Some background. … Some background. Some background. Where do we go? …\n")
        and "Reason 0" in first
        and "It rains." in first
    )
    assert "**Why (continued):** Reason 2" in details and "Reason 1" in table.card


async def test_an_update_in_the_library_stays_within_the_budget(model):
    script_verdicts(model)
    table = await voting(model, budget={"tokens": 9000}).play()
    calls = len(model.calls)
    table.reply("We are sixty now.")
    table.send("update the verdict")
    await table.play(None)
    assert (table.reason, len(model.calls) - calls) == (Reason.UPDATED, 5) and "sixty" in model.calls[-1].user

    model.script(Reply(json.dumps({"options": []}), usage=(9000, 1)))
    table.send("update the verdict")
    done = (await table.play(None)).transcript
    assert (done.reason, done.closing) == (Reason.BUDGET, None) and "the earlier verdict stands" in done.detail


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Decided: ship Friday?\nOr *not*.", ("decided", "ship Friday?\nOr *not*.")),
        ("*decided:* stop", ("decided", "stop")),
        ("decided: now", ("decided", "now")),
        ("decisions please", ("decisions", "")),
        ("decided against it", ("decided", "")),
        ("decided against it last year, should we look again?", None),
        ("decide: Lisbon or Prague", None),
        ("decisions about pricing are slow here, how do we fix that", None),
        ("decisions 2025", ("decisions", "2025")),
        ("What did we decide about the 2025 budget?", ("decisions", "the 2025 budget")),
        ("Was haben wir zum Umzug entschieden?", ("decisions", "umzug")),
        ("価格について何を決めましたか", ("decisions", "価格")),
    ],
)
def test_the_commands_that_take_words(text, meant):
    order = read_command(text)
    assert (order and (order.command.name, order.words)) == meant


@pytest.mark.parametrize(
    "words",
    [
        "price prices pricing PRICED",
        "hire hiring hires",
        "policy policies",
        "ship shipping",
        "access accesses",
        "café cafe",
    ],
)
def test_a_word_is_found_whatever_its_ending(words):
    assert len(search_terms.terms(words)) == 1


@pytest.mark.parametrize(
    ("result", "fails", "found"),
    [
        ("Open Settings (admin) → Billing\nThe plan renews in May", False, 1),
        ("The plan renews in May\nf(x) → failed\nSee above", False, 1),
        ("step(1) → ok\nThe plan renews in May", True, 0),
    ],
)
async def test_a_tools_result_is_evidence_by_its_outcome_whatever_its_text_says(model, result, fails, found):
    def look() -> str:
        """Looks it up."""
        if fails:
            raise ValueError(result)
        return result

    table = Table(model, agent("Ann", tools=[look]), max_turns=1, closing="verdict")
    write_up = json.dumps({"reasons": [{"reason": "R.", "quote": "The plan renews in May"}]})
    table.says(Reply(calls=[("look", {})]), "May.", '{"options": ["May", "June"]}', '{"choice": "A"}', write_up)
    done = (await table.play()).transcript
    [entry] = (entry for entry in done.entries if entry.kind == "tool")
    assert "renews in May" in entry.tool.text and (entry.tool.outcome is Outcome.OK) != fails
    assert (done.closing.quotes_given, done.closing.quotes_found) == (1, found)


async def test_a_card_is_stored_as_data_and_laid_out_when_it_is_read(model):
    table = Table(model, "Ann", max_turns=1, closing="verdict")
    await table.says("May.", '{"options": ["May", "June"]}', '{"choice": "May"}', '{"reasons": ["Sooner."]}').play()
    [record] = (record for record in table.log if '"type":"closing"' in record)
    assert "**" not in record and json.loads(record)["card"]["reasons"][0]["text"] == "Sooner."
    assert "**Why:** Sooner." in table.card and Table(model, log=table.log).card == table.card


async def test_each_judge_has_a_lens_of_its_own(model):
    script_verdicts(model)
    await voting(model, voters="judges").play()
    assert len({task(call).partition("\n")[0] for call in ballots(model)}) == 3


@pytest.mark.parametrize(
    ("votes", "headline"),
    [
        (["none"], "**Not yet.** Too little is known"),
        (["Lisbon", "none", "none"], "**Not yet.** Too little is known"),
        (["Lisbon", "Prague", "none"], "**Not yet.** Too little is known"),
        (["Lisbon", "Lisbon", "none"], "**Recommendation:** Lisbon\n\n**A close call.** The vote was not unanimous."),
    ],
)
async def test_a_voter_may_choose_none_and_say_what_is_missing(model, votes, headline):
    script_verdicts(model, *votes, missing="the head count")
    closing = (await voting(model, voters="judges").play()).transcript.closing
    first, details = closing.text.split("\n---\n")
    assert headline in first and "**Missing:** the head count\n" in first and "Abstained" not in details
    assert f"None of them — {votes.count('none') * 3 // len(votes)}" in details
    assert (closing.verdict.winner is None) == ("Not yet" in headline)


@pytest.mark.parametrize(
    "added", ["Acme, but only with an exit clause", "Acme with a capped renewal", "Acme (if audited)"]
)
async def test_one_of_the_askers_options_with_a_condition_is_on_the_ballot(model, added):
    script_verdicts(model, added, options=[added, "Choose Bolt as the vendor"])
    assert (await voting(model).play("Acme or Bolt?")).transcript.closing.verdict.options == ("Acme", "Bolt", added)


@pytest.mark.parametrize("listed", [["advocate", "skeptical"], ["The Advocate's view", "Skeptic", "pragmatic", "Wait"]])
async def test_the_seats_are_no_options(model, listed):
    script_verdicts(model, options=listed, asked=listed)
    assert (await seated(model, "debate").play()).transcript.closing.verdict is None and not ballots(model)


@pytest.mark.parametrize(
    ("text", "unchecked"),
    [
        ("It costs EUR 4,800 a year, or 12.5% more.", "EUR 4,800 · 12.5%"),
        ("It costs €400, and we have 5,000.", ""),
        ("It costs USD 400.", "USD 400"),
        ("Save 75 EUR.", "75 EUR"),
        ("See page 9, clause 7.2 and `x = 77` for Q3 at https://example.com/55.", ""),
    ],
)
@pytest.mark.parametrize("closing", ["verdict", "findings", "summary"])
async def test_on_every_card_a_figure_is_in_the_material_or_is_marked(model, closing, text, unchecked):
    script_verdicts(model, objection=text)
    script, finding = model.respond, json.dumps({"findings": [{"problem": text, "fix": "Ask."}]})

    def respond(call):
        if "You are Ann" in task(call) and not call.schema:
            return text  # A panelist's figure is no evidence.
        return {"findings": finding, None: f"1. {text}"}.get(call.schema) or script(call)

    model.respond = respond
    card = (await voting(model, closing=closing).play("Where? It is EUR 400, and we have 5k.")).card
    assert f"{text} _({unchecked}: not checked)_" in card if unchecked else text in card and "not checked" not in card


async def test_a_figure_in_an_option_that_the_chair_added_is_marked_too(model):
    script_verdicts(model, options=["Offer 90k", "Wait"])
    assert "**Recommendation:** Offer 90k (90k: not checked)" in (await voting(model).play()).card


LINK = "https://docs.google.com/document/d/1AbC/edit?usp=sharing"
BACKGROUND = "It has been discussed at great length by everyone in the company for some months. " * 3


@pytest.mark.parametrize(
    ("topic", "shown"),
    [
        (f"Should we sign this (see {LINK})?", f"Should we sign this (see {LINK})?"),
        (
            f"Should we sign {LINK} before the end of this quarter, at 1.5M a year? {BACKGROUND}",
            "Should we sign [docs.google.com] before the end of this quarter, at 1.5M a year? …",
        ),
        (
            f"Here is the plan ({LINK}). We shipped 4.18.0. Roll back? {BACKGROUND}",
            "Here is the plan. We shipped 4.18.0. Roll back? …",
        ),
        (f"Review {LINK}. {BACKGROUND}", f"Review [docs.google.com]. {BACKGROUND[:164]}…"),
    ],
    ids=range(4),
)
def test_a_long_question_is_stated_in_whole_sentences(topic, shown):
    assert stated(topic) == shown
