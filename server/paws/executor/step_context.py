"""One step at one address: how it works out values, asks, sleeps and finishes, each only once in a run's life."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeVar

from paws.executor.journal import TIME_SUFFIX, PastStep
from paws.executor.reuse import hash_of
from paws.executor.run import Frame, Run
from paws.executor.scheduler import Halt, Strand
from paws.validator.validator import Finished
from paws_aol.evaluate import Environment
from paws_aol.plan import Step
from paws_schemas.events import EventType, Payload
from paws_schemas.facts import Fact, FileQuery, JudgeQuery, Query, TimeQuery
from paws_schemas.replies import Decision, QuestionKind

T = TypeVar("T")

NO_NAMES: Mapping[str, Any] = {}


@dataclass(frozen=True, slots=True)
class Asking:
    kind: QuestionKind
    message: str
    options: Sequence[Decision]
    details: Payload = field(default_factory=dict)
    human_only: bool = False
    held: bool = False


@dataclass(slots=True)
class Here:
    run: Run
    frame: Frame
    strand: Strand
    scope: dict[str, Any]
    suffix: str = ""
    step: Step | None = None
    address: str = ""
    past: PastStep = field(default_factory=PastStep)
    unlogged: Payload | None = None
    """An output that is logged only if checking it takes time or fails; otherwise SUCCESS alone holds it."""

    def at(self, step: Step, address: str | None = None) -> "Here":
        address = address or f"{self.frame.prefix}{step.label}{self.suffix}"
        past = self.run.journal.steps.pop(address, None) or PastStep()
        return Here(self.run, self.frame, self.strand, self.scope, self.suffix, step, address, past)

    def branch(self, strand: Strand, scope: dict[str, Any], position: int | None = None) -> "Here":
        suffix = self.suffix if position is None else f"{self.suffix}[{position}]"
        return Here(self.run, self.frame, strand, scope, suffix)

    @property
    def line(self) -> int | None:
        return self.step.line if self.step else None

    @property
    def description(self) -> str:
        return self.step.description if self.step else ""

    @property
    def title(self) -> str:
        """How messages name this step."""
        if not self.step:
            return "The run"
        place = f"line {self.step.line}" + (f" of {self.frame.plan.path}" if self.frame.plan.path else "")
        return f"Step {self.address} ({place})" if self.step.numbered else f"The step at {place}"

    def error(self, code: str, message: str) -> Payload:
        return {"step": self.address or None, "line": self.line, "code": code, "message": message}

    def log(self, type: EventType, payload: Payload) -> None:
        self.run.log(type, self.address or None, payload)

    def log_output(self) -> None:
        if self.unlogged:
            self.log(EventType.OBSERVATION, self.unlogged)
            self.unlogged = None

    def recall(self, slot: str) -> Payload | None:
        return self.past.facts.get(slot)

    def note(self, slot: str, fact: Payload) -> Payload:
        fact = self.past.facts[slot] = {**fact, "slot": slot}
        self.log(EventType.FACT, fact)
        return fact

    def once(self, slot: str, value: T) -> T:
        """`value` the first time, and that same value on every replay."""
        kept: T = (self.recall(slot) or self.note(slot, {"value": value}))["value"]
        return kept

    async def settle(self, slot: str, compute: Callable[[Environment], T], names: Mapping[str, Any] = NO_NAMES) -> T:
        """Run a pure computation, fetching and logging each fact that it turns out to need."""
        view = _View(self, slot, names)
        while True:
            try:
                return compute(view)
            except _FactNeeded as needed:
                await self._find_out(needed.slot, needed.query)

    async def _find_out(self, slot: str, query: Query) -> None:
        run = self.run
        self.log_output()
        if isinstance(query, TimeQuery):
            now = datetime.fromtimestamp(run.ports.clock.now(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            self.note(slot, run.journal.earlier_times.get(self.address, {}).get(slot) or {"value": now})
            return
        await run.flush()
        if run.aborting:
            raise Halt
        if isinstance(query, FileQuery):
            about, work = {"aspect": query.aspect, "path": query.path}, run.ports.files.inspect(query)
        else:
            about, work = {"criterion": query.criterion}, run.ports.models.judge(query)
        fact = await run.abortable(work, lambda: run.aborting)
        self.note(slot, {**about, **{name: value for name, value in asdict(fact).items() if value or name == "value"}})

    def has_asked(self, slot: str) -> bool:
        return f"{self.address}|{slot}" in self.run.journal.questions

    async def ask(self, slot: str, asking: Asking, *, shared: bool = False) -> Payload:
        """Wait for the answer. A `shared` slot is one question for all the steps that come to it."""
        run = self.run
        slot = slot if shared else f"{self.address}|{slot}"
        question_id = run.journal.questions.get(slot) or self._put(slot, asking)
        run.awaited[question_id] += 1
        run.held += asking.held
        try:
            while (answer := run.inbox.answers.get(question_id)) is None:
                self._check_still_wanted(asking)
                await self.strand.pause(question_id)
        finally:
            run.held -= asking.held
            run.awaited[question_id] -= 1
            if not run.awaited[question_id] and (asking.held or self.frame.stopping or run.undoing):
                run.withdraw(question_id)
        run.journal.open_questions.pop(question_id, None)
        if answer["decision"] == "reject":
            raise Halt
        if not asking.held:
            await self.strand.take_seat()
        return answer

    def _check_still_wanted(self, asking: Asking) -> None:
        # A doubt outlasts FINISH and a sub-plan's STOP, since the run goes on or succeeds. A failure reports it.
        failing = (self.run.journal.stopped.get("") or {}).get("error")
        if asking.kind != "in_doubt" or failing or self.run.halted:
            self.frame.check_halt()
        ending = self.run.journal.ending
        if ending and self.run.inbox.last_cancel > ending["last_cancel"]:
            raise Halt

    def _put(self, slot: str, asking: Asking) -> str:
        self._check_still_wanted(asking)
        journal = self.run.journal
        journal.questions_asked += 1
        question_id = journal.questions[slot] = f"q{journal.questions_asked}"
        journal.open_questions[question_id] = self.address or None
        human_only = asking.human_only or (asking.kind == "approval" and self.run.ports.human_approvals)
        question = {
            "question_id": question_id,
            "slot": slot,
            "kind": asking.kind,
            "message": asking.message,
            "details": asking.details,
            "options": list(asking.options),
            "human_only": human_only,
            "held": asking.held,
            "left": self.run.left,
        }
        self.log(EventType.QUESTION, question)
        return question_id

    def time_left(self) -> float | None:
        """Until the nearest TIMEOUT of an enclosing RUN. One that has passed stops its sub-plan."""
        nearest = None
        for frame in self.frame.lineage():
            if frame.deadline is not None:
                left = frame.deadline - self.run.seconds
                if left <= 0:
                    frame.stop(self.address, self.error("timeout", f"{frame.plan.path} ran past its TIMEOUT."))
                nearest = left if nearest is None else min(nearest, left)
        self.frame.check_halt()
        return nearest

    async def sleep(self, slot: str, seconds: float, description: str, attempt: int = 1) -> None:
        clock, timer = self.run.ports.clock, self.recall(slot)
        until = timer["until"] if timer else clock.now() + seconds
        if until <= clock.now():
            return
        self.frame.check_halt()
        timer = {"slot": slot, "until": until, "description": description, "attempt": attempt, "left": self.run.left}
        self.log(EventType.TIMER_SET, timer)
        while clock.now() < until:
            left = self.time_left()
            moment = until if left is None else min(until, clock.now() + left)
            await self.run.abortable(clock.sleep_until(moment), self.frame.halted)

    def finish(self, outcome: Payload, unlogged_value: Any = None) -> None:
        """Count the step as done, and log that unless the log already says so."""
        if self.step and self.step.numbered:
            self.frame.expect(-1)
            label = f"{self.frame.plan.path}/{self.step.label}"
            before = self.run.finished.get(label)
            value = outcome.get("value", unlogged_value)
            self.run.finished[label] = Finished(before.times + 1 if before else 1, self.address, value)
        if "files" in outcome:
            self.run.contents.learn(outcome["files"], reused="reused" in outcome and "edited" not in outcome)
        if outcome.get("reused") and (earlier := self.run.journal.earlier.get(self.address)):
            earlier.reused = True
        if not self.past.outcome:
            type = EventType.SKIPPED if outcome.get("skipped") else EventType.SUCCESS
            self.log(type, {**outcome, "left": self.run.left})


class _FactNeeded(Exception):
    def __init__(self, slot: str, query: Query) -> None:
        self.slot, self.query = slot, query


class _View:
    """The names and facts that an expression sees. A plan's own names hide the built-in ones."""

    __slots__ = ("_here", "_names", "_slot")

    def __init__(self, here: Here, slot: str, names: Mapping[str, Any]) -> None:
        self._here, self._slot, self._names = here, slot, names

    def lookup(self, name: str) -> Any:
        scope = self._here.scope
        if name in scope:
            return scope[name]
        if name == "workspace":
            return str(self._here.run.ports.log.workspace)
        if name == "run_id":
            return self._here.run.ports.log.run_id
        if name == "now":
            return self.fact(TimeQuery()).value
        return self._names[name]

    def fact(self, query: Query) -> Fact:
        slot = f"{self._slot}{self._name(query)}"
        known = self._here.recall(slot)
        if known is None:
            raise _FactNeeded(slot, query)
        return Fact(known.get("value"), known.get("detail", ""), known.get("error", ""))

    def _name(self, query: Query) -> str:
        if isinstance(query, FileQuery):
            return f"|{query.aspect}{query.format}|{self._here.run.contents.relative(query.path)}"
        if isinstance(query, JudgeQuery):
            return f"|judge|{hash_of([query.subject, query.criterion, query.confidence])}"
        return TIME_SUFFIX
