"""How a run closes: with a summary, a verdict, findings or the final draft.

Each function records the card, or asks for the calls that it still needs. With no card to come, it gives no steps.
Where the budget refuses a call, the closing makes do with what it has.
"""

import random

from groupchat import events as e
from groupchat.flow import reading
from groupchat.flow.language import language_of
from groupchat.flow.termination import approval
from groupchat.panel import Panel
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Steps, answer_to, record
from groupchat.text import cards, parsing, prompts, sources, words


def calls_needed(panel: Panel) -> int:
    if panel.drafts:
        return 0
    return {"none": 0, "summary": 1, "findings": 1, "verdict": len(panel.personas) + 2}[panel.closing]


def close(state: State, run: Run, reason: e.Reason) -> Steps:
    if not run.talk.turns:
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


def _card(
    state: State,
    run: Run,
    text: str,
    note: str = "",
    *,
    language: str = "",
    verdict: e.Verdict | None = None,
    draft: str | None = None,
) -> Steps:
    note += cards.went_without(run.questions.unanswered, language or run.opened.language)
    note += cards.late_replies(run.audience.unheard)
    if line := reading.on_the_card(state, run):
        note += f"\n\n{line}"
    chair = run.panel.moderator.name
    return record(e.Closing(speaker=chair, text=text + note, note=note, verdict=verdict, draft=draft))


def _summary(state: State, run: Run) -> Steps:
    key, chair = run.key("summary"), run.panel.moderator
    if (answer := run.work.answers.get(key)) is None:
        return (Ask(key, "closing", chair, prompts.summary(run.panel)),)
    if isinstance(answer, e.CallEnded) and answer.text:
        return _card(state, run, answer.text, words.note(answer.text, answer.marks, chair.name))
    return ()


def _final_draft(state: State, run: Run) -> Steps:
    maker = run.panel.names[0]
    latest = next((move for move in reversed(run.talk.moves) if move.speaker == maker and move.text), None)
    if latest is None:
        return ()
    draft = parsing.read_draft(latest.text or "")
    last_check = next((move.check for move in reversed(run.talk.moves) if move.check), None)
    card = cards.final_draft(draft, approval(run), last_check, run.opened.language, cut=latest.cut)
    return _card(state, run, card, draft=draft.text)


def _findings(state: State, run: Run) -> Steps:
    key = run.key("findings")
    if key not in run.work.answers:
        return (Ask(key, "closing", run.panel.moderator, *prompts.findings(run.panel)),)
    answer = answer_to(run, key) or ""
    if (found := parsing.read_findings(answer)) is None:
        return _summary(state, run)
    overall, flaws = found
    places, language = sources.places_of(state, run, [flaw.quote for flaw in flaws]), language_of(run, answer)
    card = cards.findings(overall, list(zip(flaws, places, strict=True)), language)
    return _card(state, run, card, cards.broke_off({"list of findings": _was_cut(run, "findings")}), language=language)


def _verdict(state: State, run: Run) -> Steps:
    chair, voters = run.panel.moderator, run.panel.personas
    key = run.key("options")
    if key not in run.work.answers and not run.opened.compared:
        return (Ask(key, "options", chair, *prompts.options(run.panel), followed_by=len(voters) + 1),)
    options = run.opened.compared or parsing.read_options(answer_to(run, key) or "")
    if len(options) < 2:
        return _summary(state, run)

    papers = {run.key(f"ballot:{voter.name}"): (voter, _shuffled(run, voter.name, options)) for voter in voters}
    if unasked := [(key, *paper) for key, paper in papers.items() if key not in run.work.answers]:
        return tuple(Ask(key, "ballot", voter, *prompts.ballot(order), followed_by=1) for key, voter, order in unasked)
    if all(answer_to(run, key) is None for key in papers):
        return _summary(state, run)
    ballots = (
        parsing.read_ballot(answer_to(run, key) or "", voter.name, order) for key, (voter, order) in papers.items()
    )
    verdict = e.Verdict(options=options, ballots=tuple(ballots))

    key = run.key("write-up")
    if key not in run.work.answers:
        return (Ask(key, "closing", chair, *prompts.write_up(run, verdict)),)
    answer = answer_to(run, key) or ""
    language = language_of(run, answer)
    one_model = len(voters) > 1 and len({run.calls.models.get(voter.name) for voter in voters}) == 1
    card = cards.verdict(verdict, parsing.read_write_up(answer), language, one_model=one_model)
    note = cards.broke_off({"list of options": _was_cut(run, "options"), "explanation": _was_cut(run, "write-up")})
    return _card(state, run, card, note, language=language, verdict=verdict)


def _was_cut(run: Run, name: str) -> bool:
    answer = run.work.answers.get(run.key(name))
    return isinstance(answer, e.CallEnded) and (answer.cut or parsing.breaks_off(answer.text or ""))


def _shuffled(run: Run, voter: str, options: tuple[str, ...]) -> tuple[str, ...]:
    """Models favour the first option that they read, so each voter gets an order of its own."""
    return tuple(random.Random(f"{run.opened.seed}/{voter}").sample(options, len(options)))
