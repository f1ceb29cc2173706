"""The form in which someone answers a poll. What is filled in goes to the thread's inbox, like any other act."""

import json
from contextlib import suppress
from typing import Any, get_args

from bot.intake import Intake
from bot.poll import words
from bot.poll.verdicts import question_in
from bot.services import Services
from bot.slack.api import Json
from bot.slack.forms import Mistakes, Values, at_fields, choice_field, modal, text_field, values_in
from bot.slack.markup import line
from bot.slack.messages import Button, PollButton, context, parse_button, section
from bot.slack.words import try_again
from bot.store import threads
from bot.store.database import RedisUnavailable, Thread
from bot.store.incoming import Incoming
from bot.thread_input import ThreadInput
from groupchat import clock
from groupchat import events as e
from groupchat.host import Poll, RunSnapshot, Snapshot

MAX_CHOICE, MAX_TEXT = 150, 1000
_OTHER = "other"
_CONFIDENCE = tuple(filter(None, get_args(e.Confidence)))


def _polling(state: Snapshot, button: str) -> tuple[RunSnapshot, Poll] | None:
    """Finds the run that this button belongs to, if its poll is open."""
    run = state.live
    return (
        (run, run.open_poll) if run and run.open_poll and parse_button(button) == PollButton(run.opened.seed) else None
    )


class PollForm:
    callback = "poll"

    def __init__(self, services: Services, intake: Intake) -> None:
        self._services, self._intake = services, intake

    def opens_on(self, button: Button | None) -> bool:
        return isinstance(button, PollButton)

    async def _open_to(self, user: Json, thread: Thread, button: str) -> tuple[RunSnapshot, Poll]:
        """Gives the poll, or raises `Mistakes` with the reason why this person cannot answer it now."""
        if refusal := await self._services.access.refusal(user["id"], thread.channel, user.get("team_id")):
            raise Mistakes({"reason": refusal})
        with suppress(e.UnreadableRecord):
            found = _polling(Snapshot().after(await threads.read_log(self._services.db, thread)), button)
            if found and clock.now() < found[1].opened.deadline:
                return found
        raise Mistakes({"reason": words.IS_OVER})

    async def open(self, body: Json) -> None:
        """Opens the form. Slack allows three seconds from the click for that, so no worker is asked."""
        if (click := await self._intake.read_click(body)) is None:
            return
        thread, incoming = click
        try:
            run, poll = await self._open_to(body["user"], thread, incoming.text)
        except Mistakes as why:
            await self._intake.tell(thread, incoming, why.at["reason"])
            return
        kept = [str(thread), incoming.text, incoming.sent]
        await self._intake.open_form(
            body, modal(self.callback, words.TITLE, _blocks(run, poll, incoming.user), words.SEND, kept)
        )

    async def submission(self, body: Json) -> dict[str, Any] | None:
        """Stores what was filled in. Whatever is wrong is shown at a field, so that what was typed is still there."""
        view, user = body["view"], body["user"]
        where, button, opened = json.loads(view["private_metadata"])
        thread = Thread.parse(where)
        try:
            _, poll = await self._open_to(user, thread, button)
            answer = _answer(values_in(view), poll, user["id"])
            # As sent when the form was opened, so that a `forget` since then refuses it.
            item = Incoming(
                kind="click", id=f"form:{view['id']}", sent=opened, user=user["id"], text=button, answer=answer
            )
            if not await self._intake.store(thread, item):
                raise Mistakes({"reason": words.IS_OVER})
        except Mistakes as mistakes:
            return at_fields(mistakes.at)
        except RedisUnavailable:
            return at_fields({"reason": try_again()})
        return None


async def answered(given: ThreadInput, answer: e.PollAnswered) -> list[e.Event]:
    """Logs a form from the inbox, unless the poll has closed while it was there."""
    if _polling(given.state, given.incoming.text) is None:
        return given.whisper(words.came_too_late(answer))
    given.whisper(words.RECEIVED)
    return [
        answer.model_copy(update={"id": given.incoming.id, "sent": given.incoming.sent, "by": await given.person()})
    ]


def _answer(values: Values, poll: Poll, user: str) -> e.PollAnswered:
    """Their own option counts, unless it was there already and they have now picked another."""
    options = {str(place): option for place, option in enumerate(poll.opened.options)}
    own, picked, before = values.get("own", ""), options.get(values.get("choice", "")), poll.sealed.get(user)
    if picked and before and " ".join(own.split()) == before.choice:
        own = ""
    if not (choice := " ".join(own.split()) or picked):
        raise Mistakes({"own": words.NO_CHOICE})
    fields = {name: values.get(name, "") for name in ("reason", "confidence", "knows")}
    return e.PollAnswered.model_validate({"choice": choice, **fields})


def _blocks(run: RunSnapshot, poll: Poll, user: str) -> list[Json]:
    """No option is picked for them, since that would be a nudge."""
    before, options = poll.sealed.get(user) or e.PollAnswered(choice=""), poll.opened.options
    own = "" if before.choice in options else before.choice
    blocks = [section(line(question_in(run.opened.text))), context(words.HOW_IT_WORKS)]
    if options:
        choices = {str(place): option for place, option in enumerate(options)} | {_OTHER: words.OTHER}
        chosen = _OTHER if own else str(options.index(before.choice)) if before.choice else None
        blocks.append(choice_field("choice", words.CHOICE, choices, chosen, optional=True))
        blocks.append(text_field("own", words.OWN_CHOICE, own, MAX_CHOICE, hint=words.OWN_CHOICE_HINT))
    else:
        blocks.append(text_field("own", words.CHOICE, own, MAX_CHOICE, optional=False))
    levels = {level: level.capitalize() for level in _CONFIDENCE}
    return [
        *blocks,
        text_field("reason", words.REASON, before.reason, MAX_TEXT, lines=True),
        choice_field("confidence", words.HOW_SURE, levels, before.confidence, optional=True),
        text_field("knows", words.KNOWS, before.knows, MAX_TEXT, lines=True),
    ]
