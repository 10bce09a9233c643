"""Where the numbers of a step lie in memory: as the kernels want them, and as callers see them."""

import math
from typing import Any

import numpy as np

from dep_controller.arrays import Array

_FULL_BATCH = 8  # Members that fill a vector register.


class Workspace:
    """Scratch vectors (entries, batch) for a C of one shape. None outlasts a step."""

    def __init__(self, shape: tuple[int, ...], sensors: int, dtype: np.dtype[Any]) -> None:
        self._arguments = shape, sensors, dtype
        self.shape, self.batch, (motors, columns) = shape, shape[:-2], shape[-2:]
        self.members = math.prod(self.batch)
        # A row of a few entries is too short for the vector units, so the batch takes its place.
        self.interleaved = self.members >= max(_FULL_BATCH, columns)
        self.x, self.cause, self.z, self.u, self.gain, self.drive = (
            np.zeros((entries, self.members), dtype)
            for entries in (sensors, sensors, columns, columns, motors, motors)
        )
        self.inlet, self.outlet = self.outside(self.x), self.outside(self.drive)

    def __reduce__(self) -> tuple[Any, ...]:
        return Workspace, self._arguments  # Copied one by one, the views would lose their arrays.

    def outside(self, inner: Array) -> Array:
        """A view of a vector as (..., entries)."""
        return inner.T.reshape(*self.batch, len(inner))

    def matrices_outside(self, inner: Array) -> Array:
        """A view of the kernels' C as (..., motors, columns)."""
        return (inner.transpose(2, 0, 1) if self.interleaved else inner).reshape(self.shape)

    def matrices_inside(self, C: Array) -> Array:
        """A copy of C for the kernels, spread over the whole batch."""
        stack = np.broadcast_to(C, self.shape).reshape(self.members, *self.shape[-2:])
        inner = stack.transpose(1, 2, 0) if self.interleaved else stack
        return np.array(inner, self.x.dtype, order="C")
