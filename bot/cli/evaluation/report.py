"""What an evaluation found, as data and in words. The words are made from the data, so the two agree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb, sqrt
from statistics import NormalDist
from typing import Any

from bot.cli.evaluation.answers import MOST_CALLS, Reply, total
from bot.cli.evaluation.matching import final_answer
from bot.cli.evaluation.trial import Trial, TrialResult
from groupchat import Reason
from groupchat.cost import Spent, cost
from groupchat.markdown.inert import inert

Data = dict[str, Any]

LEVEL = 0.05
_Z = NormalDist().inv_cdf(1 - LEVEL / 2)
NOT_QUALITY = "With this model the figures say nothing about quality. They show only that the evaluation runs."
_SCORES = {"wins": TrialResult.WIN, "ties": TrialResult.TIE, "losses": TrialResult.LOSS}
_CUT_OFF = (Reason.BUDGET, Reason.TIME_LIMIT, Reason.TIMED_OUT)
_MOST_LINES = 10

# Each note is shown if the report lists any questions under its key.
_NOTES = {
    "undecided": "The panel reached no decision, which counts against it",
    "cut_off": "The panel was cut off by its budget, its time limit or a wait, and is scored as it stood",
    "unscored": "Unscored, because the judge's reply could not be read",
}
_NO_FINAL_ANSWER = {
    "panel": "The panel stated no final answer, which counts as wrong",
    "plain": "The plain call stated no final answer, which counts as wrong",
}
_MAJORITY_NOTES = {
    "undecided": "The majority vote had no winner, which counts as wrong",
    "capped": f"The majority vote stopped at {MOST_CALLS} calls, so it may have cost less than the panel",
    "failed": "The majority vote is left out, because one of its calls failed",
}


@dataclass(frozen=True)
class Setup:
    """What was evaluated. Its fields open the report."""

    panel: str
    model: str
    judge: str | None
    questions: int
    caveat: str | None


def record(trial: Trial) -> Data:
    """One question's line in the `--out` file."""
    question, judgement = trial.question, trial.judgement

    def side(answer: Reply) -> Data:
        final = final_answer(answer.text) if question.expected else None
        scored = {"answer": answer.text, "final": final, "right": trial.right(answer), "error": answer.error}
        return scored | _cost(answer.spent)

    return {
        "line": question.line,
        "id": question.id,
        "question": question.text,
        "expected": question.expected or None,
        "outcome": trial.outcome,
        "panel": side(trial.panel) | {"grounds": trial.panel.grounds, "ended": trial.panel.ended},
        "plain": side(trial.plain),
        "majority": trial.majority and side(trial.majority) | {"calls": trial.majority.calls},
        "quotes": _quotes([trial]),
        "judge": {"preferred": judgement.preferred, "error": judgement.error} | _cost(total(judgement.replies)),
    }


def summary(setup: Setup, trials: Sequence[Trial]) -> Data:
    """Builds the report that `--json` prints."""
    trials = sorted(trials, key=lambda trial: trial.question.line)
    counts = Counter(trial.outcome for trial in trials)
    scored = [trial for trial in trials if trial.outcome in _SCORES.values()]
    known = [trial for trial in scored if trial.question.expected]
    paired = [(bool(t.right(t.panel)), bool(t.right(t.majority))) for t in known if t.majority and not t.majority.error]
    return vars(setup) | {
        "finished": len(trials),
        "scored": len(scored),
        **{name: _share(counts[outcome], len(scored)) for name, outcome in _SCORES.items()},
        **_significance(counts[TrialResult.WIN], counts[TrialResult.LOSS], "plain"),
        "right": {
            "panel": _share(sum(bool(trial.right(trial.panel)) for trial in known), len(known)),
            "plain": _share(sum(bool(trial.right(trial.plain)) for trial in known), len(known)),
            "majority": _share(sum(majority for _, majority in paired), len(paired)),
        },
        "majority": _against_the_majority(trials, paired),
        "quotes": _quotes(trials),
        "undecided": [trial.question.line for trial in scored if trial.undecided],
        "no_final_answer": {
            "panel": [t.question.line for t in known if t.panel.text and not final_answer(t.panel.text)],
            "plain": [t.question.line for t in known if not final_answer(t.plain.text)],
        },
        "cut_off": [trial.question.line for trial in scored if trial.panel.ended in _CUT_OFF],
        "unscored": [trial.question.line for trial in trials if trial.outcome is TrialResult.UNSCORED],
        "failed": [{"line": trial.question.line, "errors": trial.errors} for trial in trials if trial.errors],
        "cost": {part: _cost(spent) for part, spent in _spending(trials).items()},
    }


def _against_the_majority(trials: Sequence[Trial], paired: Sequence[tuple[bool, bool]]) -> Data:
    """Compares the panel with the majority vote. Each pair says whether the one was right, and the other."""
    wins, losses = paired.count((True, False)), paired.count((False, True))
    asked = [(trial.question.line, trial.majority) for trial in trials if trial.majority]
    return {
        "wins": wins,
        "losses": losses,
        **_significance(wins, losses, "majority"),
        "calls": sum(answer.calls for _, answer in asked),
        "undecided": [line for line, answer in asked if not (answer.text or answer.error)],
        "capped": [line for line, answer in asked if answer.calls == MOST_CALLS],
        "failed": [line for line, answer in asked if answer.error],
    }


