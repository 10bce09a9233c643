"""The sweep: one long run that repellers drive from attractor to attractor."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np

from dep_controller.arrays import Array
from dep_controller.attractors.circuit import Circuit, State, settle
from dep_controller.attractors.classify import SAME, UNSETTLED, Attractor, classify
from dep_controller.attractors.starts import MAX_SEED
from dep_controller.errors import unknown
from dep_controller.experiments.spread import HERE, Report, Spread, require_range, silent
from dep_controller.rule.repellers import Growth, Repellers, distance, unit

STEPS = 400_000
MAX_PATH = 2000  # points that a run keeps for its figure, however long it is
MAX_PENDING = 2048  # candidates that wait for their release, which is quicker for many at once
JOB_RUNS = 50
# Above n = 2 the orbits of period 2 lie in one deep valley, which lower repellers never fill.
STEEP = Growth(max_height=35.0, inheritance=26.0, pull=1.0, fade=0.37)


class Method(NamedTuple):
    """A way to get from one stop to the next."""

    repel: bool  # Otherwise x is drawn anew at each stop.
    tolerances: tuple[float, ...]  # A run stops when it moves less in a window; by draw, in turn.
    patience: int  # windows after which a run that still moves is stopped


METHODS = {
    "repellers": Method(True, (0.01,), 10),
    "restarts": Method(False, (0.003,), 100),
    "mixed-restarts": Method(False, (*[0.01] * 9, 0.003), 100),
}


class Visit(NamedTuple):
    """The first stop at an attractor."""

    attractor: Attractor
    step: int
    redraws: int  # How often x had been drawn anew by then.


@dataclass
class Sweep:
    """What one run found."""

    circuit: Circuit
    method: str
    seed: int
    steps: int
    visits: list[Visit] = field(default_factory=list)
    stops: int = 0
    redraws: int = 0
    # Rows of (step, determinant, trace) of C / |C|.
    path: list[tuple[int, float, float]] = field(default_factory=list)
    repellers: Array = field(default_factory=lambda: np.zeros((0, 1, 1)))  # The last centres.

    def visit_to(self, U: Array) -> Visit | None:
        """The visit to the attractor that lies at this C / |C|, if there was one."""
        if not self.visits:
            return None
        gaps = distance(unit(np.array([visit.attractor.C for visit in self.visits])), U)
        return self.visits[gaps.argmin()] if gaps.min() < SAME else None

    def as_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        names = ("method", "seed", "steps", "stops", "redraws")
        found = [
            v.attractor.as_dict() | {"step": v.step, "redraws": v.redraws} for v in self.visits
        ]
        own = {name: getattr(self, name) for name in names}
        return msgspec.structs.asdict(self.circuit) | own | {"attractors": found}


def sweep(*, seed: int = 0, **options: Any) -> Sweep:
    """One run; `options` are those of `sweeps`."""
    return sweeps([seed], **options)[0]


def sweeps(
    seeds: Iterable[int],
    *,
    steps: int = STEPS,
    method: str = "repellers",
    spread: Spread = HERE,
    **system: float,
) -> list[Sweep]:
    """One run for each seed. `system` may give the fields of `Circuit`."""
    circuit, seeds = Circuit.of(**system), list(seeds)
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    require_range("steps", steps, _pace(circuit)[1], 10**9)
    require_range("the number of seeds", len(seeds), 1, 10_000)
    for seed in seeds:
        require_range("seed", seed, 0, MAX_SEED)
    jobs = [seeds[first : first + JOB_RUNS] for first in range(0, len(seeds), JOB_RUNS)]
    held = min(len(jobs), spread.width) * MAX_PENDING + len(seeds) * Growth().capacity
    circuit.require_room(held, f"{len(seeds):,} sweeps")
    parts = spread.map(functools.partial(_job, circuit, method, steps), jobs)
    return [run for part in parts for run in part]


class Score(NamedTuple):
    """How runs did against a list of attractors. Medians count unfinished runs as endless."""

    runs: int
    complete: int  # Runs that visited all of them.
    found: float  # The mean number visited.
    steps: float | None  # The median until all were visited; None if half of the runs never did.
    redraws: float  # The median until then, or else until the end.


def score(runs: Sequence[Sweep], attractors: Sequence[Attractor]) -> Score:
    """Hold runs against a list that they never saw."""
    rows: list[tuple[float, ...]] = []
    for run in runs:
        visits = [visit for each in attractors if (visit := run.visit_to(unit(each.C)))]
        if len(visits) == len(attractors):
            rows.append((len(visits), *max((visit.step, visit.redraws) for visit in visits)))
        else:
            rows.append((len(visits), np.inf, run.redraws))
    found, steps, redraws = np.array(rows).T
    median = float(np.median(steps))
    return Score(
        len(runs),
        int(np.isfinite(steps).sum()),
        float(found.mean()),
        median if math.isfinite(median) else None,
        float(np.median(redraws)),
    )


class _Candidate(NamedTuple):
    run: Sweep
    step: int
    redraws: int
    U: Array
    state: State


def _pace(circuit: Circuit) -> tuple[int, int]:
    """For how many steps the force is held, and how many make a window."""
    hold = max(1, round(circuit.tau / 4))
    return hold, hold * max(40, math.ceil(200 / hold))


def _job(
    circuit: Circuit, name: str, steps: int, seeds: list[int], report: Report = silent
) -> list[Sweep]:
    method, (hold, window) = METHODS[name], _pace(circuit)
    runs = [Sweep(circuit, name, seed, steps // window * window) for seed in seeds]
    randoms = [np.random.default_rng(seed) for seed in seeds]
    repellers = Repellers(circuit.n**2, randoms, Growth() if circuit.n <= 2 else STEEP, hold)
    state = circuit.start(np.concatenate([circuit.draw(random, 1) for random in randoms]))
    last: Array = np.zeros((len(runs), circuit.n, circuit.n))
    moving = np.zeros(len(runs), int)  # windows since the last stop
    pending: list[_Candidate] = []
    stride = window * math.ceil(steps / window / MAX_PATH)
    for step in range(window, steps + 1, window):
        U = unit(circuit.advance(state, window, repellers if method.repel else None))
        collapsed = circuit.collapsed(state)
        U[collapsed] = 0
        tolerances = [method.tolerances[run.redraws % len(method.tolerances)] for run in runs]
        settled = collapsed | (distance(U, last) < tolerances)
        last, moving = U.copy(), moving + 1
        if step % stride == 0:
            points = zip(np.linalg.det(U).tolist(), U.trace(0, 1, 2).tolist(), strict=True)
            for run, point in zip(runs, points, strict=True):
                run.path.append((step, *point))

        anew = []
        for member in np.flatnonzero(settled | (moving >= method.patience)).tolist():
            run, moving[member] = runs[member], 0
            run.stops += 1
            if settled[member] and not run.visit_to(U[member]):
                copies = U[member].copy(), state[member].copy()
                pending.append(_Candidate(run, step, run.redraws, *copies))
            if method.repel and not collapsed[member]:
                repellers.add(member, U[member])
            else:  # No repeller can revive x = 0, since C fades with it.
                repellers.fade(member)
                run.redraws += 1
                anew.append(member)
        if anew:
            state[anew] = circuit.start(np.concatenate([circuit.draw(randoms[m], 1) for m in anew]))
            last[anew] = 0
        if len(pending) >= MAX_PENDING or step + window > steps:
            _release(circuit, pending)
            pending = []
        report(step / steps)
    for run, centres, heights in zip(runs, repellers.centres, repellers.heights, strict=True):
        run.repellers = centres[heights > 0].reshape(-1, circuit.n, circuit.n)
    return runs


def _release(circuit: Circuit, candidates: list[_Candidate]) -> None:
    """Let copies run on without repellers. One that stays where it was has visited an attractor.

    The runs themselves learn nothing from this.
    """
    if not candidates:
        return
    ends = settle(circuit, np.array([each.state for each in candidates]), leash=3 * SAME)
    stayed = distance(unit(ends.C), np.array([each.U for each in candidates])) < SAME
    attractors, labels = classify(circuit, ends._replace(settled=ends.settled & stayed))
    for each, label in zip(candidates, labels, strict=True):
        if label != UNSETTLED and not each.run.visit_to(unit(attractors[label].C)):
            each.run.visits.append(Visit(attractors[label], each.step, each.redraws))
