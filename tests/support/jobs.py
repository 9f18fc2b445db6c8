"""Call a shipped plan by name, as a host would, and answer its tasks with `answer(details)`."""

from tests.support.serving import call


async def finished(host, job, answer=None, **inputs):
    status = await call(host, job, wait_seconds=50, **inputs)
    while status["state"] in ("running", "waiting"):
        if questions := status.get("questions"):
            assert answer and {each["kind"] for each in questions} == {"task"}, questions
            answers = {each["question_id"]: answer(each["details"]) for each in questions}
            status = await call(host, "approve", run_id=status["run_id"], answers=answers, wait_seconds=50)
        else:
            status = await call(host, "get_status", run_id=status["run_id"], wait_seconds=50)
    return status


async def results_of(host, job, answer=None, **inputs):
    status = await finished(host, job, answer, **inputs)
    assert status["state"] == "succeeded", status
    return status["results"]
