"""The executor: a virtual machine for plans.

It always runs a plan from its first step. Whatever the log already knows (an output, an answer, the time, who won a
race) is taken from there, so a resumed run passes through its finished steps without calling anything and arrives
where it stopped. Whatever is new goes through `ports.py` and into the log before anything depends on it.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from paws.executor import calls, simple_steps
from paws.executor.compensation import begin_ending, finish_ending
from paws.executor.escalation import holds, value_of
from paws.executor.journal import PastStep
from paws.executor.loops import Looping
from paws.executor.outcomes import Failure, Output, Settled
from paws.executor.ports import Ports
from paws.executor.remedies import BAD_ARGUMENTS, Attempt, Remedies
from paws.executor.resources import look_over_files, scope_for, take_resources
from paws.executor.reuse import hash_of
from paws.executor.revising import first_plan, first_proposal
from paws.executor.run import Frame, Run
from paws.executor.scheduler import Halt, Strand
from paws.executor.shapes import names_given, weight
from paws.executor.step_context import Asking, Here
from paws.executor.tool_call import Order, Sending
from paws_aol import plan as aol
from paws_aol.evaluate import EvaluationError, evaluate
from paws_aol.expressions import Pair
from paws_schemas.errors import UsageError
from paws_schemas.events import EventType, Payload

_NO_PLAN = aol.WorkflowPlan(None, (), (), (), (), (), ())


class _Stopped(Exception):
    """A plan ended with STOP, or a remedy's `stop`, and all its calls have come in."""

    def __init__(self, error: Payload) -> None:
        self.error = error


async def run_workflow(ports: Ports) -> None:
    """Take a run as far as it can go: to its end, or until it waits for a person.

    Raises StoreError if the log cannot be written. No call is started after that, and the run can be resumed.
    """
    run = Run(ports)
    while True:
        try:
            await run.observe()
            if await _advance(run):
                await run.flush()
                return
        except _Stopped as stopped:
            begin_ending(run, "failed", stopped.error)
        except Halt:
            if run.fault:
                raise run.fault from None
            if run.parked:
                return
            if run.inbox.cancellation:
                begin_ending(run, "cancelled", run.inbox.cancellation)
            else:
                assert run.revision
                run.log(EventType.PLAN_REVISED, None, run.revision)


async def _advance(run: Run) -> bool:
    """True once the run has ended."""
    journal = run.journal
    top = Here(run, Frame(run, _NO_PLAN), run.strand, {}, past=journal.steps.pop("", PastStep()))
    if journal.ending:
        await finish_ending(top)
        return True
    if run.halted:
        raise Halt
    if not journal.plan and not await _get_plan(top):
        return True
    assert journal.plan
    top.frame = Frame(run, await run.ports.files.open_plan(journal.plan, journal.revision))
    if run.ports.log.kind == "plan":
        diagnostics = (await first_proposal(top)).diagnostics
        top.log(EventType.RUN_SUCCEEDED, {"results": {}, "details": {"diagnostics": diagnostics}})
        return True
    top.frame.expect(weight(top.frame.plan.steps))
    if not top.frame.stopping:
        await look_over_files(top)
    await take_resources(top)
    top.scope = scope_for(top.frame, journal.plan.inputs)
    top.log(EventType.RUN_SUCCEEDED, {"results": await _run_plan(top)})
    return True


async def _get_plan(top: Here) -> bool:
    """A run asks for a plan where the planner has none; a request for a plan alone just fails."""
    run = top.run
    if run.ports.log.kind == "run":
        plan = await first_plan(top)
    else:
        proposal = await first_proposal(top)
        if not proposal.plan:
            details = {"aol": proposal.aol, "diagnostics": proposal.diagnostics}
            top.log(EventType.RUN_FAILED, {"error": top.error("no_plan", proposal.problem), "details": details})
            return False
        plan = proposal.plan
    run.journal.plan = plan
    top.log(EventType.PLAN_READY, {"plan": plan.dump(), "title": plan.parse().title or run.journal.zero["title"]})
    return True


async def _run_plan(here: Here) -> dict[str, Any]:
    frame = here.frame
    try:
        await _run_steps(here, frame.plan.steps)
    except Halt:
        if not frame.ending or here.run.halted or (frame.parent and frame.parent.stopping):
            raise
    finally:
        if frame.parent:
            frame.expect(-frame.left)
    if frame.ending and frame.ending["error"]:
        raise _Stopped(frame.ending["error"])
    results = {}
    for pair in frame.plan.results:
        at = here.at(aol.Step("result+", "", aol.Finish(), line=pair.line), f"{frame.prefix}result+{pair.name}")
        results[pair.name] = await (_if_given(at, pair) if frame.ending else value_of(at, "value", pair.value))
    return results


async def _if_given(here: Here, pair: Pair) -> Any:
    """A result after FINISH is `nothing` if it needs a name that was never reached."""
    try:
        return await here.settle("value", partial(evaluate, pair.value))
    except EvaluationError:
        return None


