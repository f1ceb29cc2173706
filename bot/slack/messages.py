"""The shape of each message that we post: blocks, buttons, and whose name it goes under.

Slack keeps old messages, so the format of a button's value may never change.
"""

import html
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from bot.slack import words
from bot.slack.api import Json
from bot.slack.markup import label, linked, markdown_parts, mrkdwn, mrkdwn_parts, preview, width
from groupchat import Panel
from groupchat import events as e
from groupchat.host import Phase, RunSnapshot
from groupchat.panel import Voice

_ICONS = (
    "large_blue_circle",
    "large_orange_circle",
    "large_green_circle",
    "large_purple_circle",
    "red_circle",
)
_CHAIR_ICON = "scales"
_ACTION_ID = 100
_SECTION, _ALL_SECTIONS, _MOST_SECTIONS = 3000, 12_400, 45


class CommandButton(NamedTuple):
    run: int
    command: str

    def __str__(self) -> str:
        return f"{self.run}:{self.command}"


class ChoiceButton(NamedTuple):
    run: int
    wait: int
    choice: int
    """The index among the wait's choices."""

    def __str__(self) -> str:
        return f"{self.run}:answer:{self.wait}:{self.choice}"


class TallyButton(NamedTuple):
    """A button under a verdict. It works only while that verdict is the thread's latest."""

    tally: int
    action: str
    """`update`, `record`, or `vote` for the option whose index is `option`."""
    option: int = 0

    def __str__(self) -> str:
        return f"poll:{self.tally}:{self.action}:{self.option}"


class PollButton(NamedTuple):
    """The button that opens a sealed poll's form."""

    seed: int
    """Its run's. Unlike the run's number, it is not used again after the thread has been erased."""

    def __str__(self) -> str:
        return f"sealed:{self.seed}"


class DecisionButton(NamedTuple):
    action: str
    """`amend`, `delete`, `split`, `later` or an outcome's result.

    The inbox also gets `save` from a form, `review` when one is due, and `replaced` or `restored` from a successor.
    """
    decision: str = ""
    """The decision's id. The last release's buttons have none."""
    note: str = ""
    """What an outcome's form starts with."""

    def __str__(self) -> str:
        return ":".join(filter(None, ("decision", *self)))


Button = CommandButton | ChoiceButton | TallyButton | PollButton | DecisionButton


def parse_button(value: str) -> Button | None:
    match value.split(":"):
        case [run, command] if run.isdecimal():
            return CommandButton(int(run), command)
        case [run, "answer", wait, choice] if all(map(str.isdecimal, (run, wait, choice))):
            return ChoiceButton(int(run), int(wait), int(choice))
        case ["poll", tally, action, option] if tally.isdecimal() and option.isdecimal():
            return TallyButton(int(tally), action, int(option))
        case ["sealed", seed] if seed.isdecimal():
            return PollButton(int(seed))
        case ["decision", action, *rest]:
            return DecisionButton(action, "".join(rest[:1]), ":".join(rest[1:]))
    return None


@dataclass(frozen=True)
class Message:
    text: str
    blocks: Sequence[Json]
    source: str = ""
    """The inert Markdown, to fall back on if Slack refuses the blocks."""
    username: str | None = None
    icon: str | None = None
    broadcast: bool = False

    def arguments(self) -> dict[str, Any]:
        arguments = {
            "text": self.text,
            "blocks": list(self.blocks) or None,
            "username": self.username,
            "reply_broadcast": self.broadcast or None,
        }
        if self.icon:
            key = "icon_url" if self.icon.startswith("https:") else "icon_emoji"
            arguments[key] = self.icon
        return arguments


def button(text: str, does: Button, style: str | None = None) -> Json:
    shown = {"type": "plain_text", "text": label(text, 75)}
    block = {"type": "button", "text": shown, "action_id": str(does)[:_ACTION_ID], "value": str(does)}
    if style:
        block["style"] = style
    return block


def actions(*buttons: Json) -> list[Json]:
    return [{"type": "actions", "elements": list(buttons)}] if buttons else []


