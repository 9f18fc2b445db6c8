"""Decides conditions, and says why one does not hold."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, assert_never

from paws_aol import expressions as ex
from paws_aol.evaluate import Absent, Environment, evaluate, wrong_type
from paws_aol.unparse import abbreviate, show_condition, show_value
from paws_aol.values import as_text, is_file, is_number, path_of, same
from paws_schemas.facts import FileAspect, FileQuery, JudgeQuery

_Failure = Callable[[], str]
"""Writes the feedback. It is called only if the whole condition fails."""

_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "at least": operator.ge,
    "at most": operator.le,
    "more than": operator.gt,
    "less than": operator.lt,
}
_QUALITIES: dict[str, Callable[[Any], bool]] = {
    "exists": lambda found: found is not None,
    "empty": lambda found: found in (None, "", [], {}),
    "number": is_number,
    "text": lambda found: isinstance(found, str),
    "list": lambda found: isinstance(found, list),
    "record": lambda found: isinstance(found, dict),
}


@dataclass(frozen=True, slots=True)
class Verdict:
    holds: bool
    feedback: str = ""


class Unsure(Exception):
    """The judge is unsure or absent, so the user must decide."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def decide(condition: ex.Condition, env: Environment) -> Verdict:
    """Raises EvaluationError where a value cannot be worked out or compared, and Unsure."""
    failure = _failure(condition, env)
    return Verdict(True) if failure is None else Verdict(False, failure())


def needs_judge(condition: ex.Condition) -> bool:
    if isinstance(condition, ex.Joined):
        return any(map(needs_judge, condition.parts))
    return isinstance(condition, ex.Satisfies)


def _failure(condition: ex.Condition, env: Environment) -> _Failure | None:
    if isinstance(condition, ex.Joined):
        return _joined(condition, env)
    if isinstance(condition, ex.Quality):
        return _quality(condition, env)
    subject = evaluate(condition.subject, env)
    seen = [(condition.subject, subject)]
    match condition:
        case ex.Compare():
            other = evaluate(condition.other, env)
            seen.append((condition.other, other))
            holds = _compare(condition, subject, other) != condition.negated
        case ex.Between():
            low, high = evaluate(condition.low, env), evaluate(condition.high, env)
            seen += ((condition.low, low), (condition.high, high))
            _check_ordered(seen)
            holds = (low <= subject <= high) != condition.negated
        case ex.HasFormat():
            return _ask_disk(condition, "format", subject, env)
        case ex.Satisfies():
            return _ask_judge(condition, subject, env)
        case ex.IsTrue():
            if not isinstance(subject, bool | None):
                hint = "Say what is wanted of it, such as `is not empty` or `exists`."
                raise wrong_type(condition.subject, subject, "true or false", hint)
            holds = bool(subject)
        case _:
            assert_never(condition)
    return None if holds else lambda: _feedback(condition, _findings(seen))


def _joined(condition: ex.Joined, env: Environment) -> _Failure | None:
    failures = []
    for part in condition.parts:
        failure = _failure(part, env)
        if (failure is None) == (condition.word == "or"):
            return failure
        if failure:
            failures.append(failure)
    return (lambda: "No alternative holds. " + " ".join(failure() for failure in failures)) if failures else None


def _compare(condition: ex.Compare, subject: Any, other: Any) -> bool:
    if condition.relation == "is":
        return same(subject, other)
    if condition.relation == "one of":
        if not isinstance(other, list):
            raise wrong_type(condition.other, other, "a list")
        return any(same(subject, item) for item in other)
    if condition.relation == "contains":
        return _contains(condition, subject, other)
    _check_ordered([(condition.subject, subject), (condition.other, other)])
    return _ORDERS[condition.relation](subject, other)


def _contains(condition: ex.Compare, subject: Any, other: Any) -> bool:
    if isinstance(subject, list):
        return any(same(item, other) for item in subject)
    if not isinstance(subject, str | dict):
        raise wrong_type(condition.subject, subject, "text, a list or a record")
    if not (isinstance(other, str) or is_number(other) or is_file(other)):
        raise wrong_type(condition.other, other, "text")
    return as_text(other) in subject


def _check_ordered(seen: list[tuple[ex.Value, Any]]) -> None:
    """Numbers have an order, and so have texts, which puts ISO dates in theirs."""
    if all(isinstance(found, str) for _, found in seen):
        return
    for source, found in seen:
        if not is_number(found):
            raise wrong_type(source, found, "a number")


def _quality(condition: ex.Quality, env: Environment) -> _Failure | None:
    quality = condition.quality
    try:
        subject = evaluate(condition.subject, env)
    except Absent as absent:
        if quality != "exists":
            raise
        return None if condition.negated else partial(_feedback, condition, absent.message)
    if quality == "blank" or quality == "silent" or ((quality == "exists" or quality == "empty") and is_file(subject)):
        return _ask_disk(condition, quality, subject, env)
    holds = _QUALITIES[quality](subject) != condition.negated
    return None if holds else lambda: _feedback(condition, _findings([(condition.subject, subject)]))


def _ask_disk(
    condition: ex.Quality | ex.HasFormat, aspect: FileAspect, subject: Any, env: Environment
) -> _Failure | None:
    if (path := path_of(subject)) is None:
        raise wrong_type(condition.subject, subject, "a file", "Give a path, or a record with `path`.")
    fact = env.fact(FileQuery(aspect, path, condition.format if isinstance(condition, ex.HasFormat) else ""))
    answered = not fact.error or aspect == "exists"
    if answered and bool(fact.value) != condition.negated:
        return None
    return lambda: _feedback(condition, fact.error or fact.detail or f"That does not hold for {path}")


def _ask_judge(condition: ex.Satisfies, subject: Any, env: Environment) -> _Failure | None:
    criterion = evaluate(condition.criterion, env)
    parts = condition.criterion.parts if isinstance(condition.criterion, ex.Text) else (condition.criterion,)
    named = [evaluate(part, env) for part in parts if not isinstance(part, str)]
    items = (item for value in named for item in (value if isinstance(value, list) else [value]))
    files = tuple(dict.fromkeys(item["path"] for item in items if is_file(item)))
    fact = env.fact(JudgeQuery(subject, as_text(criterion), files, condition.confidence))
    if fact.value is None:
        raise Unsure(fact.error or fact.detail or "The judge gave no answer.")
    return None if fact.value else lambda: fact.detail or _feedback(condition, "The judge said no")


def _findings(seen: list[tuple[ex.Value, Any]]) -> str:
    """The subject, and any other value that the condition does not already spell out."""
    shown = [(show_value(source), abbreviate(found), source) for source, found in seen]
    worked_out = [
        f"{written} is {found}"
        for written, found, source in shown
        if written != found and not isinstance(source, ex.Number)
    ]
    return "Found that " + " and ".join(worked_out) if worked_out else "That is not so"


def _feedback(condition: ex.Condition, found: str) -> str:
    return f"Wanted: {show_condition(condition)}. {found.removesuffix('.')}."
