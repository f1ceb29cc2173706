"""How a run closes: with a summary, a verdict, findings or the final draft.

Each function records the card, or asks for the calls that it still needs. With no card to come, it gives no steps.
Where the budget refuses a call, the closing makes do with what it has.
"""

import random
import zlib
from dataclasses import replace
from functools import cache

from groupchat import events as e
from groupchat.answers.structured import read_structured
from groupchat.answers.words import note_under
from groupchat.cards import Card, DraftCard, FindingsCard, VerdictCard
from groupchat.cards.citations import Point, marked
from groupchat.cards.findings import SEVERITIES, Finding
from groupchat.cards.table import Table
from groupchat.names import distinct
from groupchat.panel import Voice
from groupchat.panel.copies import voters_of
from groupchat.poll.words import on_the_card
from groupchat.sources import plan as sources
from groupchat.sources.evidence import Evidence, checked_summary
from groupchat.speech.options import options_in
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Steps, answer_to, record
from groupchat.table import plan as tables
from groupchat.talk.termination import approval
from groupchat.verdict import calls, words
from groupchat.verdict.calls import Claim
from groupchat.verdict.firmness import weighed
from groupchat.verdict.options import on_the_ballot

_MOST_FINDINGS = 50


def closing_voices(run: Run) -> tuple[Voice, ...]:
    """Returns a voice for each call that it takes to close, and then to fill in the output if one is wanted."""
    panel, chair = run.panel, run.panel.moderator
    output = (chair,) if run.opened.output else ()
    if panel.drafts or panel.closing == "none":
        return output
    if panel.closing == "verdict":
        table = (chair,) if tables.is_due(run) else ()
        options = () if run.setup.compared else (chair,)
        return (*table, *options, *voters_of(panel), chair, *output)
    return (chair, *output)


def close(state: State, run: Run, reason: e.Reason) -> Steps:
    if not run.has_something_to_close:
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


def _closing(state: State, run: Run, card: Card, note: str = "", language: str = "") -> e.Closing:
    """`language` is the one that the card's writer named."""
    language = run.setup.language or language
    note += words.went_without(run.questions.unanswered, language)
    note += words.late_replies(run.audience.unheard)
    if line := sources.on_the_card(state, run):
        note += f"\n\n{line}"
    question = run.opened.text.strip() if isinstance(card, VerdictCard) else ""
    return e.Closing(
        speaker=run.panel.moderator.name,
        card=card,
        language=language,
        question=question,
        question_id=run.opened.question_id if question else "",
        team=on_the_card(run.poll, language) if run.poll and run.poll.closed else "",
        note=note,
        quotes_given=sum(point.found + point.missed for point in card.points),
        quotes_found=sum(point.found for point in card.points),
    )


def _summary(state: State, run: Run) -> Steps:
    key, chair = run.key("summary"), run.panel.moderator
    if (answer := run.work.answers.get(key)) is None:
        return (Ask(key, "closing", chair, calls.summary(run)),)
    if isinstance(answer, e.CallEnded) and answer.text:
        note = note_under(answer.text, answer.marks, chair.name)
        return record(_closing(state, run, checked_summary(state, run, answer.text), note))
    return ()


def _final_draft(state: State, run: Run) -> Steps:
    maker = run.panel.names[0]
    latest = next((move for move in reversed(run.talk.moves) if move.speaker == maker and move.text), None)
    if latest is None:
        return ()
    draft = calls.read_draft(latest.text or "")
    check = next((move.check for move in reversed(run.talk.moves) if move.check), None)
    is_checked = approval(run) is not None
    evidence, open_points = Evidence(state, run, draft=draft.text), check.open_points if check else ()
    card = DraftCard(
        draft=draft.text,
        syntax=draft.language,
        cut=latest.cut,
        is_approved=bool(is_checked and check and check.approved),
        points=tuple(evidence.check(point, proposes=True) for point in open_points),
        is_checked=is_checked,
    )
    return record(_closing(state, run, card))


def _findings(state: State, run: Run) -> Steps:
    key = run.key("findings")
    if key not in run.work.answers:
        return (Ask(key, "closing", run.panel.moderator, *calls.findings(run.panel)),)
    found = calls.Findings.read(answer_to(run, key) or "")
    if not found.is_readable:
        return _summary(state, run)
    evidence = Evidence(state, run, language=found.language)
    flaws = sorted(found.flaws, key=lambda flaw: SEVERITIES.index(flaw.severity))
    findings = tuple(
        Finding(
            severity=flaw.severity,
            problem=evidence.check(flaw.problem, flaw.quote, flaw.source),
            fix=evidence.check(flaw.fix, source=flaw.source, proposes=True),
        )
        for flaw in flaws[:_MOST_FINDINGS]
    )
    card = FindingsCard(overall=evidence.check(found.overall), findings=findings, more=len(flaws) - len(findings))
    note = words.broke_off({"list of findings": _was_cut(run, key)})
    return record(_closing(state, run, card, note, found.language))


def _was_cut(run: Run, key: str) -> bool:
    """Whether an answer stops short. A provider does not always report that, but unclosed JSON shows it."""
    answer = run.work.answers.get(key)
    if not isinstance(answer, e.CallEnded):
        return False
    found = read_structured(answer.text or "")
    return answer.cut or (found.value is not None and not found.exact)