def _verbatim(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def section(text: str) -> Json:
    """`text` is mrkdwn that is already inert, here and in a `context`."""
    return {"type": "section", "text": _verbatim(text)}


def context(text: str) -> Json:
    return {"type": "context", "elements": [_verbatim(text)]}


def markdown(text: str, *buttons: Json) -> list[Message]:
    """As many messages as `text` needs, with the buttons under the last."""
    parts = [Message(preview(part), [{"type": "markdown", "text": part}], part) for part in markdown_parts(text)]
    return [*parts[:-1], *(replace(last, blocks=[*last.blocks, *actions(*buttons)]) for last in parts[-1:])]


def sections(text: str) -> list[Message]:
    """`text` is mrkdwn, not yet escaped. Every surface is documented to take sections, and they hold a little more."""
    groups: list[list[str]] = []
    for part in mrkdwn_parts(text, _SECTION):
        if not groups or width("".join(groups[-1]) + part) > _ALL_SECTIONS or len(groups[-1]) == _MOST_SECTIONS:
            groups.append([])
        groups[-1].append(part)
    return [Message(preview(html.unescape(group[0])), list(map(section, group))) for group in groups]


def spoken(panel: Panel, voice: Voice, text: str, *buttons: Json, as_persona: bool) -> list[Message]:
    if not as_persona:
        return markdown(f"**{voice.name}**\n\n{text}", *buttons)
    stock = _ICONS[panel.names.index(voice.name) % len(_ICONS)] if voice in panel.agents else _CHAIR_ICON
    name, icon = label(voice.name, 80), voice.icon or f":{stock}:"
    return [replace(part, username=name, icon=icon) for part in markdown(text, *buttons)]


def waiting(run_number: int, wait: e.Waiting) -> list[Message]:
    buttons = (button(text, ChoiceButton(run_number, wait.id, place)) for place, text in enumerate(wait.labels))
    return markdown(wait.prompt, *buttons)


def hint(run_number: int, noted: e.Noted) -> Message:
    """A private note. Slack does not say whether it takes a `markdown` block there."""
    offer = [button(noted.button.label, CommandButton(run_number, noted.button.command))] if noted.button else []
    return Message(mrkdwn(noted.note), [section(mrkdwn(noted.note)), *actions(*offer)])


def waited(wait: e.Waiting, answer: e.Answered | None) -> Message:
    """The message that had the wait's buttons, without them."""
    message = markdown(wait.prompt)[-1]
    if answer is None:
        return message
    return replace(message, blocks=[*message.blocks, context(mrkdwn(words.answered(wait, answer)))])


def status(run: RunSnapshot, outcome_link: str | None = None, *, waiting_for: str = "") -> Message:
    title, progress = words.title(run), words.progress(run)
    heading = " · ".join(filter(None, (f"*{mrkdwn(title)}*", preview(words.roster(run), 2000))))
    if run.setup.why:
        heading += "\n" + preview(f"Why: {run.setup.why}")
    line = preview(waiting_for or progress)
    footer = f"{line} · {linked(outcome_link, words.OUTCOME_LINK)}" if outcome_link else line
    blocks = [section(heading), context(footer)]
    if not run.ended:
        blocks += _controls(run)
    is_open_talk = not run.panel.edges and run.panel.personas == run.panel.agents and run.most_turns > 1
    if is_open_talk and run.phase in (Phase.OPENING, Phase.TALK):
        blocks.append(context(words.HOW_TO_STEER))
    return Message(f"{mrkdwn(title)} · {line}", blocks, f"{title} · {progress}")


def _controls(run: RunSnapshot) -> list[Json]:
    stop = button(words.STOP, CommandButton(run.number, "stop"), "danger")
    if run.open_poll:
        return actions(stop)
    if run.paused:
        first = button(words.RESUME, CommandButton(run.number, "continue"), "primary")
    else:
        first = button(words.PAUSE, CommandButton(run.number, "pause"))
    wrap_up = button(words.WRAP_UP, CommandButton(run.number, "wrap_up"))
    return actions(first, wrap_up, stop)
