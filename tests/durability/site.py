"""One PAWS_HOME with real processes: servers, their workers, and the fixture server as the extensions `fx` and `fy`."""

import asyncio
import json
import os
from contextlib import suppress

import psutil

from benchmarks.chaos.host import PAWS, Host
from benchmarks.chaos.processes import is_running, workers_of
from paws_schemas.replies import ENDED
from tests.support import engine
from tests.support.fixture_server import children, fixture_entry, read_ledger, until

PATIENCE_SECONDS = 180


def plan(logic, inputs=""):
    return engine.plan(logic, "fx: execute", inputs)


def three_steps(middle, label=""):
    """Step 2 waits for the file `go`."""
    return plan(
        f"""
        Step 1: Before
          USE fx.effect
          WITH label: "{label}before"
        Step 2: The long one
          USE fx.{middle}
          WITH label: "{label}long", wait_for: "go"
        Step 3: After
          USE fx.effect
          WITH label: "{label}after"
        """
    )


async def eventually(condition):
    return await until(condition, PATIENCE_SECONDS)


async def settle(host, status):
    """Waits as a model would, until the run has ended, needs an answer, or is held up by a fault."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            status = await host.call("get_status", run_id=status["run_id"], wait_seconds=50)
            if status["state"] in (*ENDED, "waiting") or status.get("error"):
                return status


async def finish(process):
    """Its exit code, and all that it printed."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        output = (await process.communicate())[0].decode()
    assert "Traceback" not in output, output
    return process.returncode, output


class Site:
    def __init__(self, home, scratch):
        self.home, self.scratch, self.folder = home, scratch, scratch / "fx"
        self._hosts, self._commands = [], []
        self.configure()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for host in self._hosts:
            await host.kill()
        for process in self._commands:
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()
        workers = self.workers()
        for worker in workers:
            with suppress(psutil.NoSuchProcess):
                worker.terminate()
        await eventually(lambda: not any(map(is_running, workers)))
        for child in children(self.folder):
            child.kill()

    def configure(self, **settings):
        self.home.root.mkdir(exist_ok=True)
        servers = {name: fixture_entry(self.scratch / name, **settings) for name in ("fx", "fy")}
        self.home.config.write_text(json.dumps({"mcpServers": servers}), encoding="utf-8")

    async def host(self, **env):
        host = await Host.start(self.home.root, env)
        self._hosts.append(host)
        return host

    async def start(self, *arguments, **options):
        process = await asyncio.create_subprocess_exec(
            *PAWS,
            *map(str, arguments),
            env={**os.environ, "PAWS_HOME": str(self.home.root)},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            **options,
        )
        self._commands.append(process)
        return process

    async def command(self, *arguments):
        return await finish(await self.start(*arguments))

    def file(self, aol):
        (path := self.scratch / "plan.aol").write_text(aol, encoding="utf-8")
        return path

    def workers(self):
        return workers_of(self.home.root)

    async def kill_worker(self):
        (worker,) = await eventually(self.workers)
        worker.kill()
        await eventually(lambda: not is_running(worker))

    def calls(self):
        return [record["arguments"].get("label") for record in read_ledger(self.folder)]

    async def called(self, label, times=1):
        await eventually(lambda: self.calls().count(label) >= times)

    def let_go(self, name="go"):
        (self.folder / name).touch()
