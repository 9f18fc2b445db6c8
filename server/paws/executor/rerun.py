"""What a new run takes over from the family of an earlier one, for `from_run` and `redo`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from paws.executor.family import Relative
from paws.executor.fingerprints import Fingerprint, replaced
from paws.executor.prior import TIME_SUFFIX, took_effect
from paws_aol.plan import Call, PlanPath, WorkflowPlan, blocks_of, walk
from paws_schemas.addresses import Address
from paws_schemas.errors import UsageError
from paws_schemas.events import Entry, EventType
from paws_schemas.payloads import Outcome

MOST_LABELS_NAMED = 40
FAILED, READS = "failed", "reads"


@dataclass(frozen=True, slots=True)
class Heritage:
    outcomes: list[tuple[Relative, Outcome]]
    events: list[Entry]


def inherit(
    source: Relative, others: Sequence[Relative], redo: Sequence[str], deleted: Collection[str], workspace: str
) -> Heritage:
    """Effects come from the whole family, and all else from `source` alone. `others` are in the order of their making.

    `deleted` are files that somebody has removed from its workspace, so that they are made again.
    """
    journal = source.journal
    members = _members(journal.plan.parse(), "") if journal.plan and redo else {}
    addresses = [
        *(address.plain for address in journal.steps),
        *(Address(each["step"]) for each in journal.prior.outcomes.values()),
    ]
    named = _named([each for each in redo if each not in (FAILED, READS)], members, addresses)
    times = _times(source)
    gone = journal.prior.gone.union(*(each.undone() for each in (source, *others)))
    kept = source.retire()
    pool = {origin: (source, each) for origin, each in journal.prior.outcomes.items() if _is_wanted(each, source, kept)}
    for relative in others:
        relative.retire()
        for origin, outcome in relative.journal.prior.outcomes.items():
            _, known = pool.get(origin, (None, None))
            if known and "arguments" in outcome:
                known.setdefault("arguments", outcome["arguments"])
            elif _is_for_the_family(outcome) and (not known or ("doubt" in known and "doubt" not in outcome)):
                pool[origin] = (relative, outcome)
    gone |= _redone(pool, kept, named, source, FAILED in redo)
    stale = _overtaken(sorted([source, *others], key=lambda each: each.number), pool)
    outcomes = [
        (relative, relative.handed_on(outcome, workspace))
        for origin, (relative, outcome) in pool.items()
        if origin not in gone and origin not in stale and not _made_again(outcome, source, deleted)
    ]
    events = [EventType.INHERITED({"origin": origin, "gone": True}).entry() for origin in sorted(gone)]
    events += [
        EventType.INHERITED({"origin": each["origin"], "gone": True, "key": each["key"]}).entry(each["step"])
        for each in source.latest
        if each["step"] in named and each["origin"] in gone
    ]
    events += [EventType.INHERITED(outcome).entry(outcome["step"]) for _, outcome in outcomes]
    return Heritage(outcomes, [*events, *times])


def undo_duties(source: Relative, workspace: str) -> Iterator[Entry]:
    for address, call, origin in source.journal.undos.due:
        duty = Outcome(origin=origin, undo=replaced(call, source.workspace, workspace))
        yield EventType.UNDO_INHERITED(duty).entry(address)


def _times(source: Relative) -> list[Entry]:
    """A run that makes a dry run real sees the times that it saw, so that it sends exactly what was listed."""
    if not source.journal.dry.active:
        return []
    return [
        EventType.INHERITED({"times": times}).entry(address.plain)
        for address, step in source.journal.steps.items()
        if (times := {slot: fact for slot, fact in step.facts.items() if slot.endswith(TIME_SUFFIX)})
    ]


def _is_for_the_family(outcome: Outcome) -> bool:
    """Format 1 logged no nature, so any call of its may be an effect."""
    if "nature" not in outcome:
        return "tool" in outcome
    return took_effect(outcome) or (outcome["nature"] == "repeatable" and "skipped" not in outcome)


def _is_wanted(outcome: Outcome, source: Relative, kept: Collection[str]) -> bool:
    """What a finished plan had no use for is left behind. Local work in doubt is simply done again."""
    if "doubt" in outcome and outcome.get("nature") in ("local", "read"):
        return False
    return outcome["origin"] in kept or not source.finished or _is_for_the_family(outcome)


def _made_again(outcome: Outcome, source: Relative, deleted: Collection[str]) -> bool:
    made = source.journal.files.made
    removed = any(
        each["path"] in deleted and each["sha256"] == made[each["path"]][0]["sha256"]
        for each in outcome.get("files", ())
    )
    return removed and not took_effect(outcome)


def _redone(
    pool: Mapping[str, tuple[Relative, Outcome]],
    kept: Collection[str],
    named: Collection[str],
    source: Relative,
    failed: bool,
) -> set[str]:
    """The outcomes of the named steps, and the family's other outcomes of those same calls."""
    own = [outcome for relative, outcome in pool.values() if relative is source]
    reached = {outcome["step"] for outcome in own if outcome["origin"] in kept}
    chosen = [
        outcome
        for outcome in own
        if (
            outcome["step"] in named
            and (outcome["origin"] in kept or outcome["step"] not in reached)
            and "doubt" not in outcome
        )
        or (failed and "skipped" in outcome and outcome.get("acted") != "maybe")
    ]
    calls = {
        outcome.get("like") or Fingerprint(outcome["key"]).by_path for outcome in chosen if outcome["step"] in named
    }
    spare = (
        origin
        for origin, (_, outcome) in pool.items()
        if origin not in kept
        and (outcome.get("like") or Fingerprint(outcome["key"]).by_path) in calls
        and "doubt" not in outcome
    )
    return {outcome["origin"] for outcome in chosen}.union(spare)


def _overtaken(family: Sequence[Relative], pool: Mapping[str, tuple[Relative, Outcome]]) -> set[str]:
    """Repeatable effects that a later run did without when it called the same tool. It may have overwritten them."""
    standing: dict[str, set[str]] = {}
    for relative in family:
        used = [each for each in relative.latest if each.get("nature") == "repeatable" and "tool" in each]
        for tool in {each["tool"] for each in used if "inherited" not in each}:
            standing[tool] = set()
        for each in used:
            standing.setdefault(each["tool"], set()).add(each["origin"])
    return {
        origin
        for origin, (_, outcome) in pool.items()
        if outcome.get("nature") == "repeatable" and origin not in standing.get(outcome.get("tool", ""), {origin})
    }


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
