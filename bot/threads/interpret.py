"""Turns an item in a thread's inbox into events. The engine says what it means, and this translates both ways."""

from dataclasses import replace

from bot.decisions import outcomes, recording
from bot.poll import form as poll_form
from bot.poll import tally_words
from bot.slack import words as slack_words
from bot.slack.api import is_direct
from bot.slack.messages import ChoiceButton, CommandButton, DecisionButton, TallyButton, parse_button
from bot.slack.reading import leading_mention
from bot.sources import channel
from bot.sources import shown as sources
from bot.store.ledger import Amount
from bot.thread_input import ThreadInput
from bot.threads import commands, edits, start, top_level, words
from bot.threads.gate import DailyBudget
from bot.threads.inbox import REQUESTED, is_stale, predates, stops
from bot.threads.view import ThreadView
from bot.workspace.panels import panel_set_for
from groupchat import clock
from groupchat import events as e
from groupchat.host import Shortfall, acts, command_in, read_command

_HINT_SECONDS = 120


async def events_for(given: ThreadInput, view: ThreadView) -> list[e.Event]:
    if given.incoming.id in given.state.inputs:
        return []
    events = await _events_for(given, view)
    for place, event in enumerate(events):
        if isinstance(event, e.Opened | e.Said | e.Edited) and not event.names:
            events[place] = event.model_copy(update={"names": await given.services.people.names_in(given.incoming)})
        if isinstance(event, e.Opened) and not event.source:
            mentioned = tuple(await given.services.people.colleagues_in(given.incoming.text))
            events[place] = events[place].model_copy(update={"mentioned": mentioned})
    return [_as_ending(given, view, event) if isinstance(event, e.Ended) else event for event in events]


def _as_ending(given: ThreadInput, view: ThreadView, ended: e.Ended) -> e.Ended:
    """Gives an ending an id of its own, because what ends a run is read again once the ending has been shown."""
    incoming = given.incoming
    fields = {"id": f"end:{incoming.id}", "sent": incoming.sent, "withheld": view.withheld}
    if view.cut_off:
        fields["detail"] = f"{ended.detail} {words.cut_off(view.cut_off)}".lstrip()
    return ended.model_copy(update=fields)


async def _events_for(given: ThreadInput, view: ThreadView) -> list[e.Event]:
    incoming, run = given.incoming, given.state.live
    if run and stops(incoming, run, given.lease.thread.channel):
        # No name is looked up here: nothing may stand between a stop and the request that it closes.
        return await _carry_out(given, given.interpret(acts.Pressed("stop")))
    match incoming.kind:
        case "removed" if run and not predates(incoming, run):
            return [e.Ended(reason=e.Reason.ABANDONED)]
        case "edit":
            events = await edits.events_for(given)
            if request := edits.as_new_request(given):
                events += await _events_for(replace(given, incoming=request), view)
            return events
        case "click" if isinstance(button := parse_button(incoming.text), DecisionButton):
            if incoming.outcome:
                return await outcomes.from_the_form(given, button.decision, incoming.outcome)
            return await recording.pressed(given, button)
        case "click" if incoming.answer:
            events = await poll_form.answered(given, incoming.answer)
            return [*await edits.linked_threads_to_check(given, events), *events]
        case "click":
            act = await _click(given)
        case "message" if not edits.is_deleted(given.state, incoming.id):
            act = await _message(given, view)
        case _:
            act = None
    if not isinstance(act, acts.Act):
        return await _carry_out(given, act or [])
    panels = None
    if run is None and (_may_open_a_run(act) or given.state.awaits_material):
        panels = await panel_set_for(given.services, given.lease.thread.channel)
    meaning = given.interpret(act, await given.person(), panels)
    if is_stale(incoming, meaning, given.state.run):
        meaning = await _late_reply(given, act)
    events = await _carry_out(given, await _if_the_caps_allow(given, act, meaning))
    return [*await edits.linked_threads_to_check(given, events), *events]


async def _if_the_caps_allow(given: ThreadInput, act: acts.Act, meaning: acts.Meaning) -> acts.Meaning:
    """Refuses to read it all if today's caps cannot pay for that, before any run is ended or any money is spent."""
    price, run = None, given.state.live
    if isinstance(meaning, acts.Opening) and not meaning.opened.resumes:
        price = meaning.opened.setup.reads_all
    elif run and act == acts.Pressed("read_all", run.number):
        price = run.read_it_all
    try:
        if price:
            budget = DailyBudget(given.services, given.lease)
            await budget.check_for(await given.person(), Amount(price.cost.tokens, price.cost.usd))
    except Shortfall as refusal:
        return acts.Notice(str(refusal))
    return meaning


async def _late_reply(given: ThreadInput, act: acts.Act) -> list[e.Event]:
    """Logs a reply that a stop went ahead of, so that it keeps its place in the record."""
    incoming, run = given.incoming, given.state.run
    if not isinstance(act, acts.Typed) or not act.text or read_command(act.text):
        return []
    if not (run and run.ended and run.opened.sent < incoming.sent <= run.ended.sent):
        return []
    return [e.Said(id=incoming.id, sent=incoming.sent, by=await given.person(), text=act.text, kind="background")]


