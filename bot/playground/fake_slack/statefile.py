"""Keeps the workspace in a file, so that its threads are still there after a restart."""

import asyncio
import base64
import json
import logging
import os
import time
from dataclasses import asdict
from pathlib import Path

from bot.playground.fake_slack.workspace import Channel, Json, Member, StoredFile, Workspace

FORMAT = 1
COALESCE_SECONDS = 0.2

log = logging.getLogger(__name__)


class StateFile:
    def __init__(self, path: Path, workspace: Workspace) -> None:
        self._path = path
        self._workspace = workspace
        self._writer: asyncio.Task[None] | None = None
        self._dirty = False
        self._load()
        self._size = self._roster_size()
        workspace.watchers.append(self._on_change)

    async def close(self) -> None:
        self._workspace.watchers.remove(self._on_change)
        if self._writer:
            await self._writer

    def _load(self) -> None:
        try:
            saved = _restore(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            return
        except (ValueError, LookupError, TypeError, AttributeError):
            aside = self._path.replace(self._path.with_name(f"{self._path.name}.unreadable-{int(time.time())}"))
            log.warning("The playground's saved messages could not be read. They are kept in %s.", aside)
            return
        self._workspace.people |= saved.people
        self._workspace.channels |= saved.channels
        self._workspace.files |= saved.files

    def _roster_size(self) -> int:
        return len(self._workspace.people) + len(self._workspace.channels)

    def _on_change(self, channel: str | None, ts: str | None) -> None:
        if channel or self._size != self._roster_size():
            self._size, self._dirty = self._roster_size(), True
            if not self._writer or self._writer.done():
                self._writer = asyncio.create_task(self._write_until_clean())

    async def _write_until_clean(self) -> None:
        while self._dirty:
            await asyncio.sleep(COALESCE_SECONDS)
            self._dirty = False
            try:
                await asyncio.to_thread(self._write, _snapshot(self._workspace))
            except OSError as error:
                log.warning("The playground's messages could not be saved to %s: %s", self._path, error)

    def _write(self, state: Json) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        draft = self._path.with_name(f"{self._path.name}.tmp")
        with draft.open("w", encoding="utf-8") as file:
            file.write(json.dumps(state, default=lambda content: base64.b64encode(content).decode()))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)


def _snapshot(workspace: Workspace) -> Json:
    channels = [
        {
            "id": each.id,
            "name": each.name,
            "private": each.private,
            "im_with": each.im_with,
            "messages": list(each.messages.values()),
        }
        for each in workspace.channels.values()
    ]
    return {
        "format": FORMAT,
        "people": [asdict(each) for each in workspace.people.values()],
        "channels": channels,
        "files": {key: vars(file) for key, file in workspace.files.items()},
    }


def _restore(state: Json) -> Workspace:
    if state["format"] != FORMAT:
        raise ValueError("another format")
    workspace = Workspace()
    workspace.people = {person["id"]: Member(**person) for person in state["people"]}
    for saved in state["channels"]:
        channel = workspace.channels[saved["id"]] = Channel(saved["id"], saved["name"], saved["private"])
        channel.im_with = saved.get("im_with")
        for message in saved["messages"]:
            workspace.insert(channel, message)
    for key, file in state.get("files", {}).items():
        workspace.files[key] = StoredFile(file["name"], file["mimetype"], base64.b64decode(file["content"]))
    return workspace
