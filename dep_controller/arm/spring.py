"""The spring of a Myorobotics muscle, as its sensor sees it."""

from typing import Literal

import numpy as np

from dep_controller.arrays import Array

METRES_PER_COUNT = 15e-6

SpringKind = Literal["soft", "middle", "hard"]

# Tendon tension of the soft spring in N: LINEAR d + QUADRATIC d^2 at d counts.
_LINEAR, _QUADRATIC = 0.237536, -0.000032
_TOP_COUNT = -_LINEAR / (2 * _QUADRATIC)  # Past it the fitted curve turns down.
_TOP_TENSION = _LINEAR * _TOP_COUNT / 2

# The published fits, without their offsets of under 2 N: a relaxed spring must read as slack.
_CURVES: dict[SpringKind, tuple[float, float, float, float]] = {
    "soft": (_LINEAR, _QUADRATIC, 0.0, _TOP_COUNT),
    "middle": (0.508932, -0.000117, 0.0, 2174.0),
    "hard": (0.938377, -0.000274, 0.000001, np.inf),
}


def tension_at(counts: Array, kind: SpringKind = "soft") -> Array:
    """The tendon's tension in N."""
    linear, quadratic, cubic, top = _CURVES[kind]
    counts = np.minimum(counts, top)
    return counts * (linear + (quadratic + cubic * counts if cubic else quadratic) * counts)


def counts_at(tensions: Array) -> Array:
    """The soft spring's travel in counts, not rounded."""
    counts: Array = _TOP_COUNT * (1 - np.sqrt(np.maximum(1 - tensions / _TOP_TENSION, 0)))
    return counts
