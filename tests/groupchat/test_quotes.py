"""A quote is a pointer: the card shows the source's own whole sentence or row, at its true place."""

import json
import random
import textwrap

import pytest

from groupchat import Noted, Turn
from groupchat import events as e
from groupchat.sections import Place, Section
from groupchat.sources.documents import Document, Picture, extracted
from groupchat.sources.evidence import Evidence
from groupchat.state import fold
from tests.groupchat.table import Table, panel, seated
from tests.support.verdicts import script_verdicts

MISSED = "_(a quote given for this was not found)_"


def page(number, text, **more):
    return Section(text, Place(page=number, **more))


def log_of(sources):
    """A source is its text, or its sections."""
    log = []
    for name, held in sources.items():
        sections = (Section(held),) if isinstance(held, str) else tuple(held)
        pictures = tuple(Picture(label=one.describes, jpeg="AAAA") for one in sections if one.describes)
        log += [e.Shown(id=f":{name}", name=name), extracted(f":{name}", Document(sections, pictures))]
    return log


def evidence(sources):
    state = fold([*log_of(sources), e.Opened(setup=e.Setup(panel=panel()), text="Sign?", seed=0)])
    return Evidence(state, state.run)


def shown(source, quote, claim="", where=""):
    """What a card shows after a claim."""
    return evidence(source if isinstance(source, dict) else {"a": source}).check(claim, quote, where).evidence("en")


def table_with(model, sources, name=None, **fields):
    log = [event.model_dump_json() for event in log_of(sources)]
    return seated(model, name, log=log, **fields) if name else Table(model, "Ann", log=log, max_turns=1, **fields)


@pytest.mark.parametrize(
    ("source", "quote", "whole"),
    [
        ("Pay in May. The tenant is not allowed to sublet. No pets.", "allowed to sublet", None),
        ("Pay in May. The tenant is not\nallowed to sublet. No pets.", "allowed to sublet", None),
        (
            "Pay in May.\nWe do not ever include\nSupport, at any time of the day or of the night, anywhere. No pets.",
            "any time",
            None,
        ),
        ("Pay in May. The fee is waived if you pay by May. No pets.", "The fee is waived", None),
        ("Pay in May. The deposit is non-refundable. No pets.", "refundable", None),
        ("Pay in May. The margin moved by −5% last year. No pets.", "5% last year", None),
        ("Pay in May. It is not for staff, e.g. Sales, or Acme Inc. Berlin. No pets.", "Berlin", None),
        ("Pay in May. It is not 40 incl. VAT but 48, says Dr. Roe in Art. 5. No pets.", "VAT but 48", "*"),
        ("Pay in May. Es gilt nicht ab dem 3. Mai für alle. No pets.", "Mai für alle", None),
        ("Pay in May. You may go (see below. It is long) unless we object. No pets.", "You may go", None),
        (
            "Pay in May. The plan that you chose does not include\nPremium Support at night. No pets.",
            "Premium Support",
            None,
        ),
        (
            "Pay in May. NO WARRANTY OF ANY KIND IS\nGIVEN FOR THE SOFTWARE AT ALL. No pets.",
            "given for the software",
            None,
        ),
        ("Pay in May. It is void, as is said in clause\n8.4 of the terms that apply. No pets.", "of the terms", None),
        ("Pay in May. You may not:\n\n(a) sublet;\n\n(b) keep a dog,\n\nunless we agree. No pets.", "keep a dog", None),
        ("Pay in May. Not included:\n- Phone support\n- Single sign-on.\n\nNo pets.", "Phone support", None),
    ],
)
def test_a_cut_quote_shows_its_whole_sentence(source, quote, whole):
    sentence = " ".join(source.removeprefix("Pay in May.").removesuffix("" if whole else "No pets.").split())
    assert shown(source, quote) == f"“{sentence}” (`a`)"


