"""Filling in the pydantic model that a program asked for. The chair does it last, so that it agrees with the card."""

from groupchat import events as e
from groupchat.state import Run
from groupchat.state.steps import Ask, Steps, Validate, fail
from groupchat.verdict import calls as verdict_calls
from groupchat.verdict import words

_TRIES = 2


def _keys(run: Run) -> list[tuple[str, str]]:
    """Of each try's call and its check. They hold the run's number, so that `continue` brings new tries."""
    calls = (run.key(f"output:{run.number}:{number}") for number in range(_TRIES))
    return [(key, f"{key}:checked") for key in calls]


def fill_in(run: Run) -> Steps:
    """No steps if none is wanted, there was no talk to fill it from, or it is done."""
    schema, earlier, problem = run.opened.output, "", ""
    if schema is None or not (run.talk.turns or run.ending.closing):
        return ()
    for key, check in _keys(run):
        answer, checked = run.work.answers.get(key), run.work.answers.get(check)
        if isinstance(answer, e.Refused):
            return fail(words.output_unpaid(schema["title"], answer.message))
        if not isinstance(answer, e.CallEnded):
            return (
                Ask(
                    key,
                    "output",
                    run.panel.moderator,
                    verdict_calls.output(run.panel, schema, earlier, problem),
                    schema,
                ),
            )
        if not isinstance(checked, e.Consulted):
            return (Validate(check, answer.text or ""),)
        if checked.error is None:
            return ()
        earlier, problem = answer.text or "", words.OUTPUT_CUT if answer.cut else checked.error
    return fail(words.output_unfit(schema["title"], problem))


def accepted(run: Run) -> str | None:
    """The answer that fitted, in a run that has kept it to its end."""
    for key, check in _keys(run) if run.ended else ():
        answer, checked = run.work.answers.get(key), run.work.answers.get(check)
        if isinstance(answer, e.CallEnded) and isinstance(checked, e.Consulted) and checked.error is None:
            return answer.text
    return None
