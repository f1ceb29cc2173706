"""The words of a run's status message."""

from groupchat import Agent, wording
from groupchat import events as e
from groupchat.cost import cost
from groupchat.host import Phase, Run, trying_again

HOW_TO_STEER = "Reply to join in. You can ask it to wait, to go on for longer, to recap, or to seat another role."


def _awaits_a_panel(run: Run) -> bool:
    return run.opened.frames in ("question", "panel")


def chosen_for(reason: str) -> str:
    return f"Why: {reason}"


def title(run: Run) -> str:
    if _awaits_a_panel(run):
        return "New question"
    name = run.panel.name[0].upper() + run.panel.name[1:]
    if run.opened.updates:
        return f"{name}, updating the verdict"
    return f"{name} follow-up" if run.opened.follow_up else name


def roster(run: Run) -> str:
    """Personas that were written for this run are introduced."""
    if _awaits_a_panel(run) or run.opened.short or run.opened.updates:
        return ""
    if run.panel.name.endswith(wording.CAST_SUFFIX) and not run.opened.follow_up:
        return "; ".join(map(_introduction, run.panel.agents))
    return ", ".join(run.opened.cast or run.panel.names)


def _introduction(agent: Agent) -> str:
    if agent.description:
        return f"{agent.name} ({agent.description.rstrip('.')})"
    return agent.name


def progress(run: Run) -> str:
    spent = run.calls.settled
    if run.ended:
        why = wording.ending(run.ended)
        if run.ended.detail and run.ended.reason in (e.Reason.BUDGET, e.Reason.ABANDONED):
            why += f". {run.ended.detail.rstrip('.')}"
        if run.opened.short and run.ended.reason is e.Reason.MAX_TURNS:
            why = "answered"
        turns = "" if run.opened.updates and not run.talk.turns else wording.counted(run.talk.turns, "turn")
        return " · ".join(filter(None, (f"Ended: {why}", turns, cost(spent))))
    parts = [_activity(run)]
    if run.phase is not Phase.CLOSING and not run.opened.frames:
        parts.append(f"turn {min(run.talk.turns + 1, run.last_turn)} of {run.last_turn}")
    if spent.tokens:
        parts.append(cost(spent))
    return " · ".join(parts)


def _activity(run: Run) -> str:
    if run.audience.paused:
        return f"Paused until {run.audience.held_by.name} replies" if run.audience.held_by else "Paused"
    if waits := run.audience.waits.values():
        if any(wait.call for wait in waits):
            return "Waiting for approval"
        return "Waiting for you"
    if trouble := trying_again(run):
        return trouble
    purposes = {call.purpose for call in run.calls.unsettled.values()}
    if run.intake.now and purposes.isdisjoint(("framing", "cast")):
        return wording.reading_progress(run.intake.now)
    if use := next((use for use in run.work.tool_uses if use.running), None):
        return f"{use.speaker} is running {use.call.name}…"
    match run.phase:
        case Phase.CASTING if run.opened.frames:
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
