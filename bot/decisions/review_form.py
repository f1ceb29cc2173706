"""The two forms under a review: how the decision turned out, and a later day to look again."""

import json
from typing import Any

from bot import dates
from bot.decisions import record, store, words
from bot.decisions.outcomes import MAX_NOTE
from bot.decisions.record import Decision
from bot.intake import Intake
from bot.services import Services
from bot.slack.api import Json
from bot.slack.forms import Mistakes, Values, at_fields, choice_field, field, modal, text_field, values_in
from bot.slack.markup import line
from bot.slack.messages import Button, DecisionButton, context, parse_button, section
from bot.slack.words import try_again
from bot.store.database import RedisUnavailable, Thread
from bot.store.incoming import Incoming, Outcome
from groupchat import clock
from groupchat.events import UnreadableRecord

LATER = "later"
_MOST_ASSUMPTIONS = 20


class ReviewForm:
    callback = "review"

    def __init__(self, services: Services, intake: Intake) -> None:
        self._services, self._intake = services, intake

    def opens_on(self, button: Button | None) -> bool:
        return isinstance(button, DecisionButton) and button.action in (*words.RESULTS, LATER)

    async def _decision(self, user: Json, thread: Thread, id_: str) -> Decision | str:
        """Gives the decision, or else why this person cannot review it."""
        if refusal := await self._services.access.refusal(user["id"], thread.channel, user.get("team_id")):
            return refusal
        try:
            return record.meant_by(await store.load(self._services.db, thread), id_, "") or words.NO_DECISION
        except UnreadableRecord:
            return words.UNREADABLE

    async def open(self, body: Json) -> None:
        """Opens the form. Slack allows three seconds from the click for that, so no worker is asked."""
        if (click := await self._intake.read_click(body)) is None:
            return
        thread, incoming = click
        button = parse_button(incoming.text)
        assert isinstance(button, DecisionButton)
        if isinstance(decision := await self._decision(body["user"], thread, button.decision), str):
            await self._intake.tell(thread, incoming, decision)
            return
        blocks = [section(f"*{words.DECISION}:* {line(decision.current.choice)}")]
        if button.action == LATER:
            blocks.append(field("review", words.REVIEW_ON, {"type": "datepicker"}, hint=words.DATE_HINT))
        else:
            blocks += _outcome_fields(decision, button)
        kept = [str(thread), decision.id, decision.current.id, incoming.sent, incoming.sent - clock.now()]
        form = modal(self.callback, words.LATER if button.action == LATER else words.OUTCOME, blocks, words.SAVE, kept)
        await self._intake.open_form(body, form)

    async def submission(self, body: Json) -> dict[str, Any] | None:
        """Stores what was filled in. Whatever is wrong is shown at a field, so that what was typed is still there."""
        view, user, values = body["view"], body["user"], values_in(body["view"])
        where, id_, shown, opened, clock_offset = json.loads(view["private_metadata"])
        thread, first = Thread.parse(where), "review" if "review" in values else "note"
        try:
            if isinstance(decision := await self._decision(user, thread, id_), str):
                raise Mistakes({first: decision})
            # Slack gives no time for a submission. The item is as sent when the form was opened, so that a `forget`
            # since then refuses it.
            made = {"id": f"form:{view['id']}", "at": clock.now() + clock_offset}
            made["by"] = await self._services.people.person(user["id"])
            item = Incoming(
                kind="click", id=made["id"], sent=opened, user=user["id"], text=str(DecisionButton("save", id_))
            )
            if "review" in values:
                later = decision.current.model_copy(update=made | await self._later(values["review"], user["id"]))
                item = item.model_copy(update={"decision": later, "based_on": decision.current.id})
            else:
                item = item.model_copy(
                    update={"outcome": Outcome.model_validate(made | _outcome(values, decision, shown))}
                )
            if not await self._intake.store(thread, item, opens=True):
                raise Mistakes({first: words.FORGOTTEN_SINCE})
        except Mistakes as mistakes:
            return at_fields(mistakes.at)
        except RedisUnavailable:
            return at_fields({first: try_again()})
        return None

    async def _later(self, text: str, user: str) -> dict[str, Any]:
        try:
            review, review_at = await dates.review_on(text, await self._services.people.profile(user))
        except dates.BadDate as why:
            raise Mistakes({"review": str(why)}) from None
        if review_at <= clock.now():
            raise Mistakes({"review": words.NOT_LATER})
        return {"review": review, "review_at": review_at}


def _outcome_fields(decision: Decision, button: DecisionButton) -> list[Json]:
    assumptions = decision.current.advice.assumptions[:_MOST_ASSUMPTIONS]
    return [
        choice_field("result", words.HOW_DID_IT_GO, words.RESULTS, button.action),
        text_field("note", words.NOTE, button.note, MAX_NOTE, lines=True),
        *([context(words.WHICH_CAME_TRUE)] if assumptions else ()),
        *(
            choice_field(f"assumption-{place}", text, words.CAME_TRUE, None, optional=True)
            for place, text in enumerate(assumptions)
        ),
    ]


def _outcome(values: Values, decision: Decision, shown: str) -> dict[str, Any]:
    """`shown` is the id of the version whose assumptions the form listed."""
    assumptions = (decision.version(shown) or decision.current).advice.assumptions
    given = {text: values.get(f"assumption-{place}") for place, text in enumerate(assumptions)}
    came_true = {text: answer == "yes" for text, answer in given.items() if answer in ("yes", "no")}
    return {"result": values["result"], "note": values.get("note", ""), "came_true": came_true}
