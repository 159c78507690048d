"""Single numbers, between Python's types and those of gmpy2, mpmath and FLINT.

Nothing here depends on the global precision or rounding mode of any of them.
"""

import math
from decimal import Context, Decimal, InvalidOperation
from fractions import Fraction
from numbers import Rational
from typing import Any, TypeAlias

import gmpy2
import numpy as np
from flint import fmpq

# A gmpy2.mpq, or a float for what no fraction can say: signed zeros, infinities and NaN.
Exact: TypeAlias = Any
# The other libraries are untyped too.
Mpf: TypeAlias = Any
Flint: TypeAlias = Any

# Beyond these exponents a number is out of every named format's range, so its size is irrelevant.
DECIMAL_RANGE, BINARY_RANGE = 20_000, 70_000
STORED_RANGE = 1 << 23  # the binary one for a number that some format, however wide, has stored


def exact(number: Any, reach: int = BINARY_RANGE) -> Exact:
    """The exact value of a float, integer, fraction, decimal, string or library number.

    One whose binary exponent is beyond `reach` may come back as a stand-in, which is beyond it too.
    """
    if type(number) is gmpy2.mpq:
        return number or 0.0
    if isinstance(number, str):
        number = _decimal(number)
    if isinstance(number, Decimal):
        if not number.is_finite() or not number:
            return math.nan if number.is_nan() else float(number)
        if abs(number.adjusted()) > reach * math.log10(2):
            return out_of_range(number.is_signed(), number.adjusted(), reach)
    elif isinstance(number, Rational | fmpq):
        return gmpy2.mpq(int(number.numerator), int(number.denominator)) or 0.0
    elif hasattr(number, "_mpf_") and not isinstance(number, gmpy2.mpfr):
        negative, mantissa, exponent, bits = number._mpf_
        if not mantissa:
            return float(number)
        if abs(exponent + bits) > reach:
            return out_of_range(negative, exponent + bits, reach)
        return (-1) ** negative * mantissa * gmpy2.mpq(2) ** exponent
    elif isinstance(number, np.generic) and np.can_cast(number.dtype, float):
        number = float(number)
    if not hasattr(number, "as_integer_ratio"):
        raise TypeError(f"expected a real number, not {number!r}")
    if number != number or number in (0, math.inf, -math.inf):
        return float(number)
    if isinstance(number, gmpy2.mpfr) and abs(gmpy2.get_exp(number)) > reach:
        return out_of_range(number < 0, gmpy2.get_exp(number), reach)
    return gmpy2.mpq(*number.as_integer_ratio())


def _decimal(text: str) -> Decimal:
    try:
        return Decimal(text, Context(traps=[InvalidOperation]))
    except InvalidOperation:
        raise ValueError(f"{text!r} is not a decimal number") from None


def out_of_range(negative: bool, exponent: int, reach: int = BINARY_RANGE) -> Exact:
    """A stand-in for a number too large, or too small, for any format within `reach`."""
    return (-1) ** negative * gmpy2.mpq(2) ** (reach if exponent > 0 else -reach)


def ratio(number: object) -> tuple[int, int]:
    """The numerator and the denominator of a finite number."""
    value = number if hasattr(number, "as_integer_ratio") else exact(number)
    top, bottom = value.as_integer_ratio()
    return int(top), int(bottom)


def to_fraction(number: object) -> Fraction:
    return Fraction(*ratio(number))


def to_flint(number: object) -> Flint:
    return fmpq(*ratio(number))


def to_float(number: object) -> float:
    """The nearest float64, which may be infinite."""
    value = number if isinstance(number, (float, Decimal)) else exact(number)
    if isinstance(value, float | Decimal):
        return float(value)
    try:
        return int(value.numerator) / int(value.denominator)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def to_mpfr(value: Exact, bits: int) -> Any:
    return gmpy2.mpfr(value, bits, gmpy2.context())


def _leading_bits(top: int, bottom: int, bits: int) -> tuple[int, int]:
    """The mantissa and the exponent of a fraction, cut to at least `bits` bits."""
    shift = max(bits + bottom.bit_length() - top.bit_length(), 0)
    return int((top << shift) // bottom), -shift


def shortened(number: object, bits: int) -> object:
    """FLINT's exact solutions can run to millions of bits, of which the first will do."""
    if not isinstance(number, fmpq):
        return number
    mantissa, exponent = _leading_bits(number.p, number.q, bits)
    return gmpy2.mpq(mantissa, 1 << -exponent)


def to_mpmath(number: object, mp: Any, bits: int | None = None) -> Mpf:
    """A number of the mpmath context `mp`, with its precision or with `bits`."""
    from mpmath.libmp import from_man_exp  # Arrays alone never need mpmath.

    value = number if isinstance(number, fmpq) else exact(number)
    if isinstance(value, float):
        return mp.mpf(value)
    if bits is None:
        return mp.mpf(int(value.numerator)) / int(value.denominator)
    mantissa, exponent = _leading_bits(value.numerator, value.denominator, bits)
    return mp.make_mpf(from_man_exp(mantissa, exponent))
