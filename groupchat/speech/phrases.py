"""Reading ordinary speech against the phrases in `languages`, with no model."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from groupchat.languages import Language, languages
from groupchat.names import UNSPACED, normalized
from groupchat.speech.typed import LONGEST_COMMAND, bare_words, command_words

_ACCENTS = re.compile("[\u0300-\u036f'’`´]")
_STOP_SIGNS = re.compile("🛑|⏹|:(?:octagonal_sign|stop_sign|black_square_for_stop):")
_REPEATED = re.compile(r"(.+?)(?: ?\1)+")
_QUOTED = re.compile(r"""\s*[>"“„«「]""")
_SENTENCES = re.compile(r"(?:[^.!?。！？\n]++|[.!?](?=[\w/=&]))*+[.!?。！？\n]?")
"""A sign in the middle of a link or of a number ends no sentence."""
_CLAUSE_ENDS = re.compile(r"[?!;？！。；(（\n]|\.\s|\s[-–—]|[–—]")
_ASKS_FOR_ROLES = re.compile(r"(?i)\Aask (?:an?|the|our) |from the perspective of ")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_END_OF_A_TOPIC = 320


class Phrase(NamedTuple):
    """A command that was recognised, with the number, role or subject that it named."""

    command: str
    number: int = 1
    role: str = ""
    subject: str = ""


def without_accents(text: str) -> str:
    return normalized("NFC", _ACCENTS.sub("", normalized("NFD", text.casefold())))


def plain(text: str) -> str:
    """Returns `text` without case, accents, punctuation or emoji."""
    return bare_words(without_accents(text))


def _ungrouped(pattern: str) -> str:
    return re.sub(r"\((?!\?)", "(?:", without_accents(pattern))


def _compiled(language: Language, phrases: Iterable[str]) -> re.Pattern[str]:
    """Compiles a command's phrases into one pattern, whose only groups are the number, the role and the subject."""
    body = _ungrouped("|".join(phrases))
    body = body.replace("{n}", rf"(\d{{1,3}}|{_ungrouped('|'.join(language.numbers))})")
    body = body.replace("{role}", f"({_ungrouped(language.roles)})")
    body = body.replace("{subject}", "(.*)")
    polite = _ungrouped(language.polite)
    return re.compile(f"(?:(?:{polite}) ?){{0,3}}(?:{body})(?: ?(?:{polite})){{0,3}}")


@cache
def _phrases() -> list[tuple[str, Language, re.Pattern[str], bool]]:
    """Lists each command with a language, its pattern in that language, and whether the pattern takes a subject."""
    return [
        (command, language, _compiled(language, phrases), "{subject}" in "".join(phrases))
        for language in languages().values()
        for command, phrases in language.commands.items()
    ]


def is_quoted(text: str) -> bool:
    """Whether the text opens as a quotation, which makes the words someone else's."""
    return _QUOTED.match(text) is not None


def read_phrase(text: str) -> Phrase | None:
    """Returns the command that `text` gives, if it says nothing else. "Stop stop stop" counts."""
    if len(text) > LONGEST_COMMAND or is_quoted(text):
        return None
    said = plain(text)
    if not said:
        return Phrase("stop") if _STOP_SIGNS.search(text) else None
    repeated = _REPEATED.fullmatch(said)
    for wording in (said, repeated[1]) if repeated else (said,):
        for command, language, pattern, has_subject in _phrases():
            if match := pattern.fullmatch(wording):
                slot = next(filter(None, match.groups()), "")
                return Phrase(command, subject=slot) if has_subject else _with_slot(command, slot, language, text)
    return None


def _with_slot(command: str, slot: str, language: Language, text: str) -> Phrase:
    if not slot:
        return Phrase(command)
    if slot.isdecimal():
        return Phrase(command, int(slot))
    for count, spellings in enumerate(language.numbers, 1):
        if slot in without_accents(spellings).split("|"):
            return Phrase(command, count)
    as_typed = re.search(rf"\b{re.escape(slot)}\b", text, re.IGNORECASE)
    return Phrase(command, role=as_typed[0] if as_typed else slot)


@cache
def cue(name: str, template: str = "{}") -> re.Pattern[str]:
    cues = (_ungrouped(language.cues[name]) for language in languages().values() if name in language.cues)
    return re.compile(template.format(f"(?:{'|'.join(cues)})"))


def may_name_roles(topic: str) -> bool:
    """Whether a topic has one of the set forms for a cast, as "Berlin? with a CFO" has. It stands in for framing."""
    end = "\n".join(filter(None, (" ".join(line.split()) for line in topic.splitlines())))[-_END_OF_A_TOPIC:]
    clauses = [clause for clause in _CLAUSE_ENDS.split(end) if clause.strip()]
    closing = clauses[1:][-2:]
    if clauses and not is_a_question(end):
        closing += re.split("[,，]", clauses[-1])[1:]
    return any(cue("with").search(plain(clause)) for clause in closing) or _ASKS_FOR_ROLES.search(topic) is not None


def is_among(words: str, text: str) -> bool:
    return plain(words) in plain(text)


def is_a_passage(text: str) -> bool:
    """Whether the text is more than one plain word."""
    return len(text.split()) > 1 or any(map(str.isdigit, text)) or len(_UNSPACED.findall(text)) > 3


def length_in_words(text: str) -> int:
    """Counts a short text's words, with three characters of an unspaced script as one. A long text gives 0."""
    return sum(-(-len(word) // 3) if _UNSPACED.search(word) else 1 for word in command_words(text).split())


def sentences_in(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCES.findall(text) if any(map(str.isalnum, sentence))]


def is_a_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？"))


def questions_in(text: str) -> str:
    return " ".join(filter(is_a_question, sentences_in(text)))
