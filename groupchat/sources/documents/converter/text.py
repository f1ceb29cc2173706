"""Reads plain text, CSV and code, as it is written."""

import codecs
import csv
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from . import words
from .found import Found, Place, Problem, Section, heading_row

TABLES = (".csv", ".tsv")
_CODE = """
    asm aspx astro bash bat c cc cfg cjs clj cmake cmd conf cpp cs cshtml css cxx dart diff dockerfile ejs env erb erl
    ex exs fs go gradle graphql groovy h hbs hcl hpp hs ini ipynb j2 java jinja jinja2 jl js json json5 jsonc jsonl
    jsp jsx kt kts less liquid lock log lua m mjs mk ml mm mts ndjson nix njk out patch php pl pm properties proto ps1
    py pyi r rb rs sass scala scss sh sol sql svelte svg swift tf tfvars toml tpl ts tsx twig vb vue xml xsd xsl yaml
    yml zig zsh
"""
"""The suffixes of files whose unit is the line. Any other is prose, since to cut a wrapped sentence is worse."""
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WINDOWS = (*(f"cp{page}" for page in (874, 932, 949, *range(1250, 1257))), "gb18030", "big5")
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 20, 100_000


def read(data: bytes, suffix: str, found: Found) -> None:
    found.add(Section(decode(data, found), Place(line=1), "code" if is_code(suffix) else "prose"))
    if suffix in TABLES and found.sections:
        section, found.is_table = found.sections.pop(), True
        found.sections.append(replace(section, form="table", columns=_columns(section.text)))


def is_code(suffix: str) -> bool:
    return suffix[1:] in _CODE.split()


def decode(data: bytes, found: Found, charset: str = "") -> str:
    """Turns bytes into text. Their encoding is guessed, unless a page or a mail has declared its `charset`."""
    encoding = None if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else _codec(charset)
    if not encoding:
        import chardet

        guess = chardet.detect(data, include_encodings=_UNICODE + _WINDOWS, max_bytes=len(data) or 1)
        encoding = guess["encoding"] or "utf-8"
        if not data.isascii() and not encoding.lower().startswith("utf"):
            found.remark = words.READ_AS.format(code_page=encoding)
    text = data.decode(encoding, "replace")
    if (text.count("\0") + text.count("\ufffd")) * 20 > len(text) and not charset:
        raise Problem(words.UNKNOWN_KIND)
    if "\ufffd" in text:
        found.gaps.append(words.BAD_CHARACTERS)
    return text


def _codec(charset: str) -> str | None:
    """Reads a charset's name as browsers do, for which "iso-8859-1" has a euro sign. ASCII is only a default."""
    if charset.lower() in ("", "ascii", "us-ascii"):
        return None
    import webencodings

    known = webencodings.lookup(charset)
    with suppress(LookupError):
        return codecs.lookup(known.codec_info.name if known and known.name != "replacement" else charset).name
    return None


def _columns(table: str) -> str:
    """Returns the row that names the columns, as it is written."""
    lines = table.lstrip("\n")[:_SAMPLE_CHARACTERS].split("\n")
    rows, ends = max((_first_rows(lines, delimiter) for delimiter in "\t;,|"), key=lambda tried: _evenness(tried[0]))
    # A title may have a comma in it, but it does not reach as far to the right as the rows below do.
    reaches = [max((column for column, cell in enumerate(row) if cell.strip()), default=0) for row in rows]
    usual = Counter(reaches).most_common(1)[0][0]
    top = heading_row([row if reach >= usual else [] for row, reach in zip(rows, reaches, strict=True)])
    return "\n".join(lines[ends[top] : ends[top + 1]]).lstrip("\n")


def _first_rows(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """Returns the first rows that are not empty, and the numbers of the lines between which they stand."""
    reader, rows, ends = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [], [0]
    for row in islice(filter(None, reader), _SAMPLE_ROWS):
        rows.append(row)
        ends.append(reader.line_num)
    return rows, ends


def _evenness(rows: list[list[str]]) -> int:
    """Counts the rows that have the usual number of cells. The true delimiter gives the most."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
