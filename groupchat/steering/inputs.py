"""The one interpreter: what a person's act means, given where the discussion stands. It is a pure function.

Slack, the terminal and the library all come through here. A host adds only who may take part, the order in which acts
count, and its own wire format.
"""

import re
from dataclasses import replace

from groupchat import events as e
from groupchat.acts import Act, Asked, Chose, InputContext, Meaning, Notice, Pressed, Remark, Rewrote, Typed
from groupchat.framing import starting
from groupchat.poll import words as poll_words
from groupchat.speech import votes
from groupchat.speech.typed import (
    bare_words,
    command_words,
    has_question_mark,
    is_aside,
    is_thanks,
    split_panel,
    which_of,
)
from groupchat.state import Poll, Run
from groupchat.steering import replies, words
from groupchat.steering.commands import BY_NAME, agent_meant, command_in, commands_meant, echoed_command, is_stop
from groupchat.steering.controls import GivenCommand

_YES_OR_NO = {"y": "approve", "yes": "approve", "n": "deny", "no": "deny"}
_GRATEFUL = re.compile(
    "[👍🙏👏🙌👌💯✅🎉❤]|:(?:\\+1|thumbsup|pray|clap|raised_hands|ok_hand|100|white_check_mark|tada|heart):"
)
_A_DAY = 86_400


def interpret(context: InputContext, act: Act) -> Meaning:
    match act:
        case Typed():
            return _typed(context, act)
        case Asked():
            return starting.start(context, act)
        case Pressed():
            return _pressed(context, act)
        case Chose():
            return _chose(context, act)
        case Rewrote():
            return replies.rewrite(context, act)


def _typed(context: InputContext, line: Typed) -> Meaning:
    """Takes a line as the first that fits: a wait's answer, a command, a vote, and otherwise a reply or a topic."""
    state = context.state
    if answer := _answer_in(context, line):
        return replies.answer(context, *answer)
    given = command_in(line, state.run)
    if given and given.words and split_panel(line.text, context.panels.panels)[0]:
        given = None  # A team's panel may have had this name first.
    if line.addressed and not line.has_files and not line.text.strip(" .,?!"):
        given = GivenCommand(BY_NAME["help"])
    if given and (line.addressed or given.command.without_mention(state.run)):
        return given.carry_out(context)

    line = replace(line, aside=line.aside or is_aside(line.text))
    if _is_for_the_tally(context, line):
        return replies.reply(context, line, answers=False)
    if state.live:
        return _during_a_run(context, line)
    if not line.addressed and (line.aside or (given and given.command.steers)):
        return []
    return _between_runs(context, line)


def _between_runs(context: InputContext, line: Typed) -> Meaning:
    is_small_talk = is_thanks(line.text)
    if not line.aside and not is_small_talk and (meaning := starting.with_material(context, line)):
        return meaning
    if line.addressed and not line.has_files:
        if is_small_talk:
            is_grateful = bare_words(line.text) or _GRATEFUL.search(line.text)
            return Remark.THANKS if is_grateful else Notice(words.ONLY_AN_EMOJI)
        if meant := _meant(context, line):
            return Notice(words.did_you_mean(*meant))
    if _may_ask_to_try_again(context, line):
        return [
            context.signed(e.Said(text=line.text, kind="background", may_steer=True, is_for_the_bot=line.addressed))
        ]
    if not line.addressed:
        return Remark.NOT_ADDRESSED
    # A long message is a new question, unless the other run is waiting for the person.
    may_be_a_reply = line.beside and (line.beside.awaited or len(line.text) <= replies.SHORT)
    return starting.start(context, Asked(line.text, beside=line.beside if may_be_a_reply else None))


def _may_ask_to_try_again(context: InputContext, line: Typed) -> bool:
    """Whether a line after a failure is worth a small call. People's own talk is read for a day, and no longer."""
    run = context.state.run
    if not (run and run.ended and run.failed and context.listens and context.opens_on_request and line.text):
        return False
    is_in_time = line.addressed or context.sent < run.ended.at + _A_DAY
    return is_in_time and replies.is_worth_reading(line, run) and not split_panel(line.text, context.panels.panels)[0]


