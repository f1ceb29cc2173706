"""Writes numbers as their cells show them, and never without their sign."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from html import escape
from itertools import islice

import anydoc

from ..found import Found
from . import words

Format = int | str
"""The id of one of Excel's built-in number formats, or a code such as "0.00;[Red]0.00"."""
GENERAL: tuple[Format, ...] = (0, "General", "GENERAL", "")
_HIDES_ALL = re.compile(r'(?:""| )*(?:;(?:""| )*){3}')
_NEGATIVE = re.compile(r"^\D*[-−–(<▼▽▲△↓]|[-−–▼↓]\s*$|\b[CD][Rr]\b")
_FIRST_CUSTOM_ID = 164
_BATCH = 20_000
_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def hides_all(code: Format) -> bool:
    return bool(_HIDES_ALL.fullmatch(str(code)))


def general(value: float) -> str:
    return f"{value:.15g}"


def checked(text: str, value: float, found: Found) -> str:
    """Returns a cell's text with the minus that only its colour showed. Notes a hidden or rounded number."""
    digits = re.sub(r"\D", "", text).strip("0")
    if value and not text.strip():
        found.gaps.append(words.HIDDEN_TEXT)
    elif not value.is_integer() and digits != re.sub(r"\D", "", f"{value:.14e}".partition("e")[0]).strip("0"):
        found.remark = words.ROUNDED
    return f"-{text.strip()}" if value < 0 and digits and not _NEGATIVE.search(text) else text


def formatted(numbers: Iterable[tuple[float, Format]], found: Found, *, from_1904: bool = False) -> Iterator[str]:
    """Applies to each number its format. anydoc does that only for a workbook, so the numbers are put in one."""
    rest = iter(numbers)
    while batch := list(islice(rest, _BATCH)):
        distinct = list(dict.fromkeys(batch))
        table = anydoc.to_document(_workbook(distinct, from_1904), "xlsx").blocks[0].table
        assert table
        texts = {
            number: checked(_text(slot), number[0], found)
            for number, slot in zip(distinct, (slot for row in table.grid for slot in row[1:-1]), strict=False)
        }
        yield from (texts[number] for number in batch)


def _text(slot: anydoc.CellSlot) -> str:
    blocks = slot.cell.blocks if slot.cell else []
    return "".join(inline.text or "" for block in blocks for inline in block.content or ()).strip()


def _workbook(numbers: list[tuple[float, Format]], from_1904: bool) -> bytes:
    """Builds a workbook of the numbers. Each row has a 0 at both ends, since anydoc cuts off empty columns."""
    styles = {code: index for index, code in enumerate(dict.fromkeys([0, *(code for _, code in numbers)]))}
    ids = {code: code if isinstance(code, int) else _FIRST_CUSTOM_ID + index for code, index in styles.items()}
    codes = "".join(f'<numFmt numFmtId="{ids[c]}" formatCode="{escape(c)}"/>' for c in styles if isinstance(c, str))
    formats = "".join(f'<xf numFmtId="{ids[code]}"/>' for code in styles)
    cells = [f'<c s="{styles[code]}"><v>{value!r}</v></c>' for value, code in numbers]
    edge = "<c><v>0</v></c>"
    rows = "".join(f"<row>{edge}{''.join(cells[at : at + 100])}{edge}</row>" for at in range(0, len(cells), 100))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        package.writestr(
            "xl/workbook.xml",
            f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><workbookPr date1904="{from_1904:d}"/>'
            '<sheets><sheet name="S" r:id="s"/></sheets></workbook>',
        )
        package.writestr(
            "xl/_rels/workbook.xml.rels",
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="s" Type="{_RELATIONS}/worksheet" Target="sheet.xml"/></Relationships>',
        )
        package.writestr(
            "xl/styles.xml", f"<styleSheet {_MAIN}><numFmts>{codes}</numFmts><cellXfs>{formats}</cellXfs></styleSheet>"
        )
        package.writestr("xl/sheet.xml", f"<worksheet {_MAIN}><sheetData>{rows}</sheetData></worksheet>")
    return file.getvalue()
