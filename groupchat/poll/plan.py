"""People's own votes on a verdict's options: by a button, or in so many words, as in "I vote Lisbon"."""

from groupchat import events as e
from groupchat.acts import InputContext
from groupchat.speech import phrases
from groupchat.speech.options import lettered
from groupchat.state import Run, State


def cast(context: InputContext, option: str) -> list[e.Event]:
    """Casts this person's vote. If they vote more than once, the one sent last counts."""
    poll = context.state.poll
    if poll is None or option not in poll.verdict.options:
        return []
    earlier = poll.votes.get(context.by.id)
    return [] if earlier and earlier.sent > context.sent else [context.signed(e.Voted(option=option))]


def typed(context: InputContext, text: str) -> list[e.Event]:
    """Casts a vote that was typed, by an option's words, or by its letter in the tally."""
    if (poll := context.state.poll) is None or not context.counts_votes:
        return []
    options = poll.verdict.options
    by_letter = lettered(options)
    said = phrases.vote_in(text, (*options, *by_letter))
    return cast(context, said if said in options else by_letter[said]) if said else []


def already_typed(state: State, run: Run, verdict: e.Verdict) -> list[e.Voted]:
    """Finds the votes that people gave before there was a card, unless they have one that carries over to it."""
    since = max((place for place, entry in enumerate(state.entries[: run.start]) if entry.kind == "closing"), default=0)
    carried = state.poll.votes if state.poll and run.setup.kind == "update" else {}
    votes = {}
    for entry in state.entries[since:]:
        by, option = entry.by, phrases.vote_in(entry.text, verdict.options)
        if option and by and by.id and by.id not in carried:
            votes[by.id] = e.Voted(by=by, option=option)
    return list(votes.values())
