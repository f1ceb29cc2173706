"""Reads what people type, however they punctuate it. What it means is for `steering.inputs` to say."""

import re
from collections.abc import Collection, Sequence

from groupchat import names

LONGEST_COMMAND = 120
_A_QUESTION = 600
_POLITE = re.compile(r"^(?:(?:please|pls|ok|okay|now) )+|(?: (?:please|pls|now|thanks|thank you))+$")
_EMOJI = re.compile(r"(?<!\w):[a-z0-9_+-]+:")
_NEEDS_NO_COLON = ("debate", "brainstorm", "premortem")
_AFTER_A_NOUN = re.compile(
    r"(?:\w+s|\w+ed|had|did|will|would|can|could|may|might|of|or|and)(?:n['’]t)?\b(?! (?:it|we|this|that|there)\b)",
    re.IGNORECASE,
)
"""In "debate is pointless", the panel's name is also the subject, so it stays in the topic."""
_THANKS = re.compile(
    r"(?:(?:ok|okay|great|perfect|nice|cool|awesome|got it|many) )*"
    r"(?:thanks?(?: you)?|thx|ty|cheers|merci|danke|gracias|great|perfect|nice|cool|awesome|got it|ok|okay)"
    r"(?: (?:so much|very much|a lot|all|everyone|folks|team|again|for (?:this|that|the help|your help)"
    r"|(?:that|this) (?:helps|helped)"
    r"|(?:(?:that|this) (?:was|is|s) )?(?:very |really |super )?(?:helpful|useful|great)))*"
)


def bare_words(text: str) -> str:
    """`text` without case, punctuation, formatting or emoji."""
    return " ".join(re.findall(r"[^\W_]+", _EMOJI.sub(" ", names.normalized("NFKC", text).casefold())))


def command_words(text: str) -> str:
    """Returns the words to match against a command, less any "please". A text too long for a command gives none."""
    if len(text) > LONGEST_COMMAND:
        return ""
    return _POLITE.sub("", bare_words(text))


def which_of(text: str, options: Sequence[str], *, after: str = "") -> str | None:
    """Returns the option that `text` names, if it says nothing else. With `after`, that word must come first."""
    said = command_words(text)
    if len(text) > LONGEST_COMMAND or not said.startswith(after):
        return None
    if after:
        text = re.sub(rf"(?i)^\W*{after}\b", "", text)
    # The exact spelling comes first, because "C" and "C++" have the same bare words.
    if exact := names.find(text, options):
        return exact
    loose = {f"{after} {words}".strip(): option for option in reversed(options) if (words := bare_words(option))}
    return loose.get(said)


def after_word(word: str, text: str) -> str | None:
    """The rest of a text that starts with this word, formatted or not."""
    start = re.match(rf"(?i)[\s*_`]*+(?:please )?{word}[*_`]*+(?![\w'’])", text)
    return text[start.end() :] if start else None


def has_question_mark(text: str) -> bool:
    return "?" in text or "？" in text


def addressee(text: str, agents: tuple[str, ...]) -> str | None:
    return next(iter(names.addressed(text, agents)), None)


def asked_about(text: str, agents: tuple[str, ...]) -> str | None:
    """Returns the one agent that a question names, as in "what does the Skeptic think?"."""
    named = set(names.named(text[:_A_QUESTION], agents)) if has_question_mark(text) else set()
    return named.pop() if len(named) == 1 else None


def is_aside(text: str) -> bool:
    """Whether the text opens with the word "aside". "Aside from the cost, ..." does not count."""
    return re.match(r"(?i)[\W_]*aside(?![^\W_])(?! from\b)", text) is not None


def split_panel(text: str, known: Collection[str]) -> tuple[str | None, str]:
    """The canonical name of the panel that `text` calls for, if any, and the topic."""
    head, *rest = re.split("[:：]", text, maxsplit=1)
    if names.canonical(head) in known:
        return names.canonical(head), re.sub(r"\A[*_`]+\s", "", "".join(rest)).strip()
    head, *rest = text.split(maxsplit=1) or [""]
    if names.canonical(head) in _NEEDS_NO_COLON and names.canonical(head) in known:
        topic = "".join(rest)
        return names.canonical(head), text if _AFTER_A_NOUN.match(topic) else topic
    return None, text


def is_thanks(text: str) -> bool:
    """Whether the text only says thanks. An emoji alone counts."""
    if not 0 < len(text) < 200 or "?" in text:
        return False
    said = bare_words(text)
    return not said or _THANKS.fullmatch(said) is not None
