"""Works out a formula exactly, as fractions. A formula is only ever parsed: nothing in it is run as code."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

from groupchat.figures.reading import FIGURE, Figure, distinct_units, figure_at

LONGEST_FORMULA = 500
LARGEST_RESULT = 10**15
_MOST_BITS = 20_000
"""The size of any step's numerator and denominator together. It allows for the monthly interest of 50 years."""
_SIGNS = str.maketrans("×·⋅÷−–[]", "***/--()")
_BETWEEN_NUMBERS = re.compile(r"[-+*/^()\s]*")
_OPERATIONS: Mapping[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_CONVERSIONS = (12, 52, 100, 365, 1000)
_SMALL_POWER = 10


class FormulaProblem(StrEnum):
    """Why a formula has no result."""

    NOT_ARITHMETIC = "not_arithmetic"
    TOO_LARGE = "too_large"
    DIVIDES_BY_ZERO = "divides_by_zero"
    AMBIGUOUS_NUMBER = "ambiguous_number"
    MIXED_CURRENCIES = "mixed_currencies"


class Unworkable(Exception):
    def __init__(self, problem: FormulaProblem) -> None:
        self.problem = problem


@dataclass(frozen=True)
class Result:
    value: Fraction
    inputs: tuple[Figure, ...]
    """The numbers that must come from somewhere. The 12 of a year's months and the 2 of an average are not inputs."""


def evaluate(formula: str) -> Result:
    """Takes numbers, + - * / ^ and brackets. Raises `Unworkable` for anything else."""
    if len(formula) > LONGEST_FORMULA:
        raise Unworkable(FormulaProblem.TOO_LARGE)
    tree, numbers = _parsed(formula)
    if len(distinct_units(number.currency for number in numbers.values())) > 1:
        raise Unworkable(FormulaProblem.MIXED_CURRENCIES)
    try:
        value = _value_of(tree, numbers)
    except ZeroDivisionError:
        raise Unworkable(FormulaProblem.DIVIDES_BY_ZERO) from None
    if abs(value) >= LARGEST_RESULT:
        raise Unworkable(FormulaProblem.TOO_LARGE)
    constants = set(_constants(tree, numbers))
    return Result(value, tuple(dict.fromkeys(number for name, number in numbers.items() if name not in constants)))


def _parsed(formula: str) -> tuple[ast.expr, dict[str, Figure]]:
    """Puts a name in each number's place, so that Python's parser sees only those names and the operators."""
    numbers: dict[str, Figure] = {}

    def named(found: re.Match[str]) -> str:
        name = f"n{len(numbers)}"
        numbers[name] = figure_at(found)
        return f" {name} "

    plain = re.sub(r"(?<=[\s\d)])x(?=[\s(])", "*", " ".join(formula.split()).translate(_SIGNS))
    expression = FIGURE.sub(named, plain).replace("^", "**").strip()
    if not _BETWEEN_NUMBERS.fullmatch(FIGURE.sub("", plain)) or not all(one.printed for one in numbers.values()):
        raise Unworkable(FormulaProblem.NOT_ARITHMETIC)
    if any(number.is_ambiguous for number in numbers.values()):
        raise Unworkable(FormulaProblem.AMBIGUOUS_NUMBER)
    try:
        return ast.parse(expression, mode="eval").body, numbers
    except (SyntaxError, RecursionError, MemoryError):
        raise Unworkable(FormulaProblem.NOT_ARITHMETIC) from None


def _value_of(node: ast.expr, numbers: Mapping[str, Figure]) -> Fraction:
    match node:
        case ast.Name(id=name):
            return numbers[name].values[0]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value_of(operand, numbers)
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _value_of(operand, numbers)
        case ast.BinOp(op=ast.Pow(), left=left, right=right):
            return _power(_value_of(left, numbers), _value_of(right, numbers))
        case ast.BinOp(op=op, left=left, right=right) if type(op) in _OPERATIONS:
            value = _OPERATIONS[type(op)](_value_of(left, numbers), _value_of(right, numbers))
            if _bits(value) > _MOST_BITS:
                raise Unworkable(FormulaProblem.TOO_LARGE)
            return value
    raise Unworkable(FormulaProblem.NOT_ARITHMETIC)


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if exponent.denominator != 1:
        raise Unworkable(FormulaProblem.NOT_ARITHMETIC)  # A root has no exact value.
    if _bits(base) * abs(exponent) > _MOST_BITS:
        raise Unworkable(FormulaProblem.TOO_LARGE)
    return base**exponent.numerator


def _bits(value: Fraction) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


def _constants(tree: ast.expr, numbers: Mapping[str, Figure]) -> Iterator[str]:
    """Yields the names of the numbers that belong to the arithmetic, and so are in no source."""

    def among(node: ast.AST, *values: int) -> Iterator[str]:
        if isinstance(node, ast.Name) and numbers[node.id].values[0] in values and not numbers[node.id].currency:
            yield node.id

    for node in ast.walk(tree):
        yield from among(node, 0, 1)
        match node:
            case ast.BinOp(op=ast.Mult(), left=left, right=right):
                yield from among(left, *_CONVERSIONS)
                yield from among(right, *_CONVERSIONS)
            case ast.BinOp(op=ast.Div(), left=left, right=right):
                yield from among(right, _terms(left), *_CONVERSIONS)
            case ast.BinOp(op=ast.Pow(), right=right):
                yield from among(right, *range(_SMALL_POWER + 1))


def _terms(node: ast.expr) -> int:
    """Counts the terms of a sum, by which an average divides it."""
    match node:
        case ast.UnaryOp(operand=operand):
            return _terms(operand)
        case ast.BinOp(op=ast.Add(), left=left):
            return _terms(left) + 1
    return 1
