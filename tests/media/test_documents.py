"""Documents written by other libraries than those that read them, wherever there is one."""

import datetime
import zipfile
import zlib

import docx
import pptx
import pytest
import typst
import xlsxwriter
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from paws_extensions.documents.server import server
from tests.support.extension_calls import Caller

SENTENCE = "the first office in Zoë’s street was fitted with a pump and then it saved a third of its old bill"
DECK = f"""
#set page(width: 16cm, height: 9cm)
#set text(hyphenate: true)
#set par(justify: true)
= Costs
And {SENTENCE} and {SENTENCE}.

- Quiet
- Small
#table(columns: (4cm, 4cm), stroke: none, [North], [1,200], [South], [900])
#pagebreak()
#rect(width: 100%, height: 100%, fill: rgb("#2040d0"))
"""


@pytest.fixture
def documents(folder):
    return Caller(server, folder)


def pdf_of(*objects):
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer\n<</Root 1 0 R>>\n%%EOF\n"


async def test_a_pdf_gives_its_headings_sentences_and_rows_and_names_a_page_with_no_text(documents, folder):
    (folder / "deck.PDF").write_bytes(typst.compile(DECK.encode()))
    assert (await documents("read", path="deck.PDF")).split("\n\n") == [
        "## Page 1: Costs",
        f"And {SENTENCE} and {SENTENCE}.",
        "- Quiet\n- Small",
        "North | 1,200\nSouth | 900",
        "## Page 2",
        "[This page is a picture with no text. It may be a scan.]",
    ]


async def test_a_pdfs_pages_become_pictures_of_the_width_asked_for(documents, folder):
    (folder / "deck.pdf").write_bytes(typst.compile(DECK.encode()))
    drawn = await documents("pages", path="deck.pdf", width=1280)
    assert [(each["page"], each["width"], each["height"]) for each in drawn] == [(1, 1280, 720), (2, 1280, 720)]
    assert Image.open(drawn[1]["path"]).getpixel((640, 360))[:3] == (0x20, 0x40, 0xD0)
    assert [each["page"] for each in await documents("pages", path="deck.pdf", first=2, last=9)] == [2]
    assert "has 2 pages" in await documents.refusal("pages", path="deck.pdf", first=3)


async def test_what_was_typed_into_a_form_is_read(documents, folder):
    (folder / "form.pdf").write_bytes(
        pdf_of(
            b"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]>>>>",
            b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Annots[4 0 R]>>",
            b"<</Type/Annot/Subtype/Widget/FT/Tx/T(Name)/V(Ann Lee)/Rect[10 10 190 40]>>",
        )
    )
    assert await documents("read", path="form.pdf") == "## Page 1\n\nName | Ann Lee"


async def test_word_gives_markdown_and_a_section_for_each_heading(documents, folder):
    notes = docx.Document()
    notes.add_heading("Pumps", 0)
    notes.add_heading("Slide 1", 2)
    notes.add_paragraph("It costs 5 * 3 for user_name. ").add_run("Truly").bold = True
    notes.add_paragraph("Quiet", "List Bullet")
    notes.add_heading("Slide 2", 2)
    notes.add_heading("Slide 3", 2)
    table = notes.add_table(3, 2)
    table.cell(1, 0).merge(table.cell(2, 0))
    for place, text in {(0, 0): "Region", (0, 1): "Sum", (1, 0): "North", (1, 1): "1", (2, 1): "a|b"}.items():
        table.cell(*place).text = text
    notes.save(folder / "notes")

    text, sections = await documents("read", path="notes"), await documents("sections", path="notes")

    assert (await documents("sections", path="notes", plain=True))[0]["text"].endswith("user_name. Truly\n\n- Quiet")
    assert text.startswith("# Pumps\n\n## Slide 1\n\n")
    assert [(each["heading"], each["text"]) for each in sections] == [
        ("Slide 1", "It costs 5 * 3 for user_name. **Truly**\n\n- Quiet"),
        ("Slide 2", ""),
        ("Slide 3", "| Region | Sum |\n| --- | --- |\n| North | 1 |\n| North | a\\|b |"),
    ]


