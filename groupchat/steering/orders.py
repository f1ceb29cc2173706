"""What a command is, and what it is to give one. `commands` has the table, and `controls` what each does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from groupchat import wording
from groupchat.acts import HostCommand, InputContext, Meaning, Notice
from groupchat.state import Run

Handler = Callable[[InputContext, "Order"], Meaning]
When = Callable[[Run | None], bool]
"""It is given the discussion's latest run."""


def never(run: Run | None) -> bool:
    return False


def always(run: Run | None) -> bool:
    return True


def during_a_run(run: Run | None) -> bool:
    return run is not None and not run.ended


def nothing_running(context: InputContext, order: "Order") -> Meaning:
    return Notice(wording.NOTHING_RUNNING)


@dataclass(frozen=True)
class Command:
    name: str
    """What its button, a host's handler and the files in `text/languages` call it."""
    phrases: tuple[str, ...]
    """Its own words, as `command_words` gives them. The help shows the first."""
    help: str
    """Without any, the help leaves it out."""
    during: Handler | None = None
    """What it does to a live run. Without one, the host carries it out, whether a run is live or not."""
    between: Handler = nothing_running
    without_mention: When = during_a_run
    """When it counts though it was not addressed to the bot."""
    in_other_words: When = always
    """When ordinary speech can give it. At other times that is a reply or a topic."""
    example: str = ""
    """For the help, of one that has no words of its own."""
    takes_agent: bool = False
    takes_words: Callable[[str], str | None] | None = None
    """Given the rest of a message that starts with its word: what it is to act on, or None if that is only talk."""
    opens_a_run: bool = False
    """So its button is for after the run that it belongs to."""
    fits_a_role: bool = False
    """Someone who is playing a part might say it, so from them only the bare word is the command."""
    could_be_an_answer: bool = False
    """Said in other words, as "that's enough" is to "is 5k enough?"."""

    @property
    def steers(self) -> bool:
        return self.during is not None

    @property
    def usage(self) -> str:
        return self.example or (f"{self.phrases[0]} NAME" if self.takes_agent else self.phrases[0])


class Order(NamedTuple):
    """A command as someone gave it."""

    command: Command
    text: str = ""
    agent: str | None = None
    """Or the role that is to be one."""
    run: int | None = None
    """The run whose button was pressed, if one was."""
    number: int = 1
    in_other_words: bool = False
    """Not in the command's own, so people are told what was understood."""
    words: str = ""

    @property
    def could_be_talk(self) -> bool:
        """Colleagues might say this to one another."""
        return self.in_other_words or self.command.takes_words is not None

    def carry_out(self, context: InputContext) -> Meaning:
        if self.command.during is None:
            return HostCommand(self.command.name, self.run, self.words)
        if context.state.live:
            return self.command.during(context, self)
        return self.command.between(context, self)
