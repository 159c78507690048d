"""Digits and errors have the values that can be worked out by hand."""

import math
from fractions import Fraction

import numpy as np
import pytest

import lab
from lab.reference.digits import squared_error


@pytest.mark.parametrize(
    ("x", "true", "error"),
    [
        (1001, 1000, 1e-3),
        (-999, -1000, 1e-3),
        ([3, 4.5], [3, 4], 0.1),
        ([33, -36], [30, -40], 0.1),
        ([0.375, 0.5], [0.375, 0.4375], 1 / math.sqrt(85)),
        ([[2, 2], [2, 3]], 2, 0.25),
        ([0, -0.0, 5], [0, 0, 4], 0.25),
        (1.875, 1, 0.875),
        (2, 1, 1),
        (-7, 1, 8),
        (1e300, 1e-5, 1e305),
    ],
)
def test_digits_are_minus_log10_of_the_relative_error(x, true, error):
    assert lab.error(x, true) == pytest.approx(error, rel=1e-15, abs=0)
    assert lab.digits(x, true) == pytest.approx(max(-math.log10(error), 0), rel=1e-14, abs=0)


def test_an_error_is_a_correctly_rounded_float64():
    for k in range(2, 30):
        assert lab.error([1] * k, 0) == math.sqrt(k)


@pytest.mark.parametrize(("name", "limit"), [("dec4", 4), ("float16", 11 * math.log10(2))])
def test_no_answer_has_more_digits_than_its_format(name, limit):
    for true in 1, 1 + Fraction(1, 10**9):
        assert lab.digits(lab.array(1, name), true) == pytest.approx(limit)


def test_plain_numbers_have_the_digits_of_their_type():
    for x, bits in (1.0, 53), ([1], 53), (np.int8(1), 53), (np.ones(2, np.float16), 11):
        assert lab.digits(x, 1) == pytest.approx(bits * math.log10(2))


def test_a_true_zero_is_met_or_missed():
    assert (lab.digits(0, 0), lab.digits(1e-30, 0)) == (pytest.approx(53 * math.log10(2)), 0)
    assert (lab.error(0, 0), lab.error(1e-30, 0)) == (0, 1e-30)


@pytest.mark.parametrize("bad", [np.inf, -np.inf, np.nan])
def test_one_entry_that_is_not_finite_leaves_no_digits(bad):
    assert (lab.digits([1, bad], [1, 1]), lab.error([1, bad], [1, 1])) == (0, np.inf)


def test_only_a_decimal_format_reads_a_float_as_it_prints():
    assert lab.error(lab.array("0.1", "dec30"), 0.1) == 0
    assert lab.error(lab.array(0.1), 0.1) == lab.error(0.1, 0.1) == 0


@pytest.mark.parametrize("true", [[1], [1, 1, 1], [[1, 1]]])
def test_a_true_value_of_another_shape_is_refused(true):
    with pytest.raises(ValueError, match="but the true value has"):
        lab.digits([1, 1], true)


def test_no_entry_goes_unscored():
    with pytest.raises(ValueError, match="shorter"):
        squared_error([1, 2], [1])
