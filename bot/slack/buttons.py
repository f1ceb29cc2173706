"""What a button in a thread carries. Slack keeps old messages, so no spelling here may change."""

from typing import NamedTuple


class CommandButton(NamedTuple):
    run: int
    command: str

    def __str__(self) -> str:
        return f"{self.run}:{self.command}"


class ChoiceButton(NamedTuple):
    run: int
    wait: int
    place: int
    """Among the wait's choices."""

    def __str__(self) -> str:
        return f"{self.run}:answer:{self.wait}:{self.place}"


Button = CommandButton | ChoiceButton


def parse_button(value: str) -> Button | None:
    match value.split(":"):
        case [run, command] if run.isdecimal():
            return CommandButton(int(run), command)
        case [run, "answer", wait, place] if all(map(str.isdecimal, (run, wait, place))):
            return ChoiceButton(int(run), int(wait), int(place))
    return None
