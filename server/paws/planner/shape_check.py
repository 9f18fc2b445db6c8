"""Warns where a plan disagrees with the shapes that its tools have given before. The next reply may differ."""

from collections.abc import Iterator

from paws.planner.shapes import forms_of
from paws.planner.signatures import show_shape
from paws_aol.checker.check import check_plan
from paws_aol.plan import Call, ToolName, WorkflowPlan, family, walk
from paws_schemas.catalog import Catalog, ToolSpec
from paws_schemas.diagnostics import Diagnostic

UNLIKE_REPLIES = "unlike_earlier_replies"


def check_against_shapes(plan: WorkflowPlan, catalog: Catalog, found: list[Diagnostic]) -> list[Diagnostic]:
    """`found` is what the checker said without them."""
    calls = [
        (member.path, step.body, spec)
        for member in family(plan)
        for step in walk(member.steps)
        if isinstance(step.body, Call) and isinstance(target := step.body.target, ToolName) and step.body.save_as
        if (spec := catalog.tool(target.extension, target.tool)) and spec.seen
    ]
    if not calls:
        return []
    said = {(each.file, each.line, each.column) for each in found}
    warnings = [
        each.model_copy(
            update={
                "severity": "warning",
                "code": UNLIKE_REPLIES,
                "message": f"Going by earlier replies: {each.message}",
            }
        )
        for each in check_plan(plan, _as_if_declared(catalog))
        if (each.file, each.line, each.column) not in said
    ]
    return warnings + [warning for file, call, spec in calls for warning in _unguarded(file, call, spec)]


def _as_if_declared(catalog: Catalog) -> Catalog:
    def declared(spec: ToolSpec) -> ToolSpec:
        schema = {"type": "object", "properties": {"result": spec.seen}, "required": ["result"]}
        return spec.model_copy(update={"output_schema": schema}) if spec.seen and not spec.output_schema else spec

    return Catalog(
        extensions={
            name: each.model_copy(update={"tools": {key: declared(spec) for key, spec in each.tools.items()}})
            if each.tools
            else each
            for name, each in catalog.extensions.items()
        }
    )


def _unguarded(file: str, call: Call, spec: ToolSpec) -> Iterator[Diagnostic]:
    """The commonest odd reply is a sentence in place of an empty list."""
    forms = forms_of(spec.seen or {})
    has_data = any(form["type"] in ("array", "object") or "contentSchema" in form for form in forms)
    guarded = call.remedies or (
        call.read_as.empty_if or call.read_as.kind in ("text", "reply") if call.read_as else call.checks
    )
    if has_data and {"type": "string"} in forms and not guarded:
        yield Diagnostic(
            severity="warning",
            code=UNLIKE_REPLIES,
            line=call.target.line,
            column=call.target.column,
            message=f"`{call.target}` has given plain text as well as data: {show_shape(spec.seen or {})}.",
            hint='Try a call that finds nothing, then add `READ AS list, EMPTY IF "its words"` or a CHECK.',
            file=file or None,
        )
