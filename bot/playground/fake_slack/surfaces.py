"""Each person's Home tab and open modal, and the triggers that let the app open one."""

import secrets
from dataclasses import dataclass, field

from bot.playground.fake_slack.workspace import APP, BOT_ID, TEAM, Json, Refusal

MAX_INPUT = 3_000
_IDENTIFY_AN_INPUT = ("action_id", "type", "options")

# For each type of element but a static select: the key of its initial value, and the key of its value when submitted.
_KEYS = {
    "plain_text_input": ("initial_value", "value"),
    "conversations_select": ("initial_conversation", "selected_conversation"),
    "users_select": ("initial_user", "selected_user"),
    "datepicker": ("initial_date", "selected_date"),
}


@dataclass
class OpenView:
    """A view as one person has it open: what they have entered, and what is wrong with it."""

    view: Json
    # Both by block id.
    typed: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    # An error that is about the whole form.
    trouble: str = ""

    @property
    def inputs(self) -> dict[str, Json]:
        return {block["block_id"]: block for block in self.view["blocks"] if block["type"] == "input"}

    def show(self, view: Json) -> None:
        """Replaces the view. What was entered stays wherever the block and its element are the same."""
        before = self.inputs
        self.view, self.errors, self.trouble = view, {}, ""
        self.typed = {
            key: self.typed[key]
            for key, block in self.inputs.items()
            if key in self.typed.keys() & before.keys()
            and all(block["element"].get(same) == before[key]["element"].get(same) for same in _IDENTIFY_AN_INPUT)
        }

    def value_of(self, block: Json) -> str:
        return self.typed.get(block["block_id"], _initial_value(block["element"]))

    def mistakes(self) -> dict[str, str]:
        return {key: why for key, block in self.inputs.items() if (why := _mistake(block, self.value_of(block)))}

    def with_state(self) -> Json:
        values = {
            key: {block["element"]["action_id"]: _state(block["element"], self.value_of(block))}
            for key, block in self.inputs.items()
        }
        return {**self.view, "state": {"values": values}}


def _initial_value(element: Json) -> str:
    if element["type"] == "static_select":
        return str(element.get("initial_option", {}).get("value", ""))
    key, _ = _KEYS[element["type"]]
    return str(element.get(key, ""))


def _mistake(block: Json, value: str) -> str | None:
    most = block["element"].get("max_length", MAX_INPUT)
    if not value:
        if block.get("optional"):
            return None
        return "Please complete this required field."
    if len(value) > most:
        return f"Please enter at most {most:,} characters."
    return None


def _state(element: Json, value: str) -> Json:
    kind = element["type"]
    if kind == "static_select":
        chosen = next((option for option in element["options"] if option["value"] == value), None)
        return {"type": kind, "selected_option": chosen}
    _, key = _KEYS[kind]
    return {"type": kind, key: value or None}


class Surfaces:
    def __init__(self) -> None:
        # Both by person.
        self.homes: dict[str, OpenView] = {}
        self.modals: dict[str, OpenView] = {}

    def issue_trigger(self, user: str) -> str:
        return f"{user}.{secrets.token_hex(8)}"

    def publish(self, user: str, view: Json, expected_hash: str | None) -> Json:
        if user in self.homes:
            return self.redraw(self.homes[user], view, expected_hash)
        self.homes[user] = OpenView(_as_stored(view))
        return self.homes[user].view

    def open(self, trigger: str, view: Json) -> Json:
        user, _, _ = trigger.partition(".")
        self.modals[user] = OpenView(_as_stored(view))
        return self.modals[user].view

    def update(self, view_id: str, view: Json, expected_hash: str | None) -> Json:
        for form in (*self.modals.values(), *self.homes.values()):
            if form.view["id"] == view_id:
                return self.redraw(form, view, expected_hash)
        raise Refusal("not_found")

    def redraw(self, form: OpenView, view: Json, expected_hash: str | None = None) -> Json:
        stored = _as_stored(view, form.view["id"])
        if expected_hash and expected_hash != form.view["hash"]:
            raise Refusal("hash_conflict")
        form.show(stored)
        return stored


def _as_stored(view: Json, view_id: str | None = None) -> Json:
    view_id = view_id or f"V{secrets.token_hex(5).upper()}"
    return {
        "private_metadata": "",
        "callback_id": "",
        **view,
        "id": view_id,
        "root_view_id": view_id,
        "team_id": TEAM,
        "app_id": APP,
        "app_installed_team_id": TEAM,
        "bot_id": BOT_ID,
        "hash": secrets.token_hex(8),
        "blocks": [_with_ids(block) for block in view["blocks"]],
        "state": {"values": {}},
    }


def _with_ids(block: Json) -> Json:
    """Fills in the ids that the app left out. As in Slack, they are new each time."""

    def named(element: Json) -> Json:
        return {"action_id": secrets.token_hex(3), **element}

    block = {"block_id": secrets.token_hex(3), **block}
    block |= {key: named(block[key]) for key in ("element", "accessory") if key in block}
    if block["type"] == "actions":
        block["elements"] = [named(element) for element in block["elements"]]
    return block
