"""Which exact solution judges a fit, and on what scale, on problems small enough to do by hand."""

import math
from fractions import Fraction

import numpy as np
import pytest

import lab
from lab.fitting.stored import GivenProblem, StoredProblem
from lab.fitting.truth import Truth

ALL, FIRST, SECOND = slice(None), slice(0, 1), slice(1, 2)
U = 2.0**-11  # that of float16


def truth(A, b, name="float64", rcond=None, kept=0):
    return Truth(StoredProblem(A, b, name), (), rcond, kept)


def floats(x):
    return [float(value) for value in x]


def digits(error, scale):
    return pytest.approx(math.log10(scale / error), abs=1e-6)


@pytest.mark.parametrize("kept", [0, 1, 2, 3])
@pytest.mark.parametrize(("rcond", "margin"), [(20 * U, 4 * U), (U / 8, U / 16)])
@pytest.mark.parametrize("margins", [-1.125, -0.875, 0.875, 1.125])
def test_the_method_settles_the_rank_only_within_4u_or_half_of_rcond(margins, rcond, margin, kept):
    s = rcond + margins * margin
    judge = truth(np.diag([1, s]), [1, s], "float16", rcond, kept)
    keeps = kept >= 2 if abs(margins) < 1 else margins > 0
    assert floats(judge.of_stored) == floats(judge.of_given) == [1, keeps]


def test_without_rcond_nothing_is_truncated():
    judge = truth(np.diag([1, 1e-200]), [1, 1e-200], kept=1)
    assert floats(judge.of_stored) == floats(judge.of_given) == [1, 1]


def test_the_algorithm_is_judged_on_the_stored_data_and_storing_on_the_given():
    judge = truth([[1]], ["1.2345"], "dec3")
    assert judge.digits([Fraction("1.24")], ALL) == digits(0.01, 1.23)
    assert judge.data_digits(ALL) == digits(0.0045, 1.2345)


def test_rank_that_storing_loses_is_a_loss_of_data_digits():
    judge = truth([[1, 1], [1, "1.001"]], [1, 2], "dec3")
    assert floats(judge.of_given) == [-999, 1000]
    assert judge.digits([0.75, 0.75], ALL) == 3
    assert judge.data_digits(ALL) < 1e-3


# The second column is three times the first, until both are stored in two digits.
THIRDS = [[Fraction(1, 3), 1], [Fraction(2, 3), 2], [0, 0]]


@pytest.mark.parametrize(("rcond", "kept"), [(None, 0), (1e-9, 2), (0.3, 1)])
def test_rank_that_storing_adds_is_noise(rcond, kept):
    judge = truth(THIRDS, [10, 20, 0], "dec2", rcond, kept)
    assert floats(judge.of_given) == [3, 9]
    assert judge.digits([3, 10], SECOND) == digits(1, 9)
    column = np.array([0.33 + 3, 0.67 + 6])  # the stored A times (1, 3)
    t = column @ [10, 20] / (column @ column)
    assert floats(judge.of_stored) == pytest.approx([t, 3 * t], rel=1e-12)


def test_a_truncation_below_the_given_rank_removes_the_noise():
    A = [[*row, 0] for row in THIRDS[:2]] + [[0, 0, "0.1"]]
    judge = truth(A, [10, 20, 1], "dec2", 0.3, 1)
    x = np.linalg.pinv([[0.33, 1, 0], [0.67, 2, 0], [0, 0, 0.1]], 0.3) @ [10, 20, 1]
    assert floats(judge.of_stored) == pytest.approx(x, rel=1e-12)
    assert judge.digits([3, 10, 0], SECOND) == digits(10 - x[1], x[1])


def test_each_member_of_a_batch_has_its_own_ranks():
    A, b = [[[1, 0], [0, "1.01"], [0, 0]], THIRDS], [[[10], [20], [0]]]
    first, second = (Truth(StoredProblem(A, b, "dec2"), (k, 0), None, 0) for k in range(2))
    assert first.digits([10, 21], SECOND) == digits(1, 20)
    assert second.digits([3, 10], SECOND) == digits(1, 9)


def test_zero_is_scored_against_b_over_its_columns():
    judge = truth([[3, 0], [0, 4], [0, 0]], [0, 0, 70])
    assert judge.digits([1, 0], FIRST) == digits(1, 70 / 3)
    assert judge.digits([1, 0], ALL) == digits(1, 70 / 5)


