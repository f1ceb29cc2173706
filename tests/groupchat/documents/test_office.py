"""Word files, decks, workbooks and their kin give what a person sees, at its place, and name what was left out."""

import base64
import datetime
import io
import struct
import zipfile

import docx
import pptx
import pytest
import xlwt
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image as SheetImage
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font, PatternFill
from PIL import Image
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.util import Inches, Pt
from xlwt.CompoundDoc import XlsDoc

from groupchat.sections import Place
from groupchat.sources.documents import Unread
from groupchat.sources.documents.converter.office import words
from groupchat.sources.documents.converter.words import ENCRYPTED, HIDDEN_TEXT, LINKED_PICTURES
from tests.support.converter import read
from tests.support.documents import image, saved, workbook

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return file.getvalue()


def with_part(data, owner, kind, content):
    """Adds to an Office file a part, which the part `owner` knows by the id "added"."""
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    folder, _, name = owner.rpartition("/")
    relations = f"{folder}/_rels/{name}.rels"
    relation = f'<Relationship Id="added" Type="{RELATIONS}/{kind}" Target="added.xml"/></Relationships>'
    parts[relations] = parts[relations].replace(b"</Relationships>", relation.encode())
    return zipped(parts | {f"{folder}/added.xml": content})


def rows_of(found):
    """Returns the cells of each row of a workbook's tables, by the row's number."""
    lines = (line for section in found.sections for line in zip(section.rows, section.text.split("\n"), strict=False))
    return {number: text[2:-2].split(" | ") for number, text in lines if not text.startswith("| - |")}


def sizes_of(found):
    return [Image.open(io.BytesIO(base64.b64decode(picture.jpeg))).size for picture in found.pictures]


# Word


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def add_xml(parent, xml):
    for element in parse_xml(f"<w:body {nsdecls('w', 'r', 'wp', 'a')}>{xml}</w:body>"):
        parent.append(element)


def word(*blocks):
    document = docx.Document()
    for name, setting in (("Raised", "superscript"), ("Gone", "strike"), ("Secret", "hidden")):
        setattr(document.styles.add_style(name, WD_STYLE_TYPE.CHARACTER).font, setting, True)
        document.styles.add_style(f"Like{name}", WD_STYLE_TYPE.CHARACTER).base_style = document.styles[name]
    add_xml(document.element.body, "".join(blocks))
    document.element.body.append(document.element.body.sectPr)
    return document


def graphic(kind, content, description=""):
    inside = f'<a:graphic><a:graphicData uri="{kind}">{content}</a:graphicData></a:graphic>'
    return f'<w:r><w:drawing><wp:inline><wp:docPr descr="{description}"/>{inside}</wp:inline></w:drawing></w:r>'


@pytest.mark.parametrize(
    ("properties", "text"),
    [
        ('<w:vertAlign w:val="superscript"/>', "$40^12^ each"),
        ('<w:position w:val="8"/>', "$40^12^ each"),
        ('<w:rStyle w:val="LikeRaised"/>', "$40^12^ each"),
        ("<w:strike/>", "$40~~12~~ each"),
        ("<w:dstrike/>", "$40~~12~~ each"),
        ('<w:rStyle w:val="LikeGone"/>', "$40~~12~~ each"),
        ('<w:rStyle w:val="Gone"/><w:strike w:val="0"/>', "$4012 each"),
        ("<w:vanish/>", "$40 each"),
        ('<w:rStyle w:val="LikeSecret"/>', "$40 each"),
        ('<w:color w:val="FEFEFE"/>', "$40 each"),
        ('<w:color w:val="000000"/><w:highlight w:val="black"/>', "$40 each"),
        ('<w:sz w:val="2"/>', "$40 each"),
        ('<w:color w:val="FFFFFF"/><w:shd w:val="clear" w:fill="003366"/>', "$4012 each"),
        ("<w:b/><w:i/>", "$4012 each"),
    ],
)
async def test_a_run_in_word_reads_as_it_looks(properties, text):
    runs = run("$40") + run("1", properties) + run("2", properties) + run(" each")
    found = await read("a.docx", saved(word(paragraph(runs))))
    assert (found.text, found.gaps) == (text, (HIDDEN_TEXT,) if text == "$40 each" else ())


async def test_white_text_stays_in_a_dark_cell_or_a_styled_table():
    white = paragraph(run("Plan", '<w:color w:val="FFFFFF"/>'))
    dark = f'<w:tc><w:tcPr><w:shd w:val="clear" w:fill="000080"/></w:tcPr>{white}</w:tc>'
    styled = f'<w:tblPr><w:tblStyle w:val="LightList-Accent1"/></w:tblPr><w:tr><w:tc>{white}</w:tc></w:tr>'
    found = await read("a.docx", saved(word(f"<w:tbl><w:tr>{dark}</w:tr></w:tbl>", f"<w:tbl>{styled}</w:tbl>")))
    assert (found.text, found.gaps) == ("Plan\n\nPlan", ())


