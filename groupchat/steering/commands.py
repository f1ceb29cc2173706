"""Every command that can be given in a thread, and how to tell one in a line of chat with no model.

To add one, write its handler in `controls` and give it a row in `COMMANDS`. The other ways to say it go in
`languages`. The table is also what buttons are matched against, and what the help is made from.
"""

import re
from difflib import get_close_matches

from groupchat.acts import Typed
from groupchat.speech import phrases
from groupchat.speech.terms import echoes
from groupchat.speech.typed import after_word, bare_words, command_words, has_question_mark, which_of
from groupchat.state import Run
from groupchat.steering import controls, replies
from groupchat.steering.controls import Command, GivenCommand, always, during_a_run, never
from groupchat.talk.words import CHOICES

_MOST_SEARCH_WORDS = 6


def _until_a_run_has_had_its_say(run: Run | None) -> bool:
    return run is not None and (not run.ended or run.failed or run.awaits_material)


def _after_a_failure(run: Run | None) -> bool:
    return run is not None and run.failed


def _between_runs(run: Run | None) -> bool:
    return run is not None and run.ended is not None


def _after_a_short_answer(run: Run | None) -> bool:
    return run is not None and run.setup.kind == "short_answer" and run.ended is not None


def _while_on_offer(run: Run | None) -> bool:
    return run is not None and run.reading.offer is not None


def _during_a_poll(run: Run | None) -> bool:
    return run is not None and run.open_poll is not None


def _a_poll(rest: str) -> str | None:
    """A text such as "poll results look odd" is a topic."""
    return rest.strip() if re.match(r"\s*(?:[@:：]|\Z|(?:by|until) [^?]*[:：]\s)", rest) else None


def _an_outcome(rest: str) -> str | None:
    """With no colon, it has to begin with how things turned out. "Outcome of the pilot was poor" is a topic."""
    has_its_word = re.match(r"(?i)\s*(?:\Z|(?:held|mixed|reversed)\b)", rest)
    return rest.strip() if has_its_word else _a_decision(rest) or ("" if rest.strip() in ":：" else None)


def _a_decision(rest: str) -> str | None:
    """With no colon, "decided against it" gets an answer on how to record one. A question is a topic."""
    if decision := re.match(r"\s*(?:[:：–—]|-\s)(?:[*_]+\s)?(.*)", rest, re.DOTALL):
        return decision[1].strip()
    return None if has_question_mark(rest) else ""


def _search_words(rest: str) -> str | None:
    """Returns the words to search for. A longer text, or one in two parts, is a topic that starts with the word."""
    if command_words(f"decisions {rest}") == "decisions":
        return ""
    has_two_parts = re.search(r"\w[:：;?？!] ?[^\W\d]", rest) or ("," in rest and has_question_mark(rest))
    is_a_topic = has_two_parts or len(rest.split()) > _MOST_SEARCH_WORDS
    return None if is_a_topic else rest.strip(" :：?")


COMMANDS = (
    Command("stop", ("stop", "stop it"), "ends it at once, with no closing", controls.stop),
    Command("enough", (), "", controls.stop, button="Stop"),
    Command("pause", ("pause",), "has it wait", controls.pause, button="Pause"),
    Command("hold", (), "has it wait until your next reply", controls.hold, example="hold on", button="Pause"),
    Command(
        "continue",
        ("continue", "resume"),
        "goes on",
        controls.go_on,
        between=controls.run_again,
        without_mention=_until_a_run_has_had_its_say,
        in_other_words=_until_a_run_has_had_its_say,
        button="Continue",
    ),
    Command("retry", (), "", controls.go_on, controls.run_again, _after_a_failure, in_other_words=_after_a_failure),
    Command(
        "wrap_up",
        ("wrap up", "wrapup", "wrap it up"),
        "goes straight to the closing",
        controls.wrap_up,
        button="Wrap up",
    ),
    Command("next", ("next",), "has that agent speak next", controls.call_on, controls.ask_agent, takes_agent=True),
    Command(
        "more_rounds",
        (),
        "has it go on for longer",
        controls.more_rounds,
        in_other_words=during_a_run,
        example="two more rounds",
        button="One more round",
    ),
    Command("more_turns", (), "", controls.more_turns, in_other_words=during_a_run),
    Command(
        "summary",
        (),
        "has the chair sum up",
        controls.sum_up,
        in_other_words=during_a_run,
        example="summarize so far",
        button="Sum up",
    ),
    Command(
        "seat", (), "seats another role", controls.add_seat, in_other_words=during_a_run, example="get a lawyer in here"
    ),
    Command("discuss", (), "", controls.end_the_answer, controls.ask_a_panel, in_other_words=_after_a_short_answer),
    Command("read_all", (), "", controls.end_to_read_it_all, controls.read_it_all, in_other_words=_while_on_offer),
    Command(
        "update",
        ("update the verdict",),
        "",
        controls.end_the_answer,
        between=controls.update_the_verdict,
        in_other_words=_between_runs,
    ),
    Command(
        "close_poll",
        ("close the poll", "close poll", "close this poll"),
        "",
        controls.close_the_poll,
        between=controls.close_the_poll,
        without_mention=_during_a_poll,
    ),
    Command(
        "poll",
        ("poll",),
        "gets sealed answers from colleagues before the panel starts",
        without_mention=never,
        example="poll @A @B by WHEN: QUESTION",
        takes_words=_a_poll,
    ),
    Command("help", ("help",), "shows this", without_mention=never),
    Command("panels", ("panels",), "lists the panels", without_mention=never),
    Command("usage", ("usage",), "shows what was spent today", without_mention=never),
    Command("share", ("share", "share to channel"), "posts the verdict in the channel", without_mention=never),
    Command(
        "decided",
        ("decided",),
        "records the thread's decision",
        without_mention=never,
        example="decided: TEXT",
        takes_words=_a_decision,
    ),
    Command(
        "outcome",
        ("outcome",),
        "records how that decision turned out: held, mixed or reversed",
        without_mention=never,
        example="outcome: held TEXT",
        takes_words=_an_outcome,
    ),
    Command(
        "decisions",
        ("decisions",),
        "finds this channel's decisions",
        without_mention=never,
        example="decisions WORDS",
        takes_words=_search_words,
    ),
    Command("export", ("export",), "uploads the transcript"),
    Command("forget", ("forget",), "erases what is stored of the thread", without_mention=always),
)
BY_NAME = {command.name: command for command in COMMANDS}


