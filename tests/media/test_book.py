import zipfile
from xml.etree import ElementTree

import pypdfium2
import pytest
from PIL import Image

from paws_extensions.image.fonts import installed_faces
from tests.support.parts import require

AWKWARD = '50%: a\\b #read("data.json") $x$ *b* _i_ <i> & // -- @a'


def sheets(record):
    """The text and the number of pictures on each page."""
    with pypdfium2.PdfDocument(record["path"]) as document:
        return [
            (" ".join(page.get_textpage().get_text_range().split()), len(list(page.get_objects([3]))))
            for page in document
        ]


async def test_a_book_has_a_cover_numbered_pages_and_its_text_as_typed(book, folder, picture):
    Image.new("RGBA", (300, 400), "green").save(folder / "tall.webp")
    pages = [
        {"image": picture, "text": AWKWARD},
        {"image": "tall.webp", "heading": "= Two", "text": "One line\nand another.\n\nZoë's"},
        {"text": "Words alone"},
        {"image": picture},
    ]

    made = await book("make_pdf", title="#1 *Tale*", author="$A$", pages=pages, output="Zoë's tale")

    assert (made["name"], made["pages"]) == ("Zoë's tale.pdf", 4)
    assert sheets(made) == [
        ("#1 *Tale* $A$", 1),
        (f"{AWKWARD} 1", 1),
        ("= Two One line and another. Zoë's 2", 1),
        ("Words alone 3", 0),
        ("4", 1),
    ]


@pytest.mark.parametrize("size", [(320, 180), (200, 200)])
async def test_long_text_runs_on_and_none_is_lost(book, folder, size):
    Image.new("RGB", size).save(folder / "a.png")
    words = [f"w{number}" for number in range(900)]
    made = await book("make_pdf", title="Long", pages=[{"image": "a.png", "text": " ".join(words)}])
    assert made["pages"] > 1
    assert [word for text, _ in sheets(made) for word in text.split() if word.startswith("w")] == words


async def test_a_character_that_no_font_has_is_named(book, folder):
    assert "U+0378" in await book.refusal("make_pdf", title="T", pages=[{"text": "a\u0378"}])
    assert not list(folder.iterdir())


async def test_another_font_supplies_a_missing_character(book):
    require(any("CJK" in family for family, _, _ in installed_faces()), "a Noto CJK font")
    assert sheets(await book("make_pdf", title="夜", pages=[{"text": "Ночь"}]))[0][0] == "夜"


@pytest.mark.parametrize(
    ("page", "words"),
    [({"image": "gone.png"}, "Page 2: There is no file"), ({}, "Page 2 has neither"), ({"picture": "a"}, "picture")],
)
async def test_a_faulty_page_is_named(book, page, words):
    assert words in await book.refusal("make_pdf", title="T", pages=[{"text": "Fine"}, page])


async def test_an_epub_is_well_formed_and_holds_all_that_it_lists(book, picture):
    pages = [{"image": picture, "text": AWKWARD + "\x07", "alt": '"Red"'}, {"heading": "<Two>", "text": "夜"}]

    made = await book("make_epub", title="A & B", author="<C>", pages=pages)

    with zipfile.ZipFile(made["path"]) as archive:
        first = archive.infolist()[0]
        assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)
        package = ElementTree.fromstring(archive.read("book/package.opf"))
        files = {item.get("id"): f"book/{item.get('href')}" for item in package.findall(".//{*}item")}
        assert {*files.values(), "book/package.opf"} == {name for name in archive.namelist() if "book/" in name}
        spine = [ElementTree.fromstring(archive.read(files[r.get("idref")])) for r in package.findall(".//{*}itemref")]
        assert ElementTree.fromstring(archive.read(files["contents"])).findall(".//{*}a")[1].text == "<Two>"
    assert ["".join(page.find("{*}body").itertext()) for page in spine] == ["A & B<C>", AWKWARD, "<Two>夜"]
    assert spine[1].find(".//{*}img").get("alt") == '"Red"'
