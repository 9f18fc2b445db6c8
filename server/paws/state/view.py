"""A run's status as a fold over its events. Every change of a run's state is made here."""

import json
from dataclasses import dataclass, field
from typing import Any

from paws_schemas import payloads as p
from paws_schemas.addresses import Address
from paws_schemas.events import FINAL_EVENTS, Entry, EventType, Fold, on

_FINAL_STATES: dict[str, str] = {event: state for state, event in FINAL_EVENTS.items()}
_MOST_WARNINGS = 10


@dataclass
class RunView(Fold):
    """Holds only what is going on now, so its size does not depend on how long the run is."""

    title: str = ""
    state: str = "running"
    planned: bool = False
    parked: bool = False
    queued: bool = False
    timed: bool = False
    """It has had an alarm, so it may have one now."""
    done: int = 0
    reused: int = 0
    left: int = 0
    active: dict[str, dict[str, Any]] = field(default_factory=dict)
    last_success: str | None = None
    error: p.Error | None = None
    warnings: list[str] = field(default_factory=list)
    plan_seq: int = 0
    updated: float = 0
    folders: list[p.Folder] = field(default_factory=list)
    revising: bool = False
    dry_run: bool = False
    effects: int = 0
    cut_short: bool = False
    stateful: bool = False
    from_run: str | None = None
    successor: str | None = None

    @classmethod
    def load(cls, text: str) -> "RunView":
        return cls(**json.loads(text))

    def dump(self) -> str:
        return json.dumps(self.__dict__)

    @property
    def ended(self) -> bool:
        return self.state in FINAL_EVENTS

    @property
    def due(self) -> bool:
        """Whether it needs an owner."""
        return not self.ended and not self.parked

    @property
    def is_idle(self) -> bool:
        """Whether it waits with no call in flight."""
        return not self.ended and (self.parked or (self.state == "waiting" and not self.active))

    def take(self, event: Entry, seq: int) -> None:
        self.updated = event.time
        self.left = event.payload.get("left", self.left)
        self.apply(event.type, Address(event.step or ""), event.payload)
        if event.type in _FINAL_STATES:
            self.state = _FINAL_STATES[event.type]
            self.left = 0 if self.state == "succeeded" else self.left
        elif event.type == EventType.ANSWER:
            self.revising |= EventType.ANSWER.read(event)["decision"] == "replan"
        elif event.type in (EventType.REPLAN_STARTED, EventType.REPLAN_ABANDONED):
            self.revising = event.type == EventType.REPLAN_STARTED
        elif self.handlers.get(event.type) is RunView._planned:
            self.plan_seq = seq
            self.dry_run = event.payload.get("dry_run", self.dry_run)
            self.stateful = event.payload.get("stateful", self.stateful)
            self.from_run = event.payload.get("from_run", self.from_run)

    @on(EventType.STATE_ZERO, EventType.PLAN_READY, EventType.PLAN_REVISED)
    def _planned(self, _: Address, new: p.NewPlan) -> None:
        self.title, self.planned = new["title"], new["plan"] is not None
        self.done, self.reused, self.effects, self.active = 0, 0, 0, {}
        self.revising = False
        self._go_on()

    @on(EventType.ACTION_START, EventType.TIMER_SET)
    def _started(self, step: Address, start: p.Started) -> None:
        self.active[step] = {"description": start["description"], "attempt": start["attempt"]}

    @on(EventType.PROGRESS)
    def _progressed(self, step: Address, progress: p.Progress) -> None:
        if step in self.active:
            self.active[step]["progress"] = progress

    @on(EventType.SUCCESS)
    def _succeeded(self, step: Address, outcome: p.Outcome) -> None:
        self._finished(step, outcome)
        self.last_success = step if step.numbered else self.last_success

    @on(EventType.SKIPPED)
    def _finished(self, step: Address, outcome: p.Outcome) -> None:
        self.active.pop(step, None)
        if step.numbered:
            self.done += 1
            self.reused += "reused" in outcome

    @on(EventType.FAILURE, EventType.IN_DOUBT, EventType.SUB_PLAN_START)
    def _paused(self, step: Address, _: p.Base) -> None:
        self.active.pop(step, None)

    @on(EventType.QUESTION)
    def _asked(self, step: Address, question: p.Asked) -> None:
        self.timed |= "timeout" in question or "address" in question
        if not question.get("held"):
            self.active.pop(step, None)

    @on(EventType.RUN_WAITING)
    def _waiting(self, _: Address, waiting: p.Waiting) -> None:
        if "until" in waiting:
            self.parked = self.timed = True
            return
        self.state, self.parked = "waiting", not waiting["held"]
        # A timer has no event for its end, so one that was cut short or led to a shared question is still here.
        self.active = {} if self.parked else self.active

    @on(EventType.RUN_QUEUED)
    def _queued(self, _: Address, queued: p.Queued) -> None:
        self.parked = self.queued = True
        self.active = {
            "queue+": {"description": f"Queued behind the earlier runs of trigger {queued['trigger']}", "attempt": 1}
        }

    @on(EventType.RUN_WOKEN, EventType.ANSWER, EventType.CANCEL_REQUESTED, EventType.QUESTION_WITHDRAWN)
    def _woken(self, _: Address, __: p.Base) -> None:
        self._go_on()

    @on(EventType.RUN_CLAIMED, EventType.RUN_RELEASED, EventType.RUN_ENDING, *FINAL_EVENTS.values())
    def _handed_over(self, _: Address, ended: p.Ended) -> None:
        self.active, self.error, self.successor = {}, ended.get("error"), ended.get("successor")
        self._go_on()

    @on(EventType.ACCESS_GRANTED)
    def _granted(self, _: Address, granted: p.Granted) -> None:
        self.folders = [*self.folders, *granted["folders"]]

    @on(EventType.WARNING)
    def _warned(self, _: Address, warning: p.Message) -> None:
        if warning["message"] not in self.warnings:
            self.warnings = [*self.warnings, warning["message"]][:_MOST_WARNINGS]

    @on(EventType.UNSENT)
    def _unsent(self, _: Address, __: p.Unsent) -> None:
        self.effects += 1

    @on(EventType.DRY_RUN_CUT_SHORT)
    def _cut_short(self, _: Address, why: p.Message) -> None:
        self.cut_short, self.warnings = True, [why["message"], *self.warnings]

    def _go_on(self) -> None:
        self.queued = False
        self.state, self.parked = "running" if self.planned else "planning", False
