"""One attempt at a tool: permission, the intent on disk, the call, and what to do when its outcome is unknown."""

import asyncio
import hashlib
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from paws.executor.journal import STOPPED_IN_FLIGHT, PastAttempt
from paws.executor.limits import reached_limit, stay_within_limits
from paws.executor.outcomes import Failure, Output, Settled
from paws.executor.ports import Line
from paws.executor.reuse import hash_of, label_of
from paws.executor.run import Run
from paws.executor.scheduler import Halt
from paws.executor.step_context import Asking, Here
from paws_aol.plan import ToolName
from paws_aol.values import fit_to_schema
from paws_schemas.calls import ExecutionResult, ToolCall
from paws_schemas.catalog import Access, ToolSpec
from paws_schemas.errors import PawsError
from paws_schemas.events import UNDO_PREFIX, EventType, Payload

MOST_RESENDS = 2
TOOL_ERROR = "tool_error"
PROGRESS_GAP_SECONDS = 1.0
CANCELLED_IN_FLIGHT = "The call was cancelled in flight."


@dataclass(slots=True)
class Order:
    number: int
    tool: ToolName
    arguments: dict[str, Any]
    access: Access | None
    key: str
    """The fingerprint of the step's first attempt."""
    timeout: float | None = None
    needs_approval: bool = False
    safe_to_repeat: bool = False
    key_in_doubt: str | None = None


async def call_off_remote_calls(run: Run) -> None:
    """Stop what an earlier owner left running on the fleet."""
    tools = run.ports.tools
    attempts = (step.unsettled() for address, step in run.journal.steps.items() if not address.startswith(UNDO_PREFIX))
    receipts = [receipt for attempt in attempts if attempt and (receipt := _open_receipt(attempt, run))]
    await asyncio.gather(*(tools.fleet.call_off(receipt) for receipt in receipts))


def _open_receipt(attempt: PastAttempt, run: Run) -> Payload | None:
    receipt = attempt.start.get("remote") if attempt.start and attempt.in_flight else None
    return receipt if receipt and run.ports.tools.is_remote(receipt["extension"]) else None


