"""The asker's language. It rides on structured answers that are asked for anyway, and the first to name it counts.

Small models say English when they are unsure, so that settles nothing.
"""

from groupchat import events as e
from groupchat.answers.structured import read_structured
from groupchat.languages import code_of
from groupchat.markdown.plain import one_line
from groupchat.state import Run


def language_of(run: Run, answer: str) -> str:
    return run.opened.language or read_language(answer)


def language_in(run: Run, answer: str) -> tuple[e.Language, ...]:
    """What to log, for the run to remember it."""
    code = language_of(run, answer)
    return (e.Language(code=code),) if code not in (run.opened.language, "en") else ()


def read_language(text: str) -> str:
    """The code of the language that any structured answer names, if we have words in it."""
    return code_of(one_line(read_structured(text).fields.get("language")))
