"""Loops that Numba compiles, for steps that would spend their time in small NumPy calls."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(*signatures: str, reorder: bool = False) -> Callable[[Function], Function]:
    """Compile on import and for these types only, so that no control cycle ever waits for it.

    The machine code is cached. It goes stale only with the function's own file, so a kernel uses
    nothing from another. `reorder` lets sums be taken in any order, which vector units need.
    No index is checked: whoever calls a kernel answers for the shapes.
    """
    freedoms = {"reassoc", "contract"} if reorder else False
    jit = partial(numba.njit, list(signatures), error_model="numpy", fastmath=freedoms)

    def compile_(function: Function) -> Function:
        try:
            return cast(Function, jit(cache=True)(function))
        except (RuntimeError, OSError):  # No folder can be written, or the disk is full.
            return cast(Function, jit()(function))

    return compile_
