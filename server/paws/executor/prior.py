"""What earlier plans, and the other runs of the family, have done that this plan may take as done.

Each outcome has an `origin`, which names the one time that it really happened. A step that reuses it logs that origin,
and no other step can then have it. So three equal calls are reused three times, and a fourth is made.
"""

from collections.abc import Iterator

from paws.executor.fingerprints import Fingerprint
from paws.executor.past import PastStep
from paws_schemas.addresses import Address
from paws_schemas.events import EventType, Fold, on
from paws_schemas.payloads import ActionStart, Fact, Outcome

TIME_SUFFIX = "|now"
ARGUMENTS_TIME = f"arguments:1{TIME_SUFFIX}"
# A revision passes through these steps again, and they must not seem to have changed.
_KEPT_TIMES = (f"value:1{TIME_SUFFIX}", f"question:1{TIME_SUFFIX}")


UNRECORDED = "unrecorded"
"""In place of what a call saw, which format 1 did not log."""


def origin_of(address: Address, outcome: Outcome) -> str:
    """Format 1 logged none, and reused a call only at its own address."""
    return outcome.get("origin") or f"{address.plain} {Fingerprint(outcome.get('key', '')).by_path}"


def took_effect(outcome: Outcome) -> bool:
    """Whether it did something, or may have, that is not safe to repeat."""
    return outcome.get("nature") == "effect" and ("skipped" not in outcome or "acted" in outcome)


def keys_of(outcome: Outcome) -> list[Fingerprint]:
    """Each fingerprint that it answers to, its step's own first."""
    return [Fingerprint(key) for key in (outcome.get("key"), outcome.get("sent"), *outcome.get("also", ())) if key]


def lasting(address: Address, step: PastStep, run_id: str) -> Outcome | None:
    """The step's outcome, with where and when it came about."""
    outcome = step.lasting_outcome()
    if not outcome or "unsent" in outcome or "provisional" in outcome or address.undoes:
        return None
    outcome = Outcome(run=run_id, made=step.time) | outcome
    if time := step.facts.get(ARGUMENTS_TIME):
        outcome["at"] = time["value"]
    return outcome | {"origin": origin_of(address, outcome), "step": address.plain}


