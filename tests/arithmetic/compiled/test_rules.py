"""The rounding rules, and the slow rounder that shares them, agree with fractions.

The rules run here as plain Python, so nothing is compiled after a change to them.
`test_rounding.py` tests what Numba makes of them.
"""

import itertools
import math
from fractions import Fraction
from functools import cache

import gmpy2
import numpy as np
import pytest
from oracles import MODES, hard_operands, mpfr_results, round_fraction, same_bits

import lab
from lab.arithmetic import FORMATS, as_arithmetic, codes
from lab.arithmetic.compiled import rules
from lab.arithmetic.engines.rounder import Rounder
from lab.arithmetic.formats import DecimalFormat
from lab.arithmetic.tally import watch

TINY, DOUBLE = lab.Format(3, -2, 3), FORMATS["float64"]
HAIR = Fraction(1, 2**70)
SHARES = [Fraction(k, 4) + hair for k in range(4) for hair in (-HAIR, 0, HAIR)]
# SplitMix64's published test vector
SEED = 1234567
WORDS = [6457827717110365317, 3203168211198807973, 9817491932198370423, 4593380528125082431]


def unit(value, format, subnormals=True):
    """The distance between the two numbers around a value."""
    if abs(value) < format.smallest_normal:
        return format.smallest_subnormal if subnormals else format.smallest_normal
    power = format.smallest_normal
    while power * format.radix <= abs(value):
        power *= format.radix
    return power * format.epsilon


@cache
def rounded(value, step, mode, noise=0):
    """A multiple of `step`. Between 2^60 and 2^61, the numbers of 61 bits are the integers."""
    if mode == "stochastic":
        mode = "up" if (abs(value) / step % 1 > noise) == (value > 0) else "down"
    offset = 2**60 if value > 0 else -(2**60)
    return (round_fraction(value / step + offset, 61, 2, mode) - offset) * step


@cache
def probes(format, subnormals=True):
    """Values at and beside numbers, ties and quarters, from zero to beyond the range."""
    normal, values = format.smallest_normal, set()
    for start in 0, normal, format.radix * normal, 1, format.radix ** (format.emax + 1):
        below, above = (unit(start + hair, format, subnormals) for hair in (-HAIR, 0))
        for k, share in itertools.product(range(2), SHARES):
            values |= {start + (k + share) * above, start - (k + share) * below}
    values = sorted(values | {-value for value in values})
    return [(value, unit(value, format, subnormals)) for value in values if value]


@pytest.mark.parametrize("subnormals", [True, False])
@pytest.mark.parametrize("format", [TINY, lab.Format(53, -2, 3)], ids=str)
@pytest.mark.parametrize("mode", codes.ROUNDINGS)
def test_a_value_and_its_error_are_rounded_as_their_sum(mode, format, subnormals):
    normal, code = format.smallest_normal, codes.ROUNDINGS.index(mode)
    grid = rules.Grid(*map(float, (normal, unit(0, format, subnormals), format.epsilon)))
    for wanted, step in probes(format, subnormals):
        value, error = float(wanted), float(wanted - Fraction(float(wanted)))
        if Fraction(value) + Fraction(error) != wanted:
            continue
        for noise in (0, 0.375, 0.875) if mode == "stochastic" else (0,):
            expected = rounded(wanted, step, mode, noise)
            result, underflow = rules.round_once(value, error, grid, code, noise)
            assert (result, math.copysign(1, result)) == (expected, math.copysign(1, wanted))
            assert underflow == (abs(wanted) < normal and expected != wanted)


@pytest.mark.parametrize("mode", range(len(codes.ROUNDINGS)))
def test_zero_keeps_its_sign(mode):
    for zero in 0.0, -0.0:
        result, underflow = rules.round_once(zero, 0.0, rules.Grid(0.25, 2**-4, 0.25), mode, 0)
        assert same_bits(result, zero)
        assert not underflow


def test_rounding_again_is_rounding_to_nearest():
    shifter = 1.5 * 2.0**52 * float(TINY.epsilon)
    for value in (float(value) for value, _ in probes(TINY)):
        expected = rounded(Fraction(value), unit(value, TINY), "nearest")
        result = rules.round_again(value, float(TINY.smallest_normal), shifter)
        assert same_bits(result, math.copysign(expected, value))


OPERATIONS = {
    "add": codes.ADD,
    "sub": codes.SUBTRACT,
    "mul": codes.MULTIPLY,
    "div": codes.DIVIDE,
    "sqrt": codes.SQRT,
    "fma": codes.FMA,
}


