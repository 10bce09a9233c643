"""Searching for settings with CMA-ES, on many bodies at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.experiments.catalogue import experiment_named
from dep_controller.experiments.protocol import DivergedError
from dep_controller.experiments.runner import Job, code_version
from dep_controller.experiments.workers import Workers

_FIRST_SPREAD = 0.25  # of each range


@dataclass(frozen=True)
class Search:
    """Settings to vary, each between two bounds, for the sake of some experiments."""

    experiments: Sequence[str]
    ranges: dict[str, list[Any]]
    fixed: dict[str, Any]
    seeds: Sequence[int]
    bodies: int = 4  # Seeds drawn anew for each generation, so that none can be learned by heart.
    population: int = 12

    def __post_init__(self) -> None:
        if len(self.ranges) < 2:
            raise DepError("vary at least two settings; for one, use dep experiment --set")
        for name, bounds in self.ranges.items():
            if [type(bound) for bound in bounds] != [float, float] or bounds[0] >= bounds[1]:
                raise DepError(f"{name}: expected two rising numbers, as in {name}=0.5,2")
            if name in self.fixed:
                raise DepError(f"{name} is both set and varied")
        for name in self.experiments:
            for end in (0.0, 1.0):
                experiment_named(name).check(self._changes(np.full(len(self.ranges), end)))

    def generations(self, pool: Workers) -> Iterator[tuple[float, dict[str, Any]]]:
        """Without end: each generation's mean score, at most 1, and the best guess after it."""
        import cma

        random = np.random.default_rng(0)
        options = {"popsize": self.population, "bounds": [0, 1], "seed": 1, "verbose": -9}
        strategy = cma.CMAEvolutionStrategy([0.5] * len(self.ranges), _FIRST_SPREAD, options)
        while True:
            seeds = random.permutation(self.seeds)[: self.bodies].tolist()
            candidates = strategy.ask()
            jobs = [
                Job(name, trial.name, seed, self._changes(candidate), code_version(), point)
                for point, candidate in enumerate(candidates)
                for name in self.experiments
                for trial in experiment_named(name).trials
                for seed in seeds
            ]
            scores = np.empty(len(jobs))
            for index, score in pool.finish(_score, jobs):
                scores[index] = score
            means = scores.reshape(len(candidates), -1).mean(1)
            strategy.tell(candidates, (-means).tolist())
            yield float(means.mean()), self._changes(strategy.result.xfavorite)

    def _changes(self, place: Array) -> dict[str, Any]:
        """A point of the unit cube as settings; positive ranges are spread evenly in ratio."""
        return self.fixed | {
            name: float(f"{low * (high / low) ** x if low > 0 else low + (high - low) * x:.3g}")
            for (name, (low, high)), x in zip(self.ranges.items(), place, strict=True)
        }


def _score(job: Job) -> float:
    """Mostly a smoothed pass rate, with a slope that still leads somewhere far from passing."""
    try:
        outcome = job.play()
    except DivergedError:
        return -1.0
    margins = np.array([verdict.margin for verdict in outcome.verdicts])
    margins = np.clip(np.nan_to_num(margins, nan=-2), -2, 1)
    passes = 1 / (1 + np.exp(-6 * margins))
    if job.trial.control:
        return float(1 - passes.mean())
    return float(np.mean(0.75 * passes + 0.25 * (margins + 2) / 3) - outcome.hazard)