class PriorWork(Fold):
    """Outcomes by their origin. Those that no step has used yet can be looked up by what their call was."""

    def __init__(self) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self.used: set[str] = set()
        self.gone: set[str] = set()
        """Undone, or named for redoing."""
        self.runs: set[str] = set()
        self.times: dict[Address, dict[str, Fact]] = {}
        self._at_step: dict[str, str] = {}
        self._redone: dict[str, str] = {}
        self._last_changed_by: dict[str, Outcome] = {}
        self._last_written_by: dict[str, Outcome] = {}
        self._index: dict[tuple[str, str | None], dict[str, None]] = {}

    def at(self, address: Address) -> Outcome | None:
        """What stood at this address before, unless it has been used."""
        origin = self._at_step.get(address.plain, "")
        return None if origin in self.used else self.outcomes.get(origin)

    def find(self, address: Address, *marks: str, seen: str | None = None) -> Iterator[Outcome]:
        """The unused outcomes that have one of these hashes and, if it is given, that saw the same."""
        buckets = [bucket for mark in dict.fromkeys(marks) if (bucket := self._index.get((mark, seen)))]
        if (here := self.at(address)) and any(here["origin"] in bucket for bucket in buckets):
            yield here
        # A step that is to be redone must not make do with the outcome of an equal call elsewhere.
        anywhere = self._redone.get(address.plain) not in marks
        for bucket in buckets:
            found = (self.outcomes[origin] for origin in bucket)
            yield from (each for each in found if anywhere or each["step"] == address.plain)

    def removed(self, path: str) -> str | None:
        """The stamp of a file outside the workspace, if the last that the family did to it was to take it away."""
        return self._last_changed_by.get(path, Outcome()).get("removed", {}).get(path)

    def overwritten(self, outcome: Outcome) -> list[str]:
        """The files outside the workspace that it wrote, and that a later call wrote anew."""
        return [
            path
            for path in outcome.get("wrote", ())
            if path in outcome.get("overwritten", ())
            or self._last_written_by.get(path, outcome).get("made", 0) > outcome.get("made", 0)
        ]

    def knows(self, *marks: str) -> bool:
        return any(self._index.get((mark, None)) for mark in marks)

    def is_news(self, outcome: Outcome) -> bool:
        origin = outcome["origin"]
        if known := self.outcomes.get(origin):
            return "doubt" in known and "doubt" not in outcome
        return origin not in self.gone and origin not in self.used

    def use(self, origin: str) -> None:
        self.used.add(origin)
        self._unlist(origin)

    def drop(self, origin: str) -> None:
        self._unlist(origin)
        self.outcomes.pop(origin, None)
        self.gone.add(origin)

    def retire(self, steps: dict[Address, PastStep], run_id: str) -> list[str]:
        """Take in the steps of a plan that is over, and start afresh. Gives their origins."""
        latest: dict[str, Outcome] = {}
        for address, step in steps.items():
            if outcome := lasting(address, step, run_id):
                latest[outcome["origin"]] = outcome
                if "nature" not in outcome and "arguments" in (before := self.outcomes.get(outcome["origin"], {})):
                    outcome["arguments"] = before["arguments"]
            if times := {slot: fact for slot, fact in step.facts.items() if slot in _KEPT_TIMES}:
                self.times[address.plain] = times
        others = [outcome for origin, outcome in self.outcomes.items() if origin not in latest]
        self.outcomes, self.used, self._at_step, self._index = {}, set(), {}, {}
        for outcome in (*latest.values(), *others):
            self._add(outcome)
        self._redone = {}
        for outcome in self.outcomes.values():
            # The later call may not be handed on with it.
            if paths := self.overwritten(outcome):
                outcome["overwritten"] = paths
        return list(latest)

    @on(EventType.INHERITED)
    def _inherited(self, address: Address, outcome: Outcome) -> None:
        if "times" in outcome:
            self.times[address] = outcome["times"]
        elif "gone" in outcome:
            self.drop(outcome["origin"])
            if "key" in outcome:
                self._redone[address] = Fingerprint(outcome["key"]).by_path
        else:
            self.used.discard(origin_of(address, outcome))
            self._add(outcome | {"origin": origin_of(address, outcome), "step": address, "inherited": True})

    @on(EventType.ACTION_START)
    def _sent(self, _: Address, start: ActionStart) -> None:
        if (origin := start.get("marks", {}).get("origin", "")) in self.outcomes:
            self.use(origin)

    @on(EventType.SUCCESS, EventType.SKIPPED, EventType.OBSERVATION)
    def _finished(self, address: Address, outcome: Outcome) -> None:
        if "reused" in outcome or outcome.get("nature") == "effect":
            self.use(origin := origin_of(address, outcome))
            if "doubt" in self.outcomes.get(origin, ()):
                del self.outcomes[origin]

    def _add(self, outcome: Outcome) -> None:
        origin = outcome["origin"]
        self._unlist(origin)
        self.outcomes[origin] = outcome
        self._at_step.setdefault(outcome["step"], origin)
        if "run" in outcome:
            self.runs.add(outcome["run"])
        for path in outcome.get("wrote", ()):
            anew = outcome.get("nature") == "repeatable"
            for last in (self._last_changed_by, *([self._last_written_by] if anew else [])):
                if outcome.get("made", 0) >= last.get(path, outcome).get("made", 0):
                    last[path] = outcome
        for entry in _entries(outcome):
            self._index.setdefault(entry, {})[origin] = None

    def _unlist(self, origin: str) -> None:
        for entry in _entries(self.outcomes[origin]) if origin in self.outcomes else ():
            self._index[entry].pop(origin, None)


def _entries(outcome: Outcome) -> Iterator[tuple[str, str | None]]:
    marks = {half for key in keys_of(outcome) for half in (key.by_path, key.by_content)}
    for mark in marks:
        yield from ((mark, None), (mark, outcome.get("seen", "") if "nature" in outcome else UNRECORDED))
    if "numeric" in outcome:
        yield outcome["numeric"], None
    if "like" in outcome:
        yield outcome["like"], None
    elif "arguments" in outcome:
        yield outcome["tool"], None
