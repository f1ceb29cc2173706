"""`decided: TEXT`, which records a decision in one line, and the question that such a line answers."""

import re
from typing import Any

from bot import dates
from bot.decisions import changes, record, recording, search, words
from bot.decisions.record import Decision
from bot.poll import verdicts
from bot.slack.reading import from_message, mentioned_users
from bot.store import threads
from bot.store.incoming import Advice, Version
from bot.thread_input import ThreadInput
from groupchat import events as e
from groupchat.events import UnreadableRecord
from groupchat.speech.options import is_named_in

_OWNER = re.compile(r"\bowner(?: is)?:? ?(<@[^<>]+>)", re.IGNORECASE)
_REVIEW = re.compile(
    r"""
    (?:[,;.(\n]\s? | \s(?:[-–—]|and|then)\s(?=review\ (?:on|in|by|next|tomorrow)\b))  # So not "the review on Friday".
    review(?:\ on|\ by|\ date)?:?\ ([^;()\n]{1,40}?)
    (?=(?:[,;.]|\ and)?\ (?:owner|review)\b | [;)\n] | \.\s | \.?\Z)
    """,
    re.IGNORECASE | re.VERBOSE,
)


async def decided(given: ThreadInput, text: str) -> list[e.Event]:
    """Records the text. An amendment keeps the reason, and the owner and the review date unless it names others."""
    if not text:
        return given.note(words.how_to_record(given.bot_name))
    if len(text) > search.MAX_CHOICE:
        return given.note(words.too_long(len(text), search.MAX_CHOICE, "a decision"))
    try:
        decisions = await changes.load(given.services, given.lease.thread)
    except UnreadableRecord:
        return given.note(words.UNREADABLE)
    incoming, people = given.incoming, given.services.people
    # An edit of the message has its id and a later time, and so amends the decision that the message recorded.
    id_ = f"{incoming.id}@{incoming.sent:.6f}"
    earlier = [(each, version) for each in decisions for version in each.versions if version.message == incoming.id]
    if earlier and earlier[-1][1].choice == text and earlier[-1][1].id != id_:
        return given.note("")  # Slack only added a preview.
    decision, advice = await _subject(given, decisions, text, earlier[-1][0] if earlier else None)
    fields = (
        decision.current.model_dump(include={"reason", "owner", "review", "review_at", "replaces"}) if decision else {}
    )
    if (owner := _OWNER.search(incoming.text)) and (named := mentioned_users(owner[1])):
        fields["owner"] = await people.person(named[0])
    fields |= await _review_in(given, text)
    version = Version(id=id_, at=incoming.sent, by=await given.person(), choice=text, advice=advice, **fields)
    await recording.save(given, decisions, decision, version)
    return given.note("")


async def _review_in(given: ThreadInput, text: str) -> dict[str, Any]:
    """Takes the last clause about a review that has a date. If none has, the writer is told why."""
    problems = []
    for clause in reversed(_REVIEW.findall(text)):
        try:
            review, review_at = await dates.review_on(clause, await given.services.people.profile(given.incoming.user))
        except dates.BadDate as why:
            problems.append(str(why))
        else:
            return {"review": review, "review_at": review_at}
    if problems:
        given.whisper(words.recorded_without_a_date(problems[0]))
    return {}


async def _subject(
    given: ThreadInput, decisions: list[Decision], text: str, known: Decision | None
) -> tuple[Decision | None, Advice]:
    """Finds the decision that the line amends, if there is one, and its question with the latest verdict on that."""
    on_file = list(verdicts.verdicts_in(await threads.read_log(given.services.db, given.lease.thread)).values())
    if known:
        return known, verdicts.latest_on(known.current.advice, on_file)
    if asked := _question_meant(given, decisions, on_file, text):
        return record.on_question(decisions, asked), verdicts.latest_on(asked, on_file)
    if decisions:
        return decisions[-1], verdicts.latest_on(decisions[-1].current.advice, on_file)
    return None, await _first_message(given)


def _question_meant(given: ThreadInput, decisions: list[Decision], on_file: list[Advice], text: str) -> Advice | None:
    """Picks the question whose option the line names, or else the latest one. None stands for the latest decision's.

    A follow-up counts as a question only if it was asked after the last decision. Before that, it was part of deciding.
    """
    state = given.state
    if state.run is None or (last := state.last_full_run) is None:
        return _by_option(text, decisions, on_file, counts_chosen=True)
    main = state.tally.opened if state.tally and last.setup.kind == "short_answer" else last.opened
    asked = verdicts.latest_on(verdicts.question_of(state, main), on_file)
    is_decided = record.on_question(decisions, asked) is not None
    if named := _by_option(text, decisions, on_file, counts_chosen=is_decided):
        return named
    if not is_decided:
        return asked
    if all(decision.current.at < state.run.opened.sent for decision in decisions):
        return verdicts.question_of(state, state.run.opened)
    return None


def _by_option(text: str, decisions: list[Decision], on_file: list[Advice], *, counts_chosen: bool) -> Advice | None:
    """Finds the latest verdict with an option that the line names. One that was chosen before may be only context."""
    for advice in reversed([*(each.current.advice for each in decisions), *on_file]):
        decision = None if counts_chosen else record.on_question(decisions, advice)
        chosen = decision.current.choice if decision else ""
        if any(is_named_in(option, text) and not is_named_in(option, chosen) for option in advice.options):
            return advice
    return None


async def _first_message(given: ThreadInput) -> Advice:
    """Takes the thread's first message for the question, where no panel has been asked one."""
    services, thread = given.services, given.lease.thread
    if thread.ts == given.incoming.id:
        return Advice()
    messages = await services.read_thread(thread) or ()
    roots = (each for each in messages if each["ts"] == thread.ts and each.get("subtype") != "tombstone")
    text = next((from_message(root, thread.channel, services.slack.me).text for root in roots), "")
    return Advice(question=verdicts.question_in(await services.people.plain(text)), question_id=thread.ts)
