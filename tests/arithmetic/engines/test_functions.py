"""Elementary functions are correctly rounded in binary formats, so every machine agrees."""

import math

import gmpy2
import numpy as np
import pytest
from oracles import assert_same_bits, mpfr_results

import lab
from lab.arithmetic import as_arithmetic
from lab.arithmetic.compiled.elementary.approximation import approximation
from lab.arithmetic.compiled.elementary.functions import FUNCTIONS, TRUSTED_BITS
from lab.arithmetic.engines.elementary import MPFR_NAMES

SPECIAL = [0.0, -0.0, 1, -1, 2, 3, 8, 0.5, 100, 709.7, -745, 1e-300, 5e-324, 1e300, np.inf, np.nan]


def arguments(rng, size):
    """Of every size, and near the places where functions cancel."""
    sign = rng.choice([-1, 1], size)
    return np.concatenate(
        [
            rng.uniform(-1, 1, size),
            rng.uniform(-30, 30, size),
            sign * 10 ** rng.uniform(-25, 12, size),
            sign * (1 + rng.normal(size=size) * 10 ** rng.uniform(-15, 0, size)),
            rng.integers(-(10**6), 10**6, size) * (math.pi / 2),
        ]
    )


def operands(name, size):
    rng = np.random.default_rng(len(name))
    x, y = arguments(rng, size), rng.permutation(arguments(rng, size))
    y[::3] = np.round(y[::3])
    return [x, y][: getattr(np, name).nin]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_wide_approximation_is_well_within_its_bound(name):
    given = operands(name, 400)
    high, low = np.empty((2, len(given[0])))
    approximation(name)(given[0], given[-1], high, low)
    usable = np.flatnonzero((abs(high) > 1e-280) & (abs(high) < 1e280))
    assert len(usable) > len(high) / 5
    with gmpy2.context(precision=200) as context:
        for i in usable:
            true = getattr(context, MPFR_NAMES[name])(*(gmpy2.mpfr(x[i]) for x in given))
            error = abs(gmpy2.mpfr(high[i]) + low[i] - true)
            assert error <= abs(true) * 2.0 ** -(TRUSTED_BITS + 2), [x[i] for x in given]


@pytest.mark.parametrize("format", ["float64", "float32", "bfloat16"])
@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - {"degrees", "radians"}))
def test_a_function_has_mpfrs_bits(name, format):
    special = np.meshgrid(SPECIAL, SPECIAL) if getattr(np, name).nin == 2 else [SPECIAL]
    given = [np.append(*pair) for pair in zip(operands(name, 25), special, strict=True)]
    stored = [np.asarray(lab.array(x, format)) for x in given]
    expected = mpfr_results(MPFR_NAMES[name], stored, as_arithmetic(format).format)
    for mode in "nearest", "up", "toward_zero":
        ours = getattr(np, name)(*(lab.array(x, lab.Arithmetic(format, mode)) for x in stored))
        assert_same_bits(ours, expected[mode])


def test_the_bits_do_not_depend_on_long_double(monkeypatch):
    x = lab.array(np.random.default_rng(0).normal(size=20_000))
    expected = np.exp(x)
    monkeypatch.setattr(np, "longdouble", np.float64)
    assert_same_bits(np.exp(x), expected)


def test_a_function_is_one_operation_and_absorbs_nothing():
    with lab.events() as seen:
        np.exp(lab.array(0.21, "float64"))
    assert (seen.operations, seen.absorbed) == (1, 0)
