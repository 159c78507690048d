"""Every quick route to the right answer agrees with the plain mpmath one."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest

import lab
from lab.reference import by_definition

SHAPES = [(7, 3, 3), (4, 4, 4), (3, 6, 3), (7, 4, 2), (3, 6, 2)]


def problem(m, n, rank, seed):
    """Exactly of that rank, with columns of very different sizes."""
    rng = np.random.default_rng(seed)
    A = rng.integers(-9, 10, (m, rank)) @ rng.integers(-9, 10, (rank, n))
    return A * 2.0 ** rng.integers(-8, 8, n), rng.normal(size=m)


def distance(x, true):
    with mpmath.workdps(200):
        x, true = (mpmath.matrix([mpmath.mpf(each) for each in part]) for part in (x, true))
        return mpmath.norm(x - true) / mpmath.norm(true)


@pytest.mark.parametrize("rcond", [None, 1e-20, 1e-3, 0.3])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_exact_and_truncated_solutions_are_those_of_the_definition(shape, seed, rcond):
    A, b = problem(*shape, seed)
    assert distance(lab.reference.lstsq(A, b, rcond), by_definition(A, b, rcond or 1e-150)) < 1e-44


@pytest.mark.parametrize("rcond", [None, 0.02])
@pytest.mark.parametrize("seed", range(4))
def test_a_fits_measures_are_those_of_the_definition(seed, rcond):
    A, b = lab.data.prescribed(8, 4, 1e3, np.random.default_rng(seed), 0.1)
    fit = lab.lstsq(A, b, "svd", "float32", rcond)
    stored = np.asarray(fit.problem.A), np.asarray(fit.problem.b)
    true, meant = (by_definition(*data, rcond or 1e-150) for data in (stored, (A, b)))
    x, limit = np.asarray(fit.x), 24 * np.log10(2)

    def digits(x, true):
        return pytest.approx(min(-mpmath.log10(distance(x, true)), limit), abs=1e-3)

    assert fit.digits == digits(x, true)
    assert fit.data_digits == digits(true, meant)
    assert list(fit.coefficient_digits) == [digits([x[j]], [true[j]]) for j in range(4)]
    assert list(fit.coefficient_data_digits) == [digits([true[j]], [meant[j]]) for j in range(4)]
    s = mpmath.svd_r(mpmath.matrix(stored[0].tolist()), compute_uv=False)
    assert fit.cond == pytest.approx(float(s[0] / s[3]), rel=1e-9)


def test_digits_and_error_never_round_the_true_value():
    pi = lab.array(np.pi, "float16")
    assert float(abs(pi - np.pi)) == 0
    assert lab.error(pi, np.pi) == pytest.approx((np.pi - 3.140625) / np.pi, rel=1e-12)
    assert lab.digits(pi, np.pi) == pytest.approx(11 * np.log10(2))
    assert lab.digits(lab.array(3.14, "float32"), np.pi) == pytest.approx(3.295, abs=1e-3)
    third = lab.array(1, "float128") / 3
    assert lab.error(third, Fraction(1, 3)) == pytest.approx(2.0**-114)
    assert lab.error(third, lab.array(1, "float16") / 3) == pytest.approx(2**-12, rel=1e-3)
    with mpmath.workdps(50):
        assert 1e-17 < lab.error(lab.array(np.pi), +mpmath.pi) < 1e-16
        assert lab.error(lab.array(np.pi), mpmath.pi) == lab.error(lab.array(np.pi), +mpmath.pi)


def test_digits_and_error_at_the_edges():
    assert lab.error(lab.array([3, 4], "dec4"), 0) == 5
    assert (lab.digits(lab.array(np.nan), 1), lab.error(lab.array(np.inf), 1)) == (0, np.inf)
    assert lab.error(lab.array(0.1, "dec30"), 0.1) == 0
    assert lab.digits(np.float32(1), 1) == pytest.approx(24 * np.log10(2))
    with pytest.raises(ValueError, match="shape"):
        lab.digits(lab.array([1, 2]), [[1], [2]])
    with pytest.raises(ValueError, match="finite"):
        lab.error(lab.array(1), np.nan)
