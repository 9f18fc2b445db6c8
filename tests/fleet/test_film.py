"""The film example on three workers that share nothing but Temporal and S3."""

import asyncio
import hashlib
import json
from contextlib import ExitStack
from pathlib import Path

import paws
from paws_common.media.measures import measure
from tests.fleet.helpers import events, histories, only_run
from tests.support.fixture_server import until
from tests.support.fleet import PAWS, Program, Worker, make_home
from tests.support.voice import require_voice

FILM = Path(__file__).parents[2] / "examples" / "film" / "film.aol"
EXTENSIONS = ("data", "image", "speech", "ffmpeg")
SCENES = 2
LONG_SECONDS = 400


def busy(worker):
    return any((worker.home / "workspace").iterdir())


async def test_the_film_is_finished_although_a_worker_then_paws_then_temporal_is_killed(temporal, s3, tmp_path):
    require_voice()
    settings = {"address": temporal.address, "heartbeatSeconds": 8, **s3.settings()}
    home = make_home(tmp_path / "home", settings, {name: {"remote": True} for name in EXTENSIONS})
    own = {name: {"maxConcurrent": 1} for name in EXTENSIONS}
    with ExitStack() as stack:
        workers = [
            stack.enter_context(Worker(make_home(tmp_path / name, settings, own), *EXTENSIONS)) for name in "abc"
        ]
        for worker in workers:
            await asyncio.to_thread(worker.ready)

        async def a_call_is_running(after, owner):
            def found():
                assert owner.process.poll() is None, owner.output
                return any(home.glob(f"workspace/*/{after}")) and next(filter(busy, workers), None)

            return await until(found, LONG_SECONDS)

        inputs = ["--input", f"scenes={SCENES}", "--input", "shortest=15"]
        first = stack.enter_context(Program([*PAWS, "run", FILM, *inputs], tmp_path / "run.log", PAWS_HOME=str(home)))
        lost = await a_call_is_running("pictures/scene-2.png", first)
        lost.kill()
        await asyncio.to_thread(lost.start().ready)

        await a_call_is_running("voice/scene-1.wav", first)
        first.kill()
        command = [*PAWS, "resume", only_run(home), "--json"]
        second = stack.enter_context(Program(command, tmp_path / "resume.log", PAWS_HOME=str(home)))

        await a_call_is_running("clips/scene-*.mp4", second)
        temporal.kill()
        await asyncio.to_thread(temporal.start().ready)
        assert await asyncio.to_thread(second.process.wait, LONG_SECONDS) == 0, second.output

    status = await paws.get_status(only_run(home), home=home)
    workspace, film = Path(status.workspace), measure(Path(status.results["film"]["path"]))
    clips = sorted(workspace.glob("clips/*"))
    assert [clip.stem for clip in clips] == [*(f"scene-{n + 1}" for n in range(SCENES)), "title"]
    assert (film.height, film.has_audio) == (720, True)
    assert abs(film.duration - sum(measure(clip).duration for clip in clips)) < 0.5
    assert not await events(home, "IN_DOUBT", "QUESTION")
    for event in await events(home, "SUCCESS"):
        for entry in event.payload.get("files", ()):
            assert hashlib.sha256((workspace / entry["path"]).read_bytes()).hexdigest() == entry["sha256"]

    kept = await histories(temporal.address)
    words = json.loads(FILM.with_name("story.json").read_text(encoding="utf-8"))["pages"][0]["text"][:30]
    assert len(kept) >= 3 * SCENES + 4
    for history in kept.values():
        assert len(history) < 8000
        assert not any(part in history for part in (s3.secret.encode(), words.encode(), b"<svg", b"ftyp", b"RIFF"))
