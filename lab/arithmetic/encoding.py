"""The bits of a number: a sign, a biased exponent, and a fraction without the hidden bit."""

import math

import gmpy2

from lab.arithmetic.conversions import Exact, exact
from lab.arithmetic.exact import exponent_of
from lab.arithmetic.formats import Format


def exponent_width(format: Format) -> int:
    """The bits for the normal exponents, one for the subnormals, and IEEE 754's one for inf."""
    return (format.emax - format.emin + 1 + _reserves_an_exponent(format)).bit_length()


def _reserves_an_exponent(format: Format) -> bool:
    return format.has_infinity and format.has_negative_zero


def bits(number: object, format: Format) -> str:
    """The three fields of one of a binary format's numbers, with spaces between them."""
    width, places = exponent_width(format), format.precision - 1
    value = exact(number, format.reach)
    negative = math.copysign(1, value) < 0 if isinstance(value, float) else value < 0
    if not isinstance(value, float) or value == 0:
        code = _code(abs(value), format) if value else 0
    elif math.isnan(value) and not format.has_nan:
        raise ValueError(f"{format} has no bits for NaN")
    elif math.isnan(value) and not format.has_negative_zero:
        negative, code = True, 0
    elif _reserves_an_exponent(format):
        code = (1 << width) - 1 << places | math.isnan(value) << places - 1
    else:
        code = _code(exact(format.largest), format) + 1
    return f"{negative:d} {code >> places:0{width}b} {code % (1 << places):0{places}b}"


def _code(size: Exact, format: Format) -> int:
    """How many of the format's numbers lie from zero up to, but not including, a positive one."""
    exponent, places = max(exponent_of(size, 2), format.emin), format.precision - 1
    return (exponent - format.emin << places) + int(size * gmpy2.mpq(2) ** (places - exponent))