def _verdict(state: State, run: Run) -> Steps:
    if steps := tables.before_the_vote(state, run, calls_after=len(voters_of(run.panel)) + 2):
        return steps
    count = _count_votes(run, state.table)
    if count is None:
        return () if run.setup.kind == "update" else _summary(state, run)
    if not isinstance(count, e.Verdict):
        return count
    read_all = sources.is_complete(state, run)
    verdict = weighed(count, has_open_questions=bool(run.questions.unanswered), read_all=read_all)
    key = _key_for(run, "write-up", [ballot.option for ballot in verdict.ballots])
    if key not in run.work.answers:
        return (Ask(key, "closing", run.panel.moderator, *calls.write_up(run, verdict)),)
    write_up = calls.WriteUp.read(answer_to(run, key) or "").without_copies(verdict)
    if left := [text for number, text in enumerate(run.questions.in_doubt, 1) if str(number) in write_up.unanswered]:
        run = replace(run, questions=replace(run.questions, unanswered=(*run.questions.unanswered, *left)))
        verdict = weighed(count, has_open_questions=True, read_all=read_all)
    card = _verdict_card(state, run, verdict, write_up)
    note = words.broke_off({"list of options": _was_cut(run, run.key("options")), "explanation": _was_cut(run, key)})
    return record(_closing(state, run, card, note, write_up.language))


def _count_votes(run: Run, table: Table | None) -> e.Verdict | Steps | None:
    """Returns the count, or the calls that it still needs. None means nothing to choose between, or no money."""
    voters, key = voters_of(run.panel), run.key("options")
    listed = distinct((*(run.setup.compared or run.setup.options), *(table.options if table else ())), key=str)
    if run.panel.ballot == "asked" and len(listed) < 2:
        listed = options_in(run.opened.text) or listed
    if not (run.setup.compared or (run.panel.ballot == "asked" and len(listed) > 1)):
        if key not in run.work.answers:
            asked = calls.options(run.panel, listed)
            return (Ask(key, "options", run.panel.moderator, *asked, followed_by=len(voters) + 1),)
        listed = on_the_ballot(run, listed, answer_to(run, key) or "")
    if len(listed) < 2:
        return None
    ruled_out = table.ruled_out if table else ()
    if not (options := tuple(option for option in listed if option not in ruled_out)):
        return e.Verdict(options=listed, ballots=(), voters=run.panel.voters, table=table)

    papers = {}
    for number, voter in enumerate(voters, 1):
        order = _shuffled(run, number, options)
        papers[_key_for(run, f"ballot:{number}", order)] = (voter, order)
    if unasked := [(key, *paper) for key, paper in papers.items() if key not in run.work.answers]:
        return tuple(
            Ask(key, "ballot", voter, *calls.ballot(run, voter, order), followed_by=1) for key, voter, order in unasked
        )
    if all(answer_to(run, key) is None for key in papers):
        return None
    ballots = (
        calls.Vote.read(answer_to(run, key) or "").counted(voter.name, order) for key, (voter, order) in papers.items()
    )
    return e.Verdict(options=options, ballots=tuple(ballots), voters=run.panel.voters, table=table)


def _key_for(run: Run, name: str, inputs: object) -> str:
    """Makes a key that changes with `inputs`, so that a stored answer is never read against other options or votes."""
    return run.key(f"{name}:{zlib.crc32(ascii(inputs).encode()):08x}")


def _shuffled(run: Run, voter: int, options: tuple[str, ...]) -> tuple[str, ...]:
    """Models favour the first option that they read, so each voter gets an order of its own."""
    return tuple(random.Random(f"{run.opened.seed}/{voter}").sample(options, len(options)))


def _verdict_card(state: State, run: Run, verdict: e.Verdict, write_up: calls.WriteUp) -> VerdictCard:
    """If the chair gives no reasons, those of the winning voters stand in."""
    by_voters = tuple(Claim(reason=ballot.reason) for ballot in verdict.ballots)
    winning = (Claim(reason=ballot.reason) for ballot in verdict.ballots if ballot.option == verdict.winner)
    reasons = write_up.reasons or tuple(dict.fromkeys(claim for claim in winning if claim.reason))
    made, language = run.tables.latest, run.setup.language or write_up.language
    earlier_table = made.earlier if made else None
    evidence = Evidence(state, run, options=verdict.options, tables=(verdict.table, earlier_table), language=language)

    @cache
    def points(claims: tuple[Claim, ...]) -> tuple[Point, ...]:
        return tuple(evidence.check(claim.reason, claim.quote, claim.source) for claim in claims)

    def texts(claims: tuple[Claim, ...]) -> tuple[str, ...]:
        return tuple(marked(point.text, point.unchecked, language) for point in points(claims))

    explained = {"assumptions": texts(write_up.assumptions), "would_change": " ".join(texts(write_up.would_change))}
    models = [run.calls.models.get(ballot.voter) for ballot in verdict.ballots]
    return VerdictCard(
        verdict=e.Verdict(**{**dict(verdict), **explained}),
        reasons=points(reasons),
        ballot_reasons=points(by_voters),
        objections=points(write_up.objection),
        would_change=points(write_up.would_change),
        next_steps=points(write_up.next_step),
        assumptions=points(write_up.assumptions),
        missing=points(tuple(Claim(reason=text) for text in verdict.missing)),
        unchecked=evidence.unchecked("\n".join(verdict.options)),
        earlier=state.tally.verdict if state.tally and run.setup.kind == "update" else None,
        earlier_table=earlier_table,
        lacks_its_table=made is not None and made.has_failed,
        changes=points(write_up.changed),
        one_model=len(models) > 1 and len(set(models)) == 1,
        read_all=sources.is_complete(state, run),
    )
