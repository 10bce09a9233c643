"""Which attractors a short circuit has, and which starts lead to each."""

import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from dep_controller.arrays import Array
from dep_controller.attractors.circuit import Circuit, Ends, State, settle, settle_quickly
from dep_controller.attractors.classify import UNSETTLED, Attractor, classify
from dep_controller.experiments.spread import HERE, Report, Spread, require_range, silent

STARTS = 2000  # These miss a basin of 0.5 % once in 20,000 times.
MAX_SEED = 2**63 - 1
JOB_ENTRIES = 2**17  # of C in one job: seconds of work, of which the last stragglers take little

_Finish = Callable[[Circuit, State, Report], Ends]


@dataclass(frozen=True)
class Census:
    """Where a set of starts ended."""

    circuit: Circuit
    attractors: list[Attractor]  # x = 0 comes first, even if no start reached it.
    labels: NDArray[np.intp]  # For each start an index into `attractors`, or UNSETTLED.
    steps: NDArray[np.int64]  # How long each start ran.

    @property
    def shares(self) -> list[float]:
        """The share of all starts that each attractor took."""
        counts = np.bincount(self.labels.ravel() - UNSETTLED, minlength=len(self.attractors) + 1)
        return [float(count / self.labels.size) for count in counts[1:]]

    @property
    def unsettled(self) -> int:
        """How many starts reached no attractor."""
        return int((self.labels == UNSETTLED).sum())

    def as_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        listed = zip(self.attractors, self.shares, strict=True)
        return msgspec.structs.asdict(self.circuit) | {
            "starts": self.labels.size,
            "unsettled": self.unsettled,
            "attractors": [attractor.as_dict() | {"share": share} for attractor, share in listed],
        }


@dataclass(frozen=True)
class Basins(Census):
    """A census on a grid: `labels[i, j]` belongs to the start (x1[j], x2[i])."""

    x1: Array
    x2: Array

    @property
    def angles(self) -> Array:
        """The rotation angle that each start ends with; NaN if it did not settle."""
        return np.array([*(each.angle for each in self.attractors), np.nan])[self.labels]


def census(
    *, starts: int = STARTS, seed: int = 0, spread: Spread = HERE, **system: float
) -> Census:
    """Run random starts until they settle. `system` may give the fields of `Circuit`."""
    circuit = Circuit.of(**system)
    require_range("starts", starts, 1, 10**9)
    require_range("seed", seed, 0, MAX_SEED)
    circuit.require_room(starts, f"{starts:,} starts")
    return _census(circuit, circuit.draw(np.random.default_rng(seed), starts), settle, spread)


def count_curve(
    kappas: Iterable[float],
    *,
    starts: int = STARTS,
    seed: int = 0,
    spread: Spread = HERE,
    **system: float,
) -> list[Census]:
    """A census at each kappa, all from the same starts."""
    circuits = [Circuit.of(**system, kappa=kappa) for kappa in kappas]
    require_range("the number of kappas", len(circuits), 1, 1000)
    at_once = min(len(circuits), spread.width) + len(circuits) // 16  # Results take room too.
    circuits[0].require_room(starts * at_once, f"{len(circuits)} times {starts:,} starts")
    return spread.map(functools.partial(_census_job, starts, seed), circuits)


def basins(
    *,
    size: int = 512,
    centre: tuple[float, float] = (0.0, 0.0),
    radius: float = 1.0,
    spread: Spread = HERE,
    **system: float,
) -> Basins:
    """Run a square grid of starts in the plane of x1 and x2."""
    circuit = Circuit.of(**system)
    require_range("n", circuit.n, 2, 1000)
    require_range("size", size, 2, 10**6)
    require_range("radius", radius, 1e-4, 100)
    for coordinate in centre:
        require_range("centre", coordinate, -100, 100)
    circuit.require_room(size**2, f"{size:,} by {size:,} starts")
    # A start on an axis or a diagonal never leaves it, so none lies at its pixel's centre ...
    x1, x2 = (
        middle + radius * (2 * (np.arange(size) + within) / size - 1)
        for middle, within in zip(centre, (0.382, 0.586), strict=True)
    )
    x = np.empty((size, size, circuit.n))
    x[..., 0], x[..., 1] = x1, x2[:, None]
    x[..., 2:] = 0.5 / np.sqrt(np.arange(2, circuit.n))  # ... and the others are not 0 or alike.
    found = _census(circuit, x.reshape(-1, circuit.n), settle_quickly, spread)
    grids = found.labels.reshape(size, size), found.steps.reshape(size, size)
    return Basins(circuit, found.attractors, *grids, x1, x2)


def _census(circuit: Circuit, x: Array, finish: _Finish, spread: Spread) -> Census:
    jobs = min(len(x), math.ceil(len(x) * circuit.n**2 / JOB_ENTRIES)) if spread.width > 1 else 1
    work = functools.partial(_settle_job, circuit, finish)
    ends = Ends.joined(spread.map(work, np.array_split(x, jobs)))
    attractors, labels = classify(circuit, ends)
    if not attractors or attractors[0].C.any():
        attractors.insert(0, Attractor.rest(circuit.n))
        labels[labels != UNSETTLED] += 1
    return Census(circuit, attractors, labels, ends.steps)


def _settle_job(circuit: Circuit, finish: _Finish, x: Array, report: Report = silent) -> Ends:
    return finish(circuit, circuit.start(x), report)


def _census_job(starts: int, seed: int, circuit: Circuit, report: Report = silent) -> Census:
    system = msgspec.structs.asdict(circuit)
    return census(starts=starts, seed=seed, spread=Spread(report=report), **system)