@cache
def hard_cases():
    """For each operation: operands far from underflow, and MPFR's results in each mode."""
    cases, rng = {}, np.random.default_rng(0)
    for name in OPERATIONS:
        built = np.transpose(hard_operands(name, lab.Format(53, -20, 20), 150, rng))
        plain = [0.0, -0.0, 1, -1, 1 + 2**-52, -1 - 2**-52, 1 - 2**-53, 2**-53 - 2**-105]
        rows = np.vstack([built, list(itertools.product(plain, repeat=built.shape[1]))])
        results = mpfr_results(name, list(rows.T), DOUBLE)
        finite = np.isfinite(rows).all(1) & np.isfinite(results["nearest"])
        cases[name] = rows[finite].tolist(), {mode: x[finite] for mode, x in results.items()}
    return cases


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("mode", MODES)
def test_the_error_term_is_enough_to_round_float64_in_every_mode(mode, name):
    (rows, results), code = hard_cases()[name], codes.ROUNDINGS.index(mode)
    grid = rules.Grid(2.0**-1022, 2.0**-1074, 2.0**-52)
    parts = (rules.in_float64(OPERATIONS[name], code, *(row * 3)[:3]) for row in rows)
    ours = [rules.round_once(*pair, grid, code, 0)[0] for pair in parts]
    assert same_bits(ours, results[mode]).all()


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_error_term_has_the_size_that_stochastic_rounding_needs(name):
    wide = gmpy2.context(precision=1000)
    for row in hard_cases()[name][0]:
        value, error = rules.in_float64(OPERATIONS[name], codes.STOCHASTIC, *(row * 3)[:3])
        true = float(wide.sub(getattr(wide, name)(*row), float(value)))
        assert abs(error - true) <= 2**-50 * abs(true)


def test_a_conversion_is_exact_and_a_share_is_a_quotient():
    assert rules.in_float64(codes.CONVERT, codes.UP, 0.1, 3.0, 7.0) == (0.1, 0)
    value, error = rules.in_float64(codes.SHARE, codes.UP, 1.0, 3.0, 7.0)
    assert (value, error * 2**54) == (1 / 3, pytest.approx(1 / 3))


def test_the_random_numbers_are_those_of_splitmix64():
    with np.errstate(over="ignore"):
        drawn = [rules.uniform(SEED, position) for position in range(1, 5)]
    assert drawn == [(word >> 11) / 2**53 for word in WORDS]


def slowly(rounder, value, noise=0.0):
    value = value if isinstance(value, float) else gmpy2.mpq(value)
    return rounder._round(value, noise)


@pytest.mark.parametrize("subnormals", [True, False])
@pytest.mark.parametrize(
    ("format", "mode"),
    [(TINY, mode) for mode in codes.ROUNDINGS]
    + [(DecimalFormat(2, -3, 2), mode) for mode in codes.ROUNDINGS if mode != "odd"],
    ids=str,
)
def test_the_slow_rounder_gives_the_right_neighbour_and_events(format, mode, subnormals):
    rounder, largest = Rounder(lab.Arithmetic(format, mode, subnormals=subnormals)), format.largest
    for value, step in probes(format, subnormals):
        expected = rounded(value, step, mode, 0.25)
        events = (abs(value) < format.smallest_normal and expected != value) << codes.UNDERFLOW
        if abs(expected) > largest:
            stops = mode in ("toward_zero", "odd", "down" if value > 0 else "up")
            expected = (largest if stops else math.inf) * (1 if value > 0 else -1)
            events = 1 << codes.OVERFLOW
        result, happened = slowly(rounder, value, 0.25)
        assert (result, happened) == (expected, events)
        assert math.copysign(1, result) == math.copysign(1, value)


@pytest.mark.parametrize(
    ("text", "beyond"),
    [
        ("float16", math.inf),
        ("float16:saturate=true", 65504),
        ("float8_e4m3fn", math.nan),
        ("float8_e4m3fn:saturate=true", 448),
        ("float4_e2m1fn", 6),
        ("binary(4,-6,8,no_nan)", math.inf),
    ],
)
def test_the_slow_rounder_knows_what_stands_for_infinity(text, beyond):
    rounder = Rounder(as_arithmetic(text))
    for sign in 1, -1:
        for value, events in (math.inf, 0), (Fraction(10**6), 1 << codes.OVERFLOW):
            result, happened = slowly(rounder, sign * value)
            assert same_bits(float(result), sign * beyond)
            assert happened == events
    for special in 0.0, -0.0, math.nan:
        assert same_bits(slowly(rounder, special), [special, 0]).all()


def test_the_slow_rounder_draws_each_position_of_its_stream_once():
    arithmetic = lab.Arithmetic("dec1", "stochastic", seed=0)
    arithmetic.stream.key, rounder = SEED, Rounder(arithmetic)
    assert [rounder.reserve(count) for count in (1, 4, 2)] == [(0, 1), (1, 4), (5, 2)]
    for position, word in enumerate(WORDS):
        threshold = 1 + gmpy2.mpq(word >> 11, 2**53)
        assert [rounder(threshold + hair, 0, position, (1, 4)) for hair in (0, HAIR)] == [1, 2]


def test_the_slow_rounder_marks_the_member_that_met_an_event():
    rounder = Rounder(lab.Arithmetic(TINY))
    operation, overflow = 1 << codes.OPERATION, 1 << codes.OVERFLOW
    given = [(1, 0), (1, operation), (99, 0), (99, operation), (99, overflow)]
    call = rounder.reserve(len(given))
    with watch(members=len(given)) as seen:
        for position, (value, happened) in enumerate(given):
            rounder(gmpy2.mpq(value), happened, position, call)
    assert seen.marks.tolist() == [0, operation, overflow, operation | overflow, overflow]
