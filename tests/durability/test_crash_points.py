import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the victims are forks")

COMMITS = ("before a commit", "after a commit")
CALLS = ("before a call", "before an effect", "after an effect")


def sweep(folder, plan, kinds, **env):
    command = [sys.executable, "-m", "tests.durability.crashing", str(folder), plan, *kinds]
    root = Path(__file__).parents[2]
    report = json.loads(
        subprocess.run(command, cwd=root, env=os.environ | env, stdout=subprocess.PIPE, check=True).stdout
    )
    return report.pop("undisturbed"), report


def effects(trial):
    """An effect that is safe to repeat counts once."""
    made = Counter((each["tool"], str(each["arguments"])) for each in trial["ledger"] if each["event"] == "effect")
    return {effect: 1 if effect[0] == "put" else times for effect, times in made.items()}


def faults_of(trial, undisturbed):
    faults, recorded, keys, credit = [], [], {}, Counter()
    for record in trial["ledger"]:
        name = str(record["arguments"])
        if record["event"] == "resumed":
            recorded = record["recorded"]
        elif record["event"] == "allowed":
            credit[name] += 1
        elif record["event"] == "call":
            credit[name] -= 1
            if record["arguments"] in recorded:
                faults.append(f"{name} was recorded, and called again")
            if record["tool"] != "put" and credit[name] < -1:
                faults.append(f"{name} was repeated without a question")
            if keys.setdefault(name, record["key"]) != record["key"]:
                faults.append(f"{name} was sent again with another idempotency key")
    if effects(trial) != effects(undisturbed):
        faults.append(f"its effects were {effects(trial)}")
    if trial["outcome"] != undisturbed["outcome"]:
        faults.append(f"it ended as {trial['outcome']}")
    return faults


def faulty(trials, undisturbed):
    return {point: faults for point, trial in trials.items() if (faults := faults_of(trial, undisturbed))}


def names(trial):
    return [each["arguments"]["name"] for each in trial["ledger"] if each["event"] == "effect"]


def test_a_plan_that_is_revised_and_undone_ends_the_same_wherever_it_is_stopped(tmp_path):
    undisturbed, trials = sweep(tmp_path, "revised and undone", COMMITS + CALLS)

    assert undisturbed["outcome"]["error"][0] == "It rains."
    assert sorted(names(undisturbed)[-5:]) == ["report", "unbook", "uninvite a", "uninvite b", "uninvite c"]
    assert faulty(trials, undisturbed) == {}
    assert {names(trial)[-1] for trial in trials.values()} == {"unbook"}
    points = Counter(point.rpartition(" ")[0] for point in trials)
    assert [points[kind] for kind in CALLS] == [13, 13, 12]
    assert min(points[kind] for kind in COMMITS) > 13


def test_a_plan_with_a_sub_plan_a_timer_a_limit_and_a_file_ends_the_same_wherever_it_is_stopped(tmp_path):
    undisturbed, trials = sweep(tmp_path, "nested", COMMITS + CALLS)

    assert undisturbed["outcome"]["results"] == {"last": "x12", "size": 8}
    assert faulty(trials, undisturbed) == {}
    assert len(trials) > 25


def test_the_sweep_catches_a_call_that_is_sent_before_its_intent_is_on_disk(tmp_path):
    undisturbed, trials = sweep(tmp_path, "nested", ["after an effect"], CARELESS="1")

    assert "repeated without a question" in str(faulty(trials, undisturbed))
