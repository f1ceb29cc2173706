"""Reads a YAML file or text as a model, and gives each problem its line."""

import os
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from groupchat.yaml_files.document import Document
from groupchat.yaml_files.encoding import MAX_BYTES, TOO_LARGE, normalise, read_text
from groupchat.yaml_files.problems import FileError, NotAMapping, Problem
from groupchat.yaml_files.summary import Example, summarise
from groupchat.yaml_files.wording import explain

M = TypeVar("M", bound=BaseModel)


def load_yaml(
    path: str | os.PathLike[str], model: type[M], context: dict[str, Any] | None = None, example: Example | None = None
) -> M:
    """Reads the file at `path` as `parse_yaml` reads a text."""
    return _parse(read_text(path), model, os.fspath(path), context, example)


def parse_yaml(
    text: str, model: type[M], source: str, context: dict[str, Any] | None = None, example: Example | None = None
) -> M:
    """Reads `text` as a `model`. Raises FileError, whose problems name `source`. Validators get `context`.

    With an `example`, many problems are summarised, and a text that is nothing like it is shown the example.
    """
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise FileError(Problem(source, None, (), TOO_LARGE))
    return _parse(normalise(text), model, source, context, example)


def _parse(text: str, model: type[M], source: str, context: dict[str, Any] | None, example: Example | None) -> M:
    try:
        document = Document(text, source, model)
        return model.model_validate(document.data, context=context)
    except NotAMapping as error:
        if example:
            error.summary = f"{error}\n{example}"
        raise
    except ValidationError as error:
        problems = [replace(each, source=source, line=document.line(each.path)) for each in explain(error, model)]
    refusal = FileError(*sorted(problems, key=lambda problem: problem.line or 0))
    if example:
        refusal.summary = summarise(refusal.problems, document.data, model, example)
    raise refusal
