"""Exact scaling by powers of the radix, which keeps numbers in range and costs no digits.

Plain NumPy arrays are welcome too, so that the solvers of one precision also run natively.
"""

from typing import Any

import numpy as np

from lab.solvers.solution import Array


def unit_roundoff(A: Any) -> float:
    return float(np.finfo(A.dtype).eps / 2 if isinstance(A, np.ndarray) else A.u)


def is_biased(A: Any) -> bool:
    """Whether rounding errors share a direction, and so add up instead of cancelling."""
    return not isinstance(A, np.ndarray) and A.arithmetic.rounding in ("up", "down")


def exponent(A: Any, axis: int | tuple[int, int]) -> Any:
    """The exponent of the largest entry along an axis, which is kept with length 1."""
    if 0 in A.shape:
        return np.zeros(A.shape, int).sum(axis, keepdims=True)
    peak = abs(A).max(axis, keepdims=True)
    return np.frexp(peak)[1] - 1 if isinstance(A, np.ndarray) else peak.logb()


def scaled(A: Any, shift: Any) -> Array:
    """A times the radix to the power `shift`."""
    return np.ldexp(A, shift) if isinstance(A, np.ndarray) else A.scaleb(shift)  # type: ignore[no-any-return]
