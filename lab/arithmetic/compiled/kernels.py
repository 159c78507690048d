"""Kernels: one operation on a contiguous run of numbers.

A quick kernel is vectorised and serves ordinary numbers. It leaves something out of range
wherever it met anything else, and the one careful kernel then redoes those elements.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numba
import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.compiled.compiler import function_pointer, inlined, shared
from lab.arithmetic.compiled.machine import (
    INTEGER,
    Pointer,
    binade,
    floats_at,
    frexp,
    from_bits,
    has_mask_registers,
    integers_at,
    ldexp,
    record_reader,
    single,
    singles_at,
    to_bits,
)
from lab.arithmetic.compiled.rules import (
    Grid,
    in_float64,
    overflows_to_infinity,
    round_again,
    round_once,
    uniform,
)


class Recipe(NamedTuple):
    """An operation in an arithmetic. Formats are run-time values, so a new one compiles nothing."""

    # The addresses of the quick kernels come first, by variant. Zero means not yet compiled.
    quick: int
    quick_narrow: int
    quick_counting: int
    quick_narrow_counting: int
    careful: int
    copier: int
    budget: int  # how many more numbers are not worth compiling a quick kernel for
    width: int  # the bytes in a number of the kernels: 8, or 16 for float128
    operation: int
    mode: int
    twice: int  # NEAREST_TWICE or NEAREST_IN_SINGLES if that will do, or else 0
    key: int
    normal: float
    least: float
    epsilon: float
    levels: float
    shifter: float
    largest: float
    infinity: float
    zero: float  # -0, or else +0 if the format has no other. Adding it to a result settles that.


RECIPE = np.dtype(list(Recipe.__annotations__.items()))
recipe_at: Callable[[int], Recipe] = record_reader(numba.from_dtype(RECIPE))

NARROW, COUNTING = 1, 2  # A variant is a sum of these.

MODERATE = 2.0**-300  # Error terms of operands between this and its inverse cannot underflow.
NEGLIGIBLE = -250  # An addend this many binades down matters by its sign alone.


@cache
def quick_kernel(operation: int, mode: int, variant: int, one_zero: bool) -> int:
    """The address of the vectorised kernel, which returns whether any element needs redoing."""
    narrow, counts = variant & NARROW != 0, variant & COUNTING != 0
    name = f"{codes.OPERATIONS[operation]}_{mode}_{variant}_{one_zero:d}"
    few, zero = mode == codes.FEW_BITS, 0.0 if one_zero else -0.0
    mode = codes.STOCHASTIC if few else mode
    # Without mask registers, flags are quickest if they are as wide as the float64s they describe.
    nothing = False if mode == codes.NEAREST_IN_SINGLES or has_mask_registers() else 0
    given = narrow and operation != codes.CONVERT  # whether the operands are narrow too

    def kernel(
        address: int, n: int, result: int, first: int, second: int, third: int, at: int,
        start: int, events: int,
    ) -> int:  # fmt: skip
        recipe = recipe_at(address)
        grid = Grid(recipe.normal, recipe.least, recipe.epsilon, recipe.levels if few else 0.0)
        key, shifter, largest = recipe.key, recipe.shifter, recipe.largest
        unusual, left, absorbed = nothing, 0, 0
        for i in range(n):
            x, y, z = load(first, i, given), load(second, i, given), load(third, i, given)
            step = operation
            if operation == codes.SCALE:
                step, y = codes.MULTIPLY, power_of_two(y)
            value, error = in_float64(step, mode, x, y, z)
            if mode == codes.NEAREST_IN_SINGLES:
                rounded = in_singles(single(value), grid.normal, shifter)
                singles_at(result)[i] = rounded + single(zero)
                unusual |= not abs(rounded) <= single(largest)
                continue
            if mode == codes.NEAREST_TWICE:
                value = round_again(value, grid.normal, shifter)
            else:
                noise = uniform(key, start + integers_at(at)[i]) if mode == codes.STOCHASTIC else 0
                value = round_once(value, error, grid, mode, noise, narrow)[0]
                value = value if trustworthy(step, x, y, error, narrow) else np.nan
            if counts:  # Whatever may have underflowed is left to the careful kernel.
                value = value if (abs(value) > grid.normal) | surely_zero(step, x, y) else np.nan
                absorbed += absorbs(step, x, y, z, value) & (abs(value) <= largest)
                left += not abs(value) <= largest
            unusual |= not abs(value) <= largest
            store(result, i, narrow, value + zero)
        if counts:
            tally = integers_at(events)
            tally[codes.OPERATION] += (n - left) * is_operation(operation)
            tally[codes.ABSORBED] += absorbed
        return int(unusual)

    return function_pointer(kernel, INTEGER(*[INTEGER] * 9), name)


@inlined
def grid_of(recipe: Recipe) -> Grid:
    return Grid(recipe.normal, recipe.least, recipe.epsilon, recipe.levels)


@inlined
def in_singles(value: float, normal: float, shifter: float) -> float:
    """`round_again` for a float32. The compiler then drops float64, and doubles the lanes."""
    moved = single(shifter * 2.0**-29 if shifter > 2.0**30 else 0.0)
    return round_again(value, single(normal), moved)


@inlined
def load(address: int, i: int, narrow: bool) -> float:
    return float(singles_at(address)[i]) if narrow else floats_at(address)[i]


@inlined
def store(address: int, i: int, narrow: bool, value: float) -> None:
    if narrow:
        singles_at(address)[i] = value
    else:
        floats_at(address)[i] = value


@inlined
def is_operation(operation: int) -> bool:
    return operation != codes.CONVERT and operation != codes.SCALE


@inlined
def surely_zero(operation: int, x: float, y: float) -> bool:
    if operation == codes.ADD or operation == codes.SUBTRACT:
        return x == (-y if operation == codes.ADD else y)
    return (operation != codes.FMA) & ((x == 0) | (operation == codes.MULTIPLY) & (y == 0))


@inlined
def power_of_two(exponent: float) -> float:
    return float(from_bits((int(exponent) + 1023) << 52)) if abs(exponent) <= 1022 else np.nan


@inlined
def trustworthy(operation: int, x: float, y: float, error: float, narrow: bool) -> bool:
    """Whether an error term was formed without overflow or underflow."""
    finite = abs(error) < np.inf
    if narrow:  # Only x / inf hides an infinite operand.
        return finite or operation != codes.DIVIDE
    if operation == codes.CONVERT or operation == codes.ADD or operation == codes.SUBTRACT:
        return finite
    return finite & moderate(x) & moderate(y)


@inlined
def moderate(x: float) -> bool:
    return (x == 0) | ((abs(x) > MODERATE) & (abs(x) < 1 / MODERATE))


@cache
def careful_kernel() -> int:
    """The address of the kernel that knows every special case, and counts events.

    It does every element if they are `untouched`, and else those that the quick kernel left.
    """

    def kernel(
        address: int, n: int, result: int, first: int, second: int, third: int, at: int,
        start: int, events: int, span: int, variant: int, untouched: int,
    ) -> int:  # fmt: skip
        recipe, narrow = recipe_at(address), variant & NARROW != 0
        given = narrow and recipe.operation != codes.CONVERT
        for i in range(n):
            if untouched or not abs(load(result, i, narrow)) <= recipe.largest:
                x, y, z = load(first, i, given), load(second, i, given), load(third, i, given)
                position = integers_at(at)[i]
                value, happened = carefully(recipe, x, y, z, uniform(recipe.key, start + position))
                store(result, i, narrow, value)
                record(integers_at(events), happened, position, span)
        return 0

    return function_pointer(kernel, INTEGER(*[INTEGER] * 12), "careful")


@inlined
def record(tally: Pointer[int], happened: int, position: int, span: int) -> None:
    """Count a set of events, met at `position` of the `span` operations of one call."""
    for event in range(codes.THOROUGH):
        tally[event] += happened >> event & 1
    members = tally[codes.MEMBERS]
    if members and span % members == 0:
        tally[codes.MARKS + position // (span // members)] |= happened
    elif happened >> codes.OVERFLOW:  # The result is one that the members share.
        for member in range(members):
            tally[codes.MARKS + member] |= happened


@shared
def carefully(recipe: Recipe, x: float, y: float, z: float, noise: float) -> tuple[float, int]:
    """One operation, and the set of events it met. Unused operands repeat x."""
    operation, mode = recipe.operation, recipe.mode
    happened = is_operation(operation) << codes.OPERATION
    finite = math.isfinite(x) and math.isfinite(y) and math.isfinite(z)
    step, a, b, c, scale = operation, x, y, z, 0
    if operation == codes.SCALE or not (moderate(x) and moderate(y) and moderate(z)):
        step, a, b, c, scale = rescaled(operation, x, y, z)
    value, error = in_float64(step, mode, a, b, c)

    if math.isnan(value):
        fresh = not (math.isnan(x) or math.isnan(y) or math.isnan(z))
        return np.nan, happened | fresh << codes.INVALID
    if math.isinf(value):
        return math.copysign(recipe.infinity, value), happened | finite << codes.DIVIDE_BY_ZERO
    if not finite:  # a finite number over infinity
        return value + recipe.zero, happened

    grid = grid_of(recipe)
    if scale:
        scale = max(scale, frexp(recipe.least)[1] + NEGLIGIBLE)
        normal, least = ldexp(grid.normal, -scale), ldexp(grid.least, -scale)
        grid = Grid(normal, least, grid.epsilon, grid.levels)
    if value != 0:
        value, underflow = round_once(value, error, grid, mode, noise)
        happened |= underflow << codes.UNDERFLOW
    if scale:
        value = ldexp(value, scale)
    if abs(value) > recipe.largest:
        limit = recipe.infinity if overflows_to_infinity(mode, value < 0) else recipe.largest
        return math.copysign(limit, value), happened | 1 << codes.OVERFLOW
    return value + recipe.zero, happened | absorbs(operation, x, y, z, value) << codes.ABSORBED


@inlined
def absorbs(operation: int, x: float, y: float, z: float, result: float) -> bool:
    """Whether a nonzero addend left no trace in the result."""
    present = (x != 0) & (y != 0)
    if operation == codes.ADD or operation == codes.SUBTRACT:
        return present & ((result == x) | (result == (y if operation == codes.ADD else -y)))
    return present & (operation == codes.FMA) & (z != 0) & (result == z)


@inlined
def rescaled(operation: int, x: float, y: float, z: float) -> tuple[int, float, float, float, int]:
    """An operation on numbers near 1, and the power of two that makes it the one asked for."""
    if operation == codes.ADD or operation == codes.SUBTRACT:
        operation, y, z = codes.FMA, 1.0, y if operation == codes.ADD else -y
    (a, i), (b, j), (c, k) = split(x), split(y), split(z)
    if operation == codes.FMA:
        scale = k if a * b == 0 else i + j if c == 0 else max(i + j, k)
        a = ldexp(a, min(max(i + j - scale, NEGLIGIBLE), 0))
        return operation, a, b, ldexp(c, min(max(k - scale, NEGLIGIBLE), 0)), scale
    if operation == codes.MULTIPLY:
        return operation, a, b, c, i + j
    if operation == codes.DIVIDE or operation == codes.SHARE:
        return operation, a, b, c, i - j
    if operation == codes.SQRT:
        return operation, a * (1 + (i & 1)), b, c, i >> 1
    shift = int(min(max(y, -5000.0), 5000.0)) if operation == codes.SCALE else 0
    return codes.CONVERT, a, b, c, i + shift


@inlined
def split(x: float) -> tuple[float, int]:
    return frexp(x) if math.isfinite(x) else (x, 0)


@shared
def running_sum(
    recipe: Recipe, total: float, terms: Pointer[float], sums: Pointer[float], i: int, n: int
) -> int:
    """Add terms[i:n] to `total` in order, to nearest. Stop short of anything unusual.

    While the sum stays in one binade it can carry the constant c of `round_again` with it,
    so that each step waits for one addition instead of a whole rounding.
    """
    normal, shifter, largest = recipe.normal, recipe.shifter, recipe.largest
    margin = 1 - recipe.epsilon / 4  # A sum stalled on a power of two may dip this far.
    while i < n:
        total = round_again(total + terms[i], normal, shifter)
        if not abs(total) <= largest:
            break
        sums[i] = total
        i += 1
        scale = binade(total)
        if normal <= scale <= largest / 2:
            c = scale * shifter
            # Floats of one sign are in the order of their bits, so one comparison tests both ends.
            first = to_bits(math.copysign(scale * margin, total)) + 1
            count = np.uint64(to_bits(math.copysign(2 * scale, total)) - first)
            carried = total + c
            while i < n and np.uint64(to_bits(total + terms[i]) - first) < count:
                carried += terms[i]
                sums[i] = total = carried - c
                i += 1
    return i
