"""A view as one person has it open: what they have entered, and what is wrong with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.playground.fake_slack.viewlimits import MAX_INPUT, options_of
from bot.playground.fake_slack.workspace import Json


class Incomplete(ValueError):
    """Slack's own client would not send this form."""


@dataclass
class OpenView:
    view: Json
    # Both by block id.
    typed: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    trouble: str = ""

    @property
    def inputs(self) -> dict[str, Json]:
        return {block["block_id"]: block for block in self.view["blocks"] if block["type"] == "input"}

    def show(self, view: Json) -> None:
        """What was entered stays wherever the block and its element keep their ids."""
        before = self.inputs
        self.view, self.errors, self.trouble = view, {}, ""
        self.typed = {
            key: self.typed[key]
            for key, block in self.inputs.items()
            if key in self.typed
            and all(block["element"][same] == before[key]["element"][same] for same in ("action_id", "type"))
            and _can_hold(block["element"], self.typed[key])
        }

    def fill(self, values: Mapping[str, str]) -> None:
        inputs = self.inputs
        for key, value in values.items():
            if key not in inputs:
                raise LookupError(f"The view has no input {key!r}. It has {list(inputs)}.")
            if not _can_hold(inputs[key]["element"], value):
                offered = [option["value"] for option in options_of(inputs[key]["element"])]
                raise LookupError(f"The input {key!r} has no option {value!r}. It has {offered}.")
        self.typed |= values

    def value_of(self, block: Json) -> str:
        element = block["element"]
        initial = element.get("initial_value") or element.get("initial_conversation") or element.get("initial_user")
        return self.typed.get(block["block_id"], initial or element.get("initial_option", {}).get("value", ""))

    def mistakes(self) -> dict[str, str]:
        return {key: why for key, block in self.inputs.items() if (why := _mistake(block, self.value_of(block)))}

    def with_state(self) -> Json:
        values = {
            key: {block["element"]["action_id"]: _state(block["element"], self.value_of(block))}
            for key, block in self.inputs.items()
        }
        return {**self.view, "state": {"values": values}}


def _can_hold(element: Json, value: str) -> bool:
    return element["type"] != "static_select" or value in ("", *(each["value"] for each in options_of(element)))


def _mistake(block: Json, value: str) -> str | None:
    least, most = block["element"].get("min_length", 0), block["element"].get("max_length", MAX_INPUT)
    if not value:
        if block.get("optional"):
            return None
        return "Please complete this required field."
    if len(value) > most:
        return f"Please enter at most {most:,} characters."
    if len(value) < least:
        return f"Please enter at least {least:,} characters."
    return None


def _state(element: Json, value: str) -> Json:
    match kind := element["type"]:
        case "static_select":
            chosen = next((option for option in options_of(element) if option["value"] == value), None)
            return {"type": kind, "selected_option": chosen}
        case "conversations_select":
            return {"type": kind, "selected_conversation": value or None}
        case "users_select":
            return {"type": kind, "selected_user": value or None}
        case _:
            return {"type": kind, "value": value or None}
