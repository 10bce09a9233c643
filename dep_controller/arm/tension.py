"""The lengths at which each tendon is neither slack nor overloaded."""

from typing import Any

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Reading
from dep_controller.arm.monitor import SLACK, SNAP
from dep_controller.arrays import Array
from dep_controller.compiled import compiled

SMOOTHING = 0.01  # s; one count of the spring sensor in one step would pass for 3 mm/s.
BRACE_MARGIN = 0.5  # Times min_tension, above the floor.
BRACE_LOOKAHEAD = 0.25  # The share of it that is left; with all, a bracing muscle would give way.
_NOISE = 0.15  # The share of the top speed below which a path counts as standing still.


class TensionWindow:
    """Tracks how long each tendon's path through the arm is, and where it is heading.

    A muscle is a winch in series with a spring, so path = length + tension / stiffness.
    The path does not depend on the winch, so the window adds no loop of its own that
    latency could make ring.

    A hand can shorten a path faster than its winch reels in. Only the other muscles can then
    keep that tendon taut, by braking the arm: those that the motion stretches pull as hard as
    they may, and those that help it let go. Both take energy out of the motion.
    """

    def __init__(self, arm: ArmFile) -> None:
        count, limits = len(arm.muscles), arm.limits
        self.bounds = np.zeros((2, count))  # The shortest and the longest safe target.
        self._least = limits.min_tension
        self._ceiling = limits.max_tension, limits.lookahead
        self._winch = limits.speed, limits.travel
        self._tendons = np.zeros((5, count))
        self._length, self._tension, stiffness, _, _ = self._tendons  # Then path and speed.
        stiffness[:] = arm.stiffnesses
        self._past = np.zeros((2, count))  # The last tension, and for how long it was slack.
        self._outrun = np.zeros(count, bool)
        self._known = False

    def update(self, reading: Reading, seconds: float, reserve: float, *, driven: bool) -> None:
        """Renew `bounds`, `seconds` after the last reading. Only a `driven` arm braces.

        `reserve` raises the floor, in N.
        """
        self._length[:], self._tension[:] = reading.lengths, reading.tensions
        tendons, floor, ceiling = self._tendons, self._least + reserve, self._ceiling
        _track(tendons, self.bounds, self._known, seconds, floor, *ceiling)
        self._known = True
        alarm = floor + BRACE_MARGIN * self._least
        watch = driven, seconds, alarm, SLACK, SNAP, ceiling[1], *self._winch
        if _find_outrun(tendons, self._past, self._outrun, *watch):
            _brace(tendons, self._outrun, self.bounds, self._least, *ceiling)

    def forget(self) -> None:
        """Start anew after readings that could not be trusted."""
        self._known, self._outrun[:] = False, False


@compiled("(float64[:, ::1], float64[:, ::1], boolean" + ", float64" * 4 + ")")
def _track(
    tendons: Array,
    bounds: Array,
    known: bool,
    seconds: float,
    floor: float,
    max_tension: float,
    lookahead: float,
) -> None:
    """Renew each path, its speed and its bounds."""
    length, tension, stiffness, path, speed = tendons
    for m in range(len(path)):
        before, path[m] = path[m], length[m] + tension[m] / stiffness[m]
        if not known:
            speed[m] = 0.0
        elif seconds > 0:
            speed[m] = (path[m] - before + SMOOTHING * speed[m]) / (seconds + SMOOTHING)
        soon = path[m] + lookahead * speed[m]
        bounds[0, m] = max(path[m], soon) - max_tension / stiffness[m]
        bounds[1, m] = min(path[m], soon) - floor / stiffness[m]


@compiled("(float64[:, ::1], float64[:, ::1], boolean[::1], boolean" + ", float64" * 7 + ")")
def _find_outrun(
    tendons: Array,
    past: Array,
    outrun: Any,
    driven: bool,
    seconds: float,
    alarm: float,
    slack: float,
    snap: float,
    lookahead: float,
    top_speed: float,
    travel: float,
) -> bool:
    """Mark each tendon that will fall below `alarm` N, however its winch reels in."""
    (length, tension, stiffness, _, speed), (last_tension, slack_for) = tendons, past
    for m in range(len(outrun)):
        slack_for[m] = slack_for[m] + seconds if tension[m] < slack else 0.0
        # A slack tendon hides its path, so it keeps its verdict: briefly, as it may have snapped.
        if not driven or slack_for[m] > lookahead:
            outrun[m] = False
        elif tension[m] >= slack and last_tension[m] - tension[m] < snap:
            most = top_speed * lookahead
            reeled = min(max(length[m] + travel, _NOISE * most), most)
            loss = -(speed[m] * lookahead + reeled) * stiffness[m]
            outrun[m] = loss > 0 and tension[m] - loss < alarm
        last_tension[m] = tension[m]
    found: bool = outrun.any()
    return found


@compiled("(float64[:, ::1], boolean[::1], float64[:, ::1]" + ", float64" * 3 + ")")
def _brace(
    tendons: Array,
    outrun: Any,
    bounds: Array,
    min_tension: float,
    max_tension: float,
    lookahead: float,
) -> None:
    """Narrow the bounds to the lengths that brake the arm most."""
    _, _, stiffness, path, speed = tendons
    for m in range(len(path)):
        if speed[m] > 0:
            soon = path[m] + BRACE_LOOKAHEAD * lookahead * speed[m]
            bounds[:, m] = min(soon - max_tension / stiffness[m], bounds[1, m])
        elif speed[m] < 0 and not outrun[m]:
            bounds[:, m] = path[m] + lookahead * speed[m] - min_tension / stiffness[m]
