"""The Home tab as one person sees it.

Slack allows 100 blocks. A workspace's panel takes at most two, and each other list is packed into a few sections.
"""

import asyncio
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from bot.dates import day
from bot.decisions import messages as decision_messages
from bot.decisions import search
from bot.decisions import words as decision_words
from bot.decisions.record import Decision, on_question
from bot.decisions.store import load_many
from bot.home import words
from bot.home.rights import Rights
from bot.poll.verdicts import question_in, question_of
from bot.services import Services
from bot.slack.api import Json, is_direct
from bot.slack.forms import button, header
from bot.slack.markup import line, linked, mrkdwn
from bot.slack.messages import actions, context, section
from bot.slack.people import lacking_for_channels
from bot.store import polls, team, threads
from bot.store.database import Thread
from bot.store.incoming import Advice
from bot.store.team import MAX_PANELS, Recent, StoredChannel, StoredPanel
from bot.workspace.panels import in_channel, with_workspace
from bot.workspace.rules import is_reserved
from groupchat import Panel, wording
from groupchat.catalog import PanelSet
from groupchat.events import Reason, UnreadableRecord
from groupchat.host import Snapshot

_SECTION = 3000
_SECTIONS_A_LIST = 6
_LONGEST_OUTCOME = 150
_LATEST_DECISIONS = 3


async def tab(rights: Rights, joined: set[str] | None, deleting: str) -> list[Json]:
    """Builds the tab. `joined` has the person's channels, or is None if Slack did not list them."""
    services, db = rights.services, rights.services.db
    panels, channels, discussions = await asyncio.gather(
        team.stored_panels(db),
        team.stored_channels(db),
        team.recent(db, rights.user),
    )
    panel_set = with_workspace(services, panels)
    default = None if panel_set.framing else mrkdwn(panel_set.default.name)
    awaiting = _packed(await _awaiting(rights, joined or (), deleting))
    return [
        *([header(words.AWAITS_YOU), *awaiting] if awaiting else ()),
        header(words.START),
        section(words.how_to_start(mrkdwn(services.slack.me.name), default)),
        header(words.RECENT),
        *(_packed(await _recent(services, discussions, joined or (), deleting)) or [context(words.NO_RECENT)]),
        header(words.DECISIONS),
        *await _latest_decisions(rights, joined, deleting),
        header(words.OWN_PANELS),
        context(words.panels_used(len(panels)) if panels else words.NO_PANELS),
        *(block for stored in panels[:MAX_PANELS] for block in _own_panel(rights, panel_set, stored)),
        *_for_editors(rights, button(words.NEW, "new", style="primary")),
        header(words.CHANNELS),
        *_channels(rights, panel_set, channels, joined),
        *_for_editors(rights, button(words.SET_CHANNEL, "channel")),
        header(words.STOCK_PANELS),
        *_packed([_summary(panel) for panel in services.panel_set.panels.values()]),
    ]


def _for_editors(rights: Rights, offer: Json) -> list[Json]:
    return actions(offer) if rights.may_edit else []


def _summary(panel: Panel) -> str:
    heading = f"*{mrkdwn(panel.name)}* · {line(', '.join(panel.names), 300)}"
    return f"{heading}\n{line(panel.description, 500)}".rstrip()


def _own_panel(rights: Rights, panel_set: PanelSet, stored: StoredPanel) -> Iterator[Json]:
    lines = [_summary(stored.panel) if stored.panel else f"*{line(stored.key, 300)}*"]
    if is_reserved(rights.services, stored.key):
        lines.append(f":warning: {words.SHADOWED}")
    elif error := panel_set.broken.get(stored.key):
        lines.append(f":warning: {line(words.unusable(error.problems[0].message), 500)}")
    yield section("\n".join(lines))
    offers = (
        (rights.owns(stored) and stored.panel, button(words.EDIT, "edit", stored.key)),
        (stored.panel, button(words.EXPORT, "export", stored.key)),
        (rights.owns(stored), button(words.DELETE, "delete", stored.key, "danger")),
    )
    yield from actions(*(each for offered, each in offers if offered))


def _channels(
    rights: Rights, panel_set: PanelSet, stored: dict[str, StoredChannel], joined: set[str] | None
) -> list[Json]:
    set_up = {*stored, *rights.services.config.channels}
    if set_up and joined is None:
        return [context(words.channels_unknown(lacking_for_channels(rights.services.slack.me)))]
    lines = []
    for channel in sorted(set_up.intersection(joined or ())):
        there = in_channel(rights.services, panel_set, channel, stored.get(channel, StoredChannel()))
        name = there.default_name or words.FRAMED
        default = mrkdwn(words.cannot_run(there.unusable_default) if there.unusable_default else name)
        lines.append(words.channel_line(f"<#{channel}>", default, line(there.brief, 200)))
    return _packed(lines) or [context(words.NO_CHANNELS)]


