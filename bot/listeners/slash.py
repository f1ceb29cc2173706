"""The ways in that are not a message: the slash command, and the shortcut on a message.

Slack retries neither, and wants each answered within three seconds.
"""

import json
from dataclasses import dataclass, replace
from typing import Any

from bot.decisions import search as decisions
from bot.intake import Intake, act
from bot.poll.words import ONLY_BY_MENTION
from bot.services import Services
from bot.slack import messages, words
from bot.slack.api import Json, SlackError, is_direct
from bot.slack.forms import at_fields, choice_field, plain, text_field, values_in
from bot.slack.manifest import SHORTCUT
from bot.slack.markup import in_slacks_dialect, mrkdwn
from bot.slack.reading import escape
from bot.store.database import RedisUnavailable, Thread
from bot.store.incoming import Incoming
from bot.workspace import info
from bot.workspace.panels import panel_set_for
from groupchat import wording
from groupchat.host import acts, command_in, is_a_stop
from groupchat.panel import MAX_TOPIC


@dataclass(frozen=True)
class SlashAndShortcut:
    """Answers the slash command, the message shortcut and the shortcut's form."""

    services: Services
    intake: Intake

    async def command(self, body: Json) -> dict[str, Any]:
        """Runs a slash command, and returns the answer that only the person who typed it sees."""
        try:
            answer = await self._command(body["user_id"], body["channel_id"], (body.get("text") or "").strip())
        except RedisUnavailable:
            answer = words.try_again(body.get("text") or "")
        if not answer:
            return {}
        if isinstance(answer, str):
            # Slack does not say whether it takes a `markdown` block here.
            answer, *rest = messages.sections(in_slacks_dialect(answer))
            if rest:
                answer = replace(answer, blocks=[*answer.blocks, messages.context(words.DOES_NOT_FIT)])
        return {"response_type": "ephemeral", "text": answer.text, "blocks": answer.blocks}

    async def _command(self, user: str, channel: str, wire_text: str) -> str | messages.Message:
        services = self.services
        if refusal := await services.access.refusal(user, channel):
            return refusal
        text = await services.people.plain(wire_text)
        if order := command_in(acts.Typed(text or "help", addressed=True)):
            if order.command.name == "decisions":
                message, _ = await decisions.listing(
                    services, channel, user, order.words, or_nearest=order.in_other_words
                )
                return message
            answer = await self._outside_a_thread("stop" if is_a_stop(order) else order.command.name, user, channel)
            return answer + words.kept(order.words)
        if len(text) > MAX_TOPIC:
            return wording.topic_too_long(len(text)) + words.kept(text)
        if await services.db.problem():
            raise RedisUnavailable
        # A slash command leaves no message, and a discussion needs one to hang from.
        asker = (await services.people.person(user)).name
        root, *rest = messages.sections(in_slacks_dialect(words.asked(asker, "")) + text)
        try:
            ts = await self._post(channel, root)
            for part in rest:
                await self._post(channel, part, ts)
        except SlackError as error:
            if error.shut_out:
                return words.invite_me(services.slack.me.name, text)
            return words.try_again(text)
        incoming = Incoming(kind="message", id=ts, sent=float(ts), user=user, text=wire_text, mentioned=True)
        await self.intake.store(Thread(channel, ts), incoming, opens=True)
        return ""

    async def _post(self, channel: str, message: messages.Message, thread: str | None = None) -> str:
        where = {"channel": channel, "thread_ts": thread, "unfurl_links": False, "unfurl_media": False}
        return str((await self.services.slack.send("chat.postMessage", **where, **message.arguments()))["ts"])

    async def _outside_a_thread(self, command: str, user: str, channel: str) -> str:
        match command:
            case "help":
                return await info.help_text(self.services, channel)
            case "panels":
                return await info.panel_list(self.services, channel)
            case "usage":
                return await info.usage(self.services, user, channel)
            case "poll":
                return ONLY_BY_MENTION
            case "stop":
                stop = act("stop", f"{self.services.slack.clock.now():.6f}", user)
                return words.stopping(await self.intake.to_all(channel, stop))
        return words.ONLY_IN_A_THREAD

    async def shortcut(self, body: Json) -> None:
        services, user, message = self.services, body["user"], body["message"]
        thread = Thread(body["channel"]["id"], message.get("thread_ts") or message["ts"])
        view: dict[str, Any] = {"type": "modal", "title": plain(words.ASK_A_PANEL, 24)}
        if refusal := await self._obstacle(user, thread):
            view["blocks"] = [messages.section(mrkdwn(refusal))]
        else:
            panel_set = await panel_set_for(services, thread.channel)
            others = [panel for panel in panel_set.panels.values() if panel is not panel_set.default]
            names = {panel.name: panel.name for panel in (panel_set.default, *others[:99])}
            view |= {
                "callback_id": SHORTCUT,
                "private_metadata": json.dumps([*thread, message["ts"]]),
                "submit": plain(words.ASK, 24),
                "blocks": [
                    choice_field("panel", words.WHICH_PANEL, names, panel_set.default.name),
                    text_field("question", words.YOUR_QUESTION, None, lines=True, hint=words.OR_THE_MESSAGE),
                ],
            }
        await self.intake.open_form(body, view)

    async def _obstacle(self, user: Json, thread: Thread) -> str | None:
        """Returns why the shortcut cannot be used here. Slack offers it even where the bot cannot go."""
        slack = self.services.slack
        if refusal := await self.services.access.refusal(user["id"], thread.channel, user.get("team_id")):
            return refusal
        try:
            await slack.send("conversations.replies", channel=thread.channel, ts=thread.ts, limit=1)
        except SlackError as error:
            if not error.transient:
                if is_direct(thread.channel):
                    return words.NOT_IN_THAT_CONVERSATION
                return words.invite_me(slack.me.name)
        return None

    async def submission(self, body: Json) -> dict[str, Any] | None:
        view, user = body["view"], body["user"]
        channel, root, about = json.loads(view["private_metadata"])
        values = values_in(view)
        # What is typed in a form comes as it is, where a message's text comes escaped.
        text = escape(f"{values['panel']}: {values['question']}")
        incoming = Incoming(
            kind="message",
            id=f"form:{view['id']}",
            sent=self.services.slack.clock.now(),
            user=user["id"],
            text=text,
            mentioned=True,
            about=about,
        )
        try:
            if not (await panel_set_for(self.services, channel)).get(values["panel"]):
                return at_fields({"panel": words.PANEL_IS_GONE})
            if not (problem := await self.services.access.refusal(user["id"], channel, user.get("team_id"))):
                await self.intake.store(Thread(channel, root), incoming, opens=True)
                return None
        except RedisUnavailable:
            problem = words.try_again()
        return at_fields({"question": problem})