def _quotes(trials: Sequence[Trial]) -> Data:
    return {"found": sum(t.panel.quotes_found for t in trials), "of": sum(t.panel.quotes_given for t in trials)}


def _spending(trials: Sequence[Trial]) -> dict[str, Spent]:
    return {
        "panel": total(trial.panel for trial in trials),
        "plain": total(trial.plain for trial in trials),
        "judge": total(reply for trial in trials for reply in trial.judgement.replies),
        "majority": total(trial.majority for trial in trials if trial.majority),
    }


def _cost(spent: Spent) -> Data:
    return {"tokens": spent.tokens, "usd": None if spent.unpriced else spent.usd}


def _share(count: int, of: int) -> Data:
    return {"count": count, "of": of, "interval": [round(end, 4) for end in wilson(count, of)]}


def in_words(setup: Setup, trials: Sequence[Trial]) -> str:
    found = summary(setup, trials)
    heading = [f"{setup.panel} against one plain call to {setup.model}"]
    if setup.judge:
        heading.append(f"Judge: {setup.judge}")
    heading.append(f"Scored {found['scored']} of {setup.questions}.")
    if left := setup.questions - len(trials):
        heading.append(f"Stopped early with {left} unfinished, which the scores and costs leave out.")
    rows = [_row(name.title(), found[name]) for name in _SCORES if found["scored"]]
    right = [_row(f"{side.title()} right", share) for side, share in found["right"].items() if share["of"]]
    costs = [f"{part.title():<14} {cost(spent)}" for part, spent in _spending(trials).items()]
    parts = (
        heading,
        rows,
        right,
        [_conclusion(found)],
        list(_majority_lines(found)),
        list(_notes(found)),
        costs,
        [setup.caveat or ""],
    )
    return inert("\n\n".join(filter(None, map("\n".join, parts))))


def _row(label: str, share: Data) -> str:
    count, of, (low, high) = share["count"], share["of"], share["interval"]
    return f"{label:<14} {count:>{len(str(of))}} of {of}  {count / of:>4.0%}  (95% interval {low:.0%} to {high:.0%})"


def _conclusion(found: Data) -> str:
    if not found["scored"]:
        return "Nothing was scored, so there is nothing to compare."
    test = _test(found["p"])
    if found["better"]:
        return f"The {'panel' if found['better'] == 'panel' else 'plain call'} did better on this sample ({test})."
    few = sign_test(found["wins"]["count"] + found["losses"]["count"], 0) >= LEVEL
    why = "It takes at least 6 wins or losses to show one." if few else "Chance alone could give this split."
    return f"This sample shows no difference between the panel and the plain call ({test}).\n{why}"


def _test(p: float) -> str:
    return "sign test, p < 0.001" if p < 0.001 else f"sign test, p = {p:.3f}"


def _majority_lines(found: Data) -> Iterator[str]:
    majority = found["majority"]
    if found["right"]["majority"]["of"]:
        verdict = f"The {majority['better']} did better" if majority["better"] else "That shows no difference"
        yield (
            f"Against a majority vote of plain calls at about its cost ({majority['calls']} in all), the panel won "
            f"{majority['wins']} and lost {majority['losses']}. {verdict} ({_test(majority['p'])})."
        )
    yield from _with_line_numbers(_MAJORITY_NOTES, majority)


def _notes(found: Data) -> Iterator[str]:
    if found["scored"]:
        given = found["quotes"]["of"]
        yield f"Quotes found: {found['quotes']['found']} of {given}." if given else "The panel gave no quotes to find."
    yield from _with_line_numbers(_NOTES, found)
    yield from _with_line_numbers(_NO_FINAL_ANSWER, found["no_final_answer"])
    causes: dict[tuple[str, str], list[int]] = {}
    for failure in found["failed"]:
        for cause in failure["errors"].items():
            causes.setdefault(cause, []).append(failure["line"])
    for (part, error), lines in causes.items():
        yield f"Left out, because the {part} failed: {_lines(lines)}. {error}"


def _with_line_numbers(notes: dict[str, str], lines: Data) -> list[str]:
    return [f"{note}: {_lines(lines[key])}" for key, note in notes.items() if lines[key]]


def _significance(wins: int, losses: int, other: str) -> Data:
    p = sign_test(wins, losses)
    if p >= LEVEL:
        return {"p": p, "better": None}
    return {"p": p, "better": "panel" if wins > losses else other}


def _lines(numbers: Sequence[int]) -> str:
    if len(numbers) == 1:
        return f"line {numbers[0]}"
    listed = ", ".join(map(str, numbers[:_MOST_LINES]))
    if len(numbers) > _MOST_LINES:
        listed += f" and {len(numbers) - _MOST_LINES} more"
    return f"lines {listed}"


def wilson(count: int, of: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    centre = count + _Z**2 / 2
    reach = _Z * sqrt(count * (of - count) / of + _Z**2 / 4) if of else centre
    return max(0.0, (centre - reach) / (of + _Z**2)), min(1.0, (centre + reach) / (of + _Z**2))


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided chance of a split this uneven between sides that are equally good."""
    decided = wins + losses
    return min(1.0, 2 * sum(comb(decided, count) for count in range(min(wins, losses) + 1)) / (1 << decided))
