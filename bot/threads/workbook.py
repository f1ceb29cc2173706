"""A verdict's table as an Excel workbook. Figures are numbers, and all else is text, so none of it can run."""

from collections.abc import Iterator, Sequence
from io import BytesIO

from groupchat import Cell, Criterion, Table
from groupchat.cards import table_text
from groupchat.cards.citations import Quote, place_in_words
from groupchat.cards.table import cells_of, mixed_units
from groupchat.languages import card_words

Row = Sequence[str | float | None]

_WORKINGS = ("Option", "Criterion", "Value", "Formula", "Assumed inputs", "Quote", "Place")


def as_workbook(table: Table, language: str) -> bytes:
    import xlsxwriter

    file = BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        wrapped = {"text_wrap": True, "valign": "top"}
        heading, text = book.add_format({**wrapped, "bold": True}), book.add_format(wrapped)
        whole, fraction = (book.add_format({"valign": "top", "num_format": one}) for one in ("#,##0", "#,##0.00##"))
        for name, rows in (("Table", _grid(table, language)), ("Workings", _workings(table, language))):
            sheet = book.add_worksheet(name)
            sheet.set_column(0, max(len(table.criteria) + 1, len(_WORKINGS)), 28)
            sheet.freeze_panes(1, 1)
            for line, row in enumerate(rows):
                for column, value in enumerate(row):
                    if isinstance(value, float):
                        sheet.write_number(line, column, value, whole if value.is_integer() else fraction)
                    elif value:
                        sheet.write_string(line, column, value, text if line else heading)
    return file.getvalue()


def _value(table: Table, criterion: Criterion, cell: Cell, language: str) -> str | float:
    """A figure is a number only where its column's heading says what it counts."""
    is_plain = criterion.kind == "figure" and not mixed_units(criterion, cells_of(table, criterion))
    if cell.number is not None and is_plain and (cell.formula or criterion.unit or not (cell.unit or cell.currency)):
        return cell.number
    return table_text.shown(table, criterion, cell, language)


def _grid(table: Table, language: str) -> Iterator[Row]:
    say = card_words(language)
    titles = [table_text.heading(table, criterion, language) for criterion in table.criteria]
    yield ["Option", *titles, table_text.score_heading(table, language) if table.scores else None]
    for place, option in enumerate(table.options):
        values = (_value(table, one, table.cell(option, one.name), language) for one in table.criteria)
        score = table.scores[place] if table.scores else None
        yield [option, *values, score if option in table.remaining else say["ruled_out"]]
    yield []
    for note in (*table_text.remarks(table, language), table_text.flip(table, language)):
        yield [note]
    if table.scores:
        yield [say["scale"]]


def _workings(table: Table, language: str) -> Iterator[Row]:
    yield _WORKINGS
    for criterion in table.criteria:
        for cell in cells_of(table, criterion):
            quotes = "\n".join(quote.text for quote in cell.quotes)
            places = "\n".join(_places(quote, language) for quote in cell.quotes)
            value = _value(table, criterion, cell, language)
            yield [cell.option, criterion.name, value, cell.formula, "; ".join(cell.assumed), quotes, places]


def _places(quote: Quote, language: str) -> str:
    return "; ".join(", ".join((one.source, *place_in_words(one, language, str))) for one in quote.locations)
