import av
import numpy as np
import pytest

from tests.support import footage
from tests.support.footage import RATE, frames, loudness, samples, strongest_colour, video

EXACT_TIMES = ["-fps_mode", "passthrough", "-enc_time_base:v", "1/1000", "-c:a", "pcm_s16le"]


def numbered_clip(path, number, count):
    """Its grey tells its number; a beep marks its start; its sound ends a little before or after its picture."""
    with av.open(str(path), "w") as container:
        picture, sound = container.add_stream("libx264", 25), container.add_stream("aac", 22_050, layout="mono")
        picture.width, picture.height, picture.pix_fmt = 32, 32, "yuv420p"
        for _ in range(count):
            container.mux(picture.encode(av.VideoFrame.from_ndarray(np.full((32, 32, 3), grey(number), np.uint8))))
        wave = np.zeros((1, count * 882 + number * 37 % 900 - 450), np.float32)
        wave[0, :900] = 0.8 * np.sin(np.arange(900) / 3)
        block = av.AudioFrame.from_ndarray(wave, "fltp", "mono")
        block.sample_rate, block.pts = 22_050, 0
        container.mux([*picture.encode(), *sound.encode(block), *sound.encode()])
    return str(path)


def grey(number):
    return 20 + number * 37 % 211


async def test_a_hundred_odd_clips_keep_their_order_and_their_sound_in_step(ffmpeg, folder):
    counts = [7 + number * 5 % 11 for number in range(100)]
    clips = [numbered_clip(folder / f"{number}.mp4", number, count) for number, count in enumerate(counts)]

    film = await ffmpeg("combine_videos", videos=clips, output="all.mp4")

    assert not film["reencoded"]
    shown = frames(film)
    assert [time for time, _ in shown] == pytest.approx(np.arange(sum(counts)) / 25, abs=0.001)
    assert [pixels.mean() for _, pixels in shown] == pytest.approx(np.repeat(grey(np.arange(100)), counts), abs=3)
    loud = np.flatnonzero(np.abs(samples(film)) > 0.3)
    beeps = loud[np.diff(loud, prepend=-RATE) > RATE / 10] / RATE
    assert beeps == pytest.approx(np.cumsum([0, *counts[:-1]]) / 25, abs=0.005)


async def test_unlike_clips_are_made_alike_and_decode_to_the_end(ffmpeg, folder):
    clips = [
        video(folder / "a.mp4", "red", sound="sine=d=1:r=44100"),
        video(folder / "b.webm", "green", size="90x160", rate=30),
        video(folder / "c.mkv", "blue", size="128x72", rate="24000/1001", sound="sine=d=1:r=8000"),
        video(folder / "d.avi", "red", rate=25),
    ]

    film = await ffmpeg("combine_videos", videos=clips)

    shown, heard = frames(film), samples(film)
    assert (film["reencoded"], film["width"], film["height"]) == (True, 64, 48)
    assert [strongest_colour(pixels) for _, pixels in shown] == list(np.repeat(["red", "green", "blue", "red"], 25))
    assert shown[30][1][24, 2].max() < 10, "an upright clip gets bars instead of being stretched"
    assert [loudness(heard, second + 0.1, second + 0.9) > 0.02 for second in range(4)] == [True, False, True, False]


async def test_padding_before_a_clips_first_frame_adds_no_frame(ffmpeg, folder):
    beep = "aevalsrc='0.8*sin(6000*t)*between(t,0.56,0.6)':d=1.06"
    late = video(folder / "a.mkv", sound=beep, options=["-vf", "settb=AVTB,setpts=PTS+0.06/TB", *EXACT_TIMES])
    film = await ffmpeg("combine_videos", videos=[late, late])
    assert len(frames(film)) == 50
    assert np.flatnonzero(np.abs(samples(film)[RATE:]) > 0.1)[0] / RATE == pytest.approx(0.5, abs=0.01)


async def test_clips_of_a_frame_or_two_lose_none(ffmpeg, folder):
    lengths = {"red": 0.4, "green": 0.04, "blue": 0.08}
    clips = [video(folder / f"{colour}.mp4", colour, seconds) for colour, seconds in lengths.items()]
    shown = frames(await ffmpeg("combine_videos", videos=[*clips, clips[0]]))
    assert [strongest_colour(p) for _, p in shown] == ["red"] * 10 + ["green"] + ["blue"] * 2 + ["red"] * 10
    assert [time for time, _ in shown] == pytest.approx(np.arange(23) / 25, abs=0.001)


async def test_speech_that_outlasts_its_picture_is_kept(ffmpeg, folder):
    clips = [video(folder / "a.mp4", "red", 1, sound="sine=d=2"), video(folder / "b.mp4", "blue")]
    film = await ffmpeg("combine_videos", videos=clips)
    assert film["duration"] == pytest.approx(3, abs=0.06)
    assert strongest_colour(frames(film)[45][1]) == "red"
    assert loudness(samples(film), 1.7, 1.9) > 0.02


async def test_a_film_from_a_phone_is_joined_upright(ffmpeg, folder):
    footage.ffmpeg("-i", f"file:{video(folder / 'flat.mp4')}", "-c", "copy", f"file:{folder}/phone.mp4")
    content = (folder / "phone.mp4").read_bytes()
    matrix = content.index(b"tkhd") + 44
    quarter_turn = np.array([0, 1 << 16, 0, -(1 << 16), 0], ">i4").tobytes()
    (folder / "phone.mp4").write_bytes(content[:matrix] + quarter_turn + content[matrix + 20 :])
    film = await ffmpeg("combine_videos", videos=["phone.mp4", "phone.mp4"])
    assert frames(film)[0][1].shape == (64, 48, 3)


async def test_a_crossfade_overlaps_the_clips(ffmpeg, folder):
    clips = [video(folder / f"{c}.mp4", c, sound=None if c == "lime" else "sine=d=1") for c in ("red", "lime", "blue")]

    film = await ffmpeg("combine_videos", videos=clips, crossfade=0.4)

    shown, heard = frames(film), samples(film)
    assert len(shown) == 75 - 2 * 10
    assert shown[20][1][24, 32] == pytest.approx([128, 128, 0], abs=35)
    assert [strongest_colour(shown[number][1]) for number in (14, 27, 41)] == ["red", "green", "blue"]
    assert loudness(heard, 1.03, 1.17) < 0.005 < loudness(heard, 0.9, 0.95) < loudness(heard, 0.2, 0.5) / 2
    assert loudness(heard, 1.7, 2.1) == pytest.approx(loudness(heard, 0.2, 0.5), rel=0.1)
    assert "too short" in await ffmpeg.refusal("combine_videos", videos=clips, crossfade=0.6)


async def test_a_clip_that_was_cut_short_is_named(ffmpeg, folder):
    whole = folder / "whole.mp4"
    footage.ffmpeg("-f", "lavfi", "-i", "testsrc=d=6:s=64x48", "-movflags", "+faststart", f"file:{whole}")
    (folder / "half.mp4").write_bytes(whole.read_bytes()[: whole.stat().st_size * 2 // 3])
    assert "half.mp4 is cut short" in await ffmpeg.refusal("combine_videos", videos=["whole.mp4", "half.mp4"])
    assert not (folder / "film.mp4").exists()
