"""Shows a discussion's events in its Slack thread. Showing an event twice changes nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bot.poll import words as poll_words
from bot.poll.tally import TallyView, update_button
from bot.poll.view import PollView
from bot.services import Services
from bot.slack import messages
from bot.slack import words as slack_words
from bot.slack.api import Json
from bot.slack.editor import Status
from bot.slack.messages import CommandButton, Message
from bot.slack.poster import Poster
from bot.slack.replies import Replies, SessionStatus, session_status
from bot.store.lease import Lease
from bot.store.threads import read_log
from bot.threads import redrawing, words
from bot.threads.inbox import Inbox, as_input
from bot.threads.redrawing import card_name
from groupchat import clock, wording
from groupchat import events as e
from groupchat.host import Overtaken, RunSnapshot, Snapshot, Tally

_PROMPT_SECONDS = 2
_WORTH_A_LINE = 5
"""An outage of fewer seconds is shown only in the status."""
_READ_PER_SECOND = 60
"""How many characters someone skims in a second."""


def _status_name(run: RunSnapshot) -> str:
    return f"status-{run.number}"


def _hold_up_name(state: Snapshot) -> str:
    """Names the line about an outage. There is at most one between two turns, and it is true until the next."""
    return f"held-{state.live.number}-{state.live.turns}" if state.live else ""


def _was_stopped(run: RunSnapshot | None) -> bool:
    return run is not None and run.ended is not None and run.ended.reason is e.Reason.STOPPED


def _offers(run: RunSnapshot, tally: Tally | None) -> list[Json]:
    """Returns the buttons that go under a turn."""
    if run.setup.kind == "short_answer":
        return [messages.button(slack_words.ASK_A_PANEL, CommandButton(run.number, "discuss"))]
    if tally and run.setup.kind == "follow_up" and run.turns >= run.most_turns:
        return [update_button(tally)]
    return []


def _open_waits(state: Snapshot) -> dict[int, e.Waiting]:
    return {wait.id: wait for wait in state.waits}


class ThreadView:
    """Posts a thread's events. A post is named after its event's place in the log, then a dot and its part's number."""

    on_delta = None

    def __init__(
        self, services: Services, lease: Lease, shown: Snapshot, inbox: Inbox, waiting_for: Callable[[], str]
    ) -> None:
        """`shown` is the state as far as the thread already shows it."""
        self._slack, self._people, self._editor, self._lease = services.slack, services.people, services.editor, lease
        self._poster, self._status = Poster(self._slack, lease, inbox), Status(self._editor, lease)
        self._waits, self._waiting_for = _open_waits(shown), waiting_for
        self._hold_up = _hold_up_name(shown)
        self._services, self._sessions = services, services.sessions
        self._session: SessionStatus | None = None
        self.replies = Replies(self._slack, lease, self._poster)
        self.tally = TallyView(self._slack, self._editor, lease, self._poster, self.replies)
        self._poll = PollView(services, lease, self._poster)
        self.withheld = False
        """Whether a stop came before any of the last turn or the closing was posted."""
        self.cut_off = ""
        """The speaker, if a stop came when only part of their message was posted."""

    async def due(self, state: Snapshot, event: e.Turn | e.Closing) -> float:
        run = state.run
        hurried = run and run.talk_ended and run.talk_ended.reason is e.Reason.WRAPPED_UP
        if run and run.last_turn and not hurried:
            reading = min(12, max(3, len(run.last_turn.text) / _READ_PER_SECOND))
            pace = reading if run.panel.pace is None else run.panel.pace
            if (paced := max(run.last_turn.at, self._poster.last_posted) + pace) > clock.now():
                return paced
        self._lease.next_post = f"{card_name(run) if run and isinstance(event, e.Closing) else state.length}.0"
        return await self._poster.slot()

    async def show(self, events: Sequence[e.Event], state: Snapshot) -> None:
        """Posts the events, but raises `Overtaken` as soon as there is a stop to act on."""
        is_stopping = _was_stopped(state.run) and any(isinstance(event, e.Ended) for event in events)
        self._poster.hurry(is_stopping)
        if is_stopping and state.run and await self._poster.slot() > clock.now() + _PROMPT_SECONDS:
            await self.settle(state.run)  # Slack may take an edit while it takes no post.
        for index, event in enumerate(events, state.length - len(events)):
            if isinstance(event, e.Shared):
                event = e.Noted(note=redrawing.shared_text(event, state), broadcast=True)
            if isinstance(event, e.Noted) and event.only_for and state.run:
                self.replies.show_only(event.only_for.id, messages.hint(state.run.number, event))
            elif isinstance(event, e.Noted) and not event.speaker:
                parts = messages.markdown(event.note)
                await self._post(str(index), [replace(part, broadcast=event.broadcast) for part in parts])
            elif state.run:
                await self._show(str(index), event, state.run, state)
        await self._close_waits(events, state)
        await self._close_hold_up(state)
        if run := state.live:
            await self.say_if_held_up(state, run.outage_seconds, run.trouble)
        self.refresh(state)
        self._lease.shown = state.length

    async def pass_over(self, state: Snapshot) -> None:
        """Gives up on showing what is unshown. A part of it that did go out is recorded, so it is never sent again."""
        await self._poster.look_for_unconfirmed()
        self._lease.shown = state.length

    def refresh(self, state: Snapshot) -> None:
        if (run := state.live) and (ts := self._lease.posts.get(_status_name(run))):
            self._status.progress(ts, lambda: messages.status(run, waiting_for=self._waiting_for()))
            self._tell_slack(run)

    async def say_if_held_up(self, state: Snapshot, seconds: float, why: str) -> None:
        """Says at the end of the thread why nothing is happening, since the status may have scrolled away."""
        if (run := state.live) and not (run.paused or run.waits) and seconds >= _WORTH_A_LINE:
            stop = messages.button(slack_words.STOP, CommandButton(run.number, "stop"), "danger")
            await self._poster.post(_hold_up_name(state), messages.markdown(words.HELD_UP.format(why), stop)[0])

    async def _close_hold_up(self, state: Snapshot) -> None:
        before, self._hold_up = self._hold_up, _hold_up_name(state)
        if before != self._hold_up and (ts := self._lease.posts.get(before)):
            await self._editor.edit(self._lease.thread, ts, messages.markdown(words.WAS_HELD_UP)[0])

    def _tell_slack(self, run: RunSnapshot) -> None:
        if (status := session_status(run)) != self._session:
            self._session = status
            self._sessions.set(self._lease.thread, status)

    async def _show(self, name: str, event: e.Event, run: RunSnapshot, state: Snapshot) -> None:
        panel, tally, persona = run.panel, state.tally, self._slack.me.can("chat:write.customize")
        if tally and (run.ended or tally.run != run.number) and isinstance(event, e.Input) and event.id:
            await self.tally.follow(tally, event)
        await self._poll.follow(event, run)
        match event:
            case e.PollClosed() if run.poll:
                await self._post(name, messages.markdown(poll_words.unsealed(run.poll)))
            case e.Opened():
                self.withheld, self.cut_off = False, ""
                if not event.setup.beside:
                    await self._poster.post(_status_name(run), messages.status(run))
            case e.Framed() if run.opened.setup.beside:
                await self._poster.post(_status_name(run), messages.status(run))  # It is a new question after all.
            case e.Requested():
                await self._services.deliver(self._lease.thread, as_input(event))
            case e.Cast():
                await self.settle(run)
            case e.Said(kind="reply") | e.Commanded() | e.Extended() | e.Answered() | e.TalkEnded():
                self.replies.react(event.id, "eyes")
            case e.Sources(is_news=True):
                await self._post(name, messages.markdown(event.text, *redrawing.buttons_under(event, run)))
            case e.Noted():
                await self._post(name, messages.spoken(panel, panel.moderator, event.note, as_persona=persona))
            case e.Tabulated(is_news=True) if not _was_stopped(run):
                parts = messages.spoken(panel, panel.moderator, event.text, as_persona=persona)
                await self._post(name, parts, is_spoken=True)
            case e.Turn():
                offer = _offers(run, tally)
                parts = messages.spoken(panel, panel.agent(event.speaker), event.text, *offer, as_persona=persona)
                await self._release(name, event.speaker, parts, run)
            case e.ToolEnded() if panel.agent(event.speaker).seat == "model" and not run.ended:
                await self._post(name, messages.markdown(wording.tool_call(event, run.said_with(event))))
            case e.Closing():
                offer = redrawing.buttons_under(event, run)
                parts = messages.spoken(panel, panel.moderator, event.text, *offer, as_persona=persona)
                await self._release(card_name(run), event.speaker, parts, run)
                if event.verdict and tally and tally.superseded:
                    await self._supersede(int(name), tally, run, state)
            case e.Waiting() if not run.ended:
                await self._post(name, messages.waiting(run.number, event))
                self._waits[event.id] = event
            case e.Ended():
                if tally and tally.run == run.number and event.reason is not e.Reason.ABANDONED:
                    await self.tally.open(tally)
                await self._end(name, event, run)

    async def _supersede(self, index: int, tally: Tally, run: RunSnapshot, state: Snapshot) -> None:
        """Marks what the verdict at this place in the log has put out of date, once its card is in the thread."""
        if card := self._lease.posts.get(f"{card_name(run)}.0"):
            log = await read_log(self._lease.db, self._lease.thread)
            await redrawing.redraw(self._services, self._lease, log[:index], log[: index + 1])
            await self.tally.close_earlier(tally, card, state)

    async def _release(self, name: str, speaker: str, parts: list[Message], run: RunSnapshot) -> None:
        """Posts a speaker's message. No part of it follows a stop."""
        if _was_stopped(run):
            return
        try:
            await self._post(name, parts, is_spoken=True)
        except Overtaken:
            if self._lease.posts.keys() & {f"{name}.0", f"{name}.0.0"}:
                self.cut_off = speaker
            else:
                self.withheld = True
            raise

    async def _post(self, name: str, parts: list[Message], *, is_spoken: bool = False) -> None:
        for number, part in enumerate(parts):
            await self._poster.post(f"{name}.{number}", part, is_spoken=is_spoken)

    async def _end(self, name: str, ended: e.Ended, run: RunSnapshot) -> None:
        if ended.reason is e.Reason.STOPPED:
            by = (await self._people.person(ended.by.id)).name if ended.by else None
            await self._post(name, messages.markdown(words.stopped(by, ended.detail)))
        elif ended.reason is e.Reason.FAILED:
            again = messages.button(wording.TRY_AGAIN, CommandButton(run.number, "continue"), "primary")
            await self._post(name, messages.markdown(words.failed(ended.detail), again))
        elif ended.detail and ended.reason is not e.Reason.ABANDONED and (run.panel.drafts or not run.closing):
            await self._post(name, messages.markdown(words.fell_short(ended, midway=bool(run.turns))))
        await self.settle(run)

    async def _close_waits(self, events: Sequence[e.Event], state: Snapshot) -> None:
        """Takes the buttons off a question that has been answered."""
        for id_ in self._waits.keys() - _open_waits(state).keys():
            wait = self._waits.pop(id_)
            answer = next((event for event in events if isinstance(event, e.Answered) and event.wait == wait.id), None)
            parts = [ts for name, ts in self._lease.posts.items() if name.startswith(f"{wait.id}.")]
            if wait.choices and parts:
                await self._editor.edit(self._lease.thread, max(parts), messages.waited(wait, answer))

    def waits_posted_after(self, sent: float) -> frozenset[int]:
        """Returns the open waits that someone who wrote at that time had not seen. Both times are Slack's."""
        posts = self._lease.posts
        return frozenset(id_ for id_ in self._waits if float(posts.get(f"{id_}.0", 0)) > sent)

    async def settle(self, run: RunSnapshot, *, waiting_for: str = "") -> None:
        """Leaves the status message true, for a run that has ended or is waiting."""
        self._tell_slack(run)
        thread, posts = self._lease.thread, self._lease.posts
        closing = posts.get(f"{card_name(run)}.0")
        link = self._slack.link(thread.channel, closing, thread.ts) if closing else None
        if ts := posts.get(_status_name(run)):
            await self._status.settle(ts, messages.status(run, link, waiting_for=waiting_for))

    def close(self) -> None:
        self._status.close()
        self.tally.close()