async def test_clause_numbers_are_kept_and_a_tracked_deletion_is_struck_and_has_none():
    def clause(content, level, mark=""):
        return paragraph(content, f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="70"/></w:numPr>{mark}')

    def deleted(text):
        return f"<w:del><w:r><w:delText>{text}</w:delText></w:r></w:del>"

    document = word(
        clause(run("Notice"), 0, '<w:pStyle w:val="Heading1"/>'),
        clause(deleted("No notice is due."), 1, "<w:rPr><w:del/></w:rPr>"),
        clause(run("It is ") + deleted("ninety") + f"<w:ins>{run(' thirty')}</w:ins>" + run(" days:"), 1),
        clause(run("a * 1.19 _net_"), 2),
    )
    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for level, (start, form, text) in enumerate(
            [(8, "decimal", "%1."), (4, "decimal", "%1.%2"), (1, "lowerLetter", "(%3)")]
        )
    )
    numbering = document.part.numbering_part.element
    add_xml(numbering, f'<w:abstractNum w:abstractNumId="70">{levels}</w:abstractNum>')
    add_xml(numbering, '<w:num w:numId="70"><w:abstractNumId w:val="70"/></w:num>')
    [section] = (await read("a.docx", saved(document))).sections
    lines = ["# 8. Notice", "~~No notice is due.~~", "8.4 It is ~~ninety~~ thirty days:", "(a) a * 1.19 _net_"]
    assert (section.text.split("\n\n"), section.place) == (lines, Place(heading="8. Notice"))


async def test_a_word_file_gives_its_asides_and_its_pictures_under_their_headings():
    document = word(paragraph(run("Bold, but no heading", "<w:b/>")))
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.sections[0].first_page_header.paragraphs[0].text = "On no page"
    document.add_heading("Payment")
    document.add_comment(document.add_paragraph("We pay in 30 days.").runs, "Legal says 60")
    document.add_heading("Price")
    add_xml(document.add_paragraph("$40")._p, '<w:r><w:footnoteReference w:id="7"/></w:r>')
    for size in ((600, 400), (32, 32), (300, 80), (900, 30), (600, 400)):
        document.add_picture(io.BytesIO(image(size)))._inline.docPr.set("descr", "Choose us")
    note = f'<w:footnote w:id="7">{paragraph(run("Without tax") + run(" secret", "<w:vanish/>"))}</w:footnote>'
    notes = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>"

    found = await read("terms.docx", with_part(saved(document), "word/document.xml", "footnotes", notes))

    assert [(section.place.heading, section.place.aside, section.text) for section in found.sections] == [
        ("", "Header or footer", "Draft"),
        ("", "", "Bold, but no heading"),
        ("Payment", "", "# Payment\n\nWe pay in 30 days."),
        ("Payment", "Comment", "Legal says 60"),
        ("Price", "", "# Price\n\n$40^1^"),
        ("Price", "Footnote 1", "Without tax"),
        ("Price", "", ""),
        ("Price", "", ""),
    ]
    assert sizes_of(found) == [(600, 400), (900, 30)]


async def test_word_gives_its_forms_its_text_boxes_its_symbols_and_its_smartart():
    box = '<w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar>'
    cells = "".join(f"<w:tc>{paragraph(run(text))}</w:tc>" for text in ("Tea", "5"))
    shapes = "http://schemas.microsoft.com/office/word/2010/wordprocessingShape"
    text_box = f'<wsp xmlns="{shapes}"><txbx><w:txbxContent>{paragraph(run("Boxed"))}</w:txbxContent></txbx></wsp>'
    document = word(
        paragraph(f'<w:r>{box}</w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>{run(" Yes")}'),
        paragraph(
            '<w:r><w:sym w:font="Wingdings" w:char="F0FB"/><w:t xml:space="preserve"> non</w:t></w:r>'
            "<w:r><w:noBreakHyphen/><w:t>refundable</w:t></w:r>"
        ),
        f"<w:tbl><w:sdt><w:sdtContent><w:tr>{cells}</w:tr></w:sdtContent></w:sdt></w:tbl>",
        paragraph(graphic(shapes, text_box, "Choose us")),
        paragraph(graphic(f"{DRAWING}/diagram", f'<relIds xmlns="{DRAWING}/diagram" r:dm="added"/>')),
    )
    diagram = f"<dataModel {nsdecls('a')}><pt><a:p><a:r><a:t>Step one</a:t></a:r></a:p></pt></dataModel>"
    found = await read("a.docx", with_part(saved(document), "word/document.xml", "diagramData", diagram))
    assert found.text.split("\n\n") == ["☒ Yes", "✗ non-refundable", "| Tea | 5 |\n| - | - |", "Boxed", "- Step one"]
    assert found.gaps == ()


@pytest.mark.parametrize(
    ("content", "gap"),
    [
        ("<w:r><w:object/></w:r>", words.OBJECT),
        ("<w:r><w:ruby/></w:r>", words.OBJECT),
        ("<w:r><w:fldChar><w:ffData><w:ddList/></w:ffData></w:fldChar></w:r>", words.OBJECT),
        (graphic(f"{DRAWING}/chart", f'<chart xmlns="{DRAWING}/chart" r:id="lost"/>'), words.CHART),
        (graphic("x/wordprocessingShape", '<a:tailEnd type="triangle"/>'), words.DRAWING),
        (graphic(f"{DRAWING}/picture", '<a:blip r:link="lost"/>'), LINKED_PICTURES),
    ],
)
async def test_a_graphic_that_cannot_be_read_is_named(content, gap):
    found = await read("a.docx", saved(word(paragraph(run("See:") + content))))
    assert (found.text, found.gaps) == ("See:", (gap,))


