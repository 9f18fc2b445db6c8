"""Gives a plan's inputs their values, from what the caller gave and from their defaults."""

from collections.abc import Mapping
from typing import Any

from paws_aol.evaluate import EvaluationError, constant
from paws_aol.expressions import Number
from paws_aol.kinds import KIND_NAMES, Kind, convert, is_finite, kind_named_for
from paws_aol.outline import names_in
from paws_aol.plan import Input, WorkflowPlan
from paws_aol.units import SIZE_UNITS, TIME_UNITS, read_number, unit_of
from paws_aol.unparse import abbreviate
from paws_aol.values import is_file
from paws_schemas.errors import UsageError
from paws_schemas.nearest import nearest


def bind_inputs(plan: WorkflowPlan, given: Mapping[str, Any]) -> dict[str, Any]:
    """The value of each input that is no resource. One UsageError reports all that is wrong."""
    names = [declared.name for declared in plan.inputs]
    known = f"Its inputs are: {', '.join(names)}." if names else "It takes no inputs."
    problems = [
        UsageError("unknown_input", f"The plan has no input `{name}`.", nearest(name, names) or known)
        for name in given
        if name not in names
    ]
    values: dict[str, Any] = {}
    failed: set[str] = set()
    for declared in (each for each in plan.inputs if not each.resource):
        try:
            values[declared.name] = _bind(declared, given.get(declared.name), values, plan.language)
        except UsageError as problem:
            # A default that uses an input which is already reported is not reported too.
            if given.get(declared.name) is not None or failed.isdisjoint(names_in(declared.default)):
                problems.append(problem)
            failed.add(declared.name)
    if len(problems) > 1:
        code = problems[0].code if len({problem.code for problem in problems}) == 1 else "bad_input"
        raise UsageError(code, "\n".join(map(str, problems)))
    if problems:
        raise problems[0]
    return values


def resource_default(input: Input) -> str | list[str] | None:
    """The file or files that a resource stands for unless the caller gives others. None where it names none."""
    if input.default is None:
        return None
    hint = 'Write `resource name: "file"`, a list of files, or `required`.'
    message = f"The resource `{input.name}` on line {input.line} does not name a file or a list of files."
    try:
        default = constant(input.default)
    except EvaluationError as error:
        raise UsageError("bad_input", f"{message} {error.message}", hint) from error
    if default is None or isinstance(default, str):
        return default
    if isinstance(default, list) and all(isinstance(item, str) for item in default):
        return default
    raise UsageError("bad_input", message, hint)


def _bind(declared: Input, given: Any, earlier: Mapping[str, Any], language: int) -> Any:
    name = declared.name
    if not is_finite(given):
        raise UsageError("bad_input", f"The input `{name}` holds NaN or infinity.", "Give a real number.")
    if declared.default is None:
        if given is None:
            raise UsageError("missing_input", f"The input `{name}` is required.", "Give it a value.")
        return _convert(declared, given, declared.kind)
    try:
        default = constant(declared.default, earlier.__getitem__)
    except EvaluationError as error:
        if given is not None:
            return given
        message = f"The default of `{name}` on line {declared.line} cannot be worked out. {error.message}"
        hint = "A default may use only earlier inputs that are not resources. Mend it, or give the input a value."
        raise UsageError("bad_input", message, hint) from error
    if given is None:
        return default
    return _convert(declared, given, kind_named_for(default)) if language > 1 or isinstance(given, str) else given


def _convert(declared: Input, given: Any, kind: Kind | None) -> Any:
    if kind is None or (kind == "text" and is_file(given)):
        return given
    # A unit counts only where the default has one of its kind: `10 minutes` is no number of shots.
    written = declared.default.written if isinstance(declared.default, Number) else ""
    units = next((units for units in (TIME_UNITS, SIZE_UNITS) if unit_of(written) in units), {})
    try:
        has_unit = isinstance(given, str) and unit_of(given.strip()) in units
        return convert(read_number(given.strip()) if has_unit else given, kind)
    except ValueError as error:
        message = f"The input `{declared.name}` takes {KIND_NAMES[kind]}, and was given {abbreviate(given, 80)}."
        raise UsageError("bad_input", message, f"Write it like {written}." if units else str(error)) from None
