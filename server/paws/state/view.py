"""A run's status as a fold over its events. Every change of a run's state is made here."""

import json
from dataclasses import dataclass, field
from typing import Any

from paws_schemas.events import FINAL_EVENTS, UNDO_PREFIX, Entry, EventType

_FINAL_STATES = {event: state for state, event in FINAL_EVENTS.items()}
_MOST_WARNINGS = 10


@dataclass
class RunView:
    """Holds only what is going on now, so its size does not depend on how long the run is."""

    title: str = ""
    state: str = "running"
    planned: bool = False
    parked: bool = False
    done: int = 0
    reused: int = 0
    left: int = 0
    active: dict[str, dict[str, Any]] = field(default_factory=dict)
    last_success: str | None = None
    error: dict[str, Any] | None = None
    warnings: list[str] = field(default_factory=list)
    plan_seq: int = 0
    updated: float = 0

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

    def apply(self, event: Entry, seq: int) -> None:
        payload, step = event.payload, event.step or ""
        self.updated = event.time
        self.left = payload.get("left", self.left)
        match event.type:
            case EventType.ACTION_START | EventType.TIMER_SET:
                self.active[step] = {"description": payload["description"], "attempt": payload["attempt"]}
            case EventType.SUCCESS | EventType.SKIPPED:
                self.active.pop(step, None)
                if "+" not in step.rpartition("/")[2] and not step.startswith(UNDO_PREFIX):
                    self.done += 1
                    self.reused += "reused" in payload
                    if event.type == EventType.SUCCESS:
                        self.last_success = step
            case EventType.FAILURE | EventType.IN_DOUBT | EventType.SUB_PLAN_START:
                self.active.pop(step, None)
            case EventType.PROGRESS if step in self.active:
                self.active[step]["progress"] = payload
            case EventType.QUESTION if not payload.get("held"):
                self.active.pop(step, None)
            case EventType.STATE_ZERO | EventType.PLAN_READY | EventType.PLAN_REVISED:
                self.title = payload["title"]
                self.planned = payload["plan"] is not None
                self.plan_seq, self.done, self.reused, self.active = seq, 0, 0, {}
                self._go_on()
            case EventType.RUN_WAITING:
                self.state, self.parked = "waiting", not payload["held"]
                # A timer has no event for its end, so one that was cut short or led to a shared question is still here.
                self.active = {} if self.parked else self.active
            case EventType.ANSWER | EventType.CANCEL_REQUESTED | EventType.QUESTION_WITHDRAWN:
                self._go_on()
            case EventType.RUN_CLAIMED | EventType.RUN_RELEASED | EventType.RUN_ENDING:
                self.active, self.error = {}, payload.get("error")
                self._go_on()
            case EventType.WARNING if payload["message"] not in self.warnings:
                self.warnings = [*self.warnings, payload["message"]][:_MOST_WARNINGS]
            case EventType.RUN_SUCCEEDED | EventType.RUN_FAILED | EventType.RUN_CANCELLED:
                self.state = _FINAL_STATES[EventType(event.type)]
                self.active, self.error = {}, payload.get("error")
                if self.state == "succeeded":
                    self.left = 0

    def _go_on(self) -> None:
        self.state, self.parked = "running" if self.planned else "planning", False
