"""Reading a model's answer as the pydantic model that a program asked for."""

import json
from typing import Any

from pydantic import BaseModel, PydanticUserError, ValidationError

from groupchat.answers.structured import read_structured
from groupchat.tools.results import cut_middle

_MOST_PROBLEMS = 5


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
