"""What operators see of discussions: Prometheus metrics, and one line of JSON for each turn and each ending."""

import hmac
import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, Counter, Gauge, Histogram, generate_latest

from groupchat import events as e
from groupchat.cost import Spent
from groupchat.host import RunSnapshot

log = logging.getLogger("bot.turns")

RUNS = Counter("roundtable_runs", "Runs that ended", ["reason"])
TURNS = Counter("roundtable_turns", "Turns released")
CALLS = Counter("roundtable_model_calls", "Model calls that ended", ["model", "outcome"])
CALL_SECONDS = Histogram("roundtable_model_call_seconds", "Length of model calls", buckets=(1, 2, 5, 10, 20, 60, 120))
TOKENS = Counter("roundtable_tokens", "Tokens used", ["model", "direction"])
DOLLARS = Counter("roundtable_dollars", "Cost of the calls whose price is known", ["model"])
TOOL_CALLS = Counter("roundtable_tool_calls", "Tool calls that ended", ["outcome"])
SLACK_ERRORS = Counter("roundtable_slack_errors", "Calls to Slack that failed", ["method", "error"])
TAKEOVERS = Counter("roundtable_takeovers", "Threads taken over from a worker that died or froze")
RUNNING = Gauge("roundtable_running", "Discussions that this process is running")
QUEUED = Gauge("roundtable_queued", "Discussions waiting for a place, in all processes")


class Recorder:
    """Watches one thread's events as they are logged."""

    def __init__(self, thread: str, *, with_text: bool) -> None:
        self._thread, self._with_text = thread, with_text
        self._spent: dict[str | None, Spent] = {}
        """What has been spent on each speaker's next turn. Under None is what it took to choose the speaker."""

    def observe(self, events: Sequence[e.Event], run: RunSnapshot | None) -> None:
        """Counts and logs the events. `run` is as it was before them."""
        if run is None:
            return
        for event in events:
            match event:
                case e.CallEnded() if started := run.calls_in_flight.get(event.call):
                    self._settled(started, event)
                case e.ToolEnded():
                    TOOL_CALLS.labels(event.outcome).inc()
                case e.Turn():
                    TURNS.inc()
                    self._turn(event, run)
                case e.Ended():
                    RUNS.labels(event.reason).inc()
                    self._spent.clear()
                    self._write(event, run, run.spent, run.opened.at, reason=event.reason, detail=event.detail)

    def _settled(self, started: e.CallStarted, ended: e.CallEnded) -> None:
        CALLS.labels(started.model, ended.fault or ("dropped" if ended.text is None else "ok")).inc()
        CALL_SECONDS.observe(ended.at - started.at)
        TOKENS.labels(started.model, "input").inc(ended.input_tokens)
        TOKENS.labels(started.model, "output").inc(ended.output_tokens)
        DOLLARS.labels(started.model).inc(ended.usd or 0)
        if e.CALL_KINDS[started.purpose].sees == "message":
            return  # Reading a question or a reply is no part of any turn.
        payer = started.speaker if started.purpose == "turn" else None
        self._spent[payer] = self._spent.get(payer, Spent()).plus(ended.input_tokens + ended.output_tokens, ended.usd)

    def _turn(self, turn: e.Turn, run: RunSnapshot) -> None:
        picking = self._spent.pop(None, Spent())
        spent = self._spent.pop(turn.speaker, Spent()).plus(picking.tokens, None if picking.unpriced else picking.usd)
        fields, since = {"speaker": turn.speaker, "why": "opening"}, run.opened.at
        if chosen := run.chosen:
            fields["why"], since = chosen.why, chosen.at
        if self._with_text:
            fields["text"] = turn.text
        self._write(turn, run, spent, since, **fields)

    def _write(self, event: e.Turn | e.Ended, run: RunSnapshot, spent: Spent, since: float, **fields: str) -> None:
        line = {
            "time": datetime.fromtimestamp(event.at, UTC).isoformat(timespec="milliseconds"),
            "event": event.type,
            "thread": self._thread,
            "run": run.number,
            "panel": run.panel.name,
            **fields,
            "tokens": spent.tokens,
            "usd": None if spent.unpriced else round(spent.usd, 6),
            "seconds": round(event.at - since, 3),
        }
        log.info("%s", json.dumps(line))


def metrics_handler(token: str | None, *, port_is_public: bool) -> Handler:
    """Builds the handler of `/metrics`. Anyone can reach a port that takes Slack's events, so that needs a token."""

    async def handle(request: web.Request) -> web.Response:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if token and not hmac.compare_digest(given, f"Bearer {token}".encode()):
            return web.Response(status=401, headers={"WWW-Authenticate": "Bearer"})
        if port_is_public and not token:
            return web.Response(status=403, text="Set ROUNDTABLE_METRICS_TOKEN, and send it as a bearer token.")
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    return handle
