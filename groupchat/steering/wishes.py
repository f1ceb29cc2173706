"""What comes of a reply once the small call has read it.

A request goes through the same handler as its command. Whatever the call leaves unsaid is settled as it is for a reply
that no call reads, so an answer that is late, refused or unreadable changes nothing.
"""

from groupchat import events as e
from groupchat import wording
from groupchat.acts import InputContext, Notice
from groupchat.catalog import PanelSet
from groupchat.names import find
from groupchat.speech.terms import terms
from groupchat.speech.typed import asked_about
from groupchat.state import Phase, Run, SideCall, State
from groupchat.steering import replies, words
from groupchat.steering.calls import SUBJECT, THIS_CHAT, Wish
from groupchat.steering.commands import BY_NAME, read_command
from groupchat.steering.controls import GivenCommand

_COMMAND_FOR = {
    "pause": "hold",
    "resume": "continue",
    "wrap_up": "wrap_up",
    "stop": "enough",
    "add_seat": "seat",
    "more_turns": "more_rounds",
    "summary": "summary",
}


def granted(state: State, side_call: SideCall, said: e.Said, wish: Wish) -> list[e.Event]:
    """Returns the events that the reply leads to. There are none while it has to wait for the panel to be seated."""
    run = state.run
    assert run and said.by, "only a person's reply is read"
    context = InputContext(said.by, PanelSet({}, {}, run.panel), seed=0, sent=said.sent, state=state)
    if not said.text:
        return [e.SideCallDone(key=side_call.key, answers=False)]  # It has been deleted.
    if run.ended:
        return _after_a_failure(context, run, side_call.key, said, wish)
    if (given := read_command(said.text)) and given.command.name == "seat":
        wish = Wish(action="add_seat", role=given.agent)  # It came before the panel was seated, and had to wait.
    if wish.request == "add_seat" and run.phase is Phase.CASTING:
        return []
    command = BY_NAME[_COMMAND_FOR[wish.request]] if wish.request else None
    if command and command.button and not said.is_for_the_bot and replies.could_answer(said.text, run):
        return [*_heard(context, side_call.key, said, Wish()), command.offered_to(said.by)]
    events = _heard(context, side_call.key, said, wish)
    context = context.after(events)
    if command is None:
        return [*events, *replies.reminder(context, is_about_the_subject=wish.about == SUBJECT)]
    if _came_too_late(context.run, side_call, wish.request):
        return events
    meaning = GivenCommand(command, agent=wish.role, number=wish.rounds, in_other_words=True).carry_out(context)
    if isinstance(meaning, Notice):
        return [*events, e.Noted(note=meaning.text) if meaning.public else context.tell(meaning.text)]
    assert isinstance(meaning, list)
    return [*events, *meaning]


def _heard(context: InputContext, key: str, said: e.Said, wish: Wish) -> list[e.Event]:
    """Settles whom the reply is put to, and whether it answers what the panel is waiting for."""
    run = context.run
    if (answers := wish.answers) is None:
        answers = said.answers and not wish.request and wish.about != THIS_CHAT
    agents = replies.addressable(context.state, run)
    to = asked_about(said.text, agents) if wish.to is None else find(wish.to, agents)
    is_made_up = set(terms(to or "")).isdisjoint(terms(said.text))  # Small models name someone for any reply.
    if is_made_up or said.to or wish.request or any(move.speaker == to for move in run.informed_moves):
        to = None
    chosen = run.work.chosen
    redo = bool(to and chosen and chosen.speaker != to and not run.audience.asked)
    withdrawals = replies.withdrawals(context, proposed_before=said.at) if answers else []
    return [e.SideCallDone(key=key, answers=answers, to=to, redo=redo), *withdrawals]


def _came_too_late(run: Run, side_call: SideCall, request: str) -> bool:
    """Whether a request to wait or to go on has been met or overruled while it was being read."""
    if request == "pause":
        return side_call.overtaken
    is_waiting_as_before = set(run.awaited) <= set(side_call.awaited) and bool(run.awaited) == bool(side_call.awaited)
    return request == "resume" and (side_call.paused_since or not is_waiting_as_before)


def _after_a_failure(context: InputContext, run: Run, key: str, said: e.Said, wish: Wish) -> list[e.Event]:
    """Only the host can open a run, so it is asked to."""
    done = e.SideCallDone(key=key, answers=not (wish.request or said.is_for_the_bot))
    requested = e.Requested(id=said.id, sent=said.sent, by=said.by, run=run.number, resumes=wish.request == "resume")
    if wish.request in ("stop", "pause", "wrap_up"):
        return [done, context.tell(wording.NOTHING_RUNNING)]
    if requested.resumes or said.is_for_the_bot:
        return [done, requested]
    if wish.about == SUBJECT:
        return [done]
    button = e.Button(label=wording.TRY_AGAIN, command="continue")
    return [done, e.Noted(note=words.STILL_FAILED, only_for=context.by, button=button)]
