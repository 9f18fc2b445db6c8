"""Puts the lines of WORKFLOW LOGIC together into steps and blocks, with a stack and no recursion."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from paws_aol import plan
from paws_aol.clause_reader import BodyRule, ClauseReader
from paws_aol.expressions import Pair
from paws_aol.grammar import Syntax, kind
from paws_aol.source import Place

_NEED_STEP_LINE = {"Use", "Run", "Approve", "Ask"}
_CALLS, _OPEN = "a step's USE or RUN", "the Step line of an open step"
_TOP = "before the first step to serve every call"
# By rule: the clause's name, the field of the body that it fills, what it may follow, and how it is read.
_CLAUSES: dict[str, tuple[str, str, str, Callable[[ClauseReader, Syntax], Any]]] = {
    "With": ("WITH", "arguments", _CALLS, lambda read, line: list(read.pairs(line.pairs))),
    "SaveAs": ("SAVE AS", "save_as", f"USE, RUN, ASK or {_OPEN}", lambda read, line: read.binding(line.target)),
    "ReadAs": ("READ AS", "read_as", "USE or ASK", ClauseReader.read_as),
    "AnsweredAt": ("ANSWERED AT", "answered_at", "ASK", lambda read, line: read.value(line.address)),
    "Check": ("CHECK", "checks", f"USE, RUN, SET or {_OPEN}", lambda read, line: [read.check(line)]),
    "Timeout": ("TIMEOUT", "timeout", "USE, RUN, ASK or APPROVE", lambda read, line: read.value(line.duration)),
    "NeedsApproval": ("NEEDS APPROVAL", "needs_approval", _CALLS, lambda read, line: True),
    "Undo": ("UNDO USING", "undo", _CALLS, ClauseReader.undo),
    "SafeToRepeat": ("SAFE TO REPEAT", "safe_to_repeat", _CALLS, lambda read, line: True),
    "Remedy": ("A remedy", "remedies", f"{_CALLS}, ASK or APPROVE, or {_TOP}", lambda read, line: [read.remedy(line)]),
    "Show": ("SHOW", "show", "APPROVE or ASK", lambda read, line: list(map(read.value, line.show))),
}


@dataclass(slots=True)
class _Draft:
    """A step that later lines may add to."""

    label: str
    description: str
    place: Place
    level: int
    """How far its body is indented."""
    body: plan.Body | None = None
    clauses: dict[str, Any] = field(default_factory=dict)
    """By the body's field. Lists grow, and anything else is given once."""

    def finish(self) -> plan.Step:
        body: Any = self.body or plan.Open(**self.place)
        fields = {
            name: (*getattr(body, name), *given) if isinstance(given, list) else given
            for name, given in self.clauses.items()
        }
        return plan.Step(self.label, self.description, replace(body, **fields) if fields else body, **self.place)


@dataclass(slots=True)
class _OpenBlock:
    owner: _Draft
    syntax: Syntax
    reader: ClauseReader
    steps: list[plan.Step] = field(default_factory=list)
    arms: list[plan.Arm] = field(default_factory=list)


