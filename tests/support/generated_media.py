"""Small pictures and clips, for stand-ins to send in place of a model's."""

import io
import random

import av
from PIL import Image, ImageDraw


def scene(seed, size=(96, 64), start=None):
    """Coloured discs that differ with the seed, over the picture `start` (bytes) if one is given."""
    chance = random.Random(seed)
    picture = Image.open(io.BytesIO(start)) if start else Image.linear_gradient("L")
    picture = picture.convert("RGB").resize(size)
    pen = ImageDraw.Draw(picture)
    for _ in range(3):
        centre = (chance.randrange(size[0]), chance.randrange(size[1]))
        pen.circle(centre, min(size) / 6, fill=tuple(chance.randrange(256) for _ in range(3)))
    return picture


def black(size=(96, 64)):
    return Image.new("RGB", size)


def png(picture):
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return file.getvalue()


def fade(first, last, seconds=3, rate=4):
    """An MP4 that begins on one picture and ends on the other."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate, options={"preset": "ultrafast", "crf": "12", "threads": "1"})
        stream.width, stream.height = last.size
        frames = seconds * rate
        for number in range(frames):
            blended = Image.blend(first.convert("RGB").resize(last.size), last, number / (frames - 1))
            container.mux(stream.encode(av.VideoFrame.from_image(blended)))
        container.mux(stream.encode())
    return file.getvalue()
