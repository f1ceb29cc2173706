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
from groupchat.host import State, closing_id, fold

_LONGEST = 150


async def entries(services: Services, recent: Sequence[Recent], joined: Container[str]) -> list[str]:
    """Of a channel that they are not known to be in now, there is only the link."""
    theirs = [each.thread for each in recent if is_direct(each.thread.channel) or each.thread.channel in joined]
    decided = {each.thread: each for each in await decisions.load_many(services.db, theirs)}

    async def entry(each: Recent) -> str:
        try:
            state = fold(await threads.read_log(services.db, each.thread)) if each.thread in theirs else State()
        except UnreadableRecord:
            state = State()
        return _entry(services, each, state, decided.get(each.thread))

    return await asyncio.gather(*map(entry, recent))


def _entry(services: Services, recent: Recent, state: State, decision: Decision | None) -> str:
    channel, ts = recent.thread
    day = f"{datetime.fromtimestamp(recent.at, UTC):%Y-%m-%d %H:%M} UTC"
    when = f"<!date^{int(recent.at)}^{{date_short_pretty}}, {{time}}|{day}>"
    where = words.DIRECT if is_direct(channel) else f"<#{channel}>"
    question = line(question_of(state, state.basis), 2 * _LONGEST) if state.basis else ""
    about = f"<{mrkdwn(services.slack.link(channel, ts, ts))}|{mrkdwn(recent.panel)}> · {where} · {when}"
    return "\n".join(filter(None, (question and f"*{question}*", line(_outcome(state, decision), _LONGEST), about)))


def _outcome(state: State, decision: Decision | None) -> str:
    run, poll, basis = state.run, state.poll, state.basis
    if run is None or basis is None:
        return ""
    if decision and decision.current.at > basis.at:
        return words.decided(decision.current.choice)
    if run.ended is None:
        return words.STILL_GOING
    if poll and poll.opened.at >= basis.at:
        return words.recommended(poll.recommendation)
    number = max(place for place, opened in enumerate(state.openings, 1) if opened.at <= basis.at)
    if card := next((entry for entry in reversed(state.entries) if entry.id == closing_id(number)), None):
        return card.text.replace("**", "").replace("```", "")
    if basis.short and run.talk.last_turn:
        return run.talk.last_turn.text
    return words.ended(wording.ending(run.ended))
