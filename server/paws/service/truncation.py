"""Making a reply small enough for a model to read, and saying where the rest of it is."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from paws.config.home import Home
from paws.state.payloads import to_json
from paws.state.workspace import engine_folder, write_file
from paws_schemas.diagnostics import PlanError
from paws_schemas.errors import PawsError
from paws_schemas.replies import Cut, ExtensionList, PlanReply, Reply, RunList, RunStatus

MOST_CHARACTERS = 19_500
ROOM_FOR_NOTES = 800
EXCERPT = 1500
_INPUT_FAULTS = ("unknown_input", "missing_input", "bad_input")
LONGEST_MESSAGE = 2000
_RECORDS = (
    "questions",
    "effects",
    "passed",
    "events",
    "active",
    "error",
    "diagnostics",
    "extensions",
    "tools",
    "runs",
    "cut",
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def truncate_reply(reply: Reply, home: Home) -> dict[str, Any]:
    data = reply.as_json()
    for question in data.get("questions", ()):
        if isinstance(error := question["details"].get("error"), str) and error in question["message"]:
            question["details"]["error"] = "(see message)"
    if data.get("effects"):
        _page_effects(data)
    if not _fits(data, MOST_CHARACTERS):
        if isinstance(reply, RunStatus):
            _truncate_status(data)
        elif isinstance(reply, PlanReply):
            _truncate_plan(data, home)
        elif isinstance(reply, ExtensionList):
            _truncate_extensions(data)
        elif isinstance(reply, RunList):
            _drop_from_end(data, "runs")
    return _finish(data)


def truncate_error(error: PawsError) -> dict[str, Any]:
    if not isinstance(error, PlanError):
        told = {"code": error.code, "message": shorten(str(error), MOST_CHARACTERS // 3)}
        advice = shorten(error.hint, EXCERPT) or "Mend the cause in `error`, and call again."
        return _finish({"error": told, "next": advice})
    of_inputs = all(each.code in _INPUT_FAULTS for each in error.diagnostics if each.severity == "error")
    faulty = "The inputs do not fit the plan" if of_inputs else "The plan is invalid"
    data = {
        "error": {"code": error.code, "message": f"{faulty}, and nothing was called."},
        "diagnostics": [each.model_dump() for each in error.diagnostics],
        "next": f"Mend each diagnostic, and call again with {'the right `inputs`' if of_inputs else 'the whole plan'}.",
    }
    _truncate_diagnostics(data)
    return _finish(data)


def wire_safe(value: Any) -> Any:
    """Half a character cannot be written as UTF-8, nor NaN as JSON. Either would cost the caller the whole reply."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {wire_safe(key): wire_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [wire_safe(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def shorten(value: Any, room: int) -> Any:
    """The start of a value, in the same shape, in about `room` characters, with each cut marked."""
    if _fits(value, room):
        return value
    if isinstance(value, str):
        kept = value[:room]
        while _size(kept) > room and kept:
            kept = kept[: len(kept) * 2 // 3]
        return f"{kept}… [cut: {len(value):,} characters in all]"
    if not isinstance(value, list | dict):
        return value
    items = list(value.items()) if isinstance(value, dict) else list(enumerate(value))
    shown: list[tuple[Any, Any]] = []
    left = room
    for key, item in items:
        if left < 40:
            break
        share = left if isinstance(value, list) else max(left // min(len(items) - len(shown), 4), 40)
        shown.append(
            (key if isinstance(key, int) else key[:100], shorten(item, share // 2 if len(items) > 1 else share - 20))
        )
        left -= _size(shown[-1])
    mark = f"[cut: {len(items):,} in all]"
    if isinstance(value, dict):
        return dict(shown) | ({"…": mark} if len(shown) < len(items) else {})
    return [item for _, item in shown] + ([mark] if len(shown) < len(items) else [])


def _finish(data: dict[str, Any]) -> dict[str, Any]:
    """Whatever is still too large gives way, largest first. The reply's own fields all stay."""
    while (over := _size(data) - MOST_CHARACTERS) > 0:
        holder, key = max(_free_parts(data), key=lambda each: _size(each[0][each[1]]))
        before = _size(holder[key])
        holder[key] = shorten(holder[key], min(max(before - over - ROOM_FOR_NOTES, before // 8), MOST_CHARACTERS // 2))
        if _size(holder[key]) >= before:
            holder[key] = type(holder[key])()
    return dict(wire_safe(data))


def _free_parts(record: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    for key, value in record.items():
        if key in _RECORDS and value:
            for inner in value if isinstance(value, list) else [value]:
                yield from _free_parts(inner) if isinstance(inner, dict) else [(record, key)]
        elif isinstance(value, str | list | dict):
            yield record, key


def _truncate_status(data: dict[str, Any]) -> None:
    workspace, run_id = Path(data["workspace"]), data["run_id"]
    cuts: list[Cut] = []
    for event in data.get("events", ()):
        event["payload"] = shorten(event["payload"], EXCERPT)
    for holder in [data["error"] or {"message": ""}, *data["questions"]]:
        holder["message"] = shorten(holder["message"], LONGEST_MESSAGE)
    for step in data["active"]:
        step.update({key: shorten(step[key], 300) for key in ("description", "progress")})
    data["title"], data["warnings"] = shorten(data["title"], 400), shorten(data["warnings"], 2 * EXCERPT)
    # The page of events and the later questions give way last, by getting fewer and not by being cut.
    events, questions = data.get("events"), data["questions"]
    core = {**data, "events": events[:1] if events else None, "questions": questions[:3]}
    holders = [("results", "results", data), *((f"details of {q['question_id']}", "details", q) for q in questions)]
    for what, key, holder in sorted(holders, key=lambda each: -_size(each[2][each[1]])):
        crowded = not _fits({**core, "results": data["results"]}, MOST_CHARACTERS - ROOM_FOR_NOTES)
        if not _fits(holder[key], EXCERPT) and (crowded or not (holder is data or holder in questions[:3])):
            cuts.append(Cut(what=what, file=_offer(workspace, what, holder[key])))
            holder[key] = _shorten_fields(holder[key])
    if events is not None:
        cuts.insert(0, Cut(what="each event", uri=f"paws://runs/{run_id}/events/SEQ"))
    data["cut"] = [cut.model_dump() for cut in cuts[:4]]
    if events and _drop_from_end(data, "events", keep=1):
        data["next"] = f"Call get_status with after_event={data['events'][-1]['seq']} for more events."
    if not _fits(data, MOST_CHARACTERS - 200):
        # The question that `next` names must not be among those that go.
        named = set(re.findall(r"\w+", data["next"]))
        data["questions"].sort(key=lambda each: each["question_id"] not in named)
    _drop_from_end(data, "questions", keep=1)
    _drop_from_end(data, "active")
    for question in data["questions"]:
        if not _fits(data, MOST_CHARACTERS):
            question["details"] = shorten(question["details"], MOST_CHARACTERS // 2)


def _page_effects(data: dict[str, Any]) -> None:
    """A page ends where half of the reply is full. Only arguments that would fill that alone are cut."""
    room, page = MOST_CHARACTERS // 2, list[dict[str, Any]]()
    for effect in data["effects"]:
        if not _fits(effect, room):
            if page:
                break
            effect["arguments"] = shorten(effect["arguments"], room)
        page.append(effect)
        room -= _size(effect)
    for each in data["passed"]:
        each["message"] = shorten(each["message"], 200)
    data["effects"], shown = page, data.get("effects_after", 0) + len(page)
    if shown < data["effects_total"]:
        data["next"] += f" For the other {data['effects_total'] - shown}, call get_status with after_effect={shown}."


def _shorten_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Small fields stay whole, and so does a brief, without which no plan can be written."""
    kept = {name: value if name == "brief" else shorten(value, EXCERPT) for name, value in fields.items()}
    return kept if "brief" in kept else dict(shorten(kept, 3 * EXCERPT))


def _offer(workspace: Path, what: str, value: Any) -> str | None:
    with suppress(OSError):
        path, content = engine_folder(workspace) / f"{what.replace(' ', '-')}.json", to_json(value)
        if not path.is_file() or path.stat().st_size != len(content):
            write_file(path, content, durable=False)
        return str(path)
    return None


def _truncate_plan(data: dict[str, Any], home: Home) -> None:
    plan_id = data["plan_id"]
    if data["aol"] and _size(data["aol"]) > MOST_CHARACTERS // 2:
        whole = _offer(home.workspace(plan_id), "aol", data["aol"]) if plan_id else None
        data["aol"], data["cut"] = shorten(data["aol"], EXCERPT), [Cut(what="aol", file=whole).model_dump()]
    _truncate_diagnostics(data)
    if data["brief"] and _size(data) > MOST_CHARACTERS:
        whole = _offer(home.workspace(plan_id), "brief", data["brief"]) if plan_id else None
        data["cut"] = [*data.get("cut", ()), Cut(what="brief", file=whole).model_dump()]
        data["brief"] = shorten(data["brief"], MOST_CHARACTERS - ROOM_FOR_NOTES - _size(data["diagnostics"]))


def _truncate_diagnostics(data: dict[str, Any]) -> None:
    found = len(data["diagnostics"])
    if not _fits(data, MOST_CHARACTERS):
        data["diagnostics"].sort(key=lambda each: each["severity"] != "error")
        for each in data["diagnostics"]:
            each.update({key: shorten(each[key], LONGEST_MESSAGE) for key in ("message", "hint")})
    if _drop_from_end(data, "diagnostics", keep=1):
        data["next"] = f"The first {len(data['diagnostics'])} of {found} diagnostics are shown. {data['next']}"


def _truncate_extensions(data: dict[str, Any]) -> None:
    data["warnings"] = shorten(data["warnings"], EXCERPT)
    for extension in data["extensions"]:
        extension["tools"] = shorten(extension["tools"], MOST_CHARACTERS // 3 // len(data["extensions"]))
        for key in ("description", "problem", "remedy", "warnings"):
            extension[key] = shorten(extension[key], 300)
    for tool in data.get("tools", ()):
        tool.update({key: shorten(tool[key], 3 * EXCERPT) for key in ("description", "input_schema", "output_schema")})
    if ("tools" in data and _drop_from_end(data, "tools", keep=1)) | _drop_from_end(data, "extensions", keep=1):
        data["next"] = "The list is cut: call list_extensions with a `query`, such as a tool's name, for the others."


def _drop_from_end(data: dict[str, Any], key: str, keep: int = 0) -> bool:
    over, items, before = _size(data) - (MOST_CHARACTERS - 200), data[key], len(data[key])
    while over > 0 and len(items) > keep:
        over -= _size(items.pop())
    return len(items) < before


def _fits(value: Any, room: int) -> bool:
    """Gives up on a large value after a look at its start."""
    least, waiting = 0, [value]
    while waiting and least <= room:
        item = waiting.pop()
        least += len(item) if isinstance(item, str | list | dict) else 0
        if isinstance(item, list | dict) and least <= room:
            waiting.extend(item.values() if isinstance(item, dict) else item)
    return least <= room and _size(value) <= room


def _size(value: Any) -> int:
    """As the least compact JSON writer would count it."""
    return len(json.dumps(value))
