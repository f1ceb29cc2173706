"""A read-only view of a discussion, for a host. The engine's own state stays behind it, and is free to change."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Final

from groupchat import events as e
from groupchat import wording
from groupchat.acts import Act, Actor, InputContext, Meaning, Typed
from groupchat.retries import outage_seconds, trying_again
from groupchat.state import Phase, Run, State, fold
from groupchat.steering.commands import command_in, is_a_stop
from groupchat.steering.inputs import interpret, steers


class RunSnapshot:
    """One run, live or ended."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.number: Final = run.number
        self.opened: Final = run.opened
        self.setup: Final = run.setup
        self.panel: Final = run.panel
        self.phase: Final = run.phase
        self.turns: Final = run.talk.turns
        """How many turns have been taken."""
        self.most_turns: Final = run.last_turn
        """The turn after which the talk ends, as things stand."""
        self.last_turn: Final = run.talk.last_turn
        self.chosen: Final = run.work.chosen
        """Who has the floor, and why."""
        self.paused: Final = run.audience.paused
        self.steered_at: Final = run.audience.steered_at
        """When people last told it to pause or to go on."""
        self.waits: Final = tuple(run.audience.waits.values())
        self.poll: Final = run.poll
        """The poll on its question, which an earlier run may have held."""
        self.open_poll: Final = run.open_poll
        self.awaited: Final = run.awaited
        self.sources: Final = run.reading.done
        """What the panel has of the sources, once they have been read."""
        self.read_it_all: Final = run.reading.offer
        """What a run would take that reads all of them, if that is on offer."""
        self.tabulated: Final = run.tables.latest
        """The latest table that the run has made."""
        self.calls_in_flight: Final = run.calls.unsettled
        self.settled: Final = run.calls.settled
        """What the calls that have ended cost."""
        self.spent: Final = run.spent
        """What is settled, plus the worst case of the calls in flight."""
        self.talk_ended: Final = run.ending.talk_ended
        self.was_reopened: Final = run.ending.reopened is not None
        self.closing: Final = run.ending.closing
        self.ended: Final = run.ended
        self.updated_at: Final = run.clock

    @property
    def activity(self) -> str:
        """What a live run is doing, in words for a status line."""
        run = self._run
        if run.audience.paused:
            return f"Paused until {run.audience.held_by.name} replies" if run.audience.held_by else "Paused"
        if run.open_poll:
            return "Waiting for the poll to close"
        if waits := run.audience.waits.values():
            if any(wait.call for wait in waits):
                return "Waiting for approval"
            return "Waiting for you"
        if trouble := trying_again(run):
            return trouble
        purposes = {call.purpose for call in run.calls.unsettled.values()}
        if run.reading.now and purposes.isdisjoint(("framing", "cast")):
            return wording.reading_progress(run.reading.now)
        if use := next((use for use in run.work.tool_uses if use.running), None):
            return f"{use.speaker} is running {use.call.name}…"
        if "table" in purposes:
            return f"{run.panel.moderator.name} is working out the table…"
        match run.phase:
            case Phase.CASTING if run.setup.frames == "chosen":
                return "Reading the question…"
            case Phase.CASTING if run.setup.frames:
                return "Choosing who should answer…"
            case Phase.CASTING:
                return "Writing the cast…"
            case Phase.OPENING if run.talk.moves:
                return f"Openings to come: {', '.join(run.talk.openers)}…"
            case Phase.OPENING:
                return "Everyone is writing an opening…"
            case Phase.CLOSING if "ballot" in purposes:
                return "The judges are voting…" if run.panel.voters == "judges" else "The panel is voting…"
            case Phase.CLOSING:
                return f"{run.panel.moderator.name} is closing…"
        if run.work.chosen:
            return f"{run.work.chosen.speaker} is speaking…"
        if "pick" in purposes:
            return f"{run.panel.moderator.name} is picking a speaker…"
        return "Starting…"

    @property
    def trouble(self) -> str:
        """What to tell people while a failed call is being tried again. Otherwise empty."""
        return trying_again(self._run)

    @property
    def outage_seconds(self) -> float:
        """How long the provider has been out, if a call is being tried again for that reason."""
        return outage_seconds(self._run)

    def said_with(self, tool: e.ToolEnded) -> str:
        """What the agent wrote along with this tool call."""
        return self._run.work.said_with(tool.use)

    def is_stopped_by(self, line: Typed) -> bool:
        return is_a_stop(command_in(line, self._run))

    def is_steered_by(self, line: Typed) -> bool:
        return steers(line, self._run)


class Snapshot:
    """A discussion after some number of its events."""

    def __init__(self, state: State | None = None) -> None:
        self._state = state = state or State()
        self.length: Final = state.length
        self.entries: Final = state.entries
        self.inputs: Final = state.inputs
        """The id of everything that people did and the log has."""
        self.openings: Final = state.openings
        self.tally: Final = state.tally
        self.waits: Final = state.open_waits
        self.shown: Final = state.material.shown
        """The sources that people have shown, by id."""
        self.extracted: Final = state.material.extracted
        """What came of fetching each of them, by id."""
        self.sources: Final = state.material.last_reported
        """What people were last told was read."""
        self.has_read_sources: Final = bool(state.material.extracted or state.material.answers)
        """Whether the log has sources' content, which a live run needs."""
        self.awaits_material: Final = state.run is not None and state.run.awaits_material
        """The latest run ended because nothing that it was shown could be read."""

    def after(self, events: Iterable[e.Event]) -> "Snapshot":
        return Snapshot(fold(events, self._state))

    def interpret(self, actor: Actor, act: Act) -> Meaning:
        """Says what a person's act means at this point. It changes nothing."""
        return interpret(InputContext(**vars(actor), state=self._state), act)

    @cached_property
    def run(self) -> RunSnapshot | None:
        """The latest run, live or ended."""
        return RunSnapshot(self._state.run) if self._state.run else None

    @property
    def live(self) -> RunSnapshot | None:
        return self.run if self._state.live else None

    @property
    def last_full_run(self) -> RunSnapshot | None:
        """The latest run that was not a follow-up."""
        return RunSnapshot(self._state.last_full_run) if self._state.last_full_run else None

    @property
    def starters(self) -> tuple[e.Person, ...]:
        """Who opened each run."""
        return tuple(opened.by for opened in self.openings if opened.by)

    def is_question(self, message: str) -> bool:
        """Whether a run was opened by the message with this id."""
        return self._state.is_question(message)

    def without_source_text(self) -> "Snapshot":
        """A much smaller copy to keep between runs. No run can go on from it if it `has_read_sources`."""
        material = self._state.material
        extracted = {id_: event.emptied() for id_, event in material.extracted.items()}
        answers = {id_: dict.fromkeys(parts, "") for id_, parts in material.answers.items()}
        return Snapshot(replace(self._state, material=replace(material, extracted=extracted, answers=answers)))


def state_of(snapshot: Snapshot) -> State:
    """The state behind a snapshot. Only the engine calls this."""
    return snapshot._state
