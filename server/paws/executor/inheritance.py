"""What a new run takes over from an earlier one, for `from_run` and `redo`."""

from collections.abc import Iterator, Mapping, Sequence

from paws.executor.journal import Journal
from paws.executor.reuse import label_of, rebased
from paws.state.workspace import FileEntry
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
        label, _, rounds = step.partition("#")[0].partition("[")
        wanted_label, _, wanted_rounds = part.partition("#")[0].partition("[")
        if label != wanted_label or not rounds.startswith(wanted_rounds):
            return False
    return True


def inherit(
    journal: Journal,
    redo: Sequence[str],
    members: Mapping[str, Sequence[str]],
    files_now: Mapping[str, FileEntry],
    kept_sources: Sequence[str],
    old_id: str,
    new_id: str,
    time: float,
) -> list[Entry]:
    """The events that hand `journal` on. `members` gives the labels inside each loop, branch or parallel block."""
    undone = {
        address.removeprefix(UNDO_PREFIX).partition("#")[0] for address in journal.steps if UNDO_PREFIX in address
    }
    addresses = [*journal.steps, *journal.earlier]
    journal.retire()
    dropped = undone | set(journal.lost) | _named(redo, members, addresses)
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


def _named(redo: Sequence[str], members: Mapping[str, Sequence[str]], addresses: Sequence[str]) -> set[str]:
    named: set[str] = set()
    for wanted in redo:
        label, bracket, rounds = wanted.partition("[")
        forms = [wanted, *(f"{member}{bracket}{rounds}" for member in members.get(label, ()))]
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
