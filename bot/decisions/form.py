"""The form that records or amends a decision. What is filled in goes to the thread's inbox, like any other act."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from bot.decisions import dates, search, store, words
from bot.decisions.store import Decision
from bot.intake import Intake
from bot.poll import words as poll_words
from bot.services import Services
from bot.slack.api import Json
from bot.slack.forms import Mistakes, Values, at_fields, choice_field, field, modal, text_field, values_in
from bot.slack.markup import line
from bot.slack.messages import DecisionButton, PollButton, context, parse_button, section
from bot.slack.words import try_again
from bot.store import threads
from bot.store.database import RedisUnavailable, Thread
from bot.store.incoming import Advice, Incoming, Version
from groupchat import clock
from groupchat.events import UnreadableRecord
from groupchat.host import Snapshot
from groupchat.speech.options import lettered

CALLBACK = "decision"
_OTHER = "other"
_LONGEST_OPTION = 75


def opens_it(value: str) -> bool:
    """Whether the button with this value opens the form."""
    button = parse_button(value)
    return isinstance(button, PollButton | DecisionButton) and button.action in ("record", "amend")


class DecisionForm:
    def __init__(self, services: Services, intake: Intake) -> None:
        self._services, self._intake = services, intake

    async def _stored(self, thread: Thread) -> tuple[Snapshot, Decision | None]:
        db = self._services.db
        return Snapshot().after(await threads.read_log(db, thread)), await store.load(db, thread)

    async def open(self, body: Json) -> None:
        """Opens the form. Slack allows three seconds from the click for that, so no worker is asked."""
        if (click := await self._intake.read_click(body)) is None:
            return
        thread, incoming = click
        button = parse_button(incoming.text)
        poll_id = button.poll if isinstance(button, PollButton) else None
        why_not = await self._services.access.refusal(incoming.user, thread.channel, body["user"].get("team_id"))
        try:
            state, decision = await self._stored(thread)
            why_not = why_not or _obstacle(poll_id, state, decision)
        except UnreadableRecord:
            why_not = why_not or words.UNREADABLE
        if why_not:
            await self._intake.tell(thread, incoming, why_not)
            return
        blocks = _blocks(*_basis(state, decision, poll_id), decision, incoming.user)
        view = {
            **modal("", words.AMEND_TITLE if decision else poll_words.RECORD, blocks, words.SAVE),
            "callback_id": CALLBACK,
            "private_metadata": json.dumps([str(thread), poll_id, incoming.sent, incoming.sent - clock.now()]),
        }
        slack = self._services.slack
        await slack.attempt("views.open", attempts=1, patience=0, trigger_id=body["trigger_id"], view=view)

    async def submission(self, body: Json) -> dict[str, Any] | None:
        """Stores what was filled in. Whatever is wrong is shown at a field, so that what was typed is still there."""
        view, user = body["view"], body["user"]
        where, poll_id, opened, clock_offset = json.loads(view["private_metadata"])
        thread = Thread.parse(where)
        try:
            if refusal := await self._services.access.refusal(user["id"], thread.channel, user.get("team_id")):
                raise Mistakes({"own": refusal})
            fields = await self._fields(thread, poll_id, user["id"], values_in(view))
            # Versions are put in order by Slack's clock, which gives no time for a submission.
            version = Version(id=f"form:{view['id']}", at=clock.now() + clock_offset, **fields)
            # As sent when the form was opened, so that a `forget` since then refuses it.
            save = str(DecisionButton("save"))
            incoming = Incoming(kind="click", id=version.id, sent=opened, user=user["id"], text=save, decision=version)
            if not await self._intake.store(thread, incoming, opens=True):
                raise Mistakes({"own": words.FORGOTTEN_SINCE})
        except Mistakes as mistakes:
            return at_fields(mistakes.at)
        except (RedisUnavailable, UnreadableRecord) as error:
            return at_fields({"own": try_again() if isinstance(error, RedisUnavailable) else words.UNREADABLE})
        return None

    async def _fields(self, thread: Thread, poll_id: int | None, user: str, values: Values) -> dict[str, Any]:
        people = self._services.people
        state, decision = await self._stored(thread)
        # A verdict that was updated meanwhile has taken the place of the one that the form was opened on.
        if poll_id is not None and state.poll and state.poll.setup.kind == "update":
            poll_id = state.poll.id
        advice, before = _basis(state, decision, poll_id)
        fields: dict[str, Any] = {"advice": advice, "choice": _choice(values, advice, before)}
        if owner := values.get("owner"):
            if (await people.profile(owner)).get("is_bot") or owner == self._services.slack.me.user:
                raise Mistakes({"owner": words.OWNER_IS_AN_APP})
            fields["owner"] = await people.person(owner)
        if before and values.get("review") == str(before.review):
            fields |= {"review": before.review, "review_at": before.review_at}
        elif values.get("review"):
            profile = await people.profile(user)
            try:
                fields["review"], fields["review_at"] = await dates.review_on(values["review"], profile)
            except dates.BadDate as why:
                raise Mistakes({"review": str(why)}) from None
        return {**fields, "by": await people.person(user), "reason": values.get("reason", "")}


def _obstacle(poll_id: int | None, state: Snapshot, decision: Decision | None) -> str | None:
    if poll_id is not None:
        return None if state.poll and state.poll.id == poll_id else poll_words.out_of_date(state.poll)
    return None if decision else words.NO_DECISION


def _basis(state: Snapshot, decision: Decision | None, poll_id: int | None) -> tuple[Advice, Version | None]:
    """Gives what the form is about, and the version that it starts from. `poll_id` names the button's verdict."""
    if state.poll and state.poll.id == poll_id:
        advice = search.advice_on(state, state.poll)
    else:
        advice = search.advice_for_amending(state, decision) if decision else Advice()
    is_the_same_matter = decision and decision.current.advice.question == advice.question
    return advice, decision.current if decision and is_the_same_matter else None


