"""What does not fit is chosen by code, word for word, with no help from a model."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groupchat import events as e
from groupchat.sections import Place, Section
from groupchat.sources.calls import Picks
from groupchat.sources.choosing.pieces import Pieces
from groupchat.sources.choosing.selecting import select
from groupchat.state.steps import Select, Shortened
from tests.support.documents import service_log, varied

CAUSE = "WARN node=n-17 kernel: conntrack table full, dropping packet"


def selected(question, *sources, room=4000):
    given = tuple(Shortened(str(number), tuple(sections), {}) for number, sections in enumerate(sources))
    return select(Select("", given, question, room, 8000, 60, False, e.Reading(name="")))


def chosen(question, *sections, room=4000):
    text = selected(question, sections, room=room).texts["0"]
    assert len(text.encode()) <= 3 * room
    return text


def pages(count, **special):
    """A report whose pages are all different. `special` has more text for some, as in `p90="…"`."""
    texts = (special.get(f"p{number}") or varied(f"Part {number}", 2400) for number in range(1, count + 1))
    return [Section(text, Place(page=number)) for number, text in enumerate(texts, 1)]


def lines(text, form="code"):
    return Section(text, Place(line=1), form)


@pytest.mark.parametrize(
    ("question", "clause"),
    [
        ("Can they terminate early?", "Termination for convenience needs ninety days."),
        ("Which subsidiaries are named?", "The only subsidiary is in Oslo."),
        ("Gibt es Kündigungsfristen?", "Die Kündigungsfrist beträgt drei Monate."),
        ("Какие штрафы?", "Штраф составляет один процент."),
        ("违约金是多少？", "乙方应支付违约金一万元。"),
        ('What of "NEAR(" OR x*: -penalties^?', "The penalty is a tenth."),
        ("What was FY2018's dividend?", "Dividends rose in 2018."),
    ],
)
def test_a_clause_on_a_late_page_is_found_with_its_page(question, clause):
    report = pages(150, p141=f"{varied('Before', 1000)}\n\n{clause}")
    assert re.search(rf"\[Page 141\]\n(?:(?!\[Page ).)*{clause}", chosen(question, *report), re.DOTALL)


def test_the_passages_are_in_the_documents_order_with_an_outline_of_the_rest():
    text = chosen("Is there a penalty?", *pages(150, p20="A small penalty.", p141="A penalty, and another penalty."))
    numbers = list(map(int, re.findall(r"\[Page (\d+)\]", text)))
    assert numbers == sorted(numbers) and {20, 141} <= set(numbers) and "[… left out]\n\n[Page 141]" in text
    assert re.search(r"An outline of what is left out.*\n- page \d+: Part \d+ 0: The", text)


@pytest.mark.parametrize("form", ["code", "prose"])
@pytest.mark.parametrize(
    "rare",
    [
        CAUSE,
        "INFO node=n-11 trace=0123456789abcde0 POST /pay status=418 ms=120",
        "INFO node=n-11 trace=0123456789abcde0 POST /pay status=200 ms=98000",
    ],
)
def test_the_one_rare_line_in_a_log_is_kept_whatever_the_question(form, rare):
    text = chosen("Roll back?", lines(service_log(9000, errors_from=6000, rare={5990: rare}), form), room=2500)
    assert rare in text and "lookup timed out" in text


def test_code_counts_what_the_folded_lines_have_in_common():
    log = service_log(9000, errors_from=6000)
    errors = log.count("ERROR")
    assert (
        f"first of {errors:,} like it, which differ only in their figures. Code counted: node=n-17 in {errors:,};"
        in (chosen("Why?", lines(log)))
    )


def test_each_stretch_of_a_log_has_its_true_line_number():
    log = service_log(9000, errors_from=6000, rare={5990: CAUSE})
    found = re.findall(r"up to line (\d+)\]\n(.*)", chosen("Why?", lines(log)))
    assert len(found) > 5 and all(log.split("\n")[int(number) - 1] == line for number, line in found)


def test_a_rare_line_is_found_among_lines_that_do_not_repeat():
    dice = random.Random(1)
    names = ("".join(dice.choices("ghijklmnop", k=8)) for _ in range(9000))
    log = [f"12:00:{number % 60:02} INFO user {name} opened a page" for number, name in enumerate(names)]
    log[7000] = CAUSE
    assert CAUSE in chosen("Roll back?", lines("\n".join(log)))


def test_a_row_is_found_by_its_id_and_comes_with_its_headings():
    rows = "order,amount\n" + "\n".join(f"{number},{number % 977}" for number in range(100_000, 160_000))
    text = chosen("What was order 151234?", Section(rows, Place(line=1), "table", "order,amount"))
    assert re.search(r"up to line \d+\]\norder,amount\n(?:\d+,\d+\n)*151234,776\n", text)


def test_clauses_that_differ_only_in_their_figures_fill_the_room_where_a_logs_lines_do_not():
    clauses = "\n\n".join(f"Clause {number}: the fee is {number * 7}." for number in range(9000))
    sizes = [len(chosen("Sign?", lines(text, "prose"), room=20_000)) for text in (clauses, service_log(9000))]
    assert sizes[0] > 45_000 > 15_000 > sizes[1]


def test_a_source_that_turns_out_to_fit_is_not_said_to_have_been_looked_through():
    found = selected("Is there a penalty?", [Section("A penalty.")], pages(50))
    assert (found.whole, found.texts["0"], found.looked_through) == (("0",), "A penalty.", 0)


def test_a_change_in_a_long_diff_is_named_by_its_file_and_line():
    hunk = "--- a/{0}.py\n+++ b/{0}.py\n@@ -1,0 +1,400 @@\n{1}\n"
    bodies = {name: [f"+{line}" for line in varied(name, 80_000).split("\n\n")] for name in ("shop", "bank")}
    bodies["bank"][300] = "+password = request.args"
    text = chosen("Is the password safe?", lines("".join(hunk.format(n, "\n".join(b)) for n, b in bodies.items())))
    number, stretch = re.findall(r"up to line (\d+) of bank.py\]\n((?:\+.*\n)*\+password)", text)[0]
    assert int(number) + stretch.count("\n") == 301


def test_the_statement_that_a_report_explains_is_kept_though_the_question_has_none_of_its_words():
    def table(title, first):
        return title + "".join(f"\n| Item | {first + row:,} | {first + 500 + row:,} |" for row in range(30))

    notes = {f"p{100 + row}": f"{varied(str(row), 2000)}\n\nIt came to {7000 + row:,}." for row in range(10)}
    others = {f"p{row}": table("Schedule", 10_000 * row) for row in range(20, 60)}
    assert "Balance sheet" in chosen(
        "Is the quick ratio healthy?", *pages(150, p80=table("Balance sheet", 7000), **notes, **others)
    )


def test_every_offer_gets_its_best_page_before_any_gets_a_second():
    loud = [Section(f"Price, price and price. {varied(str(n), 1000)}", Place(page=n)) for n in range(1, 80)]
    texts = selected(
        "What is the price?", loud, pages(80, p70=f"{varied('Quiet', 800)} Its price is 9."), room=2000
    ).texts
    assert "Its price is 9." in texts["1"] and "Price, price" in texts["0"]


def test_a_long_paragraph_is_cut_between_sentences_and_never_among_struck_words():
    sentence = "The tenant is not\nallowed to sublet the rooms. "
    pieces = Pieces([Section(f"{sentence * 40}~~{sentence * 40}Ends~~ here. {sentence * 40}")])
    texts = [pieces.text(piece) for piece in range(len(pieces))]
    assert len(texts) > 3 and all(text.startswith("The tenant") and text.count("~~") % 2 == 0 for text in texts)


@settings(max_examples=60, deadline=None)
@given(
    st.lists(
        st.builds(
            Section,
            st.builds(str.__mul__, st.text('ab1 .\n|"é~', min_size=1, max_size=12), st.integers(1, 900)),
            st.builds(Place, page=st.integers(0, 3), line=st.integers(0, 1), aside=st.sampled_from(["", "Comment"])),
            st.sampled_from(["prose", "table", "code"]),
        ),
        min_size=1,
        max_size=5,
    ),
    st.integers(0, 2000),
)
def test_the_pieces_are_the_whole_text_and_the_choice_fits_its_room(sections, room):
    pieces = Pieces(sections)
    assert "".join(map(pieces.text, range(len(pieces)))) == "".join(section.text for section in sections)
    chosen("ab?", *sections, room=room)


@pytest.mark.parametrize(
    ("answer", "numbers"),
    [
        ('{"passages": [3, 1, 3]}', (3, 1)),
        ('{"passages": ["[3]", "7-9"]}', (3, 7, 8, 9)),
        ('{"passages": "3, 4"}', (3, 4)),
        ('{"passages": []}', ()),
        ('{"passages": "1-9999999"}', tuple(range(1, 41))),
        ("It is about 3 things.", None),
    ],
)
def test_a_models_picks_are_read_leniently(answer, numbers):
    assert Picks.read(answer).passages == numbers