def _packed(entries: Sequence[str]) -> list[Json]:
    """Joins entries into as few sections as hold them, and says how many were left out."""
    texts: list[str] = []
    for index, entry in enumerate(entries):
        if texts and len(f"{texts[-1]}\n\n{entry}") <= _SECTION:
            texts[-1] += f"\n\n{entry}"
        elif len(texts) < _SECTIONS_A_LIST:
            texts.append(entry)
        else:
            return [*map(section, texts), context(words.left_out(len(entries) - index))]
    return [*map(section, texts)]


async def _awaiting(rights: Rights, joined: Collection[str], deleting: str) -> list[str]:
    """Lists the polls that a person has yet to answer and their decisions to review, in their channels."""
    services, entries = rights.services, []

    def entry(action: str, thread: Thread, subject: str, when: str) -> str:
        where = words.DIRECT if is_direct(thread.channel) else f"<#{thread.channel}>"
        link = linked(services.slack.link(*thread, thread.ts), action)
        return f"*{line(subject, 2 * _LONGEST_OUTCOME)}*\n{link} · {where} · {line(when)}"

    for thread, poll in sorted((await polls.all_open(services.db)).items()):
        if rights.user in poll.awaited and (is_direct(thread.channel) or thread.channel in joined):
            run = (await _state_of(services, thread)).live
            if run and run.open_poll:
                entries.append(
                    entry(words.POLL, thread, question_in(run.opened.text), f"by {run.open_poll.opened.until}")
                )
    for each in await search.awaiting(services.db, [rights.user, *joined], rights.user):
        if each.id != deleting and each.reviewed:
            entries.append(entry(words.REVIEW, each.thread, each.current.choice, f"due {day(each.reviewed)}"))
    return entries


async def _state_of(services: Services, thread: Thread) -> Snapshot:
    with suppress(UnreadableRecord):
        return Snapshot().after(await threads.read_log(services.db, thread))
    return Snapshot()


async def _recent(services: Services, recent: Sequence[Recent], joined: Container[str], deleting: str) -> list[str]:
    """Lists a person's discussions. One in a channel that they are not known to be in now gets only its link.

    Each question and outcome is read from the log, so an edit, a deletion or a `forget` has no copy to reach here.
    """
    theirs = [each.thread for each in recent if is_direct(each.thread.channel) or each.thread.channel in joined]
    decisions = [each for each in await load_many(services.db, theirs) if each.id != deleting]

    async def entry(each: Recent) -> str:
        state = await _state_of(services, each.thread) if each.thread in theirs else Snapshot()
        channel, ts = each.thread
        in_utc = f"{datetime.fromtimestamp(each.at, UTC):%Y-%m-%d %H:%M} UTC"
        when = f"<!date^{int(each.at)}^{{date_short_pretty}}, {{time}}|{in_utc}>"
        where = words.DIRECT if is_direct(channel) else f"<#{channel}>"
        asked = question_of(state, state.last_full_run.opened) if state.last_full_run else Advice()
        question = line(asked.question, 2 * _LONGEST_OUTCOME)
        decision = on_question([one for one in decisions if one.thread == each.thread], asked)
        outcome = line(_outcome(state, decision), _LONGEST_OUTCOME)
        about = f"{linked(services.slack.link(channel, ts, ts), mrkdwn(each.panel))} · {where} · {when}"
        return "\n".join(filter(None, (question and f"*{question}*", outcome, about)))

    return await asyncio.gather(*map(entry, recent))


def _outcome(state: Snapshot, decision: Decision | None) -> str:
    run, tally, last = state.run, state.tally, state.last_full_run
    if run is None or last is None:
        return ""
    if decision and decision.current.at > last.opened.at:
        result = f" ({decision.outcome.result})" if decision.outcome else ""
        return f"Decided{result}: {decision.current.choice}"
    if run.ended is None:
        return words.STILL_GOING
    if tally and tally.opened.at >= last.opened.at:
        return words.recommended(tally.verdict.winner)
    if last.closing:
        return last.closing.draft or last.closing.body.replace("**", "")
    if last.setup.kind == "short_answer" and run.last_turn:
        return run.last_turn.text
    if last.last_turn and last.ended and last.ended.reason in (Reason.CONDITION, Reason.STOP_PHRASE):
        return last.last_turn.text  # The turn that met the panel's goal is its answer.
    return f"Ended: {wording.ENDINGS[run.ended.reason]}"


async def _latest_decisions(rights: Rights, joined: Iterable[str] | None, deleting: str) -> list[Json]:
    services = rights.services
    found = await search.search(services.db, [rights.user, *(joined or ())], "", _LATEST_DECISIONS)
    listed = (each for each in found.decisions if each.id != deleting)
    blocks = [section(decision_messages.entry(services.slack, each, with_place=True)) for each in listed]
    if joined is None:
        return [*blocks, context(decision_words.channels_unknown(lacking_for_channels(services.slack.me)))]
    # The search is offered even if nothing is listed, because it also covers archived channels.
    return [*(blocks or [context(words.NO_DECISIONS)]), *actions(button(words.SEARCH, "search"))]
