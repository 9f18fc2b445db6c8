"""A run's questions, and the answers and cancellations that come in from outside."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from paws_schemas.addresses import Address
from paws_schemas.events import Entry, EventType, Fold, on
from paws_schemas.payloads import AboutQuestion, Answered, Asked, Ending, Error, Json, NewPlan
from paws_schemas.replies import Decision, QuestionKind


@dataclass(frozen=True, slots=True)
class QuestionSpec:
    kind: QuestionKind
    message: str
    options: Sequence[Decision]
    details: Json = field(default_factory=dict)
    human_only: bool = False
    held: bool = False
    """It comes from a server in the middle of a call, so the run keeps its process while it waits."""
    by_plan: bool = False
    """It is an approval that the plan itself asks for, which a dry run lists and passes."""
    timeout: float | None = None
    address: str | None = None
    """The token of an address at which the answer may be posted."""


class Questions(Fold):
    """The id of each question under the current plan, by its slot, and the step of each that is still open."""

    def __init__(self) -> None:
        self.asked = 0
        self.by_slot: dict[str, str] = {}
        self.step_of: dict[str, Address] = {}
        self.open: dict[str, Address] = {}

    @on(EventType.QUESTION)
    def _put(self, address: Address, question: Asked) -> None:
        self.asked += 1
        self.by_slot[question["slot"]] = question["question_id"]
        self.open[question["question_id"]] = self.step_of[question["question_id"]] = address

    @on(EventType.ANSWER)
    def _answered(self, _: Address, answer: Answered) -> None:
        self.open.pop(answer["question_id"], None)

    @on(EventType.QUESTION_WITHDRAWN)
    def _withdrawn(self, _: Address, question: AboutQuestion) -> None:
        self.open.pop(question["question_id"], None)
        self.by_slot = {slot: name for slot, name in self.by_slot.items() if name != question["question_id"]}

    @on(EventType.PLAN_REVISED)
    def _revised(self, _: Address, __: NewPlan) -> None:
        self.by_slot, self.open = {}, {}

    @on(EventType.RUN_ENDING)
    def _ending(self, _: Address, __: Ending) -> None:
        self.open = {}


class Inbox:
    """Answers and cancellations. It outlives each replay of the log, so one that arrives meanwhile is not lost."""

    def __init__(self) -> None:
        self.answers: dict[str, Answered] = {}
        self.cancellation: Error | None = None
        self.last_cancel = 0

    def receive(self, signal: Entry) -> None:
        if signal.type == EventType.CANCEL_REQUESTED:
            self.last_cancel = max(self.last_cancel, signal.seq)
            code, message = "cancelled", "The run was cancelled."
        else:
            answer = EventType.ANSWER.read(signal)
            self.answers[answer["question_id"]] = answer
            if answer["decision"] != "reject":
                return
            code, message = "rejected", f"Question {answer['question_id']} was rejected. {answer.get('feedback', '')}"
        self.cancellation = self.cancellation or Error(step=signal.step, line=None, code=code, message=message.strip())