async def test_powerpoint_gives_each_slide_with_its_notes_groups_and_charts(documents, folder):
    deck, figures = pptx.Presentation(), CategoryChartData()
    first, second = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 6))
    first.shapes.title.text, first.placeholders[1].text = "Costs", "Quiet\nSmall"
    first.notes_slide.notes_text_frame.text = "Say this.\nThen this."
    figures.categories = ["May", "June"]
    figures.add_series("Sales", [3, 4.5])
    second.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 900, 99, 99, figures)
    second.shapes.add_group_shape().shapes.add_textbox(0, 10, 99, 99).text = "Above"
    second.element.set("show", "0")
    deck.save(folder / "deck.pptx")

    assert (await documents("read", path="deck.pptx")).split("\n\n") == [
        *("## Slide 1: Costs", "- Quiet\n- Small", "### Notes", "Say this.", "Then this."),
        *(
            "## Slide 2 (hidden)",
            "Above",
            "[Chart]",
            "| Series | May | June |\n| --- | --- | --- |\n| Sales | 3 | 4.5 |",
        ),
    ]
    assert (await documents("sections", path="deck.pptx"))[0]["notes"] == "Say this.\n\nThen this."


async def test_excel_gives_each_sheet_as_a_table(documents, folder):
    with xlsxwriter.Workbook(folder / "sales.xlsx", {"default_date_format": "dd/mm/yy"}) as workbook:
        sheet = workbook.add_worksheet("Q1")
        sheet.write("B1", "Sales")
        sheet.write_row("B3", ["Code", "Day", "Sum", "Paid"])
        sheet.write_row("B4", ["007", datetime.date(2026, 3, 1), 0.1 + 0.2, True])
        sheet.write_row("B6", ["two\nlines", None, 12])
    assert await documents("read", path="sales.xlsx") == (
        "## Sheet 1: Q1\n\nSales\n\n| Code | Day | Sum | Paid |\n| --- | --- | --- | --- |\n"
        "| 007 | 2026-03-01 | 0.3 | TRUE |\n| two<br>lines |  | 12 |  |"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
async def test_html_gives_its_content_without_scripts_menus_or_embedded_data(documents, folder, encoding):
    page = "<nav>Home</nav><script>x()</script><h1>Café &amp; more</h1><p>One<img src='data:,AAAA' alt='A cup'><p>Two"
    (folder / "page.htm").write_text(page, encoding=encoding)
    assert await documents("read", path="page.htm") == "# Café & more\n\nOne[Picture: A cup]\n\nTwo"


async def test_text_with_no_headings_has_a_section_for_each_paragraph(documents, folder):
    (folder / "story.txt").write_bytes(b"One\r\nline.\r\n\r\n \r\nTwo.\r\n")
    assert [each["text"] for each in await documents("sections", path="story.txt")] == ["One\nline.", "Two."]


async def test_what_cannot_be_read_says_why(documents, folder):
    Image.new("RGB", (99, 99), "grey").save(folder / "scan.pdf")
    Image.new("RGB", (9, 9)).save(folder / "photo.docx", "PNG")
    docx.Document().save(folder / "blank.docx")
    (folder / "cut.docx").write_bytes((folder / "blank.docx").read_bytes()[:5000])
    (folder / "old.doc").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600))
    causes = {
        "scan.pdf": "has no text to read: it is a scan",
        "photo.docx": "its format is png",
        "blank.docx": "has no text",
        "cut.docx": "cut.docx cannot be read",
        "old.doc": "old Office format",
    }
    for name, cause in causes.items():
        assert cause in await documents.refusal("read", path=name)
    assert "not a PDF" in await documents.refusal("pages", path="blank.docx")


async def test_a_zip_that_unpacks_hugely_is_refused_unopened(documents, folder):
    with zipfile.ZipFile(folder / "big.docx", "w") as archive:
        archive.writestr("word/document.xml", "<a/>")
        archive.getinfo("word/document.xml").file_size = 600_000_000
    assert "unpacks to 600 MB, which is over the limit of 500 MB" in await documents.refusal("read", path="big.docx")


async def test_a_pdf_that_unpacks_hugely_is_stopped_at_the_limit(documents, folder):
    packer = zlib.compressobj()
    first, block = (packer.compress(b" " * 10**6) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    stream = first + block * 3000
    (folder / "big.pdf").write_bytes(
        pdf_of(
            b"<</Type/Catalog/Pages 2 0 R>>",
            b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R>>",
            b"<</Filter/FlateDecode/Length %d>>\nstream\n%b\nendstream" % (len(stream), stream),
        )
    )
    assert "the limit of 1,000 MB of memory" in await documents.refusal("read", path="big.pdf")
