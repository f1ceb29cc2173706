"""The one neutral call that lists the criteria, and a cell for each option."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from groupchat import names
from groupchat.answers.base import ASK_FOR_LANGUAGE, LISTED, Answer, Language, Line, Part, cut_to
from groupchat.markdown.text import one_line
from groupchat.prompting.calls import Structured

_UNKNOWN = re.compile(r"[\s?.…–—-]*+(?:unknown|n/?a|null|not (?:given|known|stated))?[\s.]*", re.IGNORECASE)


def _spelt(given: object) -> str:
    """Reads a string, a number or a truth value as text. One that only says "unknown" is empty."""
    text = one_line(str(given) if isinstance(given, int | float) else given)
    return "" if _UNKNOWN.fullmatch(text) else text


_Text = Annotated[str, BeforeValidator(_spelt)]
_Word = Annotated[Line, AfterValidator(names.canonical)]


class GivenCriterion(Part):
    name: Annotated[str, cut_to(80)] = ""
    kind: Annotated[_Word, WithJsonSchema({"type": "string", "enum": ["figure", "must", "judgement"]})] = ""
    unit: Annotated[str, cut_to(20)] = ""
    better: Annotated[_Word, WithJsonSchema({"type": "string", "enum": ["lower", "higher", ""]})] = ""
    weight: _Text = ""


class GivenCell(Part):
    option: Annotated[str, cut_to(200)] = ""
    criterion: Annotated[str, cut_to(80)] = ""
    quote: Annotated[_Text, AfterValidator(lambda quote: quote.strip(' "“”„«»「」'))] = ""
    source: Line = ""
    value: _Text = ""
    formula: _Text = ""
    rate: _Text = ""


class GivenTable(Answer):
    """The table as the model wrote it. Nothing in it has been checked."""

    title = "table"
    criteria: Annotated[tuple[GivenCriterion, ...], LISTED] = ()
    cells: Annotated[tuple[GivenCell, ...], LISTED] = ()
    language: Language = ""


_CRITERIA = """\
criteria: first what the asker wants compared, with the figure that matters most to them at the top, and their \
must-haves. Then at most two more that could decide it and that you can fill in. Name each in up to four words, in the \
asker's language.
- kind: "figure" for a number. "must" only for what the asker says an option has to meet. Otherwise "judgement".
- unit: a figure's currency or unit. better: "lower" or "higher", for a figure. weight: only if the asker gave one."""
_CELLS = """\
cells: one for each option and criterion. Look through all of the material: a later clause may override an earlier one.
- quote: up to 15 words that bear the cell out, copied exactly from a source or a person's message. source: its file's \
name.
- value: a figure as the material gives it, in the criterion's unit. For a must, "yes" or "no". For a judgement, up to \
five words, or a rating from 1 to 5 if it has a weight. Never guess: leave it "" if a figure, a must or the grounds \
for a rating are not in the material.
- formula: in place of a value, for any figure that takes a sum. Do no arithmetic yourself: code works it out, and \
looks for each of its numbers in the material. Use only those numbers, with no thousands separators, and \
+ - * / ^ ( ). Write (60-50) and (1+4%), not 10 and 1.04.
- rate: convert a currency only at a rate that is in the material, and repeat that rate here. Otherwise ""."""
_AGAIN = (
    "Make the table above again. Apply what people have corrected, added or asked to suppose, the latest first, and "
    "test any disputed cell against the material. Keep every name and every other cell as it is. Add an option only if "
    "a person has."
)


def table(options: Sequence[str], *, again: bool) -> Structured:
    which = "the alternatives that the asker named, by those names. If they named none, give empty lists."
    if options:
        which = "these:" + "".join(f"\n- {option}" for option in options)
    task = (
        f"Take no side. Fill in a table that compares {which}",
        _AGAIN if again else "",
        _CRITERIA,
        _CELLS,
        'Answer in JSON: {"criteria": [{"name": "...", "kind": "figure", "unit": "", "better": "", "weight": ""}], '
        '"cells": [{"option": "...", "criterion": "...", "quote": "", "source": "", "value": "", "formula": "", '
        f'"rate": ""}}], {ASK_FOR_LANGUAGE}}}',
    )
    return "\n".join(filter(None, task)), GivenTable.json_schema()