def test_a_zero_column_gives_no_scale():
    judge = truth([[1, 0], [1, 0]], [1, 2], "dec4")
    assert (judge.digits([1.5, 0], SECOND), judge.digits([1.5, 1e-9], SECOND)) == (4, 0)


@pytest.mark.parametrize("rcond", [None, 1e-3])
@pytest.mark.parametrize("small", [0.125, 2.0**-100])
def test_a_small_coefficient_is_scored_against_itself(small, rcond):
    judge = truth(np.eye(2), [100, small], rcond=rcond, kept=2)
    assert judge.digits([100, 1.25 * small], SECOND) == digits(0.25, 1)


def test_a_coefficient_that_storing_makes_zero_is_scored_against_b():
    judge = truth([[1], [1]], ["3.001", -3], "dec2")
    assert judge.digits([0.125], ALL) == digits(0.125, 3)
    assert judge.data_digits(ALL) == 0


@pytest.mark.parametrize("rcond", [None, 1e-3])
def test_a_coefficient_that_only_storing_makes_nonzero_is_scored_against_b(rcond):
    judge = truth([[1], [1], [1]], ["1.04", "2.04", "-3.08"], "dec2", rcond, 1)
    x, scale = Fraction(-1, 30), math.sqrt((1 + 2**2 + 3.1**2) / 3)
    assert judge.digits([x + Fraction(1, 4)], ALL) == digits(0.25, scale)
    assert judge.data_digits(ALL) == digits(1 / 30, scale)


def test_a_coefficient_that_storing_makes_huge_is_scored_against_itself():
    judge = truth([[1, "9.98"], [1, "9.99"]], ["1.00499598", "1.00600299"], "dec3")
    assert (floats(judge.of_given), floats(judge.of_stored)) == ([0, 0.100701], [-8.98, 1])
    assert judge.digits([-9, 1], FIRST) == digits(0.02, 8.98)


@pytest.mark.parametrize("size", [1e-30, 1, 1e30])
def test_a_coefficient_that_is_zero_as_typed_is_scored_against_b(size):
    b = [float(f"{k}e{round(math.log10(size)) - 1}") for k in (1, 2, -3)]
    judge = truth([[1], [1], [1]], b)
    assert floats(judge.of_stored) != [0]
    assert judge.digits([1e-3 * size], ALL) == digits(1e-3, math.sqrt(0.14 / 3))


@pytest.mark.parametrize("size", [1e-30, 1, 1e30])
def test_an_ordinary_coefficient_costs_no_solution_of_the_data_as_typed(size, monkeypatch):
    monkeypatch.delattr(GivenProblem, "as_typed")
    judge = truth(np.eye(2), [size, 1e-7 * size])
    assert judge.digits([size, 1.25e-7 * size], SECOND) == digits(0.25, 1)


WIDE = ["binary(237,-9999,9999)", "binary(1500,-9999,9999)"]


@pytest.mark.parametrize("name", WIDE)
@pytest.mark.parametrize("rcond", [None, 0.5])
def test_the_reference_is_more_precise_than_any_format(name, rcond):
    A, b = [[1, 1], [1, 2], [1, 4]], [1, 2, 2]
    fit = lab.lstsq(A, b, "svd", name, rcond=rcond)
    true = lab.reference.by_definition(A, b, rcond or 0, digits=600)
    assert fit.status == ("truncated" if rcond else "ok")
    assert fit.digits == pytest.approx(lab.digits(fit.x, true), abs=1e-3)
    assert fit.digits > fit.arithmetic.format.digits - 2


@pytest.mark.parametrize("name", WIDE)
def test_tolerances_follow_a_format_of_any_precision(name):
    A, b = np.array([[1, 1], [1, 2], [1, 4]]), [1, 2, 2]
    dependent = np.c_[A, A.sum(1)]
    assert lab.lstsq(dependent, b, "svd", name).rank == 2
    assert np.linalg.lstsq(lab.array(dependent, name), b)[2] == 2
    fit = lab.refine(A, b, "float64", name)
    assert fit.status == "ok"
    assert fit.digits > fit.arithmetic.format.digits - 1
