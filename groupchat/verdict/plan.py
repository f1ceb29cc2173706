"""How a run closes: with a summary, a verdict, findings or the final draft.

Each function records the card, or asks for the calls that it still needs. With no card to come, it gives no steps.
Where the budget refuses a call, the closing makes do with what it has.
"""

from typing import Any

from groupchat import events as e
from groupchat.answers import words as answers_words
from groupchat.answers.structured import read_structured
from groupchat.panel import Voice
from groupchat.panel.derive import voters_of
from groupchat.poll import plan as poll
from groupchat.prompting.language import language_of
from groupchat.sources import plan as sources
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Steps, answer_to, record
from groupchat.talk.termination import approval
from groupchat.verdict import calls, cards, evidence, voting
from groupchat.verdict.calls import Claim
from groupchat.verdict.verdict_card import Card, stated


def closing_voices(run: Run) -> tuple[Voice, ...]:
    """One for each call that it takes to close, and then to fill in the output if one is wanted."""
    panel, chair = run.panel, run.panel.moderator
    output = (chair,) if run.opened.output else ()
    if panel.drafts or panel.closing == "none":
        return output
    if panel.closing == "verdict":
        return (chair, *voters_of(panel), chair, *output)
    return (chair, *output)


def close(state: State, run: Run, reason: e.Reason) -> Steps:
    if not (run.talk.turns or run.opened.updates):
        return ()
    if run.panel.drafts:
        return _final_draft(state, run)
    if run.panel.closing == "verdict":
        return _verdict(state, run)
    if run.panel.closing == "findings":
        return _findings(state, run)
    if run.panel.closing == "summary" or reason is e.Reason.WRAPPED_UP:
        return _summary(state, run)
    return ()


def _card(state: State, run: Run, text: str, note: str = "", *, language: str = "", **fields: Any) -> e.Closing:
    note += cards.went_without(run.questions.unanswered, language or run.opened.language)
    note += cards.late_replies(run.audience.unheard)
    if line := sources.on_the_card(state, run):
        note += f"\n\n{line}"
    chair = run.panel.moderator.name
    return e.Closing(speaker=chair, text=text + note, note=note, **fields)


def _summary(state: State, run: Run) -> Steps:
    key, chair = run.key("summary"), run.panel.moderator
    if (answer := run.work.answers.get(key)) is None:
        return (Ask(key, "closing", chair, calls.summary(run.panel)),)
    if isinstance(answer, e.CallEnded) and answer.text:
        return record(_card(state, run, answer.text, answers_words.note(answer.text, answer.marks, chair.name)))
    return ()


def _final_draft(state: State, run: Run) -> Steps:
    maker = run.panel.names[0]
    latest = next((move for move in reversed(run.talk.moves) if move.speaker == maker and move.text), None)
    if latest is None:
        return ()
    draft = calls.read_draft(latest.text or "")
    last_check = next((move.check for move in reversed(run.talk.moves) if move.check), None)
    card = cards.final_draft(draft, approval(run), last_check, run.opened.language, cut=latest.cut)
    return record(_card(state, run, card, draft=draft.text))


def _findings(state: State, run: Run) -> Steps:
    key = run.key("findings")
    if key not in run.work.answers:
        return (Ask(key, "closing", run.panel.moderator, *calls.findings(run.panel)),)
    found = calls.Findings.read(answer_to(run, key) or "")
    if not found.is_readable:
        return _summary(state, run)
    overall, flaws = found.overall, found.flaws
    given, language = [flaw.quote for flaw in flaws if flaw.quote], language_of(run, found.language)
    places = evidence.places_of(state, run, given)
    card = cards.findings(overall, [(flaw, next(iter(places.get(flaw.quote, ())), None)) for flaw in flaws], language)
    note = cards.broke_off({"list of findings": _was_cut(run, "findings")})
    counts = {"quotes_given": len(given), "quotes_found": sum(quote in places for quote in given)}
    return record(_card(state, run, card, note, language=language, **counts))


def _verdict(state: State, run: Run) -> Steps:
    verdict = voting.hold(run)
    if verdict is None:
        return () if run.opened.updates else _summary(state, run)
    if not isinstance(verdict, e.Verdict):
        return verdict
    if run.key("write-up") not in run.work.answers:
        return (Ask(run.key("write-up"), "closing", run.panel.moderator, *calls.write_up(run, verdict)),)
    return record(_verdict_card(state, run, verdict), *poll.already_typed(state, run, verdict))


def _verdict_card(state: State, run: Run, verdict: e.Verdict) -> e.Closing:
    answer = answer_to(run, run.key("write-up")) or ""
    write_up = calls.WriteUp.read(answer)
    language = language_of(run, write_up.language)
    reasoned = [ballot for ballot in verdict.ballots if ballot.reason]
    if not write_up.reasons:
        winning = dict.fromkeys(
            Claim(reason=ballot.reason) for ballot in reasoned if (ballot.option,) == verdict.leaders
        )
        write_up = write_up.model_copy(update={"reasons": tuple(winning)})
    claims = [claim for part in vars(write_up).values() if isinstance(part, tuple) for claim in part]
    checked = evidence.check(
        state, run, [*claims, *(Claim(reason=ballot.reason) for ballot in reasoned)], verdict.options
    )
    models = [run.calls.models.get(ballot.voter) for ballot in verdict.ballots]
    before = state.poll.verdict if state.poll and run.opened.updates else None
    card = Card(verdict, write_up, checked, language, len(models) > 1 and len(set(models)) == 1, before)
    kept = {
        "assumptions": tuple(checked[claim].text for claim in write_up.assumptions),
        "would_change": " ".join(checked[claim].text for claim in write_up.would_change),
    }
    found = sum(len(checked[claim].found) for claim in claims)
    return _card(
        state,
        run,
        card.text(run.opened.text, read_all=sources.is_complete(state, run)),
        cards.broke_off({"list of options": _was_cut(run, "options"), "explanation": _was_cut(run, "write-up")}),
        language=language,
        verdict=verdict.model_copy(update=kept),
        question_id=(run.opened.source or run.opened.id) if stated(run.opened.text) else "",
        quotes_given=found + sum(checked[claim].missed for claim in claims),
        quotes_found=found,
    )


def _was_cut(run: Run, name: str) -> bool:
    """Whether an answer stops short. A provider does not always report that, but unclosed JSON shows it."""
    answer = run.work.answers.get(run.key(name))
    if not isinstance(answer, e.CallEnded):
        return False
    found = read_structured(answer.text or "")
    return answer.cut or (found.value is not None and not found.exact)
