"""Room for results, in the memory order that NumPy would give them.

The order decides whether a later `ravel` or `reshape` is a view, and never a bit of the answer.
"""

from functools import lru_cache
from types import EllipsisType

import numpy as np
from numpy import empty, nditer

from lab.arithmetic.kinds import Exacts, Shape

LARGE = 1 << 16


def _like(*operands: Exacts) -> Exacts:
    """NumPy's own iterator allocates its missing last operand."""
    return nditer((*operands, None), ("zerosize_ok", "refs_ok")).operands[-1]


def allocate(x: Exacts, y: Exacts, z: Exacts) -> Exacts:
    """Room for an elementwise result."""
    if z is not x:
        return _like(x, y, z)
    shape, other = x.shape, y.shape
    full = shape if shape == other else _broadcast(shape, other)
    if len(full) < 2 or (x.flags.c_contiguous and y.flags.c_contiguous):
        out = empty(full, x.dtype)
    else:
        out = _like(x, y)
    if out.size < LARGE or out.dtype.hasobject or full != shape or not x.flags.forc:
        return out
    # Vectors that straddle two cache lines cost a fifth of a long operation's time.
    strides, size = out.strides, out.size
    del out
    room = empty(size + 7)
    return np.ndarray(full, float, room, -room.ctypes.data % 64, strides)


def allocate_fold(x: Exacts, y: Exacts, axis: int, scans: bool) -> Exacts:
    """Room for the sums along a negative axis that is not empty."""
    if scans:
        return allocate(x, x, x)
    if len(shape := _broadcast(x.shape, y.shape, axis)) < 2:
        return empty(shape, x.dtype)
    return _like(x[_first(axis)], y[_first(axis)])


def _first(axis: int) -> tuple[EllipsisType | int | slice, ...]:
    return ..., 0, *[slice(None)] * (-1 - axis)


@lru_cache(maxsize=4096)
def _broadcast(first: Shape, second: Shape, without: int = 0) -> Shape:
    """The shape that two others broadcast to, less the negative axis `without`."""
    shape = list(np.broadcast_shapes(first, second))
    if without:
        del shape[without]
    return tuple(shape)
