"""`lab.finfo`: what `np.finfo` says of a type, for any format."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np

from lab.arithmetic.arrays import Array, array
from lab.arithmetic.encoding import exponent_width
from lab.arithmetic.exact import each
from lab.arithmetic.settings import ArithmeticLike, as_arithmetic

MOST_NUMBERS = 1 << 20


class finfo:
    """The limits of a format, or of a lab array's, under the names that `np.finfo` has.

    The numbers are lab numbers. Exponents are of the format's radix, and a decimal format has no
    `bits`, `nexp` or `iexp`.

    >>> print(finfo("float16").max, finfo("float16").eps)
    65504.0 0.0009765625
    """

    def __init__(self, arithmetic: ArithmeticLike | Array) -> None:
        self.arithmetic = as_arithmetic(
            arithmetic.arithmetic if isinstance(arithmetic, Array) else arithmetic
        )
        format = self._format = self.arithmetic.format
        self.nmant, self.machep = format.precision - 1, 1 - format.precision
        self.negep = max(-format.precision, format.emin + self.machep)
        self.minexp, self.maxexp = format.emin, format.emax + 1
        # The decimal digits that always survive storing.
        self.precision = format.precision if format.radix == 10 else int(self.nmant * math.log10(2))
        if format.radix == 2:
            self.nexp = self.iexp = exponent_width(format)
            self.bits = self.nexp + format.precision

    def _number(self, value: Fraction) -> Array:
        return array(value, self.arithmetic)

    @property
    def eps(self) -> Array:
        """The distance from 1 up to the next number."""
        return self._number(self._format.epsilon)

    @property
    def epsneg(self) -> Array:
        """The distance from 1 down to the next number."""
        return self._number(Fraction(self._format.radix) ** self.negep)

    @property
    def max(self) -> Array:
        """The largest finite number."""
        return self._number(self._format.largest)

    @property
    def min(self) -> Array:
        """The most negative finite number."""
        return self._number(-self._format.largest)

    @property
    def smallest_normal(self) -> Array:
        """The smallest positive number that has the full precision."""
        return self._number(self._format.smallest_normal)

    tiny = smallest_normal

    @property
    def smallest_subnormal(self) -> Array:
        """The smallest positive number."""
        return self._number(self._format.smallest_subnormal)

    @property
    def resolution(self) -> Array:
        """Ten to the power of minus `precision`."""
        return self._number(Fraction(1, 10**self.precision))

    def numbers(self) -> Array:
        """Every finite number in ascending order, with one zero. There may be up to 2^20.

        >>> print(finfo("float4_e2m1fn").numbers()[7:])
        [0.  0.5 1.  1.5 2.  3.  4.  6. ]
        """
        format = self._format
        radix, first = format.radix, format.radix**self.nmant  # the least normal significand
        exponents = np.arange(format.emin, format.emax + 1) + self.machep
        if 2 * first * ((radix - 1) * len(exponents) + 1) > MOST_NUMBERS:
            raise ValueError(
                f"{format} has too many numbers to list; the limit is {MOST_NUMBERS:,}"
            )
        below = np.arange(1, first if self.arithmetic.subnormals else 1)
        normal, powers = np.meshgrid(np.arange(first, radix * first), exponents)
        steps, powers = np.append(below, normal), np.append(0 * below + exponents[0], powers)
        if radix == 2:
            floats = np.ldexp(steps, powers)  # The last may be the code of inf or NaN.
            sizes = array(floats[floats <= float(format.largest)], self.arithmetic)
        else:
            sizes = array(each(lambda k, e: Decimal(f"{k}e{e}"), steps, powers), self.arithmetic)
        return np.hstack([-sizes[::-1], 0, sizes])

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={getattr(self, name)}" for name in ("eps", "tiny", "max"))
        return f"finfo({self.arithmetic}: {shown})"
