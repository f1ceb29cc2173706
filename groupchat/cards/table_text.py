"""Puts the table into words: the grid, what must be said about it, its workings, and what changed.

The grid, a cell's working and a whole post are Markdown. The rest is plain text, which a workbook shows too.
"""

from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal

from groupchat.cards.citations import as_code, marked
from groupchat.cards.table import Cell, Criterion, Table, cells_of, is_unknown, mixed_units
from groupchat.languages import card_words
from groupchat.markdown.text import escaped, one_line, paragraphs, section
from groupchat.names import canonical

UNKNOWN = "?"
_LONGEST_IN_THE_GRID = 48
_WHOLE_FROM = 1000
_SIGNS = {True: "✓", False: "✗"}


def printed(number: float, language: str, *, places: int | None = None) -> str:
    """Writes a number as that language does. By default a large one is whole, and a tiny one keeps three digits."""
    exact, say = Decimal(repr(number)), card_words(language)
    if places is None:
        places = 0 if abs(number) >= _WHOLE_FROM else min(9, max(2, 2 - exact.adjusted()))
    rounded = exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP).normalize() + 0
    return f"{rounded:,f}".translate(str.maketrans(",.", say["separators"]))


def _total_weight(table: Table) -> float:
    return round(sum(criterion.weight or 0 for criterion in table.criteria), 6)


def heading(table: Table, criterion: Criterion, language: str) -> str:
    """Names a criterion, with its unit and its weight."""
    text = criterion.name
    if criterion.unit.casefold() not in text.casefold() and not mixed_units(criterion, cells_of(table, criterion)):
        text += f", {criterion.unit}"
    text = marked(text, criterion.unchecked, language)
    if criterion.weight:
        text += f" ({printed(criterion.weight, language)}{'%' if _total_weight(table) == 100 else ''})"
    return text


def score_heading(table: Table, language: str) -> str:
    return card_words(language)["score"].format(most=printed(100 - table.unscored, language, places=1))


def shown(table: Table, criterion: Criterion, cell: Cell, language: str, limit: int = 600) -> str:
    """Writes a cell's value, with a mark if it was not established."""
    say, mark = card_words(language), ""
    if is_unknown(cell, criterion):
        return UNKNOWN
    if cell.is_met is not None:
        text, mark = _SIGNS[cell.is_met], "" if cell.found else say["no_quote"]
    elif cell.formula and cell.number is not None:
        text, mark = printed(cell.number, language), say["assumed"] if cell.assumed else ""
        if mixed_units(criterion, cells_of(table, criterion)) or not criterion.unit:
            text = f"{text} {cell.currency or criterion.unit}".strip()
    else:
        text, mark = one_line(cell.text, limit), say["not_checked"] if cell.unchecked else ""
    return f"{text} ({mark})" if mark else text


def grid(table: Table, language: str) -> str:
    """A phone has room for few columns, so they are the criteria or the options, whichever are fewer."""
    rows = [["", *(one_line(option, _LONGEST_IN_THE_GRID) for option in table.options)]]
    for criterion in table.criteria:
        values = (shown(table, criterion, cell, language, _LONGEST_IN_THE_GRID) for cell in cells_of(table, criterion))
        rows.append([heading(table, criterion, language), *values])
    if table.scores:
        scores = ("–" if score is None else printed(score, language, places=1) for score in table.scores)
        rows.append([score_heading(table, language), *scores])
    if len(rows) <= len(rows[0]):
        rows = [list(column) for column in zip(*rows, strict=True)]
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(map(escaped, row))} |" for row in rows)


def label(cell: Cell) -> str:
    return f"{cell.option} · {cell.criterion}"


def remarks(table: Table, language: str) -> Iterator[str]:
    """Yields what a reader must know before trusting the grid's figures."""
    say, total = card_words(language), _total_weight(table)
    if total not in (0, 100):
        yield say["weights_add_up"].format(total=printed(total, language))
    if assumed := [criterion.name for criterion in table.criteria if criterion.is_weight_assumed]:
        yield say["weights_assumed"].format(criteria=", ".join(assumed))
    for criterion in table.criteria:
        if units := mixed_units(criterion, cells_of(table, criterion)):
            yield say["mixed_units"].format(criterion=criterion.name, units=", ".join(units))
    for cell in table.cells:
        if cell.problem:
            yield f"{label(cell)}: {say[cell.problem]}"
        elif cell.assumed:
            yield f"{label(cell)}: {say['inputs_assumed'].format(inputs='; '.join(cell.assumed))}"


