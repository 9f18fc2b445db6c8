"""Photos as cameras and print shops save them, through every tool that reads a picture."""

from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageCms, ImageDraw

from paws_common.media.integrity import decode_whole
from paws_common.media.measures import measure
from paws_common.media.pictures import learn_heif
from paws_common.media.views import views
from paws_extensions.kit.studio.lettering import direction
from tests.support.parts import require

PROFILES = Path("/usr/share/color/icc/ghostscript")
GREEN, SKIN = (0x20, 0xB0, 0x40), (224, 172, 138)


def near(found, wanted, within=8):
    return max(abs(int(a) - b) for a, b in zip(found, wanted, strict=False)) <= within


def middle(picture):
    return picture.convert("RGB").getpixel((picture.width // 2, picture.height // 2))


def first_page(record, number=0):
    with pypdfium2.PdfDocument(record["path"]) as document:
        return document[number].render().to_pil().convert("RGB")


def portrait(path, head_at=(0.5, 0.25)):
    """Two by three, with a round head against a plain wall. Gives the head's width over the picture's."""
    photo = Image.new("RGB", (800, 1200), (90, 110, 140))
    x, y = head_at[0] * 800, head_at[1] * 1200
    ImageDraw.Draw(photo).rectangle((x - 200, y + 150, x + 200, 1200), fill=(30, 30, 30))
    ImageDraw.Draw(photo).ellipse((x - 150, y - 150, x + 150, y + 150), fill=SKIN)
    photo.save(path)


def head_is_whole(picture):
    rows, columns = np.nonzero((abs(np.asarray(picture.convert("RGB")).astype(int) - SKIN) < 8).all(axis=2))
    return np.ptp(rows) == pytest.approx(np.ptp(columns), rel=0.03) and rows.min() > 0


@pytest.mark.parametrize(
    ("profile", "mode", "name", "drawn", "seen"),
    [
        ("default_cmyk.icc", "CMYK", "print.jpg", GREEN, (0x24, 0xAF, 0x55)),
        ("default_cmyk.icc", "CMYK", "print.tif", GREEN, (0x24, 0xAF, 0x55)),
        ("rommrgb.icc", "RGB", "wide.png", GREEN, GREEN),
        ("a98.icc", "RGB", "phone.heic", GREEN, GREEN),
        ("ps_gray.icc", "L", "grey.png", (128,) * 3, (128,) * 3),
    ],
)
async def test_a_profile_is_used_wherever_a_picture_goes(image, book, folder, profile, mode, name, drawn, seen):
    learn_heif()
    own = require((PROFILES / profile).exists() and str(PROFILES / profile), "Ghostscript's colour profiles")
    stored = ImageCms.profileToProfile(Image.new("RGB", (64, 64), drawn), ImageCms.createProfile("sRGB"), own, 0, mode)
    assert not near(middle(stored), seen), "without its profile it must look different"
    stored.save(folder / name, icc_profile=Path(own).read_bytes(), quality=95)

    resized = await image("resize", image=name, width=32)
    in_svg = await image("render_svg", svg=f'<svg viewBox="0 0 9 9"><image href="{name}" width="9" height="9"/></svg>')
    in_pdf = await book("make_pdf", title="T", pages=[{"image": name}])
    (viewed,) = views(folder / name, measure(folder / name), count=1, side=32)

    for picture in (Image.open(resized["path"]), Image.open(in_svg["path"]), first_page(in_pdf, 1), viewed.picture):
        assert near(middle(picture), seen)


@pytest.mark.parametrize(
    ("primaries", "transfer", "stored", "seen"),
    [(12, 13, (86, 173, 78), GREEN), (9, 16, (148,) * 3, (255,) * 3), (9, 18, (191,) * 3, (255,) * 3)],
    ids=["Display P3", "PQ", "HLG"],
)
async def test_a_heic_that_names_its_colours_by_number_keeps_them(image, folder, primaries, transfer, stored, seen):
    learn_heif()
    signal = {"color_primaries": primaries, "transfer_characteristics": transfer}
    Image.new("RGB", (64, 64), stored).save(folder / "camera.heic", quality=95, **signal)
    assert near(middle(Image.open((await image("resize", image="camera.heic"))["path"])), seen, within=12)


async def test_a_damaged_profile_is_passed_over_and_transparency_is_kept(image, folder):
    Image.new("RGBA", (8, 8), (*GREEN, 100)).save(folder / "a.png", icc_profile=b"not a profile")
    assert Image.open((await image("resize", image="a.png"))["path"]).getpixel((4, 4)) == (*GREEN, 100)


async def test_a_heic_photo_is_read_upright_and_a_cut_one_is_refused(image, folder):
    learn_heif()
    photo, on_its_side = Image.new("RGB", (128, 64), "blue"), Image.Exif()
    photo.paste("red", (0, 0, 64, 64))
    on_its_side[0x0112] = 6
    photo.save(folder / "IMG_1.HEIC", exif=on_its_side.tobytes())
    (folder / "cut.heic").write_bytes((folder / "IMG_1.HEIC").read_bytes()[:-60])

    info, made = measure(folder / "IMG_1.HEIC"), await image("resize", image="IMG_1.HEIC")

    decode_whole(folder / "IMG_1.HEIC", "heic")
    assert (info.kind, info.width, info.height) == ("picture", 64, 128) == ("picture", made["width"], made["height"])
    assert near(Image.open(made["path"]).getpixel((32, 20)), (255, 0, 0))
    assert "cut.heic cannot be read" in await image.refusal("resize", image="cut.heic")


@pytest.mark.parametrize("head_at", [(0.5, 0.15), (0.5, 0.25), (0.3, 0.36)])
async def test_a_crop_keeps_a_portraits_head(image, folder, head_at):
    portrait(folder / "me.png", head_at)
    made = await image("resize", image="me.png", width=640, height=360, fit="cover")
    assert head_is_whole(Image.open(made["path"]))


@pytest.mark.parametrize("size", ["10x8in", "8.5x8.5in", "a5"])
async def test_a_cover_keeps_a_portraits_head(book, folder, size):
    portrait(folder / "me.png")
    made = await book("make_pdf", title="Me", pages=[{"text": "Hi"}], cover="me.png", size=size)
    assert head_is_whole(first_page(made))


async def test_a_focus_chooses_what_a_crop_keeps(image, book, folder):
    portrait(folder / "low.png", (0.3, 0.75))
    focus = {"x": 0.3, "y": 0.75}

    covered = await image("resize", image="low.png", width=640, height=360, fit="cover", focus=focus)
    cut = await image("crop", image="low.png", width=400, height=400, focus=focus)
    bound = await book("make_pdf", title="T", pages=[{"image": "low.png", "layout": "full", "focus": focus}])

    assert all(map(head_is_whole, [Image.open(covered["path"]), Image.open(cut["path"]), first_page(bound, 1)]))
    assert "only one" in await image.refusal("crop", image="low.png", width=9, height=9, left=1, focus=focus)


@pytest.mark.parametrize(
    ("text", "way"),
    [
        ("אני אוהב את NASA מאוד.", "rtl"),
        ("NASA היא סוכנות החלל", "rtl"),
        ("«مرحبا» Microsoft", "rtl"),
        ("שלום means both hello and peace", "ltr"),
        ("1, 2, 3!", "ltr"),
    ],
)
def test_a_text_runs_the_way_of_most_of_its_words(text, way):
    assert direction(text) == way
