"""Independent answers to compare the arithmetic with, and hard operands to ask about."""

import math
from contextlib import contextmanager, nullcontext
from fractions import Fraction

import gmpy2
import numpy as np

import lab
from lab.arithmetic.compiled.uncompiled import allowance
from lab.arithmetic.engines import recipes
from lab.arithmetic.engines.choice import engine_for
from lab.arithmetic.engines.layout import MANY

MODES = ("nearest", "nearest_away", "up", "down", "toward_zero", "odd")
OPERATIONS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "sqrt": np.sqrt,
    "fma": lab.fma,
}
ARITY = {"sqrt": 1, "fma": 3}
recipes.BUDGET = allowance.left = 0  # Even small cases go through the quick kernels.


def same_bits(x, y):
    """Elementwise: equal with the same sign of zero, or both NaN."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    return (x == y) & (np.signbit(x) == np.signbit(y)) | np.isnan(x) & np.isnan(y)


def assert_same_bits(x, y):
    assert np.shape(x) == np.shape(y)
    assert same_bits(x, y).all(), f"{np.asarray(x)} != {np.asarray(y)}"


def mpfr_results(operation, operands, format, subnormals=True):
    """MPFR's answer in every deterministic mode, with infinities for overflow."""
    p = format.precision

    def run(**settings):
        function = getattr(gmpy2.context(**settings), operation)
        with np.errstate(all="ignore"):
            return np.frompyfunc(function, len(operands), 1)(*operands).astype(float)

    lowest = format.emin + (2 - p if subnormals else 1)
    limits = {"precision": p, "emin": lowest, "emax": format.emax + 1, "subnormalize": subnormals}
    near, up, down, inward = (
        run(round=mode, **limits)
        for mode in (gmpy2.RoundToNearest, gmpy2.RoundUp, gmpy2.RoundDown, gmpy2.RoundToZero)
    )
    outward = np.where(up == inward, down, up)
    inexact = (up != down) & np.isfinite(inward)
    tie = np.zeros(near.shape, bool)
    wide = gmpy2.context(precision=60)
    for i in np.flatnonzero(inexact & (near == inward)):
        value = getattr(wide, operation)(*(float(x[i]) for x in operands))
        tie[i] = value.rc == 0 and wide.mul(value, 2) == wide.add(float(up[i]), float(down[i]))
    with np.errstate(invalid="ignore"):
        last_place = np.maximum(np.frexp(inward)[1], format.emin + 1) - p
        even = np.ldexp(inward, -last_place) % 2 == 0
    return {
        "nearest": near,
        "nearest_away": np.where(tie, outward, near),
        "up": up,
        "down": down,
        "toward_zero": inward,
        "odd": np.where(inexact & even, outward, inward),
    }


def in_format(values, arithmetic):
    """What a format that lacks special values, or saturates, makes of an IEEE result."""
    format, largest = arithmetic.format, float(arithmetic.format.largest)
    if not format.has_negative_zero:
        values = np.where(values == 0, 0.0, values)
    if arithmetic.saturate or not (format.has_infinity or format.has_nan):
        return np.clip(values, -largest, largest)
    beyond = np.copysign(np.inf, values) if format.has_infinity else np.nan
    inward = {"toward_zero": True, "odd": True, "up": values < 0, "down": values > 0}
    stops = np.isfinite(values) & inward.get(arithmetic.rounding, False)
    return np.where(
        abs(values) > largest, np.where(stops, np.sign(values) * largest, beyond), values
    )


@contextmanager
def careful_kernel_alone(arithmetic):
    """As in a new process, before any quick kernel is worth loading."""
    own = engine_for(arithmetic).recipes
    assert all(own[operation] for operation in range(len(own.table)))  # This prepares them.
    saved = own.table.copy()
    own.table[list(recipes.VARIANTS)], own.table["budget"] = 0, 1 << 62
    try:
        yield
    finally:
        own.table[...] = saved


@contextmanager
def nothing_compiled():
    """As in a new process, which has had little to do."""
    allowance.left = 1 << 62
    try:
        yield
    finally:
        allowance.left = 0


def by_every_kernel(operation, operands, arithmetic):
    """The results of the quick, counting and careful kernels, on short and on long arrays."""
    n, counts = len(operands[0]), {}
    for size in {min(n, MANY - 1), max(n, MANY)}:  # Long ones take 4 bytes where they can.
        arrays = [lab.array(np.resize(x, size), arithmetic) for x in operands]
        for careful in False, True:
            with careful_kernel_alone(arithmetic) if careful else nullcontext():
                yield np.asarray(OPERATIONS[operation](*arrays))[:n]
                with lab.events() as seen:
                    counted = OPERATIONS[operation](*arrays)
                yield np.asarray(counted)[:n]
            assert counts.setdefault(size, repr(seen)) == repr(seen), f"{arithmetic}: {operation}"


