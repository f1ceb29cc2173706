"""Carrying out one step, and turning whatever comes of it into the event that answers it."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass

from groupchat import events as e
from groupchat import functions
from groupchat.models import Completion, Fault, ModelError, Models, Usage, estimate_tokens
from groupchat.runtime.budget import Call
from groupchat.state import Entry, Run, State
from groupchat.state.steps import Consult
from groupchat.text import parsing, words
from groupchat.text.cleaning import Draft, lines_outside_code, turn_text, without_thinking

log = logging.getLogger("groupchat")

_MOST_CALLS = 20
"""In one answer. Each is logged and shown, even one that is over the turn's limit."""


class Delta(e.Value):
    """A piece of a draft. It is not logged, and the draft may yet be redone."""

    type: str = "delta"
    speaker: str
    text: str
    replaces: bool = False
    """What came before turned out to be thinking; the draft starts again with this."""


@dataclass(frozen=True)
class View:
    """What a panel's Python functions are given."""

    topic: str
    participants: tuple[str, ...]
    history: tuple[Entry, ...]
    """What has been said in this run, after the topic."""
    turn: int
    """How many turns have been taken."""
    last_speaker: str | None
    eligible: tuple[str, ...]


class ModelCall:
    def __init__(self, call: Call, models: Models, state: State, on_delta: Callable[[Delta], None] | None) -> None:
        assert state.run
        self._call, self._models, self._on_delta = call, models, on_delta
        self._speaker = call.ask.voice.name
        self._received: list[str] = []
        self._others: tuple[str, ...] = ()
        # A closing reports who said what, and a draft may itself be a dialogue.
        if call.ask.purpose == "turn" and not state.run.panel.drafts:
            people = (entry.speaker for entry in state.entries[-30:] if entry.kind == "person")
            everyone = dict.fromkeys((*state.run.panel.names, state.run.panel.moderator.name, *people))
            self._others = tuple(name for name in everyone if name != self._speaker)
        self._draft = Draft(self._speaker, self._others)

    async def perform(self) -> e.CallEnded:
        streams = self._on_delta and not self._call.request.schema
        try:
            completion = await self._models.complete(
                self._call.request, self._stream if streams else self._received.append
            )
        except ModelError as error:
            usage = self._estimate() if error.billed else Usage()
            return self._ended(usage, fault=error.fault, message=str(error), retry_after=error.retry_after)
        written = completion.text + "".join(call.arguments for call in completion.tool_calls)
        usage = completion.usage or Usage(self._call.started.estimate, estimate_tokens(written))
        if completion.tool_calls:
            return self._calling(completion, usage)
        if self._call.request.schema:
            return self._ended(usage, text=without_thinking(completion.text).strip())
        if not (text := turn_text(completion.text, self._speaker, self._others)):
            return self._ended(usage, fault=Fault.BROKEN, message=words.NO_ANSWER)
        if completion.cut_short and completion.text.rstrip().endswith(text[-20:]):
            *_, (_, ends_in_prose) = lines_outside_code(text + "\n.")
            if not ends_in_prose:
                text += "\n```"
            text += words.CUT_SHORT
        return self._ended(usage, text=text)

    def _calling(self, completion: Completion, usage: Usage) -> e.CallEnded:
        text = turn_text(completion.text, self._speaker, self._others)
        if not self._call.ask.may_call:
            # It was told that it has no calls left, and this is the end of its turn.
            return self._ended(usage, text=text or parsing.PASS)
        calls = completion.tool_calls[:_MOST_CALLS]
        return self._ended(usage, text=text).model_copy(update={"tool_calls": calls, "carry": completion.carry})

    def dropped(self) -> e.CallEnded:
        """A cancelled stream never reports its usage."""
        return self._ended(self._estimate())

    def _stream(self, chunk: str) -> None:
        self._received.append(chunk)
        text, replaces = self._draft.feed(chunk)
        if self._on_delta and (text or replaces):
            self._on_delta(Delta(speaker=self._speaker, text=text, replaces=replaces))

    def _estimate(self) -> Usage:
        written = min(estimate_tokens("".join(self._received)), self._call.request.max_tokens)
        return Usage(self._call.started.estimate, written)

    def _ended(
        self,
        usage: Usage,
        *,
        text: str | None = None,
        fault: Fault | None = None,
        message: str = "",
        retry_after: float = 0,
    ) -> e.CallEnded:
        price = self._models.describe(self._call.request.model).price
        return e.CallEnded(
            call=self._call.started.call,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            usd=price.of(usage) if price else None,
            text=text,
            fault=fault,
            message=message,
            retry_after=retry_after,
        )


async def consult(step: Consult, state: State, run: Run) -> e.Consulted:
    view = View(
        topic=run.opened.text,
        participants=run.panel.names,
        history=state.entries[run.start :],
        turn=run.talk.turns,
        last_speaker=run.talk.moves[-1].speaker if run.talk.moves else None,
        eligible=step.eligible or run.panel.names,
    )
    try:
        async with asyncio.timeout(run.panel.wait_timeout):
            value = await functions.call(step.function.resolve(), view)
    except Exception as error:
        log.exception("The panel's function %s failed", step.function.reference)
        name = step.function.reference.rpartition(":")[2]
        message = f"The panel's function {name} raised {type(error).__name__}. The log has the details."
        return e.Consulted(key=step.key, error=message)
    if step.eligible is None:
        return e.Consulted(key=step.key, value=bool(value))
    return e.Consulted(key=step.key, value=None if value is None else str(getattr(value, "name", value)))
