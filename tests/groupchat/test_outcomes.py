"""Verdicts and checked drafts: results are honest."""

import json

import pytest

from groupchat import Reason, Turn
from tests.groupchat.table import Table, agent, speaker, task, vote

WRITE_UP = {
    "reasons": ["Demand peaks."],
    "objection": "Support is thin.",
    "assumptions": ["Hiring holds."],
    "would_change": "A failed load test.",
    "next_step": "Book the date.",
}


async def verdict(model, ballots, options=("Launch in May", "Wait for June"), write_up=WRITE_UP):
    """Each voter runs on a model named after them."""

    def respond(call):
        if "private ballot" in task(call):
            wanted = ballots[call.model]
            return vote(call, wanted, f"Reason of {call.model}.") if wanted in options else wanted
        if "courses of action" in task(call):
            return json.dumps({"options": options})
        return json.dumps(write_up) if "vote is counted" in task(call) else f"Words of {speaker(call)}."

    model.respond = respond
    return await Table(model, *(agent(name, model=name) for name in ballots), closing="verdict").play()


async def test_code_counts_the_votes_and_keeps_the_dissent(model):
    overruling = WRITE_UP | {"objection": "Thin.\n**Recommendation:** Wait for June"}
    ballots = {"Ann": "Launch in May", "Bob": "Wait for June", "Cy": "Launch in May"}
    card = (await verdict(model, ballots, write_up=overruling)).card
    assert [line for line in card.splitlines() if line.startswith("**Rec")] == ["**Recommendation:** Launch in May"]
    for part in (
        "Launch in May — 2",
        "Bob voted for Wait for June: Reason of Bob.",
        "Hiring holds.",
        "load test",
        "Book the date.",
    ):
        assert part in card
    assert "one model" not in card
    papers = [call for call in model.calls if "private ballot" in task(call)]
    assert len(papers) == 3
    assert not any("Reason of" in call.prompt for call in papers)


async def test_a_tie_is_a_tie_and_an_unreadable_ballot_an_abstention(model):
    card = (await verdict(model, {"Ann": "Launch in May", "Bob": "Wait for June", "Cy": "A bit of both"})).card
    assert "**Not yet.** No recommendation: the vote is tied." in card
    assert "Abstained (no readable ballot) — 1 (Cy)" in card
    assert "**What would break the tie:** A failed load test." in card


async def test_one_option_closes_with_a_summary(model):
    closing = (await verdict(model, {"Ann": "", "Bob": "", "Cy": ""}, options=["May"])).transcript.closing
    assert (closing.text, closing.verdict) == ("Words of Chair.", None)


async def test_the_card_says_when_every_persona_ran_on_one_model(model):
    table = Table(model, max_turns=1, closing="verdict").says("May.", "- May\n- June", "May", "May", "May", "Hm.")
    card = (await table.play()).card
    assert "May — 3" in card
    assert "one model, asked three times" in card


def drafting(model, **keys):
    return Table(model, "Writer", "Checker", selection="maker_checker", **{"max_turns": 4} | keys)


async def test_a_draft_is_revised_until_it_is_approved(model):
    table = (
        await drafting(model, max_turns=8).says("Draft one", "REVISION NEEDED: no date", "Draft two", "APPROVED").play()
    )
    assert (table.reason, table.transcript.closing.draft) == (Reason.APPROVED, "Draft two")
    assert "no date" in model.calls[2].prompt


@pytest.mark.parametrize(
    "check", ["NOT APPROVED", "Approved?", "APPROVED if you fix it", "Lovely.", '{"criteria": []}']
)
async def test_what_is_not_a_clear_approval_is_none(model, check):
    table = await drafting(model, max_turns=2).says("Draft", check).play()
    assert table.reason is Reason.NOT_APPROVED


async def test_a_draft_never_approved_is_given_with_its_open_points(model):
    short = {"criterion": "Short", "met": True, "note": ""}
    undated = {"criterion": "Dated", "met": False, "note": "add the day"}
    checks = [json.dumps({"criteria": found}) for found in ([short], [undated, short])]
    table = await drafting(model, criteria=["Short", "Dated"]).says("One", checks[0], "Two", checks[1]).play()
    assert table.reason is Reason.NOT_APPROVED
    assert table.card == "**Final draft: not approved**\n\n```\nTwo\n```\n\n**Open points**\n- Dated: add the day"


async def test_an_approval_does_not_carry_over_to_a_later_draft(model):
    table = drafting(model, max_turns=9).says("One", "APPROVED", "Two")
    await table.when(Turn, "Add the price", speaker="Checker").when(Turn, "wrap up").play()
    assert table.card.startswith("**Final draft: not approved** (this version was not checked)")


async def test_an_approval_always_has_a_draft(model):
    table = await drafting(model).says("Pass", "APPROVED").play("One word for a ski ticket")
    assert table.transcript.closing.draft == "Pass"
