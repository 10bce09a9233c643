"""The one guard between any controller and any body."""

import math
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Fault, Reading
from dep_controller.arm.monitor import SLACK, Monitor
from dep_controller.arm.tension import TensionWindow
from dep_controller.arrays import Array
from dep_controller.compiled import compiled
from dep_controller.errors import DepError
from dep_controller.rule.controller import ease

WATCHDOG = 0.1  # s without a target
BLEND_IN = 2.0  # s from the measured position to the controller's targets
LONGEST_STEP = 0.02  # s; a late cycle does not earn a longer stride.
_ROUNDING = 1e-9  # s
_NEVER = -math.inf
_STARVED = f"no motor_targets for {WATCHDOG * 1000:.0f} ms"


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
        self._limits = arm.scaling.travel, arm.limits.travel, arm.limits.take_up
        self._reserve = arm.limits.reserve
        # The command, the anchor where the blend-in or the hold began, the wanted length,
        # and the stretch that gives the reserve.
        self._lengths = np.zeros((4, len(arm.muscles)))
        self._lengths[3] = self._reserve / np.array(arm.stiffnesses)
        self._wanted_at = self._enabled_at = _NEVER
        self._engaged = False  # Until the first enable nothing moves.
        self.sense(reading)
        if enabled and not self.faults:
            self.state, self.reason = State.ENABLED, ""
            self._start_from(reading.lengths)

    def sense(self, reading: Reading) -> None:
        """Start a cycle."""
        count = len(self._suspect)
        if not len(reading.lengths) == len(reading.tensions) == len(reading.springs) == count:
            fault = Fault(f"the reading does not have {count} values of each kind", suspect=True)
            unknown = np.full(count, np.nan)
            reading = Reading(reading.time, unknown, unknown, unknown, (fault,))
        self._elapsed = max(reading.time - self.reading.time, 0.0)
        self.reading = reading
        self.faults = self._monitor.check(reading, driven=self.state is State.ENABLED)
        starved = self.state is State.ENABLED and self._wanted_at > _NEVER and not self._fresh()
        if starved and self._elapsed > WATCHDOG / 2:  # First, since it explains the body's faults.
            stall = f"the bridge itself stalled for {self._elapsed * 1000:.0f} ms"
            self.fault(Fault(f"{_STARVED}: {stall}; is this computer overloaded?"))
        for fault in self.faults:
            self.fault(fault)
        if starved:
            self.fault(Fault(_STARVED))
        driven = self.state is State.ENABLED
        # A slack tendon may have snapped. Keeping up the others' reserve would pull the arm away.
        keeps_reserve = driven and self._reserve and reading.tensions.min() >= SLACK
        reserve = self._reserve * self._blend() if keeps_reserve else 0.0
        self._window.update(reading, self._elapsed, reserve, driven=driven)
        if self.faults and any(fault.suspect for fault in self.faults):
            self._window.forget()

    def want(self, targets: Array) -> None:
        """Take the controller's lengths. Ones that are not finite are a fault."""
        if not all(map(math.isfinite, targets.tolist())):
            index = int(np.isfinite(targets).argmin())
            self.fault(Fault(f"the target is {targets[index]}", self.arm.muscles[index]))
            return
        self._lengths[2] = targets
        self._wanted_at = self.reading.time

    def command(self) -> Array | None:
        """End the cycle: the targets for the body, or None before the first enable."""
        if not self._engaged:
            return None
        stride = self.arm.limits.speed * min(self._elapsed, LONGEST_STEP)
        holding, blend = self.state is not State.ENABLED, self._blend()
        _advance(
            self._lengths, self._window.bounds, self._suspect, holding, blend, stride, *self._limits
        )
        command: Array = self._lengths[0].copy()  # A body may convert its units in place.
        return command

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
        self._start_from(np.clip(lengths, -travel, travel))
        self._enabled_at = self.reading.time
        self._suspect[:] = False

    def stop(self, reason: str = "stopped on request") -> None:
        """Hold the measured position until the next `enable`."""
        if self.state is State.ENABLED:
            self.state, self.reason = State.HOLDING, reason
            travel = self.arm.limits.travel
            measured = np.clip(self.reading.lengths, -travel, travel)
            trusted = np.isfinite(self.reading.lengths) & ~self._suspect
            self._start_from(np.where(trusted, measured, self._lengths[0]))

    def fault(self, fault: Fault) -> None:
        """Hold, and keep the first cause on show until the next `enable`."""
        for each in (fault, *self.faults):  # Every bad sensor, before the hold reads any.
            if each.suspect:
                named = np.array([muscle == each.muscle for muscle in self.arm.muscles])
                self._suspect |= named if named.any() else True
        self.stop()
        if self.state is not State.FAULTED:
            self.state, self.reason, self.latched = State.FAULTED, str(fault), fault

    def _blend(self) -> float:
        progress = (self.reading.time - self._enabled_at) / BLEND_IN
        return ease(min(progress, 1.0)) if self._wanted_at > _NEVER else 0.0

    def _start_from(self, lengths: Array) -> None:
        self._lengths[:2], self._engaged = lengths, True

    def _fresh(self) -> bool:
        return self.reading.time - self._wanted_at < WATCHDOG - _ROUNDING


@compiled("(float64[:, ::1], float64[:, ::1], boolean[::1], boolean" + ", float64" * 5 + ")")
def _advance(
    lengths: Array,
    window: Array,
    suspect: Any,
    holding: bool,
    blend: float,
    stride: float,
    reach: float,
    travel: float,
    take_up: float,
) -> None:
    """Move each command one cycle on. Of two limits that disagree, the later one wins."""
    for m in range(len(suspect)):
        (command, anchor, wanted, reserve), (shortest, longest) = lengths[:, m], window[:, m]
        # A winch that rests beyond the limit is not pulled back in, only kept from going on.
        if holding and (suspect[m] or abs(command) > travel):
            continue
        if holding:
            goal = command  # Not the anchor: a muscle that gave way must not pull back.
        else:
            goal = min(max(wanted, -reach), reach) - reserve
            if blend < 1:
                goal = anchor + blend * (goal - anchor)
        goal = min(max(goal, shortest), longest)  # Slack is what dislocates the shoulder.
        if holding:
            goal = max(goal, anchor - take_up)
        goal = min(max(goal, -travel), travel)
        lengths[0, m] = min(max(goal, command - stride), command + stride)
