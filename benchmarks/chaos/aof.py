"""Reading Redis's append-only file, which has every write in the order that it took effect, across restarts.

This is how "stored" is observed, with no help from the workers. A stop is stored where its push to the inbox stands
in the file, and a call is admitted where the push of its `call_started` to the log does. The file holds no times, so
its size is watched as it grows: whatever it held at some moment had been stored by then.
"""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.chaos.evidence import Announcement, Stop, Stored
from bot.store.incoming import Incoming
from groupchat import events as e

REDIS_OPTIONS = ("--appendfsync", "always", "--auto-aof-rewrite-percentage", "0")

_THREAD_KEY = re.compile(r"\{(.+)\}:(\w+)$")
_LOOK_SECONDS = 0.02


class AppendOnlyFile:
    def __init__(self, folder: Path) -> None:
        (self._path,) = folder.glob("appendonlydir/*.incr.aof")
        self._sizes: list[tuple[int, float]] = []

    async def watch(self) -> None:
        while True:
            self._sizes.append((self._path.stat().st_size, time.time()))
            await asyncio.sleep(_LOOK_SECONDS)

    def read(self) -> dict[str, Stored]:
        """By thread. Redis must have stopped, or the last command may be half written."""
        threads: dict[str, Stored] = defaultdict(Stored)
        fences: dict[str, str] = {}
        for (verb, *arguments), end in self._commands():
            if not arguments or not (key := _THREAD_KEY.search(arguments[0])):
                continue
            thread, stored = key[1], threads[key[1]]
            match verb.upper(), key[2], arguments[1:]:
                case "RPUSH", "log", records:
                    stored.log += map(e.parse_event, records)
                case "RPUSH" | "LPUSH", "inbox", items:
                    for incoming in map(Incoming.model_validate_json, items):
                        stored.arrivals.setdefault(incoming.id, len(stored.log))
                        if incoming.text == "stop" and not stored.stop:
                            stored.stop = Stop(self._reached(end), len(stored.log))
                case "HSET", "meta", flat:
                    fields = dict(zip(flat[::2], flat[1::2], strict=True))
                    if "fence" in fields:
                        fences[thread] = fields["fence"]
                    if "sending" in fields:
                        until = float(fields["sending_until"])
                        stored.announcements.append(Announcement(fields["sending"], fences[thread], until))
                case "HINCRBY", "meta", ["takeovers", _]:
                    stored.takeovers += 1
        return threads

    def _reached(self, size: int) -> float:
        return next((at for seen, at in self._sizes if seen >= size), time.time())

    def _commands(self) -> Iterator[tuple[list[str], int]]:
        """Each with the offset of its end."""
        with self._path.open("rb") as file:
            while header := file.readline():
                words = [file.read(int(file.readline()[1:]) + 2)[:-2] for _ in range(int(header[1:]))]
                yield [word.decode(errors="replace") for word in words], file.tell()
