"""The lengths at which each tendon is neither slack nor overloaded."""

from typing import Any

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
        count, limits = len(arm.muscles), arm.limits
        self.bounds = np.zeros((2, count))  # The shortest and the longest safe target.
        self._limits = limits.min_tension, limits.max_tension, limits.lookahead
        self._top_speed = limits.speed
        self._stiffness = np.array(arm.stiffnesses, float)
        self._length, self._tension, self._path, self._speed = np.zeros((4, count))
        self._last_tension, self._outrun = np.zeros(count), np.zeros(count, bool)
        self._slack_for = np.zeros(count)  # s
        self._known = False
        self.bracing = False

    def update(self, reading: Reading, seconds: float, *, driven: bool) -> None:
        """Renew `bounds`, `seconds` after the last reading. Only a `driven` arm braces."""
        self._length[:], self._tension[:] = reading.lengths, reading.tensions
        tendons = self._tension, self._stiffness, self._path, self._speed
        _track(self._length, *tendons, self.bounds, self._known, seconds, *self._limits)
        self.bracing = _brace(
            *tendons,
            self._last_tension,
            self.bounds,
            self._outrun,
            self._slack_for,
            driven,
            seconds,
            SLACK,
            SNAP,
            self._top_speed,
            *self._limits,
        )
        self._known = True

    def forget(self) -> None:
        """Start anew after readings that could not be trusted."""
        self._known, self._outrun[:] = False, False


_ARRAYS = "float64[::1], " * 5 + "float64[:, ::1]"


@compiled(f"({_ARRAYS}, boolean, float64, float64, float64, float64)")
def _track(
    length: Array,
    tension: Array,
    stiffness: Array,
    path: Array,
    speed: Array,
    bounds: Array,
    known: bool,
    seconds: float,
    min_tension: float,
    max_tension: float,
    lookahead: float,
) -> None:
    """Renew each path, its speed and its bounds."""
    for m in range(len(path)):
        before, path[m] = path[m], length[m] + tension[m] / stiffness[m]
        if not known:
            speed[m] = 0.0
        elif seconds > 0:
            speed[m] = (path[m] - before + SMOOTHING * speed[m]) / (seconds + SMOOTHING)
        soon = path[m] + lookahead * speed[m]
        bounds[0, m] = max(path[m], soon) - max_tension / stiffness[m]
        bounds[1, m] = min(path[m], soon) - min_tension / stiffness[m]


@compiled(f"({_ARRAYS}, boolean[::1], float64[::1], boolean" + ", float64" * 7 + ")")
def _brace(
    tension: Array,
    stiffness: Array,
    path: Array,
    speed: Array,
    last_tension: Array,
    bounds: Array,
    outrun: Any,
    slack_for: Array,
    driven: bool,
    seconds: float,
    slack: float,
    snap: float,
    top_speed: float,
    min_tension: float,
    max_tension: float,
    lookahead: float,
) -> bool:
    """While any winch is outrun, narrow all bounds to the length of the most tension."""
    for m in range(len(path)):
        slack_for[m] = slack_for[m] + seconds if tension[m] < slack else 0.0
        # A slack tendon hides its path, so it keeps its verdict: briefly, as it may have snapped.
        if not driven or slack_for[m] > lookahead:
            outrun[m] = False
        elif tension[m] >= slack and last_tension[m] - tension[m] < snap:
            loss = -(speed[m] + top_speed) * lookahead * stiffness[m]
            outrun[m] = loss > 0 and tension[m] - loss < BRACE_BELOW * min_tension
        last_tension[m] = tension[m]
    bracing: bool = outrun.any()
    if bracing:
        for m in range(len(path)):
            soon = path[m] + BRACE_LOOKAHEAD * lookahead * max(speed[m], 0.0)
            bounds[:, m] = min(soon - max_tension / stiffness[m], bounds[1, m])
    return bracing
