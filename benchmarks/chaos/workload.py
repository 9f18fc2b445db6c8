"""The runs that are kept going during the kills, and the agent that starts them and answers their questions."""

import asyncio
import json
import sys
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.chaos import tools_server
from benchmarks.chaos.host import Host, Reply, ServerGone, ToolError
from benchmarks.chaos.ledger import Ledger

ITEMS = 6
SERVERS = 2
WAIT_SECONDS = 5

# Each call quotes the receipts of the calls that it follows, so the ledger alone shows which had finished.
PLAN = """\
PROVIDER
  bank: execute
  shelf: execute
USER INPUTS
  job: required
  items: required
WORKFLOW LOGIC
  Step 1: Open
    USE bank.charge
    WITH label: "{job}/open"
    SAVE AS opened
  Step 2: Each item
    FOR EACH n IN items, 3 AT A TIME
      Step 2.1: Store it
        USE shelf.store
        WITH label: "{job}/store {n}", after: [opened.receipt]
        SAVE AS stored
      Step 2.2: Charge for it
        USE bank.charge
        WITH label: "{job}/charge {n}", after: [stored.receipt]
        SAVE AS charged
      COLLECT charged.receipt AS charges
    END
  Step 3: Ask
    APPROVE "Go on?"
  WAIT 0.2 seconds
  Step 4: Two at once
    IN PARALLEL
      Step 4.1: Draft until it is good
        USE bank.store
        WITH label: "{job}/draft", after: charges, draft: 1
        SAVE AS drafted
        CHECK drafted.draft is at least 2
        IF validation fails THEN retry with draft+1
      Step 4.2: Send
        USE shelf.charge
        WITH label: "{job}/send", after: charges
        SAVE AS sent
    END
  Step 5: Close
    USE bank.charge
    WITH label: "{job}/close", after: [drafted.receipt, sent.receipt]
    SAVE AS closed
  RESULT receipts: [opened.receipt] + charges + [drafted.receipt, sent.receipt, closed.receipt]
"""


def result_labels(job: str) -> list[str]:
    names = ["open", *(f"charge {n}" for n in range(ITEMS)), "draft", "send", "close"]
    return [f"{job}/{name}" for name in names]


def configure(home: Path, ledger: Ledger) -> None:
    """`bank` has no sandbox, so it outlives a worker that is killed; `shelf` has the default one."""

    def entry(name: str, sandbox: str) -> dict[str, Any]:
        arguments = ["-I", "-S", tools_server.__file__, str(ledger.path), name]
        folders = {"write": [str(ledger.path.parent)]}
        return {"command": sys.executable, "args": arguments, "folders": folders, "sandbox": sandbox}

    home.mkdir(parents=True)
    servers = {"bank": entry("bank", "off"), "shelf": entry("shelf", "auto")}
    (home / "config.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8")


class Agent:
    """It sends a call again when its server dies, and answers a question about a call in doubt from the ledger."""

    def __init__(self, home: Path, ledger: Ledger, seed: int) -> None:
        self._home, self._ledger, self._random = home, ledger, Random(seed)
        self.hosts = [asyncio.create_task(Host.start(home)) for _ in range(SERVERS)]
        self.jobs: dict[str, Reply | None] = {}
        """Each job's last status."""
        self.answers: Counter[str] = Counter()
        self.errors: list[str] = []
        self.starting_more, self.reruns = True, 0

    async def keep_a_run_going(self) -> None:
        while self.starting_more:
            job = f"job {len(self.jobs) + 1}"
            self.jobs[job] = None
            inputs = {"job": job, "items": list(range(ITEMS))}
            # Every other job starts with half of its items, and gets them all in a rerun that takes it over.
            in_two_runs = len(self.jobs) % 2 == 0
            first = inputs | {"items": list(range(ITEMS))[::-2]} if in_two_runs else inputs
            status = await self._call("run_workflow", aol=PLAN, inputs=first, request_id=job)
            while status["state"] not in ("succeeded", "failed", "cancelled"):
                self.jobs[job] = status
                if in_two_runs and status["state"] == "waiting" and status["questions"][0]["step"] == "3":
                    in_two_runs, self.reruns = False, self.reruns + 1
                    again = {"from_run": status["run_id"], "inputs": inputs, "request_id": f"{job} again"}
                    status = await self._call("run_workflow", **again)
                else:
                    status = await self._go_on(status)
            self.jobs[job] = status

    async def replace_server(self, index: int) -> None:
        host = await self.hosts[index]
        self.hosts[index] = asyncio.create_task(Host.start(self._home))
        await host.kill()

    async def close(self) -> None:
        for starting in self.hosts:
            await (await starting).kill()

    async def _go_on(self, status: Reply) -> Reply:
        run_id = status["run_id"]
        if not status["questions"]:
            return await self._call("get_status", run_id=run_id)
        question = status["questions"][0]
        if question["step"] == "3" and status["state"] != "waiting":
            return await self._call("get_status", run_id=run_id)
        answer: Reply = {"decision": "approve" if question["kind"] == "approval" else "retry"}
        if question["kind"] == "in_doubt":
            label = question["details"]["arguments"]["label"]
            if effect := self._ledger.effect_of(label):
                answer = {"decision": "answer", "value": {"receipt": effect["receipt"]}}
            else:
                self._ledger.note_question(label, question["question_id"])
        self.answers[f"{question['kind']}: {answer['decision']}"] += 1
        return await self._call("approve", run_id=run_id, question_id=question["question_id"], **answer)

    async def _call(self, tool: str, **arguments: Any) -> Reply:
        while True:
            ready, _ = await asyncio.wait(self.hosts, return_when=asyncio.FIRST_COMPLETED)
            host = self._random.choice(list(ready)).result()
            try:
                return await host.call(tool, wait_seconds=WAIT_SECONDS, **arguments)
            except ServerGone:
                await asyncio.sleep(0.05)
            except ToolError as error:
                self.errors.append(f"{tool}: {error}")
                await asyncio.sleep(1)
