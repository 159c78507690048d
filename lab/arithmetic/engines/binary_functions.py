"""Elementary functions in binary formats of up to 53 bits, with the same bits on any machine.

They are correctly rounded. A quick approximation settles nearly every element, and MPFR the rest.
"""

import math
from collections.abc import Sequence

import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.compiled.elementary.approximation import approximation, compiled_doubt
from lab.arithmetic.compiled.elementary.functions import TRUSTED_BITS
from lab.arithmetic.conversions import to_float
from lab.arithmetic.engines import elementary
from lab.arithmetic.engines.rounder import Rounder
from lab.arithmetic.kinds import Exacts, Floats

NUMPY_BITS = 47  # NumPy's float64 functions are within a few units of their last place.
NARROW = 30  # Up to this precision, NumPy's value leaves few elements in doubt.
UNDERFLOWING = ("exp", "exp2", "power", "arctan2", "radians", "degrees")


def high_and_low(
    name: str, operands: Sequence[Exacts], rounder: Rounder, recipe: int
) -> tuple[Floats, Floats]:
    """Two floats for each element of equal vectors, whose sum rounds as the function does."""
    size = len(operands[0])
    if name in elementary.BEYOND_NUMPY or operands[-1].dtype.hasobject:  # or an exponent over 2^53
        high, low = np.full(size, np.nan), np.zeros(size)
    else:
        high, low = _quickly(name, operands, rounder.format.precision, recipe)
    doubtful = np.isnan(high).nonzero()[0].tolist()
    call = rounder.reserve(size) if doubtful else (0, 0)
    for i in doubtful:
        value, happened = elementary.evaluate(name, [x[i] for x in operands], rounder.format)
        # The addition of the two parts counts as the operation.
        high[i] = to_float(rounder(value, happened & ~(1 << codes.OPERATION), i, call))
        low[i] = math.copysign(0, high[i])
    return high, low


def approximated(name: str, operands: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Two floats whose sum has `TRUSTED_BITS` of the function, or NaN."""
    high, low = np.empty(operands[0].shape), np.empty(operands[0].shape)
    approximation(name)(np.ravel(operands[0]), np.ravel(operands[-1]), high.ravel(), low.ravel())
    return high, low


def _quickly(
    name: str, operands: Sequence[Floats], precision: int, recipe: int
) -> tuple[Floats, Floats]:
    """NaN marks the elements that are left for MPFR."""
    with np.errstate(all="ignore"):
        native = getattr(np, name)(*operands)
    if name in elementary.RATIONAL:
        return np.where(abs(native) < 2.0**53, native, np.nan), np.copysign(0, native)
    high, low = native.copy(), np.zeros(len(native))
    if precision > NARROW:
        approximation(name)(operands[0], operands[-1], high, low)
    error = 2.0 ** -(TRUSTED_BITS if precision > NARROW else NUMPY_BITS)
    compiled_doubt()(recipe, operands[0], native, high, low, error, name in UNDERFLOWING)
    return high, low
