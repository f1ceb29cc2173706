"""The asker's language. Structured answers that are asked for anyway also name it, and the first to do so counts."""

from groupchat import events as e
from groupchat.state import Run


def language_of(run: Run, named: str) -> str:
    """The run's language, or else the one that an answer has `named`."""
    return run.setup.language or named


def language_events(run: Run, named: str) -> tuple[e.Language, ...]:
    """What to log so that the run remembers it. Small models say English when unsure, so that settles nothing."""
    if run.setup.language or named in ("", "en"):
        return ()
    return (e.Language(code=named),)
