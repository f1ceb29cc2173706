"""The messages about a team's decisions. All are mrkdwn, where escaping leaves no way to forge a link."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.decisions import words
from bot.decisions.record import Decision, Post
from bot.slack.api import Json, Slack
from bot.slack.markup import line, linked, mrkdwn
from bot.slack.messages import DecisionButton, Message, actions, button, context, section


def _field(title: str, text: str) -> list[Json]:
    return [section(f"*{title}:* {line(text)}")] if text else []


def _aside(text: str) -> list[Json]:
    return [context(line(text, 1000))] if text else []


def confirmed(offer: Json) -> Json:
    """A button that deletes a decision, with the question that Slack asks first."""
    texts = {"title": words.DELETE_TITLE, "text": words.CONFIRM_DELETE, "confirm": words.DELETE, "deny": words.CANCEL}
    dialog = {key: {"type": "plain_text", "text": text} for key, text in texts.items()}
    return {**offer, "confirm": {**dialog, "style": "danger"}}


def _controls(decision: Decision, post: Post) -> list[Json]:
    offers = [button(words.AMEND, DecisionButton("amend", decision.id))]
    if decision.may_be_two and not post.is_review:
        offers.append(button(words.KEEP_BOTH, DecisionButton("split", decision.id)))
    return actions(*offers, confirmed(button(words.DELETE, DecisionButton("delete", decision.id))))


def _stated(decision: Decision) -> list[Json]:
    current = decision.current
    return [
        *_field(words.DECISION, current.choice),
        *_field(words.QUESTION, current.advice.question),
        *_field(words.REASON, current.reason),
        *_aside(words.who_and_when(decision)),
    ]


def drawn(decision: Decision, post: Post) -> Message:
    """Draws one of the decision's posts. Only one of the current version has buttons, and any other says why."""
    count = 1 + [version.id for version in decision.versions].index(post.version)
    as_then = decision.model_copy(update={"versions": decision.versions[:count]})
    message = _review(as_then) if post.is_review else _recorded(as_then)
    if count == len(decision.versions):
        return replace(message, blocks=[*message.blocks, *_controls(decision, post)])
    return Message(words.WAS_AMENDED, [section(words.WAS_AMENDED), *message.blocks])


def _recorded(decision: Decision) -> Message:
    *earlier, current = decision.versions
    changed = words.before(earlier[-1].choice) if earlier and earlier[-1].choice != current.choice else ""
    blocks = [*_stated(decision), *_aside(changed), *_aside(words.advice(decision)), context(words.KEPT)]
    return Message(line(f"{words.DECISION}: {current.choice}", 1000), blocks, words.in_full(decision))


def _review(decision: Decision) -> Message:
    current, advice = decision.current, decision.current.advice
    blocks = [section(f"*{words.REVIEW_IS_DUE}*"), *_stated(decision)]
    if not (advice.assumptions or advice.would_change):
        blocks.append(context(words.NOTHING_ASSUMED))
    elif advice.recommendation not in (None, current.choice):
        blocks += _aside(words.assumed_for(advice.recommendation or ""))
    if advice.assumptions:
        listed = "".join(f"\n• {line(each, 2900 // len(advice.assumptions) - 4)}" for each in advice.assumptions)
        blocks.append(section(f"*{words.ASSUMPTIONS}*{listed}"))
    blocks += _field(words.WOULD_CHANGE, advice.would_change)
    in_plain_text = f"{words.REVIEW_IS_DUE}\n{words.in_full(decision)}"
    return Message(line(f"{words.REVIEW_IS_DUE} {current.choice}", 1000), blocks, in_plain_text)


def entry(slack: Slack, decision: Decision, *, with_place: bool) -> str:
    """A decision in a list. The thread has the rest."""
    current, (channel, ts) = decision.current, decision.thread
    about = [linked(slack.link(channel, ts, ts), words.OPEN), line(words.who_and_when(decision), 300)]
    if with_place and decision.place == channel:
        about.insert(1, f"<#{channel}>")
    lines = [f"*{words.DECISION}:* {line(current.choice, 250)}"]
    for title, text in ((words.QUESTION, current.advice.question), (words.REASON, current.reason)):
        if text:
            lines.append(f"{title}: {line(text, 180)}")
    return "\n".join((*lines, " · ".join(about)))


def listing(heading: str, entries: Iterable[str], footnotes: Sequence[str] = ()) -> Message:
    blocks = [section(mrkdwn(heading)), *map(section, entries), *(context(mrkdwn(note)) for note in footnotes)]
    return Message(mrkdwn(heading), blocks)


def notice(text: str) -> Message:
    return Message(line(text, 1000), [section(line(text))])
