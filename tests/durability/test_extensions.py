"""Downstream servers that misbehave, beside a run that must not suffer for it. The extensions are real processes."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from paws.config.home import Home
from paws.service.core import Service
from tests.durability.site import Site, eventually, plan
from tests.support import engine as engines
from tests.support.fixture_server import children, read_ledger


@pytest.fixture(scope="module")
async def site(tmp_path_factory):
    async with Site(Home(tmp_path_factory.mktemp("home")), tmp_path_factory.mktemp("tools")) as opened:
        yield opened


@pytest.fixture(scope="module")
async def engine(site):
    async with Service.open(site.home.root) as service:
        driver = engines.Engine()
        driver.service = service
        yield driver


@pytest.fixture
def bystander(site, engine, request):
    """A run with an unsafe call in flight until `unharmed` lets it go."""
    label = request.node.name.replace('"', "")

    async def start(extension):
        logic = f'Step 1: Stand by\nUSE {extension}.effect\nWITH label: "{label}", wait_for: "{label}"'
        run_id = await engine.start(engines.plan(logic, f"{extension}: execute"))
        folder = site.scratch / extension
        await eventually(lambda: [each for each in read_ledger(folder) if each["arguments"].get("label") == label])

        async def unharmed():
            (folder / label).touch()
            return (await engine.until(run_id)).state == "succeeded"

        return unharmed

    return start


def starts(site, extension):
    return len(read_ledger(site.scratch / extension, event="start"))


async def test_a_server_that_exits_ends_that_attempt_and_only_it_restarts(site, engine, bystander):
    unharmed = await bystander("fy")
    status = await engine.run(plan("Step 1: Crash\nUSE fx.crash\nWITH times: 1, leave_child: true"))
    before = starts(site, "fx"), starts(site, "fy")

    assert status.questions[0].kind == "in_doubt"
    assert "The fixture is crashing" in status.questions[0].message
    assert (await engine.answer(status, "retry")).state == "succeeded"
    assert (starts(site, "fx"), starts(site, "fy")) == (before[0] + 1, before[1])
    assert children(site.folder) == []
    assert await unharmed()


async def test_a_server_that_hangs_is_replaced_and_the_run_goes_on_from_its_question(site, engine, bystander):
    unharmed = await bystander("fy")
    logic = "Step 1: Hang\nUSE fx.freeze\nTIMEOUT 0.2 seconds\nIF it fails THEN ask the user\nStep 2: On\nUSE fx.echo"
    status = await engine.run(plan(logic))

    assert "timed out" in status.questions[0].message
    assert (await engine.answer(status, "skip")).state == "succeeded"
    assert await unharmed()


@pytest.mark.parametrize("call", ["flood\nWITH megabytes: 50", "junk", 'junk\nWITH text: "no newline"'], ids=len)
async def test_noise_beside_the_protocol_harms_no_run_and_fills_no_disk(site, engine, bystander, call):
    unharmed = await bystander("fx")

    assert (await engine.run(plan(f"Step 1: Make noise\nUSE fx.{call}"))).state == "succeeded"
    assert await unharmed()
    assert sum(path.stat().st_size for path in site.home.logs.iterdir()) < 4_000_000


async def test_a_reply_of_100_mb_is_explained_and_can_be_retried_with_less(engine, bystander):
    unharmed = await bystander("fx")
    logic = "Step 1: Ask for much\nUSE fx.big\nWITH size: 100 MB\nSAVE AS text\nIF it fails THEN ask the user"
    status = await engine.run(plan(f"{logic}\nRESULT text: text"))

    assert "larger than 64 MB" in status.questions[0].message
    assert (await engine.answer(status, "retry", value={"size": 3})).results == {"text": "xxx"}
    assert await unharmed()


@pytest.mark.parametrize("how", ["cancel", "timeout"])
async def test_no_child_of_a_tool_outlives_its_step(site, engine, how):
    timeout = "TIMEOUT 3 seconds" if how == "timeout" else ""
    run_id = await engine.start(plan(f"Step 1: Start a child\nUSE fx.spawn\nWITH detached: true\n{timeout}"))
    await eventually(lambda: children(site.folder))
    status = await (engine.cancel(run_id) if how == "cancel" else engine.until(run_id))

    assert status.state == {"cancel": "cancelled", "timeout": "waiting"}[how]
    await eventually(lambda: engine.service.runner.idle)
    assert children(site.folder) == []


async def test_two_hundred_pictures_lie_in_files_and_the_log_grows_evenly(site, engine):
    logic = "Step 1: Each\nREPEAT 200 TIMES, NUMBERED n\nStep 1.1: Draw\nUSE fx.picture\nWITH side: 580, seed: n\nEND"
    status = await engine.run(plan(logic))
    number = (await engine.service.store.find(status.run_id)).number

    pictures = list(Path(status.workspace).glob("*.png"))
    assert sum(picture.stat().st_size >= 1_000_000 for picture in pictures) == 200
    (file,) = (await engine.events(status.run_id, "SUCCESS"))[0].payload["files"]
    assert len(file["sha256"]) == 64
    with closing(sqlite3.connect(site.home.database)) as db:
        steps = "SELECT sum(length(payload)) FROM events WHERE id >> 32 = ? AND step IS NOT NULL GROUP BY step"
        sizes = [size for (size,) in db.execute(steps, (number,))]
    assert max(sizes) < min(sizes) + 50 < 2000
    for picture in pictures:
        picture.unlink()


async def test_redoing_one_scene_calls_it_and_what_depends_on_it(site, engine):
    logic = """
        Step 1: Each scene
          REPEAT 20 TIMES, NUMBERED n
            Step 1.1: Film it, a little differently each time
              USE fx.flaky
              WITH times: 0, label: "scene {n}"
              SAVE AS scene
            Step 1.2: Grade it
              USE fx.effect
              WITH label: "grade {n} take {scene.calls}"
              SAVE AS graded
            COLLECT graded.label AS scenes
          END
        Step 2: Join
          USE fx.echo
          WITH value: scenes
    """
    first = await engine.run(plan(logic))
    before = len(site.calls())

    assert (await engine.run(from_run=first.run_id, redo=["1.1[7]"])).state == "succeeded"
    assert site.calls()[before:] == ["scene 7", "grade 7 take 2", None]
