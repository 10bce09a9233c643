"""The arithmetic of one step of `Dep`.

A vector is an array (entries, batch), so the batch is the fastest axis. A ring is a stack of
vectors, one per step; negative places count from its end.
"""

import math

import numpy as np

from dep_controller.arrays import Array
from dep_controller.compiled import compiled

MAX_INPUT = 1e4  # Inputs are of order 1. Below this, |C|^2 stays finite even in float32.


def _either_precision(arguments: str) -> list[str]:
    spelt = arguments.replace("vector", "real[:, ::1]").replace("stack", "real[:, :, ::1]")
    return [f"({spelt})".replace("real", real) for real in ("float64", "float32")]


@compiled(*_either_precision("vector, vector, stack, stack, intp, real, real, real, real"))
def observe(
    raw: Array,
    mean: Array,
    xs: Array,
    vs: Array,
    now: int,
    mean_pace: float,
    mean_share: float,
    v_keep: float,
    v_gain: float,
) -> bool:
    """Put x = raw - mean and its smoothed velocity into their rings, unless raw is unsound."""
    raw, mean, unsound = raw.ravel(), mean.ravel(), 0
    for k in range(len(raw)):
        unsound += not abs(raw[k]) <= MAX_INPUT
    if unsound:
        return False
    x, x_before = xs[now].ravel(), xs[now - 1].ravel()
    v, v_before = vs[now].ravel(), vs[now - 1].ravel()
    for k in range(len(raw)):
        mean[k] += mean_pace * (mean_share * raw[k] - mean[k])
        x[k] = raw[k] - mean[k]
    for k in range(len(raw)):
        v[k] = v_keep * v_before[k] + v_gain * (x[k] - x_before[k])
    return True


@compiled(*_either_precision("stack, intp, intp, vector"))
def with_delayed(ring: Array, place: int, delay: int, both: Array) -> None:
    """Fill `both` with the vector at `place`, followed by its delayed copy if there is one."""
    flat = both.ravel()
    for copy in range(2 if delay else 1):
        source = ring[place - copy * delay].ravel()
        target = flat[copy * len(source) :]
        for k in range(len(source)):
            target[k] = source[k]


@compiled(*_either_precision("stack, stack, intp, intp, intp, real, real, real" + ", vector" * 3))
def gather(
    xs: Array,
    vs: Array,
    now: int,
    delay: int,
    lag: int,
    delayed_model: float,
    pace: float,
    saturation_squared: float,
    z: Array,
    u: Array,
    cause: Array,
) -> None:
    """Fill z, u and cause = pace [1, delayed_model] v / (1 + |u|^2 / saturation^2)."""
    with_delayed(xs, now, delay, z)
    with_delayed(vs, now - lag, delay, u)
    v, v_delayed, flat = vs[now].ravel(), vs[now - delay].ravel(), cause.ravel()
    for k in range(len(flat)):
        flat[k] = pace * (v[k] + delayed_model * v_delayed[k])
    if saturation_squared:
        batch = u.shape[1]
        divisor = np.full(batch, saturation_squared)
        for j in range(len(u)):
            for b in range(batch):
                divisor[b] += u[j, b] * u[j, b]
        for i in range(len(cause)):
            for b in range(batch):
                cause[i, b] *= saturation_squared / divisor[b]


_PASS = _either_precision("stack, boolean, real" + ", vector" * 5)


@compiled(*_PASS, reorder=True)
def _pass_along_batch(
    C: Array, learning: bool, keep: float, a: Array, u: Array, z: Array, squares: Array, Cz: Array
) -> None:
    rows, columns, batch = C.shape
    squares.fill(0)
    Cz.fill(0)
    for i in range(rows):
        for j in range(columns):
            for b in range(batch if learning else 0):
                C[i, j, b] = keep * C[i, j, b] + a[i, b] * u[j, b]
            for b in range(batch):
                squares[i, b] += C[i, j, b] * C[i, j, b]
                Cz[i, b] += C[i, j, b] * z[j, b]


@compiled(*_PASS, reorder=True)
def _pass_along_rows(
    C: Array, learning: bool, keep: float, a: Array, u: Array, z: Array, squares: Array, Cz: Array
) -> None:
    (batch, rows, columns), zero = C.shape, C.dtype.type(0)
    for b in range(batch):
        own_u, own_z = np.ascontiguousarray(u[:, b]), np.ascontiguousarray(z[:, b])
        for i in range(rows):
            own_a, square, product = a[i, b], zero, zero
            for j in range(columns):
                entry = C[b, i, j]
                if learning:
                    C[b, i, j] = entry = keep * entry + own_a * own_u[j]
                square += entry * entry
                product += entry * own_z[j]
            squares[i, b], Cz[i, b] = square, product


@compiled(*_either_precision("stack, boolean, boolean, real, real, real, boolean" + ", vector" * 5))
def learn_and_act(
    C: Array,
    interleaved: bool,
    learning: bool,
    keep: float,
    kappa: float,
    regularization: float,
    by_row: bool,
    cause: Array,
    u: Array,
    z: Array,
    gain: Array,
    drive: Array,
) -> None:
    """C = keep C + cause u^T; gain = kappa / (|C| + regularization); drive = gain C z.

    C is (rows, columns, batch) if `interleaved`, otherwise (batch, rows, columns). Either way it
    comes from memory once, and the innermost loop runs along its last axis.
    """
    (rows, batch), squares = drive.shape, gain
    if interleaved:
        _pass_along_batch(C, learning, keep, cause, u, z, squares, drive)
    else:
        _pass_along_rows(C, learning, keep, cause, u, z, squares, drive)
    norms = rows if by_row else 1  # The norm of the whole matrix is kept in the first row.
    for i in range(norms, rows):
        for b in range(batch):
            squares[0, b] += squares[i, b]
    for i in range(norms):
        for b in range(batch):
            gain[i, b] = kappa / (math.sqrt(squares[i, b]) + regularization)
    for i in range(norms, rows):
        for b in range(batch):
            gain[i, b] = gain[0, b]
    for i in range(rows):
        for b in range(batch):
            drive[i, b] *= gain[i, b]
