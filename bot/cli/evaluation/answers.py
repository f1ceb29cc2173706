"""Getting each side's answer. A panel's is what it decided, and nothing that it only considered."""

import asyncio
import secrets
from collections.abc import Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from bot.cli.evaluation.matching import Term, final_answer, terms
from groupchat import Closing, Discussion, Fault, ModelError, Models, Panel, Reason, Toolbox, Turn, clock, names
from groupchat import events as e
from groupchat.answers.cleaning import without_thinking
from groupchat.answers.keywords import AGREED
from groupchat.budget import thinking
from groupchat.cost import Spent
from groupchat.events import parse_event
from groupchat.models import Request, Usage, estimate_tokens
from groupchat.retries import final_failure, next_try

FATAL = (Fault.KEY, Fault.MODEL, Fault.QUOTA)
"""The faults that end an evaluation, because every later question would fail in the same way."""

MOST_CALLS = 100
_PLAIN = "Answer the question as well as you can, in the asker's language."


@dataclass(frozen=True)
class Reply:
    """What a side or the judge answered, and what that cost, retries included.

    The text is empty after an error, and after a vote with no winner.
    """

    text: str
    spent: Spent
    error: str | None = None
    grounds: tuple[str, ...] = ()
    """The winning voters' reasons, without which a judge would weigh one sentence against a whole reply."""
    ended: Reason | None = None
    quotes_given: int = 0
    quotes_found: int = 0
    """How many of the quotes on the card were found by code."""
    calls: int = 0
    """How many plain calls took part in a majority vote."""


async def call(models: Models, request: Request) -> Reply:
    """Makes the call, and tries again by the engine's rules. Raises `ModelError` only for a fatal fault."""
    model = models.describe(request.model)
    prompt_tokens = sum(map(estimate_tokens, (request.system, *request.transcript, request.task)))
    spent, seed = Spent(), secrets.randbits(32)
    faults: list[e.CallEnded] = []

    def charged(usage: Usage) -> Spent:
        return spent.plus(usage.tokens, model.cost(usage))

    while True:
        try:
            completion = await models.complete(request)
        except ModelError as error:
            if error.fault in FATAL:
                raise
            spent = charged(error.usage or Usage(prompt_tokens if error.billed else 0))
            faults.append(_failed(len(faults), error))
            message = final_failure(faults) if error.fault.transient else str(error)
            if message is not None:
                return Reply("", spent, message)
            await asyncio.sleep(next_try(faults, seed) - clock.now())
        else:
            spent = charged(completion.usage or Usage(prompt_tokens, estimate_tokens(completion.text)))
            if not thinking.used_up_its_cap(completion):
                return Reply(without_thinking(completion.text).strip(), spent)
            cap = request.max_tokens
            message = thinking.reasoned_too_long(cap)
            faults.append(_failed(len(faults), ModelError(Fault.BROKEN, message)))
            request = replace(request, max_tokens=thinking.higher_cap(model, prompt_tokens, cap))
            if final_failure(faults) or not thinking.is_worth_buying(request.max_tokens, cap):
                return Reply("", spent, message)


def _failed(number: int, error: ModelError) -> e.CallEnded:
    return e.CallEnded(
        at=clock.now(),
        call=number,
        fault=error.fault,
        message=str(error),
        retry_after=error.retry_after,
        outage=error.outage,
    )


def total(replies: Iterable[Reply]) -> Spent:
    """Adds up what these replies cost."""
    parts = [reply.spent for reply in replies]
    return Spent(sum(p.tokens for p in parts), sum(p.usd for p in parts), any(p.unpriced for p in parts))


async def ask_plainly(topic: str, models: Models) -> Reply:
    model = models.describe()
    reply = await call(models, Request(model.name, _PLAIN, (), topic, model.max_output_tokens))
    if not (reply.text or reply.error):
        return Reply("", reply.spent, "The answer was empty.")
    return reply


async def ask_majority(topic: str, models: Models, allowed: Spent) -> Reply:
    """Makes plain calls until they have cost about as much as `allowed`, and takes the commonest final answer."""
    answers: list[Reply] = []
    while len(answers) < MOST_CALLS and _affords_another(answers, allowed):
        answers.append(await ask_plainly(topic, models))
        if answers[-1].error:
            return Reply("", total(answers), answers[-1].error, calls=len(answers))
    votes: dict[tuple[Term, ...], list[str]] = {}
    for answer in answers:
        if stated := terms(final_answer(answer.text)):
            votes.setdefault(stated, []).append(answer.text)
    most = max(map(len, votes.values()), default=0)
    leaders = [texts[0] for texts in votes.values() if len(texts) == most]
    winner = leaders[0] if len(leaders) == 1 else ""
    return Reply(winner, total(answers), calls=len(answers))


def _affords_another(answers: Sequence[Reply], allowed: Spent) -> bool:
    """Whether one more call would bring the cost nearer to `allowed`: in dollars if both are priced, or else tokens."""
    if not answers:
        return True
    spent = total(answers)
    has_price = allowed.usd and spent.usd and not (allowed.unpriced or spent.unpriced)
    so_far, target = (spent.usd, allowed.usd) if has_price else (spent.tokens, allowed.tokens)
    return so_far + so_far / len(answers) / 2 < target


async def ask_panel(topic: str, panel: Panel, models: Models, toolbox: Toolbox) -> Reply:
    """Runs the discussion with nobody to answer its waits. Raises `ModelError` if it met a fatal fault."""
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
        return Reply("", spent, done.detail, ended=done.reason)
    text, grounds = decision(panel, done.closing, turns)
    quotes = done.closing.model_dump(include={"quotes_given", "quotes_found"}) if done.closing else {}
    return Reply(text, spent, grounds=grounds, ended=done.reason, **quotes)


def decision(panel: Panel, closing: Closing | None, turns: Sequence[Turn]) -> tuple[str, tuple[str, ...]]:
    """Returns what the panel decided and, after a vote, the winning voters' reasons."""
    if closing is None:
        said = (_without_signals(turn.said, panel) for turn in reversed(turns) if turn.check is None)
        return next(filter(None, said), ""), ()
    if verdict := closing.verdict:
        if verdict.winner is None:
            return "", ()
        reasons = (ballot.reason for ballot in verdict.ballots if ballot.option == verdict.winner)
        return verdict.winner, tuple(dict.fromkeys(filter(None, reasons)))
    return _without_signals(closing.draft or closing.body, panel), ()


def _without_signals(text: str, panel: Panel) -> str:
    """Drops a last line that only ends the talk, such as "DONE"."""
    signals = [AGREED, *(condition.phrase for condition in panel.conditions if condition.phrase)]
    before, _, last = text.rstrip().rpartition("\n")
    return before.rstrip() if names.find(last, signals) else text
