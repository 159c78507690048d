"""Floating-point formats, as data."""

import math
import re
from decimal import Context
from fractions import Fraction
from numbers import Integral
from typing import SupportsIndex

from attrs import field, frozen

from lab.arithmetic.conversions import BINARY_RANGE, to_mpfr

# What a custom format's text says of the special values that it lacks.
LACKS = {
    "no_infinity": "has_infinity",
    "no_nan": "has_nan",
    "no_negative_zero": "has_negative_zero",
}
MOST_BITS = 1 << 21  # of a precision, and of an exponent either way
FLOAT_BITS = 900  # Up to this precision, u and its small multiples are normal floats.


def _integer(value: SupportsIndex) -> int:
    if not isinstance(value, Integral):
        raise TypeError(f"precision, emin and emax must be integers, not {value!r}")
    return int(value)


@frozen(slots=False, repr=False)
class Format:
    """A binary format. Up to 53 bits its range must fit in float64's; beyond, it is in software.

    `precision` counts the hidden bit. `emin` and `emax` are the exponents of the smallest
    and the largest normal numbers. A format with no negative zero spends those bits on its NaN.

    >>> float(Format(precision=5, emin=-2, emax=3).largest)
    15.5
    """

    precision: int = field(converter=_integer)
    emin: int = field(converter=_integer)
    emax: int = field(converter=_integer)
    name: str = field(default="", eq=False, kw_only=True)
    has_infinity: bool = field(default=True, kw_only=True)
    has_nan: bool = field(default=True, kw_only=True)
    has_negative_zero: bool = field(default=True, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not 2 <= self.precision <= MOST_BITS:
            raise ValueError(f"precision must be 2 to {MOST_BITS} bits, not {self.precision}")
        lowest, highest = (-1022, 1023) if self.precision <= 53 else (-MOST_BITS, MOST_BITS)
        if not lowest <= self.emin <= self.emax <= highest:
            raise ValueError(
                f"at {self.precision} bits, exponents must satisfy {lowest} <= emin <= emax <= "
                f"{highest}, but emin is {self.emin} and emax is {self.emax}"
            )
        if self.precision > 53 and not self.has_negative_zero:
            raise ValueError("a format of over 53 bits must have a negative zero")

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"has_negative_zero": True} | state)  # Pickles of version 1 do not say.

    def __repr__(self) -> str:
        lacks = "".join(f",{word}" for word, name in LACKS.items() if not getattr(self, name))
        return self.name or f"binary({self.precision},{self.emin},{self.emax}{lacks})"

    @property
    def radix(self) -> int:
        return 2

    @property
    def u(self) -> float:
        """The unit roundoff: the largest relative error of rounding to nearest.

        Where a float would underflow, it is an MPFR number, which does a float's arithmetic.
        """
        u = self.epsilon / 2
        return float(u) if self.precision <= FLOAT_BITS else to_mpfr(u, 53)

    @property
    def digits(self) -> float:
        """The precision in decimal digits."""
        return self.precision * math.log10(self.radix)

    @property
    def epsilon(self) -> Fraction:
        """The distance from 1 to the next number."""
        return Fraction(self.radix) ** (1 - self.precision)

    @property
    def smallest_normal(self) -> Fraction:
        """The smallest positive number that has the full precision."""
        return Fraction(self.radix) ** self.emin

    @property
    def smallest_subnormal(self) -> Fraction:
        """The smallest positive number."""
        return self.smallest_normal * self.epsilon

    @property
    def largest(self) -> Fraction:
        """The largest finite number."""
        # IEEE 754 sets an exponent aside for inf and NaN. Others spend their top code on one.
        if self.has_negative_zero:
            spent = self.has_nan and not self.has_infinity
        else:
            spent = self.has_infinity
        return (self.radix - (1 + spent) * self.epsilon) * Fraction(self.radix) ** self.emax

    @property
    def reach(self) -> int:
        """A binary exponent beyond which, either way, the size of a number cannot matter."""
        extreme = max(self.emax, -self.emin) + self.precision + 2
        return max(BINARY_RANGE, math.ceil(extreme * math.log2(self.radix)) + 64)

    def summary(self) -> dict[str, str]:
        """The format's row in a table."""

        def short(value: Fraction) -> str:
            rounded = Context(prec=5).divide(value.numerator, value.denominator).normalize()
            return f"{float(rounded):g}" if abs(rounded.adjusted()) < 300 else f"{rounded:g}"

        return {
            "format": str(self),
            "precision": f"{self.precision} {'bits' if self.radix == 2 else 'decimal'}",
            "unit roundoff": f"{self.u:.3g}",
            "digits": f"{self.digits:.1f}",
            "smallest subnormal": short(self.smallest_subnormal),
            "smallest normal": short(self.smallest_normal),
            "largest": short(self.largest),
        }

    def holds(self, other: "Format") -> bool:
        """Whether every finite number of `other` is a number of this format."""
        return (
            self.radix == other.radix
            and self.precision >= other.precision
            and self.largest >= other.largest
            and self.smallest_subnormal <= other.smallest_subnormal
        )


