"""Reads YAML that people write into pydantic models, and says what is wrong in their words.

A model gets every scalar as the text that was typed, and the field's type decides what it means. So an
agent named `No` or `007` keeps its name, and a quoted number is still a number.
"""

from groupchat.yaml_files.encoding import read_text
from groupchat.yaml_files.loading import load_yaml, parse_yaml
from groupchat.yaml_files.problems import FileError, Mistake, Problem
from groupchat.yaml_files.scalars import Choice, Count, Dollars, Seconds
from groupchat.yaml_files.summary import Example
from groupchat.yaml_files.wording import explain
from groupchat.yaml_files.writing import dump_yaml

__all__ = [
    "Choice",
    "Count",
    "Dollars",
    "Example",
    "FileError",
    "Mistake",
    "Problem",
    "Seconds",
    "dump_yaml",
    "explain",
    "load_yaml",
    "parse_yaml",
    "read_text",
]
