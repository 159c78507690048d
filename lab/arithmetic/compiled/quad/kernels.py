"""The basic operations of float128, on normal numbers and zeros, in integer arithmetic.

A result on its way to being rounded has its leading bit at place 126, and so 14 bits to spare.
The last of those is sticky: it is set if anything at all was dropped.
"""

from functools import cache

from lab.arithmetic import codes
from lab.arithmetic.compiled.compiler import function_pointer, inlined
from lab.arithmetic.compiled.machine import INTEGER, integers_at
from lab.arithmetic.compiled.quad.integers import leading_zeros, long, word
from lab.arithmetic.compiled.rules import chooses_upper

BIAS, TOP = 16383, 0x7FFF  # of the exponent field
SPARE = 14
OPERATIONS = (codes.ADD, codes.SUBTRACT, codes.MULTIPLY, codes.DIVIDE, codes.SQRT)

# A sign, an exponent field and a significand of 113 bits, or zero.
Parts = tuple[bool, int, int]


@inlined
def unpack(high: int, low: int) -> Parts:
    exponent = high >> 48 & TOP
    top = high & (1 << 48) - 1 | (exponent != 0) << 48
    return high < 0, exponent, long(top) << 64 | long(low)


@inlined
def is_ordinary(x: Parts) -> bool:
    return 0 < x[1] < TOP or (x[1] == 0 and x[2] == 0)


@inlined
def normalised(negative: bool, exponent: int, value: int) -> Parts:
    """From a value under 2^127, whose place 126 has that exponent."""
    shift = leading_zeros(value | 1) - 1
    return negative, exponent - shift, value << shift


@inlined
def add(x: Parts, y: Parts, mode: int) -> Parts:
    smaller = (x[1] < y[1]) | (x[1] == y[1]) & (x[2] < y[2])
    large, small = (y, x) if smaller else (x, y)
    gap, addend = min(large[1] - small[1], 127), small[2] << SPARE - 1
    aligned = addend >> gap
    aligned = aligned | (aligned << gap != addend)
    total = (large[2] << SPARE - 1) + (long(0) - aligned if x[0] != y[0] else aligned)
    of_zero = (x[0] | y[0]) if mode == codes.DOWN else (x[0] & y[0])
    return normalised(of_zero if total == 0 else large[0], large[1] + 1, total)


@inlined
def multiply(x: Parts, y: Parts) -> Parts:
    a, b = x[2] << SPARE + 1, y[2] << SPARE
    a1, a0, b1, b0 = a >> 64, long(word(a)), b >> 64, long(word(b))
    lowest = a0 * b0
    first = a1 * b0 + (lowest >> 64)
    second = a0 * b1 + long(word(first))
    top = a1 * b1 + (first >> 64) + (second >> 64) | (word(second) | word(lowest) != 0)
    short = top < long(1) << 126
    return x[0] != y[0], x[1] + y[1] - BIAS + 1 - short, top << 1 if short else top


@inlined
def divide(x: Parts, y: Parts) -> Parts:
    """Long division, 39 bits at a time. A float64 guesses each digit, never too high."""
    rest, quotient, scale = x[2], long(0), 2.0**39 / (word(y[2] >> 52) | 1)
    for _ in range(3):
        digit = int(min(max(word(rest >> 52) * scale - 0.01, 0.0), 2.0**41))
        rest, quotient = (rest << 39) - y[2] * digit, (quotient << 39) + digit
    short = rest >= y[2]
    inexact = (rest != 0) & (rest != y[2])
    return normalised(x[0] != y[0], x[1] - y[1] + BIAS, quotient + short << 9 | inexact)


@inlined
def sqrt(x: Parts) -> Parts:
    """The school method, which brings down two bits at a time."""
    odd = (x[1] - BIAS) & 1
    pending, rest, root = x[2] << SPARE + odd, long(0), long(0)
    for _ in range(116):
        rest, pending = rest << 2 | pending >> 126, pending << 2
        trial = root << 2 | 1
        fits = rest >= trial
        rest, root = rest - trial if fits else rest, root << 1 | fits
    return x[0], (x[1] - BIAS >> 1) + BIAS, root << 11 | (rest != 0)


@inlined
def rounded(x: Parts, mode: int) -> int:
    negative, exponent, value = x
    tail, kept = word(value) & (1 << SPARE) - 1, value >> SPARE
    past_half = tail - (1 << SPARE - 1)
    upper = chooses_upper(mode, negative, word(kept) & 1 == 1, tail != 0, past_half, False)
    # The leading bit adds the last 1 to the exponent, and so does a carry out of the significand.
    head = negative << 15 | (0 if value == 0 else exponent - 1 & TOP)
    return (long(head) << 112) + kept + upper


@cache
def kernel_for(operation: int, mode: int) -> int:
    """It stops at anything unusual, and counts that as invalid."""

    def kernel(
        address: int, n: int, result: int, first: int, second: int, third: int, at: int,
        start: int, events: int,
    ) -> int:  # fmt: skip
        out, xs, ys = integers_at(result), integers_at(first), integers_at(second)
        for i in range(0, 2 * n, 2):
            x, y = unpack(xs[i + 1], xs[i]), unpack(ys[i + 1], ys[i])
            usual = is_ordinary(x) and is_ordinary(y)
            if operation == codes.MULTIPLY:
                z = multiply(x, y)
            elif operation == codes.DIVIDE:
                z, usual = divide(x, y), usual & (y[2] != 0)
            elif operation == codes.SQRT:
                z, usual = sqrt(x), usual & ((not x[0]) | (x[2] == 0))
            else:
                z = add(x, (y[0] != (operation == codes.SUBTRACT), y[1], y[2]), mode)
            if not usual or not (0 < z[1] < TOP - 1 or z[2] == 0):
                integers_at(events)[codes.INVALID] += 1
                break
            bits = rounded(z, mode)
            out[i], out[i + 1] = word(bits), word(bits >> 64)
        return 0

    name = f"quad_{codes.OPERATIONS[operation]}_{mode}"
    return function_pointer(kernel, INTEGER(*[INTEGER] * 9), name)
