"""What the log says of a dry run: of this run if it is one, or of the one that it makes real."""

from typing import Any

from paws.executor.unknown import Sieve
from paws_schemas import payloads as p
from paws_schemas.addresses import Address
from paws_schemas.events import EventType, Fold, on


class DryLog(Fold):
    def __init__(self) -> None:
        self.active = False
        self.mock: dict[str, Any] = {}
        self.sieve = Sieve()
        self.first_unsent: dict[str, tuple[Address, int]] = {}
        """By extension, the step and line of its first effect. What is read after one may differ in a real run."""
        self.timers = 0
        self.listed: p.Listed | None = None

    @on(EventType.STATE_ZERO)
    def _begun(self, _: Address, zero: p.StateZero) -> None:
        self.active, self.mock = zero.get("dry_run", False), zero.get("mock", {})

    @on(EventType.UNSENT)
    def _unsent(self, address: Address, call: p.Unsent) -> None:
        self.first_unsent.setdefault(call["tool"].partition(".")[0], (address, call["line"]))

    @on(EventType.PASSED)
    def _passed(self, _: Address, passed: p.Passed) -> None:
        self.timers += passed["kind"] == "timer"

    @on(EventType.EFFECTS_LISTED)
    def _listed(self, _: Address, listed: p.Listed) -> None:
        self.listed = listed

    @on(EventType.PLAN_REVISED)
    def _revised(self, _: Address, new: p.NewPlan) -> None:
        self.first_unsent, self.timers = {}, 0
        # The same plan, started again to remake files, is still held to its list.
        self.listed = self.listed if new["remake"] else None
