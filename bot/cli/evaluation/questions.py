"""Reading a JSON Lines file of questions. All of it is checked before any of it is paid for."""

import json
import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from bot.cli.evaluation.matching import terms
from groupchat import FileError
from groupchat.panel import MAX_TOPIC
from groupchat.yaml_files import Problem, read_text, shorten

_ONE_ANSWER = (
    '\n\nCommit to one answer. End every reply, summary or draft with a line "Final answer: " and that answer alone. '
    "Naming several candidates there counts as wrong."
)
MAX_QUESTION = MAX_TOPIC - len(_ONE_ANSWER)
_MOST_PROBLEMS = 20
_EXAMPLE = '{"question": "What is 2 + 2?", "expected": "4"}'
_KEYS = ("question", "expected", "id")
_MEANT = {
    **{key: key for key in _KEYS},
    **dict.fromkeys(("prompt", "input", "query", "topic", "problem", "q"), "question"),
    **dict.fromkeys(("answer", "target", "ideal", "output", "reference", "label", "a"), "expected"),
}


@dataclass(frozen=True)
class Question:
    """One line of the file."""

    line: int
    text: str
    expected: tuple[str, ...] = ()
    """Any one of these is right. With none, a judge decides."""
    id: str | None = None

    @property
    def topic(self) -> str:
        """What both sides are asked, word for word."""
        return self.text + _ONE_ANSWER if self.expected else self.text


def load_questions(path: Path) -> list[Question]:
    text = read_text(path)
    if re.match(r"\s*\[\s*\{", text):
        cause = "this is a JSON array; write one object a line, as jq -c '.[]' does"
        raise FileError(Problem(str(path), text[: text.index("[")].count("\n") + 1, (), cause))
    questions, problems = [], []
    # Not splitlines, which also breaks at characters that a JSON string may hold.
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():
            try:
                questions.append(_question(number, line))
            except ValueError as error:
                problems.append(Problem(str(path), number, (), str(error)))
    if (more := len(problems) - _MOST_PROBLEMS) > 0:
        problems[_MOST_PROBLEMS:] = [Problem(str(path), None, (), f"and {more} more")]
    if not questions and not problems:
        problems.append(Problem(str(path), None, (), f"there are no questions; write one a line, such as {_EXAMPLE}"))
    if problems:
        raise FileError(*problems)
    return questions


def _question(number: int, line: str) -> Question:
    fields = _fields(line)
    if unknown := next((key for key in fields if key not in _KEYS), None):
        close = get_close_matches(unknown, _MEANT, 1)
        hint = f'did you mean "{_MEANT[close[0]]}"?' if close else f"the keys are {', '.join(_KEYS)}"
        raise ValueError(f'unknown key "{shorten(unknown)}"; {hint}')
    text, id_ = fields.get("question"), fields.get("id")
    if not isinstance(text, str) or not (text := text.strip()):
        raise ValueError('"question" is missing' if text is None else '"question" must be text, and not empty')
    if len(text) > MAX_QUESTION:
        raise ValueError(f"the question has {len(text):,} characters; the limit is {MAX_QUESTION:,}")
    if re.search("[\ud800-\udfff]", text):
        raise ValueError("the question has half of a character: a \\ud… escape without its pair")
    if not isinstance(id_, str | None):
        raise ValueError('"id" must be text or a number')
    return Question(number, text, _expected(fields.get("expected")), id_)


def _fields(line: str) -> dict[str, object]:
    """Parses one line. Numbers stay as they were typed, so that none is rounded."""
    try:
        value = json.loads(line, object_pairs_hook=_without_repeated_keys, parse_int=str, parse_float=str, strict=False)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
        raise ValueError(f"this is not JSON ({cause}); write one whole object a line, such as {_EXAMPLE}") from None
    except RecursionError:
        value = None
    if not isinstance(value, dict):
        raise ValueError(f"expected one object a line, such as {_EXAMPLE}")
    return value


def _without_repeated_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for typed, value in pairs:
        key = typed.strip().casefold() or '""'
        if key in fields:
            raise ValueError(f'"{shorten(typed)}" is given twice')
        fields[key] = value
    return fields


def _expected(given: object) -> tuple[str, ...]:
    if given is None:
        return ()
    accepted: list[str] = []
    answers = given if isinstance(given, list) and given else [given]
    for answer in answers:
        if answer is True:
            accepted += ("true", "yes")
        elif answer is False:
            accepted += ("false", "no")
        elif isinstance(answer, str) and terms(answer):
            accepted.append(answer.strip())
        else:
            raise ValueError(
                '"expected" must be a word, a phrase, a number or a list of them; leave it out to have a judge decide'
            )
    return tuple(accepted)
