"""The sizes and shapes that Slack accepts in a modal or on the Home tab."""

import json
from datetime import date
from typing import Any

from bot.playground.fake_slack.surfaces import MAX_INPUT
from bot.playground.fake_slack.workspace import Json, Refusal
from tests.support.slack import limits
from tests.support.slack.limits import check_string, check_text, require

MAX_BLOCKS = 100
MAX_OPTIONS = 100
MAX_BYTES = 250_000

# Slack takes these, but the stand-in has no code for them. It refuses them, so that none is silently ignored.
_UNSUPPORTED = {"external_id", "notify_on_close", "option_groups", "min_length"}


def check_view(view: Any, kind: str) -> None:
    try:
        _check_view(view, kind)
    except Refusal as refusal:
        raise Refusal("invalid_arguments", refusal.reason) from None
    if len(json.dumps(view, ensure_ascii=False).encode(errors="replace")) > MAX_BYTES:
        raise Refusal("view_too_large")


def _check_view(view: Any, kind: str) -> None:
    require(isinstance(view, dict) and view.get("type") == kind, f"view must be an object of type {kind}")
    _check_supported(view)
    blocks = view.get("blocks")
    require(limits.is_list_of_objects(blocks), "view needs blocks")
    require(len(blocks) <= MAX_BLOCKS, f"no more than {MAX_BLOCKS} blocks allowed")
    for block in blocks:
        require(block.get("type") != "markdown", "unsupported block type in a view: markdown")
        limits.check_block(block)
        if block["type"] == "input":
            _check_input(block)
    limits.check_unique([block["block_id"] for block in blocks if "block_id" in block], "block_id")
    for key, most in (("private_metadata", 3_000), ("callback_id", 255)):
        if view.get(key, "") != "":
            check_string(view[key], most, key)
    for key in ("title", "submit", "close"):
        if kind == "home":
            require(key not in view, f"a home view has no {key}")
        elif key in view or key == "title":
            check_text(view.get(key), 24, key, plain=True)
    if kind == "modal" and any(block["type"] == "input" for block in blocks):
        require("submit" in view, "a modal with an input block needs submit")


def _check_input(block: Json) -> None:
    check_text(block.get("label"), 2_000, "input label", plain=True)
    if "hint" in block:
        check_text(block["hint"], 2_000, "input hint", plain=True)
    element: Any = block.get("element")
    require(isinstance(element, dict), "an input needs an element")
    _check_supported(element)
    if "action_id" in element:
        check_string(element["action_id"], 255, "action_id")
    if "placeholder" in element:
        check_text(element["placeholder"], 150, "placeholder", plain=True)
    match element.get("type"):
        case "plain_text_input":
            _check_text_input(element)
        case "static_select":
            _check_select(element)
        case "conversations_select" | "users_select":
            for key in element.keys() & {"initial_conversation", "initial_user"}:
                check_string(element[key], 255, key)
        case "datepicker":
            if "initial_date" in element:
                require(is_date(element["initial_date"]), "initial_date must be a date written as YYYY-MM-DD")
        case other:
            require(False, f"the stand-in has no input of type {other}")


def _check_supported(part: Json) -> None:
    for key in _UNSUPPORTED:
        require(key not in part, f"the stand-in does not support {key}")


def _check_text_input(element: Json) -> None:
    most = element.get("max_length", MAX_INPUT)
    require(isinstance(most, int) and 1 <= most <= MAX_INPUT, f"max_length must be from 1 to {MAX_INPUT}")
    if element.get("initial_value", "") != "":
        check_string(element["initial_value"], most, "initial_value")


def _check_select(element: Json) -> None:
    for option in limits.checked_items(element, "options", MAX_OPTIONS):
        check_text(option.get("text"), 75, "option text", plain=True)
        check_string(option.get("value"), 150, "option value")
    if "initial_option" in element:
        require(element["initial_option"] in element["options"], "initial_option must be one of the options")


def is_date(value) -> bool:
    """Whether this is a real day written as YYYY-MM-DD, the only form that a date picker takes."""
    try:
        return bool(date.fromisoformat(value).isoformat() == value)
    except (TypeError, ValueError):
        return False


def why_impossible(element: dict, value: str) -> str | None:
    """Says why nobody could enter this value in Slack's client, or returns None if they could."""
    offered = [option["value"] for option in element.get("options", ())]
    if value and element["type"] == "static_select" and value not in offered:
        return f"has no option {value!r}. It has {offered}"
    if value and element["type"] == "datepicker" and not is_date(value):
        return f"takes a date written as YYYY-MM-DD, not {value!r}"
    return None
