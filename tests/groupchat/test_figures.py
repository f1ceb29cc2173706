"""Reading numbers as people print them, finding them in the material, and working out formulas."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groupchat.cards.table_text import printed
from groupchat.figures.formulas import Unworkable, evaluate
from groupchat.figures.reading import figures_in
from groupchat.sections import Section
from groupchat.sources.quotes import Searchable


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("1/3 * 3", "1"),
        ("EUR 9,500 + 12 × €38", "9956"),
        ("[(166+178)/2] − 1", "171"),
        ("1000*(1+7%)^2", "1144.9"),
        ("-2**2", "-4"),
        ("1.10M ÷ 5k", "220"),
        ("1.234,50 + 3,85", "1238.35"),
        ("9 500 x 2", "19000"),
        ("007 + 1", "8"),
        ("$40 + USD 2", "42"),
    ],
)
def test_a_formula_is_worked_out_exactly(formula, value):
    assert evaluate(formula).value == Fraction(value)


@pytest.mark.parametrize(
    ("formula", "problem"),
    [
        ("__import__('os').getcwd()", "not_arithmetic"),
        ("max(140, 150) * 27", "not_arithmetic"),
        ("n0 + 1", "not_arithmetic"),
        ("2(3)", "not_arithmetic"),
        ("7 // 2", "not_arithmetic"),
        ("1e9", "not_arithmetic"),
        ("2^0.5", "not_arithmetic"),
        ("140 seats * 27", "not_arithmetic"),
        ("()", "not_arithmetic"),
        ("(" * 240 + "1" + ")" * 240, "not_arithmetic"),
        ("9^9^9^9", "too_large"),
        ("10^15", "too_large"),
        ("1+" * 300 + "1", "too_large"),
        ("1/(2-2)", "divides_by_zero"),
        ("0^-1", "divides_by_zero"),
        ("9.500 + 1", "ambiguous_number"),
        ("$40 + €5", "mixed_currencies"),
    ],
    ids=lambda value: value[:20],
)
def test_anything_else_is_refused_with_its_cause(formula, problem):
    with pytest.raises(Unworkable) as refusal:
        evaluate(formula)
    assert refusal.value.problem == problem


@given(st.text("0123456789+-*/^()., %$kMx", max_size=60))
def test_no_formula_raises_anything_else(formula):
    try:
        assert abs(evaluate(formula).value) < 10**15
    except Unworkable as refusal:
        assert refusal.problem


@pytest.mark.parametrize(
    ("formula", "inputs"),
    [("12*140*(1+7%)^2", "140 7%"), ("(4+5+9)/3", "4 5 9"), ("(4+5)/3", "4 5 3"), ("12+100", "12 100")],
)
def test_the_numbers_of_arithmetic_itself_are_no_inputs(formula, inputs):
    assert " ".join(figure.text for figure in evaluate(formula).inputs) == inputs


@pytest.mark.parametrize(
    ("wanted", "text", "is_found"),
    [
        ("9500", "EUR 9,500 once", True),
        ("9500", "einmalig 9.500,00 €", True),
        ("9500", "einmalig 9.500 €", True),
        ("9500", "9\u202f500 € une fois", True),
        ("9500", "CHF 9'500", True),
        ("3.85", "3,85 € je Paket", True),
        ("1100000", "Rent: 1.10M", True),
        ("1.1M", "EUR 1,100,000", True),
        ("0.07", "a rise of 7%", True),
        ("1.07", "a rise of 7 percent", True),
        ("0.9", "10% off", True),
        ("88%", "| Reach (%) | 88 |", True),
        ("8", "Live in eight weeks", True),
        ("175", "140 175 190", True),
        ("18668", "| Loss | (18,668) |", True),
        ("9.5", "EUR 9,500 once", False),
        ("500", "EUR 9,500 once", False),
        ("40", "It costs 400 or 140.", False),
        ("1.07", "7 seats", False),
        ("12%", "12 months", False),
        ("5k", "5 seats", False),
        ("8", "eighteen or twenty-eight", False),
        ("12", "11. Audit.\n12. Force majeure", False),
        ("8.4", "8.4 List fees rise.", False),
        ("38", "Now ~~EUR 38~~ EUR 35", False),
    ],
)
def test_an_input_is_found_however_the_material_prints_it(wanted, text, is_found):
    [figure] = figures_in(wanted)
    assert any(Searchable("", [Section(text)]).figures(figure, as_input=True)) is is_found


def test_a_figure_at_the_end_of_a_long_log_is_found():
    log = "".join(f"13:20:{number % 60:02} GET /cart 200 {number}ms\n" for number in range(10_000))
    [figure] = figures_in("20%")
    assert any(Searchable("", [Section(f"{log}disk at 20%", form="code")]).figures(figure))


def test_a_csv_row_has_a_number_in_each_cell():
    [figure] = figures_in("175")
    assert any(Searchable("", [Section("a,b\n140,175", form="table")]).figures(figure))


@pytest.mark.parametrize(
    ("number", "language", "text"),
    [(222589.724, "", "222,590"), (222589.724, "de", "222.590"), (2.675, "", "2.68"), (0.00385, "", "0.00385")],
)
def test_a_result_is_printed_as_the_cards_language_does(number, language, text):
    assert printed(number, language) == text
