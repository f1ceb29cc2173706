"""A person's recent discussions, each with its question and its outcome.

Both are read from the thread each time, so an edit, a deletion or a `forget` has no copy to reach here.
"""

import asyncio
from collections.abc import Container, Sequence
from datetime import UTC, datetime

from bot.decisions import store as decisions
from bot.decisions.search import question_of
from bot.decisions.store import Decision
from bot.home import words
from bot.services import Services
from bot.slack.access import is_direct
from bot.slack.markup import line, mrkdwn
from bot.store import threads
from bot.store.team import Recent
from groupchat import wording
from groupchat.events import UnreadableRecord
from groupchat.host import Snapshot

_LONGEST = 150


async def entries(services: Services, recent: Sequence[Recent], joined: Container[str]) -> list[str]:
    """Of a channel that they are not known to be in now, there is only the link."""
    theirs = [each.thread for each in recent if is_direct(each.thread.channel) or each.thread.channel in joined]
    decided = {each.thread: each for each in await decisions.load_many(services.db, theirs)}

    async def entry(each: Recent) -> str:
        try:
            state = (
                Snapshot().after(await threads.read_log(services.db, each.thread))
                if each.thread in theirs
                else Snapshot()
            )
        except UnreadableRecord:
            state = Snapshot()
        return _entry(services, each, state, decided.get(each.thread))

    return await asyncio.gather(*map(entry, recent))


def _entry(services: Services, recent: Recent, state: Snapshot, decision: Decision | None) -> str:
    channel, ts = recent.thread
    day = f"{datetime.fromtimestamp(recent.at, UTC):%Y-%m-%d %H:%M} UTC"
    when = f"<!date^{int(recent.at)}^{{date_short_pretty}}, {{time}}|{day}>"
    where = words.DIRECT if is_direct(channel) else f"<#{channel}>"
    last = state.last_full_run
    question = line(question_of(state, last.opened), 2 * _LONGEST) if last else ""
    about = f"<{mrkdwn(services.slack.link(channel, ts, ts))}|{mrkdwn(recent.panel)}> · {where} · {when}"
    return "\n".join(filter(None, (question and f"*{question}*", line(_outcome(state, decision), _LONGEST), about)))


def _outcome(state: Snapshot, decision: Decision | None) -> str:
    run, poll, last = state.run, state.poll, state.last_full_run
    if run is None or last is None:
        return ""
    if decision and decision.current.at > last.opened.at:
        return words.decided(decision.current.choice)
    if run.ended is None:
        return words.STILL_GOING
    if poll and poll.opened.at >= last.opened.at:
        return words.recommended(poll.recommendation)
    if last.closing:
        return last.closing.draft or last.closing.body.replace("**", "")
    if last.setup.kind == "short_answer" and run.last_turn:
        return run.last_turn.text
    return words.ended(wording.ending(run.ended))
