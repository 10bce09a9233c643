"""The law of a muscle. It needs only NumPy, since Gazebo's process loads it too."""

import numpy as np

from dep_controller.arrays import Array

_NO_STRETCH = np.array(0.0)


def pull(stiffness: Array, paths: Array, paid_out: Array) -> Array:
    """The tensions in N of sprung tendons, which cannot push."""
    tensions: Array = stiffness * np.maximum(paths - paid_out, _NO_STRETCH)
    return tensions
