"""The steps that compiled programs are made of.

Each does the ordinary case itself. It hands the rest, errors included, to the Python function
at its site, which is the one that uncompiled code would have called.
"""

import math
from functools import cache

from lab.arithmetic import codes
from lab.arithmetic.compiled.compiler import function_pointer, inlined
from lab.arithmetic.compiled.kernels import RECIPE, carefully, recipe_at, record
from lab.arithmetic.compiled.machine import (
    INTEGER,
    call,
    floats_at,
    from_bits,
    integers_at,
    to_bits,
)
from lab.arithmetic.compiled.programs.bridge import ask, fail, rarely
from lab.arithmetic.compiled.programs.layout import (
    BLANK,
    BOOL,
    CAREFUL,
    DEPTH_LIMIT,
    FLOAT,
    INT,
    INTEGER_LIMIT,
    LARGEST,
    NORMAL,
    PATIENCE,
    PLAIN_FLOAT,
    PLAIN_SCALAR,
    POSITION,
    QUICK,
    RECIPES,
    ROOTS,
    SCALAR,
    SHIFTER,
    TALLY,
    ZERO,
    Number,
)
from lab.arithmetic.compiled.rules import in_float64, round_again, uniform

RECIPE_BYTES = RECIPE.itemsize
ALWAYS_COUNTED = 1 << codes.OVERFLOW | 1 << codes.INVALID | 1 << codes.DIVIDE_BY_ZERO
LESS, EQUAL, GREATER, UNORDERED = 1, 2, 4, 8


@cache
def careful_step() -> int:
    """The address of one operation in any mode, on the bits of its operands."""

    def step(state: int, operation: int, first: int, second: int) -> int:
        words, x, y = integers_at(state), from_bits(first), from_bits(second)
        recipe = recipe_at(words[RECIPES] + operation * RECIPE_BYTES)
        value, happened = carefully(recipe, x, y, x, uniform(recipe.key, words[POSITION]))
        words[POSITION] += 1
        tally = integers_at(words[TALLY])
        if tally[codes.THOROUGH] or happened & ALWAYS_COUNTED:
            record(tally, happened, 0, 1)
        return to_bits(value)

    return function_pointer(step, INTEGER(*[INTEGER] * 4), "careful_step")


@inlined
def _quickly(state: int, operation: int, x: float, y: float) -> tuple[float, bool]:
    """The result to nearest, and whether that will not do."""
    format = floats_at(state)
    value = in_float64(operation, codes.NEAREST_TWICE, x, y, x)[0]
    value = round_again(value, format[NORMAL], format[SHIFTER])
    return value, not abs(value) <= format[QUICK]


@inlined
def _rounded(state: int, operation: int, x: float, y: float) -> float:
    value, unusual = _quickly(state, operation, x, y)
    if rarely(unusual) or operation == codes.SHARE:
        operands = state, operation, to_bits(x), to_bits(y)
        return from_bits(call(integers_at(state)[CAREFUL], operands))
    return value


@inlined
def _ordinary(a: Number) -> bool:
    """Whether it is in the format, or an integer that float64 holds."""
    return (a[0] <= SCALAR) & ((a[0] != INT) | (abs(a[1]) <= 2**53))


@inlined
def _real(state: int, a: Number) -> float:
    return _rounded(state, codes.CONVERT, float(a[1]), float(a[1])) if a[0] == INT else a[2]


def read(state: int, site: int, a: Number) -> Number:
    """Bring a plain float into the format."""
    tag, memo, x = a
    if tag != PLAIN_FLOAT and tag != PLAIN_SCALAR:
        return a
    value, unusual = _quickly(state, codes.CONVERT, x, x)
    if x == 0:
        value = _rounded(state, codes.CONVERT, x, x)
    elif rarely(unusual):
        if math.isnan(floats_at(memo)[0]):
            floats_at(memo)[0] = ask(state, site, (a,), BLANK)[2]
        value = floats_at(memo)[0]
    return tag - PLAIN_FLOAT + FLOAT, 0, value


def basic(state: int, site: int, operation: int, a: Number, b: Number) -> Number:
    """Add, subtract, multiply or divide."""
    tag = max(a[0], b[0])
    if tag > SCALAR:
        fail(state, site, (a, b))
    if tag == INT and operation != codes.DIVIDE:
        if operation == codes.MULTIPLY:
            n, large = a[1] * b[1], abs(float(a[1]) * float(b[1])) > 1.5 * INTEGER_LIMIT
        else:
            n, large = a[1] + (b[1] if operation == codes.ADD else -b[1]), False
        if large or abs(n) >= INTEGER_LIMIT:
            fail(state, site, (a, b))
        return INT, n, 0.0
    if not (_ordinary(a) and _ordinary(b)) or (tag == INT and b[1] == 0):
        return max(tag, FLOAT), 0, ask(state, site, (a, b), BLANK)[2]
    if tag == INT:
        return FLOAT, 0, _rounded(state, codes.SHARE, float(a[1]), float(b[1]))
    x, y = _real(state, a), _real(state, b)
    if operation == codes.DIVIDE and tag == FLOAT and y == 0:
        fail(state, site, ((FLOAT, 0, x), (FLOAT, 0, y)))
    return tag, 0, _rounded(state, operation, x, y)