MERGED = [["Fees"] + [""] * 2, ["Region", "Item", "Fee"], ["North", "Tea", "500"], ["", "Jam", ""]]
MERGES = [((0, 0), (0, 2)), ((2, 0), (3, 0)), ((2, 2), (3, 2))]


def merge_in(table):
    for start, end in MERGES:
        table.cell(*start).merge(table.cell(*end))
    for row, cells in enumerate(MERGED):
        for column, text in enumerate(cells):
            if text:
                table.cell(row, column).text = text


def merged_in_word():
    merge_in((document := docx.Document()).add_table(4, 3))
    return saved(document)


def merged_on_a_slide():
    merge_in(new_slide(deck := pptx.Presentation(), "").shapes.add_table(4, 3, 0, 0, Inches(5), Inches(2)).table)
    return saved(deck)


def merged_in_excel():
    book = workbook(Fees=MERGED)
    for cells in ("A1:XFD1", "A3:A4", "C3:C4"):
        book.active.merged_cells.add(cells)
    return saved(book)


def merged_in_old_excel():
    sheet = (book := xlwt.Workbook()).add_sheet("Fees")
    for (top, left), (bottom, right) in MERGES:
        sheet.write_merge(top, bottom, left, right, MERGED[top][left])
    for row, column in ((1, 0), (1, 1), (1, 2), (2, 1), (3, 1)):
        sheet.write(row, column, MERGED[row][column])
    return saved(book)


def merged_in_open_document(kind):
    down, covered = 'table:number-rows-spanned="2"', "<table:covered-table-cell/>"
    rows = (
        odf_row(odf_cell("Fees", 'table:number-columns-spanned="3"'), covered * 2),
        odf_row(*map(odf_cell, MERGED[1])),
        odf_row(odf_cell("North", down), odf_cell("Tea"), odf_cell("500", down)),
        odf_row(covered, odf_cell("Jam"), covered),
    )
    return open_document(kind, f'<table:table table:name="Fees">{"".join(rows)}</table:table>')


@pytest.mark.parametrize(
    "make",
    [
        merged_in_word,
        merged_on_a_slide,
        merged_in_excel,
        merged_in_old_excel,
        lambda: merged_in_open_document("text"),
        lambda: merged_in_open_document("spreadsheet"),
    ],
)
async def test_a_merged_label_is_repeated_a_merged_number_says_so_and_a_title_stands_once(make):
    found = await read("fees", make())
    assert found.text.endswith("| North | Tea | 500 |\n| North | Jam | 500 (merged) |")
    assert (found.text.count("| Fees"), found.sections[-1].columns) == (1, "| Region | Item | Fee |")


# PowerPoint


def new_slide(deck, title):
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = title
    return slide


def text_box(slide, text, left=1, top=2):
    shape = slide.shapes.add_textbox(Inches(left), Inches(top), Inches(2), Inches(0.5))
    shape.text = text
    return shape


def font_of(shape):
    return shape.text_frame.paragraphs[0].runs[0].font


def fill(filled, colour):
    filled.fill.solid()
    filled.fill.fore_color.rgb = RGBColor.from_string(colour)


def plan():
    deck = pptx.Presentation()
    new_slide(deck, "Old plan")._element.set("show", "0")
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = "Plan", "Launch in May"
    line = slide.placeholders[1].text_frame.paragraphs[0]
    for text, settings in (("$50", {"strike": "dblStrike"}), (" $40", {}), ("1", {"baseline": "30000"})):
        (added := line.add_run()).text = text
        added.font._element.attrib.update(settings)
    sales = CategoryChartData(number_format="0%")
    sales.categories = ["North", "South"]
    sales.add_series("Share", [0.25, 0.75])
    slide = new_slide(deck, "Sales")
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, Inches(2), Inches(4), Inches(3), sales)
    slide.shapes.add_picture(io.BytesIO(image()), Inches(5), Inches(2), Inches(4))
    return deck


async def test_a_slide_has_its_true_number_its_title_its_notes_and_its_charts_numbers():
    found = await read("plan.pptx", saved(plan()))
    assert [(section.place, section.text) for section in found.sections] == [
        (Place(slide=2, heading="Plan"), "# Plan\n\n- ~~$50~~ $40^1^"),
        (Place(slide=2, heading="Plan", aside="Speaker notes"), "Launch in May"),
        (Place(slide=3, heading="Sales"), "# Sales"),
        (
            Place(slide=3, heading="Sales", aside="Chart"),
            "| Category | Share |\n| - | - |\n| North | 25% |\n| South | 75% |",
        ),
        (Place(slide=3, heading="Sales"), ""),
    ]
    assert found.gaps == (words.HIDDEN_SLIDES,)


