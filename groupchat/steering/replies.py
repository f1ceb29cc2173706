"""What people's replies and answers do to a live run."""

from groupchat import events as e
from groupchat import wording
from groupchat.acts import InputContext, Meaning, Notice, Rewrote
from groupchat.speech import phrases
from groupchat.speech.typed import addressee, is_thanks, split_panel
from groupchat.state import Phase, Run

MAX_REDOS = 2

_LONGEST_REQUEST = 120
"""A reply of more characters is taken to be about the subject."""
_MOST_SIDE_CALLS = 5
_END_OF_A_TEXT = 600


def earns_redo(run: Run) -> bool:
    """Whether new words have the turn under way written again. If not, the next turn has them."""
    if run.phase is Phase.CLOSING and run.ending.reopened:
        return False
    return not run.work.drafting or run.work.redos < MAX_REDOS


def could_answer(text: str, run: Run) -> bool:
    """Whether these few words could be the answer to the topic, or to a question in the last turns."""
    turns = (move.text[-_END_OF_A_TEXT:] for move in run.talk.moves[-len(run.panel.agents) :] if move.text)
    asked = (run.opened.text[:_END_OF_A_TEXT], run.opened.text[-_END_OF_A_TEXT:], *map(phrases.questions_in, turns))
    return phrases.echoes(text, " ".join(asked))


def _may_steer(text: str, run: Run) -> bool:
    """The small call does not see what was asked, so it never gets what could be an answer. One word always could."""
    if len(text) > _LONGEST_REQUEST or len(run.side_calls.open) >= _MOST_SIDE_CALLS or run.audience.wait_of("question"):
        return False
    if any(agent.seat == "person" for agent in run.panel.agents):
        return False  # It may be a line in a part that they are playing.
    return phrases.length_in_words(text) > 1 and not (
        is_thanks(text) or phrases.is_quoted(text) or could_answer(text, run)
    )


def reply(context: InputContext, text: str, *, aside: bool = False, listens: bool = False) -> list[e.Event]:
    """Logs a reply. With `listens`, a short one for no particular agent is also read for a request to the bot."""
    run = context.state.live
    if aside or run is None:
        return [context.signed(e.Said(text=text, kind="background"))]
    audience, to = run.audience, addressee(text, run.panel.names)
    resumes = audience.held_by is not None and audience.held_by.id == context.by.id
    resumes = resumes and context.sent >= audience.steered_at
    if run.phase is Phase.CLOSING and is_thanks(text) and not resumes:
        said = e.Said(text=text, kind="background")
    elif seat := audience.wait_of("seat"):
        said = e.Said(text=text, to=to, seat=seat.speaker, resumes=resumes)
    else:
        may_steer = listens and to is None and (resumes or not audience.paused) and _may_steer(text, run)
        said = e.Said(text=text, to=to, redo=earns_redo(run), resumes=resumes, may_steer=may_steer)
    return [context.signed(said)]


def answer(context: InputContext, wait: e.Waiting, choice: str) -> Meaning:
    if not context.may_act_for(wait.who):
        assert wait.who
        return Notice(wording.only_for(wait.who, "answer that"))
    if choice == "continue" and not wait.outlasts_run and context.run.audience.paused:
        return resume(context)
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
    return [edited, *(e.Edited(target=id_, redo=False) for id_ in act.removed)]
