"""The one way that a run waits for people. The questions that agents ask in a round go out together, as one wait."""

from groupchat import events as e
from groupchat.models import ToolCall
from groupchat.panel import Panel
from groupchat.state import Run, State
from groupchat.state.steps import Steps, Wait, record
from groupchat.talk import words

_A_DAY, _TEN_MINUTES = 86_400, 600


def patience(panel: Panel, kind: e.WaitKind | None = None) -> float:
    """Returns the seconds that a wait lasts. A run can go on without an answer, so by default a question's is short."""
    if panel.wait_timeout is not None:
        return panel.wait_timeout
    return _TEN_MINUTES if kind == "question" else _A_DAY


def wait_for(
    state: State,
    run: Run,
    kind: e.WaitKind,
    choices: tuple[str, ...] = (),
    *,
    speaker: str | None = None,
    key: str | None = None,
    who: e.Person | None = None,
    call: ToolCall | None = None,
    prompt: str = "",
) -> Steps:
    """Opens this wait, or stays in it if it is open. Gives no step once it is over.

    A kind of which several can be open at once needs a `key` for each.
    """
    key = key or kind
    if key in run.work.answers:
        return ()
    waiting = run.audience.waits.get(key)
    if waiting and (waiting.choices, waiting.speaker) == (choices, speaker):
        return (Wait(waiting.deadline, e.Answered(wait=waiting.id, choice=None)),)
    deadline = run.clock + patience(run.panel, kind)
    waiting = e.Waiting(
        id=state.length,
        key=key,
        kind=kind,
        deadline=deadline,
        choices=choices,
        speaker=speaker,
        who=who,
        call=call,
        prompt=prompt,
    )
    return record(words.worded(waiting))


def put_questions(state: State, run: Run) -> Steps:
    """Puts the agents' open questions to people, and waits for the answer.

    A reply that comes before they are put is heard first. So is one to an agent, after which they are put again.
    """
    audience = run.audience
    if not run.questions.open or (audience.unheard and (audience.asked or not audience.wait_of("question"))):
        return ()
    prompt = words.questions(run.questions.open, patience(run.panel, "question"))
    return wait_for(state, run, "question", ("continue",), prompt=prompt)


def questions_after_a_round(state: State, run: Run) -> Steps:
    """In a graph there are no rounds: each turn builds on the one before."""
    round_is_over = len(run.moves_after_openings) % max(1, len(run.speakers)) == 0
    if round_is_over or run.panel.edges or run.questions.are_put:
        return put_questions(state, run)
    return ()
