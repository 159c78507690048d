"""Arrays of numbers with twice float64's digits, each the sum of two floats (Dekker, 1971)."""

from typing import NamedTuple

import numpy as np

from lab.arithmetic.kinds import Floats

U = 2.0**-53
BLOCK = 1 << 15  # the most products formed at one time, so that they stay in the cache


class Pair(NamedTuple):
    high: Floats
    low: Floats


def two_sum(x: Floats, y: Floats) -> Pair:
    """x + y, exactly."""
    total = x + y
    share = total - x
    return Pair(total, (x - (total - share)) + (y - share))


def add(x: Pair, y: Pair) -> Pair:
    high, low = two_sum(x.high, y.high)
    return Pair(high, low + (x.low + y.low))


def _halves(x: Floats) -> Pair:
    """Parts of 26 bits, whose products are exact."""
    large = x * (2.0**27 + 1)
    high = large - (large - x)
    return Pair(high, x - high)


def _multiply(x: Floats, y: Pair) -> Pair:
    (a, b), (c, d), high = _halves(x), _halves(y.high), x * y.high
    return Pair(high, a * c - high + a * d + b * c + b * d + x * y.low)


def _sum_of_products(x: Floats, y: Pair) -> Pair:
    """A pairwise sum over the first axis."""
    if len(x) > 1 and len(x) * y.high[0].size * x.shape[-2] > BLOCK:
        parts = slice(len(x) // 2), slice(len(x) // 2, None)
        return add(*(_sum_of_products(x[k], Pair(y.high[k], y.low[k])) for k in parts))
    high, low = _multiply(x, y)
    while half := len(high) // 2:
        kept = len(high) - half
        high[:half], low[:half] = add(Pair(high[:half], low[:half]), Pair(high[kept:], low[kept:]))
        high, low = high[:kept], low[:kept]
    return Pair(high[0], low[0])


def matmul(A: Floats, X: Pair) -> Pair:
    """A X for a stack of matrices, to within `matmul_error` times |A| |X|, barring underflow."""
    rows = Pair(*(part.swapaxes(0, 1)[:, :, None, :] for part in X))
    return two_sum(*_sum_of_products(np.moveaxis(A, 2, 0)[..., None], rows))


def matmul_error(terms: int) -> float:
    """Each level of a sum adds u to the low parts and rounds them twice. One `add` may follow."""
    return 2 * (terms.bit_length() + 4) ** 2 * U * U
