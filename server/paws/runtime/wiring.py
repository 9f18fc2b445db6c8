"""A runner with everything attached that watches its runs."""

import logging
import os
import sys

from paws.runtime.runner import Runner
from paws.runtime.setup import Setup
from paws.state.state_manager import EventLog, Store

logger = logging.getLogger(__name__)


def make_runner(store: Store, pool: str | None = None) -> Runner:
    runner = Runner(store, pool)

    def watch(log: EventLog, setup: Setup) -> None:
        if setup.config.notify:
            from paws.runtime.notify import attach_notify

            attach_notify(runner, log, setup)
        # Nobody can have set a tracer without importing the API, or naming one in this variable.
        if "opentelemetry.trace" in sys.modules or "OTEL_PYTHON_TRACER_PROVIDER" in os.environ:
            from paws.runtime.telemetry import attach_tracing

            try:
                attach_tracing(log)
            except Exception as error:
                logger.warning("Run %s is not traced, since the tracer failed: %r", log.run_id, error)

    runner.on_claim.append(watch)
    return runner
