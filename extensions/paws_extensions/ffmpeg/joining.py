"""Joins clips so that sound and picture cannot drift apart, however many there are.

Compressed sound comes in blocks that never end where the picture does, so joining it as it is gains a few
milliseconds a clip. Here each clip becomes a whole number of frames and exactly the samples that go with them, and
the sound is encoded once at the end. At most two clips are open at a time, so memory does not grow with the film.
"""

import math
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from anyio import to_thread

from paws_extensions.ffmpeg.program import AAC, H264, SAMPLE_RATE, STEREO, STREAMABLE, TAG_BT709, TO_BT709, Job
from paws_extensions.ffmpeg.sources import Source
from paws_schemas.errors import UsageError

SOUND_OVERHANG = 0.1  # Seconds of sound past the last frame that count as an encoder's padding, and are cut.
REORDERED_FRAMES = 3  # A shorter piece cannot be timed like its neighbours if frames are stored out of order.
_RAW_SOUND = ["-f", "s16le", "-ar", str(SAMPLE_RATE), "-ac", "2"]


@dataclass(frozen=True)
class _Piece:
    """A clip without its first `skip` frames, which the piece before has shown, fading into `following`."""

    clip: Source
    skip: int
    frames: int
    following: Source | None


@dataclass(frozen=True)
class _Film:
    width: int
    height: int
    rate: Fraction
    overlap: int
    has_sound: bool
    picture_codec: list[str] | None
    """None where the clips' own packets are kept."""

    def samples(self, frames: int) -> int:
        return round(frames * SAMPLE_RATE / self.rate)

    def seconds(self, frames: int) -> float:
        return round(float(frames / self.rate), 6)


async def join(job: Job, clips: Sequence[Source], crossfade: float, target: Path) -> bool:
    """Tells whether the picture had to be encoded again."""
    film, pieces = _lay_out(clips, crossfade)
    total = sum(piece.frames for piece in pieces)
    share = 0.9 if film.picture_codec else 0.4
    listing, done = [], 0
    for number, piece in enumerate(pieces):
        end = done + piece.frames
        arguments = _cut(film, piece, film.samples(end) - film.samples(done), f"piece-{number}.mp4")
        await job.part(share * done / total, share * end / total).run(arguments, film.seconds(piece.frames))
        if film.has_sound:
            await to_thread.run_sync(_append, job.folder / "piece.pcm", job.folder / "film.pcm")
        listing.append(f"file piece-{number}.mp4\nduration {film.seconds(end) - film.seconds(done):.6f}\n")
        done = end
    (job.folder / "pieces.txt").write_text("".join(listing), encoding="ascii")
    arguments = ["-f", "concat", "-auto_convert", "0", "-i", "pieces.txt"]
    if film.has_sound:
        arguments += [*_RAW_SOUND, "-i", "film.pcm", *AAC]
    await job.part(share, 1).run([*arguments, "-c:v", "copy", *STREAMABLE, f"file:{target}"], film.seconds(total))
    return film.picture_codec is not None


def _lay_out(clips: Sequence[Source], crossfade: float) -> tuple[_Film, list[_Piece]]:
    """The film takes the commonest size and frame rate, the earliest if several are as common."""
    tracks = [clip.picture for clip in clips]
    width, height = Counter((track.width, track.height) for track in tracks).most_common(1)[0][0]
    rate = Counter(track.rate for track in tracks).most_common(1)[0][0]
    overlap = round(crossfade * rate) if len(clips) > 1 else 0
    pieces = []
    for number, clip in enumerate(clips):
        # Speech that outlasts the picture is kept, over the last frame.
        overhangs = clip.duration > clip.picture.end + SOUND_OVERHANG
        frames = math.ceil(clip.duration * rate) if overhangs else max(1, round(clip.picture.end * rate))
        skip = overlap if number else 0
        following = clips[number + 1] if overlap and number + 1 < len(clips) else None
        if frames - skip < max(1, overlap if following else 0):
            raise UsageError(
                "crossfade_too_long",
                f"{clip.path.name} lasts {clip.duration:.2f} seconds, too short for cross-fades of {crossfade}.",
                "Shorten crossfade to under half of the shortest clip.",
            )
        pieces.append(_Piece(clip, skip, frames - skip, following))
    brief = any(piece.frames < REORDERED_FRAMES for piece in pieces)
    alike = tracks[0].encoding is not None and len({track.encoding for track in tracks}) == 1
    whole = not overlap and all(piece.frames == piece.clip.picture.frames for piece in pieces)
    codec = None if alike and whole and not brief else [*H264, *(["-bf", "0"] if brief else [])]
    has_sound = any(clip.sound_end for clip in clips)
    return _Film(width + width % 2, height + height % 2, rate, overlap, has_sound, codec), pieces


