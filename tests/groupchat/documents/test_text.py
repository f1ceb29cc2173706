"""Plain text is kept as it is written, and its form says what a quote of it is: a sentence, a row or a line."""

import pytest

from groupchat.sections import Place
from tests.support.converter import read


@pytest.mark.parametrize(
    ("text", "encoding", "remark"),
    [
        ("Товар;Цена\nХлеб;50", "cp1251", "taken to be Windows-1251 text"),
        ("name;price\nCrème brûlée;£7", "cp1252", "taken to be Windows-1252 text"),
        ("名前,住所\n佐藤太郎,東京", "cp932", "taken to be CP932 text"),
        ("Größe,€\n1,2", "utf-16", ""),
        ("Größe,€\n1,2", "utf-8-sig", ""),
        ("BMW,Škoda\n1,2", "utf-8", ""),
    ],
)
async def test_a_csv_reads_the_same_however_it_was_saved(text, encoding, remark):
    found = await read("prices.csv", text.replace("\n", "\r\n").encode(encoding))
    assert (found.text, found.remark, found.gaps, found.is_table) == (text, remark, (), True)


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("notes.txt", "prose"),
        ("README.md", "prose"),
        ("LICENSE", "prose"),
        ("terms.v2", "prose"),
        ("tax.py", "code"),
        ("app.LOG", "code"),
        ("fix.diff", "code"),
        ("data.json", "code"),
        ("page.vue", "code"),
        ("page.jinja", "code"),
        ("page.xml", "code"),
    ],
)
async def test_text_is_kept_as_written_from_its_first_line(name, form):
    written = "\n\n  <p hidden>a * 1.19 **b**</p>\n\tnext"
    [section] = (await read(name, written.encode())).sections
    assert (section.text, section.place, section.form) == (written, Place(line=1), form)


@pytest.mark.parametrize(
    ("above", "columns", "rows"),
    [
        ("", "Item,Price", "Tea,5\nJam,7"),
        ("", "Item;Price;Tax", "Tea;5,5;0,5\nJam;7,5;0,7"),
        ("", "Item\tPrice, net", "Tea\t5,5\nJam\t7"),
        ("\n\nPrices for May\n\n", "Item,Price,Tax", "Tea,5,1\nJam,7,1"),
        ("Prices,,\n,,\n", "Item,Price,Tax", "Tea,5,1\nJam,7,1"),
        ("Exported on 3 May, 2027\n", "Item,Price,Tax", "Tea,5,1\nJam,7,1"),
        ("sep=;\n", "Item;Price", "Tea;5\nJam;7"),
        ("", 'Item,"Price\nin euros, net"', "Tea,5\nJam,7"),
        ("", ",2026,2027", "Tea,5,6\nJam,7,8"),
        ("", "Item,Price", "Tea,5,\nJam,7,"),
        ("", "Item", "Tea\nJam"),
    ],
)
async def test_a_table_knows_its_heading_line(above, columns, rows):
    written = f"{above}{columns}\n{rows}"
    [section] = (await read("prices.csv", written.encode())).sections
    assert (section.text, section.place, section.form, section.columns) == (written, Place(line=1), "table", columns)