def behind(table: Table, option: str, language: str) -> Iterator[str]:
    """Yields the must-haves that an option fails, and each figure on which another that remains does better."""
    for criterion in table.criteria:
        own, cells = table.cell(option, criterion.name), cells_of(table, criterion)
        if own.rules_out:
            yield f"{card_words(language)['ruled_out']}: {criterion.name}"
        if own.number is None or criterion.better is None or mixed_units(criterion, cells):
            continue
        rivals = (cell for cell in cells if cell.number is not None and cell.option in table.remaining)
        best = (min if criterion.better == "lower" else max)((own, *rivals), key=lambda cell: cell.number or 0)
        if best is not own:
            worse, better = (shown(table, criterion, cell, language) for cell in (own, best))
            yield f"{heading(table, criterion, language)}: {worse} ({best.option}: {better})"


def flip(table: Table, language: str) -> str:
    if (found := table.flip) is None:
        return ""
    change = f"{'−' if found.change < 0 else '+'}{printed(abs(found.change) * 100, language, places=1)}%"
    names = {key: getattr(found, key) for key in ("leader", "rival", "option", "criterion")}
    wording = card_words(language)["flips_score" if table.scores else "flips_figure"]
    return wording.format(**names, number=printed(found.number, language), change=change)


def working(cell: Cell, language: str) -> str:
    """Gives a cell's formula with its result."""
    result = UNKNOWN
    if cell.number is not None:
        # The workings keep the cents that the grid rounds away.
        result = printed(cell.number, language, places=2 if abs(cell.number) >= _WHOLE_FROM else None)
    return f"{escaped(label(cell))}: {as_code(cell.formula)} = {result}"


def grounds(cell: Cell, criterion: Criterion, language: str) -> str:
    """Says where a cell comes from. It is empty if the grid has all that there is to say."""
    evidence = cell.evidence(language, is_reason=criterion.kind == "judgement" and bool(cell.text))
    if cell.formula:
        return f"{working(cell, language)} {evidence}".rstrip()
    if not evidence and len(cell.text) <= _LONGEST_IN_THE_GRID:
        return ""
    value = cell.text or UNKNOWN if cell.is_met is None else _SIGNS[cell.is_met]
    return f"{escaped(label(cell))}: {escaped(value)} {evidence}".rstrip()


def changes(table: Table, earlier: Table, language: str) -> list[tuple[Cell | None, str]]:
    """Lists each weight and each cell that differs from the earlier table's. A judgement's wording does not count."""
    before = {canonical(criterion.name): criterion for criterion in earlier.criteria}
    found: list[tuple[Cell | None, str]] = []
    for criterion in table.criteria:
        old = before.get(canonical(criterion.name))
        if old and old.weight != criterion.weight:
            was, now = (printed(one.weight or 0, language) for one in (old, criterion))
            found.append((None, f"{criterion.name} · {card_words(language)['weight']}: {was} → {now}"))
        for cell in cells_of(table, criterion):
            was, now = UNKNOWN, shown(table, criterion, cell, language)
            if old and cell.option in earlier.options:
                old_cell = earlier.cell(cell.option, old.name)
                if _substance(old_cell, old) == _substance(cell, criterion):
                    continue
                was = shown(earlier, old, old_cell, language)
            if was != now:
                found.append((cell, f"{label(cell)}: {was} → {now}"))
    return found


def _substance(cell: Cell, criterion: Criterion) -> tuple[object, ...]:
    words = cell.text if criterion.kind == "figure" and cell.number is None else ""
    return (cell.number, cell.is_met, cell.rules_out, words, is_unknown(cell, criterion))


def as_a_post(table: Table, earlier: Table | None, language: str) -> str:
    """Lays out the table by itself, as the chair posts it before the talk or for a what-if."""
    say, changed = card_words(language), changes(table, earlier, language) if earlier else []
    ruled_out = [f"{escaped(label(cell))} {cell.evidence(language)}" for cell in table.cells if cell.rules_out]
    workings = [working(cell, language) for cell, _ in changed if cell and cell.formula]
    return paragraphs(
        grid(table, language),
        *(f"⚠️ {escaped(remark)}" for remark in remarks(table, language)),
        section(say["ruled_out"], ruled_out),
        section(say["what_changed"], [escaped(text) for _, text in changed]),
        section(say["workings"], workings),
    )


def for_a_prompt(table: Table) -> str:
    """Leaves out the quotes, since a prompt has their sources."""
    ruled_out = ", ".join(table.ruled_out)
    workings = "\n".join(working(cell, "") for cell in table.cells if cell.formula)
    parts = (grid(table, ""), ruled_out and f"Ruled out by a must-have: {ruled_out}", workings)
    return paragraphs(*parts, *remarks(table, ""), flip(table, ""))
