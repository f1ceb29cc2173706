"""How much a count of wins and losses shows."""

from math import comb, sqrt
from statistics import NormalDist

LEVEL = 0.05
_Z = NormalDist().inv_cdf(1 - LEVEL / 2)


def wilson(count: int, of: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    centre = count + _Z**2 / 2
    reach = _Z * sqrt(count * (of - count) / of + _Z**2 / 4) if of else centre
    return max(0.0, (centre - reach) / (of + _Z**2)), min(1.0, (centre + reach) / (of + _Z**2))


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided chance of a split this uneven between sides that are equally good."""
    decided = wins + losses
    return min(1.0, 2 * sum(comb(decided, count) for count in range(min(wins, losses) + 1)) / (1 << decided))
