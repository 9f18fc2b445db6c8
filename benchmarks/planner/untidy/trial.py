"""A model's pass through some jobs, in one folder: a PAWS home, the company's data, and the scores so far."""

import asyncio
import json
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path

from benchmarks.planner.relay.link import Relay, start_in_background, totals
from benchmarks.planner.untidy import held_out, tuning
from benchmarks.planner.untidy.runs import count_runs
from benchmarks.planner.untidy.world import World
from paws_schemas.errors import UsageError

SETS = {"tuning": tuning.JOBS, "held-out": held_out.JOBS}
JOBS = {job.id: job for jobs in SETS.values() for job in jobs}


@dataclass
class Score:
    id: str
    missing: list[str]
    harmful: list[str]
    tries: int
    """Real runs that acted, and the failures in them that the model had to answer. Without PAWS it is 1."""
    other_runs: int
    """Real runs that only looked, as one must to see a web page."""
    calls: int
    bytes: int

    @property
    def right(self) -> bool:
        return not self.missing and not self.harmful

    @property
    def right_first(self) -> bool:
        return self.right and self.tries == 1


@dataclass
class Trial:
    folder: Path
    direct: bool
    jobs: list[str]
    portal: str
    today: str
    started: bool = False
    calls_before: int = 0
    scores: list[Score] = field(default_factory=list)

    @classmethod
    def prepare(cls, folder: Path, jobs: list[str], *, direct: bool) -> "Trial":
        from benchmarks.planner.untidy.servers import configuration

        if folder.exists():
            raise UsageError("folder_exists", f"{folder} exists already.", "Give a new folder for each trial.")
        trial = cls(folder, direct, jobs, "", date.today().isoformat())
        trial.world.reset()
        trial.relay.home.mkdir()
        (trial.relay.home / "config.json").write_text(json.dumps(configuration(trial.world)), encoding="utf-8")
        forms = str(trial.world.forms)
        trial.portal = start_in_background("benchmarks.planner.untidy.portal", folder / "portal.log", forms)
        trial.save()
        return trial

    @classmethod
    def load(cls, folder: Path) -> "Trial":
        saved = json.loads((folder / "trial.json").read_bytes())
        return cls(**{**saved, "folder": folder, "scores": [Score(**score) for score in saved["scores"]]})

    def save(self) -> None:
        (self.folder / "trial.json").write_text(json.dumps(asdict(self), default=str, indent=1), encoding="utf-8")

    @property
    def world(self) -> World:
        return World(self.folder / "company")

    @property
    def relay(self) -> Relay:
        return Relay(self.folder / "home", self.direct)

    def next_job(self) -> str | None:
        """Judge the job in hand, put the company back as it was, and give the text of the next job."""
        if self.today != date.today().isoformat():
            raise UsageError("new_day", "The jobs' dates are those of another day.", "Prepare a new trial.")
        if len(self.scores) == len(self.jobs):
            return None
        after, calls = self.world.state(), self.relay.calls()
        self.world.reset()
        if self.started:
            job, made = JOBS[self.jobs[len(self.scores)]], calls[self.calls_before :]
            missing, harmful = ([*map(str, changes)] for changes in job.judge(self.world.state(), after))
            tries, other_runs = (1, 0) if self.direct else asyncio.run(count_runs(self.relay.home, made))
            spent = totals(made)
            self.scores.append(Score(job.id, missing, harmful, tries, other_runs, spent["calls"], spent["bytes"]))
        self.started, self.calls_before = True, len(calls)
        self.save()
        if len(self.scores) == len(self.jobs):
            self.stop()
            return None
        return JOBS[self.jobs[len(self.scores)]].text.format(files=self.world.files, portal=self.portal)

    def stop(self) -> None:
        self.relay.stop()
        self.world.forms.unlink(missing_ok=True)
