"""The words of a run's status message."""

from groupchat import Agent, wording
from groupchat import events as e
from groupchat.cost import cost
from groupchat.host import Phase, RunSnapshot

HOW_TO_STEER = "Reply to join in. You can ask it to wait, to go on for longer, to recap, or to seat another role."


def chosen_for(reason: str) -> str:
    return f"Why: {reason}"


def title(run: RunSnapshot) -> str:
    if run.setup.awaits_a_panel:
        return "New question"
    name = run.panel.name[0].upper() + run.panel.name[1:]
    if run.setup.kind == "update":
        return f"{name}, updating the verdict"
    return f"{name} follow-up" if run.setup.is_follow_up else name


def roster(run: RunSnapshot) -> str:
    """Personas that were written for this run are introduced."""
    if run.setup.awaits_a_panel or run.setup.kind == "short_answer" or run.setup.kind == "update":
        return ""
    if run.panel.name.endswith(wording.CAST_SUFFIX) and not run.setup.is_follow_up:
        return "; ".join(map(_introduction, run.panel.agents))
    return ", ".join(run.setup.roles or run.panel.names)


def _introduction(agent: Agent) -> str:
    if agent.description:
        return f"{agent.name} ({agent.description.rstrip('.')})"
    return agent.name


def progress(run: RunSnapshot) -> str:
    spent = run.settled
    if run.ended:
        why = wording.ending(run.ended)
        if run.ended.detail and run.ended.reason in (e.Reason.BUDGET, e.Reason.ABANDONED):
            why += f". {run.ended.detail.rstrip('.')}"
        if run.setup.kind == "short_answer" and run.ended.reason is e.Reason.MAX_TURNS:
            why = "answered"
        turns = "" if run.setup.kind == "update" and not run.turns else wording.counted(run.turns, "turn")
        return " · ".join(filter(None, (f"Ended: {why}", turns, cost(spent))))
    parts = [run.activity]
    if run.phase is not Phase.CLOSING and not run.setup.frames:
        parts.append(f"turn {min(run.turns + 1, run.most_turns)} of {run.most_turns}")
    if spent.tokens:
        parts.append(cost(spent))
    return " · ".join(parts)
