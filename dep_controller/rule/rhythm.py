"""The shape of a periodic motion, whatever its phase, tempo and centre."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dep_controller.arrays import Array

DISTINCT = 0.4  # Two lines at 23 degrees differ this much, and so do sizes of 2 to 3.
ALIKE = DISTINCT / 2
MIN_PURITY = 0.7


class Rhythm(NamedTuple):
    """The ellipse that the strongest frequency of a motion traces."""

    phasors: NDArray[np.complex128]  # The RMS amplitude and the phase of each coordinate.
    purity: float  # The share of the motion's variance that it explains.

    @classmethod
    def of(cls, points: Array) -> Self:
        """Measure evenly timed points that span three periods or more."""
        taper = np.hanning(len(points) + 2)[1:-1]
        taper /= taper.sum()
        centred = points - taper @ points
        spectrum = np.fft.rfft(centred * taper[:, None], 8 * len(points), axis=0)
        power = (abs(spectrum) ** 2).sum(1)
        slowest = 12  # One and a half periods; anything slower is drift.
        phasors = math.sqrt(2) * spectrum[slowest + power[slowest:].argmax()]
        variance = float(taper @ (centred**2).sum(1))
        return cls(phasors, float(np.vdot(phasors, phasors).real) / (variance or 1))

    @property
    def size(self) -> float:
        """The RMS distance from the centre."""
        return float(np.linalg.norm(self.phasors))

    def beats(self, least_size: float) -> bool:
        """Whether there is a rhythm at all, and not rest, drift or noise."""
        return self.size > least_size and self.purity > MIN_PURITY

    def distance(self, other: "Rhythm") -> float:
        """The RMS gap between two motions at their best phase, over their RMS size: 0 to 1.41."""
        power = (self.size**2 + other.size**2) / 2
        shared = abs(np.vdot(self.phasors, other.phasors))
        return math.sqrt(max(2 - 2 * shared / power, 0)) if power else 0.0
