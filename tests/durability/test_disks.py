"""A disk that fills up or turns read-only. Where a tmpfs can be mounted, the disk is a real one."""

import re
import shutil
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from benchmarks.chaos.host import ToolError
from paws.config.home import Home
from tests.durability.site import Site, finish, plan, settle, three_steps

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs tmpfs or prlimit")


class Disk:
    """Without the right to mount, a limit on the size of the owner's files stands in for a full disk."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self._limited = folder, None
        self.mounted = bool(shutil.which("mount")) and self._mount("-t", "tmpfs", "-o", "size=8m", "paws-test")

    def _mount(self, *options):
        return subprocess.run(["mount", *options, self.folder], capture_output=True).returncode == 0

    def fill(self, owner=None):
        if self.mounted:
            with suppress(OSError), (self.folder / "filler").open("ab", buffering=0) as file:
                while True:
                    file.write(bytes(4096))
        else:
            self._limited = psutil.Process(owner.pid)
            self._limited.rlimit(psutil.RLIMIT_FSIZE, (20_000, psutil.RLIM_INFINITY))

    def free(self):
        if self.mounted:
            (self.folder / "filler").unlink()
        else:
            with suppress(psutil.NoSuchProcess):
                self._limited.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)

    def set_writable(self, writable):
        if self.mounted:
            assert self._mount("-o", f"remount,{'rw' if writable else 'ro'}")
        else:
            subprocess.run(["chmod", "-R", "u+w" if writable else "a-w", self.folder], check=True)


@pytest.fixture
def disk(tmp_path):
    made = Disk(tmp_path / "disk")
    yield made
    if made.mounted:
        subprocess.run(["umount", "--lazy", made.folder], check=True)


@pytest.fixture
async def site(disk, tmp_path):
    async with Site(Home(disk.folder / "home"), tmp_path) as opened:
        yield opened


async def test_a_full_disk_stops_a_foreground_run_before_its_next_call_and_it_resumes(site, disk):
    process = await site.start("run", site.file(three_steps("put")))
    await site.called("long")
    disk.fill(process)
    site.let_go()
    code, output = await finish(process)

    assert code == 1
    assert "free space" in output
    assert site.calls() == ["before", "long"]
    disk.free()
    assert (await site.command(*re.search(r"`paws (resume \S+)`", output)[1].split()))[0] == 0
    assert site.calls() == ["before", "long", "long", "after"]


async def test_a_worker_that_cannot_write_says_so_through_the_server_and_harms_no_other_run(site, disk):
    host = await site.host()
    other = three_steps("effect", "other ").replace('"go"', '"later"')
    other, status = [await host.call("run_workflow", aol=aol, wait_seconds=0) for aol in (other, three_steps("effect"))]
    await site.called("long")
    await site.called("other long")
    disk.fill(*site.workers())
    site.let_go()
    status = await settle(host, status)

    assert (status["state"], status["active"], status["error"]["code"]) == ("running", [], "store_unwritable")
    assert "free space" in status["error"]["message"]
    assert "Mend the cause" in status["next"]
    assert "after" not in site.calls()
    disk.free()
    site.let_go("later")
    assert (await settle(host, other))["state"] == "succeeded"
    (question,) = (await settle(host, status))["questions"]
    assert question["kind"] == "in_doubt"
    await host.call("approve", run_id=status["run_id"], question_id=question["question_id"], decision="answer")
    assert (await settle(host, status))["state"] == "succeeded"
    assert sorted(site.calls()) == ["after", "before", "long", "other after", "other before", "other long"]


async def test_prune_frees_a_disk_that_is_too_full_to_open_the_store(site, disk):
    if not disk.mounted:
        pytest.skip("needs the right to mount a tmpfs")
    assert (await site.command("run", site.file(plan("SET a TO 1"))))[0] == 0
    (workspace,) = site.home.workspaces.iterdir()
    (workspace / "film.mp4").write_bytes(bytes(2_000_000))
    disk.fill()
    code, output = await site.command("status")
    assert (code, "`paws prune`" in output) == (1, True)

    assert (await site.command("prune", "--older-than", "0", "--yes"))[0] == 0
    assert shutil.disk_usage(disk.folder).free >= 1_900_000
    assert site.home.reserve.stat().st_size > 0


async def test_a_read_only_home_is_explained_and_its_run_goes_on_once_it_is_writable(site, disk):
    code, output = await site.command("run", site.file(plan('Step 1: Ask\nAPPROVE "Well?"')))
    assert code == 3
    answer = re.search(r"paws (approve \S+ q1)", output)[1].split()
    disk.set_writable(False)
    with suppress(OSError):
        (site.home.root / "probe").touch()
        pytest.skip("this user may write anywhere, and may not mount")

    code, output = await site.command(*answer)
    assert (code, "writable" in output) == (1, True)
    host = await site.host()
    with pytest.raises(ToolError, match="writable"):
        await host.call("run_workflow", aol=plan("SET a TO 1"))
    disk.set_writable(True)
    status = await host.call("approve", run_id=answer[1], question_id="q1", decision="approve")
    assert (await settle(host, status))["state"] == "succeeded"