def _value_of(option: str) -> str:
    """Names an option by its text, since a later verdict may give its place to another while the form is open."""
    return hashlib.sha256(option.encode(errors="replace")).hexdigest()[:16]


def _choice(values: Values, advice: Advice, before: Version | None) -> str:
    """Gives the choice. Their own words count, unless those were there already and they now picked an option."""
    own, picked = values.get("own", ""), values.get("choice", _OTHER)
    if own and (picked == _OTHER or not (before and own == before.choice)):
        return own
    if picked == _OTHER:
        raise Mistakes({"own": words.NO_CHOICE})
    if option := next((option for option in advice.options if _value_of(option) == picked), None):
        return option
    raise Mistakes({"choice": words.OPTIONS_CHANGED})


def _likely_choice(advice: Advice) -> str:
    """Gives the team's favourite if it has one, and otherwise the panel's."""
    most = max(advice.team_votes, default=0)
    leaders = [option for option, count in advice.tally.items() if count == most]
    return leaders[0] if len(leaders) == 1 else advice.recommendation or ""


def _labelled(options: Sequence[str]) -> dict[str, str]:
    """Labels the options. Slack cuts a long one short, so then each also gets its letter in the team's vote."""
    are_long = any(len(option) > _LONGEST_OPTION for option in options)
    return {
        _value_of(option): f"{letter}. {option}" if are_long else option for letter, option in lettered(options).items()
    }


def _blocks(advice: Advice, before: Version | None, decision: Decision | None, user: str) -> list[Json]:
    choice = before.choice if before else _likely_choice(advice)
    is_listed = choice in advice.options
    blocks = [section(f"*{words.QUESTION}:* {line(advice.question)}")] if advice.question else []
    if decision:
        blocks.append(context(line(words.will_amend(decision))))
    if advice.options:
        choices = _labelled(advice.options) | {_OTHER: words.OTHER}
        blocks.append(choice_field("choice", words.CHOICE, choices, _value_of(choice) if is_listed else _OTHER))
        own: dict[str, Any] = {"title": words.OWN_CHOICE, "hint": words.OWN_CHOICE_HINT, "optional": True}
    else:
        own = {"title": words.CHOICE, "optional": False}
    people, calendar = {"type": "users_select"}, {"type": "datepicker"}
    if before is None:
        people["initial_user"] = user
    elif before.owner:
        people["initial_user"] = before.owner.id
    if before and before.review:
        calendar["initial_date"] = str(before.review)
    return [
        *blocks,
        text_field("own", value=None if is_listed else choice, limit=search.MAX_CHOICE, lines=True, **own),
        text_field("reason", words.REASON, before.reason if before else None, search.MAX_REASON, lines=True),
        field("owner", words.OWNER, people, optional=True),
        field("review", words.REVIEW_ON, calendar, optional=True, hint=words.DATE_HINT),
        context(words.KEPT),
    ]