@pytest.mark.parametrize(
    ("source", "quote", "card"),
    [
        (
            "Not included:\n- Phone support is one.\n- SSO is another.",
            "SSO is another",
            "“Not included: … - SSO is another.”",
        ),
        ("Terms\nThe tenant pays for all of the repairs.", "pays for all", "“The tenant pays for all of the repairs.”"),
        ("8.1 We exclude:\n(a) calls;\n(b) visits.\n8.2 Mail is free.", "mail is free", "“8.2 Mail is free.”"),
        ("- Excluded:\n  - Calls\n- Mail is free", "mail is free", "“- Mail is free”"),
        ("Never:\n1. On a call:\n- Sing.\n- Do hum.\n2. Run.", "do hum", "“Never: 1. On a call: … - Do hum.”"),
        ("Not included\n\n- Calls\n- Home visits\n\nEnd.", "home visits", "“Not included … - Home visits”"),
        ("We call.\n- Once a day, or\n  more often\n- Mail is free", "mail is free", "“- Mail is free”"),
        (
            "No fee(s) are due for any of the unit(s)\nShared by user(s) of the plan.",
            "shared by",
            "“No fee(s) are due for any of the unit(s) Shared by user(s) of the plan.”",
        ),
        ("8.1 You shall not\n\n(a) sublet.\n\n(b) keep pets.", "keep pets", "“8.1 You shall not … (b) keep pets.”"),
        ("- Phone support\n- Single sign-on", "phone support", "“- Phone support”"),
        ("The deposit is non-\nrefundable.", "is nonrefundable", "“The deposit is non-refundable.”"),
        ("No sub-\nletting. Nor any subletting fee.", "no subletting", "“No subletting.”"),
        ("Plans A | B never\nallow a sublet.", "allow a sublet", "“Plans A | B never allow a sublet.”"),
        ("賃料は五万円です。転貸は認められていません。以上。", "転貸は認められ", "“転貸は認められていません。”"),
        ("The ﬁrst café isn’t open – yet.", "first cafe isn't open - yet", "“The ﬁrst café isn’t open – yet.”"),
        ("It is $40^1^ a seat.^2^ No more.", "$40 a seat", "“It is $40¹ a seat.²”"),
        ("Read [the terms](https://a.example/t_(1)) first.", "Read the terms first", "“Read the terms first.”"),
        ("Read it (https://a.example) first.", "Read it first", "“Read it (https://a.example) first.”"),
        ("Notice is ~~ninety~~ thirty days.", "Notice is thirty days", "“Notice is thirty days.”"),
        ("Notice is ~~ninety~~ thirty days.", "is ~~ninety~~ thirty", "“Notice is thirty days.”"),
        ("It is not ~~due. It is~~ Free for all.", "Free for all", "“It is not Free for all.”"),
        ("The total is a * 1.19 in euros.", "a 1.19", "`The total is a * 1.19 in euros.`"),
        ("Pay <b>now</b> or ![x](y z).", "pay b now", "`Pay <b>now</b> or ![x](y z).`"),
        ("Look:\n```\nx = 1\nreturn x + 2\n```", "return x", "`return x + 2`"),
        ("13:41:27 up\n13:41:28 pool is full\n13:41:29 up", "pool is full", "“13:41:28 pool is full”"),
        (
            [Section("x = 1\n# Callers of this are not\n# allowed to retry\ny = 2", form="code")],
            "allowed to retry",
            "`# Callers of this are not ↵ # allowed to retry`",
        ),
    ],
)
def test_the_card_has_the_sources_own_words(source, quote, card):
    assert shown(source, quote) == f"{card} (`a`)"


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("It costs 400 a month.", "It costs 40"),
        ("It costs 40,000 a month.", "It costs 40"),
        ("It costs 4.0 a month.", "costs 40 a month"),
        ("It is $40^1^ a seat.", "$401 a seat"),
        ("The plan is unsafe to use.", "safe to use"),
        ("We do not cover the UK.", "we cover the UK"),
        ("Notice is ~~ninety~~ thirty days.", "Notice is ninety"),
        ("~~You may\nsublet.~~ No pets.", "You may sublet"),
        ([page(1, "The tenant may"), page(3, "pay nothing.")], "may pay nothing"),
        ([page(1, "You may"), page(1, "sublet it", aside="Comment")], "may sublet it"),
    ],
)
def test_words_that_the_source_does_not_have_are_no_quote(source, quote):
    assert shown(source, quote) == MISSED


