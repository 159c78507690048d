"""The matrix units of NVIDIA's GPUs, after the measurements of Khattak and Mikaitis."""

import math
from typing import NamedTuple

import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.arrays import Array, arithmetic_of, array
from lab.arithmetic.compiled.blocks import EPSILON, compiled_multiply_add
from lab.arithmetic.formats import FORMATS, Format
from lab.arithmetic.kinds import Floats, Integers, Numbers, Shape
from lab.arithmetic.tally import watch


class Device(NamedTuple):
    block: int  # the products that are added in one go
    extra: int  # the bits that they keep beyond float32's
    formats: tuple[str, ...]


DEVICES = {
    "v100": Device(4, 0, ("float16",)),
    "a100": Device(8, 1, ("float16", "bfloat16")),
    "h100": Device(16, 2, ("float16", "bfloat16")),
}


def tensor_core(A: Array, B: Array, C: Numbers | None = None, device: str = "a100") -> Array:
    """A B + C in float32, as the tensor cores of a "v100", an "a100" or an "h100" compute it.

    A and B are lab arrays, both float16 or (except on the V100) both bfloat16, with shapes as for
    `A @ B`. Products are exact, but each block of them is aligned and added by cutting bits off.

    >>> a, b = array([[1, 2**-12, 2**-12], [1, 2**-12, 2**-12]], "float16")
    >>> [float(tensor_core(a, b, device=device) - 1) / 2**-24 for device in ("v100", "a100")]
    [0.0, 2.0]
    """
    if device not in DEVICES:
        raise ValueError(f"unknown device {device!r}; choose from {', '.join(DEVICES)}")
    normal = float(_shared_format(A, B, device).smallest_normal)
    X, Y, shape = _as_matrices(A.exact(), B.exact())
    batch, (block, extra, _) = np.broadcast_shapes(X.shape[:-2], Y.shape[:-2]), DEVICES[device]
    addend = _addend(C, shape).reshape(*batch, X.shape[-2], Y.shape[-1])
    D = addend.copy()
    places = np.stack([_places(M.shape[:-2], batch) for M in (X, Y)], axis=-1)
    compiled_multiply_add()(*map(_stacked, (X, Y, D)), places, block, EPSILON / 2**extra, normal)
    _count_events(X, Y, addend, D)
    return array(D.reshape(shape), "float32")[()]


def _shared_format(A: object, B: object, device: str) -> Format:
    names = DEVICES[device].formats
    given = [x.arithmetic.format if isinstance(x, Array) else None for x in (A, B)]
    for format in map(FORMATS.__getitem__, names):
        if given == [format, format]:
            return format
    first, second = (f"in {format}" if format else "no lab array" for format in given)
    raise TypeError(
        f"the {device} multiplies two lab arrays in {' or two in '.join(names)}, but A is {first} "
        f"and B is {second}; convert them as in lab.array(A, 'float16')"
    )


def _as_matrices(A: Floats, B: Floats) -> tuple[Floats, Floats, Shape]:
    """Both as matrices, and the shape of A @ B."""
    mismatch = ValueError(f"tensor_core: shapes {A.shape} and {B.shape} do not match")
    if not A.ndim or not B.ndim or A.shape[-1] != B.shape[-min(B.ndim, 2)]:
        raise mismatch
    X, Y = np.atleast_2d(A), B if B.ndim > 1 else B[:, None]
    try:
        batch = np.broadcast_shapes(X.shape[:-2], Y.shape[:-2])
    except ValueError:
        raise mismatch from None
    return X, Y, batch + A.shape[-2:-1] + B.shape[1:][-1:]


def _stacked(M: Floats) -> Floats:
    return np.ascontiguousarray(M).reshape(math.prod(M.shape[:-2]), *M.shape[-2:])


def _places(own: Shape, batch: Shape) -> Integers:
    """Which of an operand's matrices each member of the batch uses. None need then be repeated."""
    return np.broadcast_to(np.arange(math.prod(own)).reshape(own), batch).ravel()


def _addend(C: Numbers | None, shape: Shape) -> Floats:
    if (own := arithmetic_of(C)) and not FORMATS["float32"].holds(own.format):
        raise TypeError(f"C must be in float32, not {own}; convert it with lab.array(C, 'float32')")
    values = array(0 if C is None else C, "float32").exact()
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise ValueError(f"C has the shape {values.shape}, but A @ B has {shape}") from None


def _count_events(A: Floats, B: Floats, C: Floats, D: Floats) -> None:
    """A product with its addition is one operation, as in an fma."""
    with watch() as seen:
        seen.slots[codes.OPERATION] = D.size * A.shape[-1]
        if np.isfinite(D).all():
            return
        # For each entry of D, the largest number behind it, or else NaN.
        rows, columns = abs(A).max(-1, initial=0), abs(B).max(-2, initial=0)
        given = np.maximum(np.maximum(rows[..., :, None], columns[..., None, :]), abs(C))
        seen.slots[codes.OVERFLOW] = np.count_nonzero(np.isinf(D) & np.isfinite(given))
        seen.slots[codes.INVALID] = np.count_nonzero(np.isnan(D) & ~np.isnan(given))