def floor_divide(state: int, site: int, remainder: int, a: Number, b: Number) -> Number:
    if a[0] != INT or b[0] != INT:
        return ask(state, site, (a, b), BLANK)
    if b[1] == 0:
        fail(state, site, (a, b))
    return INT, a[1] % b[1] if remainder else a[1] // b[1], 0.0


def power(state: int, site: int, a: Number, b: Number) -> Number:
    if b[0] == INT and b[1] == 2 and FLOAT <= a[0] <= SCALAR:
        if abs(a[2]) < 2.0**511:  # Beyond that, Python may raise OverflowError.
            return a[0], 0, _rounded(state, codes.MULTIPLY, a[2], a[2])
        return a[0], 0, ask(state, site, (a, b), BLANK)[2]
    if a[0] == INT and b[0] == INT and b[1] >= 0:
        small = abs(float(a[1])) ** float(b[1]) < 2.0**53 and b[1] < 2**16
        return INT, a[1] ** b[1] if small else ask(state, site, (a, b), BLANK)[1], 0.0
    return ask(state, site, (a, b), BLANK)


def compare(state: int, site: int, wanted: int, a: Number, b: Number) -> Number:
    """Whether the order of a and b is in a set of orders."""
    if a[0] == INT and b[0] == INT:
        order = LESS * (a[1] < b[1]) | EQUAL * (a[1] == b[1]) | GREATER * (a[1] > b[1])
        return BOOL, int(order & wanted != 0), 0.0
    whole = a[1] if a[0] == INT else b[1] if b[0] == INT else 0
    if not (_ordinary(a) and _ordinary(b)) or abs(whole) > floats_at(state)[LARGEST]:
        return BOOL, ask(state, site, (a, b), BLANK)[1], 0.0
    x, y = _real(state, a), _real(state, b)
    order = LESS if x < y else EQUAL if x == y else GREATER if x > y else UNORDERED
    return BOOL, int(order & wanted != 0), 0.0


def negative(state: int, site: int, a: Number) -> Number:
    if a[0] > SCALAR:
        fail(state, site, (a,))
    return a[0], -a[1], -a[2] if a[2] else floats_at(state)[ZERO] - a[2]


def absolute(state: int, site: int, a: Number) -> Number:
    if a[0] > SCALAR:
        fail(state, site, (a,))
    return a[0], abs(a[1]), abs(a[2])


def real(state: int, site: int, a: Number) -> Number:
    """Python's `float`."""
    return FLOAT, 0, _real(state, a) if _ordinary(a) else ask(state, site, (a,), BLANK)[2]


def truncated(state: int, site: int, a: Number) -> Number:
    """Python's `int`."""
    if a[0] == INT or a[0] == BOOL:
        return INT, a[1], 0.0
    ordinary = a[0] <= SCALAR and abs(a[2]) < INTEGER_LIMIT
    return INT, int(a[2]) if ordinary else ask(state, site, (a,), BLANK)[1], 0.0


def root(state: int, site: int, tag: int, a: Number) -> Number:
    """The square root, as `math` has it if the tag is FLOAT, and as NumPy has it otherwise."""
    if not _ordinary(a) or (a[1] < 0 if a[0] == INT else a[2] < 0):
        return tag, 0, ask(state, site, (a,), BLANK)[2]
    x = _real(state, a)
    return tag, 0, _rounded(state, codes.SQRT, x, x)


def truth(state: int, site: int, a: Number) -> bool:
    return a[2] != 0 if FLOAT <= a[0] <= PLAIN_SCALAR else a[1] != 0


def integer(state: int, site: int, a: Number) -> int:
    if a[0] != INT:
        fail(state, site, (a,))
    return a[1]


def position(state: int, site: int, index: Number, length: int) -> int:
    i = index[1] + length if index[1] < 0 else index[1]
    if index[0] != INT or not 0 <= i < length:
        fail(state, site, (index, (INT, length, 0.0)))
    return i


def count(state: int, site: int, start: int, stop: int, step: int) -> int:
    """The length of a range."""
    if step == 0:
        fail(state, site, ())
    return max((stop - start - (1 if step > 0 else -1)) // step + 1, 0)


def hold(state: int, slot: int, depth: int, address: int) -> None:
    """Tell the collector of garbage that a block of memory is in use."""
    integers_at(integers_at(state)[ROOTS])[slot * (DEPTH_LIMIT + 1) + depth] = address


def breathe(state: int, site: int) -> None:
    """Let Python run now and then, so that Ctrl-C stops an endless loop."""
    words = integers_at(state)
    words[PATIENCE] += 1
    if words[PATIENCE] & 0xFFFFF == 0:
        ask(state, site, (), BLANK)


STEPS = (
    read, basic, floor_divide, power, compare, negative, absolute, real, truncated, root, truth,
    integer, position, count, hold, breathe,
)  # fmt: skip
