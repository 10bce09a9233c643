"""A simulated person who takes hold of the arm's hand."""

import math
from collections.abc import Callable

import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError, unknown
from dep_controller.sim.scenes import CRANK_RADIUS, HOME, HUB, WHEEL_PLANES

# From the time and the hand's position to a force in N, or to None on letting go.
Guide = Callable[[float, Array], Array | None]

STRENGTH = 80.0  # N
FREQUENCY = 0.74  # Hz
AMPLITUDE = 0.15  # m
_STIFFNESS, _DAMPING = 1500.0, 25.0  # N/m and N s/m of the person's grip
_TORQUE, _TURN_GAIN = 4.0, 1.5  # N m at most on a wheel, and N m for each rad/s that it lacks
# A hand that is further than this from the point, m, is drawn to it over this long, s. A yank
# would slacken the tendons.
_NEAR, _APPROACH = 0.03, 1.0
_EASE_IN = 0.5  # s

# Seen from above, x + iy = forward e^(i phase) + backward e^(-i phase).
PATTERNS: dict[str, tuple[complex, complex]] = {
    "anticlockwise": (1, 0),
    "clockwise": (0, 1),
    "fore-aft": (-0.5j, 0.5j),
    "sideways": (0.5, -0.5),
}


def push(force: Array, until: float) -> Guide:
    """A steady force that lapses."""
    return lambda time, _: force if time < until else None


class Grip:
    """A spring and a damper of limited strength between the hand and a moving point."""

    def __init__(self, point: Callable[[float], Array], until: float) -> None:
        self.point, self.until = point, until
        self._before: tuple[float, Array] | None = None
        self._taken: tuple[float, Array] | None = None  # When, and how far from the point.

    def __call__(self, time: float, hand: Array) -> Array | None:
        """The force on the hand."""
        if time >= self.until:
            return None
        error = self.point(time) - hand
        if self._taken is None:
            self._taken = time, error * (1 - _NEAR / max(math.hypot(*error), _NEAR))
        since, gap = self._taken
        error = error - gap * max(1 - (time - since) / _APPROACH, 0)
        force = _STIFFNESS * error
        if self._before is not None:
            force += _DAMPING * (error - self._before[1]) / (time - self._before[0])
        self._before = time, error
        return force * (STRENGTH / max(math.hypot(*force), STRENGTH))


def turn(plane: str, start: float, seconds: float, speed: float) -> Guide:
    """Push a wheel's crank along until it makes `speed` revolutions a second."""
    level = np.array(WHEEL_PLANES[plane])
    before: tuple[float, float] | None = None

    def force(time: float, hand: Array) -> Array | None:
        nonlocal before
        if time >= start + seconds:
            return None
        angle = math.atan2((hand - HUB) @ level, HUB[2] - hand[2])
        torque = 0.0
        if before is not None:
            rate = math.remainder(angle - before[1], math.tau) / (time - before[0])
            torque = min(max(_TURN_GAIN * (math.tau * speed - rate), -_TORQUE), _TORQUE)
        before = time, angle
        along: Array = math.cos(angle) * level + (0, 0, math.sin(angle))
        return torque / CRANK_RADIUS * along

    return force


def lead(
    pattern: str,
    start: float,
    seconds: float,
    frequency: float = FREQUENCY,
    amplitude: float = AMPLITUDE,
) -> Guide:
    """Lead the hand along a level pattern about its central position."""
    if pattern not in PATTERNS:
        raise unknown("pattern", pattern, PATTERNS)
    for name, value, most in (
        ("seconds", seconds, 3600),
        ("frequency", frequency, 5),
        ("amplitude", amplitude, 0.3),
    ):
        if not 0 < value <= most:
            raise DepError(f"{name} must be above 0 and at most {most}, not {value}")
    forward, backward = PATTERNS[pattern]

    def point(time: float) -> Array:
        phase = 2 * math.pi * frequency * (time - start)
        turn = complex(math.cos(phase), math.sin(phase))
        size = amplitude * min((time - start) / _EASE_IN, 1)
        offset = size * (forward * turn + backward / turn)
        return np.array((HOME[0] + offset.real, HOME[1] + offset.imag, HOME[2]))

    return Grip(point, start + seconds)
