"""What a live run is doing, in words for a status line."""

from groupchat import wording
from groupchat.retries import trying_again
from groupchat.state import Phase, Run


def activity(run: Run) -> str:
    if run.audience.paused:
        return f"Paused until {run.audience.held_by.name} replies" if run.audience.held_by else "Paused"
    if waits := run.audience.waits.values():
        if any(wait.call for wait in waits):
            return "Waiting for approval"
        return "Waiting for you"
    if trouble := trying_again(run):
        return trouble
    purposes = {call.purpose for call in run.calls.unsettled.values()}
    if run.reading.now and purposes.isdisjoint(("framing", "cast")):
        return wording.reading_progress(run.reading.now)
    if use := next((use for use in run.work.tool_uses if use.running), None):
        return f"{use.speaker} is running {use.call.name}…"
    match run.phase:
        case Phase.CASTING if run.setup.frames:
            return "Choosing who should answer…"
        case Phase.CASTING:
            return "Writing the cast…"
        case Phase.OPENING if run.talk.moves:
            return f"Openings to come: {', '.join(run.talk.openers)}…"
        case Phase.OPENING:
            return "Everyone is writing an opening…"
        case Phase.CLOSING if "ballot" in purposes:
            return "The judges are voting…" if run.panel.voters == "judges" else "The panel is voting…"
        case Phase.CLOSING:
            return f"{run.panel.moderator.name} is closing…"
    if run.work.chosen:
        return f"{run.work.chosen.speaker} is speaking…"
    if "pick" in purposes:
        return f"{run.panel.moderator.name} is picking a speaker…"
    return "Starting…"
