"""What the log says has happened, arranged so that the plan can be run again from the top without asking twice.

Under one plan, a step finds its own past by its address alone. A revision starts a clean sheet: what had finished
moves to `prior`, where a step finds it only if its fingerprint is the same too.
"""

from collections import Counter

from paws.executor.dry_log import DryLog
from paws.executor.past import PastStep
from paws.executor.questions import Inbox, Questions
from paws.executor.reuse import PriorWork, rebased
from paws.state.stored_plan import StoredPlan
from paws_schemas import payloads as p
from paws_schemas.addresses import Address
from paws_schemas.events import FROM_OUTSIDE, SIGNALS, Entry, EventType, Fold, Payload, on


class Journal(Fold):
    """A run's state. Only events change it: `replay` takes those of the log, and `record` each new one."""

    zero: p.StateZero

    def __init__(self, workspace: str, inbox: Inbox) -> None:
        self._workspace, self._moved_from, self._inbox = workspace, "", inbox
        self.plan: StoredPlan | None = None
        self.revision = 0
        self.ending: p.Ending | None = None
        self.steps: dict[Address, PastStep] = {}
        """Those that the executor has not reached yet. A step takes its past along, which keeps memory flat."""
        self.stopped: dict[str, p.Stopped] = {}
        self.replanning: str | None = None
        self.replans = 0
        self.questions, self.spending, self.undos = Questions(), Spending(), Undos()
        self.files, self.prior, self.dry = FileLog(), PriorWork(), DryLog()

    def replay(self, event: Entry) -> None:
        payload, address = event.payload, Address(event.step or "")
        if event.type in SIGNALS:
            self._inbox.receive(event)
            self.questions.apply(event.type, address, payload)
        if event.type in FROM_OUTSIDE:
            return
        if self._moved_from:
            payload = rebased(payload, self._moved_from, self._workspace)
        self.spending.keep_time(event)
        if "lost" in payload and event.type not in (EventType.SUCCESS, EventType.SKIPPED):
            return  # worked out again, or asked about as a call in doubt
        if event.type in PastStep.handlers:
            past = self.steps.get(address) or self.steps.setdefault(address, PastStep())
            past.apply(event.type, address, payload)
        self.record(event.type, address, payload)

    def record(self, type: str, address: Address, payload: Payload) -> None:
        for part in (self, self.questions, self.spending, self.undos, self.files, self.prior, self.dry):
            part.apply(type, address, payload)

    def retire(self) -> None:
        """Move what happened under the current plan to `prior`."""
        for address, step in self.steps.items():
            self.prior.keep(address.plain, step)
        self.steps, self.stopped, self.replanning = {}, {}, None

    @on(EventType.STATE_ZERO)
    def _begun(self, address: Address, zero: p.StateZero) -> None:
        self.zero = zero
        self._moved_from = zero["workspace"] if zero["workspace"] != self._workspace else ""
        self._planned(address, zero)

    @on(EventType.PLAN_READY)
    def _planned(self, _: Address, new: p.NewPlan) -> None:
        self.plan = StoredPlan.load(new["plan"], self.zero["language"]) if new["plan"] else None

    @on(EventType.PLAN_REVISED)
    def _revised(self, address: Address, new: p.NewPlan) -> None:
        self._planned(address, new)
        self.revision += 1
        self.retire()
        self.prior.forget(self.files.forget(new["remake"]))

    @on(EventType.REPLAN_STARTED)
    def _replanning(self, _: Address, replan: p.Replan) -> None:
        self.replanning = replan["slot"]
        self.replans += replan["automatic"]

    @on(EventType.REPLAN_ABANDONED)
    def _not_replanning(self, _: Address, __: p.Base) -> None:
        self.replanning = None

    @on(EventType.PLAN_STOPPED)
    def _stopped(self, _: Address, stopped: p.Stopped) -> None:
        self.stopped[stopped["frame"]] = stopped

    @on(EventType.RUN_ENDING)
    def _ending(self, _: Address, ending: p.Ending) -> None:
        self.ending = ending


