from pathlib import Path

import numpy as np
import pytest

from tests.support.footage import frames, video

TWO = [{"text": "First half\nsecond half", "start": 0, "end": 0.9}, {"text": "1984", "start": 1, "end": 2}]
FILES = {
    "gap.srt": "1\n00:00:00,000 --> 00:00:00,900\nFirst half\n\nsecond half\n\n2\n00:00:01 --> 00:00:02\n1984\n",
    "crowded.srt": "1\n0:0:0.0-->0:0:0.9 X1:5\n{\\an8}<i>First half</i><br>second half\n2\n0:0:1 -> 0:0:2\n1984",
    "spaced.srt": "1\n\n00:00,0 --> 00:00,9\n\nFirst half\n\nsecond half\n\n\n2\n\n00:01 --> 00:02\n\n1984\n\n",
    "unnumbered.srt": "00:00:01,000 --> 00:00:02,000\n1984\n\n00:00:00,000 --> 00:00:00,900\nFirst half\nsecond half\n",
    "named.vtt": "WEBVTT\n\n00:00.000 --> 00:00.900\n<v Ann>First half\nsecond half\n\nNOTE check\nthis\n\n"
    "the year\n00:01.000 --> 00:02.000 line:0\n1984\n",
    "styled.ass": "[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\n\n[Events]\n"
    "Dialogue: 0,0:00:00.00,0:00:00.90,Default,,0,0,0,,{\\i1}First half\\Nsecond half\n"
    "Comment: 0,0:00:00.00,0:00:00.90,Default,,0,0,0,,Unseen\nDialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,1984\n",
}


def lettering(film):
    """The rows and columns of the white pixels in the first frame."""
    return np.nonzero(frames(film)[0][1].min(axis=2) > 150)


@pytest.mark.parametrize("name", FILES)
async def test_subtitles_are_read_however_they_were_saved(ffmpeg, folder, name):
    (folder / name).write_text(FILES[name], encoding="utf-8")
    assert await ffmpeg("read_subtitles", file=name) == {"text": "First half second half 1984", "cues": TWO}


@pytest.mark.parametrize("timing", ["00:00:01,000 --> soon", "00:00:01,000 -->", "-00:00:01,000 --> 00:00:02,000"])
async def test_a_faulty_time_is_named_and_not_shown_as_text(ffmpeg, folder, timing):
    (folder / "a.srt").write_text(f"1\n00:00:00,000 --> 00:00:01,000\nOne\n\n2\n{timing}\nTwo\n", encoding="utf-8")
    assert "Line 6 of a.srt" in await ffmpeg.refusal("read_subtitles", file="a.srt")


@pytest.mark.parametrize("name", ["out.srt", "out.vtt"])
async def test_exported_subtitles_read_back_as_typed(ffmpeg, name):
    cues = [*TWO, {"text": "{laughs} C:\\new & 1 < 2 夜", "start": 3599.5, "end": 3600.25}]
    saved = await ffmpeg("write_subtitles", cues=cues, output=name)
    assert (await ffmpeg("read_subtitles", file=name))["cues"] == cues
    assert "3\n00:59:59,500 --> 01:00:00,250\n" in Path(saved["path"]).read_text(encoding="utf-8").replace(".", ",")


async def test_captions_go_where_they_are_told_and_as_large(ffmpeg, folder):
    clip = video(folder / "v.mp4", "blue", 0.04, "640x360")
    cues = [{"text": "Here", "start": 0, "end": 1}]

    async def drawn(tool="add_subtitles", **options):
        return lettering(await ffmpeg(tool, video=clip, cues=cues, **options))

    rows, columns = await drawn(burn=True)
    assert rows.min() > 320
    assert (await drawn(burn=True, caption_position="top"))[0].max() < 40
    large = await drawn(burn=True, caption_position="middle", caption_size=2)
    assert (large[0].mean(), np.ptp(large[1])) == pytest.approx((180, 2 * np.ptp(columns)), abs=5)
    assert 480 < (await drawn("reframe", width=360, height=640))[0].max() < 544, "clear of a phone's buttons"
    assert "burn: true" in await ffmpeg.refusal("add_subtitles", video=clip, cues=cues, caption_position="top")


@pytest.mark.parametrize("caption", ["אני אוהב את NASA מאוד.", "أنا أحب NASA كثيرا."])
async def test_a_caption_in_hebrew_or_arabic_ends_on_the_left(ffmpeg, picture, caption):
    clip = await ffmpeg("make_clip", image=picture, caption=caption, caption_size=2, seconds=0.04)
    rows, columns = lettering(clip)
    full_stop, first_letter = rows[columns < columns.min() + 10], rows[columns > columns.max() - 10]
    assert np.ptp(full_stop) < 10 < np.ptp(first_letter)
