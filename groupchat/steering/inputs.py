"""The one interpreter: what a person's act means, given where the discussion stands. It is a pure function.

Slack, the terminal and the library all come through here. A host adds only who may take part, the order in which acts
count, and its own wire format.
"""

from groupchat import events as e
from groupchat.acts import Act, Asked, Chose, InputContext, Meaning, Notice, Pressed, Remark, Rewrote, Typed
from groupchat.framing import starting
from groupchat.speech import votes
from groupchat.speech.typed import command_words, has_question_mark, is_aside, is_thanks, split_panel, which_of
from groupchat.steering import replies, words
from groupchat.steering.commands import BY_NAME, agent_meant, command_in, commands_meant, is_stop
from groupchat.steering.controls import GivenCommand

_YES_OR_NO = {"y": "approve", "yes": "approve", "n": "deny", "no": "deny"}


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

    aside = line.aside or is_aside(line.text)
    if _is_for_the_tally(context, line):
        return replies.reply(context, line.text, aside=aside)
    if state.live:
        return _during_a_run(context, line, aside=aside)
    if not aside and not is_thanks(line.text) and (meaning := starting.with_material(context, line)):
        return meaning
    if not line.addressed:
        if aside or (given and given.command.steers):
            return []
        return Remark.NOT_ADDRESSED
    if is_thanks(line.text) and not line.has_files:
        return Remark.THANKS
    if not line.has_files and (meant := _meant(context, line)):
        return Notice(words.did_you_mean(*meant))
    return starting.start(context, Asked(line.text))


def _is_for_the_tally(context: InputContext, line: Typed) -> bool:
    """Whether a line is a vote, or between runs may be one. It is logged for `Poll` to count, and calls no model."""
    if (poll := context.state.poll) is None or not context.counts_votes:
        return False
    text, options = line.text, poll.verdict.options
    if (is_exact := votes.vote_in(text, options, options) is not None) or context.state.live:
        return is_exact
    if not line.addressed:
        return bool(votes.may_be_votes_for(text, options))
    is_a_topic = has_question_mark(text) or split_panel(text, context.panels.panels)[0]
    return votes.says_it_is_a_vote(text) and not is_a_topic


def _during_a_run(context: InputContext, line: Typed, *, aside: bool) -> Meaning:
    """What is nearly a command may be meant as it stands, so it is still a reply."""
    if not line.text:
        return []
    if not aside and (meant := _meant(context, line)):
        return [*replies.reply(context, line.text), e.Noted(note=words.did_you_mean(*meant))]
    return replies.reply(context, line.text, aside=aside, listens=context.listens and not line.has_files)


def _meant(context: InputContext, line: Typed) -> list[str]:
    run = context.state.run
    if run and (call := agent_meant(line.text, run.panel.names)):
        return [call]
    is_for_the_bot = line.names_the_bot if context.state.live else line.addressed
    return commands_meant(line.text) if is_for_the_bot and not context.panels.get(line.text) else []


def _answer_in(context: InputContext, line: Typed) -> tuple[e.Waiting, str] | None:
    """A button's word answers the oldest wait that has that button. "Approve?" approves nothing."""
    if not context.state.live or is_stop(line.text) or has_question_mark(line.text):
        return None
    for wait in context.run.audience.waits.values():
        if wait.id in line.unseen_waits:
            continue
        if label := which_of(line.text, wait.labels):
            return wait, wait.choices[wait.labels.index(label)]
        # From anyone who could not answer, "yes" is only talk.
        choice = _YES_OR_NO.get(command_words(line.text))
        if wait.call and choice and context.may_act_for(wait.who):
            return wait, choice
    return None


def _pressed(context: InputContext, button: Pressed) -> Meaning:
    """A button steers only the run that it belongs to. Some open another instead."""
    command, live = BY_NAME.get(button.command), context.state.live
    if command is None:
        return []
    if command.steers and not command.opens_a_run and not (live and button.run in (None, live.number)):
        return Notice(words.OUT_OF_DATE)
    return GivenCommand(command, run=button.run).carry_out(context)


def _chose(context: InputContext, act: Chose) -> Meaning:
    """The first answer counts, and any later one finds the wait gone."""
    for wait in context.state.open_waits:
        if wait.id == act.wait and act.choice in wait.choices:
            return replies.answer(context, wait, act.choice)
    return Notice(words.OUT_OF_DATE)
