"""What a digit is: -log10 of a relative error, between 0 and the format's own digits."""

from collections.abc import Sequence
from typing import Any

import gmpy2
import numpy as np
from flint import fmpq

from lab.arithmetic import Array
from lab.arithmetic.exact import as_numbers, exact
from lab.reference.solutions import as_mpmath

# MPFR's logarithm is correctly rounded, so every processor writes the same tables.
_FLOAT64 = gmpy2.context(precision=53)


def as_fraction(number: Any) -> Any:
    """A finite number as a gmpy2 fraction; None for infinities and NaN."""
    # An exact solution can run to millions of digits, of which the first 60 will do.
    value = exact(as_mpmath(number) if isinstance(number, fmpq) else number)
    return value if not isinstance(value, float) else gmpy2.mpq(0) if value == 0 else None


def score(error_squared: Any, scale_squared: Any, limit: float) -> float:
    if error_squared == 0:
        return limit
    if error_squared >= scale_squared:
        return 0.0
    return min(float(_FLOAT64.log10(_FLOAT64.div(scale_squared, error_squared))) / 2, limit)


def errors_squared(computed: Sequence[Any], true: Sequence[Any]) -> list[Any]:
    """None where the computed number is not finite."""
    pairs = zip(map(as_fraction, computed), true, strict=True)
    return [None if x is None else (x - y) ** 2 for x, y in pairs]


def norm_digits(errors: Sequence[Any], scale_squared: Any, limit: float) -> float:
    return 0.0 if None in errors else score(sum(errors), scale_squared, limit)


def digits(computed: Array, true: Any) -> float:
    """The correct digits of a lab array, in the 2-norm.

    >>> import lab
    >>> round(digits(lab.array(1, "dec4") / 3 * 3, 1), 1)
    4.0
    """
    values = true.exact() if isinstance(true, Array) else as_numbers(true)
    wanted = [as_fraction(value) for value in np.ravel(values)]
    errors = errors_squared(computed.exact().ravel().tolist(), wanted)
    return norm_digits(errors, sum(x * x for x in wanted), computed.arithmetic.format.digits)
