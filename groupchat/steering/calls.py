"""The model calls that run beside the talk: reading a short reply, and a summary so far."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from groupchat import events as e
from groupchat import names
from groupchat.answers.base import Answer, Line, Truth, cut_to
from groupchat.panel import Panel
from groupchat.prompting.calls import examples, small_call
from groupchat.prompting.frames import clip, frame
from groupchat.state import Run
from groupchat.state.steps import Ask

STEERING_SECONDS = 10
SUBJECT, THIS_CHAT = "the subject", "this chat"
_REPLY_TOKENS = 300
_ACTIONS = {
    "nothing": "it is about the subject: a fact, an opinion, a question, an answer or a proposal. Most messages are.",
    "pause": "the person wants the panel to wait for them.",
    "resume": "the person wants the panel to go on, to go ahead or to try again.",
    "wrap_up": "the person wants the panel to finish and give its conclusion now.",
    "stop": "the person wants the panel to stop talking.",
    "add_seat": "the person wants one more role to join this discussion. Give it as role, with no article.",
    "more_turns": "the person wants the panel to discuss for longer. Give how many rounds, if they say.",
    "summary": "the person wants a summary of the discussion so far.",
}
_GUIDE = (
    'How to describe a message:\n- about: "the subject" if it speaks of anything in the real world, even with words '
    'such as stop, pause, wait, enough or more. "this chat" only if it tells the panel itself what to do. If in doubt, '
    '"the subject".\n- action, one of:'
    + "".join(f"\n  - {action}: {meaning}" for action, meaning in _ACTIONS.items())
    + '\n- to: the one panelist who is asked to answer it. Usually "".'
    + "\n- answers: false, unless the task says what the panel is waiting for and the message gives that."
)
_EXAMPLES = (
    ("We have to stop the trial", SUBJECT, "nothing", "", 0, "", False),
    ("you lot can be quiet now", THIS_CHAT, "stop", "", 0, "", False),
    ("pause the rollout until Monday", SUBJECT, "nothing", "", 0, "", False),
    ("give me a bit, I am fetching it", THIS_CHAT, "pause", "", 0, "", False),
    ("right, I am back, off you go", THIS_CHAT, "resume", "", 0, "", False),
    ("what would a tester say? bring one in", THIS_CHAT, "add_seat", "Tester", 0, "", False),
    ("I want the Buyer's view on the rent", SUBJECT, "nothing", "", 0, "Buyer", False),
    ("Wir müssen das Projekt beenden", SUBJECT, "nothing", "", 0, "", False),
    ("cut to the chase, what is your answer?", THIS_CHAT, "wrap_up", "", 0, "", False),
    ("dig deeper for a couple of rounds", THIS_CHAT, "more_turns", "", 2, "", False),
    ("I just got here, fill me in", THIS_CHAT, "summary", "", 0, "", False),
    ("10k is enough (the panel had asked a question)", SUBJECT, "nothing", "", 0, "", True),
    ("不清楚 (the panel had asked a question)", SUBJECT, "nothing", "", 0, "", False),
)
_AWAITED: Mapping[e.Awaited, str] = {
    "pause": "The panel is paused, until someone tells it to go on.",
    "failure": "The discussion has broken off with an error, until someone tells it to try again.",
    "question": (
        "The panel has asked people a question. answers: true if the message gives a fact, a figure, a choice or a yes "
        'or no. It is false if they do not know, need time or ask something back. "Go on without it" is resume.'
    ),
    "approval": (
        "The panel is waiting for an action to be approved. answers: true if the message objects to the action, "
        "questions it or changes a detail of it. Agreeing to it is resume."
    ),
    "seat": "The panel is waiting for this person's line in a role play. answers: true if it could be that line.",
    "pick": "The panel is waiting to be told who speaks next.",
    "feedback": "The panel is waiting for feedback, or to be told to go on.",
    "ending": "The panel is about to finish, and has asked whether there is more to discuss.",
}
_OUTSIDE_THE_THREAD = (
    "The message was written outside the discussion's thread, so it may be a new question on another matter. "
    'That has the action "nothing", and answers is false.'
)


def _count(given: object) -> int:
    digits = str(given)[:3]
    return max(1, int(digits)) if digits.isdecimal() else 1


class Wish(Answer):
    """What a short reply asks of the bot, whom it is put to, and whether it gives what the panel is waiting for."""

    title = "steering"
    about: Line = ""
    action: Annotated[Line, AfterValidator(lambda action: names.canonical(action).replace(" ", "_"))] = ""
    role: Annotated[str, cut_to(60)] = ""
    rounds: Annotated[int, BeforeValidator(_count)] = 1
    to: Annotated[str, cut_to(60)] | None = None
    answers: Truth = None

    @property
    def request(self) -> str:
        """The action that is asked for, if any. Small models give one even for what is about the subject."""
        is_clear = self.action in _ACTIONS and self.about != SUBJECT and (self.role or self.action != "add_seat")
        return self.action if is_clear and self.action != "nothing" else ""


def steering(run: Run, key: str, reply: str, awaited: Sequence[e.Awaited], agents: Sequence[str] | None) -> Ask:
    """Builds the call that reads a reply. With no `agents`, it was written beside the thread of their discussion.

    It is told that the panel has asked a question, but never which: those are an agent's words.
    """
    schema = Wish.json_schema(about=(THIS_CHAT, SUBJECT), action=list(_ACTIONS), to=("", *(agents or ())))
    guide = f"{_GUIDE}\n\n{examples(list(schema['properties']), _EXAMPLES)}"
    lines = [
        f"A person wrote this to a panel ({', '.join(agents)})." if agents else _OUTSIDE_THE_THREAD,
        *([_AWAITED[kind] for kind in awaited] or ["The panel is talking, and is waiting for nothing."]),
        "Describe the message in JSON, as in the examples.",
    ]
    text = frame("person", clip(reply, _REPLY_TOKENS))
    return small_call(run, key, text, ("\n".join(lines), schema), STEERING_SECONDS, guide)


def summary_so_far(panel: Panel) -> str:
    """Asks for a summary. It leaves out the moderator's instructions, which are for the closing."""
    return (
        f"You are {panel.moderator.name}. Sum up the discussion so far in under 120 words: where each panelist "
        "stands, what people have added, and what is still open. It goes on after this, so conclude nothing."
    )
