"""What a digit is: -log10 of a relative error, between 0 and the format's own digits."""

import math
from collections.abc import Iterable, Sequence

import gmpy2
import numpy as np

from lab.arithmetic import FORMATS, Format, arithmetic_of
from lab.arithmetic.conversions import STORED_RANGE, Exact, exact, shortened, to_float
from lab.arithmetic.kinds import Numbers
from lab.reference.inputs import FLOAT64, checked_numbers, exact_copy

REFERENCE_BITS = 200  # 60 digits
GUARD_BITS = 80  # by which a reference is more precise than what it judges

# MPFR's functions are correctly rounded, so every processor writes the same tables.
_DOUBLE = gmpy2.context(precision=53)


def reference_bits(format: Format) -> int:
    """How precise a true value must be to judge numbers of this format."""
    return max(REFERENCE_BITS, math.ceil(format.digits * math.log2(10)) + GUARD_BITS)


def as_fraction(number: object, bits: int = REFERENCE_BITS) -> Exact | None:
    """A finite number as a gmpy2 fraction, one of FLINT's to `bits`; None for inf and NaN."""
    value = exact(shortened(number, bits), STORED_RANGE)
    return value if not isinstance(value, float) else gmpy2.mpq(0) if value == 0 else None


def root(square: object) -> float:
    """The square root of an exact number, whose own size may be beyond float64's range."""
    return to_float(_DOUBLE.sqrt(as_fraction(square)))


def squared_error(computed: Iterable[object], true: Sequence[Exact]) -> Exact | None:
    """None if a computed number is not finite."""
    total = gmpy2.mpq(0)
    for x, y in zip(map(as_fraction, computed), true, strict=True):
        if x is None:
            return None
        total += (x - y) ** 2
    return total


def score(error_squared: Exact | None, scale_squared: Exact, limit: float) -> float:
    if error_squared == 0:
        return limit
    if error_squared is None or error_squared >= scale_squared:
        return 0.0
    return min(float(_DOUBLE.log10(_DOUBLE.div(scale_squared, error_squared))) / 2, limit)


def _squares(x: Numbers, true: Numbers) -> tuple[Exact | None, Exact]:
    """The squares of the error and of the true size."""
    own = arithmetic_of(x)
    computed = exact_copy(x)
    wanted = checked_numbers(true, "true", own.format if own else FLOAT64)
    if wanted.ndim and wanted.shape != computed.shape:
        raise ValueError(f"x has shape {computed.shape}, but the true value has {wanted.shape}")
    values = [as_fraction(value) for value in np.broadcast_to(wanted, computed.shape).flat]
    size = squared_error([0] * len(values), values)
    return squared_error(computed.ravel().tolist(), values), size


def digits(x: Numbers, true: Numbers) -> float:
    """The correct digits of x, from 0 to those of its format. Arrays count in the 2-norm.

    `true` is read exactly, so text, a fraction or an mpmath number can say more than a float.

    >>> import lab
    >>> round(digits(lab.array(1, "dec4") / 3 * 3, 1), 1)
    4.0
    """
    own = arithmetic_of(x)
    format = own.format if own else FORMATS.get(str(getattr(x, "dtype", "")), FLOAT64)
    return score(*_squares(x, true), format.digits)


def error(x: Numbers, true: Numbers) -> float:
    """The relative error |x - true| / |true|, in the 2-norm. If `true` is zero, the absolute one.

    >>> import lab
    >>> pi = lab.array(np.pi, "float16")
    >>> float(abs(pi - np.pi)), round(error(pi, np.pi), 6)
    (0.0, 0.000308)
    """
    squared, size = _squares(x, true)
    return math.inf if squared is None else root(squared / (size or 1))
