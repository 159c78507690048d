"""Floating-point formats, as data."""

import math
import re
from decimal import Context
from fractions import Fraction
from numbers import Integral
from typing import SupportsIndex

from attrs import field, frozen

# What a custom format's text says of the special values that it lacks.
LACKS = {"no_infinity": "has_infinity", "no_nan": "has_nan"}


def _integer(value: SupportsIndex) -> int:
    if not isinstance(value, Integral):
        raise TypeError(f"precision, emin and emax must be integers, not {value!r}")
    return int(value)


@frozen(slots=False, repr=False)
class Format:
    """A binary format of 2 to 53 bits whose range fits in float64's.

    `precision` counts the hidden bit. `emin` and `emax` are the exponents of the smallest
    and the largest normal numbers.

    >>> float(Format(precision=5, emin=-2, emax=3).largest)
    15.5
    """

    precision: int = field(converter=_integer)
    emin: int = field(converter=_integer)
    emax: int = field(converter=_integer)
    name: str = field(default="", eq=False, kw_only=True)
    has_infinity: bool = field(default=True, kw_only=True)
    has_nan: bool = field(default=True, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not 2 <= self.precision <= 53:
            raise ValueError(f"precision must be 2 to 53 bits, not {self.precision}")
        if not -1022 <= self.emin <= self.emax <= 1023:
            raise ValueError(
                f"exponents must satisfy -1022 <= emin <= emax <= 1023, "
                f"but emin is {self.emin} and emax is {self.emax}"
            )

    def __repr__(self) -> str:
        lacks = "".join(f",{word}" for word, name in LACKS.items() if not getattr(self, name))
        return self.name or f"binary({self.precision},{self.emin},{self.emax}{lacks})"

    @property
    def radix(self) -> int:
        return 2

    @property
    def u(self) -> float:
        """The unit roundoff: the largest relative error of rounding to nearest."""
        return float(self.epsilon / 2)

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
        # A format with NaN but no infinity spends its top code on the NaN.
        spent = 2 if self.has_nan and not self.has_infinity else 1
        return (self.radix - spent * self.epsilon) * Fraction(self.radix) ** self.emax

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


class WideFormat(Format):
    """A binary format whose numbers do not fit in a float64."""

    def __attrs_post_init__(self) -> None:
        """The limits of float64 do not apply."""


class DecimalFormat(WideFormat):
    """A format of `precision` significant decimal digits."""

    @property
    def radix(self) -> int:
        return 10


FORMATS = {
    format.name: format
    for format in (
        WideFormat(113, -16382, 16383, name="float128"),
        Format(53, -1022, 1023, name="float64"),
        Format(24, -126, 127, name="float32"),
        Format(11, -126, 127, name="tf32"),
        Format(11, -14, 15, name="float16"),
        Format(8, -126, 127, name="bfloat16"),
        Format(4, -6, 8, name="float8_e4m3fn", has_infinity=False),
        Format(3, -14, 15, name="float8_e5m2"),
        Format(3, -2, 4, name="float6_e3m2fn", has_infinity=False, has_nan=False),
        Format(4, 0, 2, name="float6_e2m3fn", has_infinity=False, has_nan=False),
        Format(2, 0, 2, name="float4_e2m1fn", has_infinity=False, has_nan=False),
        # The exponent range is that of IEEE 754's decimal128.
        *(DecimalFormat(digits, -6143, 6144, name=f"dec{digits}") for digits in range(1, 35)),
    )
}


def as_format(format: str | Format) -> Format:
    """Look a format up by the name it prints as."""
    if isinstance(format, Format):
        return format
    if not isinstance(format, str):
        raise TypeError(f"a format is a name such as 'float16' or a lab.Format, not {format!r}")
    if format in FORMATS:
        return FORMATS[format]
    if custom := re.fullmatch(r"binary\((\d+), *(-?\d+), *(-?\d+)((?:, *\w+)*)\)", format):
        precision, emin, emax = map(int, custom.groups()[:3])
        words = re.findall(r"\w+", custom[4])
        if set(words) <= LACKS.keys():
            has_infinity, has_nan = (word not in words for word in LACKS)
            return Format(precision, emin, emax, has_infinity=has_infinity, has_nan=has_nan)
    binary = ", ".join(name for name, known in FORMATS.items() if known.radix == 2)
    raise ValueError(
        f"unknown format {format!r}; choose from {binary}, dec1 to dec34, "
        "or binary(precision,emin,emax)"
    )


def exact_accumulator(format: Format) -> Format:
    """A format in which no sum of up to 2^64 products of `format`'s numbers needs rounding."""
    lowest, highest = 2 * (format.emin - format.precision), 2 * format.emax + 66
    lowest, highest = min(lowest, lowest // 2), max(highest, format.emax + 66)
    kind = DecimalFormat if format.radix == 10 else WideFormat
    return kind(highest - lowest, lowest, highest, name="exact")
