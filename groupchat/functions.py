"""Python functions inside a panel, which has to survive being written to a log."""

import asyncio
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema


@dataclass(frozen=True)
class Function:
    """A function given as itself, as `package.module:name` or as `file.py:name`. Only the reference is stored.

    Reading a panel file passes a validation context. Its `folder` is where files are looked for, and it is
    None for a file that is not the operator's, which may name no Python at all.
    """

    reference: str
    given: Callable[..., Any] | None = field(default=None, compare=False, repr=False)

    def resolve(self) -> Callable[..., Any]:
        """Gives the function itself, and imports it if only its reference is known."""
        if self.given is not None:
            return self.given
        source, _, name = self.reference.rpartition(":")
        module = _module_in(source) if source.endswith(".py") else importlib.import_module(source)
        found: object = reduce(getattr, name.split("."), module)
        if not callable(found):
            raise TypeError(f"{name} is not a function")
        return found

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, __: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        return core_schema.with_info_plain_validator_function(
            lambda value, info: cls.read(value, info.context),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda value: value.reference),
        )

    @classmethod
    def read(cls, value: object, context: Any) -> "Function":
        """Reads a callable or a reference. Raises ValueError."""
        if isinstance(value, Function):
            return value
        if callable(value):
            return cls(f"{value.__module__}:{getattr(value, '__qualname__', type(value).__name__)}", value)
        if not isinstance(value, str) or ":" not in value.strip(":"):
            raise ValueError("expected a Python function, as module:name or file.py:name")
        if not context or "folder" not in context:
            return cls(value)
        if context["folder"] is None:
            raise ValueError("only the operator's own panel files can name Python functions")
        source, _, name = value.rpartition(":")
        if source.endswith(".py"):
            source = str((context["folder"] / source).resolve())
        function = cls(f"{source}:{name}")
        try:
            function.resolve()
        except Exception as error:
            raise ValueError(f"could not load {value}: {error}") from error
        return function


@cache
def _module_in(path: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"_panel_{Path(path).stem}_{abs(hash(path))}", path)
    assert spec and spec.loader  # A path that ends in .py always has both.
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls a sync or async function. A sync one runs in a thread, so it holds up no stop and no other discussion."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    result = await asyncio.to_thread(function, *args, **kwargs)
    return await result if inspect.isawaitable(result) else result
