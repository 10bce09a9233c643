"""Running an experiment over seeds and a grid, into a folder from which it can resume."""

import fcntl
import functools
import hashlib
import io
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from dep_controller.errors import DepError
from dep_controller.experiments.catalogue import experiment_named
from dep_controller.experiments.grid import MAX_RUNS
from dep_controller.experiments.protocol import DivergedError, Outcome, Trial
from dep_controller.experiments.workers import workers
from dep_controller.files import blame, write_durably

FORMAT = 1
_CODE = ("rule", "arm", "sim", "experiments")  # The folders on which the results depend.

Run = dict[str, Any]  # One entry of `runs` in summary.json.


@functools.cache
def code_version() -> str:
    """Tells whether two runs came from the same source code."""
    package = Path(__file__).parents[1]
    files = sorted(file for folder in _CODE for file in (package / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]


class Plan(msgspec.Struct, frozen=True):
    """What a folder is being filled with."""

    experiment: str
    seeds: list[int]
    grid: list[dict[str, Any]]
    code: str = msgspec.field(default_factory=code_version)
    format: int = FORMAT


class Job(NamedTuple):
    """One simulation. It names its trial, so that it can travel to another machine."""

    experiment: str
    trial_name: str
    seed: int
    changes: dict[str, Any]
    code: str
    point: int = 0  # The place of `changes` in the grid.

    @property
    def trial(self) -> Trial:
        """The trial that is named."""
        trials = experiment_named(self.experiment).trials
        return next(trial for trial in trials if trial.name == self.trial_name)

    @property
    def stem(self) -> str:
        """Where its files go, relative to the folder."""
        return f"runs/{self.trial_name}-point{self.point}-seed{self.seed}"

    def play(self) -> Outcome:
        """Simulate, or raise DivergedError."""
        if self.code != code_version():
            raise DepError("a worker has another version of dep_controller; install the same one")
        return self.trial.play(self.seed, self.changes)


def run(
    plan: Plan,
    out: Path,
    processes: int | None = None,
    cluster: str | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> dict[str, Any]:
    """Do what `out` still lacks of the plan, then write and return the summary."""
    jobs = _jobs(plan)
    with workers(processes, cluster) as pool, _claimed(out, plan):
        done = {job.stem: runs for job in jobs if (runs := _finished(out, job))}
        missing = [job for job in jobs if job.stem not in done]
        progress(len(done), len(jobs))
        for index, (runs, trace) in pool.finish(_work, missing):
            stem = missing[index].stem
            if trace:
                _write(out / f"{stem}.npz", trace)
            _write_json(out / f"{stem}.json", runs)  # Last, as it marks the job done.
            done[stem] = runs
            progress(len(done), len(jobs))
        summary = _summarise(plan, jobs, done)
        _write_json(out / "summary.json", summary)
    return summary


def _jobs(plan: Plan) -> list[Job]:
    experiment = experiment_named(plan.experiment)
    if (count := len(plan.grid) * len(experiment.trials) * len(plan.seeds)) > MAX_RUNS:
        raise DepError(f"that makes {count:,} runs; the limit is {MAX_RUNS:,}")
    for changes in plan.grid:
        experiment.check(changes)
    return [
        Job(plan.experiment, trial.name, seed, changes, plan.code, point)
        for point, changes in enumerate(plan.grid)
        for trial in experiment.trials
        for seed in plan.seeds
    ]


def _work(job: Job) -> tuple[list[Run], bytes]:
    trial, file = job.trial, io.BytesIO()
    try:
        outcome = job.play()
    except DivergedError as error:
        lost: Run = {"passed": False, "value": None, "trace": None, "diverged": True}
        lost["unsafe"] = False
        results = [lost | {"error": str(error)}] * len(trial.conditions)
    else:
        arrays: dict[str, Any] = {
            name: array if name == "time" else array.astype(np.float32)
            for name, array in outcome.trace.items()
        }
        np.savez(file, **arrays)
        results = [
            {"passed": bool(verdict.margin > 0), "value": float(verdict.value)}
            | {"unsafe": bool(outcome.hazard > 0)}
            | {"trace": f"{job.stem}.npz", "diverged": False, **verdict.details, **outcome.details}
            for verdict in outcome.verdicts
        ]
    common = {"seed": job.seed, "control": trial.control, "settings": job.changes}
    runs = [
        {"condition": condition} | common | result
        for condition, result in zip(trial.conditions, results, strict=True)
    ]
    # Through JSON, so that a fresh result equals one that was read back.
    plain = msgspec.json.encode(runs, enc_hook=lambda number: number.tolist())
    return msgspec.json.decode(plain), file.getvalue()


def _summarise(plan: Plan, jobs: list[Job], done: dict[str, list[Run]]) -> dict[str, Any]:
    experiment = experiment_named(plan.experiment)
    groups = defaultdict(list)
    for job in jobs:
        for run in done[job.stem]:
            groups[job.point, run["condition"], experiment.share_for(job.trial)].append(run)
    conditions = []
    for (_, _, share), runs in groups.items():
        passed, diverged = (sum(run[key] for run in runs) for key in ("passed", "diverged"))
        # A control that diverged has not shown that it fails.
        rate = (passed + diverged * runs[0]["control"]) / len(runs)
        conditions.append(
            {key: runs[0][key] for key in ("condition", "control", "settings")}
            | {"runs": len(runs), "passed": passed, "diverged": diverged, "target": share}
            | {"unsafe": sum(run["unsafe"] for run in runs)}
            | {"met": rate <= share if runs[0]["control"] else rate >= share}
        )
    every = [run for runs in groups.values() for run in runs]
    found = {"metric": experiment.metric, "conditions": conditions, "runs": every}
    return msgspec.structs.asdict(plan) | found


@contextmanager
def _claimed(out: Path, plan: Plan) -> Iterator[None]:
    """Take a folder that is new or holds a part of the plan."""
    with blame(out):
        out.mkdir(parents=True, exist_ok=True)
        folder = os.open(out, os.O_RDONLY)
    try:
        with blame(out):
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise DepError("another experiment is writing here") from None
            if obstacle := _obstacle(out, plan):
                raise DepError(f"holds {obstacle}; remove it or choose another --out")
            _write_json(out / "plan.json", plan)
            (out / "runs").mkdir(exist_ok=True)
        yield
    finally:
        os.close(folder)


def _obstacle(out: Path, plan: Plan) -> str:
    if all(file.name.startswith(".") for file in out.iterdir()):
        return ""
    try:
        earlier = msgspec.json.decode((out / "plan.json").read_bytes(), type=Plan)
    except (FileNotFoundError, msgspec.DecodeError):
        return "other files"
    differences = {
        f"the experiment {earlier.experiment}": earlier.experiment != plan.experiment,
        "results for other settings": earlier.grid != plan.grid,
        "results for other seeds": not set(earlier.seeds) <= set(plan.seeds),
        "results from another version of the code": earlier.code != plan.code,
    }
    return next((what for what, differs in differences.items() if differs), "")


def _finished(out: Path, job: Job) -> list[Run]:
    """The job's runs if its files are there and sound."""
    try:
        runs = msgspec.json.decode((out / f"{job.stem}.json").read_bytes(), type=list[Run])
        return runs if all(r["diverged"] or (out / r["trace"]).exists() for r in runs) else []
    except (OSError, msgspec.DecodeError, KeyError):
        return []


def _write_json(path: Path, data: object) -> None:
    _write(path, msgspec.json.format(msgspec.json.encode(data), indent=1) + b"\n")


def _write(path: Path, content: bytes) -> None:
    with blame(path):
        write_durably(path, content, overwrite=True)
