"""The reference is right, and digits and statuses mean what the manual says."""

import math
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import lab
from lab.data import hilbert, prescribed
from lab.data.chapter import shifted_line


def test_the_reference_agrees_with_mpmath_to_forty_digits_and_leaves_its_precision_alone():
    A, b = hilbert(12, 8), np.arange(12.0)
    x = lab.reference.lstsq(A, b)
    assert mpmath.mp.dps == 15
    with mpmath.workdps(120):
        true = mpmath.qr_solve(mpmath.matrix(A.tolist()), mpmath.matrix(b.tolist()))[0]
        assert max(abs(ours / theirs - 1) for ours, theirs in zip(x, true, strict=True)) < 1e-55


def test_the_reference_takes_exact_numbers_of_any_kind_and_size():
    A = [["0.1", Fraction(1, 3)], [10**30, 5e-324], [mpmath.mpf(2), 1e300]]
    b = [Fraction(1, 10) + Fraction(2, 3), 10**30 + 2 * Fraction(5e-324), 2 + 2 * Fraction(1e300)]
    assert lab.reference.lstsq(A, b) == [1, 2]
    assert lab.reference.lstsq([[1e300, 0], [0, 1e-300]], [1e300, 1e-300]) == [1, 1]


def test_digits_judge_the_algorithm_and_data_digits_the_storing():
    fit = lab.lstsq(*shifted_line(1000), "mgs", "float32")
    assert fit.coefficient_digits[1] == pytest.approx(24 * math.log10(2))
    assert fit.coefficient_data_digits[1] == pytest.approx(-math.log10(8.0e-6), abs=0.01)


def test_a_printed_fit_shows_a_wrong_slope_behind_a_large_intercept():
    fit = lab.lstsq([[1, 0], [1, 1]], [1e7, 1e7 + 1], lambda A, b: b * [1, 0] + [0, 5])
    assert fit.digits > 6
    assert "x[1], has 0.0" in str(fit)
    assert "x[1], has 0.0" in fit._repr_html_()


def test_a_zero_reference_is_measured_against_b_over_a():
    fit = lab.lstsq([[2], [0]], [0, 6], lambda A, b: b[:1] + 3e-5)
    assert fit.digits == pytest.approx(5)


def test_a_default_truncation_shows_as_lost_digits_and_an_explicit_one_does_not():
    A, b = [[1, 1], [1, 1 + 2**-10], [1, 1]], [1, 2, 3.5]
    assert (fit := lab.lstsq(A, b, arithmetic="float16")).status == "truncated"
    assert fit.digits < 0.1
    assert lab.lstsq(A, b, arithmetic="float16", rcond=0.01).digits > 2.5


def test_storing_can_lower_the_rank_or_overflow():
    assert (
        "storing lowered the rank from 2 to 1"
        in lab.lstsq(*shifted_line(1e8), "svd", "float32").detail
    )
    for name in "float16", "float16:saturate=true", "float8_e4m3fn":
        fit = lab.lstsq(*shifted_line(1e6), "mgs", name)
        assert (fit.status, fit.digits, fit.data_digits) == ("overflow", 0, 0)


def test_a_breakdown_names_its_step():
    fit = lab.lstsq(*shifted_line(1e4), "normal", "float32")
    assert (fit.status, fit.digits, fit.detail) == ("breakdown", 0, "bad pivot at step 2")


def test_an_overflow_is_never_ok_even_if_the_answer_is_finite():
    fit = lab.lstsq([[300], [400]], [1, 1], lambda A, b: (b @ A) / (A.T @ A)[0], "float16")
    assert np.isfinite(fit.x).all()
    assert fit.status == "overflow"


def test_long_sequential_sums_come_with_their_cure():
    A, b = np.ones((600, 1)), np.arange(600)
    assert "order='pairwise'" in lab.lstsq(A, b, "mgs", "bfloat16").detail
    assert lab.lstsq(A, b, "mgs", "bfloat16:accumulate=float32").detail == ""


def test_cond_rss_and_backward_error_match_their_definitions():
    A, b = prescribed(9, 3, 1e4, np.random.default_rng(0), 0.5)
    fit = lab.lstsq(A, b, lambda A, b: lab.lstsq(A, b).x + 1e-7)
    x = np.asarray(fit.x)
    r = b - A @ x
    # The optimal backward error of Waldén, Karlson and Sun.
    eta = np.linalg.norm(r) / np.linalg.norm(x)
    least = np.linalg.svd(np.hstack([A, eta * (np.eye(9) - np.outer(r, r) / (r @ r))]))[1][-1]
    assert fit.backward_error == pytest.approx(min(eta, least) / np.linalg.norm(A), rel=1e-3)
    assert (fit.cond, fit.rss) == (pytest.approx(1e4), pytest.approx(0.25))


def test_a_fit_is_not_changed_by_later_edits_to_its_inputs():
    A, b = prescribed(9, 3, 10, np.random.default_rng(0))
    fit, expected = lab.lstsq(A, b, "mgs", "float32"), lab.lstsq(A, b, "mgs", "float32").data_digits
    A[...], fit.x[...] = 1, 0
    assert fit.data_digits == expected
    assert fit.digits > 5


def test_a_fit_can_be_pickled():
    fit = lab.lstsq(*shifted_line(10), "mgs", "float16")
    assert str(fit) == str(pickle.loads(pickle.dumps(fit)))


def test_the_arithmetic_is_that_of_a_lab_array():
    assert str(lab.lstsq(lab.array([[1], [2]], "dec3"), [1, 2]).x.arithmetic) == "dec3"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [1, 2]), "must be a matrix"),
        (([[1], [2]], [1, 2, 3]), "one entry for each"),
        (([[1], [2]], [[1, 2]]), "are the columns of b"),
        (([[1], [2]], [[[1], [2]]]), "more axes"),
        (([[1], [2]], [1, np.nan]), r"b\[1\]"),
        (([[1], [2]], [1, 2], "qr"), "unknown method"),
        (([[1], [2]], [1, 2], "mgs", "float17"), "unknown format"),
        (([[1], [2]], [1, 2], "mgs", None, 0.1), "does not truncate"),
        (([[1], [2]], [1, 2], lambda A, b: b), "must return"),
    ],
)
def test_misuse_raises_and_says_what_to_do(arguments, message):
    with pytest.raises(ValueError, match=message):
        lab.lstsq(*arguments)


def test_reading_a_status_uses_no_random_bits():
    arithmetic = lab.Arithmetic("dec4", "stochastic", seed=0)
    fit = lab.lstsq(*shifted_line(1), "mgs", arithmetic)
    position = arithmetic.stream.position
    assert fit.status == "ok"
    assert arithmetic.stream.position == position
