"""Turning one thing that a person did into events, which depends on where the discussion stands."""

import time

from bot.discussions import keeping, start, steering
from bot.discussions.occasion import InputContext
from bot.slack import files, words
from bot.slack.requests import is_thanks
from bot.workspace import info
from groupchat.host import Command, Run, command_words, read_command
from groupchat.host import events as e

HINT_SECONDS = 120


async def interpret(now: InputContext) -> list[e.Event]:
    incoming, run = now.incoming, now.state.live
    if incoming.id in now.state.inputs:
        return []
    if incoming.workflow:
        # Only to open a thread, or a workflow that answers our posts would go round for ever.
        return [] if now.state.run else await start.start(now, await now.services.people.plain(incoming.text))
    if run and steering.stops(incoming, run):
        # No name is looked up here: nothing may stand between a stop and the request that it closes.
        return [now.ended(e.Reason.STOPPED, by=e.Person(id=incoming.user, name=""))]
    match incoming.kind:
        case "removed" if run and incoming.sent >= run.opened.sent:
            return [now.ended(e.Reason.ABANDONED)]
        case "click":
            return await _click(now, run)
        case "edit":
            return await keeping.edit(now)
        case "message":
            return await _message(now, run)
    return []


async def _click(now: InputContext, run: Run | None) -> list[e.Event]:
    number, _, verb = now.incoming.text.partition(":")
    if verb == "share":
        card = next((entry for entry in reversed(now.state.entries) if entry.id == f"closing:{number}"), None)
        if card is None or f"share:{number}" in now.state.inputs:
            return []
        return [e.Noted(id=f"share:{number}", note=words.shared((await now.by()).name, card.text), broadcast=True)]
    events = steering.click(now.incoming, await now.by(), run) if run else []
    answered = {event.wait for event in events if isinstance(event, e.Answered)}
    for wait in run.waits.values() if run else ():
        if wait.id in answered and wait.who and not now.is_in_charge(wait.who):
            return now.whisper(words.only_for(wait.who, "answer that"))
    return events


async def _message(now: InputContext, run: Run | None) -> list[e.Event]:
    incoming, services, channel = now.incoming, now.services, now.lease.thread.channel
    text = await services.people.plain(incoming.text)
    said = command_words(text)
    if incoming.mentioned and not incoming.files and not text.strip(" .,?!"):
        said = "help"
    match said:
        case "help" | "panels" if incoming.mentioned:
            return now.note(await info.about(services, said, channel))
        case "usage" if incoming.mentioned:
            return now.whisper(await info.usage(services, incoming.user, channel))
        case "export" if incoming.mentioned or run:
            return await keeping.export(now)
        case "forget" if incoming.mentioned or run:
            return await keeping.forget(now)
    if run is None:
        return await _between_runs(now, text)
    if incoming.about:
        return now.whisper(words.ALREADY_RUNNING)
    attached = await files.read(services.slack, [(incoming.id, file) for file in incoming.files])
    text = text or words.see_attached(file.name for file in incoming.files)
    return [*attached, *steering.reply(incoming, text, await now.by(), run)]


async def _between_runs(now: InputContext, text: str) -> list[e.Event]:
    incoming, last = now.incoming, now.state.run
    command = read_command(text, last.panel.names if last else ())
    ended = last.ended if last else None
    if last and ended and incoming.sent <= max(last.opened.sent, ended.sent):
        return []  # Meant for the run that is over. The next run reads it from the thread.
    failed = ended is not None and ended.reason is e.Reason.FAILED
    if last and command == Command("continue") and (incoming.mentioned or failed):
        return await start.again(now, last.opened if failed else now.state.basis or last.opened)
    if not incoming.mentioned:
        recent = ended and time.time() - ended.at < HINT_SECONDS
        for_us = not command and not steering.is_for_colleagues(incoming, text)
        if last and recent and for_us and await now.lease.first_time(f"hint:{last.number}"):
            return now.whisper(words.hint(now.bot_name))
        return []
    if command and not command.agent:
        return now.whisper(words.NOTHING_RUNNING)
    if is_thanks(text) and not incoming.files:
        now.view.react(incoming.id, "pray")
        return []
    return await start.start(now, text or words.THREAD_AS_TOPIC * bool(last), command.agent if command else None)
