"""The rule's four products, each in the form that NumPy runs fastest for a shape.

Small arrays cost per call, so `Single` makes the fewest and cheapest calls. Large ones cost per
pass through memory, so `Stacked` works in blocks that stay in the cache. Tiny matrices in a batch
cost per row, so `Interleaved` makes the batch the fastest axis.
"""

import math
from typing import Any, Literal

import numpy as np

from dep_controller.arrays import Array

BLOCK_BYTES = 128 * 1024  # Two of these fit the second-level cache of any recent processor.
TINY = 512  # entries of a matrix
LONG_ROW = 160  # entries from which one BLAS call per row pays


class Algebra:
    """Products of matrices C (..., rows, columns) and vectors (..., columns)."""

    order: Literal["C", "F"] = "C"  # The memory layout that all arguments must have.

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._scratch: Array = np.empty(shape, dtype, self.order)

    @staticmethod
    def fitting(shape: tuple[int, ...], dtype: np.dtype[Any]) -> "Algebra":
        """The fastest form for a C of this shape."""
        *batch, rows, columns = shape
        if not batch and columns < LONG_ROW:
            return Single(shape, dtype)
        if batch == [1] and columns < LONG_ROW:
            return BatchOfOne(shape[1:], dtype)
        if rows * columns <= TINY and math.prod(batch) >= 2 * columns:
            return Interleaved(shape, dtype)
        return Stacked(shape, dtype)

    def square(self, u: Array) -> Array | float:
        """|u|^2, as (..., 1)."""
        return _dot(u, u)[..., None]

    def row_squares(self, C: Array) -> Array:
        """|row|^2 of each row."""
        return _dot(C, C)

    def times(self, C: Array, z: Array) -> Array:
        """C z."""
        return _dot(C, z[..., None, :])

    def blend(self, C: Array, keep: Array, a: Array, u: Array) -> None:
        """C = keep C + a u^T, in place."""
        C *= keep
        C += np.multiply(a[..., None], u[..., None, :], self._scratch)


class Interleaved(Algebra):
    """Many tiny matrices."""

    order = "F"


class Single(Algebra):
    """One small matrix."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        super().__init__(shape, dtype)
        self._ones = np.ones(shape[-1], dtype)

    def square(self, u: Array) -> float:
        return float(u.dot(u))

    def row_squares(self, C: Array) -> Array:
        squares: Array = np.multiply(C, C, self._scratch).dot(self._ones)
        return squares

    def times(self, C: Array, z: Array) -> Array:
        product: Array = C.dot(z)
        return product

    def blend(self, C: Array, keep: Array, a: Array, u: Array) -> None:
        C *= keep
        C += a[:, None].dot(u[None], self._scratch)


class BatchOfOne(Single):
    """One small matrix with a batch axis, as a vector environment of one gives."""

    def square(self, u: Array) -> float:
        return Single.square(self, u[0])

    def row_squares(self, C: Array) -> Array:
        return Single.row_squares(self, C[0])[None]

    def times(self, C: Array, z: Array) -> Array:
        return Single.times(self, C[0], z[0])[None]

    def blend(self, C: Array, keep: Array, a: Array, u: Array) -> None:
        Single.blend(self, C[0], keep, a[0], u[0])


class Stacked(Algebra):
    """Large matrices, or a few small ones."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        *batch, rows, columns = shape
        count, fit = math.prod(batch), max(1, BLOCK_BYTES // (columns * dtype.itemsize))
        deep, high = max(1, min(count, fit // rows)), min(rows, fit)
        super().__init__((deep, high, columns), dtype)
        self._shape = (count, rows, columns)
        self._blocks = [
            (slice(matrix, matrix + deep), slice(row, row + high))
            for matrix in range(0, count, deep)
            for row in range(0, rows, high)
        ]
        # matmul hands an outer product to BLAS only if it has two terms, so the second is zero.
        self._left = np.zeros((*batch, rows, 2), dtype)
        self._right = np.zeros((*batch, 2, columns), dtype)

    def row_squares(self, C: Array) -> Array:
        if C.shape[-1] < LONG_ROW:
            return _dot(C, C)
        squares: Array = np.matmul(C[..., None, :], C[..., None])
        return squares[..., 0, 0]

    def times(self, C: Array, z: Array) -> Array:
        product: Array = np.matmul(C, z[..., None])
        return product[..., 0]

    def blend(self, C: Array, keep: Array, a: Array, u: Array) -> None:
        self._left[..., 0], self._right[..., 0, :] = a, u
        count, rows, columns = self._shape
        left, right = self._left.reshape(count, rows, 2), self._right.reshape(count, 2, columns)
        stack = C.reshape(self._shape)
        for where in self._blocks:
            block = stack[where]
            block *= keep
            block += np.matmul(
                left[where], right[where[0]], self._scratch[: len(block), : block.shape[1]]
            )


def _dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis."""
    product: Array = np.einsum("...i,...i->...", a, b)
    return product
