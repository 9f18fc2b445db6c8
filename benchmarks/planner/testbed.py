"""A temporary PAWS with the real keyless tools, in which plans are checked and run."""

import json
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks.planner.cases import Case, Outcome
from paws.runtime.checking import RunInputs, check_text
from paws.service.approve import Answer, approve
from paws.service.cancel import cancel_workflow
from paws.service.core import PYTHON, Service
from paws.service.run import start_run
from paws.service.starting import Request
from paws.service.status import await_status
from paws_aol.aol_parser import parse_plan
from paws_schemas.catalog import Catalog
from paws_schemas.diagnostics import Diagnostic
from paws_schemas.errors import ConfigError
from paws_schemas.replies import ENDED

RUN_SECONDS = 300
CONFIG = {
    "mcpServers": {
        **{name: {"command": sys.executable, "args": ["-m", f"mcp_server_{name}"]} for name in ("git", "time")},
        **{name: {"disabled": True} for name in ("llm", "gemini", "comfyui")},
    },
    # A run must not be rescued by a replan, nor spend a key that lies in the environment.
    "models": {"planner": None},
    "openPage": False,
}


class Testbed:
    def __init__(self, service: Service, folder: Path) -> None:
        self._service = service
        self.folder = folder

    async def catalog(self) -> Catalog:
        async with self._service.setup() as setup:
            found = await setup.catalog()
            wanted = {name: spec for name, spec in found.extensions.items() if not setup.client.servers[name].disabled}
        for name, spec in wanted.items():
            if spec.problem:
                message = f"The requests need the extension {name}. {spec.problem}"
                raise ConfigError("extension_unusable", message, "Install the media and dev extras.")
        return Catalog(extensions=wanted)

    async def check(self, case: Case, aol: str, folder: Path) -> list[Diagnostic]:
        """As the runtime checks a planner's draft, so a resource that does not exist is an error too."""
        given = RunInputs(folder, case.prompt, resources=_resources(case, folder), trusted=[str(folder)])
        async with self._service.setup() as setup:
            return (await check_text(setup, aol, given)).diagnostics

    async def run(self, case: Case, aol: str, folder: Path) -> Outcome:
        """Says yes to the plan's own approvals. Any other question ends the run."""
        service, approvals, deadline = self._service, 0, time.monotonic() + RUN_SECONDS
        wants_prompt = any(each.name == "prompt" and each.default is None for each in parse_plan(aol).inputs)
        inputs = {"prompt": case.prompt} if wants_prompt else {}
        request = Request(aol, resources=_resources(case, folder), inputs=inputs, file=folder / f"{case.id}.aol")
        run_id = await start_run(service, request)
        while True:
            status = await await_status(service, run_id, deadline - time.monotonic())
            trouble = status.error.message if status.error else ""
            # A human_only question would let a model's plan at the files of whoever runs the benchmark.
            others = [each for each in status.questions if each.kind != "approval" or each.human_only]
            if status.state in ENDED or trouble or others or time.monotonic() > deadline:
                break
            if asked := [each.question_id for each in status.questions]:
                await approve(service, run_id, asked, Answer("approve"), PYTHON)
                approvals += len(asked)
        if status.state not in ENDED:
            trouble = trouble or (others[0].message if others else f"it took over {RUN_SECONDS} seconds")
            await cancel_workflow(service, run_id, PYTHON)
        return Outcome(status.state, status.results, Path(status.workspace), approvals, trouble)


@asynccontextmanager
async def open_testbed() -> AsyncIterator[Testbed]:
    with tempfile.TemporaryDirectory(prefix="paws-planner-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        (folder / "home").mkdir()
        (folder / "home" / "config.json").write_text(json.dumps(CONFIG), encoding="utf-8")
        async with Service.open(folder / "home") as service:
            yield Testbed(service, folder)


def _resources(case: Case, folder: Path) -> list[str]:
    return [str(folder / name) for name in case.fixtures]
