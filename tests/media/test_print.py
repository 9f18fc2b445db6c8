"""Books of other sizes, layouts and scripts, and what a printer needs."""

import shutil
import zipfile
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from paws_extensions.image.fonts import installed_faces
from tests.support.parts import require

HEBREW = "אני אוהב את NASA מאוד."
FOR_PRINT = {"title": "Tide", "size": "8.5x8.5in", "bleed": "0.125in", "separate_cover": True}


def pages_of(record):
    return list(pypdfium2.PdfDocument(record["path"]))


def text_of(page):
    return " ".join(page.get_textpage().get_text_range().split())


def frames_of(page):
    return [each.get_bounds() for each in page.get_objects([3])]


def left_of(page, letter):
    text = page.get_textpage()
    return text.get_charbox(text.search(letter, match_case=True).get_next()[0])[0]


@pytest.mark.parametrize(
    ("size", "points"),
    [
        ("8.5 x 8.5", (612, 612)),
        ('6" × 9"', (432, 648)),
        ("21 by 14,8 cm", (595.28, 419.53)),
        ("A4 landscape", (841.89, 595.28)),
        ("2x2in", (144, 144)),
    ],
)
async def test_a_book_has_the_size_asked_for(book, picture, size, points):
    made = await book("make_pdf", title="T", pages=[{"image": picture, "text": "Hi"}], size=size)
    assert [page.get_size() for page in pages_of(made)] == [pytest.approx(points, abs=0.01)] * 2


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"size": "210x297"}, "between 2 and 24 inches"),
        ({"size": "big"}, "not a page size"),
        ({"bleed": 3}, "Give its unit"),
        ({"bleed": -1}, "not a length"),
        ({"font": "Libertinus Serf"}, "Libertinus Serif"),
        ({"paper_color": "creamy"}, "not a colour"),
        ({"separate_cover": True, "back_text": "Word " * 3000}, "back cover does not fit"),
    ],
)
async def test_a_design_that_cannot_be_is_refused_and_leaves_no_file(book, folder, given, words):
    assert words in await book.refusal("make_pdf", title="T", pages=[{"text": "Hi"}], **given)
    assert not list(folder.iterdir())


async def test_a_book_for_print_has_bleed_true_boxes_and_a_cover_with_its_spine(book, folder):
    Image.new("RGB", (2625, 2625), (20, 40, 200)).save(folder / "sea.jpg")
    pages = [{"image": "sea.jpg", "layout": "full"}, {"text": "Words"}]

    made = await book("make_pdf", pages=pages, author="Ann", back_text="Blurb", spine="0.5in", **FOR_PRINT)

    inside, (cover,) = pages_of(made), pages_of(made["cover"])
    assert [text_of(page) for page in inside] == ["Tide Ann", "", "Words 3", ""]
    assert (made["pages"], made["warnings"], made["cover"]["spine_inches"]) == (4, [], 0.5)
    for page, wide in [*((page, 612) for page in inside), (cover, 2 * 612 + 36)]:
        assert page.get_mediabox() == page.get_bleedbox(fallback_ok=False) == (0, 0, wide + 18, 630)
        assert page.get_trimbox(fallback_ok=False) == (9, 9, wide + 9, 621)
    assert (abs(np.asarray(inside[1].render().to_pil().convert("RGB")).astype(int) - (20, 40, 200)) < 6).all()
    assert [each.get_px_size() for each in inside[1].get_objects([3])] == [(2625, 2625)]
    assert left_of(cover, "Blurb") < 621 < left_of(cover, "·") < 657
    assert [(left, right, top) for left, _, right, top in frames_of(cover)] == [pytest.approx((657, 1278, 630))]


async def test_the_spine_grows_with_the_pages_and_the_binding_can_go_without_bleed(book):
    made = await book("make_pdf", pages=[{"text": "Hi"}] * 4, page_multiple=4, inside_bleed=False, **FOR_PRINT)
    assert (made["pages"], made["cover"]["spine_inches"]) == (8, 0.018)
    assert [page.get_mediabox() for page in pages_of(made)[:2]] == [(9, 0, 630, 630), (0, 0, 621, 630)]
    assert text_of(pages_of(made["cover"])[0]) == "Tide"


