"""Tries the formulas of a set of questions on company reports: are they worked out right, and are their inputs found?

The file has a line of JSON for each report, as TAT-QA has them: a `table` of rows, `paragraphs`, and `questions`, each
with a `derivation`, an `answer` and a `scale`.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from groupchat.figures.formulas import Result, Unworkable, evaluate
from groupchat.figures.reading import Figure
from groupchat.sections import Section
from groupchat.sources.quotes import Searchable


def _searchable(report: dict[str, Any]) -> Searchable:
    table = "\n".join(f"| {' | '.join(row)} |" for row in report["table"])
    return Searchable("report", [Section(table, form="table"), *map(Section, report["paragraphs"])])


def _gives(result: Result, question: dict[str, Any]) -> bool:
    """Answers are published to two places, and one in percent may be the formula's value times 100."""
    factors = (1, 100) if question["scale"] == "percent" else (1,)
    return any(abs(float(result.value * factor) - question["answer"]) <= 0.00501 for factor in factors)


def _is_missing(figure: Figure, text: Searchable) -> bool:
    return next(text.figures(figure, as_input=True), None) is None


def _slips(formula: str, result: Result, dice: random.Random) -> Iterator[str]:
    """Yields the formula once for each input, with one digit of that input changed."""
    for figure in result.inputs:
        place = dice.choice([at for at, sign in enumerate(figure.text) if sign.isdigit()])
        digit = dice.choice([other for other in "123456789" if other != figure.text[place]])
        yield formula.replace(figure.text, figure.text[:place] + digit + figure.text[place + 1 :], 1)


def measure(path: Path) -> tuple[Counter[str], list[str]]:
    """Returns the counts, and a line on each formula that fell short."""
    counts, failures, dice = Counter[str](), [], random.Random(1)
    for report in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        text = _searchable(report)
        for question in report["questions"]:
            formula = question["derivation"]
            counts["Formulas"] += 1
            try:
                result = evaluate(formula)
            except Unworkable as error:
                failures.append(f"{formula}: {error.problem}")
                continue
            is_right = _gives(result, question)
            missing = [figure.text for figure in result.inputs if _is_missing(figure, text)]
            counts["Worked out"] += 1
            counts["Give the published answer"] += is_right
            counts["Have all their inputs found"] += not missing
            counts["Both"] += is_right and not missing
            if missing or not is_right:
                failures.append(f"{formula} = {float(result.value):g}, published {question['answer']}, lacks {missing}")
                continue
            for slip in _slips(formula, result, dice):
                counts["Copies with one digit of one input changed"] += 1
                counts["Those that are flagged"] += any(_is_missing(one, text) for one in evaluate(slip).inputs)
    return counts, failures


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.figures", description=__doc__)
    parser.add_argument("file", type=Path)
    counts, failures = measure(parser.parse_args().file)
    print("| | Count |\n|---|---|", *(f"| {name} | {count} |" for name, count in counts.items()), "", sep="\n")
    print(*failures, sep="\n")


if __name__ == "__main__":
    main()
