"""Room for results, in the memory order that NumPy would give them.

The order decides whether a later `ravel` or `reshape` is a view, and never a bit of the answer.
"""

import math
from functools import lru_cache
from types import EllipsisType

import numpy as np
from numpy import empty, nditer

from lab.arithmetic.kinds import Exacts, Shape

Kinds = tuple[np.dtype[np.generic], np.dtype[np.generic]]  # for few numbers, and for MANY
OBJECTS: Kinds = np.dtype(object), np.dtype(object)
MANY, LARGE = 1 << 12, 1 << 16


def _like(kind: np.dtype[np.generic], *operands: Exacts) -> Exacts:
    """NumPy's own iterator allocates its missing last operand."""
    kinds = [*[None] * len(operands), kind]
    return nditer((*operands, None), ("zerosize_ok", "refs_ok"), op_dtypes=kinds).operands[-1]


def allocate(x: Exacts, y: Exacts, z: Exacts, kinds: Kinds) -> Exacts:
    """Room for an elementwise result."""
    shape, size, other = x.shape, x.size, y.shape
    if other and other != shape and other != shape[1:]:  # The usual cases keep the shape of x.
        shape, size = _broadcast(shape, other)
    if z is not x:
        return _like(kinds[max(size, z.size) >= MANY], x, y, z)
    kind = kinds[0] if size < MANY else kinds[1]
    if len(shape) < 2 or (x.flags.c_contiguous and (len(other) < 2 or y.flags.c_contiguous)):
        out = empty(shape, kind)
    else:
        out = _like(kind, x, y)
    if size < LARGE or kind.hasobject or (shape == x.shape and not x.flags.forc):
        return out
    # Vectors that straddle two cache lines cost a fifth of a long operation's time.
    strides = out.strides
    del out
    room = empty(size + 16, kind)
    return np.ndarray(shape, kind, room, -room.ctypes.data % 64, strides)


def check_fit(out: Exacts, *operands: Exacts) -> None:
    if np.broadcast(out, *operands).shape != out.shape:
        shape = np.broadcast(*operands).shape
        raise ValueError(f"a result of shape {shape} does not fit in {out.shape}")
    if not out.flags.writeable:
        raise ValueError("the output array is read-only")


def allocate_fold(x: Exacts, y: Exacts, axis: int, scans: bool, kinds: Kinds) -> Exacts:
    """Room for the sums along a negative axis that is not empty."""
    if scans:
        return allocate(x, x, x, kinds)
    shape, size = _broadcast(x.shape, y.shape, axis) if x.ndim + y.ndim > 2 else ((), 1)
    kind = kinds[size >= MANY]
    return empty(shape, kind) if len(shape) < 2 else _like(kind, x[_first(axis)], y[_first(axis)])


def _first(axis: int) -> tuple[EllipsisType | int | slice, ...]:
    return ..., 0, *[slice(None)] * (-1 - axis)


@lru_cache(maxsize=4096)
def _broadcast(first: Shape, second: Shape, without: int = 0) -> tuple[Shape, int]:
    """The shape that two others broadcast to, less the negative axis `without`; and its size."""
    shape = list(np.broadcast_shapes(first, second))
    if without:
        del shape[without]
    return tuple(shape), math.prod(shape)
