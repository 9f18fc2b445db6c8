"""Says whether a revised plan may replace a run's plan without a person's consent.

A revision may come from a model that has read hostile tool output. It may repair any call, but it may not gain a right
or lose a safeguard. A safeguard is judged by the step that it guards and by when it runs, never by its number.
"""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from paws_aol.expressions import Condition, Joined, Value
from paws_aol.outline import Pairs, PlacedStep, names_in, outline, pair_steps, precedes
from paws_aol.plan import Approve, Call, Open, Set, Skip, UseOther, WorkflowPlan, family, walk
from paws_aol.unparse import show_condition, show_value


def consent_reasons(old: WorkflowPlan, new: WorkflowPlan, harmless: Collection[str] = ()) -> list[str]:
    """One sentence for each way in which `new` needs consent. Adding a `harmless` extension needs none."""
    before, after = outline(old), outline(new)
    pairs = pair_steps(before, after)
    reasons = [
        *_widenings(old, new, harmless),
        *_lost_checks(before, pairs),
        *_moved_thresholds(old, new, before),
        *_lost_call_approvals(before, after, pairs),
        *_lost_approve_steps(before, after, pairs),
        *_added_repeats(after, pairs),
    ]
    return list(dict.fromkeys(reasons))


def _widenings(old: WorkflowPlan, new: WorkflowPlan, harmless: Collection[str]) -> Iterator[str]:
    yield from _wider_grants(old, new, "", harmless)
    yield from _wider_limits(old, new, "")
    # A sub-plan that is new has the top plan's rights at most, and those are compared above.
    revised = {member.path: member for member in family(new)[1:]}
    for member in family(old)[1:]:
        if member.path in revised:
            yield from _wider_grants(member, revised[member.path], f" in {member.path}", harmless)
        yield from _wider_limits(member, revised.get(member.path, new), f" in {member.path}")


def _wider_grants(old: WorkflowPlan, new: WorkflowPlan, where: str, harmless: Collection[str]) -> Iterator[str]:
    for grant in new.grants:
        earlier = [each for each in old.grants if each.extension == grant.extension]
        if not earlier and grant.extension not in harmless:
            yield f"It adds `{grant.extension}: {grant.access}` to PROVIDER{where}."
        elif earlier and grant.access == "execute" and all(each.access == "read-only" for each in earlier):
            yield f"It widens `{grant.extension}` from read-only to execute{where}."
        for credential in grant.credentials:
            if all(credential not in each.credentials for each in earlier):
                yield f"It adds the credential `{credential}` to `{grant.extension}`{where}."


def _wider_limits(old: WorkflowPlan, new: WorkflowPlan, where: str) -> Iterator[str]:
    for unit in dict.fromkeys(limit.unit for limit in old.limits):
        was, now = (
            min((limit.amount for limit in plan.limits if limit.unit == unit), default=math.inf) for plan in (old, new)
        )
        if now == math.inf:
            yield f"It removes the LIMIT of {was} {unit}{where}."
        elif now > was:
            yield f"It raises the LIMIT of {was} {unit} to {now}{where}."


def _lost_checks(before: list[PlacedStep], pairs: Pairs) -> Iterator[str]:
    for entry in before:
        revised = pairs.get(entry)
        checks = _checks_of(entry)
        kept = set(_checks_of(revised)) if revised else set()
        for check in checks:
            if check not in kept:
                yield f"It drops, changes or moves `CHECK {show_condition(check)}` of {entry}."
        if revised and kept.intersection(checks):
            if revised.gates - entry.gates:
                yield f"It puts the CHECK of {entry} where it need not run."
            for value in _unchecked_values(revised):
                if value not in _unchecked_values(entry):
                    yield f"It goes on with `{show_value(value)}` where the CHECK of {entry} fails."


def _checks_of(entry: PlacedStep) -> list[Condition]:
    body = entry.step.body
    return list(_split(body.checks)) if isinstance(body, Call | Set | Open) else []


