"""The values that buttons in threads carry. Slack keeps old messages, so no format here may change."""

from typing import NamedTuple


class CommandButton(NamedTuple):
    run: int
    command: str

    def __str__(self) -> str:
        return f"{self.run}:{self.command}"


class ChoiceButton(NamedTuple):
    run: int
    wait: int
    choice: int
    """The index among the wait's choices."""

    def __str__(self) -> str:
        return f"{self.run}:answer:{self.wait}:{self.choice}"


class PollButton(NamedTuple):
    """A button under a verdict. It works only while that verdict is the thread's latest."""

    poll: int
    action: str
    """`update`, `record`, or `vote` for the option whose index is `option`."""
    option: int = 0

    def __str__(self) -> str:
        return f"poll:{self.poll}:{self.action}:{self.option}"


class DecisionButton(NamedTuple):
    action: str
    """`amend` or `delete`. The inbox also gets `save` from the form, and `review` when that is due."""

    def __str__(self) -> str:
        return f"decision:{self.action}"


Button = CommandButton | ChoiceButton | PollButton | DecisionButton


def parse_button(value: str) -> Button | None:
    match value.split(":"):
        case [run, command] if run.isdecimal():
            return CommandButton(int(run), command)
        case [run, "answer", wait, choice] if all(map(str.isdecimal, (run, wait, choice))):
            return ChoiceButton(int(run), int(wait), int(choice))
        case ["poll", poll, action, option] if poll.isdecimal() and option.isdecimal():
            return PollButton(int(poll), action, int(option))
        case ["decision", action]:
            return DecisionButton(action)
    return None
