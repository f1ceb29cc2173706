"""Makes a tool of any Python function, from its name, docstring and annotations."""

import asyncio
import contextvars
import inspect
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeVar, overload

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from groupchat.models import ToolSpec
from groupchat.tools.calls import Tool, misfit_error, spec_name
from groupchat.tools.results import MAX_ERROR, Outcome, Result, cut_middle, redact, secrets_in

F = TypeVar("F", bound=Callable[..., Any])

_MARK = "__groupchat_tool__"


@dataclass(frozen=True)
class _Options:
    approval: bool = False
    repeatable: bool = False
    timeout: float = 60


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, approval: bool = False, repeatable: bool = False, timeout: float = 60) -> Callable[[F], F]: ...
def tool(
    function: F | None = None, /, *, approval: bool = False, repeatable: bool = False, timeout: float = 60
) -> F | Callable[[F], F]:
    """Says that a person must approve each call, that a call is safe to repeat, or how many seconds it may take."""
    if not timeout > 0:
        raise ValueError("timeout must be more than 0 seconds")

    def mark(function: F) -> F:
        setattr(function, _MARK, _Options(approval, repeatable, timeout))
        return function

    return mark if function is None else mark(function)


class _Untitled(GenerateJsonSchema):
    """Leaves titles out of a schema. A title only repeats the field's name, and every prompt would pay for it."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def function_tool(function: Callable[..., Any]) -> Tool:
    original = function.func if isinstance(function, partial) else function
    name = getattr(original, "__name__", type(original).__name__)
    options: _Options = getattr(function, _MARK, None) or getattr(original, _MARK, _Options())
    # What a partial binds is often a credential: the agent neither sees it nor may replace it.
    bound = function.keywords if isinstance(function, partial) else {}
    try:
        parameters = [
            parameter
            for parameter in inspect.signature(function, eval_str=True).parameters.values()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) and parameter.name not in bound
        ]
        model = _model_of(parameters)
        schema = model.model_json_schema(schema_generator=_Untitled)
    except Exception as error:
        reason = str(error).partition("\n")[0]
        raise TypeError(f"{name} cannot be a tool: its annotations must describe JSON values ({reason})") from error
    del schema["title"]

    async def perform(values: dict[str, Any]) -> Result:
        given = [value for _, value in _convert(model, values)]
        named = {parameter.name: value for parameter, value in zip(parameters, given, strict=True)}
        unnamed = [named.pop(each.name) for each in parameters if each.kind is each.POSITIONAL_ONLY]
        return await _run(partial(function, *unnamed, **named), options.timeout)

    spec = ToolSpec(spec_name(name), inspect.getdoc(original) or "", schema)
    return Tool(spec, options.approval, options.repeatable, partial(_convert, model), perform)


def _model_of(parameters: list[inspect.Parameter]) -> type[BaseModel]:
    """Builds the model of a call's arguments. Names go in aliases, since no field may be called `json` or `_id`."""
    fields: dict[str, Any] = {}
    for index, parameter in enumerate(parameters):
        annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[f"argument_{index}"] = (Annotated[annotation, Field(alias=parameter.name)], default)
    return create_model("Arguments", __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)


def _convert(model: type[BaseModel], values: dict[str, Any]) -> BaseModel:
    try:
        return model.model_validate_json(json.dumps(values))
    except ValidationError as error:
        raise misfit_error((fault["loc"], fault["msg"]) for fault in error.errors()) from None
    except Exception as error:
        raise misfit_error([((), _error_text(error))]) from None


async def _run(call: partial[Any], seconds: float) -> Result:
    limit = asyncio.timeout(seconds)
    try:
        async with limit:
            value = call() if inspect.iscoroutinefunction(call) else await _in_thread(call)
            if inspect.isawaitable(value):
                value = await value
    except (Exception, SystemExit) as error:
        if limit.expired():
            return Result(Outcome.UNKNOWN, f"The tool gave no answer in {seconds:g} s. It may have had an effect.")
        return Result(Outcome.FAILED, _error_text(error))
    return Result(Outcome.OK, redact(_as_text(value), secrets_in()))


async def _in_thread(call: Callable[[], Any]) -> Any:
    """Runs a call in a daemon thread of its own, so that a stuck one fills no pool and delays no exit."""
    future: Future[Any] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except StopIteration:
                future.set_exception(RuntimeError("the function raised StopIteration"))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), name="tool", daemon=True).start()
    return await asyncio.wrap_future(future)


def _error_text(error: BaseException) -> str:
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    return cut_middle(redact(text, secrets_in()), MAX_ERROR)


def _as_text(value: object) -> str:
    if value is None:
        return "Done."
    if isinstance(value, str):
        return value
    try:
        return to_json(value, fallback=str).decode()
    except ValueError:
        return repr(value)