class LogicBuilder:
    """Takes the lines in order, and holds the step and the blocks that are still open."""

    def __init__(self) -> None:
        self.remedies: list[plan.Remedy] = []
        self.steps: list[plan.Step] = []
        self.results: list[Pair] = []
        self._blocks: list[_OpenBlock] = []
        self._draft: _Draft | None = None
        self._lines_by_label: dict[str, int] = {}
        self._last_label = "0"
        self._unnumbered = 0

    @property
    def awaits_body(self) -> bool:
        return self._draft is not None and self._draft.body is None

    @property
    def depth(self) -> int:
        return len(self._blocks)

    def add(self, syntax: Syntax, reader: ClauseReader, description: str) -> int:
        """Gives the level that the line is indented to."""
        rule = kind(syntax)
        if rule in _CLAUSES:
            return self._clause(syntax, reader)
        if rule in get_args(BodyRule):
            return self._body(syntax, reader)
        self._finish_step()
        if rule == "Step":
            return self._step(syntax, reader, description)
        if rule == "Result":
            self.finish()
            self.results += reader.pairs(syntax.pairs)
            return 1
        if rule == "Otherwise":
            return self._otherwise(syntax, reader)
        if rule in ("Carry", "Collect", "Until"):
            return self._loop_clause(syntax, reader)
        assert rule == "End", rule
        if not self._blocks:
            hint = "Remove it: only FOR EACH, REPEAT, IN PARALLEL and IF take an END."
            reader.problem(syntax, "unexpected_end", "This END has no block to close.", hint)
            return 1
        return self._close_block()

    def finish(self) -> None:
        self._finish_step()
        while self._blocks:
            block = self._blocks[-1]
            hint = "Add a line with END after its last step, and before any RESULT."
            block.reader.problem(block.syntax, "missing_end", "The block that starts here has no END.", hint)
            self._close_block()

    @property
    def _level(self) -> int:
        return self._blocks[-1].owner.level + 1 if self._blocks else 1

    def _finish_step(self) -> None:
        if self._draft:
            (self._blocks[-1].steps if self._blocks else self.steps).append(self._draft.finish())
            self._draft = None

    def _step(self, syntax: Syntax, reader: ClauseReader, description: str) -> int:
        label, place = reader.written(syntax.label), reader.place(syntax)
        if label in self._lines_by_label:
            message = f"Step {label} is already on line {self._lines_by_label[label]}."
            reader.problem(syntax.label, "duplicate_step", message, "Give each step a number of its own.")
        self._lines_by_label.setdefault(label, place["line"])
        self._check_order(syntax, reader)
        self._last_label, self._unnumbered = label, 0
        self._draft = _Draft(label, description, place, self._level + 1)
        return self._level

    def _check_order(self, syntax: Syntax, reader: ClauseReader) -> None:
        if self._blocks:
            clauses = self._blocks[-1].owner.clauses
            if "collects" in clauses or "until" in clauses:
                hint = "Move those below the loop's last step, or close the loop with END before this step."
                reader.problem(syntax, "misplaced_step", "This step follows its loop's COLLECT or UNTIL.", hint)
        elif self.results and (not self.steps or self.steps[-1].line < self.results[-1].line):
            hint = "Move RESULT to the end of the plan. To end early, use FINISH."
            reader.problem(syntax, "misplaced_step", "This step follows a RESULT line.", hint)

    def _body(self, syntax: Syntax, reader: ClauseReader) -> int:
        draft = self._draft
        if draft is None or draft.body is not None or draft.clauses:
            if kind(syntax) in _NEED_STEP_LINE:
                word = kind(syntax).upper()
                hint = (
                    f"Put `Step <number>: <description>` right above it. A step has one body, and {word} comes first."
                )
                reader.problem(syntax, "missing_step_line", f"This {word} has no Step line of its own.", hint)
            self._finish_step()
            self._check_order(syntax, reader)
            self._unnumbered += 1
            draft = _Draft(f"{self._last_label}+{self._unnumbered}", "", reader.place(syntax), self._level)
        draft.body = body = reader.body(syntax)
        self._draft = draft
        if isinstance(body, plan.Loop | plan.Parallel | plan.Branch):
            self._blocks.append(_OpenBlock(draft, syntax, reader, arms=list(getattr(body, "arms", ()))))
            self._draft = None
        for inline in getattr(syntax, "clauses", ()):
            self._clause(inline.clause, reader)
        return draft.level

    def _clause(self, syntax: Syntax, reader: ClauseReader) -> int:
        name, target, follows, read = _CLAUSES[kind(syntax)]
        given, draft = read(reader, syntax), self._draft
        if target == "remedies" and not (draft or self.steps or self._blocks or self.results):
            self.remedies += given
            return 1
        body = (draft.body or plan.Open()) if draft else None
        runs_plan = isinstance(getattr(body, "target", None), plan.PlanPath)
        if draft is None or not hasattr(body, target) or (runs_plan and target == "read_as"):
            reader.problem(syntax, "misplaced_clause", f"{name} cannot stand here.", f"Put it after {follows}.")
            return self._level
        if isinstance(given, list):
            draft.clauses.setdefault(target, []).extend(given)
        elif target in draft.clauses:
            reader.problem(syntax, "repeated_clause", f"This step already has {name}.", "Keep one of the two.")
        else:
            draft.clauses[target] = given
        return draft.level

    def _loop_clause(self, syntax: Syntax, reader: ClauseReader) -> int:
        word, place = kind(syntax).upper(), reader.place(syntax)
        block = self._blocks[-1] if self._blocks else None
        if block is None or not isinstance(block.owner.body, plan.Loop):
            hint = "Put it between the loop's first line and its END, after the END of any block inside the loop."
            reader.problem(syntax, "misplaced_clause", f"{word} must stand directly inside a loop.", hint)
            return self._level
        clauses = block.owner.clauses
        if word != "COLLECT" and block.owner.body.at_a_time is not None:
            message = f"{word} needs the rounds to run one after another, and this loop has AT A TIME."
            reader.problem(syntax, "conflicting_clauses", message, f"Remove AT A TIME or {word}.")
        if word == "CARRY":
            if block.steps:
                hint = "Move it up, to just below the loop's first line."
                reader.problem(syntax, "misplaced_clause", "CARRY comes before the loop's steps.", hint)
            first, following = reader.value(syntax.first), reader.value(syntax.next)
            carry = plan.Carry(reader.binding(syntax.target), first, following, **place)
            clauses.setdefault("carries", []).append(carry)
        elif word == "COLLECT":
            condition = reader.condition(syntax.condition) if syntax.condition else None
            collect = plan.Collect(reader.value(syntax.value), reader.binding(syntax.target), condition, **place)
            clauses.setdefault("collects", []).append(collect)
        elif "until" in clauses:
            reader.problem(syntax, "repeated_clause", "This loop already has UNTIL.", "Join the two with `or`.")
        else:
            clauses["until"] = reader.condition(syntax.condition)
        return self._level

    def _otherwise(self, syntax: Syntax, reader: ClauseReader) -> int:
        block = self._blocks[-1] if self._blocks else None
        if block is None or not block.arms:
            hint = "Put it before the END of its IF, and after the END of any block inside that IF."
            reader.problem(syntax, "misplaced_clause", "This OTHERWISE has no IF to belong to.", hint)
            return self._level
        if block.arms[-1].condition is None:
            hint = "Keep one plain OTHERWISE, as the last arm."
            reader.problem(syntax, "misplaced_clause", "No arm can follow a plain OTHERWISE.", hint)
        self._finish_arm(block)
        condition = reader.condition(syntax.condition) if syntax.condition else None
        block.arms.append(plan.Arm(condition, (), **reader.place(syntax)))
        return block.owner.level

    def _finish_arm(self, block: _OpenBlock) -> None:
        block.arms[-1] = replace(block.arms[-1], steps=tuple(block.steps))
        block.steps = []

    def _close_block(self) -> int:
        block = self._blocks.pop()
        draft, body = block.owner, block.owner.body
        if block.arms:
            self._finish_arm(block)
            draft.clauses["arms"] = tuple(block.arms)
        else:
            draft.clauses["steps"] = block.steps
        if isinstance(body, plan.Loop) and body.kind.startswith("up to") and "until" not in draft.clauses:
            hint = "Add `UNTIL condition` before its END, or write `REPEAT n TIMES`."
            block.reader.problem(block.syntax, "missing_until", "REPEAT UP TO needs an UNTIL.", hint)
        self._draft = draft
        self._finish_step()
        return draft.level
