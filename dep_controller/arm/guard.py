"""The one guard between any controller and any body."""

from collections.abc import Callable, Sequence
from enum import StrEnum

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Fault, Reading
from dep_controller.arm.monitor import Monitor
from dep_controller.arm.tension import TensionWindow
from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.rule.controller import ease

WATCHDOG = 0.1  # s without a target
BLEND_IN = 2.0  # s from the measured position to the controller's targets
LONGEST_STEP = 0.02  # s; a late cycle does not earn a longer stride.
_ROUNDING = 1e-9  # s


class State(StrEnum):
    """What the guard lets the arm do."""

    ENABLED = "enabled"
    HOLDING = "holding"
    FAULTED = "faulted"


class Guard:
    """Turns wanted lengths into safe ones, and holds the arm on a stop or a fault.

    Each cycle, `sense` takes the reading, `want` the controller's answer if one came,
    and `command` gives the targets for the body. All times are the readings' own.
    """

    def __init__(self, arm: ArmFile, reading: Reading, *, enabled: bool = False) -> None:
        self.arm = arm
        self.state = State.HOLDING
        self.reason = "not enabled yet"
        self.reading = reading
        self.faults: Sequence[Fault] = ()  # Those present in the latest reading.
        self.latched: Fault | None = None  # The one that the arm is held for.
        self._monitor = Monitor(arm)
        self._window = TensionWindow(arm)
        self._suspect = np.zeros(len(arm.muscles), dtype=bool)
        self._wanted: Array | None = None
        self._wanted_at = self._enabled_at = -np.inf
        self._command: Array | None = None  # None until the first enable: nothing moves.
        self._anchor = reading.lengths  # Where the blend-in or the hold began.
        self.sense(reading)
        if enabled and not self.faults:
            self.state, self.reason, self._command = State.ENABLED, "", reading.lengths

    def sense(self, reading: Reading) -> None:
        """Start a cycle."""
        self._elapsed = max(reading.time - self.reading.time, 0.0)
        self.reading = reading
        self.faults = self._monitor.check(reading, driven=self.state is State.ENABLED)
        for fault in self.faults:
            self.fault(fault)
        self._shortest, self._longest = self._window.update(reading, self._elapsed)
        if any(fault.suspect for fault in self.faults):
            self._window.forget()
        if self.state is State.ENABLED and self._wanted is not None and not self._fresh():
            self.fault(Fault(f"no motor_targets for {WATCHDOG * 1000:.0f} ms"))

    def want(self, targets: Array) -> None:
        """Take the controller's lengths. Ones that are not finite are a fault."""
        if not np.isfinite(targets).all():
            index = int(np.isfinite(targets).argmin())
            self.fault(Fault(f"the target is {targets[index]}", self.arm.muscles[index]))
            return
        travel = self.arm.scaling.travel
        self._wanted = _clip(targets, -travel, travel)
        self._wanted_at = self.reading.time

    def command(self) -> Array | None:
        """End the cycle: the targets for the body, or None before the first enable."""
        if self._command is None:
            return None
        limits = self.arm.limits
        goal = self._follow() if self.state is State.ENABLED else self._hold()
        goal = _clip(goal, -limits.travel, limits.travel)
        if self.state is not State.ENABLED:
            # A winch that rests beyond the limit is not pulled back in, only kept from going on.
            beyond = abs(self._command) > limits.travel
            goal = np.where(self._suspect | beyond, self._command, goal)
        stride = limits.speed * min(self._elapsed, LONGEST_STEP)
        self._command = _clip(goal, self._command - stride, self._command + stride)
        return self._command

    def enable(self, prepare: Callable[[], None] = lambda: None) -> None:
        """Start to follow the targets, gently. Raises DepError if that is not safe.

        `prepare` is the body's last word, asked only once the guard has no objection.
        """
        if self.state is State.ENABLED:
            return
        if self.faults:
            raise DepError("; ".join(map(str, self.faults)))
        if not self._fresh():
            raise DepError("no fresh motor_targets; is the controller running?")
        lengths, travel = self.reading.lengths, self.arm.limits.travel
        if (excess := abs(lengths) - travel).max() > 0.05 * travel:
            index = int(excess.argmax())
            raise DepError(
                f"{self.arm.muscles[index]} is at {lengths[index]:.4f} m, "
                f"outside the travel limit of {travel:g} m"
            )
        prepare()
        self.state, self.reason, self.latched = State.ENABLED, "", None
        self._command = self._anchor = _clip(lengths, -travel, travel)
        self._enabled_at = self.reading.time
        self._suspect[:] = False

    def stop(self, reason: str = "stopped on request") -> None:
        """Hold the measured position until the next `enable`."""
        if self.state is State.ENABLED:
            self.state, self.reason = State.HOLDING, reason
            assert self._command is not None
            travel = self.arm.limits.travel
            measured = _clip(self.reading.lengths, -travel, travel)
            trusted = np.isfinite(self.reading.lengths) & ~self._suspect
            self._command = self._anchor = np.where(trusted, measured, self._command)

    def fault(self, fault: Fault) -> None:
        """Hold, and keep the first cause on show until the next `enable`."""
        for each in (fault, *self.faults):  # Every bad sensor, before the hold reads any.
            if each.suspect:
                where = self.arm.muscles.index(each.muscle) if each.muscle else slice(None)
                self._suspect[where] = True
        self.stop()
        if self.state is not State.FAULTED:
            self.state, self.reason, self.latched = State.FAULTED, str(fault), fault

    def _fresh(self) -> bool:
        return self.reading.time - self._wanted_at < WATCHDOG - _ROUNDING

    def _follow(self) -> Array:
        goal = self._anchor if self._wanted is None else self._wanted
        progress = (self.reading.time - self._enabled_at) / BLEND_IN
        if progress < 1:
            goal = self._anchor + ease(progress) * (goal - self._anchor)
        return self._within_window(goal)

    def _hold(self) -> Array:
        assert self._command is not None
        # Start from the last command, so that a muscle that gave way does not pull back.
        goal = self._within_window(self._command)
        return _clip(goal, self._anchor - self.arm.limits.take_up, np.inf)

    def _within_window(self, goal: Array) -> Array:
        # Where the two disagree the floor wins: slack is what dislocates the shoulder.
        return _clip(goal, self._shortest, self._longest)


def _clip(values: Array, low: Array | float, high: Array | float) -> Array:
    """Like np.clip, at a third of its cost on a few values."""
    clipped: Array = np.minimum(np.maximum(values, low), high)
    return clipped
