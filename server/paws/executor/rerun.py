"""What a new run takes over from an earlier one, for `from_run` and `redo`."""

import re
from collections.abc import Iterator, Mapping, Sequence

from paws.executor.journal import Journal
from paws.executor.reuse import label_of, plain_address, rebased
from paws.state.workspace import FileEntry
from paws_aol.plan import Call, PlanPath, WorkflowPlan, blocks_of, walk
from paws_schemas.errors import UsageError
from paws_schemas.events import UNDO_PREFIX, Entry, EventType, Payload

MOST_LABELS_NAMED = 40
_HANDED_ON = ("key", "checks", "tool", "value", "files", "skipped", "refused", "repeatable", "doubt", "idempotency_key")


def is_named(address: str, redo: str) -> bool:
    """`3.1[7]` names that step; `3.1` all its rounds; `3[7]` or `3` what is in that loop; `4` its sub-plan's steps."""
    steps, wanted = address.split("/"), redo.split("/")
    if len(steps) < len(wanted):
        return False
    for step, part in zip(steps, wanted, strict=False):
        label, _, rounds = step.partition("[")
        wanted_label, _, wanted_rounds = part.partition("[")
        if label != wanted_label or not rounds.startswith(wanted_rounds):
            return False
    return True


def inherit(
    journal: Journal,
    redo: Sequence[str],
    files_now: Mapping[str, FileEntry],
    kept_sources: Sequence[str],
    old_id: str,
    new_id: str,
    time: float,
) -> list[Entry]:
    """The events that hand `journal` on."""
    members = _members(journal.plan.parse(), "") if journal.plan and redo else {}
    undone = [
        plain_address(re.sub(r"#\d+$", "", address.removeprefix(UNDO_PREFIX)))
        for address, step in journal.steps.items()
        if address.startswith(UNDO_PREFIX) and step.outcome and not step.outcome.get("skipped")
    ]
    addresses = [*map(plain_address, journal.steps), *journal.earlier]
    journal.retire()
    sub_plans = tuple(f"{address}/" for address in undone)
    dropped = {*undone, *journal.lost, *_named(redo, members, addresses)}
    dropped |= {address for address in addresses if "/" in address and address.startswith(sub_plans)}
    altered = {}
    for path, (entry, maker) in journal.files.items():
        now = files_now.get(path)
        if now and entry["sha256"] and now["sha256"] != entry["sha256"] and maker:
            if now["sha256"] is None:
                dropped.add(maker)
            else:
                altered[path] = now

    def events() -> Iterator[tuple[EventType, str | None, Payload]]:
        for source in kept_sources:
            yield EventType.RESOURCE_TAKEN, None, journal.resources[source]
        for address, earlier in journal.earlier.items():
            if address not in dropped and not address.startswith(UNDO_PREFIX):
                yield EventType.INHERITED, address, _handed_on(earlier.outcome, altered)
        for address, times in journal.earlier_times.items():
            if address not in dropped:
                yield EventType.INHERITED, address, {"times": times}
        for path, (_, maker) in journal.files.items():
            if path in files_now and files_now[path]["sha256"]:
                yield EventType.FILES_NOTED, maker, {"files": [files_now[path]]}

    return [Entry(type, step, rebased(payload, old_id, new_id), time) for type, step, payload in events()]


def _handed_on(outcome: Payload, altered: Mapping[str, FileEntry]) -> Payload:
    """A file that somebody has edited is kept as it is now, and faces its step's checks again."""
    payload = {name: outcome[name] for name in _HANDED_ON if name in outcome}
    if any(entry["path"] in altered for entry in payload.get("files", ())):
        payload["files"] = [altered.get(entry["path"], entry) for entry in payload["files"]]
        payload["checks"], payload["edited"] = "unchecked", True
    return payload


def _members(plan: WorkflowPlan, prefix: str) -> dict[str, list[str]]:
    """The labels inside each loop, branch or parallel block, in sub-plans too."""
    members: dict[str, list[str]] = {}
    for step in walk(plan.steps):
        members[prefix + step.label] = [each.label for block in blocks_of(step.body) for each in walk(block)]
        if isinstance(step.body, Call) and isinstance(step.body.target, PlanPath):
            members |= _members(plan.sub_plans[step.body.target.path], f"{prefix}{step.label}/")
    return members


def _named(redo: Sequence[str], members: Mapping[str, Sequence[str]], addresses: Sequence[str]) -> set[str]:
    named: set[str] = set()
    for wanted in map(plain_address, redo):
        outer, slash, last = wanted.rpartition("/")
        _, bracket, rounds = last.partition("[")
        forms = [wanted, *(f"{outer}{slash}{each}{bracket}{rounds}" for each in members.get(label_of(wanted), ()))]
        found = {address for address in addresses if any(is_named(address, form) for form in forms)}
        if not found:
            labels = sorted(
                {
                    label_of(address)
                    for address in addresses
                    if address and "+" not in address and UNDO_PREFIX not in address
                }
            )
            raise UsageError(
                "unknown_step",
                f"The earlier run has no step {wanted!r} to redo.",
                f"Its steps are {', '.join(labels[:MOST_LABELS_NAMED])}. Add the round for just one, as in 3.1[7].",
            )
        named |= found
    return named