class Spending(Fold):
    """What each plan has used and may use, by its frame and the unit, and the time that the run has had an owner."""

    def __init__(self) -> None:
        self.used: Counter[tuple[str, str]] = Counter()
        self.ceilings: dict[tuple[str, str], float] = {}
        self.seconds, self.steps_left = 0.0, 0
        self._running_since: float | None = None

    def keep_time(self, event: Entry) -> None:
        self.steps_left = event.payload.get("left", self.steps_left)
        if self._running_since is not None and event.type != EventType.RUN_CLAIMED:
            self.seconds += max(0.0, event.time - self._running_since)
        is_idle = event.type in (EventType.RUN_WAITING, EventType.RUN_RELEASED, EventType.RUN_QUEUED)
        # A timer counts as running, with or without a process.
        self._running_since = None if is_idle and "until" not in event.payload else event.time

    @on(EventType.ACTION_START)
    def _called(self, address: Address, _: p.ActionStart) -> None:
        for frame in address.frames():
            self.used[frame, "calls"] += 1

    @on(EventType.TOKENS_USED, EventType.FACT)
    def _charged(self, address: Address, charge: p.Tokens) -> None:
        for frame in address.frames():
            self.used[frame, "tokens"] += charge.get("tokens", 0)

    @on(EventType.LIMIT_RAISED)
    def _raised(self, _: Address, raised: p.Ceiling) -> None:
        self.ceilings[raised["frame"], raised["unit"]] = raised["ceiling"]


class Undos(Fold):
    """The UNDO calls that are due if the run fails, in the order in which their steps finished."""

    def __init__(self) -> None:
        self.due: list[tuple[Address, p.UndoCall]] = []
        self._position: dict[Address, int] = {}

    @on(EventType.SUCCESS)
    def _finished(self, address: Address, outcome: p.Outcome) -> None:
        if "undo" not in outcome:
            return
        # A revision may mend the UNDO of a step that it reuses. It cannot take it away.
        if ("tool" in outcome and not outcome.get("reused")) or address.plain not in self._position:
            self._position[address.plain] = len(self.due)
            self.due.append((address, outcome["undo"]))
        else:
            self.due[self._position[address.plain]] = (address, outcome["undo"])


class FileLog(Fold):
    """The resources that were taken, each file with the step that made it, and steps whose value's file is lost."""

    def __init__(self) -> None:
        self.resources: dict[str, p.Resource] = {}
        self.made: dict[str, tuple[p.FileEntry, Address | None]] = {}
        self.lost: dict[Address, str] = {}

    def forget(self, paths: list[str]) -> set[Address]:
        """Gives the steps that must run again to make these files and the lost ones."""
        makers = {maker for path in paths if path in self.made and (maker := self.made.pop(path)[1])} | set(self.lost)
        self.lost = {}
        self.resources = {
            source: taken
            for source, taken in self.resources.items()
            if not any(entry["path"] in paths for entry in taken["files"])
        }
        return makers

    @on(EventType.RESOURCE_TAKEN)
    def _taken(self, address: Address, taken: p.Resource) -> None:
        self.resources[taken["source"]] = taken
        self._noted(address, taken)

    @on(EventType.SUCCESS, EventType.SKIPPED)
    def _finished(self, address: Address, outcome: p.Outcome) -> None:
        for path in outcome.get("lost", ()):
            self.lost[address.plain] = path
        if "files" in outcome and not outcome.get("reused"):
            self._noted(address, {"files": outcome["files"]})

    @on(EventType.FILES_NOTED)
    def _noted(self, address: Address, noted: p.Files) -> None:
        for entry in noted["files"]:
            _, maker = self.made.get(entry["path"], (None, None))
            self.made[entry["path"]] = (entry, address.plain or maker)
