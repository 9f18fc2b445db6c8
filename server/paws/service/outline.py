"""A plan cut into rows for the page: each step with the lines that it was written in, and the lines between."""

import re
from collections.abc import Iterator, Sequence
from textwrap import dedent

from paws_aol.plan import Call, Loop, PlanPath, Step, WorkflowPlan, blocks_of, family
from paws_schemas.events import Payload

_OF_THE_ENCLOSING_BLOCK = re.compile(r"\s*(END|COLLECT|UNTIL|CARRY|OTHERWISE|RESULT)\b")


def outline_of(plan: WorkflowPlan) -> dict[str, list[Payload]]:
    """The rows of the plan and of each sub-plan, by path. No line of the text is left out."""
    return {member.path: list(_rows(member)) for member in family(plan)}


def _rows(plan: WorkflowPlan) -> Iterator[Payload]:
    lines, placed = plan.text.split("\n"), list(_placed(plan.steps, ()))
    starts = [*(step.line - 1 for step, _ in placed), len(lines)]
    yield {"text": _text(lines[: starts[0]]), "within": []}
    for (step, within), start, end in zip(placed, starts, starts[1:], strict=False):
        own, between = _split(lines[start:end], step)
        row: Payload = {"label": step.label, "description": step.description, "within": list(within)}
        if blocks_of(step.body):
            row["holds"] = "rounds" if isinstance(step.body, Loop) else "steps"
        if isinstance(step.body, Call) and isinstance(step.body.target, PlanPath):
            row["runs"] = plan.sub_plans[step.body.target.path].path
        headed = step.numbered and step.body.line > step.line
        yield {**row, "text": _text(own[1:] if headed else own)}
        yield from _rows_between(between, (*within, step.label) if "holds" in row else within)


def _placed(steps: Sequence[Step], within: tuple[str, ...]) -> Iterator[tuple[Step, tuple[str, ...]]]:
    for step in steps:
        yield step, within
        for block in blocks_of(step.body):
            yield from _placed(block, (*within, step.label))


def _split(lines: list[str], step: Step) -> tuple[list[str], list[str]]:
    """The step's own lines, and those after it that close a block or introduce the next step."""
    end, in_long_text = len(lines), False
    for number, line in enumerate(lines):
        if number and not in_long_text and not blocks_of(step.body) and _OF_THE_ENCLOSING_BLOCK.match(line):
            end = number
            break
        in_long_text ^= line.count('"""') % 2 == 1
    while end > 1 and lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    return lines[:end], lines[end:]


def _rows_between(lines: list[str], within: tuple[str, ...]) -> Iterator[Payload]:
    start = 0
    for end, line in enumerate(lines, 1):
        closes = line.split("#")[0].strip() == "END"
        if closes or end == len(lines):
            if text := _text(lines[start : end - closes]):
                yield {"text": text, "within": list(within)}
            if closes:
                yield {"text": line.strip(), "within": list(within)}
            start, within = end, within[:-1]


def _text(lines: list[str]) -> str:
    return dedent("\n".join(lines)).strip("\n")