def check(operation, operands, format, subnormals=True, saturate=False):
    """Compare every mode and kernel with MPFR, and give the number of cases compared."""
    plain = lab.Arithmetic(format, "toward_zero", subnormals=subnormals, saturate=saturate)
    operands = [np.asarray(lab.array(x, plain)) for x in operands]
    for mode, expected in mpfr_results(operation, operands, plain.format, subnormals).items():
        arithmetic = lab.Arithmetic(format, mode, subnormals=subnormals, saturate=saturate)
        expected = in_format(expected, arithmetic)
        for result in by_every_kernel(operation, operands, arithmetic):
            for i in np.flatnonzero(~same_bits(result, expected[: len(result)]))[:1]:
                raise AssertionError(
                    f"{arithmetic}: {operation}{tuple(x[i].hex() for x in operands)} gave "
                    f"{result[i].hex()}, not {expected[i].hex()}"
                )
    return len(MODES) * len(operands[0])


def every_number(format):
    """All the numbers of a small format, with both zeros and the specials."""
    p = format.precision
    steps = np.arange(2**p, dtype=float)
    sizes = np.unique([np.ldexp(steps, e + 1 - p) for e in range(format.emin, format.emax + 1)])
    sizes = sizes[sizes <= float(format.largest)]
    return np.concatenate([sizes, -sizes, [np.inf, -np.inf, np.nan]])


def hard_operands(operation, format, n, rng):
    """Operands whose result is at or next to a tie or a number of the format, in every region."""
    p, emin, emax = format.precision, format.emin, format.emax

    def chop(x):
        return np.asarray(lab.array(x, lab.Arithmetic(format, "toward_zero")))

    def pick(*choices):
        return np.choose(rng.integers(len(choices), size=n), choices)

    def significand():
        full = rng.integers(2 ** (p - 1), 2**p, n)
        few = rng.integers(0, min(4, 2 ** (p - 1)), n)
        short = full >> (p // 2) << (p // 2)
        return np.ldexp(pick(full, full, short, 2 ** (p - 1) + few, 2**p - 1 - few), 1 - p)

    def number(exponent):
        return chop(np.ldexp(significand(), np.clip(exponent, emin - p + 1, emax))) * pick(-1, 1)

    def nudged(x):
        return chop(x + pick(-1, 0, 0, 1) * np.ldexp(1.0, np.frexp(x)[1] - p))

    def anywhere():
        return pick(rng.integers(emin - p, emax + 1, n), rng.integers(-3, 4, n))

    edges = rng.integers(emin - p - 2, emin + 2, n), rng.integers(emax - 1, emax + 2, n)
    e, other = pick(anywhere(), *edges), anywhere()
    with np.errstate(all="ignore"):
        target = number(e)
        half = np.ldexp(1.0, np.maximum(np.frexp(target)[1], emin + 1) - p - 1)
        if operation in ("add", "sub"):
            near = number(e - rng.integers(0, 2 * p + 3, n))
            operands = (
                target,
                pick(nudged(half) * pick(-1, 1), near, nudged(-target), number(other)),
            )
        elif operation == "mul":
            x = number(other)
            operands = x, pick(number(e - other), nudged(target / x + half / x))
        elif operation == "div":
            y = number(other)
            operands = pick(number(e + other), nudged(target * y + half * y * pick(0, 1))), y
        elif operation == "sqrt":
            root = number(e // 2)
            root = root + pick(0, 1) * np.ldexp(1.0, np.frexp(root)[1] - p - 1)
            operands = (pick(nudged(root * root), nudged(root * root), target),)
        else:
            x, y = number(other), number(e - other)
            near = number(e + rng.integers(-2 * p - 3, 2 * p + 3, n))
            operands = x, y, pick(nudged(-x * y), near, number(anywhere()), nudged(half))
    specials = [0.0, -0.0, np.inf, -np.inf, np.nan]
    return [np.where(rng.random(n) < 0.02, rng.choice(specials, n), x) for x in operands]


def round_fraction(value, precision, radix, mode):
    """Round by comparing the two neighbours, with no limit on the exponent."""
    if value == 0:
        return value
    unit = Fraction(1)
    while abs(value) >= unit * radix**precision:
        unit *= radix
    while abs(value) < unit * radix ** (precision - 1):
        unit /= radix
    neighbours = math.floor(value / unit), math.ceil(value / unit)
    preference = {
        "nearest": lambda k: (abs(k * unit - value), k % 2),
        "nearest_away": lambda k: (abs(k * unit - value), -abs(k)),
        "up": lambda k: -k,
        "down": lambda k: k,
        "toward_zero": abs,
        "odd": lambda k: -(k % 2),
    }
    return min(neighbours, key=preference[mode]) * unit


def fractions(x):
    """The stored numbers of a lab array, exactly."""
    return [Fraction(*map(int, value.as_integer_ratio())) for value in x.exact().ravel()]
