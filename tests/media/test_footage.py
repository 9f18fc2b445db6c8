"""Video and photos as cameras and screen recorders really save them, and new frames for them."""

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.support import footage
from tests.support.footage import frames, has_caption, strongest_colour, video

COLOURS = [(208, 32, 32), (32, 176, 64), (32, 64, 208), (224, 172, 138), (240, 208, 32), (255, 255, 255)]
WORDS = [{"text": "Here", "start": 1.5, "end": 2.5}]


def card(folder, transfer=None, primaries="bt2020", name="hdr.mov", codec=("-pix_fmt", "yuv420p10le")):
    Image.fromarray(np.uint8([COLOURS])).resize((192, 108), Image.Resampling.NEAREST).save(folder / "card.png")
    filters = "scale=out_color_matrix=bt709,format=yuv420p,setparams=range=tv:colorspace=bt709"
    filters += ":color_primaries=bt709:color_trc=bt709"
    tags = ["bt709"] * 3
    if transfer:
        filters += f",zscale=t={transfer}:p={primaries}:m=bt2020nc:npl=203"
        tags = [transfer, primaries, "bt2020nc"]
    options = [
        word for pair in zip(("-color_trc", "-color_primaries", "-colorspace"), tags, strict=True) for word in pair
    ]
    source = ["-f", "image2", "-pattern_type", "none", "-loop", 1, "-r", 10, "-i", f"file:{folder}/card.png"]
    footage.ffmpeg(*source, "-t", 0.4, "-vf", filters, *options, *codec, f"file:{folder}/{name}")
    return name


def assert_true_colours(pixels):
    assert np.asarray(pixels, int)[20, 16::32, :3] == pytest.approx(np.array(COLOURS), abs=10)


@pytest.mark.parametrize(
    ("transfer", "primaries"), [("arib-std-b67", "bt2020"), ("smpte2084", "bt2020"), ("bt709", "smpte432")]
)
async def test_hdr_and_wide_colour_look_like_ordinary_video_in_every_edit(ffmpeg, folder, transfer, primaries):
    plain, hdr = card(folder, name="sdr.mp4", codec=()), card(folder, transfer, primaries)
    films = [
        await ffmpeg("combine_videos", videos=[plain, hdr]),
        await ffmpeg("convert", file=hdr, output="out.mp4"),
        await ffmpeg("keep_parts", file=hdr, parts=[{"start": 0.1, "end": 0.4}]),
        await ffmpeg("reframe", video=hdr, width=192, height=108),
    ]
    for film in films:
        assert_true_colours(frames(film)[-1][1])
        with av.open(film["path"]) as container:
            codec = container.streams.video[0].codec_context
            assert (codec.color_trc, codec.color_primaries, codec.colorspace) == (1, 1, 1), "BT.709"
    for name in ("last.png", "last.jpg"):
        assert_true_colours(Image.open((await ffmpeg("last_frame", video=hdr, output=name))["path"]))


@pytest.fixture(params=[("mp4", "-bf", "0"), ("mp4",), ("webm",)], ids=["mp4", "reordered", "webm"])
def screen(folder, request):
    """Red, and blue from the third second. Nothing moves, and so no frame is stored, from the first to the third."""
    suffix, *options = request.param
    picture = "color=red:s=320x180:r=10:d=5,drawbox=c=blue:t=fill:enable='gte(t,3)',select='lt(t,1)+gte(t,3)'"
    options += ["-fps_mode", "vfr", "-pix_fmt", "yuv420p"]
    footage.ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", "sine=d=5", *options, f"file:{folder}/s.{suffix}")
    return f"s.{suffix}"


async def test_a_caption_shows_while_a_screen_recording_stands_still(ffmpeg, screen):
    film = await ffmpeg("add_subtitles", video=screen, cues=WORDS, burn=True)
    shown = [time for time, pixels in frames(film) if has_caption(pixels)]
    assert (shown[0], shown[-1], film["duration"]) == pytest.approx((1.5, 2.45, 5), abs=0.07)


async def test_a_cut_that_starts_while_a_recording_stands_still_shows_what_was_on_screen(ffmpeg, screen):
    for film in (
        await ffmpeg("trim", file=screen, start=2, end=3.5),
        await ffmpeg("keep_parts", file=screen, parts=[{"start": 2, "end": 3.5}]),
    ):
        shown = [(time, strongest_colour(pixels)) for time, pixels in frames(film)]
        turn = next(time for time, colour in shown if colour == "blue")
        assert shown[0] == (0, "red") and (turn, film["duration"]) == pytest.approx((1, 1.5), abs=0.05)


