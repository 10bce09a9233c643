"""DEP in a short circuit: each command comes back as the next sensor value."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from dep_controller.arrays import Array
from dep_controller.experiments.spread import Report, require_memory, silent
from dep_controller.rule.dep import Dep
from dep_controller.rule.repellers import distance, unit
from dep_controller.schema import Record, about, convert

PAST = 3  # values of x that the first update of C needs
REST = 1e-3  # |x| below which a start may count as collapsed
TOLERANCE = 1e-5  # A mean of C / |C| that moves less from window to window has settled.
PATIENCE = 170  # windows after which a start counts as unsettled
COPIES = 6  # of each state that are in memory at the worst moment
POOL_BYTES = 128 * 1024  # of C in one batch: many starts per NumPy call, all of them in the cache

# A state is an array (..., PAST + n, n): the last three values of x, oldest first, and then C.
State = Array


class Circuit(Record, frozen=True):
    """The attractor paper's system. Time counts in steps."""

    n: Annotated[int, about("The number of sensors and of motors.", 1, 1000)] = 2
    kappa: Annotated[float, about("Feedback gain.", 0, 1000)] = 1.8
    tau: Annotated[float, about("Memory of C, in steps.", 1, 1000)] = 20.0
    regularization: Annotated[float, about("Lambda.", 1e-12, 1)] = 1e-4

    @classmethod
    def of(cls, **fields: Any) -> Self:
        """A checked circuit; NumPy scalars are welcome."""
        return convert({name: np.asarray(value).tolist() for name, value in fields.items()}, cls)

    @property
    def window(self) -> int:
        """Steps over which the wobble of C averages out."""
        return max(600, round(30 * self.tau))

    def require_room(self, runs: int, what: str) -> None:
        """Refuse more runs than this machine can hold."""
        require_memory(
            runs * (COPIES * 8 * self.n * (PAST + self.n) + 100), f"{what} of n = {self.n}"
        )

    def draw(self, random: np.random.Generator, count: int) -> Array:
        """Starts that are uniform in [-1, 1]^n."""
        return random.uniform(-1, 1, (count, self.n))

    def start(self, x: Array) -> State:
        """Three steps from x that act with C = I. Learning then begins from C = 0."""
        dep = self._dep(np.float64)
        dep.configure(learning=False)
        dep.C = np.eye(self.n)
        state = np.zeros((*x.shape[:-1], PAST + self.n, self.n))
        for step in range(PAST):
            state[..., step, :] = x = dep.step(x)
        return state

    def run(
        self, state: State, steps: int, force: Callable[[Array], Array] | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield x and C after each step. `state` is up to date once the last has been taken."""
        dep = self._dep(state.dtype)
        *past, x = np.moveaxis(state[..., :PAST, :], -2, 0)
        for earlier in past:
            dep.observe(earlier)
        dep.C, dep.force = state[..., PAST:, :], force
        C = dep.C
        for _ in range(steps):
            past, x = [past[1], x], dep.step(x)
            yield x, C
        state[..., :PAST, :], state[..., PAST:, :] = np.stack((*past, x), -2), C

    def advance(
        self, state: State, steps: int, force: Callable[[Array], Array] | None = None
    ) -> Array:
        """Run in place and return the mean of C, tapered so that a cut period does not show."""
        time = np.arange(steps) + 0.5
        taper = time * (steps - time)
        weights = np.nditer((taper / taper.sum()).astype(state.dtype))
        mean: Any = 0
        for (_, C), weight in zip(self.run(state, steps, force), weights, strict=True):
            mean += weight * C
        return np.asarray(mean)

    def collapsed(self, state: State) -> NDArray[np.bool_]:
        """Whether x is near 0 and C is too faint to ever move it again."""
        size = np.linalg.norm(state[..., PAST:, :], axis=(-2, -1))
        still = np.linalg.norm(state[..., PAST - 1, :], axis=-1) < REST
        return np.asarray(still & (max(self.kappa, 1) * size < self.regularization / 5))

    def _dep(self, dtype: DTypeLike) -> Dep:
        return Dep(
            self.n,
            "arm-paper",
            dtype=dtype,
            rate=1,
            lag=1,
            delay=0,
            norm="matrix",
            kappa=self.kappa,
            tau=self.tau,
            regularization=self.regularization,
        )


class Ends(NamedTuple):
    """Where runs ended, one row each."""

    state: State
    C: Array  # The mean over the last window; 0 after a collapse.
    steps: NDArray[np.int64]
    settled: NDArray[np.bool_]

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """All rows of `parts`, in order."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def settle_quickly(circuit: Circuit, states: State, report: Report = silent) -> Ends:
    """`settle` in float32, which is twice as quick, after a first window in float64.

    Early on, rounding errors can grow until they decide between x = 0 and period 2.
    """
    early, pool = 0.2, _pool(states)  # about its share of the time
    for first in range(0, len(states), pool):
        circuit.advance(states[first : first + pool], circuit.window)
        report(early * first / len(states))
    ends = settle(circuit, states.astype(np.float32), lambda s: report(early + (1 - early) * s))
    return ends._replace(steps=ends.steps + circuit.window)


def _pool(states: State) -> int:
    return max(1, POOL_BYTES // int(states[0, PAST:].nbytes)) if len(states) else 1


def settle(
    circuit: Circuit, states: State, report: Report = silent, *, leash: float = np.inf
) -> Ends:
    """Run each state until its C has stopped moving.

    A run is given up when C / |C| gets further than `leash` from where it began.
    """
    count, window = len(states), circuit.window
    C = np.zeros_like(states[:, PAST:])
    ends = Ends(states.copy(), C, np.zeros(count, np.int64), np.zeros(count, bool))
    pool = _pool(states)
    running, waiting = np.arange(0), np.arange(count)
    while len(running) or len(waiting):
        room = pool - len(running)
        running, waiting = np.concatenate((running, waiting[:room])), waiting[room:]
        state = ends.state[running]
        mean, last = circuit.advance(state, window), C[running]
        collapsed = circuit.collapsed(state)
        # A C that is fading away keeps its direction too, so its size must also hold.
        steady = distance(mean, last) < 0.01 * distance(mean, 0)
        settled = collapsed | steady & (distance(unit(mean), unit(last)) < TOLERANCE)
        mean[collapsed] = 0
        ends.state[running], C[running], ends.settled[running] = state, mean, settled
        ends.steps[running] += window
        over = settled | (ends.steps[running] >= PATIENCE * window)
        if leash < np.inf:
            over |= distance(unit(mean), unit(states[running, PAST:])) > leash
        running = running[~over]
        report(1 - (len(running) + len(waiting)) / count)
    return ends
