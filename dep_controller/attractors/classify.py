"""From the ends of runs to a list of attractors."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from dep_controller.arrays import Array
from dep_controller.attractors.circuit import PAST, Circuit, Ends, State
from dep_controller.rule.repellers import distance, unit

SAME = 0.05  # Values of C / |C| that are linked by smaller gaps belong to one attractor.
MAX_PERIOD = 128
ORBIT_STEPS = 2048
JOLT = 1e-3  # What an attractor must shrug off; a saddle does not.
UNSETTLED = -1  # The label of a run that reached no attractor.


@dataclass(frozen=True)
class Attractor:
    """One attractor. x = 0 has period 1, angle 0 and C = 0."""

    period: int | None  # None if x does not repeat within MAX_PERIOD steps.
    angle: float  # degrees per step, anticlockwise positive
    radius: float  # The mean of |x|.
    C: Array  # The mean over time.

    @property
    def determinant(self) -> float:
        """Of C / |C|."""
        return float(np.linalg.det(unit(self.C)))

    @property
    def trace(self) -> float:
        """Of C / |C|."""
        return float(np.trace(unit(self.C)))

    @classmethod
    def rest(cls, n: int) -> Self:
        """x = 0, which is stable under any settings."""
        return cls(1, 0.0, 0.0, np.zeros((n, n)))

    def as_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        derived = {"determinant": self.determinant, "trace": self.trace}
        return vars(self) | {"C": self.C.tolist()} | derived


def classify(circuit: Circuit, ends: Ends) -> tuple[list[Attractor], NDArray[np.intp]]:
    """The attractors, x = 0 and then by falling speed, and each run's index among them."""
    labels = np.full(len(ends.C), UNSETTLED)
    settled = np.flatnonzero(ends.settled)
    if not len(settled):
        return [], labels
    clusters = link(unit(ends.C[settled]))
    delegates = settled[np.unique(clusters, return_index=True)[1]]
    moving = ends.C[delegates].any((1, 2))
    found = dict.fromkeys(np.flatnonzero(~moving).tolist(), Attractor.rest(circuit.n))
    block = max(1, 1024 // circuit.n)  # Orbits are long, so not too many at once.
    for first in range(0, moving.sum(), block):
        some = np.flatnonzero(moving)[first : first + block]
        examined = zip(some.tolist(), _examine(circuit, ends.state[delegates[some]]), strict=True)
        found |= {cluster: attractor for cluster, attractor in examined if attractor}
    order = sorted(found, key=lambda cluster: _rank(found[cluster]))
    index = np.full(len(delegates), UNSETTLED)
    index[order] = range(len(order))
    labels[settled] = index[clusters]
    return [found[cluster] for cluster in order], labels


def link(matrices: Array) -> NDArray[np.intp]:
    """Single-linkage clusters, cut at SAME and numbered from 0."""
    points = matrices.reshape(len(matrices), -1)
    # Thousands of runs end on each attractor. One point for each tiny cell keeps the pairs few.
    _, first, cell = np.unique(
        np.rint(points * (5 * matrices.shape[-1] / SAME)).astype(np.int32),
        axis=0,
        return_index=True,
        return_inverse=True,
    )
    pairs = KDTree(points[first]).query_pairs(SAME, output_type="ndarray")
    links = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(len(first), len(first)))
    clusters = connected_components(links, directed=False)[1]
    return np.asarray(clusters[cell.ravel()], np.intp)


def _examine(circuit: Circuit, states: State) -> list[Attractor | None]:
    """Measure the orbits on which runs have ended; None for a saddle, where a run only paused.

    The way out of a saddle can be too slow to wait for, but a jolted twin shows it by falling
    further and further behind.
    """
    noise = np.random.default_rng(0).normal(0, JOLT / circuit.n, states.shape)
    size = distance(states[:, PAST:], 0).clip(max=1)[:, None, None]
    twins = np.stack((states, states + size * noise))
    gaps = []
    for _ in range(12):
        means = circuit.advance(twins, circuit.window)
        gaps.append(distance(*unit(means)))
    stable = (gaps[-1] < 1.1 * gaps[3] + 3e-6) & (gaps[-1] < SAME)
    orbits = np.stack([x for x, _ in circuit.run(twins[0], ORBIT_STEPS)], 1)
    return [
        _measure(*orbit) if ok else None
        for ok, *orbit in zip(stable, orbits, means[0], strict=True)
    ]


def _measure(x: Array, C: Array) -> Attractor:
    # Over many periods even a slight mismatch adds up, so a near miss does not pass for a lock.
    period = next(
        (
            p
            for p in range(1, MAX_PERIOD + 1)
            if np.ptp(x[len(x) % p :].reshape(-1, p, x.shape[1]), axis=0).max() < 1e-3
        ),
        None,
    )
    angle = _angle(x)
    if period:
        angle = round(angle * period / 360) * 360 / period
    return Attractor(period, angle, float(np.linalg.norm(x, axis=1).mean()), C)


def _angle(x: Array) -> float:
    """The strongest frequency, signed by the turn in the coordinate plane that shows most of it."""
    size = 16 * len(x)
    spectrum = np.fft.rfft(x * np.hanning(len(x))[:, None], size, axis=0)
    peak = np.linalg.norm(spectrum, axis=1).argmax()
    phasors = spectrum[peak] / np.linalg.norm(spectrum[peak])
    areas = np.triu(np.outer(phasors, phasors.conj()).imag).round(2).ravel()
    return float(360 * peak / size * (-1 if areas[abs(areas).argmax()] < 0 else 1))


def _rank(attractor: Attractor) -> tuple[float, ...]:
    angle = round(attractor.angle)
    return (attractor.radius > 0, -abs(angle), -angle, *unit(attractor.C).round(2).ravel())