def read_command(text: str, agents: tuple[str, ...] = ()) -> GivenCommand | None:
    """A message is a command only if it is nothing else."""
    said = command_words(text)
    for command in COMMANDS:
        if command.takes_words and (rest := after_word(command.phrases[0], text)) is not None:
            taken = command.takes_words(rest)
            return None if taken is None else GivenCommand(command, text, words=taken)
        if not command.takes_agent and said in command.phrases:
            return GivenCommand(command, text)
        if command.takes_agent and (agent := which_of(text, agents, after=command.phrases[0])):
            return GivenCommand(command, text, agent)
    phrase = phrases.read_phrase(text)
    if phrase is None or (phrase.command == "enough" and has_question_mark(text)):
        return None
    command = BY_NAME[phrase.command]
    return GivenCommand(
        command, text, phrase.role or None, number=phrase.number, in_other_words=True, words=phrase.subject
    )


def command_in(line: Typed, run: Run | None = None) -> GivenCommand | None:
    """Like `read_command`, for a line in a discussion whose latest run this is. What could be talk is talk."""
    given = read_command(line.text, run.panel.names if run else ())
    if given is None:
        return None
    command = given.command
    if given.in_other_words and not command.in_other_words(run):
        return None
    if given.in_other_words and not command.steers and (line.has_files or not line.addressed):
        return None
    if line.names_the_bot:
        return given
    if given.in_other_words and _during_a_poll(run) and not line.addressed:
        return None  # Colleagues have days to talk here, and "that's enough" must not throw their answers away.
    if command.name == "decided" and not given.words and bare_words(line.text) != "decided":
        return None  # As in "Decided to go elsewhere, sorry".
    if run and run.audience.wait_of("seat") and not run.audience.paused:
        return given if _is_out_of_role(given) else None
    return None if echoed_command(line, run) else given


def _is_out_of_role(given: GivenCommand) -> bool:
    """Whether a line is a command though it is its author's turn to play a part. "Please stop it." is their line."""
    if given.command.name in ("stop", "pause", "continue"):
        return len(bare_words(given.text).split()) <= 1 and (given.command.name == "stop" or not given.in_other_words)
    return given.command.name == "decided" or not given.could_be_talk


def echoed_command(line: Typed, run: Run | None) -> Command | None:
    """Returns the command that a line would be, if the question did not have its words too.

    A command's own word gives way only to a question that an agent is waiting to have answered.
    """
    given = read_command(line.text)
    if not (given and given.command.button and run) or run.ended or run.audience.paused or line.names_the_bot:
        return None
    if given.in_other_words:
        is_echo = given.command.in_other_words(run) and replies.could_answer(line.text, run)
    else:
        is_echo = echoes(line.text, " ".join(question for _, question in run.questions.open))
    return given.command if is_echo else None


def is_a_stop(given: GivenCommand | None) -> bool:
    return given is not None and given.command.during is controls.stop


def is_stop(text: str) -> bool:
    return is_a_stop(read_command(text))


def agent_meant(text: str, agents: tuple[str, ...]) -> str | None:
    """Returns the command that was meant by a `next` with a name that is nearly an agent's."""
    first, _, name = command_words(text).partition(" ")
    by_spelling = {bare_words(agent): agent for agent in agents}
    if first in BY_NAME["next"].phrases and (close := get_close_matches(name, by_spelling, 1, 0.75)):
        return f"{first} {by_spelling[close[0]]}"
    return None


def commands_meant(text: str) -> list[str]:
    """Suggests commands for a message to the bot that is too like a command to spend money on as a question."""
    said = command_words(text)
    if said in ("forget it", "forget that", "forget this", "forget everything", "forget about it"):
        return ["stop", "forget"]
    own_words = [command.phrases[0] for command in COMMANDS if command.phrases and not command.takes_agent]
    return [word for word in get_close_matches(said, own_words, 1, 0.8) if abs(len(word) - len(said)) <= 1]


def tries_to_steer(text: str) -> bool:
    """Whether it is a command, or would be one with the right agent or wait. Use it when the run is not at hand."""
    said, given = command_words(text), read_command(text)
    first, _, name = said.partition(" ")
    calls_on_someone = first in BY_NAME["next"].phrases and 0 < len(name.split()) <= 2
    is_command = given is not None and (given.command.steers or not given.could_be_talk)
    return calls_on_someone or said in CHOICES or is_command


def command_help(*, steers: bool, mention: str = "") -> str:
    """Lists, in Markdown, the commands that steer a run, or those that the host carries out."""
    shown = (each for each in COMMANDS if each.help and each.steers == steers)
    return "\n".join(f"- `{mention}{each.usage}` {each.help}" for each in shown)
