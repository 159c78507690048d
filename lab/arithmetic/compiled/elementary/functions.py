"""Elementary functions to well beyond float64, from the four operations alone.

They come from two Taylor series. An inverse function takes the library's float64 value through
one step of Newton's method, which squares its error.
"""

import math
from collections.abc import Callable

import gmpy2
import numpy as np

from lab.arithmetic.compiled.compiler import inlined
from lab.arithmetic.compiled.elementary.wide import (
    Wide,
    add,
    divide,
    multiply,
    scale,
    sqrt,
    subtract,
    tidy,
    wide,
)
from lab.arithmetic.compiled.kernels import power_of_two
from lab.arithmetic.conversions import Exact, exact, to_float

TRUSTED_BITS = 75
UNKNOWN, ZERO, ONE, TWO = wide(math.nan), wide(0.0), wide(1.0), wide(2.0)


def _split(value: Exact) -> Wide:
    return Wide(to_float(value), to_float(value - exact(to_float(value))) if value != 1 else 0.0)


_mpfr = gmpy2.context(precision=200)
_PI = exact(_mpfr.const_pi())
LN2, LN10 = (_split(exact(_mpfr.log(base))) for base in (2, 10))
HALF_PI, DEGREE = _split(_PI / 2), _split(_PI / 180)
HALF_PI_REST = to_float(_PI / 2 - exact(HALF_PI.high) - exact(HALF_PI.low))
TERMS = 26
INVERSE_FACTORIALS = np.array([_split(gmpy2.mpq(1, math.factorial(k))) for k in range(TERMS)])


@inlined
def series(x: Wide, first: int, step: int, terms: int) -> Wide:
    """The sum of x^j / (first + j step)! from j = 0. Late terms need only float64."""
    table, tail = INVERSE_FACTORIALS, 0.0
    for j in range(terms - 8):
        tail = tail * x.high + table[first + step * (terms - 1 - j), 0]
    total = wide(tail)
    for j in range(8):
        k = first + step * (7 - j)
        product = multiply(total, x)  # It is smaller than the next coefficient, so nothing cancels.
        high, low = tidy(table[k, 0], product.high)
        total = Wide(high, low + (table[k, 1] + product.low))
    return tidy(*total)


@inlined
def reduced_exp(x: Wide) -> tuple[float, Wide]:
    """A power of two p and a small m, such that exp(x) = p (1 + m)."""
    k = np.rint(x.high / LN2.high)
    r = scale(subtract(x, multiply(LN2, wide(k))), 0.25)
    m = multiply(r, series(r, 1, 1, 15))
    m = multiply(m, add(m, TWO))  # (1 + m)^2 - 1 undoes one halving of r.
    return power_of_two(k), multiply(m, add(m, TWO))


@inlined
def exp(x: Wide) -> Wide:
    power, m = reduced_exp(x)
    return scale(add(ONE, m), power)


@inlined
def expm1(x: Wide) -> Wide:
    power, m = reduced_exp(x)
    return add(subtract(wide(power), ONE), scale(m, power))


@inlined
def log_of_sum(a: float, t: Wide, guess: float) -> Wide:
    """log(a + t). Keeping the terms apart lets t be tiny beside a = 1."""
    power, m = reduced_exp(wide(guess))
    excess = add(subtract(wide(a / power), ONE), scale(t, 1 / power))
    return add(wide(guess), wide(subtract(excess, m).high / (1 + m.high)))


@inlined
def log(x: float) -> Wide:
    return log_of_sum(x, ZERO, math.log(x))


@inlined
def log1p(t: Wide) -> Wide:
    return log_of_sum(1.0, t, math.log1p(t.high))


@inlined
def sin_cos(x: float) -> tuple[Wide, Wide]:
    k = np.rint(x / HALF_PI.high) if abs(x) < 2.0**30 else math.nan
    r = subtract(wide(x), multiply(wide(k), wide(HALF_PI.high)))  # These products are exact.
    r = subtract(subtract(r, multiply(wide(k), wide(HALF_PI.low))), wide(k * HALF_PI_REST))
    square = scale(multiply(r, r), -1.0)
    s, c = multiply(r, series(square, 1, 2, 13)), series(square, 0, 2, 13)
    quarter = k - 4 * np.floor(k / 4)
    s, c = (c, scale(s, -1.0)) if (quarter == 1) | (quarter == 3) else (s, c)
    return scale(s, 1.0 if quarter < 2 else -1.0), scale(c, 1.0 if quarter < 2 else -1.0)


