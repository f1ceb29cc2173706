"""The messages about a team's decisions. All are mrkdwn, where escaping leaves no way to forge a link."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.decisions import words
from bot.decisions.record import Decision, Post
from bot.slack.api import Json, Slack
from bot.slack.markup import line, linked, mrkdwn
from bot.slack.messages import DecisionButton, Message, actions, button, context, section
from bot.store.incoming import Outcome

_IN_AN_ENTRY, _MOST_LOSERS = 600, 2
"""Ten entries have to fit one message."""


def _field(title: str, text: str) -> list[Json]:
    return [section(f"*{title}:* {line(text)}")] if text else []


def _aside(text: str) -> list[Json]:
    return [context(line(text, 1000))] if text else []


def confirmed(offer: Json) -> Json:
    """A button that deletes a decision, with the question that Slack asks first."""
    texts = {"title": words.DELETE_TITLE, "text": words.CONFIRM_DELETE, "confirm": words.DELETE, "deny": words.CANCEL}
    dialog = {key: {"type": "plain_text", "text": text} for key, text in texts.items()}
    return {**offer, "confirm": {**dialog, "style": "danger"}}


def _asks_for_the_outcome(decision: Decision, post: Post) -> bool:
    """A review does, until it is answered. If an amendment has put it out of date, the amendment's post does."""
    if post.is_review:
        return decision.with_post(post).awaits_outcome
    return decision.awaits_outcome and not any(one.is_review and one.version == post.version for one in decision.posts)


def _controls(decision: Decision, post: Post) -> list[Json]:
    offers = [button(words.AMEND, DecisionButton("amend", decision.id))]
    if decision.may_be_two and not post.is_review:
        offers.append(button(words.KEEP_BOTH, DecisionButton("split", decision.id)))
    controls = actions(*offers, confirmed(button(words.DELETE, DecisionButton("delete", decision.id))))
    if not _asks_for_the_outcome(decision, post):
        return controls
    answers = actions(*_results(decision), button(words.LATER, DecisionButton("later", decision.id)))
    return [section(f"*{line(words.ask_for_the_outcome(decision))}*"), *answers, *controls]


def _asides(fields: Iterable[tuple[str, str]]) -> list[Json]:
    """Puts fields in small print, in one block that shares out its room."""
    lines = words.as_lines(fields).splitlines()
    return [context("\n".join(line(each, 2900 // len(lines) - 1) for each in lines))] if lines else []


def _links(slack: Slack, decision: Decision) -> list[str]:
    return [
        f"{title}: {linked(slack.link(*pointer.thread, pointer.thread.ts), words.decision_of(pointer))}"
        for title, pointer in words.links_of(decision)
    ]


def _stated(slack: Slack, decision: Decision) -> list[Json]:
    current, links = decision.current, _links(slack, decision)
    return [
        *_field(words.DECISION, current.choice),
        *_field(words.QUESTION, current.advice.question),
        *_field(words.REASON, current.reason),
        *_field(words.OUTCOME, words.outcome(decision.outcome) if decision.outcome else ""),
        *([section("\n".join(links))] if links else ()),
        *_aside(words.who_and_when(decision)),
    ]


def drawn(slack: Slack, decision: Decision, post: Post) -> Message:
    """Draws one of the decision's posts. Only one of the current version has buttons, and any other says why."""
    count = 1 + [version.id for version in decision.versions].index(post.version)
    as_then = decision.model_copy(update={"versions": decision.versions[:count]})
    if outcome := decision.outcome_with(post.outcome):
        return _outcome(decision, outcome)
    if count < len(decision.versions):
        as_then = as_then.model_copy(update={"outcomes": (), "replaced_by": None})
    message = _review(slack, as_then) if post.is_review else _recorded(slack, as_then)
    if count == len(decision.versions):
        return replace(message, blocks=[*message.blocks, *_controls(decision, post)])
    return Message(words.WAS_AMENDED, [section(words.WAS_AMENDED), *message.blocks])


def _recorded(slack: Slack, decision: Decision) -> Message:
    *earlier, current = decision.versions
    changed = words.before(earlier[-1].choice) if earlier and earlier[-1].choice != current.choice else ""
    blocks = [*_stated(slack, decision), *_aside(changed), *_aside(words.advice(decision))]
    blocks += [*_asides(words.why_others_lost(decision)), context(words.KEPT)]
    return Message(line(f"{words.DECISION}: {current.choice}", 1000), blocks, words.in_full(decision))


def _review(slack: Slack, decision: Decision) -> Message:
    current, advice = decision.current, decision.current.advice
    blocks = [section(f"*{words.REVIEW_IS_DUE}*"), *_stated(slack, decision)]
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


def _outcome(decision: Decision, outcome: Outcome) -> Message:
    fields = [(words.OUTCOME, words.outcome(outcome)), (words.DECISION, decision.current.choice)]
    blocks = [*_field(*fields[0]), *_field(*fields[1]), *_asides(words.about_outcome(outcome))]
    if outcome != decision.outcome:
        return Message(words.OUTCOME_IS_OLD, [section(words.OUTCOME_IS_OLD), *blocks])
    return Message(line(words.as_lines(fields[:1]), 1000), blocks, words.as_lines(fields))


def _results(decision: Decision, note: str = "") -> list[Json]:
    return [button(title, DecisionButton(result, decision.id, note)) for result, title in words.RESULTS.items()]


def which_outcome(decision: Decision, note: str) -> Message:
    """Offers the buttons for an outcome. The form that they open starts with the `note`."""
    text = line(words.which_outcome(decision), 1000)
    return Message(text, [section(text), *actions(*_results(decision, note))])


def entry(slack: Slack, decision: Decision, *, with_place: bool) -> str:
    """A decision in a list. The thread has the rest."""
    current, (channel, ts) = decision.current, decision.thread
    about = [linked(slack.link(channel, ts, ts), words.OPEN), line(words.who_and_when(decision), 200)]
    if with_place and decision.place == channel:
        about.insert(1, f"<#{channel}>")
    fields = words.as_lines(
        (
            (words.OUTCOME, words.outcome(decision.outcome) if decision.outcome else ""),
            (words.QUESTION, current.advice.question),
            (words.REASON, current.reason),
            *words.why_others_lost(decision)[:_MOST_LOSERS],
        )
    ).splitlines()
    lines = [line(each, min(190, _IN_AN_ENTRY // len(fields))) for each in fields]
    heading = f"*{words.DECISION}:* {line(current.choice, 250)}"
    return "\n".join((heading, *_links(slack, decision)[:1], *lines, " · ".join(about)))


def listing(heading: str, entries: Iterable[str], footnotes: Sequence[str] = ()) -> Message:
    blocks = [section(mrkdwn(heading)), *map(section, entries), *(context(mrkdwn(note)) for note in footnotes)]
    return Message(mrkdwn(heading), blocks)


def notice(text: str) -> Message:
    return Message(line(text, 1000), [section(line(text))])
