"""Sums of products without any rounding, in one long fixed-point number (Kulisch's accumulator)."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numba import types

from lab.arithmetic.compiled.compiler import entry_point, inlined, shared
from lab.arithmetic.compiled.machine import INTEGER, Pointer, fma, integers_at, scratch, to_bits
from lab.arithmetic.compiled.rules import two_sum
from lab.arithmetic.kinds import Exacts, Floats

DIGIT, MASK = 32, (1 << 32) - 1  # Each digit has a word of 64 bits, so carries can wait.
DIGITS = 70  # enough for float64's range
LOWEST = -1075  # the exponent of the accumulator's last place
SAFE = 2.0**400  # Products of numbers within this factor of 1 split into two floats exactly.
MOST_TERMS = 1 << 28


@inlined
def deposit(digits: Pointer[int], x: float) -> None:
    """Add a normal float or zero."""
    bits = to_bits(x)
    place, sign = bits >> 52 & 0x7FF, bits >> 63 | 1
    mantissa = bits & (1 << 52) - 1 | (place != 0) << 52
    k, shift = place >> 5, place & 31
    low, high = (mantissa & MASK) << shift, (mantissa >> DIGIT) << shift
    digits[k] += sign * (low & MASK)
    digits[k + 1] += sign * ((low >> DIGIT) + (high & MASK))
    digits[k + 2] += sign * (high >> DIGIT)


@shared
def withdraw(digits: Pointer[int]) -> tuple[float, float]:
    """Empty the accumulator into two floats, whose sum rounds as its own does."""
    carry, top = 0, 0
    for k in range(DIGITS):
        carry = (carry + digits[k]) >> DIGIT
    sign, carry = carry | 1, 0
    for k in range(DIGITS):
        carry += sign * digits[k]
        digits[k], carry = carry & MASK, carry >> DIGIT
        top = k if digits[k] else top
    high = low = 0.0
    dropped = False
    for k in range(top, -1, -1):  # Three digits hold 65 bits or more, and all below is one bit.
        if k > top - 3:
            high, error = two_sum(high, math.ldexp(float(digits[k]), DIGIT * k + LOWEST))
            low += error
        else:
            dropped |= digits[k] != 0
        digits[k] = 0
    return sign * high, sign * (low + math.ldexp(0.5 * dropped, DIGIT * (top - 2) + LOWEST))


def kernel(x: Floats, y: Floats, high: Floats, low: Floats, down: int) -> None:
    digits = integers_at(scratch(DIGITS))
    for k in range(DIGITS):
        digits[k] = 0
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            every, some = -1, 0  # of the terms' sign bits
            for k in range(x.shape[2]):
                product = x[i, j, k] * y[i, j, k]
                deposit(digits, product)
                rest = fma(x[i, j, k], y[i, j, k], -product)
                if rest:
                    deposit(digits, rest)
                every, some = every & to_bits(product), some | to_bits(product)
            high[i, j], low[i, j] = withdraw(digits)
            if high[i, j] == 0:
                high[i, j] = low[i, j] = -0.0 if (some if down else every) < 0 else 0.0


@cache
def _compiled() -> Callable[..., None]:
    terms, sums = types.Array(types.float64, 3, "A", readonly=True), types.float64[:, :]
    return entry_point(kernel, (terms, terms, sums, sums, INTEGER), nogil=True)


def exact_sums(x: Exacts, y: Exacts | None, axis: int, down: bool) -> tuple[Floats, Floats] | None:
    """Each sum along a negative axis as two floats, or None if a number is extreme.

    `down` is whether a zero sum is negative, as when rounding down.
    """
    operands = [np.asarray(a, float) for a in (x, 1.0 if y is None else y)]
    sizes = (abs(a) for a in operands)
    if x.shape[axis] > MOST_TERMS or not all(
        ((a == 0) | (a < SAFE) & (a > 1 / SAFE)).all() for a in sizes
    ):
        return None
    first, second = np.broadcast_arrays(*operands)
    first, second = np.moveaxis(first, axis, -1), np.moveaxis(second, axis, -1)
    lanes = first.shape[:-1]
    high, low = np.empty((2, 1, 1, *lanes))
    for index in np.ndindex(high.shape[:-2]):
        _compiled()(
            first[None, None][index], second[None, None][index], high[index], low[index], down
        )
    return high.reshape(lanes), low.reshape(lanes)
