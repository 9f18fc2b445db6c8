"""What the log says has happened, arranged so that the plan can be run again from the top without asking twice.

Under one plan, a step finds its own past by its address alone. A revision starts a clean sheet: what had finished
moves to `earlier`, where a step finds it only if its fingerprint is the same too.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from paws.executor.reuse import PriorOutcome, plain_address, rebased
from paws.state.stored_plan import StoredPlan
from paws.state.workspace import FileEntry
from paws_schemas.events import FROM_OUTSIDE, SIGNALS, Entry, EventType, Payload

STOPPED_IN_FLIGHT = "PAWS stopped while the call was in flight."
TIME_SUFFIX = "|now"
# A step that is reused must see the time that it saw before, or its arguments would always differ.
_KEPT_TIMES = tuple(f"{slot}{TIME_SUFFIX}" for slot in ("value:1", "arguments:1", "question:1"))


@dataclass(slots=True)
class PastAttempt:
    sends: int = 0
    start: Payload | None = None
    in_flight: bool = False
    doubt: str = ""
    observation: Payload | None = None
    failure: Payload | None = None


@dataclass(slots=True)
class PastStep:
    attempts: dict[int, PastAttempt] = field(default_factory=dict)
    facts: dict[str, Payload] = field(default_factory=dict)
    outcome: Payload | None = None

    def attempt(self, number: int) -> PastAttempt:
        return self.attempts.get(number) or self.attempts.setdefault(number, PastAttempt())

    def unsettled(self) -> PastAttempt | None:
        """Its last attempt, if that was sent and nobody knows how it came out."""
        last = self.attempts[max(self.attempts)] if self.attempts else None
        return last if last and (last.in_flight or last.doubt) else None


class Inbox:
    """Answers and cancellations. It outlives each reading of the log, so one that arrives meanwhile is not lost."""

    def __init__(self) -> None:
        self.answers: dict[str, Payload] = {}
        self.cancellation: Payload | None = None
        self.last_cancel = 0

    def receive(self, signal: Entry) -> None:
        payload = signal.payload
        if signal.type == EventType.CANCEL_REQUESTED:
            self.last_cancel = max(self.last_cancel, signal.seq)
            code, message = "cancelled", "The run was cancelled."
        else:
            self.answers[payload["question_id"]] = payload
            if payload["decision"] != "reject":
                return
            code, message = "rejected", f"Question {payload['question_id']} was rejected. {payload.get('feedback', '')}"
        error = {"step": signal.step, "line": None, "code": code, "message": message.strip()}
        self.cancellation = self.cancellation or error


class Journal:
    def __init__(self, workspace: str, inbox: Inbox) -> None:
        self._workspace, self._moved_from, self._inbox = workspace, "", inbox
        self._running_since: float | None = None
        self._undo_at: dict[str, int] = {}
        self.zero: Payload = {}
        self.plan: StoredPlan | None = None
        self.revision = 0
        self.ending: Payload | None = None
        # Under the current plan
        self.steps: dict[str, PastStep] = {}
        self.questions: dict[str, str] = {}
        self.open_questions: dict[str, str | None] = {}
        self.stopped: dict[str, Payload] = {}
        self.replanning: str | None = None
        # For the whole run
        self.earlier: dict[str, PriorOutcome] = {}
        self.earlier_by_key: dict[str, list[str]] = {}
        self.earlier_times: dict[str, dict[str, Payload]] = {}
        self.resources: dict[str, Payload] = {}
        self.files: dict[str, tuple[FileEntry, str | None]] = {}
        self.lost: dict[str, str] = {}
        self.undos: list[tuple[str, Payload]] = []
        self.spent: Counter[tuple[str, str]] = Counter()
        self.ceilings: dict[tuple[str, str], float] = {}
        self.seconds = 0.0
        self.left = 0
        self.questions_asked = 0
        self.replans = 0

    def read(self, event: Entry) -> None:
        if event.type in SIGNALS:
            self._inbox.receive(event)
        if event.type in FROM_OUTSIDE:
            return
        payload, address = event.payload, event.step or ""
        if self._moved_from:
            payload = rebased(payload, self._moved_from, self._workspace)
        self._keep_time(event)
        self.left = payload.get("left", self.left)
        self.count(event.type, address, payload)
        if "lost" in payload and event.type not in (EventType.SUCCESS, EventType.SKIPPED):
            return  # worked out again, or asked about as a call in doubt
        if not self._read_step(event.type, address, payload):
            self._read_run(event.type, event.step, payload)

    def count(self, type: str, address: str, payload: Payload) -> None:
        """Charge calls and tokens to the run and to each enclosing sub-plan."""
        if type == EventType.ACTION_START:
            unit, amount = "calls", 1
        elif "tokens" in payload:
            unit, amount = "tokens", payload["tokens"]
        else:
            return
        self.spent["", unit] += amount
        end = 0
        while end := address.find("/", end) + 1:
            self.spent[address[:end], unit] += amount

    def retire(self) -> None:
        """Move what happened under the current plan to `earlier`."""
        for address, step in self.steps.items():
            if outcome := _lasting_outcome(step):
                self.earlier[plain_address(address)] = PriorOutcome(outcome, inherited=bool(outcome.get("inherited")))
            times = {slot: fact for slot, fact in step.facts.items() if slot in _KEPT_TIMES}
            if times and (outcome or not step.attempts):
                self.earlier_times[plain_address(address)] = times
        self.steps, self.questions, self.open_questions, self.stopped, self.replanning = {}, {}, {}, {}, None

    def _step(self, address: str) -> PastStep:
        return self.steps.get(address) or self.steps.setdefault(address, PastStep())

    def _read_step(self, type: str, address: str, payload: Payload) -> bool:
        match type:
            case EventType.ACTION_START:
                attempt = self._step(address).attempt(payload["attempt"])
                attempt.sends += 1
                attempt.start, attempt.in_flight, attempt.doubt = payload, True, ""
            case EventType.SUB_PLAN_START:
                self._step(address).attempt(payload["attempt"])
            case EventType.SUCCESS | EventType.SKIPPED:
                self._finish(address, {**payload, "skipped": True} if type == EventType.SKIPPED else payload)
            case EventType.OBSERVATION:
                attempt = self._step(address).attempt(payload["attempt"])
                attempt.observation, attempt.in_flight = payload, False
            case EventType.FAILURE:
                attempt = self._step(address).attempt(payload["attempt"])
                attempt.failure, attempt.in_flight, attempt.doubt = payload, False, ""
            case EventType.IN_DOUBT:
                attempt = self._step(address).attempt(payload["attempt"])
                attempt.doubt, attempt.in_flight = payload["message"], False
            case EventType.FACT | EventType.TIMER_SET:
                self._step(address).facts[payload["slot"]] = payload
            case _:
                return False
        return True

    def _read_run(self, type: str, address: str | None, payload: Payload) -> None:
        match type:
            case EventType.STATE_ZERO | EventType.PLAN_READY:
                if type == EventType.STATE_ZERO:
                    self.zero = payload
                    self._moved_from = payload["workspace"] if payload["workspace"] != self._workspace else ""
                self.plan = StoredPlan.load(payload["plan"]) if payload["plan"] else None
            case EventType.PLAN_REVISED:
                self.plan = StoredPlan.load(payload["plan"])
                self.revision += 1
                self.retire()
                self._forget(payload["remake"])
                self._index_earlier()
            case EventType.QUESTION:
                self.questions_asked += 1
                self.questions[payload["slot"]] = payload["question_id"]
                self.open_questions[payload["question_id"]] = address
            case EventType.QUESTION_WITHDRAWN:
                self.withdraw(payload["question_id"])
            case EventType.REPLAN_STARTED:
                self.replanning = payload["slot"]
                self.replans += payload["automatic"]
            case EventType.REPLAN_ABANDONED:
                self.replanning = None
            case EventType.PLAN_STOPPED:
                self.stopped[payload["frame"]] = payload
            case EventType.LIMIT_RAISED:
                self.ceilings[payload["frame"], payload["unit"]] = payload["ceiling"]
            case EventType.RESOURCE_TAKEN:
                self.resources[payload["source"]] = payload
                self._note_files(payload["files"], None)
            case EventType.FILES_NOTED:
                self._note_files(payload["files"], address)
            case EventType.INHERITED if "times" in payload:
                self.earlier_times[address or ""] = payload["times"]
            case EventType.INHERITED:
                self.earlier[address or ""] = PriorOutcome(payload, inherited=True)
                self._index(address or "")
            case EventType.RUN_ENDING:
                self.ending, self.open_questions = payload, {}

    def withdraw(self, question_id: str) -> None:
        self.open_questions.pop(question_id, None)
        self.questions = {slot: asked for slot, asked in self.questions.items() if asked != question_id}

    def _finish(self, address: str, outcome: Payload) -> None:
        step = self._step(address)
        step.outcome = outcome
        step.attempts.clear()
        for path in outcome.get("lost", ()):
            self.lost[plain_address(address)] = path
        if not outcome.get("reused"):
            self._note_files(outcome.get("files", ()), address)
        if "undo" not in outcome:
            return
        # A revision may mend the UNDO of a step that it reuses. It cannot take it away.
        happened_anew, place = "tool" in outcome and not outcome.get("reused"), plain_address(address)
        if happened_anew or place not in self._undo_at:
            self._undo_at[place] = len(self.undos)
            self.undos.append((address, outcome["undo"]))
        else:
            self.undos[self._undo_at[place]] = (address, outcome["undo"])

    def _note_files(self, files: Any, address: str | None) -> None:
        for entry in files:
            maker = self.files[entry["path"]][1] if entry["path"] in self.files else None
            self.files[entry["path"]] = (entry, plain_address(address or "") or maker)

    def _forget(self, paths: list[str]) -> None:
        """Drop whatever made these files, so that they are made again."""
        makers = {self.files.pop(path)[1] for path in paths if path in self.files}
        for address in makers | set(self.lost):
            self.earlier.pop(address or "", None)
        self.lost = {}
        self.resources = {
            source: taken
            for source, taken in self.resources.items()
            if not any(entry["path"] in paths for entry in taken["files"])
        }

    def _index_earlier(self) -> None:
        self.earlier_by_key = {}
        for address in self.earlier:
            self._index(address)

    def _index(self, address: str) -> None:
        if (earlier := self.earlier[address]).took_effect:
            self.earlier_by_key.setdefault(earlier.outcome["key"].partition(".")[0], []).append(address)

    def _keep_time(self, event: Entry) -> None:
        if self._running_since is not None and event.type != EventType.RUN_CLAIMED:
            self.seconds += max(0.0, event.time - self._running_since)
        self._running_since = None if event.type in (EventType.RUN_WAITING, EventType.RUN_RELEASED) else event.time


def _lasting_outcome(step: PastStep) -> Payload | None:
    """What a later plan should know of a step: its result, an output still unchecked or refused, or a doubt."""
    if step.outcome:
        return step.outcome if "key" in step.outcome else None
    if (unsettled := step.unsettled()) and unsettled.start:
        start = unsettled.start
        known = {name: start[name] for name in ("key", "tool", "idempotency_key")}
        return {**known, "doubt": unsettled.doubt or STOPPED_IN_FLIGHT}
    last = step.attempts[max(step.attempts)] if step.attempts else None
    if not last or not last.observation or "tool" not in last.observation:
        return None
    if last.failure and last.failure["kind"] == "validation":
        return {**last.observation, "refused": True}
    return {**last.observation, "checks": "unchecked"}
