"""The lengths at which each tendon is neither slack nor overloaded."""

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Reading
from dep_controller.arrays import Array
from dep_controller.compiled import compiled

SMOOTHING = 0.01  # s; one count of the spring sensor in one step would pass for 3 mm/s.


class TensionWindow:
    """Tracks how long each tendon's path through the arm is, and where it is heading.

    A muscle is a winch in series with a spring, so path = length + tension / stiffness.
    The path does not depend on the winch, so the window adds no loop of its own that
    latency could make ring.
    """

    def __init__(self, arm: ArmFile) -> None:
        self.bounds = np.zeros((2, len(arm.muscles)))  # The shortest and the longest safe target.
        self._limits = arm.limits.min_tension, arm.limits.max_tension, arm.limits.lookahead
        self._muscles = np.zeros((5, len(arm.muscles)))  # The rows that `_track` names.
        self._muscles[2] = arm.stiffnesses
        self._known = False

    def update(self, reading: Reading, seconds: float) -> None:
        """Renew `bounds`, `seconds` after the last reading."""
        muscles = self._muscles
        muscles[0], muscles[1] = reading.lengths, reading.tensions
        _track(muscles, self._known, seconds, *self._limits, self.bounds)
        self._known = True

    def forget(self) -> None:
        """Start anew after readings that could not be trusted."""
        self._known = False


@compiled("(float64[:, ::1], boolean, float64, float64, float64, float64, float64[:, ::1])")
def _track(
    muscles: Array,
    known: bool,
    seconds: float,
    min_tension: float,
    max_tension: float,
    lookahead: float,
    bounds: Array,
) -> None:
    for m in range(muscles.shape[1]):
        length, tension, stiffness, path_before, speed = muscles[:, m]
        path = length + tension / stiffness
        if not known:
            speed = 0.0
        elif seconds > 0:
            speed = (path - path_before + SMOOTHING * speed) / (seconds + SMOOTHING)
        muscles[3, m], muscles[4, m] = path, speed
        soon = path + lookahead * speed
        bounds[0, m] = max(path, soon) - max_tension / stiffness
        bounds[1, m] = min(path, soon) - min_tension / stiffness
