"""The files that requests come with, made afresh for each."""

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 170, 60), (30, 60, 220), (240, 220, 40)
Colour = tuple[int, int, int]

STORY = [
    {"image": "photos/1-red.png", "text": "Pip woke before the gulls."},
    {"image": "photos/2-green.png", "text": "She rowed past the green hill."},
    {"image": "photos/3-blue.png", "text": "At dusk the sea carried her home."},
]
TEXTS = {
    "orders.csv": """\
id,customer,country,status,total
1001,Ames,UK,paid,120.50
1002,Brandt,DE,open,80.00
1003,Ames,UK,paid,19.50
1004,Costa,PT,refunded,300.00
1005,Brandt,DE,paid,210.00
1006,Duval,FR,open,45.25
1007,Costa,PT,paid,99.75
1008,Ames,UK,open,15.00
""",
    "customers.json": json.dumps(
        [
            {"name": "Ames", "email": "ames@example.org", "newsletter": True, "address": {"city": "Leeds"}},
            {"name": "Brandt", "email": "brandt@example.org", "newsletter": False, "address": {"city": "Kiel"}},
            {"name": "Costa", "email": "costa@example.org", "newsletter": True, "address": {"city": "Porto"}},
            {"name": "Duval", "newsletter": True, "address": {"city": "Brest"}},
        ]
    ),
    "stock.csv": "item;count;minimum;price\nrope;4;10;12,50\nlamp;25;5;30,00\noar;0;2;48,90\nnet;7;7;19,99\n",
    "readings.jsonl": "".join(
        json.dumps({"station": station, "celsius": celsius}) + "\n"
        for station, celsius in [("quay", 11), ("hill", 4), ("quay", 15), ("hill", -2), ("dune", 9), ("quay", 13)]
    ),
    "server.log": """\
2026-03-01 08:00:01 INFO started on 192.0.2.10
2026-03-01 08:02:13 ERROR disk full
2026-03-01 08:02:40 WARN slow reply to 198.51.100.7
2026-03-01 08:05:00 ERROR timeout talking to 203.0.113.5
2026-03-01 08:09:12 INFO recovered
2026-03-01 08:30:59 ERROR disk full
""",
    "letter.txt": "Dear NAME,\nyour parcel leaves Oldport on Monday. Oldport Shipping thanks you.\n",
    "guests.txt": "Wren\nAda\n\nMilo\nAda\nZed\n",
    "settings.json": json.dumps({"name": "ferry", "version": 7, "ports": [8080, 8443], "debug": True}),
    "team.csv": "name,zone\nAiko,Asia/Tokyo\nRavi,Asia/Kolkata\nWanjiru,Africa/Nairobi\n",
    "story.json": json.dumps(STORY),
    "lines.srt": "1\n00:00:00,200 --> 00:00:01,500\nCast off!\n",
    "badge.svg": '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 10"><path d="M0 0h20v10H0z" fill="#1eaa3c"/>'
    '<circle cx="3" cy="3" r="2" fill="white"/></svg>',
}
FOLDERS = {
    "notes": {
        "a.txt": "Buy rope.\n",
        "b.txt": "URGENT: mend the sail.\n",
        "c.txt": "Paint the hull.\n",
        "d.md": "# Hi\n",
    },
    "months": {
        "jan.csv": "item,amount\nfuel,100\nice,20\n",
        "feb.csv": "item,amount\nfuel,90\nbait,35\n",
        "mar.csv": "item,amount\nice,25\n",
    },
    "inbox": {"one.json": '{"id": 1}', "three.json": '{"id": 3}', "two.json": '{"id": 2,'},
    "chain": {
        "start.json": '{"word": "red", "next": "k.json"}',
        "k.json": '{"word": "sky", "next": "b.json"}',
        "b.json": '{"word": "tonight", "next": null}',
        "x.json": '{"word": "stray", "next": null}',
    },
}
PHOTOS = {"1-red.png": (RED, (640, 360)), "2-green.png": (GREEN, (360, 480)), "3-blue.png": (BLUE, (800, 400))}