WideFormat = Format  # Stored pickles of float128 have this name.


class DecimalFormat(Format):
    """A format of `precision` significant decimal digits."""

    def __attrs_post_init__(self) -> None:
        """The limits of binary formats do not apply."""

    @property
    def radix(self) -> int:
        return 10


FORMATS = {
    format.name: format
    for format in (
        Format(113, -16382, 16383, name="float128"),
        Format(53, -1022, 1023, name="float64"),
        Format(24, -126, 127, name="float32"),
        Format(11, -126, 127, name="tf32"),
        Format(11, -14, 15, name="float16"),
        Format(8, -126, 127, name="bfloat16"),
        Format(4, -6, 8, name="float8_e4m3fn", has_infinity=False),
        Format(3, -14, 15, name="float8_e5m2"),
        Format(4, -7, 7, name="float8_e4m3fnuz", has_infinity=False, has_negative_zero=False),
        Format(3, -15, 15, name="float8_e5m2fnuz", has_infinity=False, has_negative_zero=False),
        # IEEE P3109's signed formats of 8 bits with infinities.
        *(
            Format(p, -emax, emax, name=f"binary8p{p}se", has_negative_zero=False)
            for p, emax in {2: 31, 3: 15, 4: 7, 5: 3, 6: 1}.items()
        ),
        Format(3, -2, 4, name="float6_e3m2fn", has_infinity=False, has_nan=False),
        Format(4, 0, 2, name="float6_e2m3fn", has_infinity=False, has_nan=False),
        Format(2, 0, 2, name="float4_e2m1fn", has_infinity=False, has_nan=False),
        # The exponent range is that of IEEE 754's decimal128.
        *(DecimalFormat(digits, -6143, 6144, name=f"dec{digits}") for digits in range(1, 35)),
    )
}
ALIASES = {
    "half": "float16", "single": "float32", "double": "float64", "quad": "float128",
    "fp16": "float16", "fp32": "float32", "fp64": "float64", "bf16": "bfloat16",
}  # fmt: skip


def as_format(format: str | Format) -> Format:
    """Look a format up by the name it prints as, or by an alias."""
    if isinstance(format, Format):
        return format
    if not isinstance(format, str):
        raise TypeError(f"a format is a name such as 'float16' or a lab.Format, not {format!r}")
    if known := FORMATS.get(ALIASES.get(format, format)):
        return known
    if custom := re.fullmatch(r"binary\((\d+), *(-?\d+), *(-?\d+)((?:, *\w+)*)\)", format):
        precision, emin, emax = map(int, custom.groups()[:3])
        words = re.findall(r"\w+", custom[4])
        if set(words) <= LACKS.keys():
            inf, nan, zero = (word not in words for word in LACKS)
            return Format(
                precision, emin, emax, has_infinity=inf, has_nan=nan, has_negative_zero=zero
            )
    binary = ", ".join(name for name, known in FORMATS.items() if known.radix == 2)
    raise ValueError(
        f"unknown format {format!r}; choose from {binary}, dec1 to dec34, "
        "or binary(precision,emin,emax)"
    )


def exact_accumulator(format: Format) -> Format:
    """A format in which no sum of up to 2^64 products of `format`'s numbers needs rounding."""
    lowest, highest = 2 * (format.emin - format.precision), 2 * format.emax + 66
    lowest, highest = min(lowest, lowest // 2), max(highest, format.emax + 66)
    kind = DecimalFormat if format.radix == 10 else Format
    return kind(highest - lowest, lowest, highest, name="exact")
