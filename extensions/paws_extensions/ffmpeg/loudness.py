"""Brings recordings to one loudness, as EBU R 128 measures it.

Each gets a single gain, so its own soft and loud passages stay as they were. A limiter catches the peaks.
"""

from collections.abc import Sequence
from pathlib import Path

from paws_extensions.ffmpeg.program import STEREO, Job
from paws_extensions.ffmpeg.sources import Source

USUAL = -16.0  # LUFS, as podcasts and most video sites ask for.
INAUDIBLE = -60.0  # Below this there is only hiss, which is left alone.
CEILING = 0.79  # Two decibels under full scale, since MP3 and AAC overshoot.
CLOSE_ENOUGH = 0.5


async def levelling(job: Job, sources: Sequence[Source], target: float | None) -> dict[Path, str]:
    """For each file, the filters to follow STEREO."""
    distinct = {source.path: source for source in sources}
    return {
        path: await _filters(job.part(number / len(distinct), (number + 1) / len(distinct)), source, target)
        for number, (path, source) in enumerate(distinct.items())
    }


async def _filters(job: Job, source: Source, target: float | None) -> str:
    if target is None or not source.sound_end:
        return "anull"
    loudness, peak = await _measure(job, source, "anull")
    if loudness < INAUDIBLE:
        return "anull"
    gain = target - loudness
    if peak * 10 ** (gain / 20) > 10 ** (CLOSE_ENOUGH / 20):
        # The limiter will take some of the gain away again.
        gain += target - (await _measure(job, source, _amplified(gain)))[0]
    return _amplified(gain)


def _amplified(decibels: float) -> str:
    return f"volume={decibels:.2f}dB,alimiter=limit={CEILING}:level=0:latency=1"


async def _measure(job: Job, source: Source, filters: str) -> tuple[float, float]:
    """The loudness in LUFS, and the highest sample as a share of full scale."""
    meter = f"{STEREO},{filters},ebur128=metadata=1:peak=sample,ametadata=print:file=loudness.txt"
    await job.run([*source.arguments, "-map", "0:a:0", "-af", meter, "-f", "null", "-"], source.duration)
    with (job.folder / "loudness.txt").open(encoding="ascii") as lines:
        last = dict(line.removeprefix("lavfi.r128.").split("=") for line in lines if "=" in line)
    peak = max((float(value) for name, value in last.items() if name.startswith("sample_peaks_ch")), default=0)
    return float(last.get("I", "-inf")), peak
