"""Getting each side's answer. A panel's is what it decided, and nothing that it only considered."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass

from bot.cli.evaluation import prompts
from bot.cli.evaluation.calls import FATAL, call, total
from bot.cli.evaluation.matching import Term, final_answer, terms
from groupchat import Closing, Discussion, ModelError, Models, Panel, Reason, Toolbox, Turn, names
from groupchat import events as e
from groupchat.answers.keywords import AGREED
from groupchat.cost import Spent
from groupchat.events import parse_event

MOST_CALLS = 100


@dataclass(frozen=True)
class SideAnswer:
    text: str
    """Empty after an error, or a vote with no winner."""
    spent: Spent
    error: str | None = None
    grounds: tuple[str, ...] = ()
    """The winning voters' reasons, without which a judge would weigh one sentence against a whole reply."""
    ended: Reason | None = None
    quotes_given: int = 0
    quotes_found: int = 0
    """By code, of those that the card's writer gave."""
    calls: int = 0
    """That had a part in a majority vote."""


async def ask_plainly(topic: str, models: Models) -> SideAnswer:
    called = await call(models, prompts.plain(topic, models.describe()))
    return SideAnswer(called.text, called.spent, called.error or (None if called.text else "The answer was empty."))


async def ask_many(topic: str, models: Models, allowed: Spent) -> SideAnswer:
    """The commonest final answer of plain calls, which are made until they have cost about as much as `allowed`."""
    answers: list[SideAnswer] = []
    while len(answers) < MOST_CALLS and _affords_another(answers, allowed):
        answers.append(await ask_plainly(topic, models))
        if answers[-1].error:
            return SideAnswer("", total([each.spent for each in answers]), answers[-1].error, calls=len(answers))
    votes: dict[tuple[Term, ...], list[str]] = {}
    for answer in answers:
        if stated := terms(final_answer(answer.text)):
            votes.setdefault(stated, []).append(answer.text)
    most = max(map(len, votes.values()), default=0)
    leaders = [texts[0] for texts in votes.values() if len(texts) == most]
    winner = leaders[0] if len(leaders) == 1 else ""
    return SideAnswer(winner, total([each.spent for each in answers]), calls=len(answers))


def _affords_another(answers: Sequence[SideAnswer], allowed: Spent) -> bool:
    """Whether one more would bring the cost nearer. It is in dollars if both have a price, or else in tokens."""
    if not answers:
        return True
    spent = total([each.spent for each in answers])
    has_price = allowed.usd and spent.usd and not (allowed.unpriced or spent.unpriced)
    so_far, target = (spent.usd, allowed.usd) if has_price else (spent.tokens, allowed.tokens)
    return so_far + so_far / len(answers) / 2 < target


async def ask_panel(topic: str, panel: Panel, models: Models, toolbox: Toolbox) -> SideAnswer:
    discussion = Discussion(panel, models, toolbox=toolbox)
    discussion.close_input()
    async with aclosing(discussion.stream(topic)) as updates:
        turns = [update async for update in updates if isinstance(update, Turn)]
    spent = Spent()
    for event in map(parse_event, discussion.log):
        if isinstance(event, e.CallEnded):
            if event.fault and event.fault in FATAL:
                raise ModelError(event.fault, event.message)
            spent = spent.plus(event.input_tokens + event.output_tokens, event.usd)
    done = discussion.transcript
    if done.reason is Reason.FAILED or not turns:
        return SideAnswer("", spent, done.detail, ended=done.reason)
    text, grounds = decision(panel, done.closing, turns)
    quotes = done.closing.model_dump(include={"quotes_given", "quotes_found"}) if done.closing else {}
    return SideAnswer(text, spent, grounds=grounds, ended=done.reason, **quotes)


def decision(panel: Panel, closing: Closing | None, turns: Sequence[Turn]) -> tuple[str, tuple[str, ...]]:
    """The answer and its grounds."""
    if closing is None:
        said = (
            _without_signals(turn.text.removesuffix(turn.note), panel) for turn in reversed(turns) if turn.check is None
        )
        return next(filter(None, said), ""), ()
    if verdict := closing.verdict:
        if len(verdict.leaders) != 1:
            return "", ()
        reasons = (ballot.reason for ballot in verdict.ballots if ballot.option == verdict.leaders[0])
        return verdict.leaders[0], tuple(dict.fromkeys(filter(None, reasons)))
    return _without_signals(closing.draft or closing.text.removesuffix(closing.note), panel), ()


def _without_signals(text: str, panel: Panel) -> str:
    """A last line that only ends the talk is no part of an answer."""
    signals = [AGREED, *(condition.phrase for condition in panel.conditions if condition.phrase)]
    before, _, last = text.rstrip().rpartition("\n")
    return before.rstrip() if names.find(last, signals) else text
