"""The form that records or amends a decision. What is filled in goes to the thread's inbox, like any other act."""

import hashlib
import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from bot import dates
from bot.decisions import record, search, store, words
from bot.decisions.record import Decision
from bot.decisions.recording import rebased
from bot.intake import Intake
from bot.poll import tally_words, verdicts
from bot.services import Services
from bot.slack.api import Json
from bot.slack.forms import Mistakes, Values, at_fields, choice_field, field, modal, text_field, values_in
from bot.slack.markup import line
from bot.slack.messages import Button, DecisionButton, TallyButton, context, parse_button, section
from bot.slack.words import try_again
from bot.store import threads
from bot.store.database import RedisUnavailable, Thread
from bot.store.incoming import Advice, Incoming, Pointer, Version
from groupchat import clock
from groupchat.events import UnreadableRecord
from groupchat.names import distinct
from groupchat.speech.options import lettered

_OTHER = "other"
_LONGEST_OPTION = 75


class _Kept(NamedTuple):
    """What a form brings back with its submission."""

    thread: str
    tally: int | None
    """The verdict whose button opened it."""
    opened: float
    clock_offset: float
    decision: str = ""
    based_on: str | None = None
    """The id of the version that it shows, or empty if there was no decision yet."""


class _Refused(Exception):
    """Why the form does not open."""


class DecisionForm:
    callback = "decision"

    def __init__(self, services: Services, intake: Intake) -> None:
        self._services, self._intake = services, intake

    def opens_on(self, button: Button | None) -> bool:
        return isinstance(button, TallyButton | DecisionButton) and button.action in ("record", "amend")

    async def _stored(self, thread: Thread) -> tuple[dict[int, Advice], list[Decision]]:
        db = self._services.db
        return verdicts.verdicts_in(await threads.read_log(db, thread)), await store.load(db, thread)

    async def _earlier(self, thread: Thread, user: str, advice: Advice, own: Decision | None) -> list[Decision]:
        """Lists the decisions that this one could replace: the one that it does, the related ones and the latest."""
        db, place = self._services.db, search.place_of(thread.channel, user)
        linked = own.current.replaces if own else None
        found = [
            each for each in await store.load_many(db, [linked.thread] if linked else []) if each.pointer == linked
        ]
        found += [*await search.related(db, place, advice.question), *(await search.search(db, [place], "")).decisions]
        began = own.pointer.at if own else math.inf
        is_free = (None, own.pointer if own else None)
        return [
            each
            for each in distinct(found, key=lambda each: each.id)
            if each.pointer.at < began and each.replaced_by in is_free
        ]

    async def open(self, body: Json) -> None:
        """Opens the form. Slack allows three seconds from the click for that, so no worker is asked."""
        if (click := await self._intake.read_click(body)) is None:
            return
        thread, incoming = click
        button = parse_button(incoming.text)
        try:
            if why := await self._services.access.refusal(incoming.user, thread.channel, body["user"].get("team_id")):
                raise _Refused(why)
            advice, decision = _behind(button, incoming.about, *await self._stored(thread))
        except (_Refused, UnreadableRecord) as why:
            await self._intake.tell(thread, incoming, str(why) if isinstance(why, _Refused) else words.UNREADABLE)
            return
        tally_id = button.tally if isinstance(button, TallyButton) else None
        ids = (decision.id, decision.current.id) if decision else ("", "")
        kept = _Kept(str(thread), tally_id, incoming.sent, incoming.sent - clock.now(), *ids)
        blocks = _blocks(advice, decision, incoming.user, await self._earlier(thread, incoming.user, advice, decision))
        title = words.AMEND_TITLE if decision else tally_words.RECORD
        await self._intake.open_form(body, modal(self.callback, title, blocks, words.SAVE, kept))

    async def submission(self, body: Json) -> dict[str, Any] | None:
        """Stores what was filled in. Whatever is wrong is shown at a field, so that what was typed is still there."""
        view, user = body["view"], body["user"]
        kept = _Kept(*json.loads(view["private_metadata"]))
        thread = Thread.parse(kept.thread)
        try:
            if refusal := await self._services.access.refusal(user["id"], thread.channel, user.get("team_id")):
                raise Mistakes({"own": refusal})
            advice, decision = _subject(kept, *await self._stored(thread))
            shown = decision.version(kept.based_on) if decision else None
            fields = await self._fields(advice, shown, user["id"], values_in(view))
            fields["replaces"] = await self._replaced(values_in(view), thread, shown)
            # Versions are put in order by Slack's clock, which gives no time for a submission.
            version = Version(id=f"form:{view['id']}", at=clock.now() + kept.clock_offset, **fields)
            rebased(version, decision, kept.based_on)
            # As sent when the form was opened, so that a `forget` since then refuses it.
            incoming = Incoming(
                kind="click",
                id=version.id,
                sent=kept.opened,
                user=user["id"],
                text=str(DecisionButton("save", kept.decision)),
                decision=version,
                based_on=kept.based_on,
            )
            if not await self._intake.store(thread, incoming, opens=True):
                raise Mistakes({"own": words.FORGOTTEN_SINCE})
        except Mistakes as mistakes:
            return at_fields(mistakes.at)
        except (RedisUnavailable, UnreadableRecord) as error:
            return at_fields({"own": try_again() if isinstance(error, RedisUnavailable) else words.UNREADABLE})
        return None

    async def _replaced(self, values: Values, thread: Thread, before: Version | None) -> Pointer | None:
        if "replaces" not in values:
            return before.replaces if before else None
        ts, _, id_ = values["replaces"].partition(" ")
        found = await store.load_many(self._services.db, [Thread(thread.channel, ts)] if id_ else [])
        return next((each.pointer for each in found if each.id == id_), None)

    async def _fields(self, advice: Advice, before: Version | None, user: str, values: Values) -> dict[str, Any]:
        """Reads the form's fields. `before` is the version that it showed, whose values stay if left alone."""
        people = self._services.people
        fields: dict[str, Any] = {"advice": advice, "choice": _choice(values, advice, before)}
        if before and before.owner and values.get("owner") == before.owner.id:
            fields["owner"] = before.owner
        elif owner := values.get("owner"):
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


