"""The spring of a Myorobotics muscle, as its sensor sees it."""

import numpy as np

from dep_controller.arrays import Array

METRES_PER_COUNT = 15e-6

# Tendon tension of the soft spring in N: LINEAR d + QUADRATIC d^2 at d counts.
_LINEAR, _QUADRATIC = 0.237536, -0.000032
_TOP_COUNT = -_LINEAR / (2 * _QUADRATIC)  # Past it the fitted curve turns down.
_TOP_TENSION = _LINEAR * _TOP_COUNT / 2


def tension_at(counts: Array) -> Array:
    """The tendon's tension in N."""
    counts = np.minimum(counts, _TOP_COUNT)
    return counts * (_LINEAR + _QUADRATIC * counts)


def counts_at(tensions: Array) -> Array:
    """The spring's travel in counts, not rounded."""
    counts: Array = _TOP_COUNT * (1 - np.sqrt(np.maximum(1 - tensions / _TOP_TENSION, 0)))
    return counts
