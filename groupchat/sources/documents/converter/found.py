"""Collects what the readers find in a file.

`Place` and `Section` have the fields of their namesakes in `groupchat.sections`, which this program cannot import.
A reader writes what it finds in a few signs of Markdown: `# ` before a heading, `- ` before a list's item, a blank line
between paragraphs, `~~` around struck-out words and `^` around raised ones, as in `$40^1^`.
"""

import base64
import io
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from . import words

if TYPE_CHECKING:
    from PIL import Image

LONGEST_SIDE = 1800
_CONTROLS = re.compile(r"\x1b\[[\d;]*[mK]|[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe]")
"""Control characters, and the colours of a log that was copied from a terminal."""
_ROWS_ABOVE_A_TABLE = 10


class Problem(Exception):
    """A file cannot be read. The message is one of `words`."""


@dataclass(frozen=True, slots=True)
class Place:
    file: str = ""
    page: int = 0
    slide: int = 0
    sheet: str = ""
    heading: str = ""
    line: int = 0
    aside: str = ""


NOWHERE = Place()


@dataclass(frozen=True, slots=True)
class Section:
    text: str
    place: Place = NOWHERE
    form: Literal["prose", "table", "code"] = "prose"
    columns: str = ""
    rows: tuple[int, ...] = ()
    describes: str = ""


@dataclass
class Found:
    most_pictures: int
    sections: list[Section] = field(default_factory=list)
    pictures: list[dict[str, str]] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    remark: str = ""
    is_table: bool = False
    files: int = 1

    def add(self, section: Section) -> None:
        text = section.text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if text := _CONTROLS.sub("", text).rstrip():
            self.sections.append(replace(section, text=text))

    def add_table(self, rows: Mapping[int, Sequence[str]], place: Place, *, columns: str = "") -> None:
        """Adds a table, given each row's cells by the row's number. Only a sheet's rows show their numbers to people.

        A table that goes on from an earlier page is given the `columns` that it had there.
        """
        lines = {number: as_row(cells) for number, cells in rows.items()}
        if not lines:
            return
        numbered = list(lines.items())
        if not columns:
            top = heading_row(list(rows.values()))
            number, columns = numbered[top]
            numbered.insert(top + 1, (number, as_row(["-"] * len(rows[number]))))
        numbers, texts = zip(*numbered, strict=True)
        self.add(Section("\n".join(texts), place, "table", columns, numbers if place.sheet else ()))

    def add_picture(self, label: str, draw: Callable[[], "Image.Image"], place: Place = NOWHERE) -> None:
        """Adds a picture for a model to describe. The description will stand at this point among the sections."""
        if len(self.pictures) >= self.most_pictures:
            self.gaps.append(words.TOO_MANY_PICTURES)
        else:
            self.pictures.append({"label": label, "jpeg": _as_jpeg(draw())})
            self.sections.append(Section("", place, describes=label))


def as_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def heading_row(rows: Sequence[Sequence[str]]) -> int:
    """Finds the row that names a table's columns. A title above it has one cell, or the same words in several."""
    widths = [len({cell for cell in cells if cell.strip()}) for cells in rows[: 2 * _ROWS_ABOVE_A_TABLE]]
    usual = max(Counter(widths).items(), key=lambda counted: (counted[0] > 1, counted[1], counted[0]))[0]
    return next((place for place, width in enumerate(widths[:_ROWS_ABOVE_A_TABLE]) if width * 2 > usual), 0)


def on_white(image: "Image.Image") -> "Image.Image":
    """Returns a picture as it looks on paper, which shows through wherever it is transparent."""
    from PIL import Image  # It is slow to import, and most files have no picture.

    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def _as_jpeg(image: "Image.Image") -> str:
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    on_white(image).convert("RGB").save(saved := io.BytesIO(), "JPEG", quality=80)
    return base64.b64encode(saved.getvalue()).decode()
