"""A simulated arm as the bridge sees it: winches with limits, and sensors that count."""

from collections import deque

import numpy as np

from dep_controller.arm import spring
from dep_controller.arm.body import Body, Fault, Reading
from dep_controller.arrays import Array
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.physics import Physics

METRES_PER_ENCODER_COUNT = 2 * np.pi * 0.0045 / 108_544

# Looking the spring's count up takes a third of the time of working it out.
_COUNTS = np.arange(int(spring.counts_at(np.array(np.inf))) + 1, dtype=float)
_COUNT_EDGES = spring.tension_at(_COUNTS[1:] - 0.5)
_TENSIONS, _SPRINGS = spring.tension_at(_COUNTS), _COUNTS * spring.METRES_PER_COUNT
_ENCODER_STEP = np.array(METRES_PER_ENCODER_COUNT)  # NumPy is quicker with arrays than floats.


class Winches:
    """Position servos with a lag and a top speed, whose targets reach them late."""

    def __init__(self, anatomy: Anatomy, seed: int) -> None:
        self._anatomy = anatomy
        self._random = np.random.default_rng((seed, 1))
        self._lowest, self._highest = np.array(-anatomy.winch_speed), np.array(anatomy.winch_speed)
        self._on_their_way: deque[Array] = deque()  # The newest target first.

    def speeds(self, target: Array, lengths: Array, seconds: float) -> Array:
        """Send a target on its way, and return the speeds for the coming step."""
        lag = max(self._anatomy.winch_lag, seconds)
        speeds: Array = (self._arrived(target, seconds) - lengths) / lag
        np.minimum(np.maximum(speeds, self._lowest), self._highest, out=speeds)
        return speeds

    def forget(self) -> None:
        """Drop the targets that are on their way."""
        self._on_their_way.clear()

    def _arrived(self, target: Array, seconds: float) -> Array:
        """The target of one latency ago, averaged over the coming step."""
        anatomy, queue = self._anatomy, self._on_their_way
        queue.appendleft(target)
        if len(queue) > (anatomy.latency + anatomy.jitter) / seconds + 2:
            queue.pop()
        latency = anatomy.latency
        if anatomy.jitter:
            latency = max(latency + anatomy.jitter * (2 * self._random.random() - 1), 0)
        steps, rest = divmod(latency / seconds, 1)
        age, oldest = int(steps), len(queue) - 1
        if age >= oldest or not rest:
            return queue[min(age, oldest)]
        return queue[age] + rest * (queue[age + 1] - queue[age])


class SimulatedBody(Body):
    """Position-controlled winches on any physics engine."""

    def __init__(self, physics: Physics, seed: int) -> None:
        self.physics = physics
        self._winches = Winches(physics.arm.anatomy, seed)
        self._target = physics.lengths

    def read(self) -> Reading:
        """The state, rounded to whole counts like the real sensors'."""
        physics = self.physics
        counts = _COUNT_EDGES.searchsorted(physics.tensions)
        return Reading(
            physics.time,
            np.rint(physics.lengths / _ENCODER_STEP) * _ENCODER_STEP,
            _TENSIONS[counts],
            _SPRINGS[counts],
            (Fault(physics.problem, suspect=True),) if physics.problem else (),
        )

    def write(self, targets: Array) -> None:
        """Send targets on their way to the winches."""
        self._target = targets.copy()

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
