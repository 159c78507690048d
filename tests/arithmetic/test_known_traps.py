"""Small inputs on which rounding libraries are known to go wrong."""

from fractions import Fraction

import numpy as np
import pytest
from oracles import assert_same_bits, fractions

import lab


def test_input_is_not_rounded_twice():
    assert float(lab.array(2 + 2**-7 + 2**-30, "bfloat16")) == 2.015625
    for integer in 2**60 + 2**52 + 1, np.array([2**60 + 2**52 + 1]), [2**60 + 2**52 + 1, 0.5]:
        assert np.ravel(lab.array(integer, "bfloat16"))[0] == 2**60 + 2**53
    assert float(lab.array(1 + Fraction(1, 2**11) + Fraction(1, 2**60), "float16")) == 1 + 2**-10


def test_fused_multiply_add_is_not_rounded_twice():
    assert float(lab.fma(lab.array(3, "bfloat16"), 1 + 2**-7, -(2**-80))) == 3.015625
    assert float(lab.fma(lab.array(3, "float32"), 1 + 2**-23, -(2**-80))) == 3 + 2**-22


def test_a_tiny_addend_survives_directed_rounding():
    assert float(lab.array(1, "float32:rounding=up") + 2**-60) == 1 + 2**-23


def test_a_wide_format_is_not_rounded_twice():
    x = lab.array(1 + 2**-26, lab.Format(27, -126, 127))
    assert float(x + (2**-27 - 2**-54)) == 1 + 2**-26


def test_overflow_starts_at_the_midpoint():
    assert_same_bits(lab.array([65519, 65520], "float16"), [65504, np.inf])
    assert float(lab.array(300, "float16") * 300) == np.inf


@pytest.mark.parametrize(
    ("mode", "result"), [("toward_zero", 65504), ("down", 65504), ("up", np.inf)]
)
def test_overflow_follows_the_direction(mode, result):
    assert float(lab.array(70000, lab.Arithmetic("float16", mode))) == result


def test_a_format_without_infinity_gives_nan_or_saturates():
    assert_same_bits(lab.array([464, 470], "float8_e4m3fn"), [448, np.nan])
    assert float(lab.array(470, "float8_e4m3fn:saturate=true")) == 448


def test_zero_keeps_its_sign():
    assert_same_bits(lab.array(1, "float16:rounding=down") - 1, -0.0)
    assert_same_bits(lab.array(-(2**-30), "float16"), -0.0)


def test_ties_go_to_even():
    assert_same_bits(lab.array([2048, 2050], "float16") + 1, [2048, 2052])


@pytest.mark.parametrize(("accumulate", "total"), [(None, 256), ("float32", 300), ("exact", 300)])
def test_there_is_no_hidden_accumulator(accumulate, total):
    ones = lab.array(np.ones(300), lab.Arithmetic("bfloat16", accumulate=accumulate))
    assert float(ones.sum()) == float(ones @ ones) == float(np.dot(ones, ones)) == total


def test_a_plain_number_does_not_widen_the_array():
    product = lab.array([13], "bfloat16") * 0.1
    assert (float(product[0]), str(product.arithmetic)) == (1.3046875, "bfloat16")


def test_the_norm_is_right_when_its_squares_are_out_of_range():
    assert float(np.linalg.norm(lab.array([300, 400], "float16"))) == 500
    assert float(np.linalg.norm(lab.array([3 * 2**-16, 4 * 2**-16], "float16"))) == 5 * 2**-16


def test_an_overflow_does_not_turn_finite_in_gram_schmidt():
    Q, _ = lab.solvers.modified_gram_schmidt(lab.array([[300, 1], [400, 2]], "float16"))
    assert np.all(Q[:, 0] == [0.6, 0.8])


def test_decimal_input_is_read_as_written():
    assert fractions(lab.array(1.23456, "dec4") - 1.23444) == [Fraction(1, 1000)]
    for value in 0.3, np.float32(0.3), [0.3], np.array([0.3]):
        assert fractions(lab.array(value, "dec4:rounding=toward_zero")) == [Fraction(3, 10)]


@pytest.mark.parametrize("method", lab.solvers.DIRECT)
def test_a_zero_in_the_corner_of_a_good_matrix_is_harmless(method):
    A, b = [[0, 1], [1, 1], [2, 1]], [1, 2, 4]
    assert np.asarray(lab.lstsq(A, b, method).x) == pytest.approx([3 / 2, 5 / 6], rel=1e-14)
    assert [float(x) for x in lab.reference.lstsq(A, b)] == [3 / 2, 5 / 6]


@pytest.mark.parametrize("method", ["svd", "pivoted"])
@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32", "float64", "dec8"])
def test_noise_is_not_kept_as_rank(name, method):
    fit = lab.lstsq([[1, 2], [2, 4], [3, 6]], [1, 2, 4], method, name)
    assert (fit.rank, fit.status) == (1, "truncated")
    assert np.asarray(fit.x) == pytest.approx([17 / 70, 17 / 35], rel=8 * fit.x.u)


@pytest.mark.parametrize("method", ["svd", "pivoted"])
def test_real_rank_is_not_cut_away(method):
    fit = lab.lstsq([[1, 2**32 + i] for i in range(3)], range(3), method)
    assert (fit.rank, fit.status) == (2, "ok")
    assert np.asarray(fit.x) == pytest.approx([-(2**32), 1], rel=1e-5)


@pytest.mark.parametrize("bad", [np.inf, np.nan])
def test_a_non_finite_entry_is_named_at_once(bad):
    for solve in lab.lstsq, lab.refine, lab.reference.lstsq:
        with pytest.raises(ValueError, match=r"A\[1, 0\]"):
            solve([[1, 2], [bad, 4], [3, 6]], [1, 2, 4])
