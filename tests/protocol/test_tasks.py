"""The tasks extension, on the wire: the SDK has no client for it."""

import asyncio

import httpx2
import pytest

from tests.support.engine import plan
from tests.support.serving import ASKS, TOKEN

TASKS = {"extensions": {"io.modelcontextprotocol/tasks": {}}}
WITH_FORMS = {**TASKS, "elicitation": {"form": {}}}
WAITS = plan("Step 1: Wait\nWAIT 1 hour", provider="")


@pytest.fixture
async def send(served):
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:

        async def request(method, capabilities=WITH_FORMS, **params):
            meta = {"protocolVersion": "2026-07-28", "clientCapabilities": capabilities}
            params["_meta"] = {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}
            headers = {
                "Authorization": f"Bearer {TOKEN}",
                "Accept": "application/json, text/event-stream",
                "MCP-Protocol-Version": "2026-07-28",
                "Mcp-Method": method,
                "Mcp-Name": params.get("name") or params["taskId"],
            }
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            reply = (await http.post(f"{served.base}/mcp", json=body, headers=headers)).json()
            return reply.get("result") or reply["error"]

        yield request


async def start(send, aol, capabilities=WITH_FORMS):
    task = await send("tools/call", capabilities, name="run_workflow", arguments={"aol": aol})
    assert task["resultType"] == "task" and {"createdAt", "lastUpdatedAt", "ttlMs"} <= task.keys()
    return task["taskId"]


async def follow(send, task_id, capabilities=WITH_FORMS):
    async with asyncio.timeout(60):
        while (task := await send("tasks/get", capabilities, taskId=task_id))["status"] == "working":
            await asyncio.sleep(0.02)
    return task


async def test_a_task_asks_its_question_and_completes_with_the_status(send):
    task_id = await start(send, ASKS)
    task = await follow(send, task_id)
    ((key, request),) = task["inputRequests"].items()
    assert (task["status"], request["method"]) == ("input_required", "elicitation/create")
    yes = {"action": "accept", "content": {"decision": "approve"}}
    await send("tasks/update", taskId=task_id, inputResponses={"guess": yes})
    assert list((await follow(send, task_id))["inputRequests"]) == [key]
    assert (await send("tasks/update", taskId=task_id, inputResponses={key: yes}))["resultType"] == "complete"
    task = await follow(send, task_id)
    assert (task["status"], task["result"]["structuredContent"]["results"]) == ("completed", {"shipped": True})


async def test_a_question_that_no_form_can_put_ends_the_task_for_good_and_not_the_run(send):
    task_id = await start(send, ASKS, TASKS)
    ended = await follow(send, task_id, TASKS)
    status = ended["result"]["structuredContent"]
    await send("tasks/cancel", TASKS, taskId=task_id)
    answer = {"run_id": status["run_id"], "question_id": status["questions"][0]["question_id"], "decision": "approve"}
    approved = await send("tools/call", TASKS, name="approve", arguments=answer)
    assert approved["structuredContent"]["state"] == "succeeded"
    assert (await send("tasks/get", TASKS, taskId=task_id))["result"] == ended["result"]


async def test_cancelling_a_task_cancels_its_run(send):
    task_id = await start(send, WAITS)
    assert (await send("tasks/get", taskId=task_id))["status"] == "working"
    await send("tasks/cancel", taskId=task_id)
    assert (await follow(send, task_id))["status"] == "cancelled"


async def test_a_failed_run_is_a_completed_task_with_an_error(send):
    task = await follow(send, await start(send, plan('Step 1: Stop\nSTOP "No."', provider="")))
    assert (task["status"], task["result"]["isError"]) == ("completed", True)


async def test_tasks_are_only_for_requests_that_declare_them(send):
    plain = await send("tools/call", {}, name="run_workflow", arguments={"aol": ASKS})
    assert plain["resultType"] == "complete" and plain["structuredContent"]["questions"]
    assert (await send("tasks/get", {}, taskId="any"))["code"] == -32021
    for unknown in ("../x", "run-1-1.0123456789ab"):
        assert (await send("tasks/get", taskId=unknown))["code"] == -32602