def _may_open_a_run(act: acts.Act) -> bool:
    """Whether it is worth fetching the channel's panels. Talk in a finished thread cannot open a run."""
    if isinstance(act, acts.Typed):
        return act.addressed or read_command(act.text) is not None
    return isinstance(act, acts.Asked | acts.Pressed)


async def _click(given: ThreadInput) -> acts.Act | acts.Meaning | None:
    run, tally = given.state.live, given.state.tally
    match parse_button(given.incoming.text):
        case TallyButton(id_) if tally is None or tally.id != id_:
            return acts.Notice(tally_words.out_of_date(tally))
        case TallyButton(_, "vote", place) if tally and place < len(tally.verdict.options):
            option = tally.verdict.options[place]
            return [e.Voted(id=given.incoming.id, sent=given.incoming.sent, by=await given.person(), option=option)]
        case TallyButton(_, "update") if tally:
            return acts.Pressed("update", tally.run)
        case CommandButton(number, command):
            return acts.Pressed(command, number)
        case ChoiceButton(number, wait_id, place):
            waits = run.waits if run and run.number == number else ()
            wait = next((wait for wait in waits if wait.id == wait_id), None)
            if wait and place < len(wait.choices):
                return acts.Chose(wait_id, wait.choices[place])
            return acts.Chose(wait_id, "")  # No wait has this choice, so they are told that it is out of date.
    return None


async def _message(given: ThreadInput, view: ThreadView) -> acts.Act | acts.Meaning | None:
    incoming, state = given.incoming, given.state
    if incoming.id.startswith(REQUESTED):
        replies = (entry for entry in state.entries if entry.id == incoming.id.removeprefix(REQUESTED))
        return next((acts.Asked(reply.text, source=reply.id) for reply in replies), None)
    text = await given.services.people.plain(incoming.text)
    if incoming.workflow:
        return _from_a_workflow(given, text)
    if incoming.about:
        return acts.Asked(text, about=incoming.about)
    if start.is_bare(incoming) and not state.run and channel.may_be_read(given.lease.thread, state, incoming.id):
        return acts.Asked("")
    if incoming.shown and not text and (state.live or state.awaits_material):
        text = slack_words.see_attached(incoming.shown)
    elif incoming.shown and not text and state.run:
        text = slack_words.SHOWN_AS_TOPIC
    to_a_colleague = leading_mention(incoming.text) is not None and not incoming.mentioned
    before_the_run = state.live is not None and predates(incoming, state.live)
    if state.live and state.live.setup.kind == "follow_up" and incoming.mentioned:
        before_the_run = False  # It is a follow-up too, which a later one overtook.
    line = acts.Typed(
        text,
        addressed=incoming.mentioned,
        private=is_direct(given.lease.thread.channel),
        aside=to_a_colleague or before_the_run,
        has_files=bool(incoming.shown),
        unseen_waits=view.waits_posted_after(incoming.sent),
    )
    if incoming.id != given.lease.thread.ts and await outcomes.take_as_an_answer(given, line):
        return None
    is_at_the_top = line.private and incoming.id == given.lease.thread.ts and not line.has_files
    return await top_level.placed(given, line) if is_at_the_top else line


def _from_a_workflow(given: ThreadInput, text: str) -> acts.Act | None:
    """Lets a workflow open a thread and no more. One that answers our posts would otherwise go round for ever."""
    line = acts.Typed(text, addressed=True)
    if (order := command_in(line)) and order.command.name in ("decisions", "poll"):
        return line if given.incoming.id == given.lease.thread.ts else None
    return None if given.state.run else acts.Asked(text)


async def _carry_out(given: ThreadInput, meaning: acts.Meaning) -> list[e.Event]:
    incoming = given.incoming
    match meaning:
        case [e.Ended()] | []:
            return list(meaning)
        case list() if edits.edits_of(given.state.inputs, incoming.id):
            return meaning  # An edit has overtaken it, and has said what its sources are.
        case list():
            return [
                *await sources.shown_in(given.services, given.lease.thread, incoming.id, incoming, is_for_us=True),
                *meaning,
            ]
        case acts.Opening():
            return await start.with_thread(given, meaning)
        case acts.HostCommand():
            return await commands.HANDLERS[meaning.name](given, meaning)
        case acts.Notice(public=True):
            return edits.refusal(given, meaning.text)
        case acts.Notice() if incoming.about:
            # The form that it was typed in has closed.
            return given.whisper(meaning.text + slack_words.kept(await given.services.people.plain(incoming.text)))
        case acts.Notice():
            return given.whisper(meaning.text)
        case acts.Remark.THANKS:
            given.replies.react(incoming.id, "pray")
            return []
        case acts.Remark.NOT_ADDRESSED:
            return await _hint(given)


async def _hint(given: ThreadInput) -> list[e.Event]:
    """Tells the first person who goes on talking that the run has just ended."""
    last = given.state.run
    just_ended = last and last.ended and clock.now() - last.ended.at < _HINT_SECONDS
    if last and just_ended and await given.lease.first_time(f"hint:{last.number}"):
        return given.whisper(words.hint(given.bot_name))
    return []
