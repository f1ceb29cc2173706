"""Getting each side's answer. A panel's is what it decided, and nothing that it only considered."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass

from bot.cli.evaluation import prompts
from bot.cli.evaluation.calls import FATAL, call
from groupchat import Closing, Discussion, ModelError, Models, Panel, Reason, Toolbox, Turn
from groupchat.host import AGREED, Spent, names, parse_event
from groupchat.host import events as e


@dataclass(frozen=True)
class SideAnswer:
    text: str
    """Empty after an error, or a vote with no winner."""
    spent: Spent
    error: str | None = None
    grounds: tuple[str, ...] = ()
    """The winning voters' reasons, without which a judge would weigh one sentence against a whole reply."""
    ended: Reason | None = None


async def ask_plainly(topic: str, models: Models) -> SideAnswer:
    called = await call(models, prompts.plain(topic, models.describe()))
    return SideAnswer(called.text, called.spent, called.error or (None if called.text else "The answer was empty."))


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
    return SideAnswer(text, spent, grounds=grounds, ended=done.reason)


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
