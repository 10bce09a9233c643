"""A simulated arm as the bridge sees it: winches with limits, and sensors that count."""

from collections import deque

import numpy as np

from dep_controller.arm import spring
from dep_controller.arm.body import Body, Fault, Reading
from dep_controller.arrays import Array
from dep_controller.sim.physics import Physics

METRES_PER_ENCODER_COUNT = 2 * np.pi * 0.0045 / 108_544


class SimulatedBody(Body):
    """Position-controlled winches on any physics engine."""

    def __init__(self, physics: Physics, seed: int) -> None:
        self.physics = physics
        self._anatomy = physics.arm.anatomy
        self._random = np.random.default_rng((seed, 1))
        self._target = physics.lengths
        self._on_their_way: deque[Array] = deque()  # The newest target first.

    def read(self) -> Reading:
        """The state, rounded to whole counts like the real sensors'."""
        physics = self.physics
        counts = np.rint(spring.counts_at(physics.tensions))
        return Reading(
            physics.time,
            np.rint(physics.lengths / METRES_PER_ENCODER_COUNT) * METRES_PER_ENCODER_COUNT,
            spring.tension_at(counts),
            counts * spring.METRES_PER_COUNT,
            (Fault(physics.problem, suspect=True),) if physics.problem else (),
        )

    def write(self, targets: Array) -> None:
        """Send targets on their way to the winches."""
        self._target = targets.copy()

    def advance(self, seconds: float) -> None:
        """Let the winches pursue the targets that have reached them."""
        anatomy = self._anatomy
        speed = (self._arrived(seconds) - self.physics.lengths) / max(anatomy.winch_lag, seconds)
        top = anatomy.winch_speed
        self.physics.advance(np.minimum(np.maximum(speed, -top), top), seconds)

    def reset(self) -> None:
        """Put the arm back in its central pose."""
        self.physics.reset()
        self._target = self.physics.lengths
        self._on_their_way.clear()

    def close(self) -> None:
        """Release the engine."""
        self.physics.close()

    def _arrived(self, seconds: float) -> Array:
        """The target of one latency ago, averaged over the coming step."""
        anatomy, queue = self._anatomy, self._on_their_way
        queue.appendleft(self._target)
        if len(queue) > (anatomy.latency + anatomy.jitter) / seconds + 2:
            queue.pop()
        latency = anatomy.latency
        if anatomy.jitter:
            latency = max(latency + anatomy.jitter * (2 * self._random.random() - 1), 0)
        steps, rest = divmod(latency / seconds, 1)
        newer, older = (queue[min(int(steps) + k, len(queue) - 1)] for k in (0, 1))
        return newer + rest * (older - newer) if rest else newer
