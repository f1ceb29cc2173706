"""What people read about a sealed poll. The constants hold nobody else's text."""

from collections.abc import Iterable, Sequence

from bot.slack.words import kept, lacks_scope, names
from groupchat import events as e
from groupchat.host import Poll, fields_of
from groupchat.markdown.text import escaped, one_line, paragraphs, section
from groupchat.wording import counted

TITLE, ANSWER, SEND = "Sealed poll", "Answer", "Send"
HOW_IT_WORKS = (
    "Nobody sees an answer until the poll closes, not even the panel. Then all are shown here, with names. You can "
    "change yours until then, and others here can answer too. It closes early when everyone who was asked has "
    "answered, or if the asker writes `close the poll`."
)
ENDED_UNREAD = "This poll was ended before it closed, so its answers are never shown."
CHOICE, OTHER, OWN_CHOICE = "Your choice", "Something else", "Or an option of your own"
OWN_CHOICE_HINT = "What you write here counts in place of the choice above."
REASON, HOW_SURE, KNOWS = "Your reason", "How sure are you?", "Anything that the others may not know"
NO_CHOICE = "Pick an option, or write your own."
IS_OVER = "This poll is over, so it takes no more answers. You can reply in its thread."
RECEIVED = "Your answer is in, and sealed. Press Answer again to change it."

NOT_OPENED = "No poll was opened."
NOBODY_TO_ASK = "None of those people can be asked here."
IS_AN_APP, IS_NOT_HERE, MAY_NOT_USE_ME = "is an app", "is not in this channel", "may not use me"
NOT_MENTIONED = "is not mentioned with @, but can still answer"
ONLY_BY_MENTION = "Start a poll with a message that mentions me, so that Slack notifies the people whom you name."
_LONGEST_FIELD = 3000


def how_to_poll(me: str) -> str:
    return (
        f"To open a poll, write `@{me} poll @A @B by Thursday 17:00: your question`. Mention each person, not a group. "
        "Without a deadline, it is open for two days."
    )


def too_many_people(most: int) -> str:
    return f"A poll can ask up to {most} people, and this names more. Others can answer without being asked."


def too_far_off(deadline: str, most_days: int) -> str:
    return f"A poll can be open for up to {most_days} days, and {deadline} is later than that."


def members_unknown(code: str, lacking: str) -> str:
    remedy = lacks_scope(lacking) if lacking else "Please try again."
    return f"Slack would not say who is in this channel ({code}). {remedy}"


def not_asked(people: Iterable[tuple[str, str]]) -> str:
    return f"Not asked, and sent nothing: {'; '.join(f'{name} {why}' for name, why in people)}."


def who_and_until(poll: Poll) -> str:
    asked = names(poll.opened.asked, len(poll.opened.asked))
    return f"Asked: {asked}. {'It closes by' if poll.is_open else 'The deadline was'} {poll.opened.until}."


def progress(poll: Poll) -> str:
    asked = len(poll.opened.asked)
    answered = asked - len(poll.silent)
    others = len(poll.sealed) - answered
    return f"{answered} of {asked} answered" + (f", as did {counted(others, 'other')}" if others else "")


def why_closed(poll: Poll) -> str:
    if poll.closed and poll.closed.by:
        return f"{poll.closed.by.name} closed the poll."
    return "The poll closed at its deadline." if poll.silent else "Everyone has answered, so the poll has closed."


def reminder(asker: str, until: str) -> str:
    return f"{asker} is waiting for your answer in a poll, which closes by {until}. This is the only reminder."


def came_too_late(answer: e.PollAnswered) -> str:
    return IS_OVER + kept("\n".join(f"{title}: {text}" for title, text in fields_of(answer).items()))


def unsealed(poll: Poll) -> str:
    """Writes the count and every answer, in Markdown."""
    if not poll.answers:
        return f"{_text(why_closed(poll))} Nobody answered, so the panel starts from the question alone."
    count = [f"{_text(choice)} — {len(people)}{_who(people)}" for choice, people in poll.count.items()]
    answers = (
        section(_text(e.author(answer)), [f"{title}: {_text(text)}" for title, text in fields_of(answer).items()])
        for answer in poll.answers
    )
    silent = section("No answer from", _text(names(poll.silent, len(poll.silent))))
    return paragraphs(_text(why_closed(poll)), section("The team's answers", count), silent, *answers)


def _who(people: Sequence[e.Person]) -> str:
    return f" ({_text(names(people))})" if people else ""


def _text(text: str) -> str:
    return escaped(one_line(text, _LONGEST_FIELD))
