"""The stand-in's Home tabs and modals, with Slack's limits on a view and on the trigger that opens one."""

import time

from bot.playground.fake_slack.surfaces import Surfaces
from bot.playground.fake_slack.workspace import HISTORY, Refusal
from tests.support.slack.viewlimits import check_view


class StrictSurfaces(Surfaces):
    def __init__(self, workspace):
        super().__init__()
        self.trigger_seconds = 3.0
        self._workspace = workspace
        # When each was issued, or None once it has been used.
        self._triggers = {}

    def issue_trigger(self, user):
        trigger = super().issue_trigger(user)
        self._triggers[trigger] = time.monotonic()
        if len(self._triggers) > HISTORY:
            del self._triggers[next(iter(self._triggers))]
        return trigger

    def publish(self, user, view, expected_hash):
        if user not in self._workspace.people:
            raise Refusal("invalid_arguments", "user_id is not someone in this workspace")
        if user not in self.homes:  # Otherwise it is redrawn, and checked then.
            check_view(view, "home")
        return super().publish(user, view, expected_hash)

    def open(self, trigger, view):
        check_view(view, "modal")
        if trigger not in self._triggers:
            raise Refusal("invalid_trigger_id")
        if self._triggers[trigger] is None:
            raise Refusal("exchanged_trigger_id")
        if time.monotonic() - self._triggers[trigger] >= self.trigger_seconds:
            raise Refusal("expired_trigger_id")
        self._triggers[trigger] = None
        return super().open(trigger, view)

    def redraw(self, form, view, expected_hash=None):
        check_view(view, form.view["type"])
        return super().redraw(form, view, expected_hash)
