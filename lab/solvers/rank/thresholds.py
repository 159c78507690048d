"""Where the rank ends.

With an explicit `rcond`, the rank is decided on A itself, as in NumPy. Without one it is
decided with the columns scaled alike, so that it does not depend on their units.
"""

import math

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers, Mask
from lab.solvers.scaling import exponent, is_biased, unit_roundoff


def column_shifts(A: Array, rcond: float | None) -> Integers:
    """The exponent to take out of each column: its own, or the same for all."""
    shifts = exponent(A, -2 if rcond is None else (-2, -1))
    return np.broadcast_to(shifts[..., 0, :], (*A.shape[:-2], A.shape[-1]))


def resolved(sizes: Array, rcond: float | None) -> Mask:
    """Which singular values or pivots stand clear of the threshold."""
    if not (n := sizes.shape[-1]):
        return sizes > 0
    if rcond is None:
        # The noise in a dependent column does not grow with the rows. With the columns it grows
        # like 0.45 sqrt(n) u, or n/3 times faster if the errors all have one sign.
        growth = math.sqrt(n) * (0.4 * n if is_biased(sizes) else 0.75)
        rcond = min(max(2, growth) * unit_roundoff(sizes), 0.5)
    return sizes > rcond * sizes.max(-1, keepdims=True)
