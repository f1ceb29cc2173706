"""Reading Redis's append-only file, which has every write in the order that it took effect, across restarts.

This is how "stored" is observed, with no help from the workers. A stop is stored where its push to the inbox stands
in the file, and a call is admitted where the push of its `call_started` to the log does. The time of a stop is Redis's
own, to the millisecond: the same script renews the keys' expiry, which the file records as an absolute time.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.chaos.evidence import Announcement, Stop, Stored
from bot.store.incoming import Incoming
from groupchat import events as e

REDIS_OPTIONS = ("--appendfsync", "always", "--auto-aof-rewrite-percentage", "0")
RETENTION = 86_400

_THREAD_KEY = re.compile(r"\{(.+)\}:(\w+)$")


def _commands(folder: Path) -> Iterator[list[str]]:
    (path,) = folder.glob("appendonlydir/*.incr.aof")
    with path.open("rb") as file:
        while header := file.readline():
            yield [
                file.read(int(file.readline()[1:]) + 2)[:-2].decode(errors="replace") for _ in range(int(header[1:]))
            ]


def read(folder: Path) -> dict[str, Stored]:
    """By thread. Redis must have stopped, or the last command may be half written."""
    threads: dict[str, Stored] = defaultdict(Stored)
    fences: dict[str, str] = {}
    stopped: set[str] = set()
    for verb, *arguments in _commands(folder):
        if not arguments or not (key := _THREAD_KEY.search(arguments[0])):
            continue
        thread, stored = key[1], threads[key[1]]
        match verb.upper(), key[2], arguments[1:]:
            case "RPUSH", "log", records:
                stored.log += map(e.parse_event, records)
            case "RPUSH", "inbox", [item] if Incoming.model_validate_json(item).text == "stop":
                stopped.add(thread)
            case "PEXPIREAT", "meta", [expiry] if thread in stopped and not stored.stop:
                stored.stop = Stop(int(expiry) / 1000 - RETENTION, len(stored.log))
            case "HSET", "meta", ["fence", fence, *_]:
                fences[thread] = fence
            case "HSET", "meta", ["sending", name, "sending_until", until]:
                stored.announcements.append(Announcement(name, fences[thread], float(until)))
            case "HINCRBY", "meta", ["takeovers", _]:
                stored.takeovers += 1
    return threads
