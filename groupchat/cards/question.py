"""The question, as a card or a list repeats it."""

from groupchat.markdown.plain import one_line
from groupchat.speech.phrases import questions_in


def stated(question: str, limit: int = 200) -> str:
    """Puts the question on one line. Of a long topic it gives the part that asks, and shows that there is more."""
    if len(question) > limit and (asks := questions_in(question).strip()):
        before = "" if question.startswith(asks) else "… "
        after = "" if question.endswith(asks) else " …"
        question = before + asks + after
    return one_line(question, limit)
