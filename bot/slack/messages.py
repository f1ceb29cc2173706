"""The shape of each message that we post: blocks, buttons, and whose name it goes under."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bot.slack import words
from bot.slack.api import Json
from bot.slack.markup import label, markdown_parts, mrkdwn, preview
from groupchat import Panel
from groupchat.host import Run, Voice
from groupchat.host import events as e

_ICONS = (
    "large_blue_circle",
    "large_orange_circle",
    "large_green_circle",
    "large_purple_circle",
    "red_circle",
)
_CHAIR_ICON = "scales"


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
        icon = {"icon_url" if self.icon.startswith("https:") else "icon_emoji": self.icon} if self.icon else {}
        return {
            "text": self.text,
            "blocks": list(self.blocks) or None,
            "username": self.username,
            "reply_broadcast": self.broadcast or None,
            **icon,
        }


def button(text: str, value: str, style: str | None = None) -> Json:
    """`value` is `RUN:VERB`, or `RUN:answer:WAIT:INDEX`: a button only ever acts on its own run."""
    shown = {"type": "plain_text", "text": label(text, 75)}
    return {"type": "button", "text": shown, "action_id": value, "value": value} | ({"style": style} if style else {})


def actions(*buttons: Json) -> list[Json]:
    return [{"type": "actions", "elements": list(buttons)}] if buttons else []


def _context(text: str) -> Json:
    return {"type": "context", "elements": [{"type": "mrkdwn", "text": text, "verbatim": True}]}


def markdown(text: str, *buttons: Json) -> list[Message]:
    """As many messages as `text` needs, with the buttons under the last."""
    parts = [Message(preview(part), [{"type": "markdown", "text": part}], part) for part in markdown_parts(text)]
    return [*parts[:-1], *(replace(last, blocks=[*last.blocks, *actions(*buttons)]) for last in parts[-1:])]


def spoken(panel: Panel, voice: Voice, text: str, *buttons: Json, as_persona: bool) -> list[Message]:
    if not as_persona:
        return markdown(f"**{voice.name}**\n\n{text}", *buttons)
    stock = _ICONS[panel.names.index(voice.name) % len(_ICONS)] if voice in panel.agents else _CHAIR_ICON
    name, icon = label(voice.name, 80), voice.icon or f":{stock}:"
    return [replace(part, username=name, icon=icon) for part in markdown(text, *buttons)]


def waiting(run_number: int, wait: e.Waiting) -> list[Message]:
    buttons = (
        button(choice if wait.kind == "pick" else words.CHOICES[choice], f"{run_number}:answer:{wait.id}:{index}")
        for index, choice in enumerate(wait.choices)
    )
    return markdown(words.waiting(wait), *buttons)


def waited(wait: e.Waiting, answer: e.Answered | None) -> Message:
    message = markdown(words.waiting(wait))[-1]
    return replace(message, blocks=[*message.blocks, _context(mrkdwn(words.answered(answer)))]) if answer else message


def status(run: Run, outcome_link: str | None = None, *, queued: int = 0) -> Message:
    heading = f"*{mrkdwn(words.title(run))}* · {preview(words.roster(run), 2000)}"
    line = preview(words.queued(queued) if queued else words.progress(run))
    linked = f"{line} · <{mrkdwn(outcome_link)}|{words.OUTCOME_LINK}>" if outcome_link else line
    blocks = [
        {"type": "section", "text": {"type": "mrkdwn", "text": heading, "verbatim": True}},
        _context(linked),
    ]
    if not run.ended:
        number = run.number
        blocks += actions(
            button(words.RESUME, f"{number}:continue", "primary")
            if run.paused
            else button(words.PAUSE, f"{number}:pause"),
            button(words.WRAP_UP, f"{number}:wrap_up"),
            button(words.STOP, f"{number}:stop", "danger"),
        )
    return Message(f"{mrkdwn(words.title(run))} · {line}", blocks, f"{words.title(run)} · {words.progress(run)}")
