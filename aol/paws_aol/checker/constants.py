"""Values that are known in full before the run."""

from __future__ import annotations

from typing import Any

from paws_aol.checker.findings import Findings
from paws_aol.checker.inference import Inference, shown
from paws_aol.checker.shapes import NUMBER
from paws_aol.evaluate import EvaluationError, constant
from paws_aol.expressions import Value
from paws_aol.values import is_number

NOT_KNOWN = object()


def known_value(value: Value) -> Any:
    try:
        return constant(value)
    except EvaluationError:
        return NOT_KNOWN


def check_amount(
    value: Value,
    clause: str,
    inference: Inference,
    findings: Findings,
    *,
    whole: bool = False,
    above_zero: bool = False,
) -> None:
    """A length of time, or with `whole` a number of rounds."""
    example = "Write a number, such as `3`." if whole else "Write a length of time, such as `30 seconds`."
    inference.expect(value, NUMBER, clause, example)
    amount = known_value(value)
    if is_number(amount) and (amount < 0 or (above_zero and amount == 0) or (whole and amount % 1)):
        wanted = f"{'a whole number' if whole else 'a time'} {'above 0' if above_zero else 'of 0 or more'}"
        findings.error(value, "invalid_value", f"{clause} needs {wanted}, not `{shown(value)}`.", example)
