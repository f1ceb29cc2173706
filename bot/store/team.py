"""What a team keeps outside its threads. Each key is a hash of JSON records, and each record names its format.

- `panels`: the workspace's own panels, by canonical name. It never expires.
- `channels`: each channel's default panel and standing brief. It never expires.
- `recent:USER`: the threads of a person's last discussions, with no message text. It expires with retention.

A record that cannot be read, such as one from a later release, is passed over and never written to.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from bot.store.database import NOW, Database, Thread, revision_of
from bot.store.records import Record
from groupchat import FileError, Panel, clock, parse_panel
from groupchat.names import canonical

MAX_PANELS = 30
MAX_RECENT = 10


class Conflict(StrEnum):
    """Why a panel was not saved."""

    CHANGED = "changed"
    TAKEN = "taken"
    FULL = "full"


class _PanelRecord(Record):
    creator: str
    file: str


class ChannelSettings(Record):
    """What people have set for a channel in Slack."""

    panel: str | None = None
    brief: str = ""
    deleted_panel: str | None = None
    """The default that was deleted. It is not kept as `panel`, or whoever next took the name would take the channel."""


class _RecentRecord(Record):
    panel: str
    at: float


@dataclass(frozen=True)
class StoredPanel:
    """One of the team's panels, as it was read from Redis."""

    key: str
    revision: str
    """Changes whenever the record does, so that a write can say which version it means to replace."""
    creator: str | None
    """None if the record cannot be read."""
    panel: Panel | None
    """None if the record, or the file in it, cannot be read."""

    @property
    def name(self) -> str:
        return self.panel.name if self.panel else self.key


class StoredChannel(NamedTuple):
    revision: str = ""
    settings: ChannelSettings | None = ChannelSettings()
    """None if the record cannot be read."""

    def chose(self, key: str) -> bool:
        return bool(self.settings and self.settings.panel and canonical(self.settings.panel) == key)


class Recent(NamedTuple):
    thread: Thread
    panel: str
    at: float


@lru_cache(maxsize=4 * MAX_PANELS)
def _stored_panel(key: str, text: str) -> StoredPanel:
    record = _PanelRecord.read(text)
    try:
        panel = parse_panel(record.file, key) if record else None
    except FileError:
        panel = None
    return StoredPanel(key, revision_of(text), record.creator if record else None, panel)


async def stored_panels(db: Database) -> list[StoredPanel]:
    return [_stored_panel(key, text) for key, text in sorted((await db.fields_of(db.key("panels"))).items())]


async def stored_panel(db: Database, key: str) -> StoredPanel | None:
    text = await db.call("HGET", db.key("panels"), key)
    return None if text is None else _stored_panel(key, text)


async def save_panel(
    db: Database, name: str, file: str, creator: str, replaces: StoredPanel | None = None
) -> Conflict | None:
    """Creates, edits or renames in one step, unless that would overwrite what the writer has not seen."""
    source = """
    if old ~= '' and redis.sha1hex(redis.call('HGET', panels, old) or '') ~= revision then return 'changed' end
    if key ~= old and redis.call('HEXISTS', panels, key) == 1 then return 'taken' end
    if old == '' and redis.call('HLEN', panels) >= most then return 'full' end
    if old ~= '' then redis.call('HDEL', panels, old) end
    redis.call('HSET', panels, key, record)
    """
    conflict = await db.script(
        source,
        {"panels": db.key("panels")},
        key=canonical(name),
        record=_PanelRecord(creator=creator, file=file).model_dump_json(),
        old=replaces.key if replaces else "",
        revision=replaces.revision if replaces else "",
        most=MAX_PANELS,
    )
    return Conflict(conflict) if conflict else None


async def delete_panel(db: Database, stored: StoredPanel) -> bool:
    """Deletes the panel, unless it has changed since it was read. Says whether it did."""
    return await db.replace(db.key("panels"), stored.key, stored.revision, "")


def _stored_channel(text: str | None) -> StoredChannel:
    if text is None:
        return StoredChannel()
    return StoredChannel(revision_of(text), ChannelSettings.read(text))


async def stored_channel(db: Database, channel: str) -> StoredChannel:
    return _stored_channel(await db.call("HGET", db.key("channels"), channel))


async def stored_channels(db: Database) -> dict[str, StoredChannel]:
    return {channel: _stored_channel(text) for channel, text in (await db.fields_of(db.key("channels"))).items()}


async def save_channel(db: Database, channel: str, settings: ChannelSettings, revision: str) -> bool:
    """Saves the settings, unless the record is no longer at `revision`. Says whether it did."""
    record = settings.model_dump_json() if settings != ChannelSettings() else ""
    return await db.replace(db.key("channels"), channel, revision, record)


async def repoint_channels(db: Database, key: str, name: str | None, among: Container[str] | None = None) -> None:
    """Has the channels whose default was the panel under `key` follow it to a new name, or to none."""
    for channel, stored in (await stored_channels(db)).items():
        if (settings := stored.settings) and stored.chose(key) and (among is None or channel in among):
            changes = {"panel": name, "deleted_panel": None if name else settings.panel}
            await save_channel(db, channel, settings.model_copy(update=changes), stored.revision)


async def remember(db: Database, user: str, thread: Thread, panel_name: str) -> None:
    """Puts `thread` first among the person's recent discussions, once."""
    source = """
    redis.call('HSET', recent, thread, '{"v":1,"panel":' .. cjson.encode(panel) .. ',"at":' .. now .. '}')
    local flat, known = redis.call('HGETALL', recent), {}
    for index = 1, #flat, 2 do
        local read, record = pcall(cjson.decode, flat[index + 1])
        if read and type(record) == 'table' and record.v == 1 and type(record.at) == 'number' then
            known[#known + 1] = {thread = flat[index], at = record.at}
        end
    end
    table.sort(known, function(a, b) return a.at > b.at or (a.at == b.at and a.thread > b.thread) end)
    for rank, each in ipairs(known) do
        if rank > most or each.at < now - retention then redis.call('HDEL', recent, each.thread) end
    end
    redis.call('EXPIRE', recent, retention)
    """
    keys = {"recent": db.key("recent", user)}
    await db.script(NOW + source, keys, thread=str(thread), panel=panel_name, most=MAX_RECENT, retention=db.retention)


async def unremember(db: Database, users: Iterable[str], thread: Thread) -> None:
    for user in set(users):
        await db.call("HDEL", db.key("recent", user), str(thread))


async def recent(db: Database, user: str) -> list[Recent]:
    """Gives the person's recent discussions, newest first."""
    found = [
        Recent(Thread.parse(thread), record.panel, record.at)
        for thread, text in (await db.fields_of(db.key("recent", user))).items()
        if (record := _RecentRecord.read(text)) and record.at > clock.now() - db.retention
    ]
    return sorted(found, key=lambda each: (each.at, each.thread), reverse=True)
