"""Testing a panel's conditions against a run."""

import re
from collections.abc import Iterable

from groupchat import names
from groupchat.answers.keywords import closing_line
from groupchat.events import Consulted, Reason
from groupchat.panel import Condition
from groupchat.state import Move, Run
from groupchat.state.steps import Consult, Steps, fail

_AGREEMENTS = ("agreed", "i agree")
_WORDS_SAMPLED = 30
_COURTESY = re.compile(
    r"(?:(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot| again| all| everyone| too)*"
    r"|you(?: ?re| are)(?: very| most)? welcome|any ?time|my pleasure|no problem|no worries|likewise|cheers"
    r"|you too|(?:glad|happy) (?:to|i could) help|(?:good ?)?bye|take care|have a (?:great|good|nice) day"
    r"|of course|and)(?: |$)"
)


def _key(run: Run, condition: Condition) -> str:
    place = next(index for index, other in enumerate(run.panel.conditions) if other is condition)
    return run.key(f"condition:{place}")


def consult(run: Run, conditions: Iterable[Condition | None]) -> Steps:
    """Returns the steps that must be done before `met` can judge these conditions."""
    steps = []
    for part in (part for condition in conditions if condition for part in condition.walk()):
        if part.python is None:
            continue
        answer = run.work.answers.get(_key(run, part))
        if not isinstance(answer, Consulted):
            steps.append(Consult(_key(run, part), part.python))
        elif answer.error:
            return fail(answer.error)
    return tuple(steps)


def met(run: Run, condition: Condition, *, to_end: bool = False) -> Reason | None:
    """Returns None if the condition is not met, and otherwise the reason that it would give for ending.

    A check or a result from before people's latest reply can still steer the talk, but is not enough `to_end` it.
    """
    evidence = run.informed_moves if to_end else run.talk.moves
    last = run.talk.moves[-1] if run.talk.moves else Move("", None)
    found: list[Reason | None] = []

    def test(is_met: object, reason: Reason = Reason.CONDITION) -> None:
        found.append(reason if is_met else None)

    if condition.says:
        words = re.compile(names.any_of(condition.says), re.IGNORECASE)
        test(any(map(words.search, run.talk.just_said)))
    if condition.phrase:
        test(not last.cut and closing_line(last.text or "") == closing_line(condition.phrase), Reason.STOP_PHRASE)
    if condition.speaker:
        test(last.speaker in condition.speaker)
    if condition.check:
        check = next((move.check for move in reversed(evidence) if move.check), None)
        wanted = condition.check == "approved"
        test(check and check.approved == wanted, Reason.APPROVED if wanted else Reason.NOT_APPROVED)
    if condition.tool:
        succeeded = next((move.succeeded for move in reversed(evidence) if move.succeeded is not None), None)
        test(succeeded is (condition.tool == "succeeded"))
    if condition.consensus:
        test(_all_agree(run), Reason.CONSENSUS)
    if condition.convergence:
        test(converged(run), Reason.CONVERGED)
    if condition.turns:
        test(run.talk.turns >= condition.turns)
    if condition.seconds:
        test(run.clock - run.begun_at >= condition.seconds, Reason.TIME_LIMIT)
    if condition.python:
        answer = run.work.answers[_key(run, condition)]
        test(isinstance(answer, Consulted) and answer.value)
    if condition.any:
        found.append(next(filter(None, (met(run, part, to_end=to_end) for part in condition.any)), None))
    found += [met(run, part, to_end=to_end) for part in condition.all]
    if not all(found):
        return None
    return next((reason for reason in found if reason is not Reason.CONDITION), Reason.CONDITION)


def _all_agree(run: Run) -> bool:
    """Whether every persona has agreed in so many words, with nothing else said by anyone since the first did."""
    agreeing = set()
    for move in reversed(run.informed_moves):
        if move.text is None:
            continue
        if move.cut or closing_line(move.text) not in _AGREEMENTS:
            break
        agreeing.add(move.speaker)
    return all(agent.name in agreeing for agent in run.panel.personas)


def converged(run: Run) -> bool:
    """Whether a whole round has added nothing, and no person has spoken in it."""
    size = max(2, len(run.speakers))
    recent = run.talk.moves[-3 * size :]
    latest = range(len(recent) - 1, len(recent) - 1 - size, -1)
    if len(recent) < size or run.audience.turns_without < sum(recent[at].text is not None for at in latest):
        return False
    return all(_adds_nothing(recent[at], recent[:at], run.panel.names) for at in latest)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _adds_nothing(move: Move, earlier: tuple[Move, ...], agents: tuple[str, ...]) -> bool:
    """Whether it is a pass, a courtesy, or an earlier turn again. One new word or figure counts as new."""
    if move.text is None:
        return True
    words = _words(move.text)
    if len(words) < 20:
        bare = " ".join(_words(re.sub(names.any_of(agents), "", move.text, flags=re.IGNORECASE)))
        if bare and not _COURTESY.sub("", bare):
            return True
    pairs = set(zip(["", *words], words, strict=False))
    for text in (before.text.casefold() for before in earlier if before.text):
        # The first test nearly always fails at once, and spares splitting every earlier turn into words.
        if all(word in text for word in words[:_WORDS_SAMPLED]) and set(words) <= set(other := _words(text)):
            shared = pairs & set(zip(["", *other], other, strict=False))
            if len(shared) >= 0.8 * len(pairs):
                return True
    return False
