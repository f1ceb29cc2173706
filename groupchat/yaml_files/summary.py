"""Says many problems in a few lines, as when a file was written for another program."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import BaseModel

from groupchat.yaml_files.problems import Problem, join_words, shorten

_FEW_MISTAKES = 2
_MAX_LISTED = 5


@dataclass(frozen=True, slots=True)
class Example:
    """A good file, to show to someone whose file is nothing like it. `kind` is a phrase such as "a panel file"."""

    kind: str
    text: str

    def __str__(self) -> str:
        return f"This is what {self.kind} looks like:\n{textwrap.indent(self.text.rstrip(), '  ')}"


def summarise(problems: Sequence[Problem], data: Any, model: type[BaseModel], example: Example) -> str:
    """Words what to say instead of the `problems` of the mapping `data`, or nothing if they are few."""
    unknown, missing = _top_keys(problems, "mistyped_key", "foreign_key"), _top_keys(problems, "missing_key")
    known = len(data) - len(unknown)
    # A required key that is only mistyped is not reported as missing.
    lacks_all = len(missing) == sum(field.is_required() for field in model.model_fields.values())
    mostly_foreign = len(_top_keys(problems, "foreign_key")) > max(known, _FEW_MISTAKES)
    if (unknown and not known and lacks_all) or (missing and mostly_foreign):
        cause = f"this is not {example.kind}: it has {_listed(unknown)}, but no {' or '.join(missing)}"
        return f"{Problem(problems[0].source, None, (), cause)}\n{example}"

    foreign = [problem for problem in problems if problem.kind == "foreign_key"]
    # A key that is missing beside a foreign one probably goes by that name, which is one mistake.
    parents = {problem.path[:-1] for problem in foreign}
    mistakes = sum(problem.kind != "missing_key" or problem.path[:-1] not in parents for problem in problems)
    if mistakes <= _FEW_MISTAKES:
        return ""
    alike: dict[object, list[Problem]] = {}
    for problem in problems:
        alike.setdefault(_likeness(problem, data), []).append(problem)
    lines = [_said_once(*group) for group in alike.values()]
    if len(foreign) > mistakes / 2:
        lines.append(str(example))
    return "\n".join(lines)


def _top_keys(problems: Sequence[Problem], *kinds: str) -> list[str]:
    return [str(problem.path[0]) for problem in problems if len(problem.path) == 1 and problem.kind in kinds]


def _likeness(problem: Problem, data: Any) -> object:
    """Gives the same value for one mistake in any entry of a list, even if its message opens with the entry's name."""
    try:
        message = problem.message.removeprefix(reduce(getitem, problem.path, data)["name"])
    except (LookupError, TypeError):
        message = problem.message
    return tuple(step if isinstance(step, str) else None for step in problem.path[:-1]), message


def _said_once(first: Problem, *others: Problem) -> str:
    if not others:
        return str(first)
    keys = [key for other in others for key in other.path[-1:] if isinstance(key, str) and key != first.path[-1]]
    lines = list(dict.fromkeys(str(other.line) for other in others if other.line != first.line))
    where = []
    if keys:
        where.append(f"for {_listed(keys)}")
    if lines:
        where.append(f"on {'line' if len(lines) == 1 else 'lines'} {_listed(lines)}")
    return f"{first} (likewise {', '.join(where) or 'for the later entries'})"


def _listed(items: Iterable[str]) -> str:
    names = [shorten(item) for item in dict.fromkeys(items)]
    if len(names) > _MAX_LISTED:
        names[_MAX_LISTED - 1 :] = [f"{len(names) - _MAX_LISTED + 1} more"]
    return join_words(names, "and")
