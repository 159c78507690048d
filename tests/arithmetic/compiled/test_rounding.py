"""Each operation gives the exact result, rounded once."""

import math
import operator
from decimal import Decimal
from fractions import Fraction

import gfloat.formats
import ml_dtypes
import mpmath
import numpy as np
import pytest
from oracles import (
    MODES,
    OPERATIONS,
    assert_same_bits,
    every_number,
    fractions,
    hard_operands,
    round_fraction,
)
from verify import SMALL, all_pairs, built_cases

import lab
from lab.arithmetic import FORMATS

NATIVE = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16, "float32": np.float32}
BASIC = operator.add, operator.sub, operator.mul, operator.truediv


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("name", SMALL)
def test_all_pairs_of_the_small_formats_match_mpfr(name, operation):
    assert all_pairs(name, operation, addends=1) > 0


@pytest.mark.parametrize("precision", range(2, 54))
def test_near_ties_subnormals_and_overflow_edges_match_mpfr(precision):
    assert built_cases(precision, 160) > 0


@pytest.mark.parametrize("name", NATIVE)
@pytest.mark.parametrize("operation", ["add", "sub", "mul", "div", "sqrt"])
def test_operations_equal_native_arithmetic(name, operation):
    operands = hard_operands(operation, FORMATS[name], 5000, np.random.default_rng(0))
    with np.errstate(all="ignore"):
        expected = OPERATIONS[operation](*(x.astype(NATIVE[name]) for x in operands))
    assert_same_bits(OPERATIONS[operation](*(lab.array(x, name) for x in operands)), expected)


def values_and_midpoints(name):
    values = every_number(FORMATS[name])
    finite = np.sort(values[np.isfinite(values)])
    beyond = np.append(finite, 2 * finite[-1] - finite[-2])
    middles = (beyond[1:] + beyond[:-1]) / 2
    probes = np.concatenate([finite, middles, middles * 1.001, middles * 0.999, [1e30, np.inf]])
    return np.concatenate([probes, -probes]).astype(np.float32)


@pytest.mark.parametrize("name", [name for name in SMALL if name.startswith("float")])
def test_small_formats_agree_with_ml_dtypes_at_every_value_and_midpoint(name):
    probes = values_and_midpoints(name)
    assert_same_bits(lab.array(probes, name), probes.astype(getattr(ml_dtypes, name)))


@pytest.mark.parametrize("saturate", [False, True])
@pytest.mark.parametrize(
    ("mode", "theirs"),
    [("nearest", "TiesToEven"), ("nearest_away", "TiesToAway"), ("up", "TowardPositive"),
     ("down", "TowardNegative"), ("toward_zero", "TowardZero")],
)  # fmt: skip
@pytest.mark.parametrize("precision", range(2, 7))
def test_p3109_formats_agree_with_gfloat_at_every_value_and_midpoint(
    precision, mode, theirs, saturate
):
    name, info = f"binary8p{precision}se", gfloat.formats.format_info_p3109(8, precision)
    probes = values_and_midpoints(name).astype(float)
    expected = [gfloat.round_float(info, x, gfloat.RoundMode[theirs], saturate) for x in probes]
    assert_same_bits(lab.array(probes, lab.Arithmetic(name, mode, saturate=saturate)), expected)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["float16", "float64", "float8_e4m3fn"])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_counting_events_and_single_numbers_change_no_bit(name, mode, operation):
    plain = hard_operands(operation, FORMATS[name], 100, np.random.default_rng(1))
    operands = [lab.array(x, lab.Arithmetic(name, mode)) for x in plain]
    expected = OPERATIONS[operation](*operands)
    with lab.events():
        assert_same_bits(OPERATIONS[operation](*operands), expected)
    assert_same_bits([OPERATIONS[operation](*row) for row in zip(*operands, strict=True)], expected)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        (name, mode)
        for name in ("dec1", "dec4", "dec16", "dec34", "float128", "binary(54,-1022,1023)")
        for mode in MODES
        if mode != "odd" or not name.startswith("dec")
    ],
)
def test_decimal_and_wide_formats_match_fractions(name, mode):
    format, rng = lab.Arithmetic(name).format, np.random.default_rng(2)
    p, radix = format.precision, format.radix

    def rounded(value):
        return round_fraction(value, p, radix, mode)

    def numbers():
        digits = (
            int(rng.integers(1, 2**62)) ** 2 % radix ** int(rng.choice([1, p, p + 1])) + 1
            for _ in range(40)
        )
        return [
            int(rng.choice([-1, 1])) * k * Fraction(radix) ** int(rng.integers(-2, 3))
            for k in digits
        ]

    given = numbers(), numbers(), numbers()
    x, y, z = (lab.array(values, lab.Arithmetic(name, mode)) for values in given)
    a, b, c = fractions(x), fractions(y), fractions(z)
    assert a == [rounded(value) for value in given[0]]
    for operation in BASIC:
        assert fractions(operation(x, y)) == [rounded(value) for value in map(operation, a, b)]
    assert fractions(lab.fma(x, y, z)) == [
        rounded(i * j + k) for i, j, k in zip(a, b, c, strict=True)
    ]
    for value, root in zip(a, fractions(np.sqrt(abs(x))), strict=True):
        scaled = int(abs(value) * radix**400)
        floor = math.isqrt(scaled)
        assert root == rounded((floor + Fraction(floor**2 != scaled, 2)) / radix**200)


