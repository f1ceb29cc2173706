"""Collecting the evidence from the stand-in for Slack, and from Redis at rest."""

import time
from collections import Counter, defaultdict
from itertools import pairwise

from benchmarks.chaos.cast import Discussion
from benchmarks.chaos.evidence import Post, Remark
from bot.decisions import record
from bot.decisions.record import Decision
from bot.slack.poster import post_id
from tests.support.redis_server import RedisServer
from tests.support.slack.delivery import WatchedEnvelope
from tests.support.slack.scripted import ScriptedSlack
from tests.support.world import body, buttons


def posts(slack: ScriptedSlack, discussion: Discussion) -> list[Post]:
    """In the thread's order, with those that were deleted in their places."""
    deleted = [message for message in slack.deleted if message.get("thread_ts") == discussion.ts]
    found = [
        Post(id_.partition(".")[2], float(message["ts"]), body(message), message in deleted, bool(buttons(message)))
        for message in (*slack.thread(discussion.ts, discussion.channel), *deleted)
        if (id_ := post_id(message))
    ]
    return sorted(found, key=lambda post: post.at)


def rate_limits(slack: ScriptedSlack) -> Counter[str]:
    """Those that were injected are among them."""
    return Counter(f"429 from Slack for {call.method}" for call in slack.calls if call.error == "ratelimited")


def lasting_keys(redis: RedisServer) -> list[str]:
    with redis.client() as client:
        return [key.decode() for key in client.scan_iter(count=1000) if client.ttl(key) == -1]


def decisions(redis: RedisServer) -> dict[str, list[Decision]]:
    with redis.client() as client:
        stored = (pair for key in client.scan_iter("*:decisions", count=1000) for pair in client.hgetall(key).items())
        return {thread.decode(): record.read(text.decode()) or [] for thread, text in stored}


def spent(redis: RedisServer) -> list[dict[str, str]]:
    """The ledger's hash for each day."""
    with redis.client() as client:
        days = [client.hgetall(key) for key in client.scan_iter("*:spent:*", count=1000, _type="hash")]
    return [{name.decode(): value.decode() for name, value in day.items()} for day in days]


class Deliveries:
    def __init__(self, slack: ScriptedSlack) -> None:
        self._by_message: dict[str, list[WatchedEnvelope]] = defaultdict(list)
        for envelope in slack.envelopes:
            self._by_message[envelope.payload.get("event", {}).get("ts", "")].append(envelope)
        self._epoch = time.time() - time.monotonic()

    def _of(self, ts: str) -> list[WatchedEnvelope]:
        if ts not in self._by_message:
            raise RuntimeError("The stand-in has forgotten the earliest events. Run fewer discussions.")
        return self._by_message[ts]

    def remarks(self, discussion: Discussion) -> list[Remark]:
        return [
            Remark(ts, text, min((each.acked_at + self._epoch for each in self._of(ts) if each.acked_at), default=None))
            for ts, text in discussion.said.items()
        ]

    def disorder(self, discussion: Discussion) -> Counter[str]:
        sent = [[at for each in self._of(ts) for at in each.sent_at] for ts in (discussion.ts, *discussion.said)]
        firsts = [min(times) for times in sent if times]
        retried = (each for ts in (discussion.ts, *discussion.said) for each in self._of(ts))
        return Counter(
            {
                "message overtaken by the next": sum(earlier > later for earlier, later in pairwise(firsts)),
                "message retried for want of an ack": sum(max(0, len(each.sent_at) - 1) for each in retried),
            }
        )
