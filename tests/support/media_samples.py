"""Small real media files, made on the spot."""

import subprocess

import imageio_ffmpeg
from PIL import Image, ImageDraw

MOVING = "testsrc2=s=160x90:r=10:d={}"
BLACK = "color=black:s=160x90:r=10:d={}"


def ffmpeg(path, *sources, options=()):
    """Encodes FFmpeg's own test sources into the format that the name asks for."""
    inputs = [part for source in sources for part in ("-f", "lavfi", "-i", source)]
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *inputs, *options, path], check=True)
    return path


def one_after_another(*sources):
    labelled = "".join(f"{source}[s{number}];" for number, source in enumerate(sources))
    return labelled + "".join(f"[s{number}]" for number in range(len(sources))) + f"concat=n={len(sources)}"


def drawing(size=(120, 80)):
    picture = Image.new("RGB", size, "skyblue")
    ImageDraw.Draw(picture).ellipse((10, 10, 60, 60), fill="orange")
    return picture
