"""Makes small videos and sounds with FFmpeg, and reads results back with PyAV."""

import re
import subprocess

import av
import numpy as np

from paws_extensions.ffmpeg.program import executable

RATE = 48_000


def ffmpeg(*arguments):
    subprocess.run([executable(), "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)


def video(path, colour="red", seconds=1, size="64x48", rate=25, sound=None, options=()):
    """`sound` is an FFmpeg source, such as `sine=d=1`."""
    audio = ["-f", "lavfi", "-i", sound] if sound else []
    picture = f"color={colour}:s={size}:r={rate}:d={seconds}"
    ffmpeg("-f", "lavfi", "-i", picture, *audio, "-pix_fmt", "yuv420p", *options, f"file:{path}")
    return str(path)


def sound(path, source):
    ffmpeg("-f", "lavfi", "-i", source, f"file:{path}")
    return str(path)


def frames(record):
    """Every frame, as its time and its RGB pixels."""
    with av.open(record["path"]) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24").astype(int)) for frame in container.decode(video=0)]


def samples(record):
    """Mono, at RATE, from -1 to 1."""
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(record["path"]) as container:
        blocks = [block for frame in container.decode(audio=0) for block in resampler.resample(frame)]
    return np.concatenate([block.to_ndarray()[0] for block in blocks])


def loudness(signal, start, end):
    return float(np.sqrt(np.mean(signal[int(start * RATE) : int(end * RATE)] ** 2)))


def strongest_colour(pixels):
    """Of the middle of a frame."""
    return ("red", "green", "blue")[pixels[pixels.shape[0] // 2, pixels.shape[1] // 2].argmax()]


def has_caption(pixels):
    """In a frame of 320 by 180."""
    return bool((pixels[120:].min(axis=2) > 150).any())


def lufs(record, start=0, seconds=3600):
    """As loudnorm measures it, which is another meter than the extension's."""
    part = ["-ss", str(start), "-t", str(seconds), "-i", f"file:{record['path']}", "-vn"]
    command = [executable(), "-nostdin", *part, "-af", "loudnorm=print_format=summary", "-f", "null", "-"]
    summary = subprocess.run(command, check=True, capture_output=True).stderr
    return float(re.search(rb"Input Integrated:\s*(\S+)", summary)[1])
