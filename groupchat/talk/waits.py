"""The one way that a run waits for people."""

from groupchat import events as e
from groupchat.models import ToolCall
from groupchat.state import Run, State
from groupchat.state.steps import Steps, Wait, record
from groupchat.talk import words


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
    seconds: float | None = None,
) -> Steps:
    """Opens this wait, or holds on it if it is open. Gives no step once it is over.

    A kind of which several can be open at once needs a `key` for each.
    """
    key = key or kind
    if key in run.work.answers:
        return ()
    waiting = run.audience.waits.get(key)
    if waiting and (waiting.choices, waiting.speaker) == (choices, speaker):
        return (Wait(waiting),)
    deadline = run.clock + (seconds or run.panel.wait_timeout)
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
