"""What people's replies and answers do to a live run."""

from groupchat import events as e
from groupchat.flow.acts import InputContext, Meaning, Notice, Rewrote
from groupchat.state import Phase, Run
from groupchat.text import words
from groupchat.text.commands import addressee, is_thanks, split_panel

MAX_REDOS = 2


def earns_redo(run: Run) -> bool:
    """Whether new words have the turn under way written again. If not, the next turn has them."""
    if run.phase is Phase.CLOSING and run.ending.reopened:
        return False
    return not run.work.drafting or run.work.redos < MAX_REDOS


def reply(context: InputContext, text: str, *, aside: bool = False) -> list[e.Event]:
    run = context.state.live
    if aside or run is None or (run.phase is Phase.CLOSING and is_thanks(text)):
        said = e.Said(text=text, kind="background")
    elif seat := run.audience.wait_of("seat"):
        said = e.Said(text=text, to=addressee(text, run.panel.names), seat=seat.speaker)
    else:
        said = e.Said(text=text, to=addressee(text, run.panel.names), redo=earns_redo(run))
    return [context.signed(said)]


def answer(context: InputContext, wait: e.Waiting, choice: str) -> Meaning:
    if not context.may_act_for(wait.who):
        assert wait.who
        return Notice(words.only_for(wait.who, "answer that"))
    if choice == "continue" and context.run.audience.paused:
        return resume(context)
    return [context.signed(e.Answered(wait=wait.id, choice=choice))]


def resume(context: InputContext) -> list[e.Event]:
    return [context.signed(e.Commanded(command="continue"))]


def rewrite(context: InputContext, act: Rewrote) -> list[e.Event]:
    """No prompt can have held words that are not in the transcript, so changing those redoes nothing."""
    state, run, text = context.state, context.state.live, act.text
    if state.is_question(act.message):
        text = split_panel(text, context.panels.panels)[1] or text  # As when it was asked.
    changed = not state.material.shown.keys().isdisjoint(act.removed) or any(
        entry.id in act.removed or (entry.id == act.message and entry.text != text) for entry in state.entries
    )
    redo = changed and run is not None and earns_redo(run)
    edited = e.Edited(id=context.id, sent=context.sent, target=act.message, text=text, redo=redo)
    return [edited, *(e.Edited(target=id_, redo=False) for id_ in act.removed)]