def _is_for_the_tally(context: InputContext, line: Typed) -> bool:
    """Whether a line is a vote, or between runs may be one. It is logged for `Tally` to count, and calls no model."""
    if (tally := context.state.tally) is None or tally.poll or not context.counts_votes:
        return False
    text, options = line.text, tally.verdict.options
    if (is_exact := votes.vote_in(text, options, options) is not None) or context.state.live:
        return is_exact
    if not line.addressed:
        return bool(votes.may_be_votes_for(text, options))
    is_a_topic = has_question_mark(text) or split_panel(text, context.panels.panels)[0]
    return votes.says_it_is_a_vote(text) and not is_a_topic


def _during_a_run(context: InputContext, line: Typed) -> Meaning:
    """What is nearly a command may be meant as it stands, so it is still a reply, and gets a hint."""
    run = context.run
    if not line.text:
        return []
    if line.aside:
        return replies.reply(context, line)
    if poll := run.open_poll:
        return [*replies.reply(context, replace(line, aside=True)), *_hint_about(poll, context, line)]
    if not run.audience.wait_of("seat") and (command := echoed_command(line, run)):
        return [*replies.reply(context, line), command.offered_to(context.by)]
    if meant := _meant(context, line):
        return [*replies.reply(context, line, answers=False), e.Noted(note=words.did_you_mean(*meant))]
    is_a_choice = _choice_in(line.text, run) is not None  # It came with a question mark, or from the wrong person.
    if context.listens and not is_a_choice and replies.is_worth_reading(line, run):
        return replies.reply(context, line, is_read=True)
    events = replies.reply(context, line, answers=not is_a_choice)
    return [*events, *replies.reminder(context.after(events), is_about_the_subject=len(line.text) > replies.SHORT)]


def _hint_about(poll: Poll, context: InputContext, line: Typed) -> list[e.Event]:
    """Talk while a poll is open starts nothing. Whoever may take their first reply for an answer is told so."""
    if line.addressed:
        return [context.tell(poll_words.STILL_OPEN)]
    has_replied = any(entry.by == context.by for entry in context.state.entries[context.run.start :])
    return [] if has_replied or context.by.id in poll.sealed else [context.tell(poll_words.NOT_AN_ANSWER)]


def _meant(context: InputContext, line: Typed) -> list[str]:
    run = context.state.run
    if run and (call := agent_meant(line.text, run.panel.names)):
        return [call]
    is_for_the_bot = line.names_the_bot if context.state.live else line.addressed
    return commands_meant(line.text) if is_for_the_bot and not context.panels.get(line.text) else []


def _choice_in(text: str, run: Run, unseen: frozenset[int] = frozenset()) -> tuple[e.Waiting, str] | None:
    """Finds the oldest wait that has a button with this word. For an approval, "yes" and "no" count too."""
    for wait in run.audience.waits.values():
        if wait.id in unseen or wait.kind == "pause":  # Its word is a command.
            continue
        if label := which_of(text, wait.labels):
            return wait, wait.choices[wait.labels.index(label)]
        if wait.call and (choice := _YES_OR_NO.get(command_words(text))):
            return wait, choice
    return None


def _answer_in(context: InputContext, line: Typed) -> tuple[e.Waiting, str] | None:
    """Finds the wait that a line settles. "Approve?" approves nothing, nor does "yes" from someone who may not."""
    if not context.state.live or is_stop(line.text) or has_question_mark(line.text):
        return None
    answer = _choice_in(line.text, context.run, line.unseen_waits)
    is_only_talk = answer and command_words(line.text) in _YES_OR_NO and not context.may_act_for(answer[0].who)
    return None if is_only_talk else answer


def steers(line: Typed, run: Run) -> bool:
    """Whether a line has the words to settle one of this run's waits, or to give it a command."""
    given = command_in(Typed(line.text, addressed=True), run)
    return _choice_in(line.text, run) is not None or (given is not None and given.command.steers)


def _pressed(context: InputContext, button: Pressed) -> Meaning:
    """A button steers only the run that it belongs to. Some open another instead."""
    command, run = BY_NAME.get(button.command), context.state.run
    if command is None:
        return []
    is_its_run = run is not None and button.run in (None, run.number)
    is_steerable = run is not None and (not run.ended or (run.failed and command.name == "continue"))
    if command.steers and not command.opens_a_run and not (is_its_run and is_steerable):
        return Notice(words.OUT_OF_DATE)
    return GivenCommand(command, run=button.run).carry_out(context)


def _chose(context: InputContext, act: Chose) -> Meaning:
    """The first answer counts, and any later one finds the wait gone."""
    for wait in context.state.open_waits:
        if wait.id == act.wait and act.choice in wait.choices:
            return replies.answer(context, wait, act.choice)
    return Notice(words.OUT_OF_DATE)
