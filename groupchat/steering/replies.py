"""What people's replies and answers do to a live run."""

import math
from collections.abc import Iterator

from groupchat import events as e
from groupchat import wording
from groupchat.acts import InputContext, Meaning, Notice, Rewrote, Typed
from groupchat.framing.plan import absent
from groupchat.speech import phrases
from groupchat.speech.terms import echoes
from groupchat.speech.typed import addressee, asked_about, is_thanks, split_panel
from groupchat.state import Phase, Run, State, is_long
from groupchat.steering import words

MAX_REDOS = 2

SHORT, _SHORT_WHILE_WAITING = 120, 600
"""A reply of more characters is taken to be about the subject."""
_MOST_AT_ONCE, _MOST_IN_A_RUN = 5, 40
"""Side calls are paid for from the run's budget, which a lively pause must not use up."""
_END_OF_A_TEXT = 600
_TO_GO_ON = {"pause": wording.CONTINUE, "question": wording.GO_ON_WITHOUT_IT}


def earns_redo(run: Run) -> bool:
    """Whether new words have the turn under way written again. If not, the next turn has them."""
    if run.phase is Phase.CLOSING and run.ending.reopened:
        return False
    return not run.work.drafting or run.work.redos < MAX_REDOS


def could_answer(text: str, run: Run) -> bool:
    """Whether these few words could be the answer to the topic, or to a question in the last turns."""
    turns = (move.text[-_END_OF_A_TEXT:] for move in run.talk.moves[-len(run.panel.agents) :] if move.text)
    asked = (run.opened.text[:_END_OF_A_TEXT], run.opened.text[-_END_OF_A_TEXT:], *map(phrases.questions_in, turns))
    return not run.audience.paused and echoes(text, " ".join(asked))


def addressable(state: State, run: Run) -> tuple[str, ...]:
    return (*run.panel.names, *(agent.name for agent in absent(state, run)))


def is_worth_reading(line: Typed, run: Run) -> bool:
    """Whether a line is short, and is the person's own words rather than a quotation, a file's name or their part."""
    is_short = len(line.text) <= (_SHORT_WHILE_WAITING if run.awaited else SHORT)
    is_in_role = any(agent.seat == "person" for agent in run.panel.agents) and not (run.ended or run.audience.paused)
    if line.has_files or phrases.is_quoted(line.text) or (is_in_role and not line.names_the_bot):
        return False
    has_room = len(run.side_calls.open) < _MOST_AT_ONCE and run.side_calls.count < _MOST_IN_A_RUN
    return is_short and has_room and bool(run.awaited or not is_thanks(line.text))


def reply(context: InputContext, line: Typed, *, is_read: bool = False, answers: bool = True) -> list[e.Event]:
    """Logs a reply. If it `is_read`, a small call settles whom it is put to and whether it answers."""
    run, text = context.state.live, line.text
    if line.aside or run is None:
        return [context.signed(e.Said(text=text, kind="background"))]
    audience, agents = run.audience, addressable(context.state, run)
    resumes = audience.held_by is not None and audience.held_by.id == context.by.id
    resumes = resumes and context.sent >= audience.steered_at
    if run.phase is Phase.CLOSING and is_thanks(text) and not (resumes or is_read):
        return [context.signed(e.Said(text=text, kind="background"))]
    seat, approval = audience.wait_of("seat"), audience.wait_of("approval")
    said = e.Said(
        text=text,
        to=addressee(text, agents) or (None if is_read or seat else asked_about(text, agents)),
        seat=seat.speaker if seat else None,
        redo=not seat and earns_redo(run),
        resumes=resumes,
        may_steer=is_read,
        answers=answers and (approval is None or (context.may_act_for(approval.who) and not is_thanks(text))),
        is_for_the_bot=line.names_the_bot,
    )
    return [context.signed(said), *(withdrawals(context) if said.answers and not is_read else ())]


def withdrawals(context: InputContext, proposed_before: float = math.inf) -> list[e.Event]:
    """Takes down the calls that wait for approval, since a reply may have changed what they should be."""
    waits = (wait for wait in context.run.audience.waits.values() if wait.call and wait.at <= proposed_before)
    return [e.Answered(by=context.by, sent=context.sent, wait=one.id, choice="deny", by_replying=True) for one in waits]


def reminder(context: InputContext, *, is_about_the_subject: bool = False) -> list[e.Event]:
    """Tells the person if the run is still waiting. Talk in a pause or at an approval is told so only once."""
    audience = context.run.audience
    kind = "pause" if audience.paused else next((wait.kind for wait in audience.waits.values()), "")
    is_answered_first = kind in ("question", "pick") and audience.asked and audience.unheard
    if kind not in words.STILL_WAITING or is_answered_first:
        return []
    if is_about_the_subject and kind in ("pause", "approval") and audience.unheard.count(context.by.name) > 1:
        return []
    button = e.Button(label=_TO_GO_ON[kind], command="continue") if kind in _TO_GO_ON else None
    return [e.Noted(note=words.STILL_WAITING[kind], only_for=context.by, button=button)]


def answer(context: InputContext, wait: e.Waiting, choice: str) -> Meaning:
    if not context.may_act_for(wait.who):
        assert wait.who
        return Notice(wording.only_for(wait.who, "answer that"))
    if choice == "continue" and context.run.audience.paused:
        resumed = resume(context)
        return [*resumed, *reminder(context.after(resumed))]
    return [context.signed(e.Answered(wait=wait.id, choice=choice))]


def resume(context: InputContext) -> list[e.Event]:
    return [context.signed(e.Commanded(command="continue"))]


def rewrite(context: InputContext, act: Rewrote) -> list[e.Event]:
    """No prompt can have had words that are not in the transcript, so changing those redoes nothing."""
    state, run, text = context.state, context.state.live, act.text
    if state.is_question(act.message):
        text = split_panel(text, context.panels.panels)[1] or text  # As when it was asked.
    changed = not state.material.shown.keys().isdisjoint(act.removed) or any(
        entry.id in act.removed or (entry.id == act.message and entry.text != text) for entry in state.entries
    )
    redo = changed and run is not None and earns_redo(run)
    edited = e.Edited(id=context.id, sent=context.sent, target=act.message, text=text, redo=redo)
    return [edited, *(e.Edited(target=id_, redo=False) for id_ in (*act.removed, *_results_that_go(state, act)))]


def _results_that_go(state: State, act: Rewrote) -> Iterator[str]:
    """Yields the tools' results that were fetched for a deleted question, or that code took from a removed source."""
    gone = {*act.removed, *(() if act.text else (act.message,))}
    changed = (one for one in state.entries if one.id in gone or (one.id == act.message and one.text != act.text))
    loses_a_paste = state.run is not None and any(is_long(entry, state.run) for entry in changed)
    loses_a_source = loses_a_paste or not gone.isdisjoint(state.material.shown)
    for entry in state.entries:
        if (tool := entry.tool) and (id_ := e.result_id(tool.use)) not in state.material.edits:
            read_the_sources = tool.call.name == "python" and "sources" in tool.call.arguments
            if entry.question in gone or (loses_a_source and read_the_sources):
                yield id_
