"""The lengths at which each tendon is neither slack nor overloaded."""

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Reading
from dep_controller.arm.monitor import SLACK, SNAP
from dep_controller.arrays import Array
from dep_controller.compiled import compiled

SMOOTHING = 0.01  # s; one count of the spring sensor in one step would pass for 3 mm/s.
BRACE_BELOW = 1.5  # Times min_tension.
BRACE_LOOKAHEAD = 0.25  # The share of it that is left; with all, a bracing muscle would give way.


class TensionWindow:
    """Tracks how long each tendon's path through the arm is, and where it is heading.

    A muscle is a winch in series with a spring, so path = length + tension / stiffness.
    The path does not depend on the winch, so the window adds no loop of its own that
    latency could make ring.

    A hand can shorten a path faster than its winch reels in. Only the other muscles can then
    keep that tendon taut: all pull as hard as they may, which brakes the arm.
    """

    def __init__(self, arm: ArmFile) -> None:
        self.bounds = np.zeros((2, len(arm.muscles)))  # The shortest and the longest safe target.
        limits = arm.limits
        self._limits = limits.min_tension, limits.max_tension, limits.lookahead, limits.speed
        self._muscles = np.zeros((7, len(arm.muscles)))  # The rows that `_track` names.
        self._muscles[2] = arm.stiffnesses
        self._known = False

    def update(self, reading: Reading, seconds: float, *, driven: bool) -> None:
        """Renew `bounds`, `seconds` after the last reading. Only a `driven` arm braces."""
        muscles = self._muscles
        muscles[0], muscles[1] = reading.lengths, reading.tensions
        _track(muscles, self._known, driven, seconds, *self._limits, self.bounds)
        self._known = True

    def forget(self) -> None:
        """Start anew after readings that could not be trusted."""
        self._known = False


@compiled("(float64[:, ::1], boolean, boolean" + ", float64" * 5 + ", float64[:, ::1])")
def _track(
    muscles: Array,
    known: bool,
    driven: bool,
    seconds: float,
    min_tension: float,
    max_tension: float,
    lookahead: float,
    top_speed: float,
    bounds: Array,
) -> None:
    brace = False
    for m in range(muscles.shape[1]):
        length, tension, stiffness, path_before, speed, outrun, tension_before = muscles[:, m]
        path = length + tension / stiffness
        if not known:
            speed = outrun = 0.0
        elif seconds > 0:
            speed = (path - path_before + SMOOTHING * speed) / (seconds + SMOOTHING)
        # A slack tendon hides its path, so it keeps its verdict. One that snaps never gets it.
        if tension >= SLACK and tension_before - tension < SNAP:
            loss = -(speed + top_speed) * lookahead * stiffness
            outrun = 1.0 if loss > 0 and tension - loss < BRACE_BELOW * min_tension else 0.0
        brace |= outrun > 0
        muscles[3, m], muscles[4, m], muscles[5, m], muscles[6, m] = path, speed, outrun, tension
        soon = path + lookahead * speed
        bounds[0, m] = max(path, soon) - max_tension / stiffness
        bounds[1, m] = min(path, soon) - min_tension / stiffness
    if brace and driven:
        for m in range(muscles.shape[1]):
            stiffness, path, speed = muscles[2:5, m]
            soon = path + BRACE_LOOKAHEAD * lookahead * max(speed, 0.0)
            bounds[:, m] = min(soon - max_tension / stiffness, bounds[1, m])