def make_fixture(name: str, folder: Path) -> None:
    path = folder / name
    if name in TEXTS:
        _write(path, TEXTS[name])
    elif name in FOLDERS:
        for file, text in FOLDERS[name].items():
            _write(path / file, text)
    else:
        _MAKERS[name](path)


def git(repository: Path, *arguments: str) -> str:
    """Apart from the user's own git settings."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", str(repository), *arguments]
    return subprocess.run(command, env=environment, check=True, capture_output=True, encoding="utf-8").stdout.strip()


def ffmpeg(*arguments: str | Path) -> None:
    import imageio_ffmpeg

    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *arguments], check=True)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("utf-8"))


def _picture(path: Path, colour: Colour, size: tuple[int, int]) -> None:
    """One colour, with a white mark near the top left so that it is not blank."""
    from PIL import Image, ImageDraw

    picture = Image.new("RGB", size, colour)
    ImageDraw.Draw(picture).ellipse([size[0] // 5, size[1] // 5, size[0] // 3, size[1] // 3], fill="white")
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path)


def _photos(folder: Path) -> None:
    for name, (colour, size) in PHOTOS.items():
        _picture(folder / name, colour, size)


def _scans(folder: Path) -> None:
    from PIL import Image

    _picture(folder / "p1.png", RED, (200, 200))
    _picture(folder / "p3.png", BLUE, (200, 200))
    Image.new("RGB", (200, 200)).save(folder / "p2.png")


def _video(path: Path, scenes: list[tuple[Colour, int]], *, sound: bool = True) -> None:
    parts = [
        f"color=0x{bytes(colour).hex()}:s=320x180:r=10:d={seconds},drawbox=60:30:40:30:white:fill[s{number}];"
        for number, (colour, seconds) in enumerate(scenes)
    ]
    graph = "".join(parts) + "".join(f"[s{number}]" for number in range(len(scenes))) + f"concat=n={len(scenes)}"
    tone = ["-f", "lavfi", "-i", f"sine=d={sum(seconds for _, seconds in scenes)}"] if sound else []
    path.parent.mkdir(parents=True, exist_ok=True)
    ffmpeg("-f", "lavfi", "-i", graph, *tone, "-pix_fmt", "yuv420p", path)


def _clips(folder: Path) -> None:
    _video(folder / "a.mp4", [(RED, 2)])
    _video(folder / "b.mp4", [(GREEN, 1)], sound=False)
    _video(folder / "c.mp4", [(BLUE, 3)])


def _repository(folder: Path, *, edited: bool) -> None:
    folder.mkdir()
    git(folder, "init", "--initial-branch=main")
    git(folder, "config", "user.name", "Fixture")
    git(folder, "config", "user.email", "fixture@example.org")
    for file, text, message in [
        ("README.md", "# Ferry\n", "Start the project"),
        ("fares.txt", "adult 5\n", "Add fares"),
        ("fares.txt", "adult 6\n", "Fix the adult fare"),
    ]:
        _write(folder / file, text)
        git(folder, "add", file)
        git(folder, "commit", "--message", message)
    git(folder, "branch", "winter", "HEAD~1")
    if edited:
        _write(folder / "fares.txt", "adult 6\nchild 3\n")
        _write(folder / "scratch.txt", "Not for the repository\n")


_MAKERS: dict[str, Callable[[Path], None]] = {
    "photos": _photos,
    "scans": _scans,
    "clips": _clips,
    "harbour.png": lambda path: _picture(path, BLUE, (800, 400)),
    "logo.png": lambda path: _picture(path, YELLOW, (100, 100)),
    "trip.mp4": lambda path: _video(path, [(RED, 2), (GREEN, 2), (BLUE, 2)]),
    "mute.mp4": lambda path: _video(path, [(GREEN, 3)], sound=False),
    "tune.wav": lambda path: ffmpeg("-f", "lavfi", "-i", "sine=330:d=4", path),
    "repo": lambda path: _repository(path, edited=False),
    "edited": lambda path: _repository(path, edited=True),
}
