"""Shortcuts for a file's fractions change nothing."""

from fractions import Fraction

import gmpy2
import numpy as np
import pytest
from oracles import assert_same_bits

import lab
from lab.reference.rational import LARGE, ExactProblem


def fractions(integers, denominator):
    return integers.astype(object) * gmpy2.mpq(1, denominator)


@pytest.mark.parametrize("rounding", ["nearest", "up", "down"])
@pytest.mark.parametrize("format", ["bfloat16", "float16", "float32", "float64"])
def test_fractions_beside_a_number_or_a_midpoint_are_rounded_once(format, rounding):
    arithmetic = lab.Arithmetic(format, rounding)
    u, hair = gmpy2.mpq(arithmetic.format.u), gmpy2.mpq(1, 10**40)
    b = [s * (1 + k * u + h) for s in (1, -1) for k in range(4) for h in (-hair, 0, hair)]
    b += [gmpy2.mpq(0), gmpy2.mpq(10**6), hair]
    problem = lab.Problem([[value] for value in b], b, arithmetic)
    expected = lab.array([Fraction(*map(int, x.as_integer_ratio())) for x in b], arithmetic)
    assert_same_bits(problem.b, expected)
    assert_same_bits(problem.A[:, 0], expected)


@pytest.mark.parametrize("zero", [False, True])
def test_bounds_hold_the_exact_solution_to_forty_digits(zero):
    rng = np.random.default_rng(0)
    A = fractions(rng.integers(-(10**6), 10**6, (LARGE + 5, LARGE)), 10**6)
    problem = ExactProblem(A, A[:, 1:].sum(1) if zero else fractions(np.arange(LARGE + 5), 7))
    lows, highs = problem.bounds
    assert (lows == highs) == zero  # Only fractions can show that a coefficient is zero.
    for low, x, high in zip(lows, problem.x, highs, strict=True):
        assert low <= x <= high
        assert (high - low) * 10**40 <= abs(x)
