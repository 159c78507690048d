"""Room for results, in the memory order that NumPy would give them.

The order decides whether a later `ravel` or `reshape` is a view, and never a bit of the answer.
"""

from functools import lru_cache
from types import EllipsisType

import numpy as np
from numpy import empty, empty_like, nditer

from lab.arithmetic.kinds import Exacts, Shape

LARGE = 1 << 16


def _like(*operands: Exacts) -> Exacts:
    """NumPy's own iterator allocates its missing last operand."""
    return nditer((*operands, None), ("zerosize_ok", "refs_ok")).operands[-1]


def allocate(x: Exacts, y: Exacts, z: Exacts) -> Exacts:
    """Room for an elementwise result."""
    if z is not x:
        return _like(x, y, z)
    if not x.ndim:
        x, y = y, x
    alike = not y.ndim or (x.shape == y.shape and x.strides == y.strides)
    if not (alike and x.flags.forc):
        return _like(x, y)
    if x.size < LARGE or x.dtype.hasobject:
        return empty_like(x)
    # Vectors that straddle two cache lines cost a fifth of a long operation's time.
    room = empty(x.size + 7)
    aligned = room[-room.ctypes.data % 64 // 8 :][: x.size]
    return aligned.reshape(x.shape, order="C" if x.flags.c_contiguous else "F")


def allocate_fold(x: Exacts, y: Exacts, axis: int, scans: bool) -> Exacts:
    """Room for the sums along a negative axis that is not empty."""
    if scans:
        return allocate(x, x, x)
    if x.ndim <= 2 and y.ndim <= 2:
        return empty(_without(x.shape, y.shape, axis), x.dtype)
    return _like(x[_first(axis)], y[_first(axis)])


def _first(axis: int) -> tuple[EllipsisType | int | slice, ...]:
    return ..., 0, *[slice(None)] * (-1 - axis)


@lru_cache(maxsize=4096)
def _without(first: Shape, second: Shape, axis: int) -> Shape:
    shape = list(np.broadcast_shapes(first, second))
    del shape[axis]
    return tuple(shape)
