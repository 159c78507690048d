"""The rounding rules, as scalar functions that the kernels inline and vectorise."""

import math
from typing import NamedTuple

import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.compiled.compiler import inlined
from lab.arithmetic.compiled.machine import binade, fma, from_bits, to_bits

# An error term that is itself rounded is shrunk, so that it is never mistaken for a tie.
JUST_UNDER_ONE = 1 - 2.0**-52
SIGN = -(1 << 63)


class Grid(NamedTuple):
    """Where a format's numbers lie."""

    normal: float  # the smallest normal number
    least: float  # the spacing below it
    epsilon: float  # the spacing in [1, 2)
    levels: float = 0.0  # 2^r if stochastic rounding has only r random bits


@inlined
def round_again(x: float, normal: float, shifter: float) -> float:
    """Round a float to nearest, without a branch.

    The last place of c is the format's last place at x, so the hardware's own rounding of
    x + c does the work. A `shifter` of zero leaves x alone, which is right for x's own format.
    """
    scale = binade(x)
    c = (scale if scale > normal else normal) * shifter
    return math.copysign((x + c) - c, x)


@inlined
def chooses_upper(
    mode: int, negative: bool, odd: bool, inexact: bool, past_half: float, lucky: bool
) -> bool:
    """A mode is a choice between two neighbours: does it take the one of larger magnitude?

    `odd` describes the lower neighbour, and `past_half` has the sign of value - midpoint.
    """
    if mode == codes.NEAREST:
        return bool((past_half > 0) | ((past_half == 0) & odd))
    if mode == codes.NEAREST_AWAY:
        return bool(past_half >= 0)
    if mode == codes.UP:
        return inexact & (not negative)
    if mode == codes.DOWN:
        return inexact & negative
    if mode == codes.ODD:
        return inexact & (not odd)
    return (mode == codes.STOCHASTIC) & lucky


@inlined
def overflows_to_infinity(mode: int, negative: bool) -> bool:
    """Directed modes stop at the largest number on the side they round away from."""
    inward = codes.UP if negative else codes.DOWN
    return mode != inward and mode != codes.TOWARD_ZERO and mode != codes.ODD


@inlined
def round_once(
    value: float, error: float, grid: Grid, mode: int, noise: float, tame: bool = False
) -> tuple[float, bool]:
    """Round value + error, with no limit on the range above. Also say whether it underflowed.

    A `tame` grid lies well inside float64's range.
    """
    negative = to_bits(value) < 0
    size, excess = abs(value), from_bits(to_bits(error) ^ to_bits(value) & SIGN)
    floor = from_bits(to_bits(size) - (excess < 0))  # the exact size, chopped to a float64
    small = floor < grid.normal
    spacing = grid.least if small else binade(floor) * grid.epsilon
    steps = np.floor(in_spacings(floor, spacing, tame))
    lower = steps * spacing
    gap = size - lower  # exact
    inexact = (size != lower) | (error != 0)
    odd = 2 * np.floor(steps / 2) != steps
    past_half = (gap - (spacing - gap)) + 2 * excess
    lucky = odds(gap, excess, spacing, grid.levels, tame) > noise
    upper = chooses_upper(mode, negative, odd, inexact, past_half, lucky)
    return math.copysign(lower + spacing if upper else lower, value), small & inexact


@inlined
def in_spacings(x: float, spacing: float, tame: bool) -> float:
    """x over a power of two. Negating its exponent is quicker than dividing."""
    return x * from_bits((2046 << 52) - to_bits(spacing)) if tame else x / spacing


@inlined
def odds(gap: float, excess: float, spacing: float, levels: float, tame: bool) -> float:
    """The distance from the lower neighbour, in spacings, cut to a multiple of 1 / `levels`."""
    distance = gap + excess
    if not levels:
        return in_spacings(distance, spacing, tame)
    distance = from_bits(to_bits(distance) - (distance - gap > excess))  # It must not round up.
    return float(np.floor(in_spacings(distance, spacing, tame) * levels) / levels)


@inlined
def two_sum(x: float, y: float) -> tuple[float, float]:
    """x + y in float64, and its exact error."""
    total = x + y
    part = total - x
    return total, (x - (total - part)) + (y - part)


@inlined
def in_float64(operation: int, mode: int, x: float, y: float, z: float) -> tuple[float, float]:
    """The float64 result of an operation, and its error.

    The error has the exact sign and is exact at a tie, provided that nothing underflows.
    """
    # A sum that is exactly zero is -0 when rounding down: negate, add and negate again.
    flip = -1.0 if mode == codes.DOWN else 1.0
    if operation == codes.ADD or operation == codes.SUBTRACT:
        value, error = two_sum(flip * x, flip * (y if operation == codes.ADD else -y))
        return flip * value, flip * error
    if operation == codes.MULTIPLY:
        return x * y, fma(x, y, -(x * y))
    if operation == codes.DIVIDE or operation == codes.SHARE:
        return x / y, fma(-(x / y), y, x) / y * JUST_UNDER_ONE
    if operation == codes.SQRT:
        root = np.sqrt(x)
        return root, 0.0 if x == 0 else fma(-root, root, x) / (2 * root) * JUST_UNDER_ONE
    if operation == codes.FMA:  # Boldo and Muller's error of a fused multiply-add
        value = flip * fma(flip * x, y, flip * z)
        low, lowest = two_sum(z, fma(x, y, -(x * y)))
        high, low = two_sum(x * y, low)
        error, rest = two_sum((high - value) + low, lowest)
        return value, error if rest == 0 else error * JUST_UNDER_ONE
    return x, 0.0


@inlined
def uniform(key: int, position: int) -> float:
    """The number in [0, 1) at a position of the SplitMix64 stream named by `key`."""
    bits = np.uint64(key) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53
