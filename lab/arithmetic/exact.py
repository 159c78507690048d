"""Exact values: reading what users pass in, and rounding a rational number once."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal, InvalidOperation
from numbers import Rational
from typing import Any, TypeAlias

import gmpy2
import numpy as np
from numpy.typing import NDArray

from lab.arithmetic import codes, tally
from lab.arithmetic.compiled.kernels import record
from lab.arithmetic.compiled.rules import chooses_upper, overflows_to_infinity, uniform
from lab.arithmetic.settings import Arithmetic

# A gmpy2.mpq, or a float for what no fraction can say: signed zeros, infinities and NaN.
Exact: TypeAlias = Any

# Beyond these exponents a number is out of every format's range, so its size is irrelevant.
DECIMAL_RANGE, BINARY_RANGE = 20_000, 70_000


def as_numbers(values: Any) -> NDArray[Any]:
    """`values` without loss: a float64 array if that holds them, or else one of objects."""
    if type(values) is np.ndarray and values.dtype == float and values.flags.aligned:
        return values
    if isinstance(values, list | tuple):
        numbers = np.array(values, dtype=object)
        kinds = set(map(type, numbers.flat))
        if kinds & {list, tuple, np.ndarray}:
            if any(map(np.ndim, numbers.flat)):
                raise ValueError("the rows have different lengths")
            return np.asarray(each(lambda x: np.asarray(x).item(), numbers))
        if not kinds <= {float, int, np.float64}:
            return numbers
        large = int in kinds and any(abs(x) > 2**53 for x in numbers.flat)
        return numbers if large else numbers.astype(float)
    if np.ma.is_masked(values):
        raise ValueError("the array has masked entries; fill or remove them first")
    numbers = np.asarray(values)
    kind = numbers.dtype.kind
    if kind in "cmM":
        raise TypeError(f"the lab computes with real numbers, not {numbers.dtype}")
    if kind in "iu" and numbers.size and max(-int(numbers.min()), int(numbers.max())) > 2**53:
        return numbers.astype(object)
    if kind in "OUST" or numbers.itemsize > 8:
        return numbers.astype(object, copy=False)
    return numbers.astype(float, copy=not numbers.flags.aligned)  # Kernels step by whole floats.


def each(function: Callable[..., Any], *operands: Any) -> Any:
    """Apply a function of single numbers to broadcast operands."""
    with np.errstate(all="ignore"):
        return np.frompyfunc(function, len(operands), 1)(*operands)


def as_written(values: Any) -> Any:
    """Floats as the decimals that print for them, so that 0.3 is three tenths."""
    if isinstance(values, np.ndarray | np.floating) and values.dtype.kind == "f":
        return each(Decimal, values.astype(str))
    numbers = as_numbers(values)
    return each(lambda x: Decimal(str(x)) if isinstance(x, float | np.floating) else x, numbers)


def exact(number: Any) -> Exact:
    """The exact value of a float, integer, fraction, decimal, string or mpmath number."""
    if type(number) is gmpy2.mpq:
        return number or 0.0
    if isinstance(number, str):
        try:
            number = Decimal(number)
        except InvalidOperation:
            raise ValueError(f"{number!r} is not a decimal number") from None
    if isinstance(number, Decimal):
        if not number.is_finite() or not number:
            return math.nan if number.is_nan() else float(number)
        if abs(number.adjusted()) > DECIMAL_RANGE:
            return out_of_range(number.is_signed(), number.adjusted())
    elif isinstance(number, Rational):
        return gmpy2.mpq(int(number.numerator), int(number.denominator)) or 0.0
    elif hasattr(number, "_mpf_") and not isinstance(number, gmpy2.mpfr):
        negative, mantissa, exponent, bits = number._mpf_
        if not mantissa:
            return float(number)
        if abs(exponent + bits) > BINARY_RANGE:
            return out_of_range(negative, exponent + bits)
        return (-1) ** negative * mantissa * gmpy2.mpq(2) ** exponent
    elif isinstance(number, np.generic) and np.can_cast(number.dtype, float):
        number = float(number)
    if not hasattr(number, "as_integer_ratio"):
        raise TypeError(f"expected a real number, not {number!r}")
    if number != number or number in (0, math.inf, -math.inf):
        return float(number)
    if isinstance(number, gmpy2.mpfr) and abs(gmpy2.get_exp(number)) > BINARY_RANGE:
        return out_of_range(number < 0, gmpy2.get_exp(number))
    return gmpy2.mpq(*number.as_integer_ratio())


def out_of_range(negative: bool, exponent: int) -> Exact:
    """A stand-in for a number too large, or too small, for any format."""
    return (-1) ** negative * gmpy2.mpq(2) ** (BINARY_RANGE if exponent > 0 else -BINARY_RANGE)


def stand_in(value: Exact) -> float:
    """A float of the same class and sign, on which the hardware can settle special cases."""
    return value if isinstance(value, float) else 1.0 if value > 0 else -1.0


def special_events(result: float, operands: Sequence[Exact]) -> int:
    """The events behind a result that is infinite or NaN."""
    specials = [x for x in operands if isinstance(x, float) and x != 0]
    if math.isnan(result):
        return (not any(map(math.isnan, specials))) << codes.INVALID
    return (math.isinf(result) and not specials) << codes.DIVIDE_BY_ZERO


def exponent_of(value: Exact, radix: int) -> int:
    """The e for which radix^e <= |value| < radix^(e + 1)."""
    size = abs(value)
    exponent = int(size.numerator.num_digits(radix) - size.denominator.num_digits(radix)) + 1
    while size < gmpy2.mpq(radix) ** exponent:
        exponent -= 1
    return exponent


class Rounder:
    """Rounds exact values in an arithmetic, slowly and with no special case left out."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.format = format = arithmetic.format
        self.stream = arithmetic.stream
        self.mode = codes.ROUNDINGS.index(arithmetic.rounding)
        self.least = format.emin + (1 - format.precision if arithmetic.subnormals else 0)
        self.largest = exact(format.largest)
        # What stands for infinity.
        self.infinity = math.inf if format.has_infinity else math.nan
        if arithmetic.saturate or not (format.has_infinity or format.has_nan):
            self.infinity = self.largest

    def reserve(self, count: int) -> tuple[int, int]:
        """Take `count` positions of the random stream for one call: the first, and how many."""
        return self.stream.take(count) if self.stream else 0, count

    def __call__(self, value: Exact, happened: int, position: int, call: tuple[int, int]) -> Exact:
        """Round the result at `position` of a call, and tally its events with those given."""
        noise = 0.0
        if self.stream:
            with np.errstate(over="ignore"):
                noise = uniform(self.stream.key, call[0] + position)
        rounded, also = self._round(value, noise)
        if happened | also:
            record(tally.current.get().slots, happened | also, position, call[1])
        return rounded

    def _round(self, value: Exact, noise: float) -> tuple[Exact, int]:
        """The rounded value, and the set of events met."""
        sign = -1 if value < 0 else 1
        if isinstance(value, float):
            return sign * self.infinity if math.isinf(value) else value, 0
        exponent = exponent_of(value, self.format.radix)
        small = exponent < self.format.emin
        last_place = self.least if small else exponent + 1 - self.format.precision
        spacing = gmpy2.mpq(self.format.radix) ** last_place
        steps, gap = divmod(abs(value) / spacing, 1)
        steps += chooses_upper(
            self.mode, sign < 0, steps.is_odd(), gap > 0, 2 * gap - 1, gap > noise
        )
        if steps * spacing > self.largest:
            limit = self.infinity if overflows_to_infinity(self.mode, sign < 0) else self.largest
            return sign * limit, 1 << codes.OVERFLOW
        return sign * steps * spacing or sign * 0.0, (small and gap > 0) << codes.UNDERFLOW
