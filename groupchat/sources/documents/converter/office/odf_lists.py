"""Numbers the items of OpenDocument lists. anydoc miscounts a list that goes on at an inner level."""

from .blocks import ordinal
from .odf_styles import STYLE, TEXT
from .package import Element

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_PARAGRAPHS = (TEXT + "p", TEXT + "h")
_FORMS = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}
_LEVELS = 10


def number_items(body: Element, *roots: Element) -> None:
    """Puts each item's number or bullet before its text. `roots` are the parts that have the lists' styles."""
    styles = {style.get(STYLE + "name"): style for root in roots for style in root.iter(TEXT + "list-style")}
    counts: dict[str | None, list[int]] = {}
    for listed in body.iter(TEXT + "list"):
        holder = listed.getparent()
        if holder is None or holder.tag in (TEXT + "list-item", TEXT + "list-header"):
            continue
        name, earlier = listed.get(TEXT + "style-name"), listed.get(TEXT + "continue-list")
        goes_on = earlier or listed.get(TEXT + "continue-numbering") == "true"
        numbers = counts.get(earlier or name, []) if goes_on else []
        counts[name] = counts[listed.get(_ID)] = numbers
        _number(listed, {int(level.get(TEXT + "level", 1)) - 1: level for level in styles.get(name, ())}, numbers, 0)


def _number(listed: Element, levels: dict[int, Element], numbers: list[int], depth: int) -> None:
    """Numbers one list. `numbers` has the latest number at each depth, and is brought up to date."""
    for item in listed:
        if item.tag == TEXT + "list-item" and len(item) and item[0].tag != TEXT + "list":
            is_first = len(numbers) <= depth
            numbers += [_start(levels.get(each)) for each in range(len(numbers), depth + 1)]
            numbers[depth:] = [int(item.get(TEXT + "start-value", numbers[depth] + (not is_first)))]
            first = next(item.iterchildren(*_PARAGRAPHS), None)
            if first is not None and "".join(first.itertext()).strip():
                first.text = f"{_label(levels, numbers)} {first.text or ''}"
                first.set(TEXT + "is-list-header", "true")
        for inner in item.iterchildren(TEXT + "list"):
            _number(inner, levels, numbers, min(depth + 1, _LEVELS))


def _start(level: Element | None) -> int:
    return 1 if level is None else int(level.get(TEXT + "start-value", 1))


def _label(levels: dict[int, Element], numbers: list[int]) -> str:
    level = levels.get(len(numbers) - 1)
    if level is None or level.tag != TEXT + "list-level-style-number":
        return "-"
    forms = (levels.get(depth, level).get(STYLE + "num-format") for depth in range(len(numbers)))
    parts = [ordinal(n, _FORMS.get(form, "")) if form else "" for n, form in zip(numbers, forms, strict=True)]
    text = ".".join(filter(None, parts[-int(level.get(TEXT + "display-levels", 1)) :]))
    return level.get(STYLE + "num-prefix", "") + text + level.get(STYLE + "num-suffix", "")