async def _run_steps(outer: Here, steps: Sequence[aol.Step]) -> None:
    for step in steps:
        here = outer.at(step)
        match body := step.body:
            case aol.Call():
                await _run_call(here, body)
            case aol.Set():
                await simple_steps.run_set(here, body)
            case aol.Loop():
                await Looping(here, body, _run_steps).run()
            case aol.Branch():
                await _run_branch(here, body)
            case aol.Parallel():
                jobs = [partial(_run_beside, here, each) for each in body.steps]
                await here.strand.fork(jobs, len(jobs), lambda: None)
            case aol.Approve() | aol.Ask():
                await simple_steps.run_question(here, body)
            case aol.Wait():
                await simple_steps.run_wait(here, body)
            case aol.Stop() | aol.Finish():
                await simple_steps.run_stop(here, body)
            case aol.Open():
                await simple_steps.run_open(here)


async def _run_beside(here: Here, step: aol.Step, strand: Strand) -> None:
    await _run_steps(here.branch(strand, here.scope), (step,))


async def _run_branch(here: Here, branch: aol.Branch) -> None:
    taken: Sequence[aol.Step] = ()
    for index, arm in enumerate(branch.arms):
        if arm.condition is None or await holds(here, f"if {index}", arm.condition):
            taken = arm.steps
            break
    here.scope.update(dict.fromkeys(name for arm in branch.arms for name in names_given(arm.steps)))
    here.frame.expect(weight(taken))
    await _run_steps(here, taken)


async def _run_call(here: Here, call: aol.Call) -> None:
    if here.past.outcome:
        calls.bind(here, call, here.past.outcome["value"])
        here.finish(here.past.outcome)
        return
    remedies, key = Remedies(here, call), ""
    doubts: dict[str, str | None] = {}
    attempt: Attempt | Settled = remedies.first_attempt()
    while isinstance(attempt, Attempt):
        # Observe: what does the log already hold of this attempt?
        output, logged_failure = calls.recall(here, attempt.number)

        # Orient: work out its arguments from the names given so far.
        worked_out = await calls.work_out_call(here, call, attempt)
        arguments, timeout = worked_out if not isinstance(worked_out, Failure) else ({"": worked_out.message}, None)
        key = key or here.run.contents.key(str(call.target), arguments)

        # Decide: it has been made already, an earlier plan or run made the same call, or it cannot be made.
        result: Output | Settled | Failure | None = logged_failure or output
        if not result and attempt.number == 1 and isinstance(call.target, aol.ToolName):
            result = calls.find_reusable(here, call, key, arguments)
        if not result and isinstance(worked_out, Failure):
            result = worked_out

        # Act.
        if not result and isinstance(attempt.target, aol.PlanPath):
            result = await _run_sub_plan(here, call, attempt, arguments, timeout)
        elif not result and isinstance(tool := attempt.target, aol.ToolName):
            order = Order(
                attempt.number,
                tool,
                arguments,
                here.frame.rights.get(tool.extension),
                key,
                timeout,
                call.needs_approval,
                call.safe_to_repeat and tool == call.target,
                doubts.get(hash_of([str(tool), arguments])) if doubts else None,
            )
            result = await Sending(here, order).attempt()

        # Verify.
        if isinstance(result, Output):
            output = result
            result = await calls.verify(here, call, attempt.number, output, key) or Settled(output.payload)

        # Log, and after a failure let the remedies say what comes next.
        if isinstance(result, Failure):
            doubts[hash_of([str(attempt.target), arguments])] = result.key_in_doubt
            if not logged_failure:
                calls.log_failure(here, attempt.number, result)
            calls.bind(here, call, output.payload["value"] if output else None)
            attempt = await remedies.after(attempt, result, output)
        elif result:
            attempt = result
    if attempt.answered:
        attempt = await calls.vet_answer(here, call, attempt)
    await calls.conclude(here, call, attempt.payload, key)


async def _run_sub_plan(
    here: Here, call: aol.Call, attempt: Attempt, inputs: Mapping[str, Any], timeout: float | None
) -> Output | Failure:
    run, number, path = here.run, attempt.number, str(attempt.target)
    plan = here.frame.plan.sub_plans[path]
    frame = Frame(run, plan, f"{here.address}{f'#{number}' if number > 1 else ''}/", here.frame)
    try:
        scope = scope_for(frame, inputs)
    except UsageError as error:
        return Failure("call", BAD_ARGUMENTS, str(error))
    if call.needs_approval:
        details = {"line": here.line, "plan": path, "arguments": inputs}
        asking = Asking("approval", f"{here.title}: run {path} with these inputs?", ("approve", "reject"), details)
        await here.ask(f"run:{run.contents.key(path, dict(inputs)).rpartition('.')[2]}", asking)
    if number not in here.past.attempts:
        here.frame.check_halt()
        here.log(EventType.SUB_PLAN_START, {"attempt": number, "plan": path, "arguments": inputs})
    if timeout is not None or plan.limits:
        frame.started = here.once(f"started:{number}", run.seconds)
        frame.deadline = None if timeout is None else frame.started + timeout
    frame.expect(weight(plan.steps))
    try:
        results = await _run_plan(Here(run, frame, here.strand, scope))
    except _Stopped as stopped:
        failure = Failure("call", stopped.error["code"], stopped.error["message"], call.safe_to_repeat)
        # A remedy that was written for every call is not meant to overrule a STOP.
        if failure.code == "timeout" or any(remedy.on != "validation" for remedy in call.remedies):
            return failure
        here.frame.stop(here.address, stopped.error)
        raise Halt from None
    return Output({"attempt": number, "value": results}, call.safe_to_repeat)
