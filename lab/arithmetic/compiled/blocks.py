"""Kernels in which a block of numbers shares one exponent: a tensor core's sums, and MX scaling."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numba import types

from lab.arithmetic.compiled.compiler import entry_point, inlined
from lab.arithmetic.compiled.machine import (
    FLOAT,
    INTEGER,
    binade,
    floats_at,
    from_bits,
    scratch,
    to_bits,
)
from lab.arithmetic.compiled.rules import round_again
from lab.arithmetic.kinds import Floats, Integers

# Of float32: its smallest normal number, its last place at 1, and where it overflows.
NORMAL, EPSILON, BEYOND = 2.0**-126, 2.0**-23, 2.0**128
LANES = 256  # neighbouring sums, which advance together
BLOCK, SCALES = 32, 2.0**127  # of an MX format: its scale is within this factor of 1
MAGNITUDE = (1 << 63) - 1  # As integers, these bits of a float are in order of size, NaN last.


@inlined
def weight(x: float, normal: float) -> float:
    """Two to the exponent with which a term is aligned, or 0 if it has no say in that."""
    return max(binade(x), normal) if (x != 0) & (abs(x) < math.inf) else 0.0


@inlined
def chop(x: float) -> float:
    """Cut toward zero to float32, except that 2^128 is infinite."""
    place = max(binade(x), NORMAL) * EPSILON
    return np.trunc(x / place) * place + 0.0 if abs(x) < BEYOND else x * math.inf


def multiply_add(
    A: Floats, B: Floats, C: Floats, places: Integers, size: int, place: float, normal: float
) -> None:
    """Add to each member of C the product of the A and the B at its `places`, in blocks of `size`.

    Terms are cut to multiples of `place` times the largest weight in their block. Counted in those
    units they are small integers, so float64 adds them exactly.
    """
    scales, sums = floats_at(scratch(LANES)), floats_at(scratch(LANES))
    _, m, inner = A.shape
    for member in range(len(C)):
        left, right = A[places[member, 0]], B[places[member, 1]]
        for first in range(0, C.shape[2], LANES):
            lanes = min(LANES, C.shape[2] - first)
            for i in range(m):
                c = C[member, i, first:]
                for start in range(0, inner, size):
                    block = range(start, min(start + size, inner))
                    for j in range(lanes):
                        scales[j] = weight(c[j], NORMAL)
                    for k in block:
                        a, b = weight(left[i, k], normal), right[k, first:]
                        for j in range(lanes):
                            scales[j] = max(scales[j], a * weight(b[j], normal))
                    for j in range(lanes):
                        scales[j] = 1 / (place * (scales[j] if scales[j] else 1.0))
                        sums[j] = np.trunc(c[j] * scales[j])
                    for k in block:
                        a, b = left[i, k], right[k, first:]
                        for j in range(lanes):
                            sums[j] += np.trunc(a * b[j] * scales[j])
                    for j in range(lanes):
                        c[j] = chop(sums[j] / scales[j])


def microscale(X: Floats, out: Floats, normal: float, shifter: float, largest: float) -> None:
    """Round each block of each row to a power of two times the numbers of a small format."""
    for i in range(X.shape[0]):
        for start in range(0, X.shape[1], BLOCK):
            x, y = X[i, start : start + BLOCK], out[i, start : start + BLOCK]
            bits = 0
            for j in range(len(x)):
                bits = max(bits, to_bits(x[j]) & MAGNITUDE)
            peak = from_bits(bits)
            scale = min(max(binade(peak) / binade(largest), 1 / SCALES), SCALES)
            spoilt = math.nan if math.isnan(peak) else 1.0
            top = largest * scale
            for j in range(len(x)):
                y[j] = spoilt * round_again(min(max(x[j], -top), top), normal * scale, shifter)


def _array(rank: int, readonly: bool = True) -> object:
    return types.Array(FLOAT, rank, "C", readonly=readonly)


@cache
def compiled_multiply_add() -> Callable[..., None]:
    arrays = _array(3), _array(3), _array(3, readonly=False), types.intp[:, :]
    return entry_point(multiply_add, (*arrays, INTEGER, FLOAT, FLOAT), nogil=True)


@cache
def compiled_microscale() -> Callable[[Floats, Floats, float, float, float], None]:
    return entry_point(microscale, (_array(2), _array(2, readonly=False), *[FLOAT] * 3), nogil=True)
