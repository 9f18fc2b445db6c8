"""OpenTelemetry spans for a run and its steps. They hold names and codes, never arguments or values."""

import asyncio
import logging

from opentelemetry import trace
from opentelemetry.trace import Span, StatusCode

from paws.state.state_manager import EventLog
from paws.version import VERSION
from paws_schemas.events import FINAL_EVENTS, Entry, EventType

logger = logging.getLogger(__name__)

_STARTS = frozenset({EventType.ACTION_START, EventType.SUB_PLAN_START, EventType.TIMER_SET, EventType.QUESTION})
_ENDS = frozenset({EventType.SUCCESS, EventType.SKIPPED})
_SETBACKS = frozenset({EventType.FAILURE, EventType.IN_DOUBT})
_OF_STEPS = _STARTS | _ENDS | _SETBACKS
_STATES = {str(event): state for state, event in FINAL_EVENTS.items()}


def attach_tracing(log: EventLog) -> None:
    """Call it in the run's own task. With no tracer set, nothing is attached, so a step costs nothing more."""
    provider = trace.get_tracer_provider()
    task = asyncio.current_task()
    if task and not isinstance(provider, trace.ProxyTracerProvider | trace.NoOpTracerProvider):
        spans = _RunSpans(provider.get_tracer("paws", VERSION), log)
        log.observers.append(spans.observe)
        task.add_done_callback(lambda _: spans.end())


class _RunSpans:
    """A span cannot outlive its process, so a run that waits for an answer has one for each stretch."""

    def __init__(self, tracer: trace.Tracer, log: EventLog) -> None:
        self._tracer, self._run_id = tracer, log.run_id
        self._run = tracer.start_span(f"paws.{log.kind}", attributes={"paws.run_id": log.run_id})
        self._steps: dict[str, Span] = {}
        self._failing: dict[str, str] = {}

    def observe(self, event: Entry) -> None:
        try:
            if event.step and event.type in _OF_STEPS:
                self._note_step(event.step, event)
            elif event.type in _STATES:
                self._run.set_attribute("paws.state", _STATES[event.type])
                if event.type == EventType.RUN_FAILED:
                    self._run.set_status(StatusCode.ERROR, EventType.RUN_FAILED.read(event)["error"]["code"])
        except Exception:  # the tracer is somebody else's code, in the middle of the run
            logger.warning("Tracing failed for run %s", self._run_id, exc_info=True)

    def end(self) -> None:
        for address, span in self._steps.items():
            if address in self._failing:
                span.set_status(StatusCode.ERROR, self._failing[address])
            span.end()
        self._run.end()

    def _note_step(self, address: str, event: Entry) -> None:
        if address not in self._steps:
            attributes = {"paws.run_id": self._run_id, "paws.step": address}
            self._steps[address] = self._tracer.start_span(
                "paws.step", trace.set_span_in_context(self._run), attributes=attributes
            )
        span = self._steps[address]
        if event.type == EventType.ACTION_START:
            start = EventType.ACTION_START.read(event)
            span.set_attributes({"paws.tool": start["tool"], "paws.attempts": start["attempt"]})
        elif event.type in _SETBACKS:
            self._failing[address] = EventType.FAILURE.read(event).get("code") or event.type.lower()
            span.add_event(event.type.lower(), {"paws.code": self._failing[address]})
        elif event.type in _ENDS:
            self._failing.pop(address, None)
            self._steps.pop(address).end()
