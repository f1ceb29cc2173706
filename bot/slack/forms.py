"""The Block Kit shapes that forms and views are made of. Plain text is made inert here."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from bot.slack.api import Json
from bot.slack.markup import label

SAVE, CANCEL, CLOSE, NEXT, DONE = "Save", "Cancel", "Close", "Next", "Done"
MAX_INPUT = 3000
"""The most that Slack lets a text field hold."""
Values = Mapping[str, str]
"""What a modal's fields hold, by block id."""


def plain(text: str, limit: int) -> Json:
    return {"type": "plain_text", "text": label(text, limit) or "…"}


def header(text: str) -> Json:
    return {"type": "header", "text": plain(text, 150)}


def button(text: str, action: str, value: str | None = None, style: str | None = None) -> Json:
    return _given(type="button", text=plain(text, 75), action_id=f"home_{action}", value=value, style=style)


def text_field(
    block: str,
    title: str,
    value: str | None,
    limit: int = MAX_INPUT,
    *,
    lines: bool = False,
    optional: bool = True,
    hint: str | None = None,
) -> Json:
    """The value goes out exactly as it is, since nothing in a field is live."""
    element = _given(type="plain_text_input", initial_value=value or None, max_length=limit, multiline=lines)
    return field(block, title, element, optional=optional, hint=hint)


def choice_field(
    block: str, title: str, choices: Mapping[str, str], chosen: str | None, *, optional: bool = False
) -> Json:
    """One that is not `optional` starts at its first choice, if none is `chosen`."""
    options = {value: {"text": plain(text, 75), "value": value} for value, text in choices.items()}
    initial = options.get(chosen or "") or (None if optional else next(iter(options.values())))
    element = _given(type="static_select", options=list(options.values()), initial_option=initial)
    return field(block, title, element, optional=optional)


def field(block: str, title: str, element: Json, *, optional: bool = False, hint: str | None = None) -> Json:
    return _given(
        type="input",
        block_id=block,
        label=plain(title, 2000),
        element={**element, "action_id": "value"},
        optional=optional,
        hint=plain(hint, 2000) if hint else None,
    )


def modal(callback: str, title: str, blocks: Sequence[Json], submit: str | None = None, kept: object = None) -> Json:
    """`callback` and `kept` come back with the modal's submission."""
    return _given(
        type="modal",
        callback_id=callback,
        title=plain(title, 24),
        blocks=list(blocks),
        submit=plain(submit, 24) if submit else None,
        close=plain(CLOSE if submit in (None, DONE) else CANCEL, 24),
        private_metadata=json.dumps(kept or {}, ensure_ascii=False),
    )


def kept_in(view: Json) -> dict[str, str]:
    return dict(json.loads(view.get("private_metadata") or "{}"))


def values_in(view: Json) -> Values:
    def value(state: Json) -> str:
        entered = state.get("selected_option") or state
        keys = ("value", "selected_conversation", "selected_user", "selected_date")
        return next((str(entered[key]).strip() for key in keys if entered.get(key)), "")

    fields = (view.get("state") or {}).get("values") or {}
    return {block: value(state) for block, states in fields.items() for state in states.values()}


def at_fields(mistakes: Mapping[str, str]) -> dict[str, Any]:
    """The answer to a submission that keeps the modal open, with each mistake at its block."""
    return {"response_action": "errors", "errors": {block: label(text, 500) for block, text in mistakes.items()}}


def _given(**keys: Any) -> dict[str, Any]:
    return {name: value for name, value in keys.items() if value is not None}


class Mistakes(Exception):
    """What to show at each field, by block id."""

    def __init__(self, at: dict[str, str]) -> None:
        super().__init__(at)
        self.at = at