def test_a_sentence_runs_on_over_a_page_break_and_its_footer():
    lease = [page(1, "No pets. It is not"), page(1, "Page 1 of 2", aside="Footer"), page(2, "allowed to sublet. End.")]
    assert shown(lease, "is not allowed to") == "“It is not allowed to sublet.” (`a`, page 1)"
    assert shown(lease, "allowed to sublet") == "“It is not allowed to sublet.” (`a`, page 2)"
    lease.insert(2, Section("| Rent | 900 |", Place(page=2), "table"))
    assert shown(lease, "allowed to sublet") == "“It is not allowed to sublet.” (`a`, page 2)"
    assert shown(lease, "page 1 of 2") == "“Page 1 of 2” (`a`, page 1, `Footer`)"


PRICES = "| Plan | Price |\n| - | - |\n| Pro | 40 |\n| Max | -700 |"


@pytest.mark.parametrize(
    ("source", "quote", "card"),
    [
        (
            [Section(PRICES, Place(sheet="EU"), "table", "| Plan | Price |", (4, 4, 5, 9))],
            "Max 700",
            "“Max | -700” (`a`, sheet `EU`, row 9; under “Plan | Price”)",
        ),
        (f"Prices\n\n{PRICES}\n\nEnd.", "Pro: 40", "“Pro | 40” (`a`; under “Plan | Price”)"),
        (
            [Section('item,n,note\nTea,5,"Not\nfor sale"\nJam,5,7', Place(line=1), "table", "item,n,note")],
            "for sale",
            '“Tea,5,"Not ↵ for sale"” (`a`, line 3; under “item,n,note”)',
        ),
        ([Section("a,b\nJam,5,7", Place(line=1), "table", "a,b")], "Jam | 5", "“Jam,5,7” (`a`, line 2; under “a,b”)"),
    ],
)
def test_a_row_is_shown_whole_under_its_headings(source, quote, card):
    assert shown(source, quote) == card


VENDORS = {"northdesk.pdf": "Data stays in the EEA.", "helvio-offer.docx": "Data stays in the EEA."}


@pytest.mark.parametrize(
    ("claim", "where", "places"),
    [
        ("It is safe.", "helvio-offer.docx, page 1", "`helvio-offer.docx`"),
        ("helvio-offer.docx promises it.", "", "`helvio-offer.docx`"),
        ("Helvio is safe.", "", "`helvio-offer.docx`; `northdesk.pdf`"),
        ("Helvio is safe.", "northdesk.pdf", "`northdesk.pdf`; `helvio-offer.docx`"),
        ("The second is safe.", "", "`northdesk.pdf`; `helvio-offer.docx`"),
    ],
)
def test_a_sentence_in_two_files_is_credited_to_the_one_that_was_meant_or_to_both(claim, where, places):
    assert shown(VENDORS, "stays in the EEA", claim, where) == f"“Data stays in the EEA.” ({places})"


def test_words_that_stand_in_different_sentences_show_each():
    leases = {"a": "You are allowed to sublet.", "b": "You are not allowed to sublet."}
    assert shown(leases, "allowed to sublet") == f"“{leases['a']}” (`a`) “{leases['b']}” (`b`)"
    pages = [page(number, "It is final.") for number in range(1, 6)]
    assert shown(pages, "is final") == "“It is final.” (`a`, page 1; `a`, page 2; `a`, page 3; and elsewhere)"
    assert shown(pages, "is final", where="a, page 5") == "“It is final.” (`a`, page 5)"


DIFF = """\
diff --git a/old.py b/old.py
--- a/old.py
+++ b/old.py
@@ -40,3 +40,2 @@ def pay():
 charge()
-log(card)
-total = a * 2
+total = a + 2
--- /dev/null
+++ b/src/new.py
@@ -0,0 +1,2 @@
+import log
+log(card)
Sent from my phone
"""


@pytest.mark.parametrize("form", ["code", "prose"])
@pytest.mark.parametrize(
    ("quote", "claim", "card"),
    [
        ("log(card)", "new.py logs it.", "`+log(card)` (`a`, `src/new.py`, line 2)"),
        ("log(card)", "old.py has lost it.", "`-log(card)` (`a`, `old.py`, line 41, removed)"),
        ("+log(card)", "", "`+log(card)` (`a`, `src/new.py`, line 2)"),
        ("log(card)", "", "`+log(card)` (`a`, `src/new.py`, line 2) `-log(card)` (`a`, `old.py`, line 41, removed)"),
        ("a + 2", "", "`+total = a + 2` (`a`, `old.py`, line 41)"),
    ],
)
def test_a_line_of_a_diff_has_its_own_file_and_line(form, quote, claim, card):
    assert shown([Section(DIFF, Place(line=1), form)], quote, claim) == card


