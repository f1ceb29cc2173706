"""Slack delivers late and out of order, so an act counts for the moment at which it was sent."""

from bot.slack.access import is_direct
from bot.slack.buttons import CommandButton, parse_button
from bot.slack.incoming import typed
from bot.store.incoming import Incoming
from groupchat import events as e
from groupchat.host import RunSnapshot, acts


def stops(incoming: Incoming, run: RunSnapshot, channel: str) -> bool:
    """A stop belongs to the run that was going when it was sent, however late it arrives."""
    if incoming.workflow:
        return False
    if incoming.kind == "click":
        return parse_button(incoming.text) == CommandButton(run.number, "stop")
    line = acts.Typed(typed(incoming), incoming.mentioned, private=is_direct(channel))
    is_stop = incoming.kind == "stop" or run.is_stopped_by(line)
    return is_stop and not predates(incoming, run)


def predates(incoming: Incoming, run: RunSnapshot) -> bool:
    """A button says which run it belongs to, so a click never does."""
    return incoming.kind != "click" and incoming.sent < run.opened.sent


def is_stale(incoming: Incoming, meaning: acts.Meaning, run: RunSnapshot | None) -> bool:
    if run is None or isinstance(meaning, acts.HostCommand):
        return False
    if isinstance(meaning, list) and any(isinstance(event, e.Voted) for event in meaning):
        return False
    if incoming.kind == "click" and isinstance(meaning, acts.Opening):
        return False
    if run.ended:
        # It was meant for the run that is over. The next run reads it from the thread.
        return incoming.sent <= max(run.opened.sent, run.ended.sent)
    match meaning:
        case [e.Commanded(command="pause" | "hold" | "continue"), *_] if incoming.sent < run.steered_at:
            return True  # Of a pause and a continue, the one sent last wins.
        case [e.Commanded() | e.Answered() | e.Extended() | e.TalkEnded() | e.Ended(), *_] | [_, e.Seated(), *_]:
            return predates(incoming, run)
    return False