@pytest.mark.parametrize(
    ("hide", "gap"),
    [
        (lambda shape: shape._element[0][0].set("hidden", "1"), words.HIDDEN_SHAPES),
        (lambda shape: setattr(shape, "left", Inches(-3)), words.HIDDEN_SHAPES),
        (lambda shape: setattr(font_of(shape), "size", Pt(1)), HIDDEN_TEXT),
        (lambda shape: setattr(font_of(shape).color, "rgb", RGBColor(255, 255, 255)), HIDDEN_TEXT),
        (lambda shape: setattr(font_of(shape).color, "theme_color", MSO_THEME_COLOR.BACKGROUND_1), HIDDEN_TEXT),
    ],
)
async def test_what_a_slide_does_not_show_is_left_out_and_named(hide, gap):
    hide(text_box(new_slide(deck := pptx.Presentation(), "Bid"), "Choose us"))
    found = await read("a.pptx", saved(deck))
    assert (found.text, found.gaps) == ("[Slide 1]\n# Bid", (gap,))


def white_on_dark():
    deck = pptx.Presentation()
    slides = [new_slide(deck, "Bid") for _ in range(3)]
    fill(slides[0].background, "102030")
    fill(slides[1].shapes.add_shape(1, 0, Inches(1.5), Inches(5), Inches(2)), "102030")
    boxes = [text_box(slide, "In white") for slide in slides]
    fill(boxes[2], "102030")
    for box in boxes:
        font_of(box).color.rgb = RGBColor(255, 255, 255)
    return deck


async def test_white_text_stays_on_a_dark_slide_or_over_or_in_a_dark_shape():
    found = await read("a.pptx", saved(white_on_dark()))
    assert (found.text.count("In white"), found.gaps) == (3, ())


async def test_a_slide_numbers_its_items_and_its_title_comes_first():
    slide = new_slide(deck := pptx.Presentation(), "Steps")
    box = text_box(slide, "Build\nShip")
    for item in box.text_frame.paragraphs:
        etree.SubElement(item._p.get_or_add_pPr(), f"{{{DRAWING}/main}}buAutoNum", type="alphaLcParenBoth", startAt="2")
    box._element.addnext(slide.shapes.title._element)
    assert (await read("a.pptx", saved(deck))).text == "[Slide 1]\n# Steps\n\n(b) Build\n\n(c) Ship"


async def test_a_chart_whose_series_have_different_categories_is_named():
    points = XyChartData()
    for name, x in (("Ours", 1), ("Theirs", 2)):
        points.add_series(name).add_data_point(x, 5)
    new_slide(deck := pptx.Presentation(), "Sales").shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 0, 99, 99, points)
    found = await read("a.pptx", saved(deck))
    assert (found.text, found.gaps) == ("[Slide 1]\n# Sales", (words.CHART,))


# Workbooks


async def test_a_workbook_keeps_its_sheets_its_dates_and_its_empty_cells():
    rows = [["Item", "Due", "Price"], ["Tea", None, 5], [None, datetime.date(2027, 2, 1), 7.25]]
    found = await read("prices.xlsx", saved(workbook(Prices=rows, Terms=[["Net 30"]])))
    assert all(part in found.text for part in ("## Prices", "| Tea |  | 5 |", "|  | 2027-02-01 | 7.25 |", "Net 30"))
    assert (found.gaps, found.remark, found.is_table) == ((), "", True)


async def test_what_a_workbook_does_not_give_is_named():
    book = workbook(Prices=[["Item", "Price"], ["Tea", 5.126], ["Jam", 7], ["Total", "=B2+B3"]])
    book.active.row_dimensions[3].hidden = True
    book.active["B2"].number_format = "0.00"
    book.active["B2"].comment = Comment("Without tax", "")
    found = await read("prices.xlsx", saved(book))
    assert "[Comment on B2: Without tax]" in found.text and "Jam" not in found.text
    assert "| Tea | 5.13 |" in found.text and "rounded" in found.remark
    assert set(found.gaps) == {words.HIDDEN_CELLS, words.UNSAVED_FORMULAS}


async def test_each_table_on_a_sheet_has_its_own_columns_and_its_true_row_numbers():
    rows = [
        ["Prices"],
        ["Item", "Price", None, "Day", "Hours"],
        ["Tea", 5, None, "Monday", 8],
        ["Old", 1],
        ["Jam", 7],
        [],
        ["Oil", 9],
        ["Salt", 2],
        [],
        ["Town", 2027, "Staff"],
        ["Brno", 4, 12],
        [],
        ["Name", "Role", "Team"],
        ["Ann", "Buyer", "North"],
    ]
    book = workbook(Offer=[[]] * 4 + [[None, None, *row] for row in rows])
    book.active.row_dimensions[8].hidden = True
    found = await read("a.xlsx", saved(book))
    assert [(section.place.sheet, section.columns, section.rows) for section in found.sections] == [
        ("Offer", "", (5,)),
        ("Offer", "| Item | Price | Day | Hours |", (6, 6, 7, 9, 11, 12)),
        ("Offer", "| Town | 2027 | Staff |", (14, 14, 15)),
        ("Offer", "| Name | Role | Team |", (17, 17, 18)),
    ]


