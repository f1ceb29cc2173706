"""Reads a number as it is printed, with its separators, currency, scale and percent sign."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

_CODES = "EUR|USD|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SGD|HKD|PLN|CZK|HUF|RON|SEK|NOK|DKK|INR|BRL|MXN|KRW|RUB|TRY|ZAR|AED"
_CURRENCY = rf"[$€£¥₹₩₽₺]|(?<![A-Za-z])(?:{_CODES}|(?i:euros?|dollars?))(?![A-Za-z])"
_OTHER_NAMES = {"€": "EUR", "EURO": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "DOLLAR": "$"}
_SHARED_SIGNS = {"$": {"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "BRL"}, "¥": {"JPY", "CNY"}}
_POWERS = {
    **dict.fromkeys(("k", "thousand", "tsd"), 3),
    **dict.fromkeys(("万", "만"), 4),
    **dict.fromkeys(("m", "mn", "mln", "mio", "million", "millions", "millionen", "millones"), 6),
    **dict.fromkeys(("億", "亿", "억"), 8),
    **dict.fromkeys(("b", "bn", "mrd", "billion", "milliarden"), 9),
}
SPACES = " \u00a0\u2009\u202f'’"
"""The signs that only ever group thousands."""
_SCALE = "|".join(f" ?{word}" if len(word) > 1 else word for word in _POWERS)
FIGURE = re.compile(
    rf"""
    (?:(?P<before>{_CURRENCY})\s{{0,3}})?
    (?P<digits>
        \d{{1,3}}(?:[{SPACES}]\d{{3}}(?!\d))++(?:[.,]\d++)?
        | \d++(?:[.,]\d++)*+
        | (?<![\w.])\.\d++
    )
    (?P<scale>(?i:{_SCALE.replace(" ", "[ ]")})(?![A-Za-z²³]))?
    (?P<percent>\s?(?:%|(?i:per[ ]?cent|prozent)\b))?
    (?:[ \u00a0]?(?P<after>{_CURRENCY})(?![ ]?\d))?
    """,
    re.VERBOSE,
)
_WITH_A_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?")
_WITH_A_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?")
_LIKE_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d\d0")
_MOST_DIGITS = 40


@dataclass(frozen=True)
class Figure:
    """A number in a text, without its sign."""

    text: str
    printed: tuple[Fraction, ...]
    """What its digits can mean, the likeliest first. "1.234" has two readings, and a version such as "4.18.0" none."""
    factor: Fraction = Fraction(1)
    """A thousand for "5k", and a hundredth for "5%"."""
    currency: str = ""
    is_ambiguous: bool = False
    """It is like "9.500", which cannot be relied on in a sum."""
    decimals: int = 0

    @property
    def values(self) -> tuple[Fraction, ...]:
        return tuple(number * self.factor for number in self.printed)

    @property
    def is_percent(self) -> bool:
        return self.factor < 1

    def is_rounded_from(self, number: float) -> bool:
        """Whether it is that number, to as many places as it shows: "223k" is 222,590."""
        step = self.factor / 10**self.decimals
        return any(abs(value - abs(Fraction(number))) <= step / 2 for value in self.values)


def figure_at(found: re.Match[str]) -> Figure:
    """Reads a match of `FIGURE`."""
    digits = re.sub(f"[{SPACES}]", "", found["digits"])
    factor = Fraction(10) ** _POWERS.get((found["scale"] or "").strip().lower(), 0)
    if found["percent"]:
        factor /= 100
    is_ambiguous = factor == 1 and _LIKE_THOUSANDS.fullmatch(digits) is not None
    readings = _readings(digits)[is_ambiguous:]
    currency = next(iter(currencies_in(found["before"] or found["after"] or "")), "")
    decimals = len(readings[0].partition(".")[2]) if readings else 0
    return Figure(found[0], tuple(map(Fraction, readings)), factor, currency, is_ambiguous, decimals)


def _readings(digits: str) -> list[str]:
    """Spells each reading with a decimal point and no other separator. "9,500" is never nine and a half."""
    readings: list[str] = []
    if len(digits) > _MOST_DIGITS:
        return readings
    if _WITH_A_POINT.fullmatch(digits):
        readings.append(digits.replace(",", ""))
    if _WITH_A_COMMA.fullmatch(digits) and not (readings and "," in digits):
        readings.append(digits.replace(".", "").replace(",", "."))
    return list(dict.fromkeys(readings))


def figures_in(text: str) -> Iterator[Figure]:
    return (figure for figure in map(figure_at, FIGURE.finditer(text)) if figure.printed)


def currencies_in(text: str) -> list[str]:
    named = (found.upper().removesuffix("S") for found in re.findall(_CURRENCY, text))
    return distinct_units(_OTHER_NAMES.get(name, name) for name in named)


def distinct_units(units: Iterable[str]) -> list[str]:
    """Lists the units that differ. A sign that several currencies share, such as "$", does not differ from them."""
    named = dict.fromkeys(filter(None, units))
    return [unit for unit in named if _SHARED_SIGNS.get(unit, set()).isdisjoint(named)]
