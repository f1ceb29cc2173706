"""What happens when someone opens the tab, presses one of its buttons or submits a modal."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bot import audit
from bot.decisions import search
from bot.decisions import words as decision_words
from bot.decisions.record import meant_by
from bot.decisions.store import load_many
from bot.home import modals, words
from bot.home.form import MORE, Form, rows_in, values_of
from bot.home.rights import NotAllowed, Rights
from bot.home.tab import tab
from bot.intake import Intake, act
from bot.services import Services
from bot.slack.api import Json, SlackError
from bot.slack.forms import Mistakes, Values, at_fields, kept_in, values_in
from bot.slack.markup import mrkdwn
from bot.slack.messages import DecisionButton, section
from bot.slack.people import channels_of, lacking_for_channels
from bot.store import team
from bot.store.database import RedisUnavailable, Thread
from bot.store.team import ChannelSettings, Conflict, StoredPanel
from bot.workspace.panels import panel_set_for
from bot.workspace.rules import forbidden, is_reserved
from groupchat import Panel
from groupchat.catalog import as_file
from groupchat.host import read_command
from groupchat.names import canonical
from groupchat.panel import MAX_AGENTS

log = logging.getLogger(__name__)

_FIRST_ROWS = 2
_REDRAW_SECONDS = 1.5
"""Slack waits three seconds for an acknowledgement, and a change that is stored must not seem to have failed."""
_CONFLICTS = {Conflict.CHANGED: words.CHANGED, Conflict.TAKEN: words.TAKEN, Conflict.FULL: words.FULL}
_FIRST_FIELD = {"home_panel": "name", "home_pick_channel": "channel", "home_channel": "brief", "home_search": "words"}


class Home:
    """Answers what people do on the Home tab and in its modals."""

    def __init__(self, services: Services, intake: Intake) -> None:
        self._services, self._db, self._intake = services, services.db, intake
        self._second_tries: dict[str, asyncio.Task[bool]] = {}

    async def aclose(self) -> None:
        for task in (waiting := list(self._second_tries.values())):
            task.cancel()
        await asyncio.gather(*waiting, return_exceptions=True)

    async def opened(self, user: str, deleting: str = "") -> None:
        """Draws the tab. It leaves out the decision with the id `deleting`, which a worker is about to delete.

        If Slack does not list the person's channels in time, the tab opens without them and is drawn again later.
        """
        if await self._draw(user, deleting) and user not in self._second_tries:
            task = self._second_tries[user] = asyncio.create_task(self._draw(user, deleting, patiently=True))
            task.add_done_callback(lambda _: self._second_tries.pop(user))

    async def _draw(self, user: str, deleting: str, *, patiently: bool = False) -> bool:
        """Publishes the tab, and returns whether it lacks channels that Slack may list on another try."""
        slack, is_incomplete = self._services.slack, False
        try:
            rights = await Rights.of(self._services, user)
            joined = await channels_of(slack, user, patiently=patiently)
            blocks = await tab(rights, joined, deleting)
            is_incomplete = joined is None and not lacking_for_channels(slack.me)
        except (NotAllowed, RedisUnavailable) as error:
            blocks = [section(mrkdwn(_why(error)))]
        await self._show("views.publish", user_id=user, view={"type": "home", "blocks": blocks})
        return is_incomplete

    async def action(self, body: Json) -> None:
        action, view = body["actions"][0], body["view"]
        match action.get("action_id"):
            case "home_add_agent":
                values = values_in(view)
                rows = min(len(rows_in(values)) + 1, MAX_AGENTS)
                longer = modals.panel_form(self._services, values, rows, **kept_in(view))
                await self._show("views.update", view_id=view["id"], hash=view.get("hash"), view=longer)
            case "home_delete_decision":
                deleting, outcome = "", decision_words.DELETING
                try:
                    deleting = await _delete_decision(await self._rights(body), self._intake, action)
                except (NotAllowed, RedisUnavailable) as error:
                    outcome = _why(error)
                await self._show("views.update", view_id=view["id"], view=modals.notice(outcome))
                await self._redraw(body["user"]["id"], deleting)
            case pressed:
                try:
                    if modal := await self._modal(await self._rights(body), pressed, action.get("value", "")):
                        await self._show("views.open", trigger_id=body["trigger_id"], view=modal)
                except (NotAllowed, RedisUnavailable) as error:
                    await self._show("views.open", trigger_id=body["trigger_id"], view=modals.notice(_why(error)))
                    await self._redraw(body["user"]["id"])

    async def submission(self, body: Json) -> dict[str, Any] | None:
        """Handles a submitted modal, and returns the body of the acknowledgement. With None, the modal closes."""
        view = body["view"]
        kind, values, kept = view["callback_id"], values_in(view), kept_in(view)
        try:
            match kind:
                case "home_pick_channel":
                    form = await self._channel_form(await self._rights(body), values.get("channel", ""))
                    return {"response_action": "update", "view": form}
                case "home_search":
                    found = await modals.search_results(await self._rights(body), values.get("words", ""))
                    return {"response_action": "update", "view": found}
                case "home_panel":
                    await self._save_panel(await self._rights(body), Form(values), **kept)
                case "home_delete":
                    await self._delete_panel(await self._rights(body), **kept)
                case "home_channel":
                    await self._save_channel(await self._rights(body), values, **kept)
                case _:
                    return None
        except Mistakes as mistakes:
            return at_fields(mistakes.at)
        except (NotAllowed, RedisUnavailable) as error:
            # At a field, so that what was typed is still there.
            if kind in _FIRST_FIELD:
                return at_fields({_FIRST_FIELD[kind]: _why(error)})
            return {"response_action": "update", "view": modals.notice(_why(error))}
        await self._redraw(body["user"]["id"])
        return None

    async def _rights(self, body: Json) -> Rights:
        return await Rights.of(self._services, body["user"]["id"], body["user"].get("team_id"))

    async def _show(self, method: str, **args: Any) -> None:
        try:
            await self._services.slack.send(method, **args)
        except SlackError as error:
            log.warning("Slack refused %s (%s).", method, error.code)

    async def _redraw(self, user: str, deleting: str = "") -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_REDRAW_SECONDS):
                await self.opened(user, deleting)

    async def _stored(self, key: str) -> StoredPanel:
        if stored := await team.stored_panel(self._db, key):
            return stored
        raise NotAllowed(words.GONE)

    async def _modal(self, rights: Rights, action: str | None, key: str) -> Json | None:
        match action:
            case "home_new":
                rights.require_editor()
                if len(await team.stored_panels(self._db)) >= team.MAX_PANELS:
                    raise NotAllowed(words.FULL)
                turns = str(Panel.model_fields["max_turns"].default)
                return modals.panel_form(self._services, {"max_turns": turns}, _FIRST_ROWS)
            case "home_edit":
                rights.require_owner(stored := await self._stored(key))
                panel = _readable(stored)
                return modals.panel_form(self._services, values_of(panel), len(panel.agents), key, stored.revision)
            case "home_export":
                return modals.export(_readable(await self._stored(key)))
            case "home_delete":
                rights.require_owner(stored := await self._stored(key))
                return modals.deletion(stored)
            case "home_search":
                return await modals.search_results(rights, "")
            case "home_channel":
                rights.require_editor()
                return modals.channel_picker()
        return None

    async def _save_panel(self, rights: Rights, form: Form, key: str, revision: str) -> None:
        rights.require_editor()
        old = replace(await self._stored(key), revision=revision) if key else None
        if old:
            rights.require_owner(old)
        panel = form.panel()
        if is_reserved(self._services, canonical(panel.name)):
            raise NotAllowed(words.TAKEN)
        if (order := read_command(panel.name)) and not order.in_other_words:
            raise NotAllowed(words.IS_A_COMMAND)
        if problems := list(forbidden(self._services, panel)):
            raise form.mistakes(problems)
        try:
            for agent in panel.agents:
                self._services.toolbox.granted(agent.tools)
        except LookupError as error:
            raise Mistakes({MORE: str(error)}) from None
        gives_up = key if key != canonical(panel.name) and not is_reserved(self._services, key) else ""
        if key != canonical(panel.name):
            await rights.require_free_names(takes=canonical(panel.name), gives_up=gives_up)
        creator = old.creator if old and old.creator else rights.user
        if conflict := await team.save_panel(self._db, panel.name, as_file(panel), creator, old):
            raise NotAllowed(_CONFLICTS[conflict])
        change = {"change": "edited", "was": key} if old else {"change": "created"}
        audit.record("panel", rights.user, team=self._db.team, panel=canonical(panel.name), **change)
        if gives_up:
            await team.repoint_channels(self._db, key, panel.name)

    async def _delete_panel(self, rights: Rights, key: str, revision: str) -> None:
        rights.require_owner(stored := await self._stored(key))
        gives_up = "" if is_reserved(self._services, key) else key
        await rights.require_free_names(gives_up=gives_up)
        if not await team.delete_panel(self._db, replace(stored, revision=revision)):
            raise NotAllowed(words.CHANGED)
        audit.record("panel", rights.user, team=self._db.team, panel=key, change="deleted")
        if gives_up:
            await team.repoint_channels(self._db, key, None)

    async def _channel_form(self, rights: Rights, channel: str) -> Json:
        await rights.require_member(channel)
        stored = await team.stored_channel(self._db, channel)
        if stored.settings is None:
            raise NotAllowed(words.UNREADABLE)
        panel_set, defaults = await panel_set_for(self._services, None), self._services.config.channels.get(channel)
        configured = bool(defaults and defaults.brief)
        return modals.channel_form(panel_set, channel, stored.settings, stored.revision, configured=configured)

    async def _save_channel(self, rights: Rights, values: Values, channel: str, revision: str) -> None:
        await rights.require_member(channel)
        name, brief = values.get("panel", "").replace(modals.NO_DEFAULT, ""), values.get("brief", "")
        if len(brief) > modals.MAX_BRIEF:
            raise Mistakes({"brief": words.too_long(modals.MAX_BRIEF)})
        before = (await team.stored_channel(self._db, channel)).settings
        is_unchanged = before is not None and before.panel == name
        if name and not is_unchanged and not (await panel_set_for(self._services, None)).get(name):
            raise Mistakes({"panel": words.GONE})
        if not await team.save_channel(self._db, channel, ChannelSettings(panel=name or None, brief=brief), revision):
            raise NotAllowed(words.CHANGED)
        before = before or ChannelSettings()
        differs = {"panel": (before.panel or "") != name, "brief": before.brief != brief}
        changed = [setting for setting, is_new in differs.items() if is_new]
        audit.record("setting", rights.user, team=self._db.team, channel=channel, changed=changed, panel=name or None)


def _readable(stored: StoredPanel) -> Panel:
    if stored.panel is None:
        raise NotAllowed(words.UNREADABLE)
    return stored.panel


def _why(error: NotAllowed | RedisUnavailable) -> str:
    if isinstance(error, RedisUnavailable):
        return words.STORE_DOWN
    return str(error)


async def _delete_decision(rights: Rights, intake: Intake, action: Json) -> str:
    """Has a decision deleted, and returns its id. Unlike the thread's own button, it works in an archived channel."""
    where, _, id_ = str(action["value"]).partition(" ")
    thread = Thread.parse(where)
    if (decision := meant_by(await load_many(rights.services.db, [thread]), id_, "")) is None:
        raise NotAllowed(decision_words.NO_DECISION)
    if refusal := search.refusal_to_delete(rights.services, decision, rights.user):
        raise NotAllowed(refusal)
    click = act("click", action.get("action_ts"), rights.user, str(DecisionButton("delete", id_)))
    await intake.store(thread, click, opens=True)
    return id_