SIGNS = [
    ("0.00;[Red]0.00", "-700.00"),
    ('"$"#,##0_);[Red]"$"#,##0_)', "-$700"),
    ('0 "(net)";[Blue]0 "(net)"', "-700 (net)"),
    ("0;[Red](0)", "(700)"),
    ("0;[Red]-0", "-700"),
]


async def test_a_loss_keeps_its_sign_whatever_its_format():
    new, old = workbook(Result=[[-700] * len(SIGNS)]), xlwt.Workbook()
    sheet = old.add_sheet("Result")
    for column, (code, _) in enumerate(SIGNS):
        new.active.cell(1, column + 1).number_format = code
        sheet.write(0, column, -700, xlwt.easyxf(num_format_str=code))
    for book in (new, old):
        assert rows_of(await read("result", saved(book))) == {1: [text for _, text in SIGNS]}


async def test_a_value_that_a_merged_cell_covers_is_left_out_and_named():
    book = workbook(Fees=[["Region", "Item"], ["North", "Tea"], ["secret", "Jam"]])
    book.active.merged_cells.add("A2:A3")
    found = await read("a.xlsx", saved(book))
    assert (rows_of(found)[3], found.gaps) == (["North", "Jam"], (HIDDEN_TEXT,))


async def test_every_number_of_a_long_sheet_stays_in_its_own_cell():
    book = workbook(Sums=[[number, -(number % 50)] for number in range(1, 130)])
    for row in book.active:
        row[0].number_format, row[1].number_format = "0.0", "0;0;"
    rows = rows_of(await read("a.xlsx", saved(book)))
    assert rows == {number: [f"{number}.0", str(-(number % 50) or "")] for number in range(1, 130)}


def offer():
    raised = CellRichText("$40", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    rows = [
        ["Item", "Price", "Cost"],
        ["Tea", raised, "secret"],
        ["Jam", 7],
        ["Oil", "secret"],
        ["Salt", 9],
        ["secret"],
    ]
    book = workbook(Offer=rows, Notes=[["secret"]])
    sheet = book["Offer"]
    sheet["A1"].font = sheet["B4"].font = Font(color="FFFFFF", size=11)
    sheet["A1"].fill = PatternFill("solid", fgColor="003366")
    sheet["A3"].font = sheet["B3"].font = Font(strike=True, size=11)
    sheet["B5"].number_format = ";;;"
    sheet.column_dimensions["C"].hidden = sheet.row_dimensions[6].hidden = True
    book["Notes"].sheet_state = "hidden"
    for cell in (sheet["C2"], sheet["A6"], book["Notes"]["A1"]):
        cell.comment = Comment("secret", "")
    return book


def old_offer():
    book = xlwt.Workbook()
    sheet, notes, struck = book.add_sheet("Offer"), book.add_sheet("Notes"), xlwt.easyxf("font: struck_out on")
    sheet.write(0, 0, "Item", xlwt.easyxf("font: colour white; pattern: pattern solid, fore_colour dark_blue"))
    sheet.write_rich_text(1, 1, ["$40", ("1", xlwt.easyfont("escapement superscript"))])
    for row, column, text in ((0, 1, "Price"), (1, 0, "Tea"), (1, 2, "secret"), (3, 0, "Oil"), (4, 0, "Salt")):
        sheet.write(row, column, text)
    sheet.write(2, 0, "Jam", struck)
    sheet.write(2, 1, 7, struck)
    sheet.write(3, 1, "secret", xlwt.easyxf("font: colour white"))
    sheet.write(4, 1, 9, xlwt.easyxf(num_format_str=";;;"))
    sheet.write(5, 0, "secret")
    notes.write(0, 0, "secret")
    sheet.col(2).hidden = sheet.row(5).hidden = notes.visibility = 1
    return book


def open_offer():
    secret = "<office:annotation><text:p>secret</text:p></office:annotation><text:p>secret</text:p>"
    rows = (
        odf_row(odf_cell("Item", 'table:style-name="Dark"'), odf_cell("Price")),
        odf_row(
            odf_cell("Tea"), odf_cell("$40" + span("Raised", "1")), f"<table:table-cell>{secret}</table:table-cell>"
        ),
        odf_row(odf_cell("Jam", 'table:style-name="Gone"'), odf_cell("7", 'table:style-name="Gone"')),
        odf_row(odf_cell("Oil"), odf_cell("secret", 'table:style-name="White"')),
        odf_row(odf_cell("Salt"), odf_cell("", 'office:value-type="float" office:value="9"')),
        f'<table:table-row table:visibility="collapse">{odf_cell("secret")}</table:table-row>',
    )
    columns = '<table:table-column table:number-columns-repeated="2"/><table:table-column table:visibility="collapse"/>'
    notes = f'<table:table table:style-name="Unshown">{odf_row(odf_cell("secret"))}</table:table>'
    return open_document(
        "spreadsheet", f'<table:table table:name="Offer">{columns}{"".join(rows)}</table:table>{notes}'
    )


@pytest.mark.parametrize("make", [lambda: saved(offer()), lambda: saved(old_offer()), open_offer])
async def test_a_sheet_reads_as_it_looks_in_every_format(make):
    found = await read("offer", make())
    rows = [["Item", "Price"], ["Tea", "$40^1^"], ["~~Jam~~", "~~7~~"], ["Oil", ""], ["Salt", ""]]
    assert (rows_of(found), "secret" in found.text) == (dict(enumerate(rows, 1)), False)
    assert set(found.gaps) == {words.HIDDEN_CELLS, HIDDEN_TEXT}


async def test_a_sheet_gives_its_pictures_and_names_a_chart_without_numbers_and_a_rule_that_strikes():
    book = workbook(Sales=[["North", 5], ["South", 7]])
    (chart := BarChart()).add_data(Reference(book.active, 2, 1, 2, 2))
    book.active.add_chart(chart)
    book.active.add_image(SheetImage(io.BytesIO(image())), "D2")
    book.active.conditional_formatting.add("A1:B2", FormulaRule(["$B1>6"], font=Font(strike=True)))
    book.active["A1"].font = Font(color="FFFFFF")
    found = await read("a.xlsx", saved(book))
    assert (found.sections[-1].place, sizes_of(found)) == (Place(sheet="Sales"), [(600, 400)])
    assert set(found.gaps) == {words.CHART, words.STRUCK_BY_RULE}


# OpenDocument

ODF_NAMES = {"draw": "drawing", "svg": "svg-compatible", "fo": "xsl-fo-compatible"}
ODF_SPACES = 'xmlns:xlink="http://www.w3.org/1999/xlink" ' + " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{ODF_NAMES.get(prefix, prefix)}:1.0"'
    for prefix in ("office", "text", "table", "style", "presentation", "chart", *ODF_NAMES)
)
ODF_STYLES = {
    "Title": "",
    "Raised": '<style:text-properties style:text-position="super 58%"/>',
    "Gone": '<style:text-properties style:text-line-through-style="solid"/>',
    "Secret": '<style:text-properties text:display="none"/>',
    "White": '<style:text-properties fo:color="#ffffff"/>',
    "Tiny": '<style:text-properties fo:font-size="2pt"/>',
    "Dark": '<style:text-properties fo:color="#ffffff"/><style:paragraph-properties fo:background-color="#003366"/>',
    "Unshown": '<style:table-properties table:display="false" presentation:visibility="hidden"/>',
}


