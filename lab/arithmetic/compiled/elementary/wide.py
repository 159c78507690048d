"""Numbers of about 100 bits, as unevaluated sums of two floats (Dekker, 1971).

Nothing here is safe from overflow or underflow.
"""

import math
from typing import NamedTuple

from lab.arithmetic.compiled.compiler import inlined
from lab.arithmetic.compiled.machine import fma
from lab.arithmetic.compiled.rules import two_sum


class Wide(NamedTuple):
    high: float
    low: float


@inlined
def wide(x: float) -> Wide:
    return Wide(x, 0.0)


@inlined
def tidy(high: float, low: float) -> Wide:
    total = high + low
    return Wide(total, low - (total - high))


@inlined
def add(x: Wide, y: Wide) -> Wide:
    (high, error), (low, lowest) = two_sum(x.high, y.high), two_sum(x.low, y.low)
    high, low = tidy(high, error + low)
    return tidy(high, low + lowest)


@inlined
def scale(x: Wide, factor: float) -> Wide:
    """x times a power of two, of either sign."""
    return Wide(x.high * factor, x.low * factor)


@inlined
def subtract(x: Wide, y: Wide) -> Wide:
    return add(x, scale(y, -1.0))


@inlined
def multiply(x: Wide, y: Wide) -> Wide:
    high = x.high * y.high
    return tidy(high, fma(x.high, y.high, -high) + (x.high * y.low + x.low * y.high))


@inlined
def divide(x: Wide, y: Wide) -> Wide:
    first = x.high / y.high
    return tidy(first, subtract(x, multiply(y, wide(first))).high / y.high)


@inlined
def sqrt(x: Wide) -> Wide:
    first = math.sqrt(x.high)
    return tidy(first, (fma(-first, first, x.high) + x.low) / (2 * first))
