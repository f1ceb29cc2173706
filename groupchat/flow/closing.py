"""How a run closes: with a summary, a verdict or the final draft.

Each function records the card, or asks for the calls that it still needs. With no card to come, it gives no steps.
Where the budget refuses a call, the closing makes do with what it has.
"""

import random

from groupchat import events as e
from groupchat.flow import reading
from groupchat.flow.termination import approval
from groupchat.panel import Panel
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Steps, answer_to, record
from groupchat.text import parsing, prompts, words


def calls_needed(panel: Panel) -> int:
    if panel.drafts:
        return 0
    return {"none": 0, "summary": 1, "verdict": len(panel.personas) + 2}[panel.closing]


def close(state: State, run: Run, reason: e.Reason) -> Steps:
    if not run.talk.turns:
        return ()
    if run.panel.drafts:
        return _final_draft(state, run)
    if run.panel.closing == "verdict":
        return _verdict(state, run)
    if run.panel.closing == "summary" or reason is e.Reason.WRAPPED_UP:
        return _summary(state, run)
    return ()


def _card(
    state: State, run: Run, text: str, note: str = "", *, verdict: e.Verdict | None = None, draft: str | None = None
) -> Steps:
    note += words.late_replies(run.audience.unheard)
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
    return _card(state, run, words.final_draft(draft, approval(run), last_check, cut=latest.cut), draft=draft.text)


def _verdict(state: State, run: Run) -> Steps:
    chair, voters = run.panel.moderator, run.panel.personas
    key = run.key("options")
    if key not in run.work.answers:
        return (Ask(key, "options", chair, *prompts.options(run.panel), followed_by=len(voters) + 1),)
    options = parsing.read_options(answer_to(run, key) or "")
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
        return (Ask(key, "closing", chair, *prompts.write_up(run.panel, verdict)),)
    write_up = parsing.read_write_up(answer_to(run, key) or "")
    one_model = len(voters) > 1 and len({run.calls.models.get(voter.name) for voter in voters}) == 1
    card = words.verdict(verdict, write_up, one_model=one_model)
    return _card(
        state,
        run,
        card,
        words.broke_off(options=_was_cut(run, "options"), write_up=_was_cut(run, "write-up")),
        verdict=verdict,
    )


def _was_cut(run: Run, name: str) -> bool:
    answer = run.work.answers[run.key(name)]
    return isinstance(answer, e.CallEnded) and (answer.cut or parsing.breaks_off(answer.text or ""))


def _shuffled(run: Run, voter: str, options: tuple[str, ...]) -> tuple[str, ...]:
    """Models favour the first option that they read, so each voter gets an order of its own."""
    return tuple(random.Random(f"{run.opened.seed}/{voter}").sample(options, len(options)))
