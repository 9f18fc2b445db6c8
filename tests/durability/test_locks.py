import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from benchmarks.chaos.processes import is_running
from paws.client.parentage import PARENT_ENV
from paws.config.home import Home
from paws.runtime.ownership import Owner, is_alive, is_held, reap

ORPHAN = "import os, time\nif not os.fork(): print(os.getpid(), flush=True); time.sleep(600)"


@pytest.fixture
def home():
    (located := Home.locate()).prepare()
    return located


def test_those_who_look_at_a_dead_owner_together_all_see_it_dead(home):
    (home.locks / "owner-1-dead.lock").touch()
    living = Owner(home)
    with ThreadPoolExecutor(8) as pool:
        assert not any(pool.map(lambda _: is_alive(home, "1-dead"), range(2000)))
        assert all(pool.map(lambda _: is_held(home.locks / f"owner-{living.token}.lock"), range(50)))
    living.close()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="sessions are a thing of POSIX")
@pytest.mark.parametrize(("parent", "ended"), [("1", True), ("2", False)])
def test_a_session_whose_leader_is_gone_is_ended_only_if_it_is_the_dead_owners(home, parent, ended):
    command, env = [sys.executable, "-S", "-c", ORPHAN], {PARENT_ENV: parent}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, start_new_session=True) as leader:
        orphan = psutil.Process(int(leader.stdout.readline()))
    cut_short_by_a_full_disk = "<12 17"
    noted = f"{cut_short_by_a_full_disk}<{leader.pid} {time.time():.3f}>\n"
    (home.locks / "owner-1-dead.children").write_text(noted, encoding="ascii")

    reap(home, "1-dead")
    survived = is_running(orphan)
    if survived:
        orphan.kill()
    assert survived != ended
    assert list(home.locks.iterdir()) == []
