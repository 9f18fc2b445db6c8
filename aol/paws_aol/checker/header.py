"""Checks the PROVIDER and USER INPUTS sections."""

from paws_aol import shapes
from paws_aol.checker.arguments import Signature
from paws_aol.checker.findings import Findings
from paws_aol.checker.inference import Inference
from paws_aol.checker.scope import BUILT_IN
from paws_aol.inputs import resource_default
from paws_aol.outline import names_in
from paws_aol.plan import Binding, Input, WorkflowPlan
from paws_aol.shapes import FILE, UNKNOWN, Shape
from paws_schemas.errors import UsageError

JSON_TYPE_OF_CONVERTED = {"number": "number", "boolean": "boolean", "list": "array", "record": "object"}


def check_provider(plan: WorkflowPlan, findings: Findings) -> None:
    for grant in plan.grants:
        if not findings.is_new("grant", grant.extension):
            findings.error(grant, "duplicate_grant", f"`{grant.extension}` is granted twice.", "Keep one of the lines.")
    for limit in plan.limits:
        if not findings.is_new("limit", limit.unit):
            what = "time" if limit.unit == "seconds" else limit.unit
            findings.error(limit, "duplicate_limit", f"There are two LIMITs on {what}.", "Keep one of the lines.")


def give_inputs(plan: WorkflowPlan, inference: Inference) -> None:
    findings, known_too_late = inference.findings, set(BUILT_IN)
    for each in plan.inputs:
        if each.resource:
            shape = _resource_shape(each, findings)
            known_too_late.add(each.name)
        else:
            # A caller may override a default with any other value of its kind.
            shape = shapes.either(shapes.BY_KIND.get(kind, UNKNOWN) for kind in _kinds_of(each, inference))
            for name in known_too_late.intersection(names_in(each.default)):
                message = f"The default of `{each.name}` uses `{name}`, which has no value until the run has started."
                findings.error(each, "bad_input", message, f"Write `SET {each.name} TO …` under WORKFLOW LOGIC.")
            known_too_late.discard(each.name)
        inference.scope.give(Binding(each.name, line=each.line, column=each.column), shape)


def signature_of(plan: WorkflowPlan, results: Shape, inference: Inference) -> Signature:
    """A plan as its RUN step sees it. Text is accepted for any input, since it is converted."""
    properties: dict[str, object] = {}
    for each in plan.inputs:
        kinds = [] if each.resource else _kinds_of(each, inference)
        json_type = JSON_TYPE_OF_CONVERTED.get(kinds[0]) if len(kinds) == 1 else None
        properties[each.name] = {"type": [json_type, "string"]} if json_type else True
    required = [each.name for each in plan.inputs if each.default is None]
    return Signature(plan.path, {"properties": properties, "required": required}, results, noun="input")


def _kinds_of(declared: Input, inference: Inference) -> list[str]:
    if declared.default is None:
        return [declared.kind or "anything"]
    return [form.kind for form in inference.shape(declared.default)]


def _resource_shape(resource: Input, findings: Findings) -> Shape:
    try:
        default = resource_default(resource)
    except UsageError as error:
        findings.error(resource, error.code, error.message, error.hint)
        return UNKNOWN
    files = shapes.list_of(FILE)
    return files if isinstance(default, list) else FILE + files