def test_what_follows_a_diff_is_not_taken_for_a_line_of_it():
    assert shown([Section(DIFF, Place(line=1), "code")], "my phone") == "`Sent from my phone` (`a`, line 14)"


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ([page(1, "Late payment ........ 7\nExit ........ 9"), page(7, "Late payment\n\nIt costs 9%.")], "page 7"),
        ([Section("| Late payment | 7 |", Place(page=1), "table"), page(7, "Late payment\n\nIt costs 9%.")], "page 7"),
        (
            [Section("Late payment\n\nExit"), Section("## Late payment", Place(heading="Late payment"))],
            "section `Late payment`",
        ),
    ],
)
def test_a_heading_is_not_found_in_the_contents(source, place):
    assert shown(source, "Late payment") == f"“Late payment” (`a`, {place})"


def test_markdown_that_came_with_no_places_is_cited_by_its_headings():
    canvas = "Some notes\n# Terms of the lease\nThe tenant pays\n# Exit"
    assert shown(canvas, "tenant pays") == "“The tenant pays” (`a`, section `Terms of the lease`)"
    assert shown(canvas, "some notes") == "“Some notes” (`a`)"


def test_a_passage_has_its_number_in_the_whole_source():
    source = [
        page(1, "One.\n\nTwo."),
        page(1, "Note", aside="Comment"),
        Section(PRICES, form="table"),
        page(2, "End of it."),
    ]
    material = evidence({"a": source})
    numbers = [material.check("", quote).quotes[0].locations[0].passage for quote in ("two", "Pro 40", "end of it")]
    assert numbers == [2, 6, 8]


def test_a_sentence_too_long_to_show_is_not_cut():
    source = "It is not " + "so very " * 600 + "allowed to sublet."
    assert shown(source, "allowed to sublet") == "(`a`; too long to quote)"


OPENINGS = ("The tenant", "No guest", "Acme Inc. of Leeds", "Under Art. 5 the owner", "Nobody, e.g. Sales,", "Dr. Roe")
VERBS = ("is not allowed to", "may never", "shall", "is, at −5%, free to", "won't", "may (see below. It is long)")
ACTS = ("sublet Flat", "pay $40.50 incl. VAT for Room", "keep a non-refundable Deposit", "use Premium Support", "enter")
ENDINGS = ("", " if the Owner agrees", ", unless clause 8.4 applies", "; but only by May", " – EXCEPT IN THE EEA")


def random_source(dice):
    """Gives sentences, and sections that have them wrapped to a width and broken over pages."""
    sentences = [
        f"{dice.choice(OPENINGS)} {dice.choice(VERBS)} {dice.choice(ACTS)} n{number}{dice.choice(ENDINGS)} today"
        + dice.choice(".....?!")
        for number in range(30)
    ]
    width, lines, left = dice.choice([30, 45, 72, 110, 10_000]), [], sentences
    while left:
        count = dice.randint(1, 5)
        lines, left = [*lines, *textwrap.wrap(" ".join(left[:count]), width), ""], left[count:]
    sections, length = [], dice.randint(3, 40)
    for number, top in enumerate(range(0, len(lines), length), 1):
        if text := "\n".join(lines[top : top + length]).strip():
            sections += [page(number, text), page(number, f"Acme lease {number}.", aside="Header or footer")]
    return sentences, sections


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_any_stretch_of_a_sources_words_shows_whole_sentences_or_no_quote(seed):
    dice = random.Random(seed)
    sentences, sections = random_source(dice)
    runs = {" ".join(sentences[first:end]) for first in range(30) for end in range(first + 1, 31)}
    words, material, quoted = " ".join(sentences).split(), evidence({"lease.pdf": sections}), 0
    for _ in range(40):
        start = dice.randrange(len(words))
        stretch = " ".join(words[start : start + dice.randint(1, 25)])
        for point in (material.check("It says so.", stretch), material.check(f"It says “{stretch}” here.")):
            assert point.missed == 0 and ("“" not in point.text or stretch == "–")
            for quote in point.quotes:
                assert quote.text in runs and f"“{quote.text}”" in point.markdown("en")
                assert len(quote.text) < len(stretch) + 2 * max(map(len, sentences))
            quoted += bool(point.quotes)
    assert quoted > 60