@inlined
def angle(y: Wide, x: Wide) -> Wide:
    guess = math.atan2(y.high, x.high)
    s, c = sin_cos(guess)
    across = subtract(multiply(y, c), multiply(x, s))
    return add(wide(guess), wide(across.high / (x.high * c.high + y.high * s.high)))


@inlined
def hypot(x: float, y: float) -> Wide:
    return sqrt(add(multiply(wide(x), wide(x)), multiply(wide(y), wide(y))))


@inlined
def one_less_square(x: float) -> Wide:
    return multiply(subtract(ONE, wide(x)), add(ONE, wide(x)))


@inlined
def odd(value: Wide, x: float) -> Wide:
    """The value of an odd function at x, from that at |x|."""
    return scale(value, math.copysign(1.0, x))


def power(x: float, y: float) -> Wide:
    sign = 1.0 if x > 0 or y == 2 * np.floor(y / 2) else -1.0 if y == np.floor(y) else math.nan
    return scale(exp(multiply(wide(y), log(abs(x)))), sign)


def sinh(x: float, y: float) -> Wide:
    m = expm1(wide(abs(x)))
    return odd(scale(add(m, divide(m, add(m, ONE))), 0.5), x)


def tanh(x: float, y: float) -> Wide:
    m = expm1(wide(2 * min(abs(x), 100.0)))
    return odd(divide(m, add(m, TWO)), x)


def arcsinh(x: float, y: float) -> Wide:
    rest = divide(multiply(wide(x), wide(x)), add(ONE, hypot(x, 1.0)))
    return odd(log1p(add(wide(abs(x)), rest)), x)


def arccosh(x: float, y: float) -> Wide:
    root = sqrt(scale(one_less_square(x), -1.0))
    return log1p(add(subtract(wide(x), ONE), root)) if x > 1 else UNKNOWN


def arctanh(x: float, y: float) -> Wide:
    return odd(scale(log1p(divide(wide(2 * abs(x)), subtract(ONE, wide(abs(x))))), 0.5), x)


# By their names in NumPy. A function of one number ignores y.
FUNCTIONS: dict[str, Callable[[float, float], Wide]] = {
    "exp": lambda x, y: exp(wide(x)),
    "exp2": lambda x, y: exp(multiply(wide(x), LN2)),
    "expm1": lambda x, y: expm1(wide(x)),
    "log": lambda x, y: log(x),
    "log2": lambda x, y: divide(log(x), LN2),
    "log10": lambda x, y: divide(log(x), LN10),
    "log1p": lambda x, y: log1p(wide(x)),
    "power": power,
    "cbrt": lambda x, y: odd(exp(divide(log(abs(x)), wide(3.0))), x),
    "hypot": lambda x, y: hypot(x, y),
    "sin": lambda x, y: sin_cos(x)[0],
    "cos": lambda x, y: sin_cos(x)[1],
    "tan": lambda x, y: divide(*sin_cos(x)),
    "arcsin": lambda x, y: angle(wide(x), sqrt(one_less_square(x))),
    "arccos": lambda x, y: angle(sqrt(one_less_square(x)), wide(x)),
    "arctan": lambda x, y: angle(wide(x), ONE),
    "arctan2": lambda y, x: angle(wide(y), wide(x)),
    "sinh": sinh,
    "cosh": lambda x, y: scale(add(exp(wide(x)), exp(wide(-x))), 0.5),
    "tanh": tanh,
    "arcsinh": arcsinh,
    "arccosh": arccosh,
    "arctanh": arctanh,
    "degrees": lambda x, y: divide(wide(x), DEGREE),
    "radians": lambda x, y: multiply(wide(x), DEGREE),
}
