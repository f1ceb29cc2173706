"""The discussion that every contender holds: who sits on the panel, what they are asked and what they say."""

import random
from dataclasses import dataclass
from functools import cache

MODEL = "gpt-4o-mini-2024-07-18"
"""Every contender knows this name, so none spends time on a warning. Only the stub is ever called."""
TURNS = 12
WORDS = 150
DOCUMENT = 100_000
"""Characters."""
EARLY_TURN = 20
WINDOW = 10
"""A turn's cost is the median over this many turns up to it, in every repeat."""


@dataclass(frozen=True)
class Persona:
    name: str
    description: str
    """What whoever picks the speaker is told."""
    instructions: str


PERSONAS = (
    Persona(
        "Advocate",
        "Argues for the proposal.",
        "Make the strongest honest case for the proposal. Name who gains and by how much, and answer the best "
        "objection raised so far rather than the easiest one.",
    ),
    Persona(
        "Skeptic",
        "Looks for what could go wrong.",
        "Find the assumption that the proposal cannot survive without, and test it. Prefer one concrete way to fail "
        "to a list of risks, and say what would persuade you.",
    ),
    Persona(
        "Pragmatist",
        "Turns the argument into a plan.",
        "Work out what this team can really do next quarter. Weigh cost against how easily a step is undone, and "
        "propose the smallest one that would settle the question.",
    ),
)
CHAIR = "Choose who should speak next."
"""For a contender that has no words of its own for this."""

_ORDER = (0, 1, 2, 1, 0, 2, 0, 1, 2, 0, 2, 1)

_SUBJECTS = (
    "the finance team|our largest customer|a metered plan|the renewal forecast|every new account|the support queue|"
    "an annual commitment|the billing service|a spending alert|procurement|the sales force|a cheaper competitor|"
    "last spring's survey|the free tier|a regional reseller|our audit trail|a prepaid credit|the pilot group"
)
_VERBS = (
    "would expose|could double|tends to hide|already depends on|rarely covers|will complicate|might protect|"
    "should simplify|has to absorb|can't explain|quietly erodes|would delay|helps us predict|may reshape"
)
_OBJECTS = (
    "seasonal demand|gross margin|disputed invoices|churn among small teams|quarterly commissions|idle seats|"
    "the cost of storage|revenue recognition|overage charges|expansion in Europe|trust in our numbers|cash flow|"
    "late usage records|discounts we promised|about 15% of bookings|migration work|unplanned refunds|trial conversion"
)
_CLAUSES = (
    "before the next board meeting|unless we cap monthly increases|once legal has read the contracts|"
    "if traffic falls in August|while engineers rebuild the meter|because budgets are fixed a year ahead|"
    "even with generous notice|as the March outage showed|when buyers compare list prices|within six weeks|"
    "though nobody has measured it|after the first surprising bill|without any change to the product"
)
_OPENERS = "Frankly,|In practice,|Even so,|By contrast,|I suspect|Remember that|On balance,|Worse,|My worry is that"


def topic(case: int) -> str:
    """The number lets the stub tell discussions apart."""
    return f"Case {case}: should we move billing to usage-based pricing next quarter?"


def speaker(turn: int) -> str:
    """Whom the stub picks when asked: not in rotation, never twice in a row, and everyone equally often."""
    return PERSONAS[_ORDER[turn % len(_ORDER)]].name


def _sentence(dice: random.Random) -> str:
    return " ".join(dice.choice(part.split("|")) for part in (_OPENERS, _SUBJECTS, _VERBS, _OBJECTS, _CLAUSES)) + "."


@cache
def document() -> str:
    dice = random.Random("document")
    return "\n".join(_sentence(dice) for _ in range(DOCUMENT // 50))[: DOCUMENT - 1] + "."


def speech(turn: int) -> str:
    """Two paragraphs that no other turn repeats, ending on a question to the next speaker."""
    dice = random.Random(turn)
    question = f"@{speaker(turn + 1)}, what would you check first?".split()
    words: list[str] = []
    while len(words) < WORDS:
        words += _sentence(dice).split()
    body = " ".join(words[: WORDS - len(question)]).rstrip(".,")
    first, _, second = body[len(body) // 2 :].partition(". ")
    return f"{body[: len(body) // 2]}{first}.\n\n{second}. {' '.join(question)}"
