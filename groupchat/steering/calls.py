"""The model calls that run beside the talk: reading a short reply for a request, and a summary so far."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from groupchat import names
from groupchat.answers.base import Answer, Line, cut_to
from groupchat.panel import Panel
from groupchat.prompting.calls import examples, small_call
from groupchat.prompting.frames import frame
from groupchat.state import Run
from groupchat.state.steps import Ask

STEERING_SECONDS = 10
SUBJECT = "the subject"
_ACTIONS = {
    "nothing": "it is about the subject: a fact, an opinion, a question, an answer or a proposal. Most messages are.",
    "pause": "the person wants the panel to wait for them for a moment.",
    "wrap_up": "the person wants the panel to finish and give its conclusion now.",
    "stop": "the person wants the panel to stop talking.",
    "add_seat": "the person wants one more role to join this discussion. Give it as role, with no article.",
    "more_turns": "the person wants the panel to discuss for longer. Give how many rounds, if they say.",
    "summary": "the person wants a summary of the discussion so far.",
}
_STEERING = (
    'How to describe a message:\n- about: "the subject" if it speaks of anything in the real world, even with words '
    'such as stop, pause, wait, enough or more. "this chat" only if it tells the panel itself what to do. If in doubt, '
    '"the subject".\n- action, one of:' + "".join(f"\n  - {action}: {meaning}" for action, meaning in _ACTIONS.items())
)
_STEERING_EXAMPLES = (
    ("We have to stop the trial", "the subject", "nothing", "", 0),
    ("you lot can be quiet now", "this chat", "stop", "", 0),
    ("pause the rollout until Monday", "the subject", "nothing", "", 0),
    ("give me a bit, I am fetching it", "this chat", "pause", "", 0),
    ("wait, the rent is higher than that", "the subject", "nothing", "", 0),
    ("what would a tester say? bring one in", "this chat", "add_seat", "Tester", 0),
    ("we need to hire two more testers", "the subject", "nothing", "", 0),
    ("Wir müssen das Projekt beenden", "the subject", "nothing", "", 0),
    ("cut to the chase, what is your answer?", "this chat", "wrap_up", "", 0),
    ("10k is enough to finish the audit", "the subject", "nothing", "", 0),
    ("dig deeper for a couple of rounds", "this chat", "more_turns", "", 2),
    ("I just got here, fill me in", "this chat", "summary", "", 0),
    ("应该停止这个项目", "the subject", "nothing", "", 0),
)


def _count(given: object) -> int:
    digits = str(given)[:3]
    return max(1, int(digits)) if digits.isdecimal() else 1


class Wish(Answer):
    """What a short reply asks of the bot, if anything."""

    title = "steering"
    about: Line = ""
    action: Annotated[Line, AfterValidator(lambda action: names.canonical(action).replace(" ", "_"))] = ""
    role: Annotated[str, cut_to(60)] = ""
    rounds: Annotated[int, BeforeValidator(_count)] = 1


def steering(run: Run, key: str, reply: str) -> Ask:
    schema = Wish.json_schema(about=("this chat", SUBJECT), action=list(_ACTIONS))
    guide = f"{_STEERING}\n\n{examples(list(schema['properties']), _STEERING_EXAMPLES)}"
    task = f"A person wrote this to a panel ({', '.join(run.panel.names)}). Describe it in JSON, as in the examples."
    return small_call(run, key, frame("person", reply), (task, schema), STEERING_SECONDS, guide)


def summary_so_far(panel: Panel) -> str:
    """Asks for a summary. It leaves out the moderator's instructions, which are for the closing."""
    return (
        f"You are {panel.moderator.name}. Sum up the discussion so far in under 120 words: where each panelist "
        "stands, what people have added, and what is still open. It goes on after this, so conclude nothing."
    )
