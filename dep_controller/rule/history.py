"""The recent past of the sensors."""

from collections import deque

import numpy as np

from dep_controller.arrays import Array


class History:
    """Sensor values `x[k]` and velocities `v[k]` of k steps ago.

    The sensors count as having rested at the oldest known value before that.
    """

    def __init__(self, first: Array, steps: int) -> None:
        self.x: deque[Array] = deque([first], maxlen=1)
        self.v: deque[Array] = deque([np.zeros_like(first)], maxlen=1)
        self.reach_back(steps)

    def reach_back(self, steps: int) -> None:
        """Remember at least `steps` steps from now on."""
        missing = steps + 1 - len(self.x)
        if missing > 0:
            self.x = deque([*self.x, *[self.x[-1]] * missing], maxlen=steps + 1)
            self.v = deque([*self.v, *[np.zeros_like(self.v[0])] * missing], maxlen=steps + 1)

    def push(self, x: Array, v: Array) -> None:
        """Add the newest step."""
        self.x.appendleft(x)
        self.v.appendleft(v)


def with_delayed(series: deque[Array], delay: int, age: int = 0) -> Array:
    """The value of `age` steps ago, followed by its delayed copy if there is one."""
    return np.concatenate((series[age], series[age + delay]), axis=-1) if delay else series[age]