class Sending:
    def __init__(self, here: Here, order: Order) -> None:
        self._here, self._run, self._order = here, here.run, order
        self._past = here.past.attempts.get(order.number) or PastAttempt()
        self._arguments = order.arguments
        self._repeatable = order.safe_to_repeat
        self._approved = False
        self._key_in_doubt = order.key_in_doubt
        self._next_report = self._sent_at = 0.0
        self._asking: asyncio.Lock | None = None

    async def attempt(self) -> Output | Settled | Failure:
        result = await self._attempt()
        if isinstance(result, Failure) and result.code != TOOL_ERROR:
            return replace(result, key_in_doubt=self._key_in_doubt)
        return result

    async def _attempt(self) -> Output | Settled | Failure:
        here, order, tools = self._here, self._order, self._run.ports.tools
        if self._past.start and (receipt := _open_receipt(self._past, self._run)):
            self._arguments, self._repeatable = self._past.start["arguments"], receipt["repeatable"]
            result = await self._deliver(receipt, self._call(self._past.start["idempotency_key"]), resumed=True)
            if result.outcome != "unknown":
                return await self._read(result, receipt["read_only"])
            self._past.in_flight, self._past.doubt = False, result.error
            here.log(EventType.IN_DOUBT, {"attempt": order.number, "message": result.error})
        idempotency_key, doubt = self._take_stock()
        if doubt:
            self._key_in_doubt = idempotency_key
        remote = tools.is_remote(order.tool.extension)
        try:
            describing = tools.describe(order.tool)
            spec = await (self._run.abortable(describing, here.frame.halted) if remote else describing)
            self._arguments = fit_to_schema(order.arguments, spec.input_schema)
            self._repeatable = order.safe_to_repeat or spec.repeatable
        except PawsError as error:
            if doubt and (settled := await self._resolve_doubt(doubt)):
                return settled
            return Failure("call", error.code, str(error), self._repeatable)
        while True:
            if doubt and (settled := await self._resolve_doubt(doubt)):
                return settled
            if refusal := await self._get_permission(spec):
                return refusal
            result = await (self._send_away(spec, idempotency_key) if remote else self._send(idempotency_key))
            if result.outcome != "unknown":
                return await self._read(result, spec.read_only)
            doubt, self._key_in_doubt = result.error, idempotency_key
            here.log(EventType.IN_DOUBT, {"attempt": order.number, "message": doubt})

    def _take_stock(self) -> tuple[str, str]:
        """The attempt's idempotency key, and why an earlier sending of it is in doubt, if one is."""
        here, past, order = self._here, self._past, self._order
        if past.start:
            if past.in_flight:
                here.log(EventType.IN_DOUBT, {"attempt": order.number, "message": STOPPED_IN_FLIGHT})
            return past.start["idempotency_key"], past.doubt or STOPPED_IN_FLIGHT
        if order.key_in_doubt:
            return order.key_in_doubt, ""
        seed = f"{self._run.ports.log.run_id}|{self._run.journal.revision}|{here.address}|{order.number}"
        key = str(UUID(bytes=hashlib.blake2b(seed.encode(), digest_size=16).digest(), version=4))
        earlier = self._run.journal.earlier.get(here.address)
        if order.number > 1 or not earlier or "doubt" not in earlier.outcome:
            return key, ""
        same = self._run.contents.matches(order.key, earlier.outcome["key"], order.arguments)
        return earlier.outcome["idempotency_key"] if same else key, earlier.outcome["doubt"]

    async def _resolve_doubt(self, doubt: str) -> Output | Settled | Failure | None:
        """None means that the call is to be sent again."""
        here, order, sends = self._here, self._order, self._past.sends
        slot = f"doubt:{order.number}:{sends}"
        if self._repeatable and not here.has_asked(slot):
            if sends <= MOST_RESENDS:
                return None
            return Failure("call", "no_outcome", f"{doubt} It was sent {sends} times.", repeatable=True)
        message = (
            f"{here.title}: it is not known whether {order.tool} took effect, and it is not safe to repeat. {doubt} "
            "Find out, then `retry` if it did not happen, `answer` with its output if it did, or `skip`."
        )
        asking = Asking("in_doubt", message, ("retry", "answer", "skip", "reject"), self._details(error=doubt))
        answer = await here.ask(slot, asking)
        if answer["decision"] == "retry":
            return None
        if answer["decision"] == "skip":
            return Settled({"skipped": True, "value": None})
        told = {"attempt": order.number, "tool": str(order.tool), "value": answer.get("value")}
        # Without an output its checks would fail, and a remedy would then repeat what did happen.
        return Output(told) if "value" in answer else Settled(told, answered=True)

    async def _get_permission(self, spec: ToolSpec) -> Failure | None:
        order, tools = self._order, self._run.ports.tools
        entitlement = tools.entitlement(order.tool.extension, spec, order.access, self._arguments)
        if entitlement.verdict == "refuse":
            return Failure("call", "refused", entitlement.reason)
        configured = entitlement.verdict == "ask"
        if configured or order.needs_approval:
            # The yes covers exactly this tool and these arguments.
            covered = self._run.contents.key(str(order.tool), self._arguments).rpartition(".")[2]
            await self._approve(f"call:{configured}:{covered}", entitlement.reason, human_only=configured)
        self._approved = configured
        if self._run.journal.earlier_by_key and not self._repeatable and (warning := self._clash_with_finished_work()):
            await self._approve("revised", warning, human_only=False)
        return None

    async def _approve(self, slot: str, reason: str, *, human_only: bool) -> None:
        message = f"{self._here.title}: call {self._order.tool} with these arguments? {reason}".strip()
        await self._here.ask(slot, Asking("approval", message, ("approve", "reject"), self._details(), human_only))

    def _clash_with_finished_work(self) -> str:
        address, journal = self._here.address, self._run.journal
        earlier = journal.earlier.get(address)
        if earlier and earlier.took_effect and "doubt" not in earlier.outcome:
            return f"Before the plan was revised, this step already called {earlier.outcome['tool']}."
        for other in journal.earlier_by_key.get(self._order.key.partition(".")[0], ()):
            # Rounds of one loop may well make the same call; that is no repeat if each round kept its own.
            if other != address and not (journal.earlier[other].reused and label_of(other) == label_of(address)):
                return f"Before the plan was revised, step {other} already sent this same call."
        return ""

    def _details(self, **more: str) -> Payload:
        order = self._order
        about = {"line": self._here.line, "attempt": order.number, "tool": str(order.tool)}
        return {**about, "arguments": self._arguments, **more}

    async def _reserve(self) -> Line:
        """A started extension, and room in the budget, with nothing awaited between that and logging the call."""
        here = self._here
        while True:
            await stay_within_limits(here)
            here.time_left()
            line = await self._run.abortable(
                self._run.ports.tools.reserve(self._order.tool.extension), here.frame.halted
            )
            if not here.frame.halted() and not reached_limit(here):
                return line
            line.release()

    async def _send(self, idempotency_key: str) -> ExecutionResult:
        here, run = self._here, self._run
        try:
            line = await self._reserve()
        except PawsError as error:
            return ExecutionResult("failed", error=str(error), code=error.code)
        try:
            call = self._call(idempotency_key, here.time_left())
            await self._log_intent(idempotency_key)
            try:
                return await run.abortable(line.send(call), lambda: run.aborting)
            except Halt:
                here.log(EventType.IN_DOUBT, {"attempt": self._order.number, "message": CANCELLED_IN_FLIGHT})
                raise
        finally:
            line.release()

    async def _send_away(self, spec: ToolSpec, idempotency_key: str) -> ExecutionResult:
        here, run = self._here, self._run
        call = self._call(idempotency_key, here.time_left())
        try:
            packing = run.ports.tools.fleet.pack(call, self._order.access, approved=self._approved)
            receipt = await run.abortable(packing, here.frame.halted)
        except PawsError as error:
            return ExecutionResult("failed", error=str(error), code=error.code)
        await stay_within_limits(here)
        here.time_left()
        receipt |= {"extension": call.extension, "repeatable": call.repeatable, "read_only": spec.read_only}
        await self._log_intent(idempotency_key, remote=receipt)
        return await self._deliver(receipt, call, resumed=False)

    async def _deliver(self, receipt: Payload, call: ToolCall, *, resumed: bool) -> ExecutionResult:
        run, fleet = self._run, self._run.ports.tools.fleet
        self._sent_at = run.ports.clock.now()
        try:
            if run.aborting:
                raise Halt
            return await run.abortable(fleet.deliver(receipt, call, resumed=resumed), lambda: run.aborting)
        except Halt:
            # A log that cannot be written is no reason to stop the call: the next owner collects it.
            if not run.fault:
                await fleet.call_off(receipt)
                self._here.log(EventType.IN_DOUBT, {"attempt": self._order.number, "message": CANCELLED_IN_FLIGHT})
            raise

    def _call(self, idempotency_key: str, time_left: float | None = None) -> ToolCall:
        order = self._order
        return ToolCall(
            order.tool.extension,
            order.tool.tool,
            self._arguments,
            self._run.ports.log.workspace,
            idempotency_key,
            self._repeatable,
            min((seconds for seconds in (order.timeout, time_left) if seconds is not None), default=None),
            self._report,
            self._elicit,
        )

    async def _log_intent(self, idempotency_key: str, **more: Payload) -> None:
        here, run, order = self._here, self._run, self._order
        start = {
            "attempt": order.number,
            "description": here.description,
            "tool": str(order.tool),
            "arguments": self._arguments,
            "key": order.key,
            "idempotency_key": idempotency_key,
            "left": run.left,
            **more,
        }
        here.log(EventType.ACTION_START, start)
        self._past.sends += 1
        # The intent goes to disk first, or a crash here would hide a call that was paid for.
        await run.flush()
        if run.aborting:
            unsent = {"kind": "call", "code": "not_sent", "message": "The run was cancelled before the call was sent."}
            here.log(EventType.FAILURE, {"attempt": order.number, **unsent})
            raise Halt
        self._sent_at = run.ports.clock.now()

    async def _read(self, result: ExecutionResult, read_only: bool) -> Output | Failure:
        here, contents = self._here, self._run.contents
        if result.tokens:
            here.log(EventType.TOKENS_USED, {"tokens": result.tokens})
        if result.outcome == "failed":
            code = result.code or TOOL_ERROR
            return Failure("call", code, result.error, self._repeatable, result.retry_after, result.needs_user)
        output = {"attempt": self._order.number, "tool": str(self._order.tool), "value": result.value}
        # A tool that writes may have changed or moved the files that it was given.
        paths = contents.made_in(result.value) + ([] if read_only else contents.named_in(self._arguments))
        if paths:
            before = {path: contents.known.get(path) for path in paths if not contents.is_folder(path)}
            entries = await self._run.ports.files.digest(before)
            hashes = {path: entry["sha256"] for path, entry in before.items() if entry}
            if changed := [each for each in entries if each["sha256"] != hashes.get(each["path"])]:
                output["files"] = changed
        return Output(output, self._repeatable)

    def _report(self, done: float, total: float | None, message: str | None) -> None:
        now = self._run.ports.clock.now()
        if now >= self._next_report:
            # Reports thin out as a call goes on, so that one of six hours does not fill the log.
            self._next_report = now + max(PROGRESS_GAP_SECONDS, (now - self._sent_at) / 30)
            self._here.log(EventType.PROGRESS, {"done": done, "total": total, "message": message and message[:200]})

    async def _elicit(self, message: str, schema: dict[str, Any]) -> dict[str, Any] | None:
        """A server's question in the middle of its call. It is not replayed: the call would not be either."""
        self._asking = self._asking or asyncio.Lock()
        async with self._asking:
            slot = f"elicit:{hash_of(message)}:{self._run.journal.questions_asked}"
            details = {"line": self._here.line, "tool": str(self._order.tool), "schema": schema}
            try:
                answer = await self._here.ask(slot, Asking("input", message, ("answer", "reject"), details, held=True))
            except Halt:
                return None
        form: dict[str, Any] = answer["value"]
        return form
