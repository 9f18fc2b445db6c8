import av
import numpy as np
import pytest
from PIL import Image

from tests.support import footage
from tests.support.footage import RATE, frames, loudness, lufs, samples, sound, video

SPEAKS = "(between(t,1,2)+between(t,2.3,3)+between(t,5,6))"


def spans(*pairs):
    return [{"start": start, "end": end} for start, end in pairs]


def times(records):
    return [moment for record in records for moment in (record["start"], record["end"])]


def counting(folder, seconds, rate=25):
    """Each frame's two greys tell its number, and every fifth frame begins with a beep."""
    picture = f"color=s=32x32:r={rate}:d={seconds},format=gray,geq=lum='30*if(lt(X,16),mod(N,8),mod(floor(N/8),5))'"
    beeps = f"aevalsrc='0.8*sin(6000*t)*between(mod(t,5/({rate})),0.006,0.02)':d={seconds}:s=44100"
    path = folder / "counting.mp4"
    footage.ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", beeps, "-pix_fmt", "yuv420p", f"file:{path}")
    return str(path)


def numbers_shown(film):
    return [round(pixels[16, 4, 0] / 30) + 8 * round(pixels[16, 28, 0] / 30) for _, pixels in frames(film)]


@pytest.mark.parametrize(("voice", "noise"), [(0.5, 0), (0.5, 0.03), (0.008, 0.0002)], ids=["clean", "noisy", "faint"])
async def test_silences_are_found_whatever_the_level_of_the_recording(ffmpeg, folder, voice, noise):
    talk = sound(folder / "a.wav", f"aevalsrc='{voice}*sin(2000*t)*{SPEAKS}+{noise}*(2*random(0)-1)':d=7.5")
    found = await ffmpeg("find_silence", file=talk)
    assert times(found["silences"]) == pytest.approx([0, 1, 3, 5, 6, 7.5], abs=0.05)
    assert times(found["parts"]) == pytest.approx([0.8, 3.2, 4.8, 6.2], abs=0.05)


async def test_a_recording_with_no_pause_is_one_part_and_a_silent_one_has_none(ffmpeg, folder):
    steady = await ffmpeg("find_silence", file=sound(folder / "a.wav", "sine=d=2"))
    silent = await ffmpeg("find_silence", file=sound(folder / "b.wav", "anullsrc=d=2"))
    assert (steady["silences"], steady["parts"]) == ([], spans((0, 2)))
    assert (silent["silences"], silent["parts"]) == (spans((0, 2)), [])


async def test_three_hundred_parts_keep_their_frames_and_their_sound_in_step(ffmpeg, folder):
    rate = 30000 / 1001
    parts = spans(*((first / rate, (first + 3) / rate) for first in range(5, 1505, 5)))

    film = await ffmpeg("keep_parts", file=counting(folder, 52, "30000/1001"), parts=parts)

    assert numbers_shown(film) == [(first + n) % 40 for first in range(5, 1505, 5) for n in range(3)]
    assert [time for time, _ in frames(film)] == pytest.approx(np.arange(900) / rate, abs=0.001)
    loud = np.flatnonzero(np.abs(samples(film)) > 0.3)
    beeps = loud[np.diff(loud, prepend=-RATE) > RATE / 20] / RATE
    assert beeps == pytest.approx(np.arange(300) * 3 / rate + 0.006, abs=0.003)


async def test_parts_come_in_the_order_given_and_overlapping_ones_come_once(ffmpeg, folder):
    parts = spans((1, 1.2), (1.12, 1.28), (1.52, 9), (0, 0.04))
    cues = [{"text": "First", "start": 0, "end": 0.04}]
    film = await ffmpeg("keep_parts", file=counting(folder, 1.6), parts=parts, cues=cues)
    assert numbers_shown(film) == [*range(25, 32), 38, 39, 0]
    assert film["cues"] == [{"text": "First", "start": 0.36, "end": 0.4}]
    assert "Part 2 runs from 500" in await ffmpeg.refusal(
        "keep_parts", file=film["path"], parts=spans((0, 1), (500, 900))
    )