def _behind(
    button: Button | None, posted: str, on_file: dict[int, Advice], decisions: list[Decision]
) -> tuple[Advice, Decision | None]:
    """Finds what a button is about: its question with the latest verdict on that, and the decision so far."""
    if isinstance(button, TallyButton):
        if (advice := on_file.get(button.tally)) is None:
            raise _Refused(tally_words.out_of_date(None))
        if verdicts.latest_on(advice, on_file.values()) is not advice:
            raise _Refused(tally_words.SUPERSEDED)
        return advice, record.on_question(decisions, advice)
    if not isinstance(button, DecisionButton) or not (decision := record.meant_by(decisions, button.decision, posted)):
        raise _Refused(words.NO_DECISION)
    return verdicts.latest_on(decision.current.advice, on_file.values()), decision


def _subject(kept: _Kept, on_file: dict[int, Advice], decisions: list[Decision]) -> tuple[Advice, Decision | None]:
    """Finds what a submitted form is about now. There may be a newer verdict, or a decision, since it opened."""
    if kept.tally is not None and not kept.decision:
        advice = verdicts.latest_on(on_file.get(kept.tally, Advice()), on_file.values())
        return advice, record.on_question(decisions, advice)
    if (decision := record.meant_by(decisions, kept.decision, str(kept.opened))) is None:
        raise Mistakes({"own": words.DELETED_SINCE})
    return verdicts.latest_on(decision.current.advice, on_file.values()), decision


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
    options = (*advice.options, before.choice) if before else advice.options
    if option := next((option for option in options if _value_of(option) == picked), None):
        return option
    raise Mistakes({"choice": words.OPTIONS_CHANGED})


def _likely_choice(advice: Advice) -> str:
    """Gives the team's favourite if it has one, and otherwise the panel's."""
    most = max(advice.tally.values(), default=0)
    leaders = [option for option, count in advice.tally.items() if count == most]
    return leaders[0] if len(leaders) == 1 else advice.recommendation or ""


def _labelled(options: Sequence[str]) -> dict[str, str]:
    """Labels the options. Slack cuts a long one short, so then each also gets its letter in the team's vote."""
    are_long = any(len(option) > _LONGEST_OPTION for option in options)
    return {
        _value_of(option): f"{letter}. {option}" if are_long else option for letter, option in lettered(options).items()
    }


def _blocks(advice: Advice, decision: Decision | None, user: str, earlier: Sequence[Decision]) -> list[Json]:
    before = decision.current if decision else None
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
        *([_replaces_field(earlier, before.replaces if before else None)] if earlier else ()),
        context(words.KEPT),
    ]


def _replaces_field(earlier: Sequence[Decision], chosen: Pointer | None) -> Json:
    choices = {f"{each.thread.ts} {each.id}": words.in_a_menu(each) for each in earlier}
    return choice_field(
        "replaces",
        words.REPLACES,
        {_OTHER: words.NONE, **choices},
        f"{chosen.thread.ts} {chosen.id}" if chosen else None,
    )
