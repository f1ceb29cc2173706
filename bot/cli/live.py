"""`roundtable check --live`: trying, for real, what the bot relies on Slack and each model to do."""

import json
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from bot.errors import SetupError
from bot.slack import files as slack_files
from bot.slack import messages
from bot.slack.api import Json, SlackError, WebApi
from bot.slack.incoming import attachments
from bot.slack.poster import metadata_for, post_id
from bot.slack.reading import message_text
from bot.slack.sessions import is_agent, set_status
from bot.sources import files
from bot.store.database import Thread
from groupchat import Models
from groupchat.answers.cleaning import without_thinking
from groupchat.answers.structured import read_structured
from groupchat.models import Request, ToolSpec
from groupchat.sources.documents import Unread

Trial = Callable[[], Awaitable[list[str]]]
"""It returns warnings, or raises `SetupError`."""

_OPENING = "Roundtable is checking what it can do here. These messages will be deleted in a moment."
_PERSONA, _ID, _EDITED = "Roundtable check", "check", "This was edited."
_MARKDOWN = "**Bold**, `code` and a table:\n\n| Part | State |\n|---|---|\n| Markdown | shown |"
_FILE = "Roundtable check: größe ✓\n"
_REMEDIES = {
    "channel_not_found": "Give the channel's ID, and /invite the bot there.",
    "not_in_channel": "Type /invite @roundtable in that channel.",
    "missing_scope": "Paste the current manifest over the app's own, and reinstall it.",
}


@contextmanager
def _refused(consequence: str) -> Iterator[None]:
    try:
        yield
    except SlackError as error:
        raise SetupError(f"Slack refused ({error.code}). {_REMEDIES.get(error.code, consequence)}") from None