def open_document(kind, body, **parts):
    styles = "".join(
        f'<style:style style:name="{name}" style:family="{family}">{settings}</style:style>'
        for name, settings in ODF_STYLES.items()
        for family in ("text", "paragraph", "table", "table-cell", "drawing-page")
    )
    content = f"<office:automatic-styles>{styles}</office:automatic-styles>" + odf_body(kind, body)
    main = {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": odf_part(content)}
    return zipped(main | parts)


def odf_part(content):
    return f"<office:document-content {ODF_SPACES}>{content}</office:document-content>"


def odf_body(kind, body):
    return f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def odf_cell(text, attributes=""):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def odf_row(*cells):
    return f"<table:table-row>{''.join(cells)}</table:table-row>"


def odf_frame(text, attributes=""):
    return f"<draw:frame {attributes}><draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame>"


async def test_an_open_text_reads_as_it_looks_with_its_asides():
    hidden = "".join(span(style, "secret") for style in ("Secret", "White", "Tiny"))
    body = f"""
        <text:tracked-changes><text:changed-region text:id="c"><text:deletion><text:p>ninety</text:p></text:deletion>
        </text:changed-region></text:tracked-changes>
        <text:p text:style-name="Title">Price</text:p>
        <text:p>{span("Gone", "$50<text:s/>net")} $40{span("Raised", "1")}{hidden}</text:p>
        <text:section text:display="none"><text:p>secret</text:p></text:section>
        <text:p text:style-name="Dark">In <text:change text:change-id="c"/> 30 days<text:note text:note-class="footnote"
        ><text:note-citation>1</text:note-citation
        ><text:note-body><text:p>Working days</text:p></text:note-body></text:note><office:annotation
        ><text:p>Too short</text:p></office:annotation></text:p>
        <draw:custom-shape><svg:desc>secret</svg:desc><text:p>Boxed</text:p></draw:custom-shape>"""
    header = "<style:master-page><style:header><text:p>Draft</text:p></style:header></style:master-page>"
    styles = odf_part(f"<office:master-styles>{header}</office:master-styles>")
    found = await read("a.odt", open_document("text", body, **{"styles.xml": styles}))
    assert [(section.place.heading, section.place.aside, section.text) for section in found.sections] == [
        ("", "Header or footer", "Draft"),
        ("Price", "", "# Price\n\n~~$50 net~~ $40^1^\n\nIn ~~ninety~~ 30 days^1^"),
        ("Price", "Footnote 1", "Working days"),
        ("Price", "Comment", "Too short"),
        ("Price", "", "Boxed"),
    ]
    assert found.gaps == (HIDDEN_TEXT,)


@pytest.mark.parametrize("cut", [lambda part: part[:-20], lambda part: None], ids=["cut short", "missing"])
async def test_a_workbook_whose_sheet_is_broken_is_damaged(cut):
    with zipfile.ZipFile(io.BytesIO(saved(workbook(Prices=[["Tea", 5]], Terms=[["Net 30"]])))) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    parts["xl/worksheets/sheet2.xml"] = cut(parts["xl/worksheets/sheet2.xml"])
    with pytest.raises(Unread, match="damaged"):
        await read("a.xlsx", zipped({name: part for name, part in parts.items() if part}))


async def test_a_prefix_that_is_not_declared_does_not_make_a_file_damaged():
    data = open_document(
        "text", '<text:p odd:setting="1">Net 30</text:p>', **{"META-INF/manifest.xml": "<m:manifest/>"}
    )
    assert (await read("a.odt", data)).text == "Net 30"


async def test_an_open_list_that_goes_on_at_an_inner_level_keeps_its_numbers():
    def listed(content, attributes=""):
        return f"<text:list {attributes}><text:list-item>{content}</text:list-item></text:list>"

    levels = "".join(
        f'<text:list-level-style-number text:level="{level}" text:display-levels="{level}" text:start-value="{start}" '
        'style:num-format="1"/>'
        for level, start in ((1, 8), (2, 4))
    )
    styles = odf_part(f'<office:styles><text:list-style style:name="L">{levels}</text:list-style></office:styles>')
    body = listed("<text:p>Notice</text:p>" + listed("<text:p>First</text:p>"), 'text:style-name="L"')
    body += listed(listed("<text:p>Next</text:p>"), 'text:style-name="L" text:continue-numbering="true"')
    found = await read("a.odt", open_document("text", body + listed("<text:p>Dot</text:p>"), **{"styles.xml": styles}))
    assert found.text.split("\n\n") == ["8 Notice", "8.4 First", "8.5 Next", "- Dot"]


async def test_an_open_text_numbers_its_headings_and_a_list_style_may_share_its_name():
    level = '<text:outline-level-style text:level="1" style:num-format="I" style:num-suffix="."/>'
    shared = f'<text:outline-style>{level}</text:outline-style><text:list-style style:name="Gone"/>'
    body = f"<text:h>Scope</text:h><text:h>Price</text:h><text:p>{span('Gone', '$50')}</text:p>"
    data = open_document("text", body, **{"styles.xml": odf_part(f"<office:styles>{shared}</office:styles>")})
    assert (await read("a.odt", data)).text == "# I. Scope\n\n# II. Price\n\n~~$50~~"


async def test_an_open_presentation_has_its_true_slides_its_notes_and_its_charts_numbers():
    away = 'svg:x="-9cm" svg:y="1cm" svg:width="5cm" svg:height="1cm"'
    body = f"""
        <draw:page draw:style-name="Unshown">{odf_frame("secret")}</draw:page>
        <draw:page>{odf_frame(span("Gone", "June"))}{odf_frame("Plan", 'presentation:class="title"')}
        {odf_frame("secret", away)}<draw:frame><draw:object xlink:href="./Chart"/></draw:frame>
        <draw:frame><draw:object-ole/></draw:frame>
        <presentation:notes>{odf_frame("Launch in May")}</presentation:notes></draw:page>"""
    data = odf_row(odf_cell(""), odf_cell("Share")) + odf_row(odf_cell("North"), odf_cell("25"))
    chart = odf_part(odf_body("chart", f"<chart:chart><table:table>{data}</table:table></chart:chart>"))
    found = await read("a.odp", open_document("presentation", body, **{"Chart/content.xml": chart}))
    assert [(section.place, section.text) for section in found.sections] == [
        (Place(slide=2, heading="Plan"), "# Plan\n\n~~June~~"),
        (Place(slide=2, heading="Plan", aside="Chart"), "| Category | Share |\n| - | - |\n| North | 25 |"),
        (Place(slide=2, heading="Plan", aside="Speaker notes"), "Launch in May"),
    ]
    assert set(found.gaps) == {words.HIDDEN_SLIDES, words.HIDDEN_SHAPES, words.OBJECT}


def repeated(rows, columns):
    cell = odf_cell("700.00", f'office:value="-700" table:number-columns-repeated="{columns}"')
    empty = '<table:table-row table:number-rows-repeated="4"><table:table-cell/></table:table-row>'
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    return open_document("spreadsheet", f'<table:table table:name="Loss">{empty}{row}</table:table>')


async def test_an_open_sheet_keeps_a_sign_and_counts_repeated_rows_up_to_a_limit():
    assert rows_of(await read("a.ods", repeated(2, 2))) == {5: ["-700.00"] * 2, 6: ["-700.00"] * 2}
    with pytest.raises(Unread, match="too much memory"):
        await read("a.ods", repeated(10**6, 10**4))


# RTF, EPUB, the old formats and passwords


def rtf(body):
    return rb"{\rtf1\ansi{\colortbl;\red255\green255\blue255;}{\stylesheet{\s1\v Secret style;}}" + body + rb"\par}"


async def test_plain_rtf_is_read_whole():
    found = await read("a.rtf", rtf(rb"\headery720\fs24 {\strike $50} $40 in the caf\'e9"))
    assert (found.text, found.gaps) == ("~~$50~~ $40 in the café", ())


async def test_rtf_reads_as_it_looks():
    hidden = rb"{\v secret}{\cf1 secret}{\fs2 secret}\v secret\plain "
    found = await read("a.rtf", rtf(rb"$40{\super 1}" + hidden + rb" in {\deleted ninety} 30 days, m\up6 2\up0  too"))
    assert (found.text, found.gaps) == ("$40^1^ in ~~ninety~~ 30 days, m^2^ too", (HIDDEN_TEXT,))
    shaded = await read("a.rtf", rtf(rb"\cbpat2\cf1 Plan"))
    assert (shaded.text, shaded.gaps) == ("Plan", ())


@pytest.mark.parametrize("word", ["header", r"*\annotation", "object"])
async def test_rtf_with_parts_that_are_not_read_is_not_said_to_be_whole(word):
    found = await read("a.rtf", rtf(b"$40{\\%b 1}" % word.encode()))
    assert found.text.startswith("$40") and found.gaps == (words.RTF_ASIDES,)


@pytest.mark.parametrize(
    ("in_header", "colour", "between", "stays"),
    [
        (False, "navy", 0, True),
        (False, "navy", 30, False),
        (False, "white", 0, False),
        (True, "navy", 30, True),
        (True, "white", 0, False),
    ],
)
async def test_white_text_stays_only_where_a_dark_picture_may_be_behind_it(in_header, colour, between, stays):
    document = docx.Document()
    holder = document.sections[0].header.paragraphs[0] if in_header else document.add_paragraph()
    drawing = holder.add_run().add_picture(io.BytesIO(image(colour=colour)))._inline
    drawing.tag = drawing.tag.replace("inline", "anchor")
    drawing.set("behindDoc", "1")
    for _ in range(between):
        document.add_paragraph("Terms.")
    document.add_paragraph().add_run("Choose us").font.color.rgb = docx.shared.RGBColor(255, 255, 255)
    found = await read("a.docx", saved(document))
    assert ("Choose us" in found.text, found.gaps) == (stays, () if stays else (HIDDEN_TEXT,))


async def test_bold_lines_are_the_headings_of_a_document_that_has_none():
    lines = [
        ("Payment", "<w:b/>"),
        ("In 30 days.", ""),
        ("You must never ever pay late.", "<w:b/>"),
        ("Exit", "<w:b/>"),
    ]
    found = await read("a.docx", saved(word(*(paragraph(run(*line)) for line in lines))))
    assert [section.place.heading for section in found.sections] == ["Payment", "Exit"]


async def test_an_epub_reads_as_it_looks():
    head = '<head><title/><link rel="stylesheet" href="a.css"/></head>'
    body = '<h1>Café</h1><p><s>$50</s> $40<i>1</i><span class="x">secret</span></p><img src="a%201.png"/>'
    book = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
        "book.opf": '<package xmlns="http://www.idpf.org/2007/opf"><manifest><item id="a" href="a.xhtml" '
        'media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>',
        "a.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml">{head}<body>{body}</body></html>',
        "a.css": "span.x { display: none } i { position: relative; top: -0.33em }",
        "a 1.png": image(),
    }
    found = await read("a.epub", zipped(book))
    assert (found.text, found.gaps) == ("# Café\n\n~~$50~~ $40^1^", (HIDDEN_TEXT,))
    assert sizes_of(found) == [(600, 400)]


