"""Keeps the workspace on disk, so that its threads are still there after a restart or a crash.

Each change is appended to a journal beside the state file, which takes as long however much the workspace holds.
The journal is merged into the state file on closing or, after a crash, on opening.
"""

import asyncio
import base64
import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from bot.playground.fake_slack.workspace import Change, Channel, Json, Member, Refusal, StoredFile, Workspace
from groupchat import clock

FORMAT = 1

log = logging.getLogger(__name__)


class StateFile:
    def __init__(self, path: Path, workspace: Workspace) -> None:
        self._path = path
        self._journal = path.with_name(f"{path.name}.journal")
        self._workspace = workspace
        self._load()
        if self._journal.exists():
            self._merge_journal()
        workspace.save = self._append

    async def close(self) -> None:
        self._workspace.save = None
        if self._journal.exists():
            await asyncio.to_thread(self._merge_journal)

    def _load(self) -> None:
        saved = Workspace()
        try:
            for record in self._records():
                for change in _changes(record):
                    saved.apply(change)
        except (ValueError, LookupError, TypeError, AttributeError):
            for path in filter(Path.exists, (self._path, self._journal)):
                aside = path.replace(path.with_name(f"{path.name}.unreadable-{int(clock.now())}"))
                log.warning("The playground's saved messages could not be read. They are kept in %s.", aside)
            return
        # The built-in people have the names that this release gives them.
        for id_, person in self._workspace.people.items():
            saved.people[id_] = replace(person, invited_to=saved.people[id_].invited_to)
        self._workspace.people = saved.people
        self._workspace.channels |= saved.channels
        self._workspace.files |= saved.files

    def _records(self) -> Iterator[Json]:
        with suppress(FileNotFoundError):
            yield json.loads(self._path.read_bytes())
        with suppress(FileNotFoundError), self._journal.open("rb") as journal:
            for line in journal:
                # A line that a crash cut short was never confirmed.
                with suppress(ValueError):
                    yield json.loads(line)

    def _append(self, change: Change) -> None:
        """Adds a line to the journal. It blocks the loop, so nothing comes between saving a change and making it."""
        try:
            # The line break comes first, to end a line that was cut short.
            _write(self._journal, "ab", b"\n" + _record([change]))
        except OSError as error:
            log.warning("The playground could not save to %s: %s", self._journal, error)
            reason = f"The playground could not save that in {self._path.parent}: {error.strerror}."
            raise Refusal("internal_error", reason) from None

    def _merge_journal(self) -> None:
        workspace, draft = self._workspace, self._path.with_name(f"{self._path.name}.tmp")
        everything = [Change(each, each.messages) for each in workspace.channels.values()]
        everything.append(Change(files=workspace.files, people=list(workspace.people.values())))
        try:
            _write(draft, "wb", _record(everything))
            draft.replace(self._path)
            _sync_folder(self._path.parent)
            self._journal.unlink(missing_ok=True)
        except OSError as error:
            log.warning("%s could not be written, so the latest stays in %s: %s", self._path, self._journal, error)


def _write(path: Path, mode: str, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode) as file:
        is_new = file.tell() == 0
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if is_new:
        _sync_folder(path.parent)


def _sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _record(changes: Iterable[Change]) -> bytes:
    """Encodes changes as the state file, or as one line of the journal. Only a line has `gone`, or null for a file."""
    record: Json = {"format": FORMAT, "people": [], "channels": [], "files": {}}
    for change in changes:
        record["people"] += map(asdict, change.people)
        record["files"] |= {key: file and vars(file) for key, file in change.files.items()}
        if channel := change.channel:
            saved: Json = {key: getattr(channel, key) for key in ("id", "name", "private", "im_with", "group_dm")}
            saved["messages"] = [message for message in change.messages.values() if message]
            if gone := [ts for ts, message in change.messages.items() if not message]:
                saved["gone"] = gone
            record["channels"].append(saved)
    return json.dumps(record, default=lambda content: base64.b64encode(content).decode()).encode()


def _changes(record: Json) -> Iterator[Change]:
    if record["format"] != FORMAT:
        raise ValueError("another format")
    files = {
        key: file and StoredFile(file["name"], file["mimetype"], base64.b64decode(file["content"]))
        for key, file in record.get("files", {}).items()
    }
    yield Change(files=files, people=[Member(**person) for person in record["people"]])
    for saved in record["channels"]:
        kind = {key: saved[key] for key in ("im_with", "group_dm") if key in saved}
        messages = {message["ts"]: message for message in saved["messages"]}
        channel = Channel(saved["id"], saved["name"], saved["private"], **kind)
        yield Change(channel, messages | dict.fromkeys(saved.get("gone", ())))
