from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import footage
from tests.support.footage import RATE, frames, loudness, samples, sound, strongest_colour, video


@pytest.fixture
def turning(folder):
    """Two seconds of red whose last frame alone is blue, with sound that goes on."""
    picture = "color=red:s=64x48:d=2,drawbox=c=blue:t=fill:enable='eq(n,49)'"
    footage.ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", "sine=d=3", f"file:{folder}/turning.mp4")
    return "turning.mp4"


async def test_the_last_frame_is_the_very_last(ffmpeg, turning):
    frame = await ffmpeg("last_frame", video=turning)
    assert (frame["name"], frame["width"], frame["height"]) == ("frame.png", 64, 48)
    assert strongest_colour(np.asarray(Image.open(frame["path"]))) == "blue"


async def test_trimming_is_exact(ffmpeg, folder, turning):
    part = await ffmpeg("trim", file=turning, start=1.6, end=2)
    assert [strongest_colour(pixels) for _, pixels in frames(part)] == ["red"] * 9 + ["blue"]
    assert "lasts 3.0" in await ffmpeg.refusal("trim", file=turning, start=5)
    tone = await ffmpeg("trim", file=sound(folder / "a.mp3", "sine=d=2"), end=0.5)
    assert (tone["name"], tone["duration"]) == ("trimmed.wav", pytest.approx(0.5, abs=0.01))


@pytest.mark.parametrize("format", ["webm", "mov", "mkv", "gif", "mp3", "wav", "m4a", "flac", "ogg"])
async def test_converting_gives_the_format_of_the_name(ffmpeg, folder, format):
    source = video(folder / "v.mp4", sound="sine=d=1", options=["-vf", "noise=alls=20:allf=t"])
    made = await ffmpeg("convert", file=source, output=f"out.{format}", width=32)
    found = await ffmpeg("probe", file=made["path"])
    assert (found["format"], found["duration"]) == (format, pytest.approx(1, abs=0.1))
    assert (found["width"], found["height"]) == ((32, 24) if format in ("webm", "mov", "mkv", "gif") else (None, None))
    assert found["has_audio"] == (format != "gif")


async def test_music_is_looped_and_ducked_under_speech(ffmpeg, folder):
    spoken = video(folder / "v.mp4", seconds=8, sound="aevalsrc='0.4*sin(2*PI*300*t)*between(t,2,4)':d=8")
    music = sound(folder / "music.wav", "sine=2000:d=1")

    def music_level(signal, second):
        return np.abs(np.fft.rfft(signal[int(second * RATE) :][: RATE // 2]))[990:1010].max()

    film = await ffmpeg("add_audio", video=spoken, audio=music, loop=True)
    heard = samples(film)
    assert film["duration"] == pytest.approx(8, abs=0.05)
    assert music_level(heard, 3.2) < music_level(heard, 1.2) / 3
    assert music_level(heard, 5.3) == pytest.approx(music_level(heard, 1.2), rel=0.2)
    assert loudness(heard, 3, 3.5) == pytest.approx(loudness(samples({"path": spoken}), 3, 3.5), rel=0.1)
    replaced = await ffmpeg("add_audio", video=spoken, audio=music, replace=True)
    assert loudness(samples(replaced), 2, 4) < 0.001


async def test_a_name_that_is_taken_is_left_alone(ffmpeg, folder, turning):
    before = (folder / turning).read_bytes()
    assert (await ffmpeg("trim", file=turning, end=1, output=turning))["name"] == "turning-2.mp4"
    assert (folder / turning).read_bytes() == before


@pytest.mark.parametrize(
    "listing",
    [
        "ffconcat version 1.0\nfile inner.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\ninner.ts\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
async def test_a_playlist_is_not_followed_whatever_its_name(ffmpeg, folder, listing):
    video(folder / "inner.ts")
    for name in ("list.mp4", "list.m3u8"):
        (folder / name).write_text(listing, encoding="utf-8")
        assert "Playlists are not followed" in await ffmpeg.refusal("convert", file=name, output="out.mp4")


async def test_only_granted_local_files_are_used(ffmpeg, folder, turning, picture):
    outside = video(folder.parent / "outside.mp4")
    assert "not a path" in await ffmpeg.refusal("last_frame", video=Path(outside).as_uri())
    assert "There is no file" in await ffmpeg.refusal("last_frame", video=f"concat:{turning}")
    assert "outside the workspace" in await ffmpeg.refusal("last_frame", video=outside)
    assert "outside the workspace" in await ffmpeg.refusal("last_frame", video=turning, output="../frame.png")
    assert "End the name with" in await ffmpeg.refusal("convert", file=turning, output="list.m3u8")
    assert "make_clip" in await ffmpeg.refusal("combine_videos", videos=[picture])


async def test_empty_speech_fails_the_step(ffmpeg, folder, picture):
    header = Path(sound(folder / "a.wav", "sine=d=1")).read_bytes()[:78]
    (folder / "bare.wav").write_bytes(header)
    assert "bare.wav" in await ffmpeg.refusal("make_clip", image=picture, audio="bare.wav")
    assert "no sound" in await ffmpeg.refusal("make_clip", image=picture, audio=video(folder / "mute.mp4"))