async def test_subtitles_move_with_the_parts_of_a_sound(ffmpeg, folder):
    said = {"Sliver": (0, 1.1), "Kept": (1.2, 1.8), "Cut out": (3.2, 4.5), "Across": (2.5, 5.5), "Late": (8, 9)}
    cues = [{"text": text, "start": start, "end": end} for text, (start, end) in said.items()]
    talk = sound(folder / "a.flac", "sine=d=7")

    cut = await ffmpeg("keep_parts", file=talk, parts=spans((1, 3), (5, 6)), cues=cues, loudness=-18)

    assert (cut["name"], cut["duration"]) == ("cut.wav", 3)
    assert [tuple(cue.values()) for cue in cut["cues"]] == [("Kept", 0.2, 0.8), ("Across", 1.5, 2.5)]
    assert lufs(cut) == pytest.approx(-18, abs=0.5)


async def test_unlike_sounds_become_one_tagged_mp3_at_even_loudness(ffmpeg, folder, picture):
    jingle = sound(folder / "jingle.ogg", "aevalsrc='0.9*sin(3000*t)|0.9*sin(4000*t)':d=2:s=44100")
    murmur = sound(folder / "murmur.wav", "aevalsrc='0.01*sin(3000*t)':d=2:s=8000")
    title = "-Zoë's 夜; a=b \\n 100%"
    cues = [[], [{"text": "Hello", "start": 0.5, "end": 9}], []]

    show = await ffmpeg(
        "combine_audio", files=[jingle, murmur, jingle], gap=0.5, cues=cues, title=title, artist="Ann", cover=picture
    )

    assert show["name"] == "audio.mp3" and show["starts"] == pytest.approx([0, 2.5, 5], abs=0.02)
    assert times(show["cues"]) == pytest.approx([3, 4.5], abs=0.02)
    assert [lufs(show, start, 2) for start in show["starts"]] == pytest.approx([-16] * 3, abs=0.7)
    assert loudness(samples(show), 2.1, 2.4) < 0.001
    with av.open(show["path"]) as container:
        assert (container.metadata["title"], container.metadata["artist"]) == (title, "Ann")
        assert next(container.decode(video=0)).width == Image.open(folder / picture).width
    assert "cannot hold a cover" in await ffmpeg.refusal("combine_audio", files=[jingle], cover=picture, output="a.wav")
    assert "2 files and 3 lists" in await ffmpeg.refusal("combine_audio", files=[jingle, murmur], cues=cues)


async def test_a_quiet_recording_with_a_bang_is_raised_without_clipping(ffmpeg, folder):
    talk = sound(folder / "a.wav", "aevalsrc='sin(3000*t)*(0.02+0.9*between(t,2,2.003))':d=4")
    show = await ffmpeg("combine_audio", files=[talk], output="show.wav")
    with av.open(show["path"]) as container:
        assert max(np.abs(frame.to_ndarray()).max() for frame in container.decode(audio=0)) < 0.82 * 32768
    assert lufs(show) == pytest.approx(-16, abs=0.5)


async def test_a_film_gets_even_loudness_unless_told_not_to(ffmpeg, folder):
    clips = [video(folder / f"{n}.mp4", sound=f"aevalsrc='{n}*sin(3000*t)':d=1") for n in (0.9, 0.02, 0.0003)]
    cues = [[], [{"text": "Second", "start": 0.1, "end": 0.5}], []]

    even = await ffmpeg("combine_videos", videos=clips, cues=cues)
    uneven = await ffmpeg("combine_videos", videos=clips, loudness=None)

    assert [lufs(even, start, 0.9) for start in (0, 1.05)] == pytest.approx([-16, -16], abs=0.7)
    assert loudness(samples(even), 2.2, 2.8) < 0.001, "hiss is not raised"
    assert lufs(uneven, 0, 0.9) - lufs(uneven, 1.05, 0.9) > 30
    assert not even["reencoded"] and times(even["cues"]) == [1.1, 1.5]
