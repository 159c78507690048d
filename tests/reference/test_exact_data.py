"""Shortcuts for a file's fractions change nothing."""

import math
import pickle
from fractions import Fraction

import gmpy2
import numpy as np
import pytest
from oracles import assert_same_bits

import lab
from lab.fitting.stored import GivenQuotients
from lab.reference.quotients import QuotientProblem, Quotients
from lab.reference.rational import LARGE, ExactProblem


def fractions(integers, denominator):
    return integers.astype(object) * gmpy2.mpq(1, denominator)


def quotients(numbers):
    denominator = math.lcm(*(x.denominator for x in numbers))
    return Quotients(np.array([int(x * denominator) for x in numbers], object), denominator)


@pytest.mark.parametrize("extreme", [0, Fraction(-1, 10**330), 10**330])
@pytest.mark.parametrize("rounding", ["nearest", "up", "down"])
@pytest.mark.parametrize(
    "format",
    ["bfloat16", "float16", "float32", "float64", "binary(40,-99,99)", "binary(41,-99,99)", "dec4"],
)
def test_fractions_beside_a_number_or_a_midpoint_are_rounded_once(format, rounding, extreme):
    arithmetic = lab.Arithmetic(format, rounding)
    u, hair = arithmetic.format.epsilon / 2, Fraction(1, 10**40)
    b = [s * (1 + k * u + h) for s in (1, -1) for k in range(4) for h in (-hair, 0, hair)]
    b += [0, 10**6, hair, extreme]
    whole = [2**70 + k % 3 - 1 for k in range(len(b))]
    given = GivenQuotients(QuotientProblem([quotients(whole), quotients(b)]))
    problem = lab.Problem(given, None, arithmetic)
    assert_same_bits(problem.b, lab.array(b, arithmetic))
    assert_same_bits(problem.A[:, 0], lab.array(whole, arithmetic))


@pytest.mark.parametrize("rows", [2, 30])
def test_quotients_have_the_solution_of_their_fractions(rows, monkeypatch):
    monkeypatch.setattr("lab.reference.quotients.BLOCK", 20)
    integers = np.random.default_rng(0).integers(-9, 10, (4, rows)).astype(object)
    columns = list(map(Quotients, integers, (1, 7, 10**30, 300)))
    *A, b = ([Fraction(x, denominator) for x in column] for column, denominator in columns)
    plain = ExactProblem(np.array(A).T, np.array(b))
    problem = pickle.loads(pickle.dumps(QuotientProblem(columns)))
    assert (problem.moments, problem.x) == (plain.moments, plain.x)
    assert np.array_equal(problem.floats, plain.floats)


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
