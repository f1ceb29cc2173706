"""Reads YAML that people write into pydantic models, and says what is wrong in their words.

A model gets every scalar as the text that was typed, and the field's type decides what it means. So an
agent named `No` or `007` keeps its name, and a quoted number is still a number.
"""

from groupchat.yaml_files.loading import Document, load_yaml, normalise, parse_yaml, read_start, read_text
from groupchat.yaml_files.problems import Example, FileError, Mistake, Place, Problem, explain, shorten
from groupchat.yaml_files.scalars import Choice, Count, Dollars, Seconds, snake_case
from groupchat.yaml_files.syntax import dump_yaml
