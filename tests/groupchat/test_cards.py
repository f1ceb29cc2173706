"""A review's findings, and the card's language."""

import json
from string import Formatter

import pytest

from groupchat.languages import languages
from tests.groupchat.table import Table, seated
from tests.support.documents import pdf

DIFF = b"--- a/pay.py\n+++ b/pay.py\n\n+def refund(order):\n+    total = order.price * 2\n+    log(order.card_number)\n"


def flaw(severity, quote, problem):
    return {"severity": severity, "quote": quote, "problem": problem, "fix": "Change it."}


async def reviewed(model, tmp_path, answer, name="pay.diff", content=DIFF):
    (path := tmp_path / name).write_bytes(content)
    model.respond = lambda call: answer if call.schema else f"Point {len(model.calls)}."
    return await seated(model, "review", max_turns=3).play("Is this safe to merge?", documents=[path])


async def test_findings_are_ranked_by_code_and_a_quote_is_shown_only_where_it_was_found(model, tmp_path):
    found = [
        flaw("low", "def refund(order)", "No docstring."),
        flaw("high", "eval(order.note)", "It runs input."),
        flaw("high", "log(order.card_number)", "It logs the card."),
        flaw("Medium", "order.price * 2", "It pays twice."),
    ]
    card = (await reviewed(model, tmp_path, json.dumps({"findings": found, "overall": "Not yet."}))).card
    assert card.startswith(
        "**Findings**\n\nNot yet.\n\n"
        "**1. Must fix:** It logs the card.\n`+ log(order.card_number)` (`pay.diff`, line 6)\n**Fix:** Change it.\n\n"
        "**2. Must fix:** It runs input.\n_(no quote for this was found in the material)_\n**Fix:** Change it.\n\n"
        "**3. Should fix:** It pays twice.\n`+ total = order.price * 2` (`pay.diff`, line 5)"
    )
    assert "**4. Minor:** No docstring." in card and "eval(" not in card


async def test_a_document_with_pages_gives_the_page(model, tmp_path):
    answer = json.dumps({"findings": [flaw("high", "renews for `ever`", "No way out.")], "language": "fr"})
    card = (await reviewed(model, tmp_path, answer, "a.pdf", pdf("Terms.", "It renews\nfor `ever`."))).card
    assert card.startswith("**Constats**") and "`` It renews for `ever`. `` (`a.pdf`, page 2)" in card


@pytest.mark.parametrize("answer", ["Looks bad.", '{"findings": ["It logs the card."]}', '{"findings": ['])
async def test_findings_that_cannot_be_read_are_never_shown_as_none(model, tmp_path, answer):
    assert (await reviewed(model, tmp_path, answer)).card.startswith("Point 5.")


async def test_no_findings_are_said_to_be_none(model, tmp_path):
    assert "No findings." in (await reviewed(model, tmp_path, '{"findings": []}')).card


@pytest.mark.parametrize(
    ("language", "heading"),
    [("de", "Empfehlung"), ("pt-BR", "Recomendação"), ("Japanese", "推奨"), ("tlh", "Recommendation")],
)
async def test_a_verdicts_headings_are_in_the_askers_language_with_no_added_call(model, language, heading):
    table = Table(model, "Ann", max_turns=1, closing="verdict")
    table.says("Eins.", '{"options": ["Mai", "Juni"]}', '{"choice": "Mai"}', json.dumps({"language": language}))
    assert f"**{heading}:** Mai" in (await table.play()).card and not model.small_calls


async def test_so_is_the_heading_of_a_final_draft(model):
    check = json.dumps({"criteria": [{"met": True}] * 3, "language": "es"})
    assert (await seated(model, "draft").says("Hola.", check).play()).card.startswith("**Versión final: aprobada**")


@pytest.mark.parametrize("code", languages())
def test_every_language_has_all_of_the_cards_words(code):
    def slots(card):
        return {key: [name for _, name, _, _ in Formatter().parse(text) if name] for key, text in card.items()}

    assert slots(languages()[code].card) == slots(languages()["en"].card)


@pytest.mark.parametrize(("count", "last"), [(14, "**14. Minor:** Fault"), (53, "3 more findings did not fit here.")])
async def test_every_finding_is_shown_or_counted_and_the_worst_come_first(model, tmp_path, count, last):
    found = [flaw("low", "", f"Fault {'x' * number}.") for number in range(count - 1)] + [flaw("high", "", "Worst.")]
    card = (await reviewed(model, tmp_path, json.dumps({"findings": found}))).card
    assert last in card and "**1. Must fix:** Worst." in card and "maxItems" not in json.dumps(model.calls[-1].body)
