"""Filling in the pydantic model that a program asked for. The chair does it last, so that it agrees with the card."""

import json
from typing import Any

from pydantic import BaseModel, PydanticUserError, ValidationError

from groupchat import events as e
from groupchat.answers.structured import read_structured
from groupchat.state import Run
from groupchat.state.steps import Ask, Steps, Validate, fail
from groupchat.tools.results import cut_middle
from groupchat.verdict import calls, words

_TRIES = 2
_MOST_PROBLEMS = 5


def _keys(run: Run) -> list[tuple[str, str]]:
    """Lists the keys of each try's call and check. They have the run's number, so `continue` brings new tries."""
    tries = (run.key(f"output:{run.number}:{number}") for number in range(_TRIES))
    return [(key, f"{key}:checked") for key in tries]


def fill_in(run: Run) -> Steps:
    """Gives no steps if no output is wanted, there was no talk to fill it from, or it is done."""
    schema, earlier, problem = run.opened.output, "", ""
    if schema is None or not (run.talk.turns or run.ending.closing):
        return ()
    for key, check in _keys(run):
        answer, checked = run.work.answers.get(key), run.work.answers.get(check)
        if isinstance(answer, e.Refused):
            return fail(words.output_unpaid(schema["title"], answer.message))
        if not isinstance(answer, e.CallEnded):
            task = calls.output(run.panel, schema, earlier, problem)
            return (Ask(key, "output", run.panel.moderator, task, schema),)
        if not isinstance(checked, e.Consulted):
            return (Validate(check, answer.text or ""),)
        if checked.error is None:
            return ()
        earlier, problem = answer.text or "", words.OUTPUT_CUT if answer.cut else checked.error
    return fail(words.output_unfit(schema["title"], problem))


def accepted(run: Run) -> str | None:
    """Returns the answer that fitted, in a run that has kept it to its end."""
    for key, check in _keys(run) if run.ended else ():
        answer, checked = run.work.answers.get(key), run.work.answers.get(check)
        if isinstance(answer, e.CallEnded) and isinstance(checked, e.Consulted) and checked.error is None:
            return answer.text
    return None


class Misfit(Exception):
    """Its message says what is wrong with the answer, to the model and to the program alike."""


def schema_of(output: type[BaseModel]) -> dict[str, Any]:
    if not (isinstance(output, type) and issubclass(output, BaseModel)):
        raise TypeError(f"output must be a pydantic model, as a class, and not {cut_middle(repr(output), 80)}.")
    try:
        return {"title": output.__name__, **output.model_json_schema()}
    except PydanticUserError as error:
        raise TypeError(f"{output.__name__} cannot be written as JSON. {error.message}") from None


def filled_in(output: type[BaseModel], answer: str) -> BaseModel:
    """Nearly-JSON is taken only if it is whole, since a part could pass for all of it where fields have defaults."""
    try:
        json.loads(answer)
    except (ValueError, RecursionError):
        if (found := read_structured(answer)).exact:
            answer = json.dumps(found.value)
    try:
        return output.model_validate_json(answer)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:_MOST_PROBLEMS])
        raise Misfit("; ".join(cut_middle(problem.removeprefix(": "), 200) for problem in problems)) from None
