"""A thread's verdicts, and the question that each is on. A later verdict supersedes only one on the same question."""

from collections.abc import Iterable, Sequence

from bot.slack.words import SHOWN_AS_TOPIC, THREAD_AS_TOPIC
from bot.store.incoming import Advice
from groupchat import events as e
from groupchat.cards import VerdictCard, table_text
from groupchat.cards.citations import Point, marked, stated
from groupchat.host import Snapshot, Tally

_LONGEST_QUESTION = 500


def question_in(text: str) -> str:
    return stated(text, _LONGEST_QUESTION)


def question_of(state: Snapshot, opened: e.Opened) -> Advice:
    """Gives the run's question. Where the thread itself was the topic, that is the thread's first message."""
    is_first = opened.question_id == state.openings[0].question_id
    if opened.text == THREAD_AS_TOPIC or (opened.text == SHOWN_AS_TOPIC and is_first):
        # A message's id is its time. Anything else was copied from another thread.
        for entry in state.entries:
            if entry.id.replace(".", "").isdigit():
                return Advice(question=question_in(entry.text), question_id=entry.id)
    return Advice(question=question_in(opened.text), question_id=opened.question_id)


def advice_on(state: Snapshot, tally: Tally) -> Advice:
    asked = question_of(state, tally.opened)
    card = tally.closing.card if isinstance(tally.closing.card, VerdictCard) else None
    language = tally.closing.language
    count = {option: len(people) for option, people in tally.count.items()}
    return Advice(
        question=asked.question,
        question_id=asked.question_id,
        options=tally.verdict.options,
        recommendation=tally.verdict.winner,
        assumptions=tally.verdict.assumptions,
        would_change=tally.verdict.would_change,
        reasons=_as_stated(card.reasons, language) if card and tally.verdict.winner else (),
        against=_against(card, language) if card else {},
        team_votes=() if tally.poll else tuple(count.values()),
        poll=count if tally.poll else {},
    )


def _as_stated(points: Iterable[Point], language: str) -> tuple[str, ...]:
    return tuple(marked(point.text, point.unchecked, language) for point in points if point.text)


def _against(card: VerdictCard, language: str) -> dict[str, str]:
    """Gives what the table has against each option, and the chair's objection to the winner."""
    table, winner = card.verdict.table, card.verdict.winner
    against = {one: list(table_text.behind(table, one, language)) for one in table.options} if table else {}
    if winner:
        against.setdefault(winner, []).extend(_as_stated(card.objections, language))
    return {option: "; ".join(points) for option, points in against.items() if points}


def verdicts_in(log: Sequence[e.Event]) -> dict[int, Advice]:
    """Gives each verdict with the team's vote as it last stood, by its tally's id and oldest first."""
    state, tallies = Snapshot(), dict[int, Tally]()
    for event in log:
        if state.tally and isinstance(event, e.Ended) and event.withheld:
            del tallies[state.tally.id]  # Nobody may have seen it. If they did, it is put back.
        state = state.after([event])
        if state.tally:
            tallies[state.tally.id] = state.tally
    return {id_: advice_on(state, tally) for id_, tally in tallies.items()}


def latest_on(advice: Advice, verdicts: Iterable[Advice]) -> Advice:
    """Gives the last of the verdicts that is on the same question, or else `advice` itself."""
    return [advice, *filter(advice.has_same_question, verdicts)][-1]
