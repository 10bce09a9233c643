"""The recent past of the sensors."""

import numpy as np

from dep_controller.arrays import Array
from dep_controller.rule import kernels


class History:
    """Rings of sensor values `x` and velocities `v`, each (steps, sensors, batch).

    The newest step is at place `now`. Before the oldest known value, the sensors count as having
    rested there.
    """

    def __init__(self, first: Array, steps: int) -> None:
        self.x: Array = np.array([first])
        self.v: Array = np.zeros_like(self.x)
        self.now = 0
        self.reach_back(steps)

    def reach_back(self, steps: int) -> None:
        """Remember at least `steps` steps from now on."""
        missing = max(steps, 1) + 1 - len(self.x)
        if missing > 0:
            x, v = (np.roll(ring, -1 - self.now, 0) for ring in (self.x, self.v))  # Oldest first.
            earlier = ((missing, 0), (0, 0), (0, 0))
            self.x, self.v = np.pad(x, earlier, "edge"), np.pad(v, earlier)
            self.now = len(self.x) - 1

    def with_delayed(self, delay: int) -> Array:
        """The newest x, followed by that of `delay` steps ago unless `delay` is 0."""
        self.reach_back(delay)
        _, sensors, batch = self.x.shape
        z: Array = np.empty((2 * sensors if delay else sensors, batch), self.x.dtype)
        kernels.with_delayed(self.x, self.now, delay, z)
        return z
