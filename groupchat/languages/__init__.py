"""What differs from language to language: how people give a command, and the words of the card.

Each language is one file here. `en.toml` explains the keys. Nothing detects a language: a message is tried against the
phrases of all of them, and a model says which one a card should be in.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Language:
    names: list[str]
    """What it is called, with its code first."""
    polite: str
    numbers: list[str]
    """The words for one, for two and so on."""
    commands: Mapping[str, list[str]]
    cues: Mapping[str, str]
    card: Mapping[str, str]
    roles: str = ""
    filler: str = ""


@cache
def languages() -> Mapping[str, Language]:
    """Returns every language, by its code."""
    paths = sorted(Path(__file__).parent.glob("*.toml"))
    return {path.stem: Language(**tomllib.loads(path.read_text(encoding="utf-8"))) for path in paths}


def code_of(name: str) -> str:
    """Returns "de" for "de-CH", "German" or "Deutsch", and nothing if there is no such file."""
    plain = name.casefold().replace("_", "-").partition("-")[0].strip()
    return next((code for code, language in languages().items() if plain in language.names), "")


def card_words(code: str) -> Mapping[str, str]:
    return languages().get(code, languages()["en"]).card


def in_words(number: int, code: str) -> str:
    """Spells a number from three up. One that the language's file does not spell stays a figure."""
    numbers = languages().get(code, languages()["en"]).numbers
    return numbers[number - 1].partition("|")[0] if 2 < number <= len(numbers) else str(number)
