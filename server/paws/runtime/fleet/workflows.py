"""The two workflows. Each is one activity, and they see nothing but names and hashes."""

from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy

CALL, DESCRIBE = "paws.call", "paws.describe"
LONGEST_CALL = timedelta(days=365)  # Temporal wants a limit; the worker keeps the call's own
LONGEST_DESCRIPTION = timedelta(minutes=1)


@workflow.defn(name=CALL)
class CallWorkflow:
    @workflow.run
    async def run(self, ticket: dict[str, Any], heartbeat_seconds: float, attempts: int) -> str:
        reply: str = await workflow.execute_activity(
            CALL,
            ticket,
            start_to_close_timeout=LONGEST_CALL,
            heartbeat_timeout=timedelta(seconds=heartbeat_seconds),
            retry_policy=RetryPolicy(maximum_attempts=attempts),
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        return reply


@workflow.defn(name=DESCRIBE)
class DescribeWorkflow:
    @workflow.run
    async def run(self) -> str:
        # Local, so that a worker answers even while every one of its places is taken.
        offer: str = await workflow.execute_local_activity(
            DESCRIBE, start_to_close_timeout=LONGEST_DESCRIPTION, retry_policy=RetryPolicy(maximum_attempts=1)
        )
        return offer
