"""A muscle unit: motor, gear, reel and the two sensors."""

import math
from typing import NamedTuple

from dep_controller.myorobotics.emulator.config import wrapped
from dep_controller.myorobotics.emulator.loop import FULL_DUTY

_SUPPLY = 24.0  # V
_RESISTANCE = 0.797  # ohm
_GEARING = 53 / 0.0045  # rad of the motor for each m of tendon
_COUPLING = 0.0142 * _GEARING  # N/A at the tendon before losses, and V s/m
_MASS = (4.09e-7 + 0.4e-7) * _GEARING**2  # kg; rotor and gear as the tendon feels them.
_DRAG = _COUPLING**2 / _RESISTANCE  # N s/m of back-EMF
_LOAD_FRICTION = 1 / 0.59 - 1  # N for each N of tension, from the gear's efficiency
_IDLE_FRICTION = 0.05 * _COUPLING  # N; no source gives a no-load current, so 50 mA is assumed.
_COUNTS_PER_METRE = 512 * 4 * _GEARING / (2 * math.pi)
_AMPERES_PER_COUNT, _TOP_CURRENT = 0.016113, 511
_SPRING_SLOPE, _SPRING_BEND = 0.237536, 0.000032  # tension = slope d - bend d^2

_HANDOVER_SPEED = 0.1  # m/s at which the arm's end of the tendon rejoins the winch
_SNAPPED_LENGTH = 0.3  # m; slack in every pose.


class Wiring(NamedTuple):
    """How a unit was put together. Each entry is 1 or -1."""

    winding: int = 1  # 1: positive duty winds the tendon in.
    feedback: int = 1  # 1: positive duty raises the encoder count.
    spring: int = 1  # 1: tension raises the spring count.


class Winch:
    """Turns a duty into tendon travel against the tendon's tension."""

    def __init__(self, wiring: Wiring, stiffness: float) -> None:
        self.wiring = wiring
        self.length = 0.0  # m paid out since the central pose
        self.tension = 0.0  # N
        # None leaves the windings open, so that the motor coasts; 0 shorts them, which brakes it.
        self.duty: int | None = None
        self.reversed = self.snapped = self.blocked = False
        self.stuck_spring: int | None = None  # The count at which its sensor has stopped.
        self.jam: float | None = None  # N that the caught tendon pulls with.
        self._stiffness = stiffness
        self._speed = 0.0
        self._counts = self._spring_zero = 0.0
        # The arm's end follows `length`, except while the tendon is broken, caught or unloaded.
        self._arm_end = self._followed = 0.0

    def zero_sensors(self) -> None:
        """Both are incremental, and count from wherever they are at power-up."""
        self._counts, self._spring_zero = 0.0, self._spring_travel()

    def shift_encoder(self, counts: int) -> None:
        """Add counts that the motor never turned."""
        self._counts += counts

    @property
    def count(self) -> int:
        """The motor encoder."""
        return wrapped(round(self._counts), 32)

    @property
    def spring_count(self) -> int:
        """The spring's sensor."""
        if self.stuck_spring is not None:
            return self.stuck_spring
        return self.wiring.spring * round(self._spring_travel() - self._spring_zero)

    @property
    def current(self) -> int:
        """The current's magnitude in counts of the converter."""
        if self.duty is None:
            return 0
        amperes = (self._volts(self.duty) + _COUPLING * self._speed) / _RESISTANCE
        return min(round(abs(amperes) / _AMPERES_PER_COUNT), _TOP_CURRENT)

    def turn(self, seconds: float) -> None:
        """One implicit Euler step, in which friction can hold the reel still."""
        push, drag = self.tension, 0.0
        if self.duty is not None:
            push, drag = push - self._volts(self.duty) * _COUPLING / _RESISTANCE, _DRAG
        momentum = _MASS * self._speed + push * seconds
        left = abs(momentum) - (_IDLE_FRICTION + _LOAD_FRICTION * self.tension) * seconds
        if left <= 0 or self.blocked:
            self._speed = 0.0
            return
        self._speed = math.copysign(left, momentum) / (_MASS + drag * seconds)
        travel, wiring = self._speed * seconds, self.wiring
        self.length += travel
        counts = travel * _COUNTS_PER_METRE * wiring.winding * wiring.feedback
        self._counts += counts if self.reversed else -counts

    def pull(self, seconds: float, *, supported: bool) -> float:
        """The length that the arm gets of this tendon after `seconds`.

        A supported arm is carried by tendons of the central pose's lengths instead of its own.
        """
        travel, self._followed = self.length - self._followed, self.length
        if supported:
            goal = 0.0
        elif self.snapped:
            goal = self._arm_end = _SNAPPED_LENGTH
        elif self.jam is not None:
            goal = self._arm_end
        else:
            goal = self.length
            self._arm_end += travel
        stride = _HANDOVER_SPEED * seconds
        self._arm_end += min(max(goal - self._arm_end, -stride), stride)
        return self._arm_end

    def feel(self, at_arm: float) -> None:
        """Take the tension at the arm's end of the tendon."""
        if self.snapped:
            self.tension = 0.0
        elif self.jam is not None:
            self.tension = self.jam
        elif at_arm > 0:
            self.tension = max(at_arm + self._stiffness * (self._arm_end - self.length), 0.0)
        else:
            self.tension = 0.0

    def _volts(self, duty: int) -> float:
        return self.wiring.winding * duty * (_SUPPLY / FULL_DUTY)

    def _spring_travel(self) -> float:
        root = math.sqrt(max(_SPRING_SLOPE**2 - 4 * _SPRING_BEND * self.tension, 0.0))
        return (_SPRING_SLOPE - root) / (2 * _SPRING_BEND)
