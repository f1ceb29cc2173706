"""`roundtable check --live`: trying, for real, what the bot relies on Slack and each model to do."""

import json
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

from pydantic import WithJsonSchema

from bot.errors import SetupError
from bot.slack import messages
from bot.slack.api import Json, SlackError, WebApi, upload
from bot.slack.poster import metadata_for, post_id
from bot.slack.reading import attachments, is_ours, message_text
from bot.slack.replies import is_agent, set_status
from bot.sources import files
from bot.store.database import Thread
from groupchat import Models
from groupchat.answers.base import Answer
from groupchat.answers.cleaning import without_thinking
from groupchat.models import Request, ToolSpec
from groupchat.sources.documents import Unread

Trial = Callable[[], Awaitable[str | None]]
"""Tries one thing that the bot relies on. It may return a warning, and raises `SetupError` if it fails."""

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
def _if_refused(consequence: str) -> Iterator[None]:
    """Reports a refusal by Slack with its remedy or, if none is known, with what it means for the bot."""
    try:
        yield
    except SlackError as error:
        raise SetupError(f"Slack refused ({error.code}). {_REMEDIES.get(error.code, consequence)}") from None


class SlackTrials:
    """The trials of Slack, all in one thread. Each makes its own posts, so that it fails for its own reason alone."""

    def __init__(self, slack: WebApi, channel: str) -> None:
        """`channel` is its ID, its name, or a link to it."""
        link = re.search(r"/(?:archives|client/\w+)/(\w+)", channel)
        self._slack, self.thread = slack, Thread(link[1] if link else channel.strip(), "")
        self._posted: list[str] = []
        self._uploaded: list[str] = []

    async def begin(self) -> None:
        with _if_refused("The bot cannot post there."):
            answer = await self._post(text=_OPENING)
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

    async def _post(self, **arguments: Any) -> Json:
        """Posts a message. Only a rate limit is tried again: after any other failure, it may be there already."""
        where: dict[str, Any] = {"channel": self.thread.channel, "thread_ts": self.thread.ts or None}
        answer = await self._slack.call("chat.postMessage", attempts=3, repeatable=False, **where, **arguments)
        self._posted.append(answer["ts"])
        return answer

    async def _persona(self) -> None:
        with _if_refused("Agents cannot be told apart by their names."):
            answer = await self._post(text="A name of its own.", username=_PERSONA, icon_emoji=":scales:")
        if (answer.get("message") or {}).get("username") != _PERSONA:
            raise SetupError("Slack ignored the name. Add the scope chat:write.customize, then reinstall the app.")

    async def _markdown(self) -> None:
        with _if_refused("Turns will be posted as plain text."):
            answer = await self._post(**messages.markdown(_MARKDOWN)[0].arguments())
        if not (answer.get("message") or {}).get("blocks"):
            raise SetupError("Slack dropped the block, so only the start of each turn would show.")

    async def _metadata(self) -> None:
        consequence = "After a crash, a turn may be posted twice."
        with _if_refused(consequence):
            ts = (await self._post(text="With metadata.", metadata=metadata_for(_ID)))["ts"]
            found = (await self._slack.messages_in(*self.thread)).get(ts, {})
        if post_id(found) != _ID:
            raise SetupError(f"The post came back without its metadata. {consequence}")

    async def _edit(self) -> None:
        consequence = "A discussion's status will not change, and will keep its buttons."
        with _if_refused(consequence):
            ts = (await self._post(text="To be edited."))["ts"]
            blocks = [messages.section(_EDITED)]
            await self._slack.call("chat.update", channel=self.thread.channel, ts=ts, text=_EDITED, blocks=blocks)
            found = (await self._slack.messages_in(*self.thread)).get(ts, {})
        if _EDITED not in message_text(found):
            raise SetupError(f"Slack took the edit, but the message is as it was. {consequence}")

    async def _deletion(self) -> None:
        consequence = "If a turn is ever posted twice, the copy will stay."
        with _if_refused(consequence):
            ts = (await self._post(text="To be deleted.", username=_PERSONA))["ts"]
            await self._slack.call("chat.delete", channel=self.thread.channel, ts=ts)
            if ts in await self._slack.messages_in(*self.thread):
                raise SetupError(f"Slack took the deletion, but the message is still there. {consequence}")

    async def _file(self) -> None:
        with _if_refused("export cannot upload its file."):
            id_ = await upload(self._slack, self.thread, "roundtable-check.txt", _FILE.encode())
        self._uploaded.append(id_)
        consequence = "Attached files cannot be read."
        try:
            with _if_refused(consequence):
                [file] = attachments({"files": [(await self._slack.call("files.info", file=id_))["file"]]})
            came = await files.download(self._slack, file.url)
        except Unread as why:
            raise SetupError(f"The file went up, but did not come down: {why}. {consequence}") from None
        if came != _FILE.encode():
            raise SetupError("The file came down changed. Check any proxy between the bot and files.slack.com.")

    async def _status(self) -> str | None:
        with _if_refused("Slack's own status and stop button will not show."):
            answer = await set_status(self._slack, self.thread, "processing")
            await set_status(self._slack, self.thread, "closed")
        if "stopped_event" in str(answer.get("warning")):
            return "It has no stop button. Paste the output of roundtable manifest --agent over the app's manifest."
        return None

    async def clean_up(self) -> None:
        """Deletes all that was posted, the root last.

        The thread is read to find the file's message, and any post whose answer was lost.
        """
        channel, left = self.thread.channel, []
        with suppress(SlackError):
            found = await self._slack.messages_in(*self.thread)
            self._posted += [ts for ts, message in found.items() if is_ours(message, self._slack.me)]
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


_TASK = 'What is 6 times 7? Answer in JSON alone: {"number": ...}'
_ROOM_TO_REASON = 2000


class _Product(Answer):
    """The model's answer. Any value will do, since only its form is being tested."""

    title = "live_check"
    number: Annotated[object, WithJsonSchema({"type": "integer"})] = None


async def try_model(models: Models, name: str | None) -> list[str]:
    """Makes one call that has both a schema and a tool, and returns any warnings. Raises `ModelError`."""
    cap, schema = min(_ROOM_TO_REASON, models.describe(name).max_output_tokens), _Product.json_schema()
    parameters = {key: schema[key] for key in ("type", "properties", "required")}
    tool = ToolSpec("report", "Takes the number, if it cannot be given as JSON.", parameters)
    request = Request(name, "You are being tested.", (), _TASK, cap, schema=schema, tools=(tool,))
    answer = await models.complete(request)
    given = [without_thinking(answer.text, cut_short=answer.cut_short), *(call.arguments for call in answer.tool_calls)]
    warnings = []
    if all(_Product.read(text).number is None for text in given):
        said = json.dumps(given[0][:80], ensure_ascii=False)
        warnings.append(f"It gave neither the JSON nor a tool call, so its ballots may not count. It wrote: {said}")
    if answer.usage is None:
        warnings.append("It reported no count of tokens, so its calls are charged by estimate.")
    return warnings
