"""Shapes and memory orders of results. They affect speed, and never a bit of the answer."""

from functools import lru_cache

import numpy as np
from numpy import empty, empty_like
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Shape = tuple[int, ...]
LARGE = 1 << 16


@lru_cache(maxsize=4096)
def _broadcast(first: Shape, second: Shape, without: int = 0) -> Shape:
    """The shape that two others broadcast to, less the negative axis `without`."""
    shape = list(np.broadcast_shapes(first, second))
    if without:
        del shape[without]
    return tuple(shape)


def allocate(x: Floats, y: Floats, z: Floats) -> Floats:
    """Room for an elementwise result, laid out like its operands."""
    shape, other = x.shape, y.shape
    full = shape if shape == other else _broadcast(shape, other)
    if z is not x:
        full = _broadcast(full, z.shape)
    if full != shape and full != other:
        return _empty(full, x, y)
    model = x if full == shape else y
    if model.size < LARGE or not model.flags.forc:
        return empty_like(model)
    # Vectors that straddle two cache lines cost a fifth of a long operation's time.
    room = empty(model.size + 7)
    aligned = room[-room.ctypes.data % 64 // 8 :][: model.size]
    return aligned.reshape(full, order="C" if model.flags.c_contiguous else "F")


def allocate_fold(x: Floats, y: Floats, axis: int, scans: bool) -> Floats:
    """Room for the sums along an axis."""
    if scans:
        return empty_like(x)
    shape = _broadcast(x.shape, y.shape, axis)
    return _empty(shape, x, y) if len(shape) > 1 else empty(shape)


def _empty(shape: Shape, x: Floats, y: Floats) -> Floats:
    """Column order if the first axis is long, and is already the fastest of an operand.

    That keeps the updates of a tall matrix, or of a batch of small ones, in long runs.
    """
    if shape[0] >= shape[-1]:
        for operand in x, y:
            if operand.ndim >= len(shape) and operand.strides[0] == 8 and len(operand) > 1:
                return empty(shape, None, "F")
    return empty(shape)
