"""The real service, store and executor, with tools that are Python functions and a clock that never waits."""

import asyncio
import inspect
import time
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from textwrap import dedent

from paws.service import status as statuses
from paws.service.approve import Answer, approve
from paws.service.cancel import cancel_workflow
from paws.service.core import COMMAND_LINE, Service
from paws.service.run import start_run
from paws.service.starting import Request
from paws_schemas.calls import ExecutionResult
from paws_schemas.catalog import Catalog, ExtensionSpec, ToolSpec


class Fails(Exception):
    """Raised by a tool to report an error."""

    def __init__(self, message="It failed.", outcome="failed", **more):
        self.result = ExecutionResult(outcome, error=message, **more)


def plan(logic, provider="t: execute", inputs=""):
    return f"PROVIDER\n{provider}\nUSER INPUTS\n{inputs}\nWORKFLOW LOGIC\n{dedent(logic).strip()}\n"


class Tools:
    """Stands where the MCP client does, as the extension `t`. `read` and `put` are safe to repeat; `do` is not."""

    def __init__(self):
        self.calls, self.specs, self.functions = [], {}, {}
        self.add("read", lambda **given: given.get("value", given), read_only=True)
        self.add("put", lambda **given: given.get("value", given), repeatable=True)
        self.add("do", lambda **given: given.get("value", given))

    def add(self, name, function, *, read_only=False, repeatable=False, schema=None):
        self.functions[name] = function
        self.specs[name] = ToolSpec(
            name=name,
            input_schema=schema or {"type": "object", "additionalProperties": True},
            read_only=read_only,
            repeatable=repeatable or read_only,
        )

    def script(self, name, *outcomes, **traits):
        """A tool that gives, or raises, each outcome in turn, and then the last for ever."""
        left = list(outcomes)

        def function(**_):
            outcome = left.pop(0) if len(left) > 1 else left[0]
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

        self.add(name, function, **traits)

    def gate(self, name, **traits):
        """A tool that signals `entered` and then waits for `leave`."""
        entered, leave = asyncio.Event(), asyncio.Event()

        async def function(**given):
            entered.set()
            await leave.wait()
            return given

        self.add(name, function, **traits)
        return entered, leave

    def made(self, tool=None):
        return [call.arguments for call in self.calls if tool in (None, call.tool)]

    def values(self, tool=None):
        return [arguments.get("value") for arguments in self.made(tool)]

    def install(self, client):
        from paws_schemas.config import ServerConfig

        client.servers.setdefault("t", ServerConfig(command="t"))
        client.discover_tools, client.reserve, client.send_payload = self._discover, self._reserve, self._send

    async def _discover(self, names=None, *, refresh=False):
        return Catalog(extensions={"t": ExtensionSpec(name="t", tools=dict(self.specs))})

    async def _reserve(self, extension, workspace):
        return self

    def release(self):
        pass

    async def _send(self, line, call):
        self.calls.append(call)
        function = self.functions[call.tool]
        extra = {"call": call} if "call" in inspect.signature(function).parameters else {}
        try:
            value = function(**call.arguments, **extra)
            value = await value if inspect.isawaitable(value) else value
        except Fails as failure:
            return failure.result
        return value if isinstance(value, ExecutionResult) else ExecutionResult("ok", value)


class Clock:
    """Sleeping moves it on at once, unless it is `held`."""

    def __init__(self):
        self.ahead, self.naps, self.held = 0.0, [], False
        self.asleep = asyncio.Event()

    def now(self):
        return time.time() + self.ahead

    async def sleep_until(self, moment):
        self.naps.append(round(moment - self.now(), 1))
        self.asleep.set()
        await (asyncio.Event().wait() if self.held else asyncio.sleep(0))
        self.ahead += max(moment - self.now(), 0)


class Engine:
    def __init__(self, home=None):
        self.home, self.tools, self.clock = home, Tools(), Clock()
        self.service = None

    async def open(self):
        self._context = Service.open(self.home)
        self.service = await self._context.__aenter__()
        runner = self.service.runner
        setup, ports_for = runner.setup, runner.ports_for

        @asynccontextmanager
        async def with_our_tools():
            async with setup() as current:
                self.tools.install(current.client)
                yield current

        runner.setup = with_our_tools
        runner.ports_for = lambda log, current: replace(ports_for(log, current), clock=self.clock)
        return self

    async def close(self):
        await self._context.__aexit__(None, None, None)

    async def restart(self):
        """As Ctrl-C and a new process would."""
        await self.close()
        await self.open()

    async def start(self, aol=None, **request):
        return await start_run(self.service, Request(aol=aol, **request))

    async def until(self, run_id, condition=statuses.needs_no_process):
        async with asyncio.timeout(60), aclosing(statuses.follow(self.service, run_id)) as changes:
            async for status in changes:
                if condition(status):
                    return status
        raise AssertionError(f"the run ended first: {status}")

    async def run(self, aol=None, **request):
        return await self.until(await self.start(aol, **request))

    async def tell(self, status, decision="approve", *, question=0, channel=COMMAND_LINE, **more):
        name = status.questions[question].question_id
        await approve(self.service, status.run_id, [name], Answer(decision, **more), channel)

    async def answer(self, status, decision="approve", **more):
        await self.tell(status, decision, **more)
        return await self.until(status.run_id)

    async def cancel(self, run_id):
        return await cancel_workflow(self.service, run_id, COMMAND_LINE)

    async def events(self, run_id, *types):
        found = await statuses.read_events(self.service, await self.service.store.find(run_id), 0, 10**6)
        return [event for event in found if not types or event.type in types]
