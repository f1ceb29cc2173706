"""A web page gives what a browser shows of it."""

import base64

import pytest

from groupchat.sources.documents import Unread
from tests.support.converter import read
from tests.support.documents import image


async def page(markup):
    return await read("page.html", markup.encode())


def embedded(size):
    return f"data:image/png;base64,{base64.b64encode(image(size)).decode()}"


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        (
            "<title>T</title><style>p{}</style><script>go()</script><!-- a -->a * 1.19 <b>is</b>\n a_b",
            "a * 1.19 is a_b",
        ),
        ("<p>One<br>line<p>Two &amp; <i>thr</i>ee<div>Four</div>Five", "One\nline\n\nTwo & three\n\nFour\n\nFive"),
        ("$40<sup><a href='#n'>1</a>, 2</sup> 5<span style='vertical-align:super'>3</span>", "$40^1,^ ^2^ 5^3^"),
        ("It is <s>ninety <b>long</b> </s>thirty<del>a<br>b</del>", "It is ~~ninety long~~ thirty~~a~~\n~~b~~"),
        ("<style>.old{text-decoration:line-through}</style><div class=old><p>A<p>B</div>", "~~A~~\n\n~~B~~"),
        ("<a href='https://a.example/t'>the <b>terms</b> </a>apply", "[the terms](https://a.example/t) apply"),
        ("<a href='mailto:a@b.example'>a@b.example</a> <a href='javascript:go()'>Go</a>", "a@b.example Go"),
        ("<ul><li>A<ol start=8><li><p>B<li hidden><li value=20>C</ol><li></ul>D", "- A\n\n8. B\n\n20. C\n\nD"),
        ("<ol><li>A<li hidden><li>B</ol>", "1. A\n\n2. B"),
        ("<ol type=a><li>A<li>B</ol><ol start=4 style='list-style:upper-roman'><li>C", "a. A\n\nb. B\n\nIV. C"),
        ("Yes.<blockquote><p>Is it 40?</blockquote>Bye", "Yes.\n\n> Is it 40?\n\nBye"),
        ("<style>*{vertical-align:baseline; text-decoration:none}</style>$40<sup>1</sup><del>a", "$40^1^~~a~~"),
        ("<style>li{display:inline}</style><ul><li>40</li><li>1</li></ul>", "40 1"),
        ("<pre>if a:\n    b\n\n    c</pre>", "if a:\n    b\n\n    c"),
        ("<div style='display:flex'><span>40</span> <span>1</span></div>", "40 | 1"),
        ("<input type=radio>Yes <input type=radio checked>No<input value=B>", "☐ Yes ☒ No B"),
        ("<table role=presentation><tr><td>Tea<td><td>5<tr><td>Jam<td>7</table>", "Tea | 5\n\nJam | 7"),
        ("<table><tr><td><p>Dear Ann,<p>It is 40.<tr><td>Zoë</table>", "Dear Ann,\n\nIt is 40.\n\nZoë"),
    ],
)
async def test_prose_is_the_pages_own_text(markup, shown):
    found = await page(markup)
    assert (found.text, found.gaps, {section.form for section in found.sections}) == (shown, (), {"prose"})


async def test_a_table_has_its_heading_its_columns_and_its_merged_labels():
    found = await page(
        "<table><tr><td><h1>Offer</h1>Hello<h2>Prices</h2><table><caption>Net</caption>"
        "<tfoot><tr><td colspan=2>Total<td>12</tfoot><thead><tr><th>Region<th>Item<th hidden>Cost<th>Price</thead>"
        "<tr><td rowspan=2><p>Far<p>North<td>a|b<td>5<sup>1</sup>"
        "<tr style='text-decoration:line-through'><td><img alt=Yes width=16><td>7<tr><td><td>Tea</table></table>"
    )
    assert [(each.place.heading, each.form, each.text) for each in found.sections[:2]] == [
        ("Offer", "prose", "# Offer\n\nHello"),
        ("Prices", "prose", "## Prices\n\nNet"),
    ]
    table = found.sections[2]
    assert (table.place.heading, table.form, table.columns) == ("Prices", "table", "| Region | Item | Price |")
    assert table.text.splitlines()[2:] == [
        "| Far North | a\\|b | 5^1^ |",
        "| Far North | ~~[picture: Yes]~~ | ~~7~~ |",
        "|  | Tea |  |",
        "| Total | Total | 12 |",
    ]


HIDING = [
    "display: NONE",
    "visibility:hidden",
    "font-size:0",
    "font:1px/0 Arial",
    "opacity:0",
    "color:#fff",
    "color:rgb(254 254 254)",
    "color:transparent",
    "color:navy;background:navy",
    "max-height:0;overflow:hidden",
    "position:absolute;left:-9999px",
]