@pytest.mark.parametrize("name", ["dec4", "float128"])
@pytest.mark.parametrize("mode", ["nearest", "down", "stochastic"])
def test_decimal_and_wide_formats_treat_special_values_as_float64_does(name, mode):
    values = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan]
    grid = [axis.ravel() for axis in np.meshgrid(values, values, values)]
    for key, operation in OPERATIONS.items():
        operands = grid[: {"sqrt": 1, "fma": 3}.get(key, 2)]
        results = []
        for format in name, "float64":
            arrays = [lab.array(x, lab.Arithmetic(format, mode)) for x in operands]
            with lab.events() as seen:
                results.append((operation(*arrays), repr(seen)))
            assert_same_bits(operation(*arrays), results[0][0])
        assert results[0][1] == results[1][1]


@pytest.mark.parametrize("name", ["dec4", "float128"])
def test_decimal_and_wide_formats_overflow_and_underflow(name):
    format = FORMATS[name]
    largest, least = (lab.array(x, name) for x in (format.largest, format.smallest_subnormal))
    assert np.isinf(largest * 2)
    assert least / 2 == 0
    assert fractions(least * 1.5) == [2 * format.smallest_subnormal]
    assert fractions(lab.array(largest, f"{name}:rounding=down") * 2) == [format.largest]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("precision", [8, 24, 52, 53])
def test_every_kind_of_input_is_rounded_once_from_its_exact_value(precision, mode):
    arithmetic = lab.Arithmetic(lab.Format(precision, -1022, 1023), mode)
    wanted = [
        sign * (2**100 + k * 2 ** (100 - precision) + d)
        for k in range(4)
        for d in (-1, 0, 1)
        for sign in (1, -1)
    ]
    expected = [round_fraction(Fraction(k), precision, 2, mode) for k in wanted]
    with mpmath.workprec(200):
        kinds = [list(map(kind, wanted)) for kind in (int, Fraction, Decimal, str, mpmath.mpf)]
    for values in *kinds, lab.array(wanted, "float128"), lab.array(wanted, "dec34"):
        assert fractions(lab.array(values, arithmetic)) == expected


def test_absurd_exponents_are_settled_at_once():
    assert_same_bits(lab.array(["1e999999999", "-1e-999999999"], "float16"), [np.inf, -0.0])
    assert float(lab.array("1e-999999999", "float16:rounding=up")) == 2.0**-24


@pytest.mark.parametrize("name", ["float16", "float32", "float64", "dec4", "dec20", "float128"])
@pytest.mark.parametrize("mode", ["nearest", "up", "toward_zero"])
def test_elementary_functions_are_within_one_unit_in_the_last_place(name, mode):
    format = FORMATS[name]
    x = lab.array(np.random.default_rng(3).uniform(0.1, 6, 20), lab.Arithmetic(name, mode))
    pairs = [
        (getattr(np, f), getattr(mpmath, f)) for f in ("exp", "log", "sin", "tan", "log10", "tanh")
    ]
    pairs += [(lambda t: t**3, lambda t: t**3), (lambda t: t**t, lambda t: t**t)]
    pairs += [(lambda t: np.hypot(t, 2), lambda t: mpmath.hypot(t, 2)), (np.arctan, mpmath.atan)]
    with mpmath.workdps(60):
        for ours, theirs in pairs:
            for argument, result in zip(fractions(x), fractions(ours(x)), strict=True):
                true = theirs(mpmath.mpf(argument.numerator) / argument.denominator)
                exponent = int(mpmath.floor(mpmath.log(abs(true), format.radix)))
                ulp = mpmath.mpf(format.radix) ** (exponent + 1 - format.precision)
                assert abs(mpmath.mpf(result.numerator) / result.denominator - true) <= ulp


def test_elementary_functions_respect_the_mode_at_the_ends_of_the_range():
    assert float(np.exp(lab.array(1000, "float16:rounding=down"))) == 65504
    assert float(np.exp(lab.array(-1000, "float16:rounding=up"))) == 2.0**-24
    assert fractions(lab.array(0.1, "dec4:rounding=down") ** 3) == [Fraction(1, 1000)]
    assert float(lab.array(0.3, "dec4") % 0.1) == 0
    assert float(lab.array(-1, "bfloat16") ** 257) == -1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"format": "dec4", "rounding": "odd"}, "binary"),
        ({"format": "float17"}, "unknown format"),
        ({"format": "float16", "rounding": "even"}, "unknown rounding"),
        ({"format": "float16", "order": "random"}, "unknown order"),
        ({"format": "float16", "accumulate": "bfloat16"}, "does not hold"),
        ({"format": "float16", "seed": -1}, "seed"),
    ],
)
def test_senseless_arithmetics_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        lab.Arithmetic(**settings)


@pytest.mark.parametrize(
    "limits", [(1, -2, 3), (54, -2, 2**30), (5, 3, -2), (5, -1023, 0), (5, 0, 1024)]
)
def test_formats_beyond_the_limits_are_refused(limits):
    with pytest.raises(ValueError, match="must"):
        lab.Format(*limits)


def test_an_arithmetic_can_be_read_back_from_its_text():
    arithmetic = lab.Arithmetic(lab.Format(5, -2, 3), "up", "exact", "pairwise", True, False, True)
    assert lab.array(1, str(arithmetic)).arithmetic == arithmetic