def _split(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """`CHECK a and b` is the same as two checks."""
    for condition in conditions:
        if isinstance(condition, Joined) and condition.word == "and":
            yield from _split(condition.parts)
        else:
            yield condition


def _unchecked_values(entry: PlacedStep) -> list[Value]:
    remedies = (*entry.call.remedies, *entry.plan.remedies) if entry.call else ()
    skips = [remedy.action for remedy in remedies if remedy.on != "call" and isinstance(remedy.action, Skip)]
    return [skip.value for skip in skips if skip.value]


def _moved_thresholds(old: WorkflowPlan, new: WorkflowPlan, before: list[PlacedStep]) -> Iterator[str]:
    """`CHECK count of x is shots` is changed by changing `shots`."""
    was, now = _fixed_values(old), _fixed_values(new)
    for entry in before:
        for check in _checks_of(entry):
            for name in names_in(check):
                key = ("" if entry.plan is old else entry.plan.path, name)
                if name != entry.name and key in was and now.get(key) != was[key]:
                    yield f"It changes `{name}`, which `CHECK {show_condition(check)}` of {entry} depends on."


def _fixed_values(plan: WorkflowPlan) -> dict[tuple[str, str], list[Value]]:
    """By file and name, the defaults and SET values that depend on no other name."""
    found: dict[tuple[str, str], list[Value]] = {}
    for member in family(plan):
        named = [(each.name, each.default) for each in member.inputs]
        named += [(step.body.name.name, step.body.value) for step in walk(member.steps) if isinstance(step.body, Set)]
        for name, value in named:
            if value and not any(names_in(value)):
                found.setdefault(("" if member is plan else member.path, name), []).append(value)
    return found


def _lost_call_approvals(before: list[PlacedStep], after: list[PlacedStep], pairs: Pairs) -> Iterator[str]:
    was, now = _calls_without_approval(before), _calls_without_approval(after)
    for entry in before:
        if not (entry.call and entry.call.needs_approval):
            continue
        revised, tool = pairs.get(entry), str(entry.call.target)
        if not (revised and revised.call and revised.call.needs_approval):
            yield f"It drops or moves NEEDS APPROVAL of {entry}."
        elif revised.gates - entry.gates:
            yield f"It puts NEEDS APPROVAL of {entry} where it need not run."
        elif now[tool] > was[tool]:
            yield f"It adds a call to `{tool}` without the approval that {entry} needs."


def _calls_without_approval(entries: list[PlacedStep]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for entry in entries:
        if entry.call:
            counts.update(_tools_called(entry)[entry.call.needs_approval :])
    return counts


def _tools_called(entry: PlacedStep) -> list[str]:
    """The step's own tool, then those that its remedies and its UNDO may call."""
    if not entry.call:
        return []
    actions = [remedy.action for remedy in (*entry.call.remedies, *entry.plan.remedies)]
    others = [action.tool for action in actions if isinstance(action, UseOther)]
    return [str(tool) for tool in (entry.call.target, *others, *([entry.call.undo.tool] if entry.call.undo else []))]


def _lost_approve_steps(before: list[PlacedStep], after: list[PlacedStep], pairs: Pairs) -> Iterator[str]:
    was, now = _callers(before), _callers(after)
    for entry in before:
        if not isinstance(entry.step.body, Approve):
            continue
        approval = f"`APPROVE {show_value(entry.step.body.question)}` of {entry}"
        revised = pairs.get(entry)
        if revised is None or revised.step.body != entry.step.body:
            yield f"It drops or changes {approval}."
        elif revised.gates - entry.gates:
            yield f"It puts {approval} where it need not run."
        elif guarded := list(_guarded(entry, before, pairs)):
            escaped = [
                call for call in guarded if call in pairs and precedes(revised, pairs[call]) < precedes(entry, call)
            ]
            # The step may also stay where it was while a second call to its tool does the deed earlier.
            tool = _tools_called(guarded[0])[0]
            if escaped:
                yield f"It lets {escaped[0]} run without waiting for {approval}."
            elif _count_unguarded(revised, now.get(tool, [])) > _count_unguarded(entry, was[tool]):
                yield f"It lets a call to `{tool}` run without waiting for {approval}."


def _guarded(approval: PlacedStep, before: list[PlacedStep], pairs: Pairs) -> Iterator[PlacedStep]:
    """The calls after an approval, up to a later approval that still follows it and so answers for the rest."""
    revised = pairs[approval]
    for position in range(approval.position + 1, len(before)):
        entry = before[position]
        if entry.call and precedes(approval, entry):
            yield entry
        later = pairs.get(entry) if isinstance(entry.step.body, Approve) and entry.blocks == approval.blocks else None
        if later and later.blocks == revised.blocks and precedes(revised, later):
            return


def _callers(entries: list[PlacedStep]) -> dict[str, list[PlacedStep]]:
    by_tool: dict[str, list[PlacedStep]] = {}
    for entry in entries:
        for tool in _tools_called(entry):
            by_tool.setdefault(tool, []).append(entry)
    return by_tool


def _count_unguarded(approval: PlacedStep, callers: list[PlacedStep]) -> int:
    earlier = bisect(callers, approval.position, key=lambda entry: entry.position)
    # An approval that stands in no block precedes all that is written after it.
    return earlier + (sum(not precedes(approval, entry) for entry in callers[earlier:]) if approval.blocks else 0)


def _added_repeats(after: list[PlacedStep], pairs: Pairs) -> Iterator[str]:
    earlier = {revised: entry.call for entry, revised in pairs.items()}
    for entry in after:
        if entry.call and entry.call.safe_to_repeat:
            was = earlier.get(entry)
            if not (was and was.safe_to_repeat and was.target == entry.call.target):
                yield f"It marks `{entry.call.target}` in {entry} as SAFE TO REPEAT."