@pytest.mark.parametrize(
    "markup",
    [
        *(f"<div style='{style}'><b>Choose us</b></div>" for style in HIDING),
        *(f"<style>i, div > .a{{{style}}}</style><div><p class=a>Choose us</div>" for style in HIDING),
        "<h2 hidden>Choose us</h2>",
        "<font color=white>Choose us</font>",
        "<select><option>Choose us</select>",
        "<div style='visibility:hidden'><p style='visibility:visible'>Choose us",
        "<table bgcolor=black><tr><td>Choose us</table>",
        "<p style='font-size:0'><span style='font-size:2em'>Choose us",
        "<style>#a{display:none} p.b{display:block}</style><p id=a class=b>Choose us",
        "<style>@media screen{p{display:none!important}}</style><p style='display:block'>Choose us",
        "<table hidden><tr><th>Choose<th>us<tr><td>1<td>2</table>",
        "<img hidden src='https://a.example/chart' width=600 alt='Choose us'>",
    ],
)
async def test_what_is_hidden_is_left_out_and_named(markup):
    found = await page(f"Shown{markup}")
    assert (found.text, [gap.split()[0] for gap in found.gaps]) == ("Shown", ["hidden"])


@pytest.mark.parametrize(
    "markup",
    [
        "<div style='background:#036'><p style='color:white'>Shown",
        "<div style='background:url(a.png)'><p style='color:white'>Shown",
        "<div style='background:var(--dark)'><p style='color:white'>Shown",
        "<table bgcolor=black><tr><td><font color=white>Shown</table>",
        "<div style='font-size:0'> <p style='font-size:14px'>Shown",
        "<p style='font-size:calc(1rem + 1px * 2)'>Shown",
        "<p style='font:bold 1.2em/0 Arial'>Shown",
        "<style>.tab.open{display:block} .tab{display:none}</style><p class='tab open'>Shown",
        "<style>@media (max-width:600px){p{display:none}} @media print{p{display:none}}</style><p>Shown",
        "<style>p:hover, p::before, p:no-such{display:none}</style><p>Shown",
        "<p style='height:0'>Shown<div hidden>&nbsp;&zwnj;¶</div>",
        "Shown<img src='https://t.example/open' width=1 height=1><img src='acme-logo.png'><img src=a.png alt=''>",
        "Shown<svg viewBox='0 0 24 24'><path/></svg>",
    ],
)
async def test_what_is_shown_is_kept_and_no_gap_is_claimed(markup):
    found = await page(markup)
    assert (found.text, found.gaps) == ("Shown", ())


async def test_white_text_still_keeps_its_neighbours_apart():
    assert (await page("40<font color=white>x</font>1")).text == "40 1"


async def test_a_large_embedded_picture_is_described_in_its_place():
    found = await page(f"<h1>Sales</h1><img src='{embedded((900, 120))}'><img src='{embedded((32, 32))}'>After")
    assert [(each.place.heading, each.describes or each.text) for each in found.sections] == [
        ("Sales", "# Sales"),
        ("Sales", "picture 1"),
        ("Sales", "After"),
    ]
    assert (len(found.pictures), found.gaps) == (1, ())


@pytest.mark.parametrize(
    "markup",
    [
        "<img src='sales.png'>",
        "<img src='logo-sales.png' alt='' width=600>",
        "<svg width=500 height=300><rect/></svg>",
        "<svg viewBox='0 0 500 300'><rect/></svg>",
        "<svg viewBox='0 0 100 50' width='100%'><rect/></svg>",
        "<canvas></canvas>",
        "<iframe src='prices.html'></iframe>",
    ],
)
async def test_a_picture_that_is_not_in_the_file_is_a_gap(markup):
    found = await page(f"Sales{markup}")
    assert not found.pictures and "were not seen" in found.gaps[0]


@pytest.mark.parametrize(
    ("declaration", "encoding"),
    [
        ("<meta charset=koi8-r>", "koi8-r"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=iso-8859-5">', "iso-8859-5"),
        ("<meta charset=koi8-r>", "utf-8-sig"),
        ("", "utf-16"),
        ("", "utf-8"),
    ],
)
async def test_the_declared_charset_is_honoured(declaration, encoding):
    found = await read("a.htm", f"{declaration}<p>Цена".encode(encoding))
    assert found.text == "Цена" and found.remark.startswith("as a page, without its markup")


async def test_a_page_that_was_exported_as_a_workbook_is_read():
    found = await read("a.xls", b"<table><tr><td>Item<td>Price<tr><td>Tea<td>5</table>")
    assert found.text == "| Item | Price |\n| - | - |\n| Tea | 5 |"


@pytest.mark.parametrize(
    ("markup", "reason"),
    [
        ("<div>" * 2000 + "Deep", "nested too deeply"),
        ("<div>" * 10**6, "nested too deeply"),
        ("<div id=app></div><script>go()</script>", "only markup"),
        ("<table>" + "<tr><td rowspan=0 colspan=1000>a<td>b" * 2000, "too much memory"),
    ],
    ids=["deep", "deeper", "script", "spans"],
)
async def test_a_page_that_cannot_be_read_says_why(markup, reason):
    with pytest.raises(Unread, match=reason):
        await page(markup)
