"""Warns where a plan disagrees with the shapes that its tools have given before. The next reply may differ."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any

from paws.planner.paging import page_argument
from paws.planner.shapes import Shape, forms_of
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
        if isinstance(step.body, Call) and (spec := _remembered(step.body, catalog))
    ]
    if not calls:
        return []
    warnings = [
        Diagnostic(
            severity="warning",
            code=UNLIKE_REPLIES,
            line=call.target.line,
            column=call.target.column,
            message=f"`{call.target}` {message}",
            hint=hint,
            file=file or None,
        )
        for file, call, spec in calls
        for message, hint in _hazards(call, spec)
    ]
    said, declaring = {(each.file, each.line, each.column) for each in found}, _Declaring(catalog)
    for each in check_plan(declaring.rewritten(plan), declaring.catalog):
        if (each.file, each.line, each.column) not in said:
            message = f"Going by earlier replies: {each.message}"
            warnings.append(each.model_copy(update={"severity": "warning", "code": UNLIKE_REPLIES, "message": message}))
    return warnings


def _remembered(call: Call, catalog: Catalog) -> ToolSpec | None:
    """The call's tool, if its replies have been seen and the plan uses this one."""
    spec = catalog.tool(call.target.extension, call.target.tool) if isinstance(call.target, ToolName) else None
    return spec if spec and spec.seen and call.save_as else None


def _hazards(call: Call, spec: ToolSpec) -> Iterator[tuple[str, str]]:
    seen, reading = spec.seen or {}, call.read_as
    has_data = any(form["type"] in ("array", "object") or "contentSchema" in form for form in forms_of(seen))
    guarded = call.remedies or (reading.empty_if or reading.kind in ("text", "reply") if reading else call.checks)
    if has_data and {"type": "string"} in forms_of(seen) and not guarded:
        hint = 'Try a call that finds nothing, then add `READ AS list, EMPTY IF "its words"` or a CHECK.'
        yield f"has given plain text as well as data: {show_shape(seen)}.", hint
    if (page := page_argument(spec, seen)) and all(pair.name != page for pair in call.arguments):
        hint = f"If there may be more, go through the pages with REPEAT UP TO and UNTIL. If not, give `{page}`."
        yield f"takes `{page}`, so this step may get only the first page.", hint


class _Declaring:
    """Has the checker take remembered shapes as declared: each call gets a tool that declares its step's value."""

    def __init__(self, catalog: Catalog) -> None:
        copies = {
            name: each.model_copy(update={"tools": {**each.tools}})
            for name, each in catalog.extensions.items()
            if each.tools
        }
        self.catalog = Catalog(extensions=catalog.extensions | copies)

    def rewritten(self, node: Any) -> Any:
        if isinstance(node, Call):
            return self._declared(node)
        if isinstance(node, tuple):
            return tuple(map(self.rewritten, node))
        if isinstance(node, dict):
            return {key: self.rewritten(each) for key, each in node.items()}
        if is_dataclass(node) and not isinstance(node, type):
            return replace(node, **{each.name: self.rewritten(getattr(node, each.name)) for each in fields(node)})
        return node

    def _declared(self, call: Call) -> Call:
        spec, target = _remembered(call, self.catalog), call.target
        if not spec or not spec.seen or not isinstance(target, ToolName) or (spec.output_schema and not call.read_as):
            return call
        kind = call.read_as.kind if call.read_as else ""
        if not (shape := _as_read(spec.seen, kind) if kind else spec.seen):
            return call
        name, tools = f"{target.tool} as {kind or 'given'}", self.catalog.extensions[target.extension].tools
        assert tools
        schema = {"type": "object", "properties": {"result": shape}, "required": ["result"]}
        tools[name] = spec.model_copy(update={"output_schema": schema})
        return replace(call, target=replace(target, tool=name), read_as=None)


def _as_read(shape: Shape, kind: str) -> Shape:
    """All that READ AS may make of such replies, or nothing where that cannot be told."""
    forms = [inner for form in forms_of(shape) for inner in forms_of(form.get("contentSchema", form))]
    records = [form for form in forms if form["type"] == "object"]
    parts = [part for form in records for part in form.get("properties", {}).items()]
    if kind not in ("list", "record") or any(name in ("result", "content", "columns") for name, _ in parts):
        return {}
    held = [form for _, part in parts for form in forms_of(part)] if kind == "list" else []
    items = [form["items"] for form in [*forms, *held] if form["type"] == "array" and form["items"]]
    # Not merged, so that a field of either counts.
    item = {"anyOf": [*items, *records]}
    return {} if not item["anyOf"] else item if kind == "record" else {"type": "array", "items": item}
