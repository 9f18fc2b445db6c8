"""What the log holds of one step."""

from dataclasses import dataclass, field
from typing import cast

from paws_schemas.addresses import Address
from paws_schemas.events import EventType, Fold, on
from paws_schemas.payloads import ActionStart, Doubt, Fact, Failed, Outcome, SubPlanStart

STOPPED_IN_FLIGHT = "PAWS stopped while the call was in flight."


@dataclass(slots=True)
class PastAttempt:
    sends: int = 0
    start: ActionStart | None = None
    in_flight: bool = False
    doubt: str = ""
    observation: Outcome | None = None
    failure: Failed | None = None


@dataclass(slots=True)
class PastStep(Fold):
    """A step's attempts, the facts that it has learned, by slot, and its outcome once it has one."""

    attempts: dict[int, PastAttempt] = field(default_factory=dict)
    facts: dict[str, Fact] = field(default_factory=dict)
    outcome: Outcome | None = None
    marks: Outcome = field(default_factory=Outcome)
    """What its outcome will be known by."""
    time: float = 0
    """Of its last event, in a replay."""

    def attempt(self, number: int) -> PastAttempt:
        return self.attempts.get(number) or self.attempts.setdefault(number, PastAttempt())

    def unresolved(self) -> PastAttempt | None:
        """Its last attempt, if that was sent and nobody knows how it came out."""
        last = self.attempts[max(self.attempts)] if self.attempts else None
        return last if last and (last.in_flight or last.doubt) else None

    def lasting_outcome(self) -> Outcome | None:
        """What a later plan should know of it: its result, an output still unchecked or refused, or a doubt."""
        if self.outcome:
            return self.marks | self.outcome if "key" in self.outcome else None
        if (last := self.unresolved()) and (start := last.start):
            sent = Outcome(key=start["key"], tool=start["tool"], idempotency_key=start["idempotency_key"])
            return self.marks | sent | {"doubt": last.doubt or STOPPED_IN_FLIGHT}
        # A later attempt that failed does not take back what an earlier one did.
        for last in reversed(self.attempts.values()):
            if last.observation and "tool" in last.observation:
                refused = last.failure and last.failure["kind"] == "validation"
                return (
                    self.marks | last.observation | (Outcome(refused=True) if refused else Outcome(checks="unchecked"))
                )
        return None

    @on(EventType.ACTION_START)
    def _sent(self, _: Address, start: ActionStart) -> None:
        attempt = self.attempt(start["attempt"])
        attempt.sends += 1
        attempt.start, attempt.in_flight, attempt.doubt = start, True, ""
        if "marks" not in start:
            self.marks = Outcome(arguments=start["arguments"]) if "arguments" in start else Outcome()
            return
        # A later attempt is still the same step, and started from the same files.
        first = {name: self.marks[name] for name in ("origin", "like", "seen") if name in self.marks}
        self.marks = start["marks"] | cast(Outcome, first)

    @on(EventType.SUB_PLAN_START)
    def _entered(self, _: Address, start: SubPlanStart) -> None:
        self.attempt(start["attempt"])

    @on(EventType.OBSERVATION)
    def _observed(self, _: Address, output: Outcome) -> None:
        attempt = self.attempt(output["attempt"])
        attempt.observation, attempt.in_flight = output, False

    @on(EventType.FAILURE)
    def _failed(self, _: Address, failure: Failed) -> None:
        attempt = self.attempt(failure["attempt"])
        attempt.failure, attempt.in_flight, attempt.doubt = failure, False, ""

    @on(EventType.IN_DOUBT)
    def _doubted(self, _: Address, doubt: Doubt) -> None:
        attempt = self.attempt(doubt["attempt"])
        attempt.doubt, attempt.in_flight = doubt["message"], False

    @on(EventType.FACT, EventType.TIMER_SET, EventType.UNSENT, EventType.PASSED)
    def _learned(self, _: Address, fact: Fact) -> None:
        self.facts[fact["slot"]] = fact

    @on(EventType.SUCCESS, EventType.SKIPPED)
    def _finished(self, _: Address, outcome: Outcome) -> None:
        self.outcome = outcome
        self.attempts.clear()
