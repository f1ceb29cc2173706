"""What an evaluation found, as data and in words. The words are made from the data, so the two agree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bot.cli.evaluation.answers import SideAnswer
from bot.cli.evaluation.calls import total
from bot.cli.evaluation.matching import final_answer
from bot.cli.evaluation.trial import Trial, TrialResult
from bot.cli.evaluation.uncertainty import LEVEL, sign_test, wilson
from groupchat import Reason
from groupchat.host import Spent
from groupchat.host import words as engine_words

Data = dict[str, Any]

NOT_QUALITY = "With this model the figures say nothing about quality. They show only that the evaluation runs."
_SCORES = {"wins": TrialResult.WIN, "ties": TrialResult.TIE, "losses": TrialResult.LOSS}
_CUT_OFF = (Reason.BUDGET, Reason.TIME_LIMIT, Reason.TIMED_OUT)
_MOST_LINES = 10


@dataclass(frozen=True)
class Setup:
    panel: str
    model: str
    judge: str | None
    questions: int
    caveat: str | None


def record(trial: Trial) -> Data:
    """One question's line in the `--out` file."""
    question, judgement = trial.question, trial.judgement

    def side(answer: SideAnswer) -> Data:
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
        "judge": {"preferred": judgement.preferred, "error": judgement.error} | _cost(judgement.spent),
    }


def summary(setup: Setup, trials: Sequence[Trial]) -> Data:
    trials = sorted(trials, key=lambda trial: trial.question.line)
    counts = Counter(trial.outcome for trial in trials)
    scored = [trial for trial in trials if trial.outcome in _SCORES.values()]
    known = [trial for trial in scored if trial.question.expected]
    wins, losses = counts[TrialResult.WIN], counts[TrialResult.LOSS]
    p = sign_test(wins, losses)
    return vars(setup) | {
        "finished": len(trials),
        "scored": len(scored),
        **{name: _share(counts[outcome], len(scored)) for name, outcome in _SCORES.items()},
        "p": p,
        "better": _better(p, wins, losses),
        "right": {
            "panel": _share(sum(bool(trial.right(trial.panel)) for trial in known), len(known)),
            "plain": _share(sum(bool(trial.right(trial.plain)) for trial in known), len(known)),
        },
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


def _spending(trials: Sequence[Trial]) -> dict[str, Spent]:
    return {
        "panel": total([trial.panel.spent for trial in trials]),
        "plain": total([trial.plain.spent for trial in trials]),
        "judge": total([trial.judgement.spent for trial in trials]),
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
    heading += [f"Scored {found['scored']} of {setup.questions}."]
    if left := setup.questions - len(trials):
        heading += [f"Stopped early with {left} unfinished, which the scores and costs leave out."]
    rows = [_row(name.title(), found[name]) for name in _SCORES if found["scored"]]
    right = [_row(f"{side.title()} right", share) for side, share in found["right"].items() if share["of"]]
    costs = [f"{part.title():<12} {engine_words.cost(spent)}" for part, spent in _spending(trials).items()]
    parts = (heading, rows, right, [_conclusion(found)], list(_notes(found)), costs, [setup.caveat or ""])
    return "\n\n".join(filter(None, map("\n".join, parts)))


def _row(label: str, share: Data) -> str:
    count, of, (low, high) = share["count"], share["of"], share["interval"]
    return f"{label:<12} {count:>{len(str(of))}} of {of}  {count / of:>4.0%}  (95% interval {low:.0%} to {high:.0%})"


def _conclusion(found: Data) -> str:
    if not found["scored"]:
        return "Nothing was scored, so there is nothing to compare."
    test = "sign test, p < 0.001" if found["p"] < 0.001 else f"sign test, p = {found['p']:.3f}"
    if found["better"]:
        return f"The {'panel' if found['better'] == 'panel' else 'plain call'} did better on this sample ({test})."
    few = sign_test(found["wins"]["count"] + found["losses"]["count"], 0) >= LEVEL
    why = "It takes at least 6 wins or losses to show one." if few else "Chance alone could give this split."
    return f"This sample shows no difference between the panel and the plain call ({test}).\n{why}"


def _notes(found: Data) -> Iterator[str]:
    for key, note in (
        ("undecided", "The panel reached no decision, which counts against it"),
        ("cut_off", "The panel was cut off by its budget, its time limit or a wait, and is scored as it stood"),
        ("unscored", "Unscored, because the judge's reply could not be read"),
    ):
        if found[key]:
            yield f"{note}: {_lines(found[key])}"
    for side, name in (("panel", "panel"), ("plain", "plain call")):
        if unstated := found["no_final_answer"][side]:
            yield f"The {name} stated no final answer, which counts as wrong: {_lines(unstated)}"
    causes: dict[tuple[str, str], list[int]] = {}
    for failure in found["failed"]:
        for cause in failure["errors"].items():
            causes.setdefault(cause, []).append(failure["line"])
    for (part, error), lines in causes.items():
        yield f"Left out, because the {part} failed: {_lines(lines)}. {error}"


def _better(p: float, wins: int, losses: int) -> str | None:
    if p >= LEVEL:
        return None
    return "panel" if wins > losses else "plain"


def _lines(numbers: Sequence[int]) -> str:
    if len(numbers) == 1:
        return f"line {numbers[0]}"
    listed = ", ".join(map(str, numbers[:_MOST_LINES]))
    if len(numbers) > _MOST_LINES:
        listed += f" and {len(numbers) - _MOST_LINES} more"
    return f"lines {listed}"
