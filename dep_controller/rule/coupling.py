"""Vision: a coupling in front of one `Dep`, which then senses its own body and another."""

from collections import deque
from typing import NamedTuple

import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError


class Side(NamedTuple):
    """How one body's sensors reach the rule."""

    weight: float | Array = 1.0  # Negative inverts, 0 hides. A column holds one per robot.
    delay: int = 0  # steps


def summing_model(motors: int) -> Array:
    """The inverse model [I, I], with which C learns from own + other."""
    return np.tile(np.eye(motors), 2)


class Coupling:
    """Makes x = (own, other) for a `Dep(motors, model=summing_model(motors))`.

    Each side is delayed, and then weighted. Before its first value, a side counts as having
    rested at that value. `weights` may be assigned at any time.
    """

    def __init__(self, own: Side = Side(), other: Side = Side()) -> None:  # noqa: B008
        if min(own.delay, other.delay) < 0:
            raise DepError(f"a delay must be 0 steps or more, not {min(own.delay, other.delay)}")
        self.weights = own.weight, other.weight
        self._own: deque[Array] = deque(maxlen=own.delay + 1)
        self._other: deque[Array] = deque(maxlen=other.delay + 1)

    def step(self, own: Array, other: Array) -> Array:
        """Take both bodies' sensor values (..., motors), and return x (..., 2 motors)."""
        self._own.append(own.copy())
        self._other.append(other.copy())
        return np.concatenate(
            (self._own[0] * self.weights[0], self._other[0] * self.weights[1]), -1
        )
