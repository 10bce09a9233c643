"""A simulated arm as the bridge sees it: winches with limits, and sensors that count."""

from collections import deque

import numpy as np

from dep_controller.arm import spring
from dep_controller.arm.body import Body, Fault, Reading
from dep_controller.arrays import Array
from dep_controller.compiled import compiled
from dep_controller.errors import DepError
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.physics import Physics

METRES_PER_ENCODER_COUNT = 2 * np.pi * 0.0045 / 108_544

# The tensions at which the spring's sensor counts up, and what it reads at each count.
_COUNTS = np.arange(int(spring.counts_at(np.array(np.inf))) + 1, dtype=float)
_COUNT_EDGES = spring.tension_at(_COUNTS[1:] - 0.5)
_READINGS = np.array((spring.tension_at(_COUNTS), _COUNTS * spring.METRES_PER_COUNT))


class Winches:
    """Position servos with a lag and a top speed, whose targets reach them late."""

    def __init__(self, anatomy: Anatomy, seed: int) -> None:
        self._anatomy = anatomy
        self._random = np.random.default_rng((seed, 1))
        self._on_their_way: deque[Array] = deque()  # The newest target first.

    def speeds(self, target: Array, lengths: Array, seconds: float) -> Array:
        """Send a target on its way, and return the speeds for the coming step."""
        anatomy, queue = self._anatomy, self._on_their_way
        queue.appendleft(target)
        if len(queue) > (anatomy.latency + anatomy.jitter) / seconds + 2:
            queue.pop()
        latency = anatomy.latency
        if anatomy.jitter:
            latency = max(latency + anatomy.jitter * (2 * self._random.random() - 1), 0)
        steps, rest = divmod(latency / seconds, 1)
        age, oldest = int(steps), len(queue) - 1
        newer, older = queue[min(age, oldest)], queue[min(age + 1, oldest)]
        speeds, lag = np.empty(len(lengths)), max(anatomy.winch_lag, seconds)
        _pursue(newer, older, rest, lengths, lag, anatomy.winch_speed, speeds)
        return speeds

    def forget(self) -> None:
        """Drop the targets that are on their way."""
        self._on_their_way.clear()


class SimulatedBody(Body):
    """Position-controlled winches on any physics engine."""

    def __init__(self, physics: Physics, seed: int) -> None:
        self.physics = physics
        self._winches = Winches(physics.arm.anatomy, seed)
        self._target = physics.lengths

    def read(self) -> Reading:
        """The state, rounded to whole counts like the real sensors'."""
        physics = self.physics
        lengths, tensions = physics.lengths, physics.tensions
        springs = np.empty(len(lengths))
        _round_to_counts(lengths, tensions, springs, _COUNT_EDGES, _READINGS)
        faults = (Fault(physics.problem, suspect=True),) if physics.problem else ()
        return Reading(physics.time, lengths, tensions, springs, faults)

    def write(self, targets: Array) -> None:
        """Send targets on their way to the winches."""
        target = np.array(targets, np.float64)
        if target.shape != self._target.shape:
            raise DepError(f"targets must have the shape {self._target.shape}, not {target.shape}")
        self._target = target

    def advance(self, seconds: float) -> None:
        """Let the winches pursue the targets that have reached them."""
        physics = self.physics
        physics.advance(self._winches.speeds(self._target, physics.lengths, seconds), seconds)

    def reset(self) -> None:
        """Put the arm back in its central pose."""
        self.physics.reset()
        self._target = self.physics.lengths
        self._winches.forget()

    def close(self) -> None:
        """Release the engine."""
        self.physics.close()


@compiled("(float64[::1], float64[::1], float64, float64[::1], float64, float64, float64[::1])")
def _pursue(
    newer: Array, older: Array, share: float, lengths: Array, lag: float, top: float, speeds: Array
) -> None:
    """During the step the `older` target is in force for this `share` of the time."""
    for m in range(len(speeds)):
        target = newer[m] + share * (older[m] - newer[m])
        speeds[m] = min(max((target - lengths[m]) / lag, -top), top)


@compiled("(float64[::1], float64[::1], float64[::1], float64[::1], float64[:, ::1])")
def _round_to_counts(
    lengths: Array, tensions: Array, springs: Array, edges: Array, readings: Array
) -> None:
    for m in range(len(lengths)):
        lengths[m] = np.rint(lengths[m] / METRES_PER_ENCODER_COUNT) * METRES_PER_ENCODER_COUNT
        tensions[m], springs[m] = readings[:, np.searchsorted(edges, tensions[m])]
