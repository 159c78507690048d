"""Exact scaling by powers of the radix, which keeps numbers in range and costs no digits.

Plain NumPy arrays are welcome too, so that the solvers of one precision also run natively.
"""

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.arrays.core import engine_of
from lab.arithmetic.kinds import Integers


def unit_roundoff(A: Array) -> float:
    return A.u if isinstance(A, Array) else float(np.finfo(A.dtype).eps / 2)


def resolution(A: Array) -> float:
    """How far a factorisation should converge: to u, but further in the exact runs of `explain`."""
    return engine_of(A).resolution() if isinstance(A, Array) else unit_roundoff(A)


def is_biased(A: Array) -> bool:
    """Whether rounding errors share a direction, and so add up instead of cancelling."""
    return isinstance(A, Array) and A.arithmetic.rounding in ("up", "down")


def has_fair_sums(A: Array) -> bool:
    """Whether a sum down a column can neither drift one way, nor stall, nor flush small terms."""
    if not isinstance(A, Array):
        return True
    own = A.arithmetic
    drifts = is_biased(A) or own.rounding == "toward_zero"
    return own.subnormals and not drifts and not own.can_stall(A.shape[-2])


def exponent(A: Array, axis: int | tuple[int, int]) -> Integers:
    """The exponent of the largest entry along an axis, which is kept with length 1."""
    if 0 in A.shape:
        return np.asarray(np.zeros(A.shape, np.intp).sum(axis, keepdims=True))
    peak = abs(A).max(axis, keepdims=True)
    return peak.logb() if isinstance(peak, Array) else np.frexp(peak)[1] - 1


def scaled(A: Array, shift: int | Integers) -> Array:
    """A times the radix to the power `shift`."""
    return A.scaleb(shift) if isinstance(A, Array) else np.ldexp(A, shift)
