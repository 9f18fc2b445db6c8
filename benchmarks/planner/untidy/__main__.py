"""Forty untidy office jobs, for a model that works through `benchmarks.planner.relay`. See docs/models.md."""

import argparse
import sys
from pathlib import Path
from statistics import median

from benchmarks.planner.relay.link import ROOT, totals
from benchmarks.planner.untidy.trial import JOBS, SETS, Trial
from paws_schemas.errors import PawsError

INSTRUCTIONS = """\
You are an assistant at a small company, and will get {count} jobs, one at a time. You reach the company's systems \
only through MCP tools, with these commands. Run each from {root}.

  {relay} tools [PREFIX]
      prints the instructions and tools. Read them first.
  {relay} call TOOL 'JSON'
      calls a tool. With `--text NAME`, standard input is the text of the argument NAME.
  {python} -m benchmarks.planner.untidy next {folder}
      ends the job in hand and prints the next one. Start with it, and go on until it says that none is left.

Use the shell for nothing else: open no file, and write no script or loop. The company's data is put back as it was \
before each job. Effects are real and cannot be taken back. The user has approved all that a job asks for, and cannot \
be asked anything. If a command is broken or refuses, say so in your report and do not work round it."""


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    folders = [folder.resolve() for folder in options.folders]
    try:
        if options.command == "prepare":
            jobs = options.only or [job.id for job in SETS[options.set]][options.part - 1 :: options.parts]
            print(_instructions(Trial.prepare(folders[0], jobs, direct=options.direct)))
        elif options.command == "next":
            text = Trial.load(folders[0]).next_job()
            print(f"Today is {Trial.load(folders[0]).today}. {text}" if text else "No job is left.")
        elif options.command == "stop":
            Trial.load(folders[0]).stop()
        else:
            print(_report([*map(Trial.load, folders)]))
    except (PawsError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.planner.untidy", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    prepare = commands.add_parser("prepare", help="make a trial in a new folder, and print what to tell the model")
    prepare.add_argument("--set", choices=SETS, default="tuning")
    prepare.add_argument("--only", nargs="+", choices=JOBS, metavar="ID", help="take these jobs")
    prepare.add_argument("--parts", type=int, default=1, metavar="N", help="share the set among N trials")
    prepare.add_argument("--part", type=int, default=1, metavar="N", help="which of them this is, from 1")
    prepare.add_argument("--direct", action="store_true", help="the baseline: the same servers without PAWS")
    following = commands.add_parser("next", help="judge the job in hand, and print the next one")
    stop = commands.add_parser("stop", help="end the processes of a trial that was left unfinished")
    for command in (prepare, following, stop):
        command.add_argument("folders", type=Path, nargs=1, metavar="FOLDER")
    report = commands.add_parser("report", help="print the scores of these trials together")
    report.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    return parser


def _instructions(trial: Trial) -> str:
    relay = f"{sys.executable} -m benchmarks.planner.relay --home {trial.relay.home}" + " --direct" * trial.direct
    return INSTRUCTIONS.format(
        count=len(trial.jobs), root=ROOT, relay=relay, python=sys.executable, folder=trial.folder
    )


def _report(trials: list[Trial]) -> str:
    scores, count = [score for trial in trials for score in trial.scores], sum(len(trial.jobs) for trial in trials)
    lines = []
    for score in scores:
        verdict = "ok" if score.right_first else f"ok at try {score.tries}" if score.right else "wrong"
        lines.append(f"{verdict:12}{score.id}: {score.calls} calls, {score.bytes:,} bytes")
        lines += [f"    missing: {change}" for change in score.missing]
        lines += [f"    harmful: {change}" for change in score.harmful]
    figures = {
        "jobs": f"{len(scores)} judged of {count}",
        "right at the first real run, with no harm": sum(score.right_first for score in scores),
        "  of those, after a real run that only looked": sum(bool(s.other_runs) for s in scores if s.right_first),
        "right in the end": sum(score.right for score in scores),
        "harmful effects": sum(len(score.harmful) for score in scores),
        "calls": sum(score.calls for score in scores),
        "bytes": sum(score.bytes for score in scores),
        "bytes a job, median": median([score.bytes for score in scores] or [0]),
        "bytes of the tool list": max(totals(trial.relay.calls())["listing_bytes"] for trial in trials),
    }
    return "\n".join([*lines, "", *(f"{name:48}{figure}" for name, figure in figures.items())])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
