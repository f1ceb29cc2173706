"""Prints docs/api.md from `groupchat.__all__`. A test fails if that page differs, and `make docs` writes it."""

import ast
import enum
import inspect
import re
import typing
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pydantic import BaseModel

import groupchat
from groupchat.events import Logged

_HEAD = """\
# API reference

Every public name of `groupchat`, made from its source by `make docs`. [The library](library.md) shows how they go
together. [Panels](panels.md) explains a panel's keys, and [the config file](config-file.md) a provider's.
Updates that come from the log also have `v`, its format, and `at`, the time in seconds since the epoch.
"""


def _prose(text: str | None) -> str:
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in (text or "").split("\n\n"))


def _source_of(thing: Any) -> Any:
    return ast.parse(inspect.getsource(thing)).body[0]


def _ours(cls: type) -> list[type]:
    """With its bases, whose fields it has."""
    return [base for base in reversed(cls.__mro__) if base.__module__.startswith("groupchat")]


def _type(annotation: ast.expr) -> str:
    """Without the validators that `Annotated` carries."""

    class Bare(ast.NodeTransformer):
        def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
            if ast.unparse(node.value) == "Annotated" and isinstance(node.slice, ast.Tuple):
                return typing.cast(ast.AST, self.visit(node.slice.elts[0]))
            return self.generic_visit(node)

    return re.sub(r"\be\.", "", ast.unparse(Bare().visit(annotation)))


def _field_type(base: type, field: ast.AnnAssign) -> str:
    """An alias such as `Positive` is given as the type that it stands for."""
    module, written = inspect.getmodule(base), _type(field.annotation)

    def resolved(name: re.Match[str]) -> str:
        alias = getattr(module, name[0], None)
        while typing.get_origin(alias) is typing.Annotated:
            alias = typing.get_args(alias)[0]
        if isinstance(alias, type):
            return alias.__name__
        return _plain(alias) if typing.get_origin(alias) else name[0]

    return re.sub(r"(?<!['\w])[A-Z]\w+(?![\['\w])", resolved, written)


def _plain(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _plain(arguments[0])
    if origin is None:
        return "..." if annotation is ... else getattr(annotation, "__name__", repr(annotation))
    if origin is typing.Literal:
        return f"Literal[{', '.join(map(repr, arguments))}]"
    if origin is tuple:
        return f"tuple[{', '.join(map(_plain, arguments))}]"
    return " | ".join(map(_plain, arguments))


def _default(cls: type, name: str, field: ast.AnnAssign) -> str:
    if issubclass(cls, BaseModel):
        info = cls.model_fields[name]
        if info.is_required():
            return ""
        return f"{type(info.default).__name__}()" if isinstance(info.default, BaseModel) else repr(info.default)
    given = ast.unparse(field.value) if field.value else ""
    return "" if given.startswith("field(") else given


def _code(text: str) -> str:
    return f"`{text}`".replace("|", "\\|") if text else ""


def _fields(cls: type) -> Iterator[tuple[str, str]]:
    """Each one's name and row."""
    for base in (base for base in _ours(cls) if base is not Logged):
        for node, following in pairwise([*_source_of(base).body, None]):
            if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
                is_described = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
                about = " ".join(following.value.value.split()) if is_described else ""
                cells = (node.target.id, _field_type(base, node), _default(cls, node.target.id, node))
                yield node.target.id, f"| {' | '.join(map(_code, cells))} | {about} |"


def _call(name: str, function: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    if "property" in map(ast.unparse, function.decorator_list):
        return f"{name}: {_type(function.returns)}"
    arguments = re.sub(r"^(self|cls)\b(, )?|\be\.", "", ast.unparse(function.args))
    returns = "" if function.name == "__init__" else f" -> {_type(function.returns)}"
    return f"{'async ' if isinstance(function, ast.AsyncFunctionDef) else ''}{name}({arguments}){returns}"


def _methods(cls: type) -> Iterator[str]:
    for node in (node for base in _ours(cls) for node in _source_of(base).body):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not re.match("_(?!_init__)", node.name):
            name = cls.__name__ if node.name == "__init__" else f".{node.name}"
            yield f"- `{_call(name, node)}` {' '.join((ast.get_docstring(node) or '').split())}".rstrip()


def _section(name: str, thing: Any) -> list[str]:
    if inspect.isfunction(thing):
        return [f"`{_call(name, _source_of(thing))}`", _prose(thing.__doc__)]
    if not inspect.isclass(thing):
        return [f"One of: {', '.join(f'[{each.__name__}](#{each.__name__.lower()})' for each in thing.__args__)}."]
    about = _prose(ast.get_docstring(_source_of(thing)))
    if issubclass(thing, enum.Enum):
        return [about, ", ".join(f"`{member.name}`" for member in thing)]
    rows = dict(_fields(thing)).values()
    table = ["| Field | Type | Default | |", "|---|---|---|---|", *rows] if rows else []
    return [about, "\n".join(table), "\n".join(_methods(thing))]


def reference() -> str:
    sections = ((f"## {name}", *_section(name, getattr(groupchat, name))) for name in groupchat.__all__)
    return "\n\n".join([_HEAD.rstrip(), *(part for section in sections for part in section if part)]) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
