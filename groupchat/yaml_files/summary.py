"""Says many problems in a few lines, as when a file was written for another program."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from groupchat.yaml_files.problems import Problem, shorten
from groupchat.yaml_files.wording import FOREIGN_KEY, MISSING, UNKNOWN_KEY

_FEW_MISTAKES = 2
_MAX_LISTED = 5


@dataclass(frozen=True, slots=True)
class Example:
    kind: str
    """Such as "a panel file"."""
    text: str

    def __str__(self) -> str:
        return f"This is what {self.kind} looks like:\n{textwrap.indent(self.text.rstrip(), '  ')}"


def summarise(problems: Sequence[Problem], data: Any, model: type[BaseModel], example: Example) -> str:
    """What to say instead of the `problems` of the mapping `data`, or nothing if they are few."""
    if _is_something_else(problems, data, model):
        found, missing = _listed(_top_keys(problems, UNKNOWN_KEY)), " or ".join(_top_keys(problems, MISSING))
        cause = f"this is not {example.kind}: it has {found}, but no {missing}"
        return f"{Problem(problems[0].source, None, (), cause)}\n{example}"

    foreign = [problem for problem in problems if problem.message.startswith(FOREIGN_KEY)]
    # A key that is missing beside a foreign one probably goes by that name, which is one mistake.
    parents = {problem.path[:-1] for problem in foreign}
    mistakes = sum(problem.message != MISSING or problem.path[:-1] not in parents for problem in problems)
    if mistakes <= _FEW_MISTAKES:
        return ""
    alike: dict[object, list[Problem]] = {}
    for problem in problems:
        alike.setdefault(_likeness(problem, data), []).append(problem)
    lines = [str(_said_once(group)) for group in alike.values()]
    if len(foreign) > mistakes / 2:
        lines.append(str(example))
    return "\n".join(lines)


def _is_something_else(problems: Sequence[Problem], data: Any, model: type[BaseModel]) -> bool:
    """Whether it has none of the model's keys, or lacks a required one and has mostly foreign ones."""
    unknown, missing = _top_keys(problems, UNKNOWN_KEY), _top_keys(problems, MISSING)
    known = len(data) - len(unknown)
    # A required key that is only mistyped is not reported as missing.
    if unknown and not known and len(missing) == sum(field.is_required() for field in model.model_fields.values()):
        return True
    return bool(missing) and len(_top_keys(problems, FOREIGN_KEY)) > max(known, _FEW_MISTAKES)


def _top_keys(problems: Sequence[Problem], message: str) -> list[str]:
    return [str(each.path[0]) for each in problems if len(each.path) == 1 and each.message.startswith(message)]


def _likeness(problem: Problem, data: Any) -> object:
    """The same for one mistake in any entry of a list, even if its message opens with the entry's name."""
    message = problem.message
    match _value_at(problem, data):
        case {"name": str(name)}:
            message = message.removeprefix(name)
    return tuple(step if isinstance(step, str) else None for step in problem.path[:-1]), message


def _value_at(problem: Problem, data: Any) -> object:
    try:
        for step in problem.path:
            data = data[step]
    except (LookupError, TypeError):
        return None
    return data


def _said_once(group: list[Problem]) -> Problem:
    first, *others = group
    keys = [key for other in others for key in other.path[-1:] if isinstance(key, str) and key != first.path[-1]]
    lines = list(dict.fromkeys(str(other.line) for other in others if other.line != first.line))
    where = []
    if keys:
        where.append(f"for {_listed(keys)}")
    if lines:
        where.append(f"on {'line' if len(lines) == 1 else 'lines'} {_listed(lines)}")
    if others and not where:
        where.append("for the later entries")
    if not where:
        return first
    return replace(first, message=f"{first.message} (likewise {', '.join(where)})")


def _listed(items: Iterable[str]) -> str:
    names = [shorten(item) for item in dict.fromkeys(items)]
    if len(names) > _MAX_LISTED:
        names[_MAX_LISTED - 1 :] = [f"{len(names) - _MAX_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
