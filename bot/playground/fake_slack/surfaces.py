"""Each person's Home tab and open modal, and the triggers that let the app open one."""

import secrets
import time
from typing import Any

from bot.playground.fake_slack.form import OpenView
from bot.playground.fake_slack.refusal import Refusal
from bot.playground.fake_slack.viewlimits import check_view
from bot.playground.fake_slack.workspace import APP, BOT_ID, HISTORY, TEAM, Json, Workspace


class Surfaces:
    def __init__(self, workspace: Workspace) -> None:
        self.trigger_seconds = 3.0
        # Both by person.
        self.homes: dict[str, OpenView] = {}
        self.modals: dict[str, OpenView] = {}
        self._workspace = workspace
        # Whose it is and when it was issued, or nothing once it has been used.
        self._triggers: dict[str, tuple[str, float] | None] = {}

    def issue_trigger(self, user: str) -> str:
        trigger = f"{self._workspace.next_ts()}.{secrets.token_hex(8)}"
        self._triggers[trigger] = (user, time.monotonic())
        if len(self._triggers) > HISTORY:
            del self._triggers[next(iter(self._triggers))]
        return trigger

    def publish(self, user: str, view: Any, expected_hash: str | None) -> Json:
        if user not in self._workspace.people:
            raise Refusal("invalid_arguments", "user_id is not someone in this workspace")
        if user in self.homes:
            return self.redraw(self.homes[user], view, expected_hash)
        self.homes[user] = OpenView(_as_stored(view, "home"))
        return self.homes[user].view

    def open(self, trigger: str, view: Any) -> Json:
        stored = _as_stored(view, "modal")
        if trigger not in self._triggers:
            raise Refusal("invalid_trigger_id")
        if not (issued := self._triggers[trigger]):
            raise Refusal("exchanged_trigger_id")
        user, at = issued
        if time.monotonic() - at >= self.trigger_seconds:
            raise Refusal("expired_trigger_id")
        self._triggers[trigger] = None
        self.modals[user] = OpenView(stored)
        return stored

    def update(self, view_id: str, view: Any, expected_hash: str | None) -> Json:
        for form in (*self.modals.values(), *self.homes.values()):
            if form.view["id"] == view_id:
                return self.redraw(form, view, expected_hash)
        raise Refusal("not_found")

    def redraw(self, form: OpenView, view: Any, expected_hash: str | None = None) -> Json:
        stored = _as_stored(view, form.view["type"], form.view["id"])
        if expected_hash and expected_hash != form.view["hash"]:
            raise Refusal("hash_conflict")
        form.show(stored)
        return stored


def _as_stored(view: Any, kind: str, view_id: str | None = None) -> Json:
    check_view(view, kind)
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
