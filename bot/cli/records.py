"""`roundtable export`, `decisions` and `usage`: reading what a bot has stored, whether or not it is running."""

import json
import re
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from bot.decisions import store as stored_decisions
from bot.decisions import words as decision_words
from bot.decisions.record import Decision
from bot.decisions.search import matching
from bot.embedded.valkey import embedded_redis, running_url
from bot.errors import SetupError
from bot.setup.config import load_config
from bot.setup.settings import Settings
from bot.store import ledger, threads
from bot.store.database import Database, RedisUnavailable, Thread, known_teams
from bot.store.jobs import open_jobs
from bot.store.ledger import WORKSPACE, Amount
from bot.threads import export
from groupchat.cost import dollars
from groupchat.events import Event, Opened, UnreadableRecord
from groupchat.markdown.text import printable


@asynccontextmanager
async def _workspaces(settings: Settings, *, playground: bool) -> AsyncIterator[list[Database]]:
    """Opens each workspace's data. If the bot uses the built-in Redis and is not running, that Redis is started."""
    prefix, folder = settings.store(playground=playground)
    async with AsyncExitStack() as stack:
        url = settings.redis_url.get_secret_value() if settings.redis_url else await running_url(folder)
        if url is None and not (folder / "redis").is_dir():
            hint = "" if playground else " For the playground's, add --playground."
            raise SetupError(
                f"Nothing is stored in {folder}. Set REDIS_URL or ROUNDTABLE_DATA_DIR as the bot has it.{hint}"
            )
        url = url or await stack.enter_async_context(embedded_redis(folder))
        jobs = await stack.enter_async_context(open_jobs(url, f"{prefix}:check"))
        retention = load_config(settings).retention
        try:
            yield [Database(jobs.client, prefix, team, retention) for team in await known_teams(jobs.client, prefix)]
        except RedisUnavailable:
            raise SetupError("Redis stopped answering. Try again.") from None


def parse_thread(text: str) -> Thread:
    """Reads a thread from a link to any message in it, or from `CHANNEL:TS` as the log has it."""
    if link := re.search(r"/archives/(\w+)/p(\d+)(\d{6})", text):
        root = re.search(r"thread_ts=(\d+\.\d+)", text)
        return Thread(link[1], root[1] if root else f"{link[2]}.{link[3]}")
    if pair := re.fullmatch(r"(\w+)[:/](\d+\.\d+)", text.strip()):
        return Thread(pair[1], pair[2])
    raise SetupError("Name the thread by its link (Copy link, in Slack), or as CHANNEL_ID:TIMESTAMP.")


async def _stored(settings: Settings, reference: str, *, playground: bool) -> tuple[list[Event], list[Decision]]:
    thread = parse_thread(reference)
    async with _workspaces(settings, playground=playground) as workspaces:
        for db in workspaces:
            try:
                log = await threads.read_log(db, thread)
            except UnreadableRecord as error:
                raise SetupError(f"The discussion in {thread} cannot be exported. {error}") from None
            decided = await stored_decisions.load_many(db, [thread])
            if decided or any(isinstance(event, Opened) for event in log):
                return log, decided
    raise SetupError(f"No discussion is stored for {thread}. It may have expired or been forgotten.")


async def exported(
    settings: Settings, reference: str, *, as_json: bool, playground: bool, xlsx: Path | None = None
) -> str:
    """Returns the record. With `xlsx`, it also saves the table there."""
    log, decided = await _stored(settings, reference, playground=playground)
    if xlsx:
        _save_workbook(log, xlsx)
    return json.dumps(export.as_json(log, decided), indent=2) if as_json else export.as_markdown(log, decided)


def _save_workbook(log: list[Event], path: Path) -> None:
    if (workbook := export.workbook(log)) is None:
        raise SetupError("This discussion has no table to save. Leave out --xlsx.")
    try:
        with path.open("xb") as file:
            file.write(workbook)
    except OSError as error:
        raise SetupError(f"The table cannot be saved as {path}: {error.strerror}.") from None


async def decisions(settings: Settings, words: str, *, as_json: bool, playground: bool) -> str:
    async with _workspaces(settings, playground=playground) as workspaces:
        stored = [(db.team, each) for db in workspaces async for each in stored_decisions.everything(db)]
    if unreadable := sum(each is None for _, each in stored):
        print(f"Left out: {unreadable} that a later release stored. Upgrade to read them.", file=sys.stderr)
    matches = matching(words)
    found = [(team, each) for team, each in stored if each and matches(each)]
    found.sort(key=lambda pair: pair[1].current.at, reverse=True)
    if as_json:
        return json.dumps([{"v": 1, "team": team, **export.decision_as_json(each)} for team, each in found], indent=2)
    shown = (f"{each.thread}\n{printable(decision_words.in_full(each))}" for _, each in found)
    nothing = "No decision has those words." if words.strip() else "No decision is recorded."
    return "\n\n".join(shown) or nothing


async def usage(settings: Settings, days: int, *, as_json: bool, playground: bool) -> str:
    async with _workspaces(settings, playground=playground) as workspaces:
        reports = {db.team: await ledger.by_day(db, days) for db in workspaces}
    if as_json:
        rows = [
            {"team": team, "day": str(day), "account": account, **amount._asdict()}
            for team, report in reports.items()
            for day, accounts in report.items()
            for account, amount in accounts.items()
        ]
        return json.dumps(rows, indent=2)
    lines = []
    for team, report in reports.items():
        sums = ledger.totals(report)
        lines += [f"Workspace {team}, the last {days} days (UTC)", _row("in all", sums.get(WORKSPACE, Amount()))]
        lines += ["By day", *(_row(str(day), spent[WORKSPACE]) for day, spent in report.items() if spent)]
        for kind in ("person", "channel"):
            lines += [f"By {kind}", *(_row(*pair) for pair in ledger.of_kind(sums, kind))]
    if lines:
        return "\n".join([*lines, "Dollars leave out models with no known price."])
    return "No bot has run here yet."


def _row(what: str, amount: Amount) -> str:
    return f"  {what:<16}{amount.tokens:>14,} tokens{dollars(amount.usd):>12}"
