"""`notify` and tracing."""

import json
import sys

import psutil
import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from paws_schemas.replies import RunStatus
from tests.support.engine import Fails, plan
from tests.support.fixture_server import until
from tests.support.loopback import Loopback
from tests.support.serving import ASKS

QUICK = plan("Step 1: Read\nUSE t.read")


class Hook(Loopback):
    def __init__(self, status=200):
        super().__init__()
        self.status, self.heard = status, []

    def answer(self, method, path, headers, body):
        self.heard.append((headers.get("Authorization"), RunStatus.model_validate_json(body)))
        return self.status, ""


def python(code, *arguments):
    return [sys.executable, "-S", "-c", code, *map(str, arguments)]


async def test_a_command_and_an_address_hear_of_the_question_and_the_end(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK_KEY", "key-of-the-hook")
    file = tmp_path / "heard; $HOME"
    command = python("import sys; open(sys.argv[1], 'ab').write(sys.stdin.buffer.read())", file)
    with Hook() as hook:
        engine.configure(notify={"command": command, "url": hook.url, "headers": {"Authorization": "${HOOK_KEY}"}})
        status = await engine.run(ASKS)
        await until(lambda: engine.service.runner.idle)
        await engine.answer(status)
        await engine.restart()
    asked, ended = [RunStatus(**json.loads(line)) for line in file.read_text(encoding="utf-8").splitlines()]
    assert (asked.questions, ended.state, ended.results) == (status.questions, "succeeded", {"shipped": True})
    assert hook.heard == [("key-of-the-hook", asked), ("key-of-the-hook", ended)]


async def test_questions_that_come_together_are_told_together(engine):
    with Hook() as hook:
        engine.configure(notify={"url": hook.url})
        logic = 'Step 1: All\nFOR EACH n IN [1, 2, 3], 3 AT A TIME\nStep 1.1: One\nAPPROVE "Number {n}?"\nEND'
        await engine.run(plan(logic))
        await engine.restart()
    assert [len(status.questions) for _, status in hook.heard] == [3]


@pytest.mark.parametrize(
    ("notify", "cause"),
    [
        ({"command": ["no-such-program"]}, "there is no program"),
        ({"command": python("raise SystemExit(4)")}, "exit code 4"),
        ({"url": "${UNSET_NAME}"}, "UNSET_NAME"),
        ({"url": "HOOK"}, "answered 500"),
    ],
)
async def test_a_failing_notify_is_logged_and_leaves_the_run_alone(engine, caplog, notify, cause):
    with Hook(500) as hook:
        engine.configure(notify={"url": hook.url} if notify.get("url") == "HOOK" else notify)
        assert (await engine.run(QUICK)).state == "succeeded"
        await engine.restart()
    assert cause in caplog.text


async def test_a_command_that_hangs_is_ended(engine, caplog, monkeypatch):
    monkeypatch.setattr("paws.runtime.notify.NOTIFY_SECONDS", 0.5)
    engine.configure(notify={"command": python("import time; time.sleep(600)", "hanging")})
    assert (await engine.run(QUICK)).state == "succeeded"
    await engine.restart()
    assert "took over" in caplog.text
    assert not [each for each in psutil.Process().children() if "hanging" in each.cmdline()]


@pytest.fixture
def provider(monkeypatch):
    provider = TracerProvider(shutdown_on_exit=False)
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return provider


async def test_a_run_and_each_of_its_steps_has_one_span(engine, provider):
    provider.add_span_processor(SimpleSpanProcessor(exporter := InMemorySpanExporter()))
    engine.tools.script("flaky", Fails(), "private", repeatable=True)
    engine.tools.script("broken", Fails("private"))
    logic = 'Step 1: A\nUSE t.flaky\nIF it fails THEN retry\nStep 2: B\nUSE t.broken\nIF it fails THEN stop "No."'
    status = await engine.run(plan(logic))
    await until(lambda: engine.service.runner.idle)
    first, second, run = spans = exporter.get_finished_spans()
    assert dict(run.attributes) == {"paws.run_id": status.run_id, "paws.state": "failed"}
    assert [first.attributes[f"paws.{key}"] for key in ("step", "tool", "attempts")] == ["1", "t.flaky", 2]
    assert first.parent == second.parent == run.context
    assert [span.status.is_ok for span in spans] == [True, False, False]
    assert not any("private" in span.to_json() for span in spans)


@pytest.mark.parametrize("faulty", ["paws.run", "paws.step"])
async def test_a_faulty_tracer_leaves_the_run_alone(engine, provider, caplog, faulty):
    class Faulty(trace.NoOpTracer):
        def start_span(self, name, *more, **named):
            if name == faulty:
                raise RuntimeError("The tracer is faulty.")
            return super().start_span(name, *more, **named)

    provider.get_tracer = lambda *_: Faulty()
    assert (await engine.run(QUICK)).state == "succeeded"
    assert "The tracer is faulty." in caplog.text


async def test_with_no_tracer_and_no_notify_nothing_watches_a_run(engine):
    watching = []
    engine.service.runner.on_claim.append(lambda log, setup: watching.append(list(log.observers)))
    await engine.run(QUICK)
    assert watching == [[]]