def _cut(film: _Film, piece: _Piece, samples: int, name: str) -> list[str]:
    """The arguments that write a piece's picture to `name` and its sound to piece.pcm."""
    inputs = [*piece.clip.arguments, *(piece.following.arguments if piece.following else [])]
    graphs = []
    if film.picture_codec:
        graphs.append(_picture_graph(film, piece))
        outputs = ["-map", "[v]", *film.picture_codec, "-r", str(film.rate)]
    else:
        outputs = ["-map", f"0:{piece.clip.picture.index}", "-c:v", "copy"]
    timescale = film.rate.numerator * math.ceil(10_000 / film.rate.numerator)
    outputs += ["-map_chapters", "-1", "-video_track_timescale", str(timescale), name]
    if film.has_sound:
        graphs.append(_sound_graph(film, piece, samples))
        outputs += ["-map", "[a]", *_RAW_SOUND, "piece.pcm"]
    return [*inputs, *(["-filter_complex", ";".join(graphs)] if graphs else []), *outputs]


def _picture_graph(film: _Film, piece: _Piece) -> str:
    def alike(number: int, clip: Source, skip: int, frames: int) -> str:
        track = clip.picture
        scale = min(film.width / track.width, film.height / track.height)
        width, height = (max(2, 2 * round(side * scale / 2)) for side in (track.width, track.height))
        return (
            f"[{number}:{track.index}]fps={film.rate}:start_time=0,scale={width}:{height}:{TO_BT709},format=yuv420p,"
            f"pad={film.width}:{film.height}:-1:-1,setsar=1,tpad=stop=-1:stop_mode=clone,"
            f"trim=start_frame={skip}:end_frame={skip + frames},setpts=PTS-STARTPTS,fps={film.rate}"
        )

    # A frame to spare, since some versions of fps and xfade drop the last one.
    graph = alike(0, piece.clip, piece.skip, piece.frames + 1)
    if piece.following:
        graph += (
            f"[old];{alike(1, piece.following, 0, film.overlap + 2)}[new];[old][new]xfade="
            f"duration={film.seconds(film.overlap):.6f}:offset={film.seconds(piece.frames - film.overlap):.6f}"
        )
    return f"{graph},trim=end_frame={piece.frames},format=yuv420p,{TAG_BT709}[v]"


def _sound_graph(film: _Film, piece: _Piece, samples: int) -> str:
    def alike(number: int, clip: Source, skip: int, length: int) -> str:
        origin = f"[{number}:a:0]" if clip.sound_end else f"anullsrc=r={SAMPLE_RATE},"
        return f"{origin}{STEREO},apad,atrim=start_sample={skip}:end_sample={skip + length},asetpts=N/SR/TB"

    graph = alike(0, piece.clip, film.samples(piece.skip), samples)
    if piece.following:
        overlap = min(samples, film.samples(film.overlap))
        graph += (
            f",afade=out:curve=qsin:ss={samples - overlap}:ns={overlap}[fading];"
            f"{alike(1, piece.following, 0, overlap)},afade=in:curve=qsin:ns={overlap},"
            f"adelay={samples - overlap}S:all=1[rising];"
            f"[fading][rising]amix=duration=first:normalize=0,apad,atrim=end_sample={samples}"
        )
    return f"{graph}[a]"


def _append(piece: Path, whole: Path) -> None:
    with piece.open("rb") as source, whole.open("ab") as target:
        shutil.copyfileobj(source, target)
