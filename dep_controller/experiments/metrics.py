"""Measures of a path, of a rhythm and of the tendons' safety."""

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
        other = "diagonal" if self.size > MIN_SIZE else "rest"
        return next((name for name, margin in self.margins.items() if margin > 0), other)

    @property
    def margins(self) -> dict[str, float]:
        """For each wiping pattern: above 0 if the path is one, and up to 1 for a perfect one."""
        straight = 1 - abs(self.circulation) / ROUND
        forms = {
            "anticlockwise": self.circulation / ROUND - 1,
            "clockwise": -self.circulation / ROUND - 1,
            "fore-aft": min(straight, 1 - self.axis / MAX_TILT),
            "sideways": min(straight, 1 - (90 - self.axis) / MAX_TILT),
        }
        return {name: min(form, self.size / MIN_SIZE - 1) for name, form in forms.items()}


def spread(points: Array) -> float:
    """The RMS distance of points from their centre."""
    return float(np.sqrt(points.var(0).sum()))


def peak_frequency(signals: Array, rate: float) -> float:
    """The Hz at which the columns have most power. Rest has one too, so test the size as well."""
    windowed = (signals - signals.mean(0)) * np.hanning(len(signals))[:, None]
    padded = max(round(200 * rate), len(signals))  # For steps of 0.005 Hz.
    power = (abs(np.fft.rfft(windowed, padded, axis=0)) ** 2).sum(1)
    return float(power.argmax() * rate / padded)


def speeds(points: Array, rate: float) -> Array:
    """The speed between each point and the next."""
    steps: Array = np.linalg.norm(np.diff(points, axis=0), axis=1)
    return steps * rate


def repetition(points: Array) -> float:
    """1 for a path that repeats: its best correlation with itself, once it has first lost it."""
    centred, count = points - points.mean(0), len(points)
    power = abs(np.fft.rfft(centred, 2 * count, axis=0)) ** 2
    products = np.fft.irfft(power.sum(1))[: count // 2]
    energy = (centred**2).sum(1)
    early, late = (np.cumsum(e)[::-1][: count // 2] for e in (energy, energy[::-1]))
    correlation = products / (np.sqrt(early * late) + 1e-30)
    lost = np.flatnonzero(correlation < 0)
    return float(correlation[lost[0] :].max()) if len(lost) else 1.0


def longest_slack(tensions: Array, rate: float) -> float:
    """The longest time in s for which any one tendon stayed slack."""
    slack = np.pad(tensions.T < SLACK, ((0, 0), (1, 1)))
    edges = np.flatnonzero(np.diff(slack.ravel()))
    return float((edges[1::2] - edges[::2]).max(initial=0)) / rate
