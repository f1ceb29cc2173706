"""What a run does about its poll. It calls no model from the opening of the poll to its close."""

from groupchat import events as e
from groupchat.state import Run
from groupchat.state.steps import Invite, Steps, Wait, record

_LAST_DAY = 86_400


def hold(run: Run) -> Steps:
    """Has a poll that was asked for opened, and waits until it is over."""
    if run.setup.poll:
        return (Invite(run.setup.poll),)
    if (poll := run.open_poll) is None:
        return ()
    if not poll.silent:
        return record(e.PollClosed())
    # The deadline is first, so that a worker which finds both times past sends no reminder.
    closing = Wait(poll.opened.deadline, e.PollClosed())
    return (closing,) if poll.is_reminded else (closing, Wait(reminder_time(poll.opened), e.Reminded()))


def reminder_time(opened: e.PollOpened) -> float:
    """The reminder comes half way, or a day before the deadline if that is later."""
    return max((opened.at + opened.deadline) / 2, opened.deadline - _LAST_DAY)