async def test_what_would_print_badly_is_named(book, folder):
    Image.new("RGB", (1500, 1200)).save(folder / "small.jpg")
    Image.new("RGB", (3000, 5000)).save(folder / "tall.jpg")
    Image.new("RGB", (3100, 2400)).save(folder / "good.jpg")
    pages = [{"image": name} for name in ("good.jpg", "small.jpg", "tall.jpg")]

    made = await book("make_pdf", title="T", pages=pages, layout="full", separate_cover=True)

    no_bleed, small, tall = made["warnings"]
    assert "no bleed" in no_bleed
    assert small.startswith("Page 2: small.jpg prints at 150 ppi") and "3000 by 2400 pixels" in small
    assert tall.startswith("Page 3: only 48% of the height of tall.jpg")


async def test_photos_share_a_page_whole_and_apart(book, folder):
    sizes = [(400, 300), (300, 400), (900, 200), (300, 300), (200, 500), (400, 300)]
    for number, size in enumerate(sizes):
        Image.new("RGB", size).save(folder / f"{number}.png")
    pages = [{"images": [f"{n}.png" for n in range(count)], "text": "A day"} for count in range(1, 7)]

    for count, page in enumerate(pages_of(await book("make_pdf", title="T", pages=pages, layout="framed"))[1:], 1):
        frames, text = frames_of(page), page.get_textpage().get_charbox(0)
        shapes = [(right - left) / (top - bottom) for left, bottom, right, top in frames]
        assert shapes == pytest.approx([width / height for width, height in sizes[:count]], rel=0.01)
        assert all(
            left >= 50 and right <= 670 and text[3] < bottom and top <= 526 for left, bottom, right, top in frames
        )
        assert all(a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1] for a, b in combinations(frames, 2))


@pytest.mark.parametrize("layout", ["full", "above", "beside", "framed"])
async def test_no_layout_loses_long_text(book, picture, layout):
    words = [f"w{number}" for number in range(700)]
    made = await book("make_pdf", title="T", pages=[{"image": picture, "text": " ".join(words)}], layout=layout)
    assert [word for page in pages_of(made) for word in text_of(page).split() if word[0] == "w"] == words
    for page in pages_of(made)[1:]:
        text = page.get_textpage()
        lines = [text.get_rect(number) for number in range(text.count_rects())]
        for frame in frames_of(page):
            assert all(line[3] < frame[1] or line[0] > frame[2] for line in lines)


async def test_fonts_and_colours_are_those_asked_for(book, folder):
    file = require(next((path for name, path, _ in installed_faces() if name == "DejaVu Serif"), None), "DejaVu")
    shutil.copy(file, folder / "mine.ttf")
    design = {"font": "dejavu sans mono", "heading_font": "mine.ttf", "paper_color": "black", "cover_color": "pink"}

    cover, page = pages_of(await book("make_pdf", title="T", pages=[{"heading": "H", "text": "Hello"}], **design))

    fonts = [each.get_font().get_base_name() for each in page.get_objects([1], textpage=page.get_textpage())]
    assert "DejaVuSerif" in fonts[0] and "DejaVuSansMono" in fonts[1]
    drawn = page.render(scale=2).to_pil().convert("RGB")
    assert drawn.getpixel((3, 3)) == (0, 0, 0) and drawn.convert("L").getextrema()[1] > 200
    assert cover.render().to_pil().convert("RGB").getpixel((3, 3)) == (255, 192, 203)


async def test_a_hebrew_book_runs_from_right_to_left_with_no_language_given(book, picture):
    pages = [{"text": f"{HEBREW}\n\nAnd English."}, {"image": picture, "text": HEBREW}]

    pdf = await book("make_pdf", pages=pages, **FOR_PRINT | {"title": "ספר"})
    epub = await book("make_epub", title="ספר", pages=pages)

    page = pages_of(pdf)[1]
    assert left_of(page, "ד") < left_of(page, "NASA") < left_of(page, "נ")
    assert left_of(page, "And") < left_of(page, "English") < 315 < left_of(page, "נ")
    assert frames_of(pages_of(pdf["cover"])[0])[0][0] == 0, "the front is on the left"
    with zipfile.ZipFile(epub["path"]) as archive:
        package, first = (ElementTree.fromstring(archive.read(f"book/{n}")) for n in ("package.opf", "page-1.xhtml"))
    assert package.find("{*}spine").get("page-progression-direction") == "rtl"
    assert package.find(".//{*}language").text == "he"
    assert [each.get("dir") for each in first.findall(".//{*}p")] == ["rtl", "ltr"]