LEASE = {"lease.pdf": [page(2, "The tenant is not allowed to sublet. No pets.")]}
WHOLE = "“The tenant is not allowed to sublet.” (`lease.pdf`, page 2)"
CUT_AND_INVENTED = 'We are "allowed to sublet" and "get free parking".'
CHECKED = f"We are allowed to sublet and get free parking. {WHOLE} {MISSED}"


async def test_every_line_of_a_verdict_is_checked(model):
    lines = ("objection", "would_change", "next_step", "assumptions", "reasons")
    script_verdicts(model, **{line: f"As {line}: {CUT_AND_INVENTED}" for line in lines})
    card = (await table_with(model, LEASE, closing="verdict").play()).card
    assert card.count("We are allowed to sublet and get free parking. ") == card.count(MISSED) == len(lines)
    assert WHOLE in card and '"' not in card


async def test_so_is_a_review_but_new_wording_is_not_called_a_missed_quote(model):
    finding = {"problem": CUT_AND_INVENTED, "fix": 'Write "may sublet freely" for "allowed to sublet", or `x = "y z"`.'}
    answer = json.dumps({"findings": [finding], "overall": CUT_AND_INVENTED})
    model.respond = lambda call: answer if call.schema else "Point."
    closing = (await table_with(model, LEASE, closing="findings").play()).transcript.closing
    assert closing.body == (
        f"**Findings**\n\n{CHECKED}\n\n**1. Should fix:** We are allowed to sublet and get free parking.\n"
        f'{WHOLE} {MISSED}\n**Fix:** Write *may sublet freely* for *allowed to sublet*, or `x = "y z"`.'
    )
    assert (closing.quotes_found, closing.quotes_given) == (3, 5)


async def test_so_is_a_summary_where_the_panels_own_words_are_no_quote(model):
    summary = f'{CUT_AND_INVENTED}\n- Call it "Blue Harbor".\n```\nsay "no such words"\n```\n| a |\n|-|\n| "No pets" |'
    table = await table_with(model, LEASE, closing="summary").says("Blue Harbor is a name.", summary).play()
    assert table.transcript.closing.body == (
        f'{CHECKED}\n- Call it *Blue Harbor*.\n```\nsay "no such words"\n```\n| a |\n|-|\n| No pets |\n\n'
        "“No pets.” (`lease.pdf`, page 2)"
    )


async def test_so_is_a_summary_that_someone_asks_for_during_the_run(model):
    model.respond = lambda call: CUT_AND_INVENTED if "You are Chair" in call.user else f"Point {len(model.calls)}."
    table = await table_with(model, LEASE, "debate").when(Turn, "summarize so far").play()
    assert [note.note for note in table.seen(Noted) if note.speaker] == [f"**Summary so far**\n\n{CHECKED}"]


async def test_so_are_the_open_points_of_a_draft(model):
    check = json.dumps({"criteria": [{"criterion": "Tone", "note": 'It says "sorry for it".', "met": False}] * 3})
    table = await seated(model, "draft", max_turns=2).says("We are not sorry for it.", check).play()
    assert ": It says *sorry for it*. “We are not sorry for it.” (`the draft`)" in table.card


async def test_a_quote_from_a_scan_has_its_page_and_is_marked_as_a_description(model):
    scan = [page(1, "Cover."), Section("", Place(page=2), describes="scanned page 2"), page(5, "The end.")]
    script_verdicts(model, reasons=[{"reason": "R.", "quote": "rent is 900"}])
    model.script("The rent is 900 a month.")
    card = (await table_with(model, {"a.pdf": scan}, closing="verdict").play()).card
    assert "“The rent is 900 a month.” (`a.pdf`, page 2, a model's description, not the file's own words)" in card


async def test_a_long_quote_goes_whole_into_the_details_and_its_reason_stays_on_the_screen(model):
    sentence = "The tenant is not, " + "whatever else is said here, " * 20 + "allowed to sublet."
    script_verdicts(model, reasons=[{"reason": "R.", "quote": "allowed to sublet"}])
    card = (await table_with(model, {"a.pdf": [page(3, sentence)]}, closing="verdict").play()).card
    first, details = card.split("\n---\n")
    assert "**Why:** R. (`a.pdf`, page 3; quoted below)" in first and "sublet" not in first
    assert f"**Quotes:** “{sentence}” (`a.pdf`, page 3)" in details