async def test_a_brief_caption_shows_in_a_video_of_one_frame_a_second(ffmpeg, folder):
    slides = video(folder / "v.mp4", seconds=2, size="320x180", rate=1)
    film = await ffmpeg("add_subtitles", video=slides, cues=[{"text": "Here", "start": 0.2, "end": 0.6}], burn=True)
    assert [time for time, pixels in frames(film) if has_caption(pixels)] == pytest.approx([0.2, 0.3, 0.4, 0.5])


async def test_a_video_is_made_vertical_around_a_point_or_whole_over_a_blurred_copy(ffmpeg, folder):
    wide, size = card(folder, name="sdr.mp4", codec=()), {"width": 108, "height": 192}

    cropped = frames(await ffmpeg("reframe", video=wide, focus={"x": 0.25}, **size))
    whole = frames(await ffmpeg("reframe", video=wide, **size))[0][1]
    barred = frames(await ffmpeg("reframe", video=wide, fill="black", **size))[0][1]

    assert len(cropped) == 4 and cropped[0][1].shape == (192, 108, 3)
    assert cropped[0][1][96, [5, 54, 102]] == pytest.approx(np.array(COLOURS[:3]), abs=10)
    assert whole[96, 9::18] == pytest.approx(np.array(COLOURS), abs=12)
    assert 30 < whole[10].mean() < 100 and np.abs(np.diff(whole[10], axis=0)).max() < 15
    assert barred[10].max() < 10


@pytest.mark.parametrize(
    "options", [{}, {"crop": True}, {"width": 120, "height": 180}], ids=["wide", "cropped", "tall"]
)
async def test_a_portrait_keeps_its_head_to_the_end_of_the_zoom(ffmpeg, folder, options):
    photo = Image.new("RGB", (400, 600), (40, 60, 160))
    photo.paste((230, 40, 40), (150, 30, 250, 130))
    photo.save(folder / "portrait.jpg")
    clip = await ffmpeg("make_clip", image="portrait.jpg", seconds=0.2, **{"width": 320, "height": 180, **options})
    for _, pixels in frames(clip):
        rows, columns = np.nonzero(pixels[..., 0] > 170)
        assert rows.min() > 0 and np.ptp(rows) == pytest.approx(np.ptp(columns), abs=2)


async def test_a_clip_keeps_its_focus_in_view(ffmpeg, folder):
    photo = Image.new("RGB", (400, 600), (40, 60, 160))
    photo.paste((230, 40, 40), (360, 560, 390, 590))
    photo.save(folder / "corner.png")
    focus = {"x": 0.94, "y": 0.96}
    clip = await ffmpeg("make_clip", image="corner.png", focus=focus, seconds=0.2, width=320, height=180)
    assert all((pixels[..., 0] > 170).sum() > 500 for _, pixels in frames(clip))


@pytest.mark.parametrize(
    ("written", "taken"),
    [
        ({"DateTimeOriginal": "2026:07:04 09:30:00"}, "2026-07-04T09:30:00"),
        ({"DateTimeOriginal": "2026:07:04 09:30:00", "OffsetTimeOriginal": "+02:00"}, "2026-07-04T09:30:00+02:00"),
        ({"DateTimeOriginal": "2026:07:04 09:30:00", "OffsetTimeOriginal": "   :  "}, "2026-07-04T09:30:00"),
        ({"DateTimeOriginal": "0000:00:00 00:00:00"}, None),
        ({}, None),
    ],
)
async def test_a_photo_tells_when_it_was_taken(ffmpeg, folder, written, taken):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[name]: value for name, value in written.items()})
    if taken:
        exif[ExifTags.Base.DateTime] = "2026:12:01 10:00:00"
    for name in ("a.jpg", "a.png", "a.webp"):
        Image.new("RGB", (8, 8)).save(folder / name, exif=exif)
        assert (await ffmpeg("probe", file=name))["taken"] == taken


async def test_a_video_tells_when_it_was_taken(ffmpeg, folder):
    made = ["-metadata", "creation_time=2026-07-04T07:30:00Z"]
    apple = ["-movflags", "use_metadata_tags", "-metadata", "com.apple.quicktime.creationdate=2026-07-04T09:30:00+0200"]
    found = [
        (await ffmpeg("probe", file=video(folder / f"{number}.mov", options=options)))["taken"]
        for number, options in enumerate([made, [*made, *apple], []])
    ]
    assert found == ["2026-07-04T07:30:00+00:00", "2026-07-04T09:30:00+02:00", None]