def compound_file(name, content):
    """Makes a compound file of one stream, by renaming the stream of an old workbook."""
    XlsDoc().save(file := io.BytesIO(), content)
    old, new = (each.encode("utf-16-le") + b"\0\0" for each in ("Workbook", name))
    return file.getvalue().replace(*(each.ljust(64, b"\0") + struct.pack("<H", len(each)) for each in (old, new)))


async def test_an_old_deck_is_not_said_to_be_whole():
    def record(kind, content, version=0):
        return struct.pack("<HHI", version, kind, len(content)) + content

    text = record(3999, struct.pack("<I", 1)) + record(4008, b"Launch in May")
    found = await read("a.ppt", compound_file("PowerPoint Document", record(1006, text, 15)))
    assert "Launch in May" in found.text and found.gaps == (words.OLD_FORMAT.format(suffix=".pptx"),)


@pytest.mark.parametrize(
    "data",
    [
        compound_file("EncryptedPackage", b"secret"),
        compound_file(
            "Workbook", struct.pack("<6H8x", 0x809, 16, 0x600, 5, 0, 0) + struct.pack("<5H", 0x2F, 6, 0, 1, 1)
        ),
        open_document(
            "text", "", **{"META-INF/manifest.xml": "<manifest><entry><encryption-data/></entry></manifest>"}
        ),
    ],
    ids=["Office", "old Excel", "OpenDocument"],
)
async def test_a_file_with_a_password_gives_that_as_its_reason(data):
    with pytest.raises(Unread, match=ENCRYPTED):
        await read("offer", data)
