"""Reading people's typed votes. Only exact words are counted, and a line that comes close is asked about."""

import re
from collections.abc import Sequence

from groupchat.speech.options import is_named_in, lettered
from groupchat.speech.phrases import cue, is_quoted, length_in_words, questions_in, without_accents
from groupchat.speech.terms import key_terms
from groupchat.speech.typed import has_question_mark

_NOT_A_SIGN = re.compile(r"""[*_"“”„«»「」。，！：]|[.,:!](?!\w)""")
_LONGEST_READ = 4000
_SHORT_LINE = 10
_WITH_A_LETTER = 3
"""In a line of more words, "A" is more likely a word than an option."""


def _spelt(text: str) -> str:
    """Drops case, accents, emphasis and punctuation, but no sign: "-5%" is not "5%", and "C++" is not "C"."""
    return " ".join(_NOT_A_SIGN.sub(" ", without_accents(text[:_LONGEST_READ])).split())


def vote_in(text: str, options: Sequence[str], in_the_tally: Sequence[str] = ()) -> str | None:
    """Returns the option that `text` is nothing but a vote for. Only those that were `in_the_tally` had letters."""
    said = _spelt(text)
    opening = cue("vote").match(said) or cue("short_vote").match(said)
    if opening is None or is_quoted(text):
        return None
    choice = said[opening.end() :].strip()
    if exact := [option for option in options if _spelt(option) == choice]:
        return exact[0] if len(exact) == 1 else None
    return lettered(in_the_tally).get(choice.upper())


def says_it_is_a_vote(text: str) -> bool:
    """Whether the text has words such as "I vote", other than in a quotation or a question like "can I vote?"."""
    said, asked = _spelt(text) + " ", _spelt(questions_in(text[:_LONGEST_READ]))
    anywhere = cue("vote", r"\b{}")
    is_stated = bool(anywhere.match(said)) or len(anywhere.findall(said)) > len(anywhere.findall(asked))
    return is_stated and not is_quoted(text.strip().rpartition("\n")[2])


def may_be_votes_for(text: str, options: Sequence[str]) -> list[str]:
    """Returns the options that a short line names, by a word of their own. A vote that names none may be for any."""
    is_stated, length = says_it_is_a_vote(text) or vote_in(text, options, options), length_in_words(text)
    if not is_stated and (not 0 < length <= _SHORT_LINE or has_question_mark(text) or is_quoted(text)):
        return []
    text = text[:_LONGEST_READ]
    own_words = set(key_terms(text)) - set.intersection(*(set(key_terms(option)) for option in options))
    named = [
        option
        for letter, option in lettered(options).items()
        if is_named_in(option, text)
        or not own_words.isdisjoint(key_terms(option))
        or (length <= _WITH_A_LETTER and is_named_in(letter, text))
    ]
    return list(options) if is_stated and not named else named
