"""One seat's turn, from being given the floor to the event that releases it."""

from groupchat import cards, replies, tasks
from groupchat import events as e
from groupchat.panel import Agent
from groupchat.state import Run, State
from groupchat.steps import Ask, Record, Steps, answer_to, record, wait_for


def take(state: State, run: Run, agent: Agent) -> Steps:
    if agent.seat == "person":
        # A reply is that seat's turn, so only a time-out gets past the wait.
        return wait_for(state, run, "seat", speaker=agent.name) or record(e.TalkEnded(reason=e.Reason.TIMED_OUT))
    checks = run.panel.is_checker(agent.name) and not run.openers
    key = run.key(f"turn:{agent.name}")
    if (text := answer_to(run, key)) is None:
        task, schema = tasks.check(run, agent) if checks else (tasks.turn(run, agent), None)
        return (Ask(key, "turn", agent, task, schema),)
    if checks:
        review = replies.read_review(text, tasks.criteria(run.panel))
        check = e.Check(approved=review.approved, open_points=review.open_points)
        return record(e.Turn(speaker=agent.name, text=cards.review(review), check=check))
    # A maker cannot pass, or there might be an approval with no draft.
    passes = replies.is_pass(text) and not run.panel.drafts
    return record(e.Passed(speaker=agent.name) if passes else e.Turn(speaker=agent.name, text=text))


def finished(steps: Steps) -> bool:
    """Whether all that is left of a turn is to release it."""
    return isinstance(steps[0], Record) and isinstance(steps[0].events[0], e.Turn | e.Passed)