class SlackTrials:
    """Each makes its own posts in one thread, so that it fails for its own reason alone."""

    def __init__(self, slack: WebApi, channel: str) -> None:
        """`channel` is its ID, its name, or a link to it."""
        link = re.search(r"/(?:archives|client/\w+)/(\w+)", channel)
        self._slack, self.thread = slack, Thread(link[1] if link else channel.strip(), "")
        self._posted: list[str] = []
        self._uploaded: list[str] = []

    async def begin(self) -> None:
        with _refused("The bot cannot post there."):
            answer = await self._send(channel=self.thread.channel, text=_OPENING)
        self.thread = Thread(answer["channel"], answer["ts"])

    def trials(self) -> dict[str, Trial]:
        trials: dict[str, Trial] = {
            "a persona's name": self._persona,
            "a markdown block": self._markdown,
            "metadata read back": self._metadata,
            "an edit": self._edit,
            "a deletion": self._deletion,
            "a file up and down": self._file,
        }
        if is_agent(self._slack.me):
            trials["the agent's status"] = self._status
        return trials

    async def _send(self, **arguments: Any) -> Json:
        """Only a rate limit is tried again: after any other failure, the post may be there already."""
        answer = await self._slack.call("chat.postMessage", attempts=3, repeatable=False, **arguments)
        self._posted.append(answer["ts"])
        return answer

    async def _post(self, **arguments: object) -> Json:
        return await self._send(channel=self.thread.channel, thread_ts=self.thread.ts, **arguments)

    async def _persona(self) -> list[str]:
        consequence = "Agents cannot be told apart by their names."
        with _refused(consequence):
            answer = await self._post(text="A name of its own.", username=_PERSONA, icon_emoji=":scales:")
        if (answer.get("message") or {}).get("username") != _PERSONA:
            raise SetupError("Slack ignored the name. Add the scope chat:write.customize, then reinstall the app.")
        return []

    async def _markdown(self) -> list[str]:
        consequence = "Turns will be posted as plain text."
        with _refused(consequence):
            answer = await self._post(**messages.markdown(_MARKDOWN)[0].arguments())
        if not (answer.get("message") or {}).get("blocks"):
            raise SetupError("Slack dropped the block, so only the start of each turn would show.")
        return []

    async def _metadata(self) -> list[str]:
        consequence = "After a crash, a turn may be posted twice."
        with _refused(consequence):
            ts = (await self._post(text="With metadata.", metadata=metadata_for(_ID)))["ts"]
            found = (await self._slack.messages_in(*self.thread)).get(ts, {})
        if post_id(found) != _ID:
            raise SetupError(f"The post came back without its metadata. {consequence}")
        return []

    async def _edit(self) -> list[str]:
        consequence = "A discussion's status will not change, and will keep its buttons."
        with _refused(consequence):
            ts = (await self._post(text="To be edited."))["ts"]
            blocks = [messages.section(_EDITED)]
            await self._slack.call("chat.update", channel=self.thread.channel, ts=ts, text=_EDITED, blocks=blocks)
            found = (await self._slack.messages_in(*self.thread)).get(ts, {})
        if _EDITED not in message_text(found):
            raise SetupError(f"Slack took the edit, but the message is as it was. {consequence}")
        return []

    async def _deletion(self) -> list[str]:
        consequence = "If a turn is ever posted twice, the copy will stay."
        with _refused(consequence):
            ts = (await self._post(text="To be deleted.", username=_PERSONA))["ts"]
            await self._slack.call("chat.delete", channel=self.thread.channel, ts=ts)
            if ts in await self._slack.messages_in(*self.thread):
                raise SetupError(f"Slack took the deletion, but the message is still there. {consequence}")
        return []

    async def _file(self) -> list[str]:
        with _refused("export cannot upload its file."):
            self._uploaded.append(
                id_ := await slack_files.upload(self._slack, self.thread, "roundtable-check.txt", _FILE)
            )
        try:
            with _refused("Attached files cannot be read."):
                [file] = attachments({"files": [(await self._slack.call("files.info", file=id_))["file"]]})
            came = await files.download(self._slack, file.url)
        except Unread as why:
            raise SetupError(
                f"The file went up, but did not come down: {why}. Attached files cannot be read."
            ) from None
        if came != _FILE.encode():
            raise SetupError("The file came down changed. Check any proxy between the bot and files.slack.com.")
        return []

    async def _status(self) -> list[str]:
        with _refused("Slack's own status and stop button will not show."):
            answer = await set_status(self._slack, self.thread, "processing")
            await set_status(self._slack, self.thread, "closed")
        if "stopped_event" in str(answer.get("warning")):
            return ["It has no stop button. Paste the output of roundtable manifest --agent over the app's manifest."]
        return []

    async def clean_up(self) -> None:
        """The root goes last. The thread is read for the file's message, and for any post whose answer was lost."""
        channel, left = self.thread.channel, []
        with suppress(SlackError):
            found = await self._slack.messages_in(*self.thread)
            self._posted += [ts for ts, message in found.items() if self._is_ours(message)]
        removals: list[tuple[str, dict[str, Any]]] = [("files.delete", {"file": id_}) for id_ in self._uploaded]
        removals += [("chat.delete", {"channel": channel, "ts": ts}) for ts in sorted(set(self._posted), reverse=True)]
        for method, arguments in removals:
            try:
                await self._slack.call(method, **arguments)
            except SlackError as error:
                if error.code not in ("message_not_found", "file_not_found", "file_deleted"):
                    left.append(error.code)
        if left:
            link = self._slack.link(channel, self.thread.ts, self.thread.ts)
            raise SetupError(f"Slack would not delete {len(left)} of them ({left[0]}). Delete them by hand: {link}")

    def _is_ours(self, message: Json) -> bool:
        return message.get("bot_id") == self._slack.me.bot or message.get("user") == self._slack.me.user


_NUMBER = {"type": "object", "properties": {"number": {"type": "integer"}}, "required": ["number"]}
_SCHEMA = {"title": "live_check", **_NUMBER, "additionalProperties": False}
_TOOL = ToolSpec("report", "Takes the number, if it cannot be given as JSON.", _NUMBER)
_TASK = 'What is 6 times 7? Answer in JSON alone: {"number": ...}'
_ROOM_TO_REASON = 2000


async def try_model(models: Models, name: str | None) -> list[str]:
    """One call, which shows that the provider takes both. Raises `ModelError`."""
    cap = min(_ROOM_TO_REASON, models.describe(name).max_output_tokens)
    request = Request(name, "You are being tested.", (), _TASK, cap, schema=_SCHEMA, tools=(_TOOL,))
    answer = await models.complete(request)
    given = [without_thinking(answer.text, cut_short=answer.cut_short), *(call.arguments for call in answer.tool_calls)]
    warnings = []
    if not any("number" in read_structured(text).fields for text in given):
        said = json.dumps(given[0][:80], ensure_ascii=False)
        warnings.append(f"It gave neither the JSON nor a tool call, so its ballots may not count. It wrote: {said}")
    if answer.usage is None:
        warnings.append("It reported no count of tokens, so its calls are charged by estimate.")
    return warnings
