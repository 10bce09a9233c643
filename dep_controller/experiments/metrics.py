"""Measures of a hand's path and of the tendons' safety."""

from typing import NamedTuple, Self

import numpy as np

from dep_controller.arm.monitor import SLACK
from dep_controller.arrays import Array

MIN_SIZE = 0.03  # m RMS; anything smaller counts as rest.
ROUND = 0.5  # The circulation that divides lines from circles.
MAX_TILT = 25.0  # degrees between a line and its axis


class Shape(NamedTuple):
    """A path seen from above."""

    size: float  # m RMS about its centre
    axis: float  # degrees of its long axis from fore-aft, 0 to 90
    circulation: float  # 1 for an anticlockwise circle, -1 for a clockwise one, 0 for a line

    @classmethod
    def of(cls, hand: Array) -> Self:
        """Measure a path of evenly timed points; three seconds are enough."""
        place = hand[:, 0] + 1j * hand[:, 1]
        place -= place.mean()
        velocity = np.gradient(place)
        size, speed = (float(np.sqrt(np.mean(abs(z) ** 2))) for z in (place, velocity))
        swept = float(np.mean(place.conj() * velocity).imag)
        axis = abs(float(np.degrees(np.angle(np.mean(place**2))))) / 2
        return cls(size, axis, swept / (size * speed) if speed else 0.0)

    @property
    def pattern(self) -> str:
        """The wiping pattern, or else `rest` or `diagonal`."""
        if self.size <= MIN_SIZE:
            return "rest"
        if abs(self.circulation) > ROUND:
            return "anticlockwise" if self.circulation > 0 else "clockwise"
        if self.axis < MAX_TILT:
            return "fore-aft"
        return "sideways" if self.axis > 90 - MAX_TILT else "diagonal"


def longest_slack(tensions: Array, rate: float) -> float:
    """The longest time in s for which any one tendon stayed slack."""
    slack = np.pad(tensions.T < SLACK, ((0, 0), (1, 1)))
    edges = np.flatnonzero(np.diff(slack.ravel()))
    return float((edges[1::2] - edges[::2]).max(initial=0)) / rate
