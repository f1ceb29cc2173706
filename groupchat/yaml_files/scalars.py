"""Field types for numbers and choices as people type them. What could be read in two ways is refused."""

import math
import re
from decimal import Decimal
from typing import Annotated

from pydantic import BeforeValidator
from pydantic_core import PydanticCustomError

_GROUPED = r"[1-9]\d{0,2}(?:[,_ \u00a0\u202f]\d{3})+"
_NUMBER = rf"(?:(?:{_GROUPED}|\d+)(?:\.\d+)?|\.\d+)(?:e[+-]?\d{{1,3}})?"
_LONGEST = 64

_SCALES = {"": 1, "k": 1_000, "m": 1_000_000}
_UNITS = {
    name: seconds
    for names, seconds in {
        "ms millisecond milliseconds": Decimal("0.001"),
        "s sec secs second seconds": Decimal(1),
        "m min mins minute minutes": Decimal(60),
        "h hr hrs hour hours": Decimal(3_600),
        "d day days": Decimal(86_400),
        "w week weeks": Decimal(604_800),
    }.items()
    for name in names.split()
}


def snake_case(text: str) -> str:
    """Turns "Round-Robin" or "round robin" into `round_robin`."""
    return re.sub(r"[\s_\-–]+", "_", text.strip().casefold())


def _expected(what: str) -> PydanticCustomError:
    return PydanticCustomError("expected", "expected {what}", {"what": what})


def _number_text(value: object) -> str:
    """Gives the value as lower-case text. What cannot be a number gives an empty text, which matches nothing."""
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        return ""
    text = " ".join(str(value).lower().split())
    return text if len(text) <= _LONGEST else ""


def _decimal(number: str) -> Decimal:
    return Decimal(re.sub(r"[,_\s]", "", number))


def _count(value: object) -> int:
    text = _number_text(value)
    if re.fullmatch(r"[+-]?\d+(\.\d{3})+", text):
        raise _expected("a whole number with no dot in it, like 1000 or 1,000")
    if match := re.fullmatch(rf"([+-]?{_NUMBER}) ?([km]?)", text):
        number = _decimal(match[1]) * _SCALES[match[2]]
        if number == number.to_integral_value():
            return int(number)
    raise _expected("a whole number")


def _dollars(value: object) -> float:
    text = _number_text(value)
    match = re.fullmatch(rf"([+-]?)(?:us\$|\$|usd)? ?({_NUMBER}) ?(?:\$|usd|dollars?)?", text)
    # With no dollar sign, 1,500 is one and a half in much of the world.
    if match and not re.fullmatch(r"[+-]?\d+,\d+", text):
        amount = float(_decimal(match[1] + match[2]))
        if math.isfinite(amount):
            return amount
    if "," in text:
        raise _expected("an amount in dollars with no comma, like 0.50 or 1500")
    raise _expected("an amount in dollars, like 0.50")


def _seconds(value: object) -> float:
    text = _number_text(value)
    if re.fullmatch(rf"[+-]?{_NUMBER}", text):
        text += "s"
    span = rf"((?>{_NUMBER})) *([a-z]++) *"
    if re.fullmatch(rf"[+-]?(?:{span})+", text) and not re.search(r"\d,\d+ *[a-z]{2}|\d,\d+ *[mhdw]", text):
        spans = re.findall(span, text)
        if all(unit in _UNITS for _, unit in spans):
            total = float(sum(_decimal(number) * _UNITS[unit] for number, unit in spans))
            if math.isfinite(total):
                return -total if text.startswith("-") else total
    raise _expected("a length of time, like 90s, 5 min or 2h")


def _choice(value: object) -> object:
    if isinstance(value, str):
        return snake_case(value)
    return value


Count = Annotated[int, BeforeValidator(_count)]
"""A whole number: 100000, "100,000", "100_000" or "100k"."""

Dollars = Annotated[float, BeforeValidator(_dollars)]
"""A finite amount: 0.5, "$0.50" or "0.50 USD"."""

Seconds = Annotated[float, BeforeValidator(_seconds)]
"""A finite length of time: 90, "90s", "5 min", "1h 30m" or "1 day"."""

Choice = BeforeValidator(_choice)
"""With `Annotated[Selection, Choice]`, "Round-Robin" and "round robin" both mean `round_robin`."""
