"""What a new run takes over from an earlier one, for `from_run` and `redo`."""

from collections.abc import Iterator, Mapping, Sequence

from paws.executor.journal import Journal
from paws.executor.reuse import pick, rebased
from paws_aol.plan import Call, PlanPath, WorkflowPlan, blocks_of, walk
from paws_schemas.addresses import Address
from paws_schemas.errors import UsageError
from paws_schemas.events import Entry, EventType
from paws_schemas.payloads import FileEntry, Outcome

MOST_LABELS_NAMED = 40
_HANDED_ON = (
    "key",
    "checks",
    "tool",
    "value",
    "reply",
    "files",
    "skipped",
    "refused",
    "repeatable",
    "doubt",
    "idempotency_key",
)


def inherit(
    journal: Journal,
    redo: Sequence[str],
    files_now: Mapping[str, FileEntry],
    kept_sources: Sequence[str],
    old_id: str,
    new_id: str,
) -> list[Entry]:
    """The events that hand `journal` on."""
    members = _members(journal.plan.parse(), "") if journal.plan and redo else {}
    undone = [
        address.undoes
        for address, step in journal.steps.items()
        if address.undoes and step.outcome and not step.outcome.get("skipped")
    ]
    addresses = [*(address.plain for address in journal.steps), *journal.prior.outcomes]
    journal.retire()
    sub_plans = tuple(f"{address}/" for address in undone)
    dropped = {*undone, *journal.files.lost, *_named(redo, members, addresses)}
    dropped |= {address for address in addresses if "/" in address and address.startswith(sub_plans)}
    altered = {}
    for path, (entry, maker) in journal.files.made.items():
        now = files_now.get(path)
        if now and entry["sha256"] and now["sha256"] != entry["sha256"] and maker:
            if now["sha256"] is None:
                dropped.add(maker)
            else:
                altered[path] = now

    def events() -> Iterator[Entry]:
        for source in kept_sources:
            yield EventType.RESOURCE_TAKEN(journal.files.resources[source]).entry()
        for address, earlier in journal.prior.outcomes.items():
            if address not in dropped and not address.undoes:
                yield EventType.INHERITED(_handed_on(earlier.outcome, altered)).entry(address)
        for address, times in journal.prior.times.items():
            if address not in dropped:
                yield EventType.INHERITED({"times": times}).entry(address)
        for path, (_, maker) in journal.files.made.items():
            if path in files_now and files_now[path]["sha256"]:
                yield EventType.FILES_NOTED({"files": [files_now[path]]}).entry(maker)

    return [event._replace(payload=rebased(event.payload, old_id, new_id)) for event in events()]


def _handed_on(outcome: Outcome, altered: Mapping[str, FileEntry]) -> Outcome:
    """A file that somebody has edited is kept as it is now, and faces its step's checks again."""
    payload = pick(outcome, _HANDED_ON)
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


def _named(redo: Sequence[str], members: Mapping[str, Sequence[str]], addresses: Sequence[Address]) -> set[Address]:
    named: set[Address] = set()
    for wanted in (Address(each).plain for each in redo):
        outer, slash, last = wanted.rpartition("/")
        _, bracket, rounds = last.partition("[")
        forms = [wanted, *(f"{outer}{slash}{each}{bracket}{rounds}" for each in members.get(wanted.label, ()))]
        found = {address for address in addresses if any(address.lies_in(form) for form in forms)}
        if not found:
            labels = sorted({address.label for address in addresses if address and address.numbered})
            raise UsageError(
                "unknown_step",
                f"The earlier run has no step {wanted!r} to redo.",
                f"Its steps are {', '.join(labels[:MOST_LABELS_NAMED])}. Add the round for just one, as in 3.1[7].",
            )
        named |= found
    return named
