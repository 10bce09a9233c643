"""The lengths at which each tendon is neither slack nor overloaded."""

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Reading
from dep_controller.arrays import Array

SMOOTHING = 0.01  # s; one count of the spring sensor in one step would pass for 3 mm/s.


class TensionWindow:
    """Tracks how long each tendon's path through the arm is, and where it is heading.

    A muscle is a winch in series with a spring, so path = length + tension / stiffness.
    The path does not depend on the winch, so the window adds no loop of its own that
    latency could make ring.
    """

    def __init__(self, arm: ArmFile) -> None:
        self._compliance = 1 / np.array(arm.stiffnesses)
        self._least_stretch = arm.limits.min_tension * self._compliance
        self._most_stretch = arm.limits.max_tension * self._compliance
        self._lookahead = np.array(arm.limits.lookahead)  # NumPy is slower with a float.
        self._path: Array | None = None
        self._speed: Array = np.zeros(len(arm.muscles))

    def update(self, reading: Reading, seconds: float) -> tuple[Array, Array]:
        """The shortest and the longest safe target, `seconds` after the last reading."""
        path = reading.lengths + reading.tensions * self._compliance
        if self._path is not None and seconds > 0:
            self._speed = (path - self._path + SMOOTHING * self._speed) / (seconds + SMOOTHING)
        self._path = path
        soon = path + self._lookahead * self._speed
        longest = np.minimum(path, soon) - self._least_stretch
        return np.maximum(path, soon) - self._most_stretch, longest

    def forget(self) -> None:
        """Start anew after readings that could not be trusted."""
        self._path, self._speed = None, np.zeros_like(self._speed)
