"""What people are told about the panel that got their question, or why none could."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from groupchat.markdown.fences import fenced
from groupchat.yaml_files import FileError

_CAST_SUFFIX = ", your cast"
NOT_FRAMED = "the usual panel, for want of a usable choice from the model"
A_MATTER_OF_FACT = "a question of fact"
SHORT_ANSWER = "short answer"
RENAMED = "Someone here is called {old}, so the agent of that name speaks as {new}."
ROLES_UNREAD = (
    "If you asked for particular roles, I could not seat them: I got no usable list from the model. The panel's own "
    "seats have the question."
)
NO_OPTIONS = (
    "I could not make out two or more options, so there are no advocates and it is an open debate. To compare, name "
    "them: `compare: Postgres, MySQL or SQLite?`"
)


def cast_name(panel_name: str) -> str:
    return panel_name.removesuffix(_CAST_SUFFIX)[:45] + _CAST_SUFFIX


def fixed_seats(panel_name: str, roles: Iterable[str]) -> str:
    return (
        f"I cannot seat {', '.join(roles)}: the seats of {panel_name} each have a fixed part in its work. "
        "Start with `debate:` to have those roles discuss it."
    )


def no_room_for(names: Sequence[str], most: int) -> str:
    return f"There is room for {most} seats, so there is none for {', '.join(names)}." if names else ""


def not_played(people: Sequence[str], *, can_poll: bool) -> str:
    listed = " or ".join(name.lstrip("@") for name in people)
    hint = " To hear from them before the panel starts, ask with `poll`." if can_poll else ""
    return f"The panel will not speak for {listed}. They can reply in this thread.{hint}" if people else ""


def name_is_taken(name: str) -> str:
    return f"I cannot seat {name}: that is the name of whoever chairs this panel."


def broken_panel(error: FileError) -> str:
    """People in Slack need the file's name, not the server's folders."""
    source = error.problems[0].source
    mistakes = fenced(str(error).replace(source, Path(source).name))
    return f"That panel has a mistake, which its author or whoever runs this bot can fix.\n{mistakes}"


def default_is_unusable(name: str, error: FileError | None) -> str:
    why = "no longer exists." if error is None else f"cannot run. {broken_panel(error)}"
    remedy = "Start your question with another panel's name and a colon, or set another default on the app's Home tab."
    return f"The default panel here, {name}, {why}\n\n{remedy}"
