"""What a message, a click or a reaction means while a run is live."""

from bot.slack.incoming import says_stop
from bot.slack.reading import leading_mention
from bot.store.incoming import Incoming
from groupchat.host import Command, Run, addressee, is_aside, read_command
from groupchat.host import events as e


def stops(incoming: Incoming, run: Run) -> bool:
    """A stop belongs to the run that was going when it was sent, however late it arrives."""
    if incoming.workflow:
        return False
    if incoming.kind == "click":
        return incoming.text == f"{run.number}:stop"
    return (incoming.kind == "stop" or says_stop(incoming)) and incoming.sent >= run.opened.sent


def is_for_colleagues(incoming: Incoming, text: str) -> bool:
    return is_aside(text) or (leading_mention(incoming.text) is not None and not incoming.mentioned)


def reply(incoming: Incoming, text: str, by: e.Person, run: Run) -> list[e.Event]:
    if command := read_command(text, run.panel.names):
        return _command(incoming, command, by, run)
    if not text:
        return []
    background = is_for_colleagues(incoming, text) or incoming.sent < run.opened.sent
    to = None if background else addressee(text, run.panel.names)
    kind = "background" if background else "reply"
    return [e.Said(id=incoming.id, sent=incoming.sent, by=by, text=text, to=to, kind=kind)]


def click(incoming: Incoming, by: e.Person, run: Run) -> list[e.Event]:
    number, *action = incoming.text.split(":")
    if number != str(run.number):
        return []
    match action:
        case ["pause" | "continue" | "wrap_up" as verb]:
            return _command(incoming, Command(verb), by, run)
        case ["answer", wait, index]:
            return [
                e.Answered(id=incoming.id, sent=incoming.sent, by=by, wait=waiting.id, choice=choice)
                for waiting in run.waits.values()
                for place, choice in enumerate(waiting.choices)
                if (str(waiting.id), str(place)) == (wait, index)
            ]
    return []


def _command(incoming: Incoming, command: Command, by: e.Person, run: Run) -> list[e.Event]:
    """Of a pause and a continue, the one sent last wins, in whatever order they arrive."""
    since = max(run.opened.sent, run.steered if command.verb in ("pause", "continue") else 0)
    if command.verb == "stop" or incoming.sent < since:
        return []
    return [e.Commanded(id=incoming.id, sent=incoming.sent, by=by, command=command.verb, to=command.agent)]
